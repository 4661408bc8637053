//! Takes the quotes off a field, and puts them back.

use std::borrow::Cow;
use std::ops::Range;

use pourback_core::{NDArray, Span, Strings, StringsBuilder, simd};

use super::separators::Quotes;
use super::{Dialect, Records};
use crate::{Error, Result};

/// How a cell was quoted: 0 if it was not, or else 1 plus the spaces outside its quotes.
pub(super) type Quoting = u32;

pub(super) const UNQUOTED: Quoting = 0;
pub(super) const BARE_QUOTES: Quoting = 1;
const PAD_BITS: u32 = 15;
const MAX_PAD: usize = (1 << PAD_BITS) - 1;

fn quoting(spaces_before: usize, spaces_after: usize) -> Quoting {
    BARE_QUOTES + (spaces_before | spaces_after << PAD_BITS) as u32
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
        if let ([b'"', .., b'"'], Quotes::Outer) = (field, quotes) {
            return Self {
                span: Span { start: span.start + 1, end: span.end - 1 },
                quoting: BARE_QUOTES,
                ..whole
            };
        }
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

fn all_doubled(mut inner: &[u8]) -> bool {
    while let Some(first) = memchr::memchr(b'"', inner) {
        let [b'"', rest @ ..] = &inner[first + 1..] else { return false };
        inner = rest;
    }
    true
}

/// Appends `inner`, whose quotes all come in pairs, with one quote for each pair.
pub(super) fn push_undoubled(out: &mut String, mut inner: &str) {
    while let Some(first) = memchr::memchr(b'"', inner.as_bytes()) {
        out.push_str(&inner[..=first]);
        inner = &inner[first + 2..];
    }
    out.push_str(inner);
}

/// Whether every cell only has a quote on each side, with nothing to double.
pub(super) fn only_wraps(cells: &Strings<'_>, quoting: &[Quoting]) -> bool {
    let has_quote = |text: &str| memchr::memchr(b'"', text.as_bytes()).is_some();
    quoting == [BARE_QUOTES]
        && ((is_worth_one_search(cells) && !has_quote(cells.text())) || !cells.iter().any(has_quote))
}

/// The cells may be a small part of their text, such as a few of many categories.
fn is_worth_one_search(cells: &Strings<'_>) -> bool {
    cells.text().len() < 256 * cells.len()
}

/// The fields that `cells` were read from.
pub(super) fn requote(cells: &Strings<'_>, quoting: &[Quoting]) -> Result<NDArray> {
    if cells.len() != quoting.len() && quoting.len() != 1 {
        return Err(Error::Damaged("the quoting does not fit its column"));
    }
    let mut fields = StringsBuilder::with_capacity(cells.len(), cells.byte_len() / 8 * 9 + 2 * cells.len());
    let mut quotes = NextQuote::new(cells);
    for (&span, &quoting) in cells.spans().iter().zip(quoting.iter().cycle()) {
        let Some(spaces) = (quoting as usize).checked_sub(1) else {
            fields.push(&cells.text()[span.range()]);
            continue;
        };
        fields.push_with(|field| {
            (0..spaces & MAX_PAD).for_each(|_| field.push(' '));
            field.push('"');
            let mut rest = span.range();
            while let Some(quote) = quotes.within(rest.clone()) {
                field.push_str(&cells.text()[rest.start..=quote]);
                field.push('"');
                rest.start = quote + 1;
            }
            field.push_str(&cells.text()[rest]);
            field.push('"');
            (0..spaces >> PAD_BITS).for_each(|_| field.push(' '));
        });
    }
    Ok(fields.finish()?)
}

/// Finds quotes in cells. Where those lie one after another, one search serves all up to the next quote.
struct NextQuote<'a> {
    text: &'a [u8],
    /// Has no quote in it.
    clear: Range<usize>,
    look_ahead: usize,
}

impl<'a> NextQuote<'a> {
    fn new(cells: &Strings<'a>) -> Self {
        let in_order = cells.spans().is_sorted_by_key(|span| span.start);
        Self { text: cells.text().as_bytes(), clear: 0..0, look_ahead: if in_order { 4096 } else { 0 } }
    }

    #[inline]
    fn within(&mut self, range: Range<usize>) -> Option<usize> {
        if self.clear.start > range.start
            || (self.clear.end < range.end && self.text[self.clear.end] != b'"')
            || self.clear.end < range.start
        {
            let ahead = &self.text[range.start..self.text.len().min(range.end + self.look_ahead)];
            self.clear = range.start..range.start + memchr::memchr(b'"', ahead).unwrap_or(ahead.len());
        }
        (self.clear.end < range.end).then_some(self.clear.end)
    }
}

/// The least quoting with which any reader gets `cells` back. An only cell must not leave a blank line.
pub(super) fn minimal(cells: &Strings<'_>, dialect: Dialect, is_only_column: bool) -> Vec<Quoting> {
    let delimiter = dialect.delimiter.unwrap_or(b',');
    let special = move |byte| matches!(byte, b'"' | b'\n' | b'\r') | (byte == delimiter);
    let has_special =
        || simd::fold(cells.text().as_bytes(), 0, move |any, byte| any | u8::from(special(byte))) != 0;
    if !is_only_column && is_worth_one_search(cells) && !has_special() {
        return vec![UNQUOTED; cells.len()];
    }
    let needs_quotes = |cell: &str| cell.bytes().any(special) || (is_only_column && cell.is_empty());
    cells.iter().map(|cell| if needs_quotes(cell) { BARE_QUOTES } else { UNQUOTED }).collect()
}
