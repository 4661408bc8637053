//! Reads plain numbers such as `-12.50`, eight bytes of several cells at a time.
//!
//! Each step is arithmetic on 64-bit words with no branch, which the compiler turns into vector code.

use pourback_core::{Span, Strings, vectorized};

use super::DecimalMark;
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
const ONES: u64 = u64::MAX / 0xff;

/// Each cell's digits and shape. A cell that is longer than most may be left as [`shape::OTHER`].
pub(super) fn read_all(cells: &Strings<'_>, mark: DecimalMark) -> (Vec<i64>, Vec<u8>) {
    let sample = cells.spans().iter().step_by(cells.len() / 32 + 1);
    // Reading a cell on its own costs about as much as another word for ten cells.
    let often_over = |bytes| sample.clone().filter(|span| span.len() > bytes).count() * 10 > sample.len();
    match (often_over(8), often_over(16)) {
        (false, _) => read_batches::<1>(cells, mark),
        (true, false) => read_batches::<2>(cells, mark),
        (true, true) => read_batches::<MOST_WORDS>(cells, mark),
    }
}

/// One cell's digits and shape.
pub(super) fn read_one(cell: &[u8], mark: DecimalMark) -> (i64, u8) {
    let mut padded = [0; 8 * MOST_WORDS + 1];
    let Some(start) = (8 * MOST_WORDS).checked_sub(cell.len()) else { return (0, shape::OTHER) };
    padded[start..8 * MOST_WORDS].copy_from_slice(cell);
    let (words, outline) = load::<MOST_WORDS>(&padded, Span::new(start..8 * MOST_WORDS));
    let (digits, shape) = parse(words, outline, mark.byte());
    (digits, shape as u8)
}

fn read_batches<const WORDS: usize>(cells: &Strings<'_>, mark: DecimalMark) -> (Vec<i64>, Vec<u8>) {
    let (text, mark) = (cells.text().as_bytes(), mark.byte());
    let padded_len = cells.len().next_multiple_of(BATCH);
    let (mut digits, mut shapes) = (vec![0; padded_len], vec![0; padded_len]);
    let outputs = digits.as_chunks_mut::<BATCH>().0.iter_mut().zip(shapes.as_chunks_mut::<BATCH>().0);
    vectorized!({
        let (mut words, mut outlines) = ([[0; BATCH]; WORDS], [0; BATCH]);
        for (spans, (digits, shapes)) in cells.spans().chunks(BATCH).zip(outputs) {
            for (lane, &span) in (0..BATCH).zip(spans) {
                let (loaded, outline) = load::<WORDS>(text, span);
                (0..WORDS).for_each(|word| words[word][lane] = loaded[word]);
                outlines[lane] = outline;
            }
            for lane in 0..BATCH {
                let mut loaded = [0; WORDS];
                (0..WORDS).for_each(|word| loaded[word] = words[word][lane]);
                (digits[lane], outlines[lane]) = parse(loaded, outlines[lane], mark);
            }
            for lane in 0..BATCH {
                shapes[lane] = outlines[lane] as u8;
            }
        }
    });
    digits.truncate(cells.len());
    shapes.truncate(cells.len());
    (digits, shapes)
}

/// The words that end where the cell does, and its *outline*: its first two bytes, and above them its length.
///
/// A cell too near either end of the text to load that way looks empty.
#[inline(always)]
fn load<const WORDS: usize>(text: &[u8], span: Span) -> ([u64; WORDS], u64) {
    let (start, end) = (span.start as usize, span.end as usize);
    let mut words = [0; WORDS];
    if end < 8 * WORDS || end > text.len() || start + 2 > text.len() {
        return (words, 0);
    }
    for (word, bytes) in words.iter_mut().zip(text[end - 8 * WORDS..end].as_chunks().0) {
        *word = u64::from_le_bytes(*bytes);
    }
    (words, u64::from(u16::from_le_bytes([text[start], text[start + 1]])) | (span.len() as u64) << 16)
}

/// The digits and the shape of a loaded cell.
#[inline(always)]
fn parse<const WORDS: usize>(words: [u64; WORDS], outline: u64, mark: u8) -> (i64, u64) {
    let negative = outline & 0xff == u64::from(b'-');
    let first_digit = if negative { outline >> 8 } else { outline } & 0xff;
    let len = (outline >> 16) as i64 - i64::from(negative);

    let (mut magnitude, mut decimals, mut marks) = (0u64, 0, 0);
    let mut bad = len > 8 * WORDS as i64;
    for (index, &word) in words.iter().enumerate() {
        let later_bytes = 8 * (WORDS - 1 - index) as i64;
        let part = Part::new(word, len - later_bytes, mark);
        let shift = if part.has_mark { 10_000_000 } else { 100_000_000 };
        if index == 2 {
            bad |= magnitude as i64 >= if part.has_mark { 922_000_000_000 } else { 92_200_000_000 };
        }
        magnitude = magnitude.wrapping_mul(shift).wrapping_add(part.value);
        decimals += if part.has_mark { part.decimals + later_bytes } else { 0 };
        marks += i64::from(part.has_mark);
        bad |= part.bad;
    }

    let whole_digits = len - decimals - marks;
    bad |= (whole_digits < 1) | (marks != i64::from(decimals > 0));
    bad |= (whole_digits > 1) & (first_digit == u64::from(b'0'));
    bad |= negative & (magnitude == 0);
    let mut flags = decimals as u64;
    flags |= if (decimals > 0) & (words[WORDS - 1] >> 56 == u64::from(b'0')) {
        shape::ZERO_ENDED.into()
    } else {
        0
    };
    if WORDS > 1 {
        bad |= (marks == 0) & (len >= CODE_DIGITS as i64);
        flags |= if magnitude as i64 >= LONG_FROM { shape::LONG.into() } else { 0 };
    }
    let digits = if negative { magnitude.wrapping_neg() } else { magnitude };
    (digits as i64, if bad { shape::OTHER.into() } else { flags })
}

/// Up to eight bytes of a cell.
struct Part {
    value: u64,
    has_mark: bool,
    /// The digits after the mark, if there is one.
    decimals: i64,
    /// There is something other than digits and one mark.
    bad: bool,
}

impl Part {
    /// Reads the last `len` bytes of `word`, whose lowest byte comes first in the text.
    #[inline(always)]
    fn new(word: u64, len: i64, mark: u8) -> Self {
        let foreign = if len >= 8 { 0 } else { u64::MAX >> (8 * len.max(0)) };
        let digits = (word ^ (ONES * u64::from(b'0'))) & !foreign;
        // The lowest bit of each byte that is over 9, and then every bit of it.
        let odd = (digits.wrapping_add(ONES * 0x76) | digits) >> 7 & ONES;
        let odd_byte = (odd << 8).wrapping_sub(odd);
        let before = odd.wrapping_sub(1);
        let bad = (odd & before) | ((digits ^ (ONES * u64::from(mark ^ b'0'))) & odd_byte) != 0;
        let after = !(before | odd_byte);
        let has_mark = odd != 0;
        let digits = if has_mark { (digits & before) << 8 | (digits & after) } else { digits };

        // Pairs of digits, then fours, then all eight. The factors are kept to 32 bits, as vectors want.
        let pairs =
            ((digits << 3).wrapping_add(digits << 1).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let value = (fours & 0xffff_ffff) * 10_000 + (fours >> 32);
        Self { value, has_mark, decimals: i64::from((after & ONES).count_ones()), bad }
    }
}
