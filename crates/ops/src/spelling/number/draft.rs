//! Writes a column of ordinary numbers quickly, four at a time.
//!
//! Every number gets a slot of one size: a word of zeros, and then its digits. The whole part moves one byte
//! left to make way for the mark, minus signs replace the zeros before it, and the cell's span leaves out
//! what is not wanted. No branch or address depends on a number's length.

use fearless_simd::prelude::*;
use fearless_simd::{i64x4, u8x32, u16x16, u32x8, u64x4};
use pourback_core::{Span, vectorized};

use super::lanes::{LANES, ONES, spread_low_byte};
use super::piece::Piece;
use super::{NO_NUMBER, NumberSpelling, Style, groups};
use crate::spelling::Out;

const EIGHT_DIGITS: u64 = 100_000_000;
const BATCH: usize = 64;
/// The powers of ten that are drafted run up to this, either way.
const MOST_POWER: usize = 40;

pub(super) fn write(spelling: &NumberSpelling, digits: &[i64], scale: &[i16], spans: &mut [Span]) -> Out {
    let sample = (0..digits.len()).step_by(digits.len() / 32 + 1).filter(|&row| digits[row] != NO_NUMBER);
    let is_scientific = spelling.is_scientific();
    let needs_more = |&row: &usize, len: u32| {
        digits[row].unsigned_abs() >= 10u64.pow(len)
            || (!is_scientific && scale[row.min(scale.len() - 1)] >= len as i16)
    };
    let often_over = |len| sample.clone().filter(|row| needs_more(row, len)).count() > 1;
    let Some(affixes) = spelling.style.as_deref().map(Affixes::new).unwrap_or(Some(Affixes::default()))
    else {
        return Out::default();
    };
    let draft = Draft {
        mark: spelling.mark.byte(),
        min_decimals: spelling.min_decimals.into(),
        is_scientific,
        affixes: &affixes,
        digits,
        scale,
    };
    match (spelling.style.is_some(), often_over(8)) {
        (false, false) => draft.write::<1, false>(spans),
        (false, true) if !often_over(16) => draft.write::<2, false>(spans),
        (false, true) => draft.write::<3, false>(spans),
        (true, false) => draft.write::<1, true>(spans),
        (true, true) => draft.write::<3, true>(spans),
    }
}

/// What stands around the digits.
#[derive(Default)]
struct Affixes {
    /// Before a number that is not negative, and before one that is.
    prefixes: [Piece; 2],
    /// After the same two: once, or in scientific notation for each power of ten from the least.
    suffixes: Vec<[Piece; 2]>,
    separator: Option<u8>,
}

impl Affixes {
    fn new(style: &Style) -> Option<Self> {
        if !style.is_quick() {
            return None;
        }
        let (mut text, [positive, negative]) = (Out::default(), style.pieces()?);
        let suffixes = |power: isize| {
            let exponent = text.span_of(|text| _ = style.exponent.inspect(|own| own.write(power, text)));
            let exponent = Piece::new(&text.0[exponent.range()])?;
            Some([exponent.then(positive[1])?, exponent.then(negative[1])?])
        };
        let most = if style.exponent.is_some() { MOST_POWER as isize } else { 0 };
        Some(Self {
            prefixes: [positive[0], negative[0]],
            separator: style.group.map(|separator| separator as u8),
            suffixes: (-most..=most).map(suffixes).collect::<Option<_>>()?,
        })
    }
}

#[derive(Clone, Copy)]
struct Draft<'a> {
    mark: u8,
    min_decimals: i64,
    is_scientific: bool,
    affixes: &'a Affixes,
    digits: &'a [i64],
    scale: &'a [i16],
}

/// The numbers of a batch, each field a lane at a time.
struct Batch<const WORDS: usize> {
    /// The digits as groups of eight, and then as text.
    words: [[u64; BATCH]; WORDS],
    /// The text of the word before those.
    leads: [u64; BATCH],
    digits: [i64; BATCH],
    /// The scale, and then the power of ten.
    powers: [i64; BATCH],
    /// In a byte each, where the number starts in its slot, where it ends and where its whole part does. 0 if it was passed over.
    bounds: [u64; BATCH],
}

impl Draft<'_> {
    /// With a style, each slot has another word on each side for the affixes.
    fn write<const WORDS: usize, const STYLED: bool>(self, spans: &mut [Span]) -> Out {
        vectorized!(simd => self.write_with::<_, WORDS, STYLED>(simd, spans))
    }

    #[inline(always)]
    fn write_with<S: Simd, const WORDS: usize, const STYLED: bool>(self, simd: S, spans: &mut [Span]) -> Out {
        let margin = usize::from(STYLED);
        let stride = 1 + WORDS + 2 * margin;
        let mut out = Out::for_draft(8 * stride * spans.len());
        let powers = [self.scale.first().copied().unwrap_or(0).into(); BATCH];
        let mut batch = Batch {
            words: [[0; BATCH]; WORDS],
            leads: [0; BATCH],
            digits: [0; BATCH],
            powers,
            bounds: [0; BATCH],
        };
        let mut slots = [[0; 8]; 6 * BATCH];
        for (index, (spans, digits)) in spans.chunks_mut(BATCH).zip(self.digits.chunks(BATCH)).enumerate() {
            for (lane, &digits) in (0..BATCH).zip(digits) {
                let groups = split::<WORDS>(digits.unsigned_abs());
                (0..WORDS).for_each(|word| batch.words[word][lane] = groups[word]);
                batch.digits[lane] = digits;
            }
            match self.scale {
                [_] if !STYLED => {}
                [_] => batch.powers = powers,
                scales => batch
                    .powers
                    .iter_mut()
                    .zip(&scales[index * BATCH..])
                    .for_each(|(power, &scale)| *power = scale.into()),
            }
            for lane in (0..BATCH).step_by(LANES) {
                self.lay_out::<_, WORDS, STYLED>(simd, &mut batch, lane);
            }

            let base = out.0.len() + 8 * margin;
            for (lane, slot) in (0..BATCH).zip(slots.chunks_exact_mut(stride)) {
                // The rest of an earlier affix might be half a character.
                (slot[0], slot[stride - 1]) = ([0; 8], [0; 8]);
                slot[margin] = batch.leads[lane].to_le_bytes();
                (0..WORDS).for_each(|word| slot[margin + 1 + word] = batch.words[word][lane].to_le_bytes());
            }
            for ((lane, span), &bounds) in (0..).zip(&mut *spans).zip(&batch.bounds) {
                let at = if bounds == 0 { 0 } else { (base + 8 * stride * lane) as u32 };
                *span = Span { start: at + (bounds & 0xff) as u32, end: at + (bounds >> 8 & 0xff) as u32 };
            }
            if STYLED {
                self.add_affixes(&batch, spans, slots.as_flattened_mut(), out.0.len());
            }
            out.0.extend_from_slice(slots[..stride * spans.len()].as_flattened());
        }
        out
    }

    #[inline(always)]
    fn lay_out<S: Simd, const WORDS: usize, const STYLED: bool>(
        self,
        simd: S,
        batch: &mut Batch<WORDS>,
        lane: usize,
    ) {
        let lanes = lane..lane + LANES;
        let last_position = 8 * WORDS as i64 + 7;
        let (mut words, mut first, mut last) =
            ([u64x4::splat(simd, 0); WORDS], u8x32::splat(simd, last_position as u8), u8x32::splat(simd, 0));
        for (index, word) in words.iter_mut().enumerate() {
            *word = eight_digits(u64x4::from_slice(simd, &batch.words[index][lanes.clone()]));
            let is_zero = word.bitcast::<u8x32<S>>().simd_eq(0).to_vector().cast_unsigned();
            (first, last) = (
                first.min(positions(simd, 1 + index) | is_zero),
                last.max(positions(simd, 1 + index) & !is_zero),
            );
        }
        // The lowest byte of each lane gets the positions of its first and its last digit that is not zero.
        for bits in [32, 16, 8] {
            first = first.min((first.bitcast::<u64x4<S>>() >> bits).bitcast::<u8x32<S>>());
            last = last.max((last.bitcast::<u64x4<S>>() >> bits).bitcast::<u8x32<S>>());
        }

        let (digits, scale) = (
            i64x4::from_slice(simd, &batch.digits[lanes.clone()]),
            i64x4::from_slice(simd, &batch.powers[lanes.clone()]),
        );
        let most = EIGHT_DIGITS.checked_pow(WORDS as u32).map_or(i64::MAX, |limit| limit as i64 - 1);
        let mut unfit = digits.simd_gt(most) | digits.simd_lt(-most);
        let mut places = scale;
        if STYLED && self.is_scientific {
            places = i64x4::splat(simd, last_position) - (first.bitcast::<i64x4<S>>() & 0xff);
            (places - scale).store_slice(&mut batch.powers[lanes.clone()]);
            unfit |= digits.simd_eq(0) | (places - scale).abs().simd_gt(MOST_POWER as i64);
        }
        unfit |= places.simd_lt(self.min_decimals) | places.simd_gt(8 * WORDS as i64 - 1);
        let mark = spread_low_byte(i64x4::splat(simd, last_position) - places);
        let start = spread_low_byte(first.bitcast()).min(mark) - 1;
        let last = last.max(mark + self.min_decimals as u8);
        let end = last + 1 + last.simd_eq(mark).to_vector().cast_unsigned();
        let sign = if STYLED { u64x4::splat(simd, 0) } else { digits.cast_unsigned() >> 63 };
        let mut bounds =
            ((start.bitcast::<u64x4<S>>() & 0xff) - sign) | (end.bitcast::<u64x4<S>>() & 0xff) << 8;
        if STYLED {
            bounds |= (mark.bitcast::<u64x4<S>>() & 0xff) << 16;
        }
        (bounds & !unfit.to_vector().cast_unsigned()).store_slice(&mut batch.bounds[lanes.clone()]);

        let zero = u64x4::splat(simd, 0);
        self.text(zero, words[0], 0, start, mark).store_slice(&mut batch.leads[lanes.clone()]);
        for (index, to) in batch.words.iter_mut().enumerate() {
            let next = if index + 1 < WORDS { words[index + 1] } else { zero };
            self.text(words[index], next, 1 + index, start, mark).store_slice(&mut to[lanes.clone()]);
        }
    }

    /// The text of the word at `index` in each slot, from its digits and those of the `next`.
    #[inline(always)]
    fn text<S: Simd>(
        self,
        word: u64x4<S>,
        next: u64x4<S>,
        index: usize,
        start: u8x32<S>,
        mark: u8x32<S>,
    ) -> u64x4<S> {
        let (simd, moved) = (word.simd, (word >> 8 | next << 56).bitcast::<u8x32<S>>());
        let here = positions(simd, index).cast_signed();
        let text = here.simd_lt(mark.cast_signed()).select(moved, word.bitcast()) | b'0';
        let text = here.simd_eq(mark.cast_signed()).select(u8x32::splat(simd, self.mark), text);
        here.simd_lt(start.cast_signed()).select(u8x32::splat(simd, b'-'), text).bitcast()
    }

    /// `text` starts at offset `base` of what the spans point into.
    #[inline(always)]
    fn add_affixes<const WORDS: usize>(
        self,
        batch: &Batch<WORDS>,
        spans: &mut [Span],
        text: &mut [u8],
        base: usize,
    ) {
        for (lane, span) in (0..BATCH).zip(spans).filter(|(_, span)| !span.is_empty()) {
            let sign = usize::from(batch.digits[lane] < 0);
            let power =
                if self.is_scientific { (batch.powers[lane] + MOST_POWER as i64) as usize } else { 0 };
            let (prefix, suffix) = (self.affixes.prefixes[sign], self.affixes.suffixes[power][sign]);
            let (mut start, end) = (span.start as usize - base, span.end as usize - base);
            if let Some(separator) = self.affixes.separator {
                let [first, _, mark, ..] = batch.bounds[lane].to_le_bytes();
                start = groups::insert(text, start, start + usize::from(mark - first), separator);
            }
            text[start - 8..][..8].copy_from_slice(&prefix.flush_right().to_le_bytes());
            text[end..][..8].copy_from_slice(&suffix.word.to_le_bytes());
            *span = Span::new(base + start - prefix.len..base + end + suffix.len);
        }
    }
}

/// The position in its slot of each byte of a word.
#[inline(always)]
fn positions<S: Simd>(simd: S, word: usize) -> u8x32<S> {
    u64x4::splat(simd, 0x0706_0504_0302_0100 + 8 * word as u64 * ONES).bitcast()
}

/// A number in base 10^8. One that is too large gives groups of no meaning, but still below that.
#[inline(always)]
fn split<const WORDS: usize>(mut number: u64) -> [u64; WORDS] {
    let mut groups = [0; WORDS];
    for group in groups[1..].iter_mut().rev() {
        (*group, number) = (number % EIGHT_DIGITS, number / EIGHT_DIGITS);
    }
    groups[0] = if number < EIGHT_DIGITS { number } else { 0 };
    groups
}

/// The digits of numbers below 10^8, a byte each, with the first in the lowest byte.
#[inline(always)]
fn eight_digits<S: Simd>(numbers: u64x4<S>) -> u64x4<S> {
    // Multiplying and shifting divides, exactly in these ranges. Each step splits every lane in two.
    let numbers = numbers & 0xffff_ffff;
    let upper = (numbers * 109_951_163) >> 40;
    let fours: u32x8<S> = (upper | (numbers - upper * 10_000) << 32).bitcast();
    let hundreds = (fours * 5_243) >> 19;
    let pairs: u16x16<S> = (hundreds | (fours - hundreds * 100) << 16).bitcast();
    let tens = (pairs * 103) >> 10;
    (tens | (pairs - tens * 10) << 8).bitcast()
}
