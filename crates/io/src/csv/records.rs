//! The fields of a text, in records of any width.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u32x8;
use pourback_core::{SharedText, Span, vectorized};

use super::quoting::Field;
use super::separators::{CHUNK, Quotes, Scanner, Separators};
use super::{Dialect, LineEnd, count_lines};

/// A scanned text.
#[derive(Debug)]
pub struct Records {
    pub(super) text: SharedText,
    pub(super) dialect: Dialect,
    pub(super) quotes: Quotes,
    /// Where each field starts, and then where one more would. A field ends one byte before the next.
    pub(super) starts: Vec<u32>,
    /// Each record's first field, and then the number of fields.
    firsts: Vec<u32>,
    first_line: u64,
    ends_inside_quotes: bool,
}

impl Records {
    /// Finds the fields of `text`, which starts between records, on line `first_line`.
    pub fn scan(text: SharedText, dialect: Dialect, first_line: u64) -> Self {
        let bytes = text.as_str().as_bytes();
        let mut scanner = Scanner::new(bytes, dialect);
        let (mut starts, mut firsts) = vectorized!(simd => index(simd, &mut scanner, bytes.len()));
        let ended = starts[firsts[firsts.len() - 1] as usize];
        if (ended as usize) < bytes.len() {
            // The last record has no line end: pretend that it has.
            firsts.push(starts.len() as u32);
            starts.push(bytes.len() as u32 + 1);
        }
        let (quotes, ends_inside_quotes) = (scanner.quotes, scanner.is_inside_quotes());
        Self { text, dialect, quotes, starts, firsts, first_line, ends_inside_quotes }
    }

    /// Each record in turn. A blank line is a record of one empty field.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Record<'_>> + ExactSizeIterator + Clone {
        self.firsts
            .windows(2)
            .map(|pair| Record { records: self, fields: pair[0] as usize..pair[1] as usize })
    }

    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        self.text.as_str().as_bytes()
    }

    pub(super) fn line_at(&self, offset: usize) -> u64 {
        self.first_line + count_lines(&self.bytes()[..offset], self.dialect.newline)
    }
}

/// The offset after each separator, and how many of those there are up to each line end.
#[inline(always)]
fn index<S: Simd>(simd: S, scanner: &mut Scanner<'_>, len: usize) -> (Vec<u32>, Vec<u32>) {
    /// For each byte, the positions of its set bits, counted from 1.
    static POSITIONS: [[u32; 8]; 256] = {
        let (mut table, mut byte) = ([[0; 8]; 256], 0);
        while byte < 256 {
            let (mut bits, mut next) = (byte, 0);
            while bits != 0 {
                table[byte][next] = usize::trailing_zeros(bits) + 1;
                (bits, next) = (bits & (bits - 1), next + 1);
            }
            byte += 1;
        }
        table
    };
    const STRETCH: usize = 32 * CHUNK;
    let (mut starts, mut firsts) = (Vec::with_capacity(len / 4 + 1), vec![0]);
    starts.push(0);
    // Offsets are written whether or not they are needed, which beats a branch for each.
    let (mut new_starts, mut new_firsts) = ([0; STRETCH], [0; STRETCH + 1]);
    for stretch in (0..len).step_by(STRETCH) {
        let (mut fields, mut records) = (0, 0);
        for base in (stretch..len.min(stretch + STRETCH)).step_by(CHUNK) {
            let Separators { all, mut newlines } = scanner.chunk(simd, base);
            loop {
                let earlier = all & newlines.wrapping_sub(1) & !newlines;
                new_firsts[records] = (starts.len() + fields) as u32 + earlier.count_ones();
                records += usize::from(newlines != 0);
                newlines &= newlines.wrapping_sub(1);
                if newlines == 0 {
                    break;
                }
            }
            let room = new_starts[fields..]
                .first_chunk_mut::<CHUNK>()
                .expect("a chunk has at most one separator a byte");
            let (mut offset, mut found) = (u32x8::splat(simd, base as u32), 0);
            for byte in all.to_le_bytes() {
                (u32x8::from_slice(simd, &POSITIONS[usize::from(byte)]) + offset)
                    .store_slice(&mut room[found..found + 8]);
                found += byte.count_ones() as usize;
                offset += 8;
            }
            fields += found;
        }
        starts.extend_from_slice(&new_starts[..fields]);
        firsts.extend_from_slice(&new_firsts[..records]);
    }
    (starts, firsts)
}

/// One record of a scanned text.
#[derive(Debug, Clone)]
pub struct Record<'a> {
    records: &'a Records,
    pub(super) fields: Range<usize>,
}

impl<'a> Record<'a> {
    /// The number of fields.
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// Where the record lies in the text, with its line end.
    pub fn range(&self) -> Range<usize> {
        let starts = &self.records.starts;
        starts[self.fields.start] as usize..(starts[self.fields.end] as usize).min(self.records.bytes().len())
    }

    /// The line on which the record starts.
    pub fn line(&self) -> u64 {
        self.records.line_at(self.range().start)
    }

    /// How the record ends.
    #[inline]
    pub fn line_end(&self) -> LineEnd {
        let end = self.records.starts[self.fields.end] as usize;
        self.records.bytes().get(..end).map_or(LineEnd::None, LineEnd::of)
    }

    /// Whether the record has nothing but white space and delimiters.
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        let delimiter = self.records.dialect.delimiter;
        let is_filler = |byte: &u8| byte.is_ascii_whitespace() || Some(*byte) == delimiter;
        let (bytes, start) = (self.records.bytes(), self.records.starts[self.fields.start] as usize);
        bytes.get(start).is_none_or(is_filler) && bytes[self.range()].iter().all(is_filler)
    }

    /// The cells, without their quotes.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cow<'a, str>> + use<'a> {
        let text = self.records.text.as_str();
        self.spans().map(move |span| Field::read(text, span, Quotes::Inner).content(text))
    }

    /// The first field whose quote is never closed, or is closed only by accident on a later line.
    pub fn unclosed_quote(&self) -> Option<crate::Error> {
        let records = self.records;
        let runs_away = |span| Field::read(records.text.as_str(), span, Quotes::Inner).runs_away(records);
        let open_at_end = records.ends_inside_quotes && self.fields.end + 1 == records.starts.len();
        let column = self.spans().position(runs_away).or(open_at_end.then(|| self.width() - 1))?;
        let line = records.line_at(records.starts[self.fields.start + column] as usize);
        Some(crate::Error::UnclosedQuote { line, column })
    }

    /// The fields, with their quotes.
    fn spans(&self) -> impl ExactSizeIterator<Item = Span> + use<'a> {
        let (starts, last, returns) = (&self.records.starts, self.fields.end - 1, self.line_end().returns());
        self.fields.clone().map(move |index| Span {
            start: starts[index],
            end: starts[index + 1] - 1 - if index == last { returns } else { 0 },
        })
    }
}
