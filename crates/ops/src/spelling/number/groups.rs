//! Separators of thousands, for many cells at a time.

use pourback_core::Span;

use super::DecimalMark;
use super::plain::{self, shape};

/// As [`plain::read_all`], for cells without a sign that have a `separator` between all groups of three whole digits.
pub(super) fn read_all(text: &[u8], cells: &[Span], separator: u8, mark: DecimalMark) -> (Vec<i64>, Vec<u8>) {
    let (mut bare, mut end) = (vec![0; cells.iter().map(|cell| cell.len()).sum()], 0);
    // Each cell's separators, as bits that count from its last byte.
    let strip = |cell: &Span| {
        let (start, mut separators) = (end, 0u64);
        for &byte in &text[cell.range()] {
            bare[end] = byte;
            end += usize::from(byte != separator);
            separators = separators << 1 | u64::from(byte == separator);
        }
        (Span::new(start..end), separators)
    };
    let (spans, separators): (Vec<_>, Vec<_>) = cells.iter().map(strip).unzip();
    let (digits, mut shapes) = plain::read_all(&bare, &spans, mark);
    for ((shape, span), separators) in shapes.iter_mut().zip(spans).zip(separators) {
        let decimals = u32::from(*shape & shape::DECIMALS);
        let tail = decimals + u32::from(decimals > 0);
        let groups = (span.len() as u32).saturating_sub(tail + 1) / 3;
        let expected = (0x8888_8888_8888_8888 & !u64::MAX.unbounded_shl(4 * groups)) << tail;
        *shape |= u8::from(separators != expected).wrapping_neg();
    }
    (digits, shapes)
}

/// Puts separators among the whole digits that lie from `start` to `end`, which moves their start to the left. Gives that.
#[inline(always)]
pub(super) fn insert(text: &mut [u8], mut start: usize, end: usize, separator: u8) -> usize {
    for group in (1..=(end - start - 1) / 3).rev() {
        let cut = end - 3 * group;
        text.copy_within(start..cut, start - 1);
        text[cut - 1] = separator;
        start -= 1;
    }
    start
}
