//! Writes each number of a narrow range once, for all the cells that have it: flags, counts, ratings, years.

use pourback_core::{Span, simd};

use super::NO_NUMBER;
use crate::spelling::Out;

/// With fewer cells for each number of the range, it is as quick to write the cells.
const FEWEST_REPEATS: u64 = 2;

/// Drafts `digits` of one scale with the help of `draft`, unless their range is too wide.
pub(super) fn write(
    digits: &[i64],
    spans: &mut [Span],
    draft: impl FnOnce(&[i64], &mut [Span]) -> Out,
) -> Option<Out> {
    let narrow_range = |some: &[i64]| {
        // One less than `NO_NUMBER` is the greatest of all.
        let (below, most) = simd::fold(some, (i64::MAX, NO_NUMBER), |(below, most), digits| {
            (below.min(digits.wrapping_sub(1)), most.max(digits))
        });
        (most == NO_NUMBER || most.abs_diff(below) <= digits.len() as u64 / FEWEST_REPEATS)
            .then_some((below, most))
    };
    narrow_range(digits.get(..32)?)?;
    let (below, most) = narrow_range(digits)?;
    let range = Vec::from_iter((below..most).map(|before| before + 1));
    // The last stays empty, for cells without a number.
    let mut table = vec![Span::default(); range.len() + 1];
    let out = draft(&range, &mut table[..range.len()]);
    let (least, last) = (below.wrapping_add(1), table.len() - 1);
    for (span, digits) in spans.iter_mut().zip(digits) {
        *span = table[(digits.wrapping_sub(least) as u64).min(last as u64) as usize];
    }
    Some(out)
}
