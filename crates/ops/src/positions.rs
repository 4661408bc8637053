//! Ascending positions, stored as the gaps between them, which are small.

use pourback_core::NDArray;

use crate::{Error, Result};

pub(crate) fn to_gaps(positions: &[usize]) -> NDArray {
    let mut next = 0;
    let gap = |&position: &usize| (position - std::mem::replace(&mut next, position + 1)) as i64;
    NDArray::from_vec(positions.iter().map(gap).collect())
}

/// The positions, which must all be below `len`.
pub(crate) fn from_gaps(gaps: &NDArray, len: usize) -> Result<Vec<usize>> {
    let mut next = 0usize;
    let position = |&gap: &i64| {
        let position = next.checked_add(usize::try_from(gap).ok()?).filter(|&position| position < len)?;
        next = position + 1;
        Some(position)
    };
    gaps.values()?.iter().map(position).collect::<Option<_>>().ok_or(Error::WrongResidual)
}
