//! Shapes of which some extents vary, and keeping no more of a shape than its type leaves open.

use pourback_core::{NDArray, Order};

use crate::{Error, Extent, Kept, Result};

/// Whether some shape has both sets of extents.
pub(crate) fn agree(a: &[Extent], b: &[Extent]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b))
}

/// How many elements there are, if that is fixed.
pub(crate) fn product(shape: &[Extent]) -> Extent {
    shape.iter().try_fold(1usize, |len, &extent| Some(len.saturating_mul(extent?)))
}

/// The extents to which two shapes broadcast, unless they cannot.
pub(crate) fn broadcast(a: &[Extent], b: &[Extent]) -> Option<Vec<Extent>> {
    let from_end = |shape: &[Extent], axis| shape.iter().nth_back(axis).copied().unwrap_or(Some(1));
    let extent = |axis| match (from_end(a, axis), from_end(b, axis)) {
        (Some(1), other) | (other, Some(1)) | (None, other) | (other, None) => Some(other),
        (a, b) => (a == b).then_some(a),
    };
    (0..a.len().max(b.len())).rev().map(extent).collect()
}

/// Whether an array of shape `from` may broadcast to `to`, and leave that as it is.
pub(crate) fn spreads(from: &[Extent], to: &[Extent]) -> bool {
    let fits =
        |(from, to): (&Extent, &Extent)| from.zip(*to).is_none_or(|(from, to)| from == 1 || from == to);
    from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(fits)
}

pub(crate) fn to_array(numbers: &[usize]) -> NDArray {
    NDArray::from_vec(numbers.iter().map(|&number| number as u64).collect())
}

pub(crate) fn from_array(numbers: &NDArray) -> Result<Vec<usize>> {
    Ok(numbers.values::<u64>()?.iter().map(|&number| number as usize).collect())
}

/// Whether the number of elements tells the shape.
pub(crate) fn is_settled(extents: &[Extent]) -> bool {
    extents.iter().filter(|extent| extent.is_none()).count() <= usize::from(!extents.contains(&Some(0)))
}

/// The shape with these extents that has `len` elements, if any has, and unless that is not [settled](is_settled).
pub(crate) fn settle(extents: &[Extent], len: usize) -> Option<Vec<usize>> {
    let fixed = extents.iter().flatten().fold(1usize, |len, &extent| len.saturating_mul(extent));
    is_settled(extents).then(|| extents.iter().map(|extent| extent.unwrap_or_else(|| len / fixed)).collect())
}

/// The shape that an array with these extents is taken to have had before it was broadcast to `to`.
fn before_broadcast<'a>(extents: &'a [Extent], to: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
    extents
        .iter()
        .zip(&to[to.len().saturating_sub(extents.len())..])
        .map(|(extent, &to)| extent.unwrap_or(to))
}

/// Keeps what [`unbroadcast`] needs: usually nothing, or else the shape, or all of `array` if no copy is left.
pub(crate) fn keep_broadcast(array: &NDArray, extents: &[Extent], to: &[usize], kept: &mut Kept) {
    let is_lost = to.contains(&0) && !array.is_empty();
    if is_lost || !before_broadcast(extents, to).eq(array.shape().iter().copied()) {
        kept.push(to_array(array.shape()));
        kept.extend(is_lost.then(|| array.clone()));
    }
}

/// The first copy within an array that was broadcast. Where none is left or kept, the estimate is zeros.
pub(crate) fn unbroadcast(
    mut array: NDArray,
    extents: &[Extent],
    kept: Option<&[NDArray]>,
) -> Result<NDArray> {
    let shape = match kept {
        Some([_, lost]) => return Ok(lost.clone()),
        Some([shape]) => from_array(shape)?,
        _ => before_broadcast(extents, array.shape()).collect(),
    };
    if array.shape() == shape {
        return Ok(array);
    }
    if array.is_empty() {
        return Ok(NDArray::zeros(array.dtype(), &shape, Order::C)?);
    }
    let added = array.rank().checked_sub(shape.len()).ok_or(Error::WrongResidual)?;
    for (axis, &extent) in std::iter::repeat_n(&1, added).chain(&shape).enumerate() {
        array = array.slice_axis(axis, 0..extent)?;
    }
    Ok(array.reshape(&shape)?)
}
