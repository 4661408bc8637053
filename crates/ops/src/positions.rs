//! Ascending positions, stored as the gaps between them, which are small.

use pourback_core::{Mask, NDArray};

use crate::{Error, Result};

pub(crate) fn to_gaps(positions: impl IntoIterator<Item = usize>) -> NDArray {
    let mut next = 0;
    let gap = |position: usize| (position - std::mem::replace(&mut next, position + 1)) as i64;
    NDArray::from_vec(positions.into_iter().map(gap).collect())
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

/// The same, as a mask of `len` rows.
pub(crate) fn mask_from_gaps(gaps: &NDArray, len: usize) -> Result<Mask> {
    Ok(Mask::from_ranges(len, from_gaps(gaps, len)?.into_iter().map(|row| row..row + 1))?)
}
