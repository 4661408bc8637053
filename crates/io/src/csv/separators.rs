//! Finds the separators that are outside quotes, 64 bytes at a time.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::Dialect;

pub(super) const CHUNK: usize = 64;

/// One bit for each byte of a chunk.
pub(super) struct Separators {
    /// Delimiters and line ends.
    pub all: u64,
    pub newlines: u64,
}

/// Walks a text that starts between records.
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    dialect: Dialect,
    /// All ones if the last chunk ended inside quotes.
    inside: u64,
    /// Whether the last chunk ended with a separator, and whether with an opening or closing quote.
    after_separator: u64,
    after_quote: u64,
    pub quotes: Quotes,
}

/// What a text has by way of quotes. The less, the less work for each cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quotes {
    None,
    /// Quotes open and close cells, and no cell has one inside.
    Outer,
    Inner,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect) -> Self {
        Self { text, dialect, inside: 0, after_separator: 1, after_quote: 0, quotes: Quotes::None }
    }

    pub fn is_inside_quotes(&self) -> bool {
        self.inside != 0
    }

    /// The separators of the chunk at `base`. Chunks must be asked for in order.
    #[inline(always)]
    pub fn chunk<S: Simd>(&mut self, simd: S, base: usize) -> Separators {
        let rest = &self.text[base..];
        let bytes = match rest.first_chunk::<CHUNK>() {
            Some(chunk) => u8x64::from_slice(simd, chunk),
            None => {
                // No separator or quote is outside ASCII.
                let mut padded = [0xff; CHUNK];
                padded[..rest.len()].copy_from_slice(rest);
                u8x64::from_slice(simd, &padded)
            }
        };
        let newlines = bytes.simd_eq(self.dialect.newline).to_bitmask();
        let all = bytes.simd_eq(self.dialect.delimiter_byte()).to_bitmask() | newlines;
        let quotes = bytes.simd_eq(b'"').to_bitmask();
        let inside = if quotes == 0 {
            self.after_quote = 0;
            self.inside
        } else {
            self.quoted_bytes(base, quotes, all)
        };
        self.after_separator = all >> 63;
        Separators { all: all & !inside, newlines: newlines & !inside }
    }

    /// Assumes that quotes alternate between opening and closing, then drops each that cannot open.
    #[inline(always)]
    fn quoted_bytes(&mut self, base: usize, found: u64, separators: u64) -> u64 {
        let mut may_open = separators << 1 | self.after_separator;
        let mut quotes = found;
        loop {
            let inside = running_parity(quotes) ^ self.inside;
            let reopening = quotes & inside & (quotes << 1 | self.after_quote);
            let doubtful = quotes & inside & !may_open & !reopening;
            if doubtful == 0 {
                let inner = reopening != 0 || quotes != found;
                self.quotes = self.quotes.max(if inner { Quotes::Inner } else { Quotes::Outer });
                self.inside = (inside >> 63).wrapping_neg();
                self.after_quote = quotes >> 63;
                return inside;
            }
            let first = doubtful.trailing_zeros();
            if self.starts_field(base + first as usize) {
                may_open |= 1 << first;
            } else {
                quotes &= !(1 << first);
            }
        }
    }

    fn starts_field(&self, at: usize) -> bool {
        let separates = |byte| byte == self.dialect.newline || Some(byte) == self.dialect.delimiter;
        self.text[..at]
            .iter()
            .rfind(|&&byte| byte != b' ' || separates(byte))
            .is_none_or(|&byte| separates(byte))
    }
}

/// Each bit of the result is the parity of the bits up to and including it.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}
