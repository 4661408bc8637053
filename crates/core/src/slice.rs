//! Views of part of an array.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use crate::layout::{Axes, Layout, from_either_end};
use crate::{CowArray, Error, MAX_RANK, Result};

/// What to take along one axis, with NumPy's meaning. The [`s!`](crate::s) macro writes a list of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slice {
    /// One position, counted from the end if it is negative. The axis is dropped.
    Index(isize),
    /// Python's `start:stop:step`. Ends that are out of range are clamped.
    Range {
        /// The first position.
        start: Option<isize>,
        /// The position before which to stop.
        stop: Option<isize>,
        /// The distance between positions, which is negative to go backwards.
        step: isize,
    },
    /// A new axis of extent 1.
    NewAxis,
    /// All of as many axes as the other slices leave.
    Ellipsis,
}

impl Slice {
    /// A range with another step. Anything else stays as it is.
    pub fn step_by(self, step: isize) -> Self {
        if let Self::Range { start, stop, .. } = self { Self::Range { start, stop, step } } else { self }
    }
}

macro_rules! slices_from {
    ($($from:pat_param => $ty:ty, $slice:expr;)*) => {$(
        impl From<$ty> for Slice {
            fn from($from: $ty) -> Self {
                $slice
            }
        }
    )*};
}

slices_from! {
    index => isize, Self::Index(index);
    range => Range<isize>, Self::Range { start: Some(range.start), stop: Some(range.end), step: 1 };
    range => RangeFrom<isize>, Self::Range { start: Some(range.start), stop: None, step: 1 };
    range => RangeTo<isize>, Self::Range { start: None, stop: Some(range.end), step: 1 };
    _ => RangeFull, Self::Range { start: None, stop: None, step: 1 };
}

/// The argument of [`slice`](crate::NDArray::slice): Python's `x[1, :-1, ::2]` is `s![1, ..-1, ..;2]`.
#[macro_export]
macro_rules! s {
    ($($slice:expr $(; $step:expr)?),* $(,)?) => {
        &[$({
            #[allow(clippy::reversed_empty_ranges, reason = "a negative end counts from the end of the axis")]
            let slice = $crate::Slice::from($slice);
            slice$(.step_by($step))?
        }),*]
    };
}

impl CowArray<'_> {
    /// A view, as by NumPy's basic indexing. Axes that are not named are taken whole.
    ///
    /// ```
    /// use pourback_core::{NDArray, s};
    ///
    /// let matrix = NDArray::from([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(matrix.slice(s![-1, ..;-2])?, NDArray::from([6, 4]));
    /// # Ok::<(), pourback_core::Error>(())
    /// ```
    pub fn slice(&self, slices: &[Slice]) -> Result<Self> {
        if self.is_shapeless() {
            return self.clone().flatten()?.slice(slices);
        }
        let count = |wanted: Slice| slices.iter().filter(|&&slice| slice == wanted).count();
        let named = slices.len() - count(Slice::NewAxis) - count(Slice::Ellipsis);
        let unnamed =
            self.rank().checked_sub(named).ok_or(Error::TooManyIndices { named, rank: self.rank() })?;
        if count(Slice::Ellipsis) > 1 {
            return Err(Error::BadSlice("only one ellipsis is allowed"));
        }

        let mut axes = self.shape().iter().copied().zip(self.strides().iter().copied());
        let (mut kept, mut offset) = (Axes::new(), self.0.layout.offset);
        for &slice in slices {
            let mut next_axis = || axes.next().expect("the slices were counted");
            match slice {
                Slice::NewAxis => kept.push((1, 0)),
                Slice::Ellipsis => kept.extend(axes.by_ref().take(unnamed)),
                Slice::Index(index) => {
                    let (len, stride) = next_axis();
                    let at = from_either_end(index, len).ok_or(Error::Index { index: index as i128, len })?;
                    offset = offset.wrapping_add_signed(at as isize * stride);
                }
                Slice::Range { start, stop, step } => {
                    let (len, stride) = next_axis();
                    let (first, extent) = clamp(start, stop, step, len as isize)?;
                    offset = offset.wrapping_add_signed(first * stride);
                    kept.push((extent, if extent > 1 { stride * step } else { stride }));
                }
            }
        }
        kept.extend(axes);
        if kept.len() > MAX_RANK {
            return Err(Error::Rank(kept.len()));
        }
        let (shape, strides) = kept.into_iter().unzip();
        Ok(self.with_layout(Layout::strided(shape, strides, offset)))
    }

    /// A view of `range` along `axis`. Unlike a [`Slice`], the range must lie within the axis.
    pub fn slice_axis(&self, axis: usize, range: Range<usize>) -> Result<Self> {
        check_range(&range, self.extent(axis)?)?;
        let Layout { mut shape, strides, offset, .. } = self.0.layout.clone();
        shape[axis] = range.len();
        let offset = offset.wrapping_add_signed(range.start as isize * strides[axis]);
        Ok(self.with_layout(Layout::strided(shape, strides, offset)))
    }
}

pub(crate) fn check_range(range: &Range<usize>, len: usize) -> Result<()> {
    match range.start <= range.end && range.end <= len {
        true => Ok(()),
        false => Err(Error::Range { range: range.clone(), len }),
    }
}

/// The first position of a range, and how many it has.
fn clamp(start: Option<isize>, stop: Option<isize>, step: isize, len: isize) -> Result<(isize, usize)> {
    // Going backwards, -1 is the place before the first element.
    let (low, high, whole) = match step {
        0 => return Err(Error::BadSlice("the step cannot be zero")),
        1.. => (0, len, (0, len)),
        _ => (-1, len - 1, (len - 1, -1)),
    };
    let place = |end: isize| if end < 0 { end + len } else { end }.clamp(low, high);
    let (first, stop) = (start.map_or(whole.0, place), stop.map_or(whole.1, place));
    let distance = ((stop - first) * step.signum()).max(0) as usize;
    Ok((first, distance.div_ceil(step.unsigned_abs())))
}
