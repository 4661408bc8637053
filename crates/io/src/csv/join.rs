//! Joins columns of cells into rows of fields.

use pourback_core::{NDArray, SharedText, Span, Strings, string_from_utf8};

use super::layout::MISFIT;
use super::{Dialect, quoting};
use crate::Result;

/// Reading from more columns at once outruns the caches, so a wider table is joined a group at a time.
const GROUP: usize = 32;

/// Gathers the columns of some rows.
pub(super) struct Joiner {
    /// Groups that are already joined, and then the columns since.
    parts: Parts,
    groups: usize,
}

pub(super) struct Parts {
    /// Each part's text, and whether it is to be put between quotes.
    columns: Vec<(NDArray, bool)>,
    rows: usize,
    delimiter: u8,
}

impl Joiner {
    pub fn new(rows: usize, dialect: Dialect) -> Self {
        Self { parts: Parts { columns: Vec::new(), rows, delimiter: dialect.delimiter_byte() }, groups: 0 }
    }

    pub fn push(&mut self, cells: NDArray, quoting: Option<&NDArray>) -> Result<()> {
        let part = match quoting.map(NDArray::values).transpose()? {
            None => (cells, false),
            Some(quoting) if quoting::only_wraps(&cells.strings()?, &quoting) => (cells, true),
            Some(quoting) => (quoting::requote(&cells.strings()?, &quoting)?, false),
        };
        if self.parts.columns.len() == self.groups + GROUP {
            let group = Parts { columns: self.parts.columns.split_off(self.groups), ..self.parts };
            self.parts.columns.push((Fields::new(&group)?.joined()?, false));
            self.groups += 1;
        }
        self.parts.columns.push(part);
        Ok(())
    }

    pub fn finish(self) -> Parts {
        self.parts
    }
}

/// Parts that are ready to be written.
pub(super) struct Fields<'a> {
    columns: Vec<(Strings<'a>, bool)>,
    any_quoted: bool,
    parts: &'a Parts,
}

impl<'a> Fields<'a> {
    pub fn new(parts: &'a Parts) -> Result<Self> {
        let strings = |(cells, quoted): &'a (NDArray, bool)| match cells.strings()? {
            strings if strings.len() == parts.rows => Ok((strings, *quoted)),
            _ => Err(MISFIT),
        };
        let columns = parts.columns.iter().map(strings).collect::<Result<_>>()?;
        Ok(Self { columns, any_quoted: parts.columns.iter().any(|part| part.1), parts })
    }

    /// The bytes that writing every row needs.
    pub fn room(&self) -> usize {
        let room = |(cells, quoted): &(Strings<'_>, bool)| {
            cells.byte_len() + cells.len() * if *quoted { 3 } else { 1 }
        };
        self.columns.iter().map(room).sum::<usize>() + Strings::SLACK + 1
    }

    /// Writes a row at `at`, and gives its end.
    #[inline(never)]
    pub fn write(&self, row: usize, out: &mut [u8], at: usize) -> usize {
        if self.any_quoted {
            self.write_as::<true>(row, out, at)
        } else {
            self.write_as::<false>(row, out, at)
        }
    }

    #[inline(always)]
    fn write_as<const ANY_QUOTED: bool>(&self, row: usize, out: &mut [u8], mut at: usize) -> usize {
        let delimiter = self.parts.delimiter;
        // Where a cell goes depends on the one before, so several are fetched before any is stored.
        let (fours, rest) = self.columns.as_chunks();
        for [a, b, c, d] in fours {
            let spans = (a.0.spans()[row], b.0.spans()[row], c.0.spans()[row], d.0.spans()[row]);
            at = put::<ANY_QUOTED>(a, spans.0, delimiter, out, at);
            at = put::<ANY_QUOTED>(b, spans.1, delimiter, out, at);
            at = put::<ANY_QUOTED>(c, spans.2, delimiter, out, at);
            at = put::<ANY_QUOTED>(d, spans.3, delimiter, out, at);
        }
        for column in rest {
            at = put::<ANY_QUOTED>(column, column.0.spans()[row], delimiter, out, at);
        }
        at - usize::from(!self.columns.is_empty())
    }

    fn joined(&self) -> Result<NDArray> {
        let (mut bytes, mut end) = (vec![0; self.room()], 0);
        let write = |row| {
            let start = end;
            end = self.write(row, &mut bytes, start);
            Span::new(start..end)
        };
        let spans = (0..self.parts.rows).map(write).collect();
        bytes.truncate(end);
        Ok(NDArray::from_spans(SharedText::new(string_from_utf8(bytes).map_err(|_| MISFIT)?)?, spans)?)
    }
}

/// Writes a field and a delimiter at `at`, and gives their end.
#[inline(always)]
fn put<const MAY_BE_QUOTED: bool>(
    (cells, quoted): &(Strings<'_>, bool),
    span: Span,
    delimiter: u8,
    out: &mut [u8],
    mut at: usize,
) -> usize {
    if MAY_BE_QUOTED && *quoted {
        out[at] = b'"';
        at = cells.copy(span, out, at + 1);
        out[at..at + 2].copy_from_slice(&[b'"', delimiter]);
        return at + 2;
    }
    at = cells.copy(span, out, at);
    out[at] = delimiter;
    at + 1
}
