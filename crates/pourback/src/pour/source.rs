//! A table of any format, as blocks of columns.

use std::path::{Path, PathBuf};

use pourback_core::{Backend, DType, NDArray};
#[cfg(feature = "arrow")]
use pourback_io::arrow::table;
use pourback_io::csv::{Block, BlockReader, LineEnd};

use super::PourOptions;
use super::blocks::{Blocks, Raw};
use super::footer::Footer;
use super::header::Head;
use super::matching::Expected;
use crate::error::At;
use crate::fit::CsvStyle;
use crate::input::{Counter, Input, Text, peek};
use crate::mapping::{Description, Typed};
use crate::{Error, ErrorKind, Result, TableSource};

/// What is known of a table once its start has been read.
pub(super) struct Source {
    pub path: PathBuf,
    /// That of a typed table has only its names.
    pub head: Head,
    pub typed: Option<Typed>,
    /// Whether it can be read again.
    pub is_file: bool,
    /// Which of its columns have a type for categories.
    pub categorical: Vec<bool>,
    #[cfg(feature = "arrow")]
    dictionaries: table::Dictionaries,
    encoding: Option<String>,
    finds_footer: bool,
    /// The size of a typed file, or else how much of the text has been read.
    bytes: Result<Counter, u64>,
}

/// All that a block has besides its columns.
pub(super) struct Rest {
    pub layout: Vec<NDArray>,
    /// Of its text, or of its typed values.
    pub checksum: u64,
    pub rows: usize,
    /// The number of its first line, or in a typed table of its first row, from 1.
    pub first_line: u64,
}

/// Figures about the lines of some blocks.
#[derive(Debug, Default)]
pub(super) struct Lines {
    pub rows: u64,
    pub set_aside: u64,
    pub footer: Vec<u64>,
    crlf_rows: u64,
    lf_rows: u64,
}

impl Lines {
    #[cfg(feature = "arrow")]
    pub fn of_rows(rows: usize) -> Self {
        Self { rows: rows as u64, ..Self::default() }
    }

    pub fn add(&mut self, later: Self) {
        self.rows += later.rows;
        self.set_aside += later.set_aside;
        self.footer.extend(later.footer);
        self.crlf_rows += later.crlf_rows;
        self.lf_rows += later.lf_rows;
    }
}

/// Is given each column of a block in turn: its place, its cells or typed values, and which of those are null.
pub(super) type Visit<'a> = dyn FnMut(usize, NDArray, Option<&[bool]>) -> Result<()> + 'a;

impl Source {
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables, reason = "only Parquet has its own threads"))]
    pub fn open(
        table: &TableSource,
        options: &PourOptions,
        expected: Option<&Expected>,
        backend: &dyn Backend,
    ) -> Result<(Self, Blocks)> {
        let path = table.name();
        let open = || match table.open()? {
            Input::Text(text) => Self::csv(path, text, options, expected),
            #[cfg(feature = "arrow")]
            Input::Typed(typed) => {
                let (format, bytes) = (typed.format(), typed.bytes()?);
                Self::typed(table, format, bytes, typed.into_reader(backend.workers())?)
            }
            #[cfg(not(feature = "arrow"))]
            Input::Typed(_) => Err(ErrorKind::NoArrow.into()),
        };
        open().at(path)
    }

    fn csv(
        path: &Path,
        text: Text,
        options: &PourOptions,
        expected: Option<&Expected>,
    ) -> Result<(Self, Blocks)> {
        let bytes = Counter::default();
        let (start, content) = peek(bytes.counting(text.content))?;
        let encoding = options.encoding.marked_by(&start);
        let mut blocks = BlockReader::new(encoding.reader(content));
        let head = Head::read(&mut blocks, options, expected)?;
        let (dialect, block_bytes) =
            (head.dialect, options.block_bytes.unwrap_or_else(|| block_bytes(&head)));
        let source = Self {
            path: path.into(),
            head,
            typed: None,
            categorical: Vec::new(),
            #[cfg(feature = "arrow")]
            dictionaries: table::Dictionaries::default(),
            is_file: text.size.is_some(),
            encoding: (encoding != Default::default()).then(|| encoding.name().into()),
            finds_footer: options.footer,
            bytes: Ok(bytes),
        };
        Ok((source, Blocks::csv(blocks, dialect, block_bytes, text.position, text.size)?))
    }

    #[cfg(feature = "arrow")]
    fn typed(
        table: &TableSource,
        format: crate::TableFormat,
        bytes: u64,
        batches: table::Reader,
    ) -> Result<(Self, Blocks)> {
        let schema = batches.schema();
        let (head, typed) = (
            Head::of_names(schema.names())?,
            Some(Typed {
                format,
                schema: schema.to_text()?,
                dtypes: schema.dtypes(),
                origin: table.origin(),
            }),
        );
        let blocks = Blocks::typed(batches)?;
        let dictionaries = match blocks.first() {
            Some(Raw::Typed(batch, _)) => table::Dictionaries::of(&batch),
            _ => table::Dictionaries::default(),
        };
        Ok((
            Self {
                path: table.name().into(),
                head,
                typed,
                categorical: schema.are_dictionaries(),
                dictionaries,
                is_file: table.is_in_memory() || table.name().is_file(),
                encoding: None,
                finds_footer: false,
                bytes: Err(bytes),
            },
            blocks,
        ))
    }

    /// For each of its columns, the one of the `expected` that it is. Without those, each is itself.
    pub fn places_among(&self, expected: Option<&Expected>) -> Result<Vec<Option<usize>>> {
        match expected {
            Some(expected) => expected.find_in(&self.head).at(&self.path),
            None => Ok((0..self.head.names.len()).map(Some).collect()),
        }
    }

    /// The type of a column's values, unless it has none to offer.
    pub fn dtype(&self, column: usize) -> Option<DType> {
        self.typed.as_ref().map_or(Some(DType::Str), |typed| typed.dtypes[column])
    }

    /// The size of its content, once all has been read.
    pub fn bytes(&self) -> u64 {
        self.bytes.as_ref().map_or_else(|&size| size, Counter::get)
    }

    pub fn description(&self) -> Result<Description> {
        Ok(Description {
            encoding: self.encoding.clone(),
            typed: self.typed.clone(),
            #[cfg(feature = "arrow")]
            dictionaries: self.dictionaries.to_texts()?,
            ..Description::default()
        })
    }

    pub fn style(&self, lines: &Lines) -> CsvStyle {
        let header_breaks_tie = u64::from(self.head.text.ends_with("\r\n"));
        let line_end = match self.head.dialect.newline {
            b'\r' => LineEnd::Cr,
            _ if lines.crlf_rows + header_breaks_tie > lines.lf_rows => LineEnd::CrLf,
            _ => LineEnd::Lf,
        };
        CsvStyle::new(self.head.dialect, line_end, self.head.has_header)
    }

    /// Splits a block into its columns, each of which is visited while it is in the cache.
    pub fn split(&self, raw: Raw, visit: &mut Visit<'_>) -> Result<(Rest, Lines)> {
        match raw {
            Raw::Csv(block) => self.split_text(block, visit),
            #[cfg(feature = "arrow")]
            Raw::Typed(batch, before) => {
                let mut rest =
                    Rest { layout: Vec::new(), checksum: 0, rows: batch.rows(), first_line: before + 1 };
                for (column, series) in batch.columns(&self.dictionaries).enumerate() {
                    let series = series?;
                    rest.checksum =
                        rest.checksum.wrapping_add(crate::residual::typed_checksum(&series.values));
                    visit(column, series.values.clone(), series.nulls()?.as_deref())?;
                    rest.layout.extend(series.extras.into_arrays()?);
                }
                Ok((rest, Lines::of_rows(batch.rows())))
            }
        }
    }

    /// Visits the columns of strings, in enough rows to guess how they are read. All other threads wait for that.
    pub fn strings(&self, raw: Raw, visit: &mut Visit<'_>) -> Result<()> {
        match raw {
            Raw::Csv(block) => self.split_text(block, visit).map(drop),
            #[cfg(feature = "arrow")]
            Raw::Typed(batch, _) => {
                let (head, columns) = (batch.head(1 << 10), 0..self.head.names.len());
                let mut strings =
                    columns.filter(|&column| self.dtype(column).is_none_or(|own| own == DType::Str));
                strings.try_for_each(|column| visit(column, head.values(column)?.values, None))
            }
        }
    }

    fn split_text(&self, block: Block, visit: &mut Visit<'_>) -> Result<(Rest, Lines)> {
        let (checksum, first_line, is_last) =
            (pourback_io::checksum(&block.bytes), block.first_line, block.is_last);
        let (records, width) = (block.scan(self.head.dialect)?, self.head.names.len());
        let footer =
            if is_last && self.finds_footer { Footer::find(&records, width) } else { Footer::default() };
        let table = records.into_table(width, footer.records).map_err(|error| self.name_column(error))?;
        let mut layout = table.layout()?;
        for (column, cells) in table.columns(&mut layout).enumerate() {
            visit(column, cells.map_err(|error| self.name_column(error))?, None)?;
        }
        let lines = Lines {
            rows: table.rows() as u64,
            set_aside: table.lines_set_aside() as u64,
            footer: footer.lines,
            crlf_rows: (table.count_line_ends(LineEnd::CrLf) + table.count_line_ends(LineEnd::CrCrLf)) as u64,
            lf_rows: table.count_line_ends(LineEnd::Lf) as u64,
        };
        Ok((Rest { layout: layout.into_arrays(), checksum, rows: table.rows(), first_line }, lines))
    }

    fn name_column(&self, error: pourback_io::Error) -> Error {
        match error {
            pourback_io::Error::UnclosedQuote { line, column } if column < self.head.names.len() => {
                ErrorKind::UnclosedQuote { line, column: self.head.names[column].clone() }.into()
            }
            other => other.into(),
        }
    }
}

/// A block should stay near the caches, but each column needs enough rows to repay its setup.
fn block_bytes(head: &Head) -> usize {
    const WANTED_ROWS: usize = 4096;
    const LEAST_COLUMN_BYTES: usize = 4096;
    let usual = (head.record_bytes * WANTED_ROWS).clamp(512 << 10, 1 << 20);
    (head.names.len() * LEAST_COLUMN_BYTES).clamp(usual, 16 << 20)
}
