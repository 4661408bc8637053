//! From columns to a block of the output.

use pourback_core::{DType, Mask, NDArray, Serial, SharedText};
use pourback_io::csv::{Layout, Records, Written};
use pourback_io::text::{Compression, Encoding};
use pourback_io::{Series, checksum};
use pourback_ops::fit::{Column, Parsed};
use pourback_ops::spelling::MissingWords;

use super::{StoredBlock, TableFormat};
use crate::decode::{Edit, Editor};
use crate::fit::CsvStyle;
use crate::input::BYTE_ORDER_MARK;
use crate::mapping::Typed;
use crate::residual::{damaged, typed_checksum};
use crate::{Error, ErrorKind, Fit, Folder, Result};

/// A column of the output.
#[cfg_attr(not(feature = "arrow"), expect(dead_code, reason = "only typed output needs all of it"))]
pub(crate) struct OutColumn<'a> {
    pub name: &'a str,
    pub column: &'a Column,
    /// Its place in the typed table whose type it is to have.
    pub source: Option<usize>,
    /// The type that its cells get in a typed format if it has no such place.
    pub dtype: DType,
    pub is_edited: bool,
}

/// A block of an [`OutColumn`]: what the source had, unless all is new, and new cells for some rows.
pub(crate) struct Piece<'a> {
    pub old: Option<Series>,
    pub new: Option<(&'a Mask, &'a NDArray)>,
}

pub(crate) enum Encoded {
    Text(Written),
    /// Text that has been encoded and compressed.
    Bytes(Vec<u8>),
    #[cfg(feature = "arrow")]
    Batch(pourback_io::arrow::table::Batch),
}

#[cfg_attr(not(feature = "arrow"), expect(dead_code, reason = "only typed output needs all of it"))]
pub(crate) struct Encoder<'a> {
    pub columns: Vec<OutColumn<'a>>,
    pub format: TableFormat,
    pub(super) na: &'a MissingWords,
    pub(super) typed: Option<&'a Typed>,
    pub(super) dictionaries: &'a [(usize, String)],
    csv: CsvStyle,
    encoding: Encoding,
    /// What the source has before its first record, if its records are written in their own layout.
    head: Option<&'a str>,
    /// How many of the columns are the source's.
    old_columns: usize,
    #[cfg(feature = "arrow")]
    pub(super) schema: Option<super::typed::Plan>,
}

impl<'a> Encoder<'a> {
    /// For records that are all new.
    pub fn for_fit(fit: &'a Fit, columns: Vec<OutColumn<'a>>, format: TableFormat) -> Result<Self> {
        let (na, typed, csv) = (&fit.na_values, fit.typed.as_ref(), fit.csv.clone());
        Self {
            columns,
            format,
            na,
            typed,
            dictionaries: &[],
            csv,
            encoding: Encoding::default(),
            head: None,
            old_columns: 0,
            #[cfg(feature = "arrow")]
            schema: None,
        }
        .checked()
    }

    pub fn for_folder(
        folder: &'a Folder,
        editor: Option<&'a Editor<'_>>,
        format: Option<TableFormat>,
    ) -> Result<Self> {
        let (description, mapping) = (&folder.manifest.description, &folder.mapping);
        let typed = description.typed.as_ref();
        let own = |(index, column): (usize, &'a Column)| {
            let dtype = match column.dtype() {
                // No cell may be lost for want of a type that holds it.
                _ if description.misfits.contains(&index) => DType::Str,
                DType::I64 if description.served.is_some() || description.split.is_some() => DType::F64,
                dtype => dtype,
            };
            let is_edited = editor.is_some_and(|editor| editor.changes(index));
            OutColumn { name: &column.name, column, source: typed.map(|_| index), dtype, is_edited }
        };
        let columns: Vec<_> = mapping
            .columns
            .iter()
            .enumerate()
            .map(own)
            .chain(editor.into_iter().flat_map(Editor::added))
            .collect();
        let encoding = description
            .encoding
            .as_deref()
            .map(|name| Encoding::named(name).ok_or_else(|| damaged("its encoding is unknown")));
        // A file of one column has no quotes around the delimiter that a second brings.
        let keeps_layout =
            typed.is_none() && (columns.len() == 1 || folder.csv().dialect().delimiter.is_some());
        Self {
            format: format.or(typed.map(|typed| typed.format)).unwrap_or(TableFormat::Csv),
            na: &mapping.na,
            typed,
            dictionaries: &description.dictionaries,
            csv: folder.csv().clone(),
            encoding: encoding.transpose()?.unwrap_or_default(),
            head: keeps_layout.then_some(&folder.manifest.head),
            old_columns: mapping.columns.len(),
            columns,
            #[cfg(feature = "arrow")]
            schema: None,
        }
        .checked()
    }

    fn checked(mut self) -> Result<Self> {
        self.csv = self.csv.for_columns(self.columns.len());
        if self.is_typed() {
            #[cfg(feature = "arrow")]
            return Ok(Self { schema: Some(self.plan()?), ..self });
            #[cfg(not(feature = "arrow"))]
            return Err(ErrorKind::NoArrow.into());
        }
        let has_no_text = |out: &&OutColumn<'_>| {
            !out.is_edited
                && self
                    .typed
                    .zip(out.source)
                    .is_some_and(|(typed, place)| typed.dtypes.get(place) == Some(&None))
        };
        match self.columns.iter().find(has_no_text) {
            Some(out) => Err(Error::usage(format!(
                "column {:?} has a type that CSV cannot hold. Write .parquet or .arrow",
                out.name
            ))),
            None => Ok(self),
        }
    }

    /// Whether its blocks can follow those of the other in one output.
    pub fn is_like(&self, other: &Self) -> bool {
        #[cfg(feature = "arrow")]
        if let Some((ours, theirs)) = self.schema.as_ref().zip(other.schema.as_ref()) {
            return ours.schema.has_columns_of(&theirs.schema);
        }
        self.columns.iter().map(|out| out.name).eq(other.columns.iter().map(|out| out.name))
            && (self.csv.dialect(), self.encoding) == (other.csv.dialect(), other.encoding)
    }

    pub fn is_typed(&self) -> bool {
        self.format.is_typed()
    }

    /// All that comes before the first record of a CSV file.
    pub fn head(&self) -> Result<Vec<u8>> {
        let record = |names: &[&str]| {
            let cells = names.iter().map(|name| NDArray::from_strs([name])).collect::<Result<Vec<_>, _>>()?;
            Ok::<_, Error>(self.plain_text(cells)?.bytes)
        };
        let (names, head) =
            (Vec::from_iter(self.columns.iter().map(|out| out.name)), self.head.unwrap_or_default());
        let (mark, lines) =
            head.split_at(if head.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
        if !self.csv.header || (self.head.is_some() && names.len() == self.old_columns) {
            return Ok(head.into());
        }
        // A header of one line gets the new names, and any other is written anew.
        let records = Records::scan(SharedText::new(lines.into())?, self.csv.dialect(), 1);
        Ok(match Vec::from_iter(records.iter().map(|record| record.width()))[..] {
            [width] if width == self.old_columns => {
                [head.trim_end_matches(['\r', '\n']).as_bytes(), &record(&[&[""], &names[width..]].concat())?]
                    .concat()
            }
            _ => [mark.as_bytes(), &record(&names)?].concat(),
        })
    }

    /// The wanted rows of a block, with any `edits`. `last` is the one that ends the output.
    pub fn encode_block(
        &self,
        block: &StoredBlock<'_>,
        edits: &[Edit],
        last: Option<usize>,
    ) -> Result<Encoded> {
        let piece = |index: usize| {
            let edit = edits.binary_search_by_key(&index, |edit| edit.column).ok().map(|place| &edits[place]);
            let is_all_new = edit.is_some_and(|edit| edit.cells.len() == block.rows());
            let old = (!is_all_new).then(|| block.column(index)).transpose()?;
            Ok::<_, Error>(Piece { old, new: edit.map(|edit| (&edit.rows, &edit.cells)) })
        };
        let (pieces, expected) =
            ((0..self.columns.len()).map(piece), block.checksum().filter(|_| edits.is_empty()));
        if self.head.is_none() || self.is_typed() {
            let pieces = pieces.collect::<Result<Vec<_>>>()?;
            let values = pieces.iter().flat_map(|piece| &piece.old).map(|old| typed_checksum(&old.values));
            if self.typed.is_some()
                && expected.is_some_and(|expected| values.fold(0, u64::wrapping_add) != expected)
            {
                return Err(damaged("the values that it gives do not match their checksum"));
            }
            return self.encode(pieces, block.rows());
        }

        let (mut layout, dialect) = (block.layout()?, self.csv.dialect());
        if self.columns.len() > self.old_columns {
            layout = layout.without_asides()?;
        }
        if block.checksum().is_none() {
            layout.end_lines(self.csv.line_end(), last)?;
        }
        for edit in edits {
            layout.requote(edit.column, edit.rows.marked(), &edit.cells, dialect, self.columns.len() == 1)?;
        }
        let written = layout.write(pieces.map(|piece| piece?.into_cells()), dialect)?;
        if expected.is_some_and(|expected| checksum(&written.bytes) != expected) {
            return Err(damaged("the text that it gives does not match its checksum"));
        }
        Ok(Encoded::Text(written))
    }

    /// Rows that have no layout of their own.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables, reason = "only a batch may have no columns"))]
    pub fn encode(&self, pieces: Vec<Piece<'_>>, rows: usize) -> Result<Encoded> {
        #[cfg(feature = "arrow")]
        if let Some(plan) = &self.schema {
            return self.batch(plan, pieces, rows).map(Encoded::Batch);
        }
        self.plain_text(pieces.into_iter().map(Piece::into_cells).collect::<Result<_>>()?).map(Encoded::Text)
    }

    fn plain_text(&self, columns: Vec<NDArray>) -> Result<Written> {
        let dialect = self.csv.dialect();
        Layout::minimal(&columns, dialect, self.csv.line_end())?.write(columns.into_iter().map(Ok), dialect)
    }

    /// Text as the file is to have it.
    pub fn bytes(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        package(text, self.encoding, Some(self.format))
    }

    /// Does all that can be done for a block before its turn to be written.
    pub fn package(&self, encoded: Encoded) -> Result<Encoded> {
        match encoded {
            Encoded::Text(written) => self.bytes(written.bytes).map(Encoded::Bytes),
            other => Ok(other),
        }
    }
}

impl Piece<'_> {
    pub(super) fn into_cells(self) -> Result<NDArray> {
        let old = self.old.map(|old: Series| {
            if old.values.dtype() == DType::Str {
                return Ok(old.values);
            }
            Ok::<_, Error>(
                Parsed::typed(&old.values, old.nulls()?.as_deref(), &MissingWords::default())?.cells()?,
            )
        });
        Ok(match (old.transpose()?, self.new) {
            (Some(old), Some((rows, new))) => rows.overwrite(new, &old, &Serial)?,
            (old, new) => old.or(new.map(|(_, cells)| cells.clone())).ok_or(pourback_ops::Error::NotGiven)?,
        })
    }
}

/// Text in an encoding, and compressed if the format says so.
pub(crate) fn package(mut text: Vec<u8>, encoding: Encoding, format: Option<TableFormat>) -> Result<Vec<u8>> {
    if encoding != Encoding::default() {
        text = encoding.encode(&text).map_err(ErrorKind::Write)?.into_owned();
    }
    Ok(match format {
        Some(TableFormat::CsvGzip) => Compression::Gzip.member(&text)?,
        Some(TableFormat::CsvZstd) => Compression::Zstd.member(&text)?,
        _ => text,
    })
}
