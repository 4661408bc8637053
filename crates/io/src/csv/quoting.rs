//! Takes the quotes off a field, and puts them back.

use std::borrow::Cow;

use pourback_core::{NDArray, Span, Strings, StringsBuilder};

use super::separators::Quotes;
use super::{Dialect, Records};
use crate::{Error, Result};

/// How a cell was quoted: 0 if it was not, or else 1 plus the spaces outside its quotes.
pub(super) type Quoting = u32;

pub(super) const UNQUOTED: Quoting = 0;
const PAD_BITS: u32 = 15;
const MAX_PAD: usize = (1 << PAD_BITS) - 1;

fn quoting(spaces_before: usize, spaces_after: usize) -> Quoting {
    1 + (spaces_before | spaces_after << PAD_BITS) as u32
}

/// A field split into a cell and its quoting.
pub(super) struct Field {
    /// The cell, still with any doubled quotes.
    pub span: Span,
    pub quoting: Quoting,
    pub has_doubled_quotes: bool,
    /// The field opens a quote and has more after the closing one, so the cell is the whole field.
    malformed: bool,
}

impl Field {
    #[inline(always)]
    pub fn read(text: &str, span: Span, quotes: Quotes) -> Self {
        let whole = Self { span, quoting: UNQUOTED, has_doubled_quotes: false, malformed: false };
        let field = &text.as_bytes()[span.range()];
        let before = field.iter().take_while(|&&byte| byte == b' ').count();
        let [b'"', rest @ ..] = &field[before..] else { return whole };
        let after = rest.iter().rev().take_while(|&&byte| byte == b' ').count();
        let [inner @ .., b'"'] = &rest[..rest.len() - after] else {
            return Self { malformed: true, ..whole };
        };
        let has_doubled_quotes = quotes == Quotes::Inner && memchr::memchr(b'"', inner).is_some();
        if has_doubled_quotes && !all_doubled(inner) {
            return Self { malformed: true, ..whole };
        }
        if before.max(after) > MAX_PAD {
            return whole;
        }
        let start = span.start as usize + before + 1;
        let span = Span::new(start..start + inner.len());
        Self { span, quoting: quoting(before, after), has_doubled_quotes, malformed: false }
    }

    #[inline(always)]
    pub fn runs_away(&self, records: &Records) -> bool {
        self.malformed && records.bytes()[self.span.range()].contains(&records.dialect.newline)
    }

    pub fn content<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.has_doubled_quotes {
            return text[self.span.range()].into();
        }
        let mut content = String::new();
        push_undoubled(&mut content, &text[self.span.range()]);
        content.into()
    }
}

fn all_doubled(inner: &[u8]) -> bool {
    let mut quotes = memchr::memchr_iter(b'"', inner);
    while let Some(first) = quotes.next() {
        if quotes.next() != Some(first + 1) {
            return false;
        }
    }
    true
}

/// Appends `inner`, whose quotes all come in pairs, with one quote for each pair.
pub(super) fn push_undoubled(out: &mut String, inner: &str) {
    let mut from = 0;
    for first in memchr::memchr_iter(b'"', inner.as_bytes()).step_by(2) {
        out.push_str(&inner[from..=first]);
        from = first + 2;
    }
    out.push_str(&inner[from..]);
}

/// The fields that `cells` were read from.
pub(super) fn requote(cells: &Strings<'_>, quoting: &[Quoting]) -> Result<NDArray> {
    if cells.len() != quoting.len() {
        return Err(Error::Damaged("the quoting does not fit its column"));
    }
    let mut fields = StringsBuilder::with_capacity(cells.len(), cells.byte_len() / 8 * 9 + 2 * cells.len());
    for (cell, &quoting) in cells.iter().zip(quoting) {
        let Some(spaces) = (quoting as usize).checked_sub(1) else {
            fields.push(cell);
            continue;
        };
        fields.push_with(|field| {
            (0..spaces & MAX_PAD).for_each(|_| field.push(' '));
            field.push('"');
            let mut from = 0;
            for quote in memchr::memchr_iter(b'"', cell.as_bytes()) {
                // Each piece ends with the quote that the next one starts with.
                field.push_str(&cell[from..=quote]);
                from = quote;
            }
            field.push_str(&cell[from..]);
            field.push('"');
            (0..spaces >> PAD_BITS).for_each(|_| field.push(' '));
        });
    }
    Ok(fields.finish()?)
}

/// The least quoting with which any reader gets `cells` back. An only cell must not leave a blank line.
pub(super) fn minimal(cells: &Strings<'_>, dialect: Dialect, is_only_column: bool) -> Vec<Quoting> {
    let delimiter = dialect.delimiter.unwrap_or(b',');
    let special = |byte| matches!(byte, b'"' | b'\n' | b'\r') || byte == delimiter;
    let needs_quotes = |cell: &str| cell.bytes().any(special) || (is_only_column && cell.is_empty());
    cells.iter().map(|cell| if needs_quotes(cell) { quoting(0, 0) } else { UNQUOTED }).collect()
}
