//! All that a block of CSV holds besides its cells, and the writer that joins the two.

use std::ops::Range;

use pourback_core::{DType, NDArray, Order, simd};

use super::Dialect;
use super::join::{Fields, Joiner};
use super::quoting::{self, Quoting, UNQUOTED};
use crate::{Error, Result};

pub(super) const MISFIT: Error = Error::Damaged("the layout does not fit its cells");

/// How a record ends. The numbers are stored in layouts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum LineEnd {
    Lf = 0,
    CrLf = 1,
    Cr = 2,
    None = 3,
    /// What Python writes on Windows to a file that translates line ends itself.
    CrCrLf = 4,
}

impl LineEnd {
    const TEXTS: [&str; 5] = ["\n", "\r\n", "\r", "", "\r\r\n"];

    /// The line end that `text` ends with, if `text` ends with a record.
    #[inline]
    pub(super) fn of(text: &[u8]) -> Self {
        match text {
            [.., b'\r', b'\r', b'\n'] => Self::CrCrLf,
            [.., b'\r', b'\n'] => Self::CrLf,
            [.., b'\n'] => Self::Lf,
            _ => Self::Cr,
        }
    }

    /// How many bytes come before the last, which is the one that ends the field.
    pub(super) const fn returns(self) -> u32 {
        self.as_str().len().saturating_sub(1) as u32
    }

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
    /// The columns that have quoted cells, with the quoting of each cell or one for all.
    pub(super) quoting: Vec<(u32, NDArray)>,
}

/// A block of CSV text.
#[derive(Debug, Default)]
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
            aside_rows: NDArray::zeros(DType::U32, &[0], Order::C)?,
            asides: NDArray::zeros(DType::Str, &[0], Order::C)?,
            quoting: Vec::new(),
        };
        for (index, cells) in columns.iter().enumerate() {
            layout.set_quoting(index, quoting::minimal(&cells.strings()?, dialect, columns.len() == 1));
        }
        Ok(layout)
    }

    pub(super) fn set_quoting(&mut self, column: usize, quoting: Vec<Quoting>) {
        let (any, all) = simd::fold(&quoting, (0, Quoting::MAX), |(any, all), cell| (any | cell, all & cell));
        if any != UNQUOTED {
            self.quoting
                .push((column as u32, NDArray::from_vec(if any == all { vec![all] } else { quoting })));
        }
    }

    /// The layout of some rows, with no lines between them.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let own = |(column, quoting): &(u32, NDArray)| {
            Ok((*column, if quoting.len() == 1 { quoting.clone() } else { quoting.take_rows(rows)? }))
        };
        let quoting = self.quoting.iter().map(own).collect::<Result<_>>()?;
        Self { line_ends: self.line_ends.take_rows(rows)?, quoting, ..self.clone() }.without_asides()
    }

    /// The same with no lines between the rows.
    pub fn without_asides(self) -> Result<Self> {
        Ok(Self {
            aside_rows: self.aside_rows.slice_axis(0, 0..0)?,
            asides: self.asides.slice_axis(0, 0..0)?,
            ..self
        })
    }

    /// Gives a line end to each row that has none, but for the one that is to come `last` in its file.
    pub fn end_lines(&mut self, line_end: LineEnd, last: Option<usize>) -> Result<()> {
        for (row, own) in self.line_ends.values_mut::<u8>()?.iter_mut().enumerate() {
            if *own == LineEnd::None as u8 && Some(row) != last {
                *own = line_end as u8;
            }
        }
        Ok(())
    }

    /// Adds the quotes that new `cells` need, which are to stand in the given `rows` of a column.
    pub fn requote(
        &mut self,
        column: usize,
        rows: impl Iterator<Item = usize>,
        cells: &NDArray,
        dialect: Dialect,
        is_only_column: bool,
    ) -> Result<()> {
        let old = self
            .quoting
            .iter()
            .position(|(own, _)| *own as usize == column)
            .map(|place| self.quoting.remove(place).1);
        let mut all =
            old.map_or(Ok(vec![UNQUOTED; self.rows()]), |old| old.broadcast_to(&[self.rows()])?.into_vec())?;
        for (row, needed) in rows.zip(quoting::minimal(&cells.strings()?, dialect, is_only_column)) {
            all[row] = all[row].max(needed);
        }
        self.set_quoting(column, all);
        self.quoting.sort_by_key(|&(column, _)| column);
        Ok(())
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

    /// Writes the cells of each column in this layout. Columns are asked for as they are needed.
    pub fn write<E: From<Error>>(
        &self,
        columns: impl IntoIterator<Item = Result<NDArray, E>>,
        dialect: Dialect,
    ) -> Result<Written, E> {
        let mut quoting = self.quoting.iter().peekable();
        let mut joiner = Joiner::new(self.rows(), dialect);
        for (index, cells) in (0..).zip(columns) {
            joiner
                .push(cells?, quoting.next_if(|(column, _)| *column == index).map(|(_, quoting)| quoting))?;
        }
        Ok(self.write_rows(joiner)?)
    }

    fn write_rows(&self, joiner: Joiner) -> Result<Written> {
        let (asides, aside_rows) = (self.asides.strings()?, self.aside_rows.values::<u32>()?);
        let parts = joiner.finish();
        let fields = Fields::new(&parts)?;
        let mut bytes = vec![0; fields.room() + asides.byte_len() + 3 * self.rows()];
        let mut rows = Vec::with_capacity(self.rows());
        let mut asides = aside_rows.iter().zip(asides.iter()).peekable();
        let mut at = 0;
        for (row, &line_end) in self.line_ends.values::<u8>()?.iter().enumerate() {
            if let Some((_, aside)) = asides.next_if(|&(&before, _)| before as usize == row) {
                at += put(&mut bytes[at..], aside);
            }
            let start = at;
            at = fields.write(row, &mut bytes, at);
            let Some(line_end) = LineEnd::TEXTS.get(usize::from(line_end)) else { return Err(MISFIT) };
            at += put(&mut bytes[at..], line_end);
            rows.push(start..at);
        }
        for (_, aside) in asides {
            at += put(&mut bytes[at..], aside);
        }
        bytes.truncate(at);
        Ok(Written { bytes, rows })
    }
}

fn put(out: &mut [u8], text: &str) -> usize {
    match *text.as_bytes() {
        [newline] => out[0] = newline,
        ref bytes => out[..bytes.len()].copy_from_slice(bytes),
    }
    text.len()
}
