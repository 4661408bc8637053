//! Reads plain numbers such as `-12.50`, four cells at a time.
//!
//! Each cell is loaded as one to three 64-bit words that end where it does, so its digits line up by their
//! distance from the end. The lowest byte of a word comes first in the text.

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i64x4, mask64x4, u8x32, u16x16, u64x4};
use pourback_core::{Span, vectorized};

use super::DecimalMark;
use super::lanes::{LANES, ONES, spread_low_byte, sum_bytes};
use super::lex::CODE_DIGITS;

/// What reading found out about a cell, in one byte so that a column of them is summed up quickly.
pub(super) mod shape {
    /// The bits that hold the number of decimals.
    pub const DECIMALS: u8 = 0x1f;
    /// There are decimals, and the last is a zero.
    pub const ZERO_ENDED: u8 = 0x20;
    /// The number has over 12 significant digits.
    pub const LONG: u8 = 0x40;
    /// The bit that the shapes below share. The others mean nothing with it.
    pub const ODD: u8 = 0x80;
    /// The cell is not a plain number.
    pub const OTHER: u8 = 0xff;
    /// The cell has no value.
    pub const BLANK: u8 = 0x9f;
}

/// The least digits that are [`shape::LONG`].
pub(super) const LONG_FROM: i64 = 1_000_000_000_000;

const MOST_WORDS: usize = 3;

const BATCH: usize = 64;

/// Each cell's digits and shape.
pub(super) fn read_all(text: &[u8], cells: &[Span], mark: DecimalMark) -> (Vec<i64>, Vec<u8>) {
    let sample = cells.iter().step_by(cells.len() / 32 + 1);
    let often_over =
        |words: usize| sample.clone().filter(|span| span.len() > 8 * words + 1).count() * 5 > sample.len();
    let (words, (mut digits, mut shapes)) = match (often_over(1), often_over(2)) {
        (false, _) => (1, read_batches::<1>(text, cells, mark)),
        (true, false) => (2, read_batches::<2>(text, cells, mark)),
        (true, true) => return read_batches::<MOST_WORDS>(text, cells, mark),
    };
    let mut long = others(&shapes);
    long.retain(|&row| cells[row].len() > 8 * words);
    if !long.is_empty() {
        let again =
            read_batches::<MOST_WORDS>(text, &long.iter().map(|&row| cells[row]).collect::<Vec<_>>(), mark);
        for (row, read) in long.into_iter().zip(again.0.into_iter().zip(again.1)) {
            (digits[row], shapes[row]) = read;
        }
    }
    (digits, shapes)
}

/// The rows whose shape is [`shape::OTHER`].
pub(super) fn others(shapes: &[u8]) -> Vec<usize> {
    let mut rows = Vec::new();
    let (chunks, rest) = shapes.as_chunks::<32>();
    vectorized!(simd => for (start, chunk) in (0..).step_by(32).zip(chunks) {
        let mut found = u8x32::from_slice(simd, chunk).simd_eq(shape::OTHER).to_bitmask();
        while found != 0 {
            rows.push(start + found.trailing_zeros() as usize);
            found &= found - 1;
        }
    });
    rows.extend((shapes.len() - rest.len()..shapes.len()).filter(|&row| shapes[row] == shape::OTHER));
    rows
}

fn read_batches<const WORDS: usize>(text: &[u8], cells: &[Span], mark: DecimalMark) -> (Vec<i64>, Vec<u8>) {
    let padded_len = cells.len().next_multiple_of(BATCH);
    let (mut all_digits, mut all_shapes) = (Vec::with_capacity(padded_len), Vec::with_capacity(padded_len));
    vectorized!(simd => {
        let (mut words, mut firsts, mut lens) = ([[0; BATCH]; WORDS], [0; BATCH], [0; BATCH]);
        let (mut digits, mut shapes, mut narrow_shapes) = ([0; BATCH], [0; BATCH], [0; BATCH]);
        for spans in cells.chunks(BATCH) {
            let first_byte = |span: Span| i64::from(text.get(span.start as usize).copied().unwrap_or(0));
            // A whole batch has a fixed length, which lets its loop be unrolled.
            let padded: [Span; BATCH];
            let batch = match spans.first_chunk::<BATCH>() {
                Some(batch) => batch,
                None => {
                    padded = std::array::from_fn(|lane| spans[lane.min(spans.len() - 1)]);
                    &padded
                }
            };
            for (lane, &span) in batch.iter().enumerate() {
                let loaded = load::<WORDS>(text, span.end as usize);
                (0..WORDS).for_each(|word| words[word][lane] = loaded[word]);
                firsts[lane] = first_byte(span);
            }
            for (len, span) in lens.iter_mut().zip(batch) {
                *len = span.len() as i64;
            }
            for lane in (0..BATCH).step_by(LANES) {
                let lanes = lane..lane + LANES;
                let negative = i64x4::from_slice(simd, &firsts[lanes.clone()]).simd_eq(i64::from(b'-'));
                let len = i64x4::from_slice(simd, &lens[lanes.clone()]) + negative.to_vector();
                let mut number = Number::new(simd, len, mark);
                for (word, words) in words.iter().enumerate() {
                    number.append(u64x4::from_slice(simd, &words[lanes.clone()]), word, WORDS);
                }
                let (value, shape) = number.finish(negative, WORDS);
                value.store_slice(&mut digits[lanes.clone()]);
                shape.store_slice(&mut shapes[lanes]);
            }
            for (narrow, &shape) in narrow_shapes.iter_mut().zip(&shapes) {
                *narrow = shape as u8;
            }
            all_digits.extend_from_slice(&digits);
            all_shapes.extend_from_slice(&narrow_shapes);
        }
    });
    all_digits.truncate(cells.len());
    all_shapes.truncate(cells.len());
    (all_digits, all_shapes)
}

/// The words that end at `end`.
#[inline(always)]
fn load<const WORDS: usize>(text: &[u8], end: usize) -> [u64; WORDS] {
    #[cold]
    fn near_the_start<const WORDS: usize>(text: &[u8]) -> [[u8; 8]; WORDS] {
        let mut words = [[0; 8]; WORDS];
        words.as_flattened_mut()[8 * WORDS - text.len()..].copy_from_slice(text);
        words
    }
    let Some((bytes, _)) = end.checked_sub(8 * WORDS).map(|start| text[start..end].as_chunks()) else {
        return near_the_start(&text[..end]).map(u64::from_le_bytes);
    };
    let mut words = [0; WORDS];
    (0..WORDS).for_each(|word| words[word] = u64::from_le_bytes(bytes[word]));
    words
}

/// Four numbers that are being read, a word at a time.
struct Number<S: Simd> {
    simd: S,
    /// The length without a sign: as a number, and in each byte.
    len: i64x4<S>,
    len_bytes: u8x32<S>,
    /// The mark's distance from `0`.
    mark: u8,
    magnitude: u64x4<S>,
    /// The bytes that the mark and the decimals take up, or 0 without a mark.
    tail: i64x4<S>,
    /// Each of these is not zero if it holds.
    bad: u64x4<S>,
    starts_with_zero: u64x4<S>,
    ends_with_zero: u64x4<S>,
}

impl<S: Simd> Number<S> {
    #[inline(always)]
    fn new(simd: S, len: i64x4<S>, mark: DecimalMark) -> Self {
        let len_bytes = spread_low_byte(len);
        let (zero, mark) = (u64x4::splat(simd, 0), mark.byte().wrapping_sub(b'0'));
        let (magnitude, tail) = (zero, zero.bitcast());
        Self {
            simd,
            len,
            len_bytes,
            mark,
            magnitude,
            tail,
            bad: zero,
            starts_with_zero: zero,
            ends_with_zero: zero,
        }
    }

    /// Takes in the word with the given `index` out of `words`.
    #[inline(always)]
    fn append(&mut self, word: u64x4<S>, index: usize, words: usize) {
        let (simd, later_bytes) = (self.simd, 8 * (words - 1 - index) as u64);
        let from_end: u8x32<S> = u64x4::splat(simd, 0x0102_0304_0506_0708 + later_bytes * ONES).bitcast();
        let inside = from_end.cast_signed().simd_le(self.len_bytes.cast_signed()).to_vector().cast_unsigned();
        let bytes = (word.bitcast::<u8x32<S>>() - b'0') & inside;
        let is_zero = bytes.simd_eq(0);
        self.starts_with_zero |=
            (is_zero & from_end.simd_eq(self.len_bytes)).to_vector().bitcast::<u64x4<S>>();
        self.ends_with_zero = is_zero.to_vector().bitcast::<u64x4<S>>() >> 56;

        let is_mark = bytes.simd_eq(self.mark);
        let (mut digits, mut shift) = (bytes.bitcast::<u64x4<S>>(), u64x4::splat(simd, 100_000_000));
        if is_mark.any_true() {
            let marks: u64x4<S> = is_mark.to_vector().bitcast();
            let (unmarked, lowest_bits) = (marks.simd_eq(0).to_vector().cast_unsigned(), marks & ONES);
            let before = (lowest_bits - 1) & !unmarked;
            self.bad |= (lowest_bits & before) | (self.tail.cast_unsigned() & !unmarked);
            self.tail += sum_bytes(marks.bitcast::<u8x32<S>>() & from_end);
            digits = (digits & before & !marks) << 8 | (digits & !(before | marks));
            shift -= u64x4::splat(simd, 90_000_000) & !unmarked;
        }
        self.bad |= digits.bitcast::<u8x32<S>>().saturating_sub(9).bitcast::<u64x4<S>>();

        // Pairs of digits, then fours, then all eight.
        let pairs = ((digits.bitcast::<u16x16<S>>() * (1 + (10 << 8))) >> 8).cast_signed();
        let weights = |lane: u64| u64x4::splat(simd, lane).bitcast::<i16x16<S>>();
        let fours: u64x4<S> = pairs.pairwise_dot_product(weights(0x0001_0064_0001_0064)).bitcast();
        let eight: u64x4<S> =
            (fours | fours >> 16).bitcast::<i16x16<S>>().pairwise_dot_product(weights(0x0001_2710)).bitcast();
        if index == 2 {
            // The digits must fit `i64`.
            let most = shift
                .simd_eq(100_000_000)
                .select(i64x4::splat(simd, 92_200_000_000), i64x4::splat(simd, 922_000_000_000));
            self.bad |= self.magnitude.cast_signed().simd_gt(most).to_vector().cast_unsigned();
        }
        self.magnitude = if index == 0 { eight } else { self.magnitude * (shift & 0xffff_ffff) + eight };
    }

    /// The digits and the shapes.
    #[inline(always)]
    fn finish(self, negative: mask64x4<S>, words: usize) -> (i64x4<S>, i64x4<S>) {
        let (magnitude, whole_digits, has_mark) =
            (self.magnitude.cast_signed(), self.len - self.tail, self.tail.simd_gt(0));
        let mut good = self.bad.simd_eq(0) & whole_digits.simd_gt(0) & !self.len.simd_gt(8 * words as i64);
        good &= self.starts_with_zero.simd_eq(0) | whole_digits.simd_eq(1);
        good &= !(self.tail.simd_eq(1) | (negative & magnitude.simd_eq(0)));
        let zero_ended =
            self.ends_with_zero.cast_signed() & has_mark.to_vector() & i64::from(shape::ZERO_ENDED);
        let mut shape = (self.tail + has_mark.to_vector()) | zero_ended;
        if words > 1 {
            good &= has_mark | self.len.simd_lt(CODE_DIGITS as i64);
            shape |= magnitude.simd_gt(LONG_FROM - 1).to_vector() & i64::from(shape::LONG);
        }
        // All ones are `shape::OTHER`, and make a number its own negative.
        ((magnitude ^ negative.to_vector()) - negative.to_vector(), shape | !good.to_vector())
    }
}
