//! Every index of a shape.

use std::ops::Deref;

use crate::layout::Axes;
use crate::{Result, shape_len};

/// Every index of `shape`, with the last axis changing fastest. The shape `[]` has one, which is empty.
///
/// ```
/// let indices: Vec<_> = pourback_core::ndindex(&[2, 2])?.map(|index| index.to_vec()).collect();
/// assert_eq!(indices, [[0, 0], [0, 1], [1, 0], [1, 1]]);
/// # Ok::<(), pourback_core::Error>(())
/// ```
pub fn ndindex(shape: &[usize]) -> Result<impl ExactSizeIterator<Item = Index> + use<>> {
    let (len, shape) = (shape_len(shape)?, Axes::from(shape));
    let mut next = Axes::from_iter(std::iter::repeat_n(0, shape.len()));
    Ok((0..len).map(move |_| {
        let index = Index(next.clone());
        for (at, &extent) in next.iter_mut().zip(&shape).rev() {
            *at = if *at + 1 < extent { *at + 1 } else { 0 };
            if *at > 0 {
                break;
            }
        }
        index
    }))
}

/// A position along each axis. Up to rank 4 it allocates nothing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Index(Axes<usize>);

impl Deref for Index {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}
