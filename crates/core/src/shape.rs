//! Views that put the same elements under another shape.

use crate::layout::{Axes, Layout, axis_of, from_either_end, reach};
use crate::{CowArray, Error, Order, Result, shape_len};

/// The shape to which two shapes broadcast, by NumPy's rules.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let mut shape = Axes::from(a);
    broadcast_with(&mut shape, b)?;
    Ok(shape.into_vec())
}

/// Grows `shape` to what it and `other` broadcast to.
#[inline]
pub(crate) fn broadcast_with(shape: &mut Axes<usize>, other: &[usize]) -> Result<()> {
    if shape.iter().rev().zip(other.iter().rev()).any(|(&a, &b)| a != b && a != 1 && b != 1) {
        let (long, short) =
            if shape.len() >= other.len() { (&shape[..], other) } else { (other, &shape[..]) };
        return Err(Error::Broadcast(short.to_vec(), long.to_vec()));
    }
    if let Some(added @ 1..) = other.len().checked_sub(shape.len()) {
        shape.insert_from_slice_copy(0, &other[..added]);
    }
    let ones = shape.iter_mut().rev().zip(other.iter().rev()).filter(|(extent, _)| **extent == 1);
    ones.for_each(|(extent, &other)| *extent = other);
    Ok(())
}

/// The old place of each axis after a [`rollaxis`](CowArray::rollaxis).
pub fn rolled_axes(axis: isize, start: isize, rank: usize) -> Result<impl Iterator<Item = usize>> {
    let axis = axis_of(axis, rank)?;
    let start =
        from_either_end(start, rank + usize::from(start >= 0)).ok_or(Error::Axis { axis: start, rank })?;
    let others = |axes: std::ops::Range<usize>| axes.filter(move |&other| other != axis);
    Ok(others(0..start).chain([axis]).chain(others(start..rank)))
}

impl CowArray<'_> {
    /// The same elements, in row-major order, under another shape. They are copied only if no strides fit.
    #[inline]
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape && !self.is_shapeless() {
            Ok(self)
        } else {
            self.reshape_in(shape, Order::C)
        }
    }

    /// As [`reshape`](Self::reshape), but elements are both taken and placed in `order`.
    pub fn reshape_in(self, shape: &[usize], order: Order) -> Result<Self> {
        let dense = Layout::dense(shape, order)?;
        if dense.len != self.len() {
            return Err(Error::WrongLength { len: self.len(), shape: shape.to_vec() });
        }
        let layout = &self.0.layout;
        let view = match order {
            Order::C if layout.is_row_major => Some(Layout { offset: layout.offset, ..dense }),
            Order::F if layout.is_column_major() => Some(Layout { offset: layout.offset, ..dense }),
            Order::C => layout.reshaped(shape),
            Order::F => {
                let reversed: Axes<usize> = shape.iter().rev().copied().collect();
                return Ok(self.transpose().reshape(&reversed)?.transpose());
            }
        };
        match view {
            Some(layout) => Ok(self.into_layout(layout)),
            None => self.copy(order)?.reshape(shape),
        }
    }

    /// As [`reshape`](Self::reshape), but one extent may be -1, for whatever the others leave.
    pub fn reshape_inferred(self, shape: &[isize]) -> Result<Self> {
        let known: Axes<usize> = shape.iter().filter_map(|&extent| extent.try_into().ok()).collect();
        let rest = match (shape.len() - known.len(), shape_len(&known)?) {
            (0, _) => 0,
            (1, others @ 1..) if self.len().is_multiple_of(others) => self.len() / others,
            _ => return Err(Error::Uninferable { len: self.len(), shape: shape.to_vec() }),
        };
        self.reshape(&shape.iter().map(|&extent| extent.try_into().unwrap_or(rest)).collect::<Axes<_>>())
    }

    /// The elements in row-major order, as a vector. They are copied only if no stride fits.
    pub fn flatten(self) -> Result<Self> {
        let len = self.len();
        self.reshape(&[len])
    }

    /// A view with the axes in reverse order.
    pub fn transpose(&self) -> Self {
        self.with_layout(self.0.layout.reversed())
    }

    /// A view whose axis `i` is this array's `axes[i]`. Negative axes count from the end.
    pub fn permute_axes(&self, axes: &[isize]) -> Result<Self> {
        let order = axes.iter().map(|&axis| axis_of(axis, self.rank())).collect::<Result<Axes<_>>>()?;
        if order.len() != self.rank() || !(0..self.rank()).all(|axis| order.contains(&axis)) {
            return Err(Error::Permutation { axes: axes.to_vec(), rank: self.rank() });
        }
        Ok(self.with_layout(self.0.layout.permuted(order.into_iter())))
    }

    /// A view with `axis` moved to just before the axis that is now at `start`, which may also be the rank.
    ///
    /// ```
    /// use pourback_core::{DType, NDArray, Order};
    ///
    /// let x = NDArray::zeros(DType::F32, &[2, 3, 4], Order::C)?;
    /// assert_eq!(x.rollaxis(2, 0)?.shape(), [4, 2, 3]);
    /// assert_eq!(x.rollaxis(0, -1)?.shape(), [3, 2, 4]);
    /// # Ok::<(), pourback_core::Error>(())
    /// ```
    pub fn rollaxis(&self, axis: isize, start: isize) -> Result<Self> {
        Ok(self.with_layout(self.0.layout.permuted(rolled_axes(axis, start, self.rank())?)))
    }

    /// A view that repeats this array to `shape`, by NumPy's rules. Writing to it makes a full copy.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        if self.is_shapeless() {
            return self.clone().flatten()?.broadcast_to(shape);
        }
        if self.shape() == shape {
            return Ok(self.clone());
        }
        shape_len(shape)?;
        Ok(self.with_layout(self.0.layout.broadcast(shape)?))
    }

    /// A view for each offset, all with the same shape and strides. They may overlap.
    ///
    /// Offsets and strides count this array's elements in row-major order.
    ///
    /// ```
    /// use pourback_core::NDArray;
    ///
    /// let windows = NDArray::from([1, 2, 3, 4, 5]).strided_views(&[2], &[2], &[0, 1, 2])?;
    /// assert_eq!(windows[2], NDArray::from([3, 5]));
    /// # Ok::<(), pourback_core::Error>(())
    /// ```
    pub fn strided_views(&self, shape: &[usize], strides: &[isize], offsets: &[usize]) -> Result<Vec<Self>> {
        let (flat, is_empty) = (self.to_order(Order::C)?, shape_len(shape)? == 0);
        let reach = reach(shape, strides);
        // A stride that is never taken may be anything, and must not overflow a later product.
        let taken = |(&extent, &stride): (&usize, &isize)| if extent > 1 && !is_empty { stride } else { 0 };
        let view = |&offset: &usize| {
            let inside = |(before, after)| before <= offset && after < self.len().saturating_sub(offset);
            if strides.len() != shape.len() || !(is_empty || reach.is_some_and(inside)) {
                return Err(Error::Strides { strides: strides.to_vec(), offset, len: self.len() });
            }
            let strides = shape.iter().zip(strides).map(taken).collect();
            let offset = flat.0.layout.offset.saturating_add(offset);
            Ok(flat.with_layout(Layout::strided(Axes::from(shape), strides, offset)))
        };
        offsets.iter().map(view).collect()
    }
}
