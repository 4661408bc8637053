//! The difference between an estimate and the truth. This is the only place that compares their bits.
//!
//! Differences are taken between 64-bit words and wrap, so a float that is off by a few units in the last
//! place has a small one. They are kept as no array, as `[differences]`, or as `[gaps, differences]`.

use pourback_core::{DType, NDArray, simd};

use crate::{Error, Kept, Result, positions};

/// With more than one miss in this many values, the positions cost more than the zeros between them.
const DENSE_FROM: usize = 8;

pub(super) fn record(estimate: &NDArray, truth: &NDArray) -> Result<Kept> {
    if estimate.dtype() != truth.dtype() || estimate.shape() != truth.shape() {
        return Err(Error::WrongResidual);
    }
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
    Ok(vec![positions::to_gaps(&missed), NDArray::from_vec(differences).take_rows(&missed)?])
}

pub(super) fn apply(estimate: NDArray, corrections: &[NDArray]) -> Result<NDArray> {
    let dtype = estimate.dtype();
    if corrections.is_empty() && !dtype.is_float() {
        return Ok(estimate);
    }
    let mut corrected = portable_words(&estimate)?;
    // Words that are no longer shared can be changed in place.
    drop(estimate);
    let words = corrected.values_mut::<i64>()?;
    match corrections {
        [] => {}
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

/// The estimate's words with every NaN made the same one, as CPUs differ in which NaN an operation gives.
fn portable_words(estimate: &NDArray) -> Result<NDArray> {
    let (infinity, quiet): (i64, i64) = match estimate.dtype() {
        DType::F16 => (0x7c00, 1 << 9),
        DType::BF16 => (0x7f80, 1 << 6),
        DType::F32 => (0x7f80_0000, 1 << 22),
        DType::F64 => (0x7ff << 52, 1 << 51),
        _ => return Ok(estimate.to_words()?),
    };
    let magnitude = infinity | (2 * quiet - 1);
    let settle = move |word: i64| if word & magnitude > infinity { infinity | quiet } else { word };
    Ok(NDArray::from_vec(simd::map(&estimate.to_words()?.values()?, settle)).reshape(estimate.shape())?)
}
