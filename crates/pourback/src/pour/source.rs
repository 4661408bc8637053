//! A table of any format, as blocks of columns.

use std::io::Read;
use std::path::{Path, PathBuf};

use pourback_core::{Backend, DType, NDArray};
#[cfg(feature = "arrow")]
use pourback_io::arrow::table;
use pourback_io::csv::{Block, BlockReader, LineEnd};

use super::PourOptions;
use super::footer::Footer;
use super::header::Head;
use super::matching::Expected;
use crate::error::At;
use crate::fit::CsvStyle;
use crate::input::{Counter, Input, Text, peek};
use crate::mapping::{Description, Typed};
use crate::{Error, ErrorKind, Result};

/// What is known of a table once its start has been read.
pub(super) struct Source {
    pub path: PathBuf,
    /// That of a typed table has only its names.
    pub head: Head,
    pub typed: Option<Typed>,
    /// Whether it can be read again.
    pub is_file: bool,
    encoding: Option<String>,
    finds_footer: bool,
    /// The size of a typed file, or else how much of the text has been read.
    bytes: Result<Counter, u64>,
}

/// The rest of the table.
pub(super) struct Blocks {
    reader: Reader,
    first: Option<Raw>,
}

enum Reader {
    Csv {
        blocks: BlockReader<Box<dyn Read + Send>>,
        dialect: pourback_io::csv::Dialect,
        block_bytes: usize,
        position: Counter,
        size: Option<u64>,
    },
    #[cfg(feature = "arrow")]
    Typed { batches: table::Reader, rows: u64 },
}

/// A block as it was read.
#[derive(Clone)]
pub(super) enum Raw {
    Csv(Block),
    /// With the number of rows before it.
    #[cfg(feature = "arrow")]
    Typed(table::Batch, u64),
}

impl Raw {
    /// About how much room its columns will take once they are parsed.
    pub fn parsed_bytes(&self) -> usize {
        match self {
            Self::Csv(block) => block.bytes.len() + block.bytes.len() / 4,
            #[cfg(feature = "arrow")]
            Self::Typed(..) => 1 << 20,
        }
    }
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
    pub set_aside: u64,
    pub footer: Vec<u64>,
    crlf_rows: u64,
    lf_rows: u64,
}

impl Lines {
    pub fn add(&mut self, later: Self) {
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
        path: &Path,
        options: &PourOptions,
        expected: Option<&Expected>,
        backend: &dyn Backend,
    ) -> Result<(Self, Blocks)> {
        let open = || match Input::open(path)? {
            Input::Text(text) => Self::csv(path, text, options, expected),
            #[cfg(feature = "arrow")]
            Input::Typed(format, file) => Self::typed(path, format, file, backend.workers()),
            #[cfg(not(feature = "arrow"))]
            Input::Typed(..) => Err(ErrorKind::NoArrow.into()),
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
        // The first block is small, because the other threads wait for the guesses that it gives.
        let first = blocks.next_block(block_bytes / 8, dialect)?.map(Raw::Csv);
        let source = Self {
            path: path.into(),
            head,
            typed: None,
            is_file: text.size.is_some(),
            encoding: (encoding != Default::default()).then(|| encoding.name().into()),
            finds_footer: options.footer,
            bytes: Ok(bytes),
        };
        Ok((
            source,
            Blocks {
                reader: Reader::Csv {
                    blocks,
                    dialect,
                    block_bytes,
                    position: text.position,
                    size: text.size,
                },
                first,
            },
        ))
    }

    #[cfg(feature = "arrow")]
    fn typed(
        path: &Path,
        format: crate::TableFormat,
        file: std::fs::File,
        threads: usize,
    ) -> Result<(Self, Blocks)> {
        let (bytes, batches) = (Err(file.metadata()?.len()), table::Reader::new(file, threads)?);
        let schema = batches.schema();
        let (head, typed) = (
            Head::of_names(schema.names())?,
            Some(Typed { format, schema: schema.to_text()?, dtypes: schema.dtypes() }),
        );
        let mut blocks = Blocks { reader: Reader::Typed { batches, rows: 0 }, first: None };
        blocks.first = blocks.next()?;
        Ok((
            Self {
                path: path.into(),
                head,
                typed,
                is_file: path.is_file(),
                encoding: None,
                finds_footer: false,
                bytes,
            },
            blocks,
        ))
    }

    /// The type of a column's values, unless it has none to offer.
    pub fn dtype(&self, column: usize) -> Option<DType> {
        self.typed.as_ref().map_or(Some(DType::Str), |typed| typed.dtypes[column])
    }

    /// The size of its content, once all has been read.
    pub fn bytes(&self) -> u64 {
        self.bytes.as_ref().map_or_else(|&size| size, Counter::get)
    }

    pub fn description(&self) -> Description {
        Description { encoding: self.encoding.clone(), typed: self.typed.clone(), ..Description::default() }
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
                for (column, series) in batch.columns().enumerate() {
                    let pourback_io::Series { values, extras } = series?;
                    rest.checksum = rest.checksum.wrapping_add(crate::residual::typed_checksum(&values));
                    visit(
                        column,
                        values,
                        extras.nulls.as_ref().map(NDArray::values).transpose()?.as_deref(),
                    )?;
                    rest.layout.extend(extras.into_arrays()?);
                }
                Ok((rest, Lines::default()))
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

impl Blocks {
    /// A copy of the first block, before any has been taken.
    pub fn first(&self) -> Option<Raw> {
        self.first.clone()
    }

    pub fn next(&mut self) -> Result<Option<Raw>> {
        Ok(match &mut self.reader {
            _ if self.first.is_some() => self.first.take(),
            Reader::Csv { blocks, dialect, block_bytes, .. } => {
                blocks.next_block(*block_bytes, *dialect)?.map(Raw::Csv)
            }
            #[cfg(feature = "arrow")]
            Reader::Typed { batches, rows } => batches.next_block()?.map(|batch| {
                let before = std::mem::replace(rows, *rows + batch.rows() as u64);
                Raw::Typed(batch, before)
            }),
        })
    }

    /// The next block, after telling how far that has come.
    pub fn next_with(&mut self, progress: &crate::Progress, pass: &'static str) -> Result<Option<Raw>> {
        match &self.reader {
            Reader::Csv { position, size, .. } => progress.report(pass, position.get(), *size),
            #[cfg(feature = "arrow")]
            Reader::Typed { batches, rows } => progress.report(pass, *rows, batches.rows()),
        }?;
        self.next()
    }
}

/// A block should stay near the caches, but each column needs enough rows to repay its setup.
fn block_bytes(head: &Head) -> usize {
    const WANTED_ROWS: usize = 4096;
    const LEAST_COLUMN_BYTES: usize = 4096;
    let usual = (head.record_bytes * WANTED_ROWS).clamp(512 << 10, 1 << 20);
    (head.names.len() * LEAST_COLUMN_BYTES).clamp(usual, 16 << 20)
}
