//! Differences between 64-bit words, as `[differences]` or as `[gaps, differences]`.

use pourback_core::{NDArray, simd};

use super::Nans;
use crate::{Error, Kept, Result, positions};

/// With more than one miss in this many values, the positions cost more than the zeros between them.
const DENSE_FROM: usize = 8;

pub(super) fn record(estimate: &NDArray, truth: &NDArray) -> Result<Kept> {
    if !estimate.dtype().is_float() && estimate == truth {
        return Ok(Vec::new());
    }
    let (estimate, truth) = (portable_words(estimate)?, truth.to_words()?);
    let differences = simd::zip(&truth.values()?, &estimate.values()?, i64::wrapping_sub);
    let misses = simd::fold(&differences, 0, |misses, difference| misses + usize::from(difference != 0));
    if misses == 0 {
        return Ok(Vec::new());
    }
    if misses * DENSE_FROM > differences.len() {
        return Ok(vec![NDArray::from_vec(differences)]);
    }
    let missed: Vec<usize> = (0..differences.len()).filter(|&index| differences[index] != 0).collect();
    Ok(vec![positions::to_gaps(missed.iter().copied()), NDArray::from_vec(differences).take_rows(&missed)?])
}

pub(super) fn apply(estimate: NDArray, corrections: &[NDArray]) -> Result<NDArray> {
    let dtype = estimate.dtype();
    let mut corrected = portable_words(&estimate)?;
    // Words that are no longer shared can be changed in place.
    drop(estimate);
    let words = corrected.values_mut::<i64>()?;
    match corrections {
        [differences] if differences.len() == words.len() => {
            for (word, &difference) in words.iter_mut().zip(&*differences.values()?) {
                *word = word.wrapping_add(difference);
            }
        }
        [gaps, differences] if gaps.len() == differences.len() => {
            for (index, &difference) in
                positions::from_gaps(gaps, words.len())?.into_iter().zip(&*differences.values()?)
            {
                words[index] = words[index].wrapping_add(difference);
            }
        }
        _ => return Err(Error::WrongResidual),
    }
    Ok(NDArray::from_words(&corrected, dtype)?)
}

fn portable_words(estimate: &NDArray) -> Result<NDArray> {
    let (words, nans) = (estimate.to_words()?, Nans::of(estimate.dtype()));
    if !estimate.dtype().is_float() {
        return Ok(words);
    }
    let settled = simd::map(&words.values()?, move |word: i64| nans.settle(word));
    Ok(NDArray::from_vec(settled).reshape(estimate.shape())?)
}
