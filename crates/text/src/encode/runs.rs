//! Cuts a text into *runs* that can be tokenized one by one, 64 bytes at a time.
//!
//! A run keeps the white space before it, so each ends where the next starts. A cut that is missed costs only time.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u32x8};
use pourback_core::{simd, vectorized};

use super::Text;
use crate::Cuts;

const CHUNK: usize = 64;

/// About how many runs are found at once.
const BATCH: usize = 256;

pub(super) const MOST_RUNS: usize = BATCH + CHUNK;

/// Room for the bounds of a batch of runs.
pub(super) type Bounds = [u32; MOST_RUNS + 1];

pub(super) struct Runs<'a> {
    text: Text<'a>,
    cuts: Cuts,
    /// How far the text has been scanned, and where the next run starts.
    scanned: usize,
    start: u32,
    /// What the last chunk hands on: whether it ended in a byte that matters, and the cuts that fall beyond it.
    last_byte: u64,
    overhang: u64,
}

impl<'a> Runs<'a> {
    pub fn new(text: Text<'a>, cuts: Cuts) -> Self {
        Self { text, cuts, scanned: 0, start: 0, last_byte: 0, overhang: 0 }
    }

    /// The start of each of the next runs, and the end of the last.
    pub fn next_batch<'b>(&mut self, bounds: &'b mut Bounds) -> Option<&'b [u32]> {
        let (len, mut count) = (self.text.len, 1);
        if self.start as usize == len {
            return None;
        }
        bounds[0] = self.start;
        vectorized!(simd => while self.scanned < len && count < BATCH {
            let inside = u64::MAX >> CHUNK.saturating_sub(len - self.scanned);
            let cuts = self.cuts_of_chunk(simd) & inside & !u64::from(self.scanned == 0);
            write_places(simd, cuts, self.scanned as u32, &mut bounds[count..].as_chunks_mut().0[0]);
            count += cuts.count_ones() as usize;
            self.scanned += CHUNK;
        });
        if self.scanned >= len {
            bounds[count] = len as u32;
            count += 1;
        }
        self.start = bounds[count - 1];
        Some(&bounds[..count])
    }

    #[inline(always)]
    fn cuts_of_chunk<S: Simd>(&mut self, simd: S) -> u64 {
        let rest = &self.text.padded.as_bytes()[self.scanned..];
        let bytes = match rest.first_chunk::<CHUNK>() {
            Some(chunk) => u8x64::from_slice(simd, chunk),
            None => {
                let mut padded = [0; CHUNK];
                padded[..rest.len()].copy_from_slice(rest);
                u8x64::from_slice(simd, &padded)
            }
        };
        let (spaces, graphic) = (bytes.simd_eq(b' '), within(bytes, b'!', b'~'));
        match self.cuts {
            Cuts::Nowhere => 0,
            Cuts::BeforeSpace => {
                let spaces = spaces.to_bitmask();
                let cuts = spaces & self.after(graphic.to_bitmask());
                // The bytes before these are white space, or end a character that has to be looked at.
                let follows_letter = |&place: &usize| {
                    self.text.padded[..self.scanned + place].ends_with(char::is_alphanumeric)
                };
                let doubtful = simd::ones(spaces & !cuts & !(spaces << 1));
                doubtful.filter(follows_letter).fold(cuts, |cuts, place| cuts | 1 << place)
            }
            Cuts::AroundPunctuation { ideographs } => {
                let white = (spaces | within(bytes, b'\t', b'\n') | bytes.simd_eq(b'\r')).to_bitmask();
                let alphanumeric = within(bytes | 0x20, b'a', b'z') | within(bytes, b'0', b'9');
                let signs = (graphic & !alphanumeric).to_bitmask();
                let mut leads = if ideographs { within(bytes, 0xe4, 0xe9).to_bitmask() } else { 0 };
                if leads != 0 {
                    // U+4E00 is E4 B8 80.
                    leads &= !bytes.simd_eq(0xe4).to_bitmask() | bytes.simd_ge(0xb8).to_bitmask() >> 1;
                }
                let cuts = white | signs | signs << 1 | leads | leads << 3 | self.overhang;
                self.overhang = signs >> 63 | leads >> 61;
                cuts & !self.after(white)
            }
        }
    }

    /// The bytes that follow one of `marked`. Each chunk asks this once.
    #[inline(always)]
    fn after(&mut self, marked: u64) -> u64 {
        marked << 1 | std::mem::replace(&mut self.last_byte, marked >> 63)
    }
}

#[inline(always)]
fn within<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> fearless_simd::mask8x64<S> {
    (bytes - first).simd_le(last - first)
}

/// Writes the place of each set bit, and some rubbish after them.
///
/// A loop of as many turns as there are bits would be mispredicted once for each chunk.
#[inline(always)]
fn write_places<S: Simd>(simd: S, bits: u64, base: u32, out: &mut [u32; CHUNK]) {
    static PLACES: [[u32; 8]; 256] = {
        let (mut places, mut index) = ([[0; 8]; 256], 0usize);
        while index < 256 * 8 {
            let (byte, bit) = (index / 8, index % 8);
            if byte >> bit & 1 == 1 {
                places[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
            }
            index += 1;
        }
        places
    };
    let (mut base, mut count) = (u32x8::splat(simd, base), 0);
    for byte in bits.to_le_bytes() {
        (u32x8::from_slice(simd, &PLACES[usize::from(byte)]) + base).store_slice(&mut out[count..count + 8]);
        (base, count) = (base + 8, count + byte.count_ones() as usize);
    }
}
