//! What ids lose of a text.
//!
//! Each token has a *mark* that says how it was written: after a space or not, and in which case. What no mark
//! can say is a *literal*. Marks follow from the classes of neighbouring tokens nearly always (a capital comes
//! after a full stop), so a block learns the usual mark for each two classes, and keeps only where that misses.
//!
//! The classes, the marks and the way back are part of the stored format, and consult no Unicode tables.

mod capitals;
mod mark;
mod restore;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use pourback_core::{simd, vectorized};

pub(crate) use self::capitals::Capitals;
pub(crate) use self::mark::{ID_BITS, Marked, SPACE, Speller, class_of};
pub use self::restore::Restored;

/// Ends each literal and each tail. UTF-8 never has this byte.
const END: u8 = 0xff;

/// One for each two classes.
const CONTEXTS: usize = mark::CLASSES * mark::CLASSES;

/// How many tokens of a block the usual marks are learned from.
const SAMPLE: usize = 6_000;

/// How many tokens are searched for misses at once.
const CHUNK: usize = 64;

/// What some texts have besides their ids. Each stream is meant to be compressed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Residual {
    /// Two classes and their usual mark, for each two whose mark is not 0.
    usual: Vec<u8>,
    /// For each miss, the number of hits before it. Longer runs than 255 are broken by misses of no bits.
    hits: Vec<u8>,
    /// For each miss, the bits in which its mark differs from the usual one.
    misses: Vec<u8>,
    literals: Vec<u8>,
    /// What follows the last token of each text.
    tails: Vec<u8>,
}

impl Residual {
    /// The residual of texts with these tokens, and with what `speller` kept while it marked them.
    pub(crate) fn new<'a>(rows: impl Iterator<Item = &'a [Marked]> + Clone, speller: Speller) -> Self {
        let (table, usual) = learn(rows.clone());
        // Plain loops over whole blocks are quicker than one that decides for each token whether it is a miss.
        let mut each = Vec::with_capacity(rows.clone().map(<[Marked]>::len).sum::<usize>() + CHUNK);
        for row in rows {
            let miss = |previous: Marked, token: Marked| {
                token.mark() ^ table[context(previous.class(), token.class())]
            };
            each.extend(row.first().map(|&first| miss(Marked::default(), first)));
            each.extend(row.windows(2).map(|pair| miss(pair[0], pair[1])));
        }
        each.resize(each.len().next_multiple_of(CHUNK), 0);
        let (mut hits, mut misses, mut next) = (Vec::new(), Vec::new(), 0);
        vectorized!(simd => for (chunk, base) in each.as_chunks::<CHUNK>().0.iter().zip((0..).step_by(CHUNK)) {
            for place in simd::ones(!u8x64::from_slice(simd, chunk).simd_eq(0).to_bitmask()) {
                while base + place - next > u8::MAX.into() {
                    hits.push(u8::MAX);
                    misses.push(0);
                    next += usize::from(u8::MAX) + 1;
                }
                hits.push((base + place - next) as u8);
                misses.push(chunk[place]);
                next = base + place + 1;
            }
        });
        Self { usual, hits, misses, literals: speller.literals, tails: speller.tails }
    }

    /// Its bytes.
    pub fn into_streams(self) -> [Vec<u8>; 5] {
        [self.usual, self.hits, self.misses, self.literals, self.tails]
    }

    /// The residual that had these streams.
    pub fn from_streams([usual, hits, misses, literals, tails]: [Vec<u8>; 5]) -> Self {
        Self { usual, hits, misses, literals, tails }
    }

    /// The number of texts.
    pub fn rows(&self) -> usize {
        memchr::memchr_iter(END, &self.tails).count()
    }
}

#[inline(always)]
fn context(previous: u8, class: u8) -> usize {
    (usize::from(previous) * mark::CLASSES + usize::from(class)) % CONTEXTS
}

/// The usual mark in each context, by Boyer and Moore's majority vote: as a table, and as it is stored.
fn learn<'a>(rows: impl Iterator<Item = &'a [Marked]>) -> ([u8; CONTEXTS], Vec<u8>) {
    let (mut leaders, mut leads, mut left) = ([0; CONTEXTS], [0u16; CONTEXTS], SAMPLE);
    for row in rows {
        let mut previous = Marked::default();
        for &token in row.iter().take(left) {
            let context = context(previous.class(), token.class());
            let leader = if leads[context] == 0 { token.mark() } else { leaders[context] };
            leads[context] = leads[context].wrapping_add_signed(if leader == token.mark() { 1 } else { -1 });
            (leaders[context], previous) = (leader, token);
        }
        left = left.saturating_sub(row.len());
    }
    let (mut table, mut stored) = ([0; CONTEXTS], Vec::new());
    for context in (0..CONTEXTS).filter(|&context| leads[context] > 1 && leaders[context] != 0) {
        table[context] = leaders[context];
        stored.extend([(context / mark::CLASSES) as u8, (context % mark::CLASSES) as u8, leaders[context]]);
    }
    (table, stored)
}
