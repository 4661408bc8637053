//! Operations that move elements without looking at them.

use std::ops::Range;

use ndarray::{Axis, IxDyn, Slice};

use crate::array::{row_major, vector};
use crate::element::{Storage, with_storage};
use crate::{DType, Element, Error, MAX_RANK, NDArray, Result, Strings};

/// The shape to which two shapes broadcast, by NumPy's rules.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (extent, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *extent == 1 {
            *extent = other;
        } else if other != 1 && other != *extent {
            return Err(Error::Broadcast(short.to_vec(), long.to_vec()));
        }
    }
    Ok(shape)
}

impl NDArray {
    /// The same elements, in row-major order, under another shape.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self);
        }
        if shape.len() > MAX_RANK {
            return Err(Error::Rank(shape.len()));
        }
        let reshaped = with_storage!(&self.0.data, storage => {
            storage.clone().into_shape_clone(IxDyn(shape)).map(|storage| self.with_storage(storage))
        });
        reshaped.map_err(|_| Error::WrongLength { len: self.len(), shape: shape.to_vec() })
    }

    /// A copy repeated to `shape`, by NumPy's rules.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        let repeated = with_storage!(&self.0.data, storage => {
            storage.broadcast(shape).map(|view| self.with_storage(vector(view.iter().copied().collect())))
        });
        repeated.ok_or_else(|| Error::Broadcast(self.shape().to_vec(), shape.to_vec()))?.reshape(shape)
    }

    /// A view of `range` along `axis`.
    pub fn slice_axis(&self, axis: usize, range: Range<usize>) -> Result<Self> {
        let len = self.extent(axis)?;
        if range.start > range.end || range.end > len {
            return Err(Error::Index { index: range.start.max(range.end), len });
        }
        let mut view = self.clone();
        with_storage!(&mut view.inner_mut().data, storage => storage.slice_axis_inplace(Axis(axis), Slice::from(range)));
        Ok(view)
    }

    /// A view with the axes in reverse order.
    pub fn transpose(mut self) -> Self {
        with_storage!(&mut self.inner_mut().data, storage => storage.reverse_axes());
        self
    }

    /// The given rows of the first axis, in the given order.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        fn gather<T: Element>(storage: &Storage<T>, rows: &[usize], width: usize) -> Storage<T> {
            let values = row_major(storage);
            vector(match width {
                1 => rows.iter().map(|&row| values[row]).collect(),
                _ => rows.iter().flat_map(|&row| &values[row * width..][..width]).copied().collect(),
            })
        }
        let len = self.extent(0)?;
        if let Some(&index) = rows.iter().find(|&&row| row >= len) {
            return Err(Error::Index { index, len });
        }
        let inner = &self.shape()[1..];
        let width = inner.iter().product();
        with_storage!(&self.0.data, storage => self.with_storage(gather(storage, rows, width)))
            .reshape(&[&[rows.len()], inner].concat())
    }

    /// Joins arrays of one dtype along `axis`.
    pub fn concatenate(parts: &[Self], axis: usize) -> Result<Self> {
        fn interleave<T: Element>(_: &Storage<T>, parts: &[NDArray], rounds: usize) -> Result<Storage<T>> {
            let parts = parts.iter().map(NDArray::values::<T>).collect::<Result<Vec<_>>>()?;
            let mut joined = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
            for round in 0..rounds {
                for part in &parts {
                    let run = part.len() / rounds;
                    joined.extend_from_slice(&part[round * run..][..run]);
                }
            }
            Ok(vector(joined))
        }
        let first = parts.first().ok_or(Error::NothingToJoin)?;
        let mut shape = first.shape().to_vec();
        first.extent(axis)?;
        shape[axis] = 0;
        for part in parts {
            if part.dtype() != first.dtype() {
                return Err(Error::WrongDType { expected: first.dtype(), found: part.dtype() });
            }
            let extent = part.extent(axis)?;
            let fits = |other: usize| other == axis || part.shape()[other] == shape[other];
            if part.rank() != shape.len() || !(0..shape.len()).all(fits) {
                return Err(Error::Join(first.shape().to_vec(), part.shape().to_vec()));
            }
            shape[axis] += extent;
        }
        let rounds = shape[..axis].iter().product();
        let parts = Self::share_text(parts)?;
        with_storage!(&first.0.data, storage => parts[0].with_storage(interleave(storage, &parts, rounds)?))
            .reshape(&shape)
    }

    /// The same arrays with any strings in one text, so that their spans can be mixed.
    pub(crate) fn share_text(parts: &[Self]) -> Result<std::borrow::Cow<'_, [Self]>> {
        if parts.first().is_none_or(|first| first.dtype() != DType::Str) {
            return Ok(parts.into());
        }
        let strings = parts.iter().map(Self::strings).collect::<Result<Vec<_>>>()?;
        let all = Self::from_strs(strings.iter().flat_map(Strings::iter))?;
        let mut end = 0;
        let cut = |part: &Self| {
            end += part.len();
            all.slice_axis(0, end - part.len()..end)?.reshape(part.shape())
        };
        parts.iter().map(cut).collect()
    }

    pub(crate) fn extent(&self, axis: usize) -> Result<usize> {
        self.shape().get(axis).copied().ok_or(Error::Axis { axis: axis as isize, rank: self.rank() })
    }
}
