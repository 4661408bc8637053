//! All that a block of CSV holds besides its cells, and the writer that joins the two.

use std::ops::Range;

use pourback_core::{DType, NDArray, Strings};

use super::Dialect;
use super::quoting::{self, Quoting, UNQUOTED};
use crate::{Error, Result};

const MISFIT: Error = Error::Damaged("the layout does not fit its cells");

/// How a record ends. The numbers are stored in layouts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum LineEnd {
    Lf = 0,
    CrLf = 1,
    Cr = 2,
    None = 3,
}

impl LineEnd {
    const TEXTS: [&str; 4] = ["\n", "\r\n", "\r", ""];

    /// The line end as text.
    pub const fn as_str(self) -> &'static str {
        Self::TEXTS[self as usize]
    }
}

/// The line ends and quoting of some rows, and the lines between them that are not rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    pub(super) line_ends: NDArray,
    /// The row before which each of `asides` stands.
    pub(super) aside_rows: NDArray,
    pub(super) asides: NDArray,
    /// The columns that have quoted cells.
    pub(super) quoting: Vec<(u32, NDArray)>,
}

/// A block of CSV text.
#[derive(Debug)]
pub struct Written {
    /// The text.
    pub bytes: Vec<u8>,
    /// Where each row lies in it, with its line end.
    pub rows: Vec<Range<usize>>,
}

impl Layout {
    /// A layout for new cells, which quotes only those that need it.
    pub fn minimal(columns: &[NDArray], dialect: Dialect, line_end: LineEnd) -> Result<Self> {
        let mut layout = Self {
            line_ends: NDArray::from_vec(vec![line_end as u8; columns.first().map_or(0, NDArray::len)]),
            aside_rows: NDArray::zeros(DType::U32, &[0])?,
            asides: NDArray::zeros(DType::Str, &[0])?,
            quoting: Vec::new(),
        };
        for (index, cells) in columns.iter().enumerate() {
            layout.set_quoting(index, quoting::minimal(&cells.strings()?, dialect, columns.len() == 1));
        }
        Ok(layout)
    }

    pub(super) fn set_quoting(&mut self, column: usize, quoting: Vec<Quoting>) {
        if quoting.iter().any(|&cell| cell != UNQUOTED) {
            self.quoting.push((column as u32, NDArray::from_vec(quoting)));
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.line_ends.len()
    }

    /// The layout as arrays, to store.
    pub fn into_arrays(self) -> Vec<NDArray> {
        let (columns, quoting): (Vec<u32>, Vec<NDArray>) = self.quoting.into_iter().unzip();
        [self.line_ends, self.aside_rows, self.asides, NDArray::from_vec(columns)]
            .into_iter()
            .chain(quoting)
            .collect()
    }

    /// The inverse of [`into_arrays`](Self::into_arrays).
    pub fn from_arrays(arrays: Vec<NDArray>) -> Result<Self> {
        let mut arrays = arrays.into_iter();
        let mut next = || arrays.next().ok_or(MISFIT);
        let (line_ends, aside_rows, asides, columns) = (next()?, next()?, next()?, next()?);
        let quoting = columns.values()?.iter().copied().zip(arrays).collect();
        Ok(Self { line_ends, aside_rows, asides, quoting })
    }

    /// Writes `columns` in this layout.
    pub fn write(&self, columns: &[NDArray], dialect: Dialect) -> Result<Written> {
        let mut requoted = vec![None; if self.quoting.is_empty() { 0 } else { columns.len() }];
        for (column, quoting) in &self.quoting {
            let cells = columns.get(*column as usize).ok_or(MISFIT)?.strings()?;
            requoted[*column as usize] = Some(quoting::requote(&cells, &quoting.values()?)?);
        }
        let fields = (columns.iter().enumerate())
            .map(|(index, cells)| requoted.get(index).and_then(Option::as_ref).unwrap_or(cells).strings())
            .collect::<Result<Vec<_>, _>>()?;
        if fields.iter().any(|column| column.len() != self.rows()) {
            return Err(MISFIT);
        }

        let (asides, aside_rows) = (self.asides.strings()?, self.aside_rows.values::<u32>()?);
        let separators = (columns.len() + 2) * self.rows();
        let text_len = asides.byte_len() + fields.iter().map(Strings::byte_len).sum::<usize>();
        let mut bytes = vec![0; text_len + separators + Strings::SLACK];
        let mut rows = Vec::with_capacity(self.rows());
        let mut asides = aside_rows.iter().zip(asides.iter()).peekable();
        let mut at = 0;
        for (row, &line_end) in self.line_ends.values::<u8>()?.iter().enumerate() {
            if let Some((_, aside)) = asides.next_if(|&(&before, _)| before as usize == row) {
                at += put(&mut bytes[at..], aside);
            }
            let start = at;
            at += write_fields(&fields, row, dialect.delimiter_byte(), &mut bytes[at..]);
            at += put(&mut bytes[at..], LineEnd::TEXTS.get(usize::from(line_end)).ok_or(MISFIT)?);
            rows.push(start..at);
        }
        for (_, aside) in asides {
            at += put(&mut bytes[at..], aside);
        }
        bytes.truncate(at);
        Ok(Written { bytes, rows })
    }
}

#[inline]
fn write_fields(fields: &[Strings<'_>], row: usize, delimiter: u8, out: &mut [u8]) -> usize {
    let mut at = 0;
    for column in fields {
        let span = column.spans()[row];
        column.copy(span, &mut out[at..]);
        out[at + span.len()] = delimiter;
        at += span.len() + 1;
    }
    at.saturating_sub(1)
}

fn put(out: &mut [u8], text: &str) -> usize {
    out[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}
