//! Where the elements of an array lie in its buffer.

use smallvec::SmallVec;

use crate::{Error, Result};

/// The most axes that an array may have.
pub const MAX_RANK: usize = 32;

/// No element is wider than eight bytes, so an array within this limit can be cast to any dtype.
const MAX_LEN: usize = isize::MAX as usize / 8;

/// Something for each axis.
pub(crate) type Axes<T> = SmallVec<T, 4>;

/// Which axis changes fastest in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// Row-major: the last axis.
    #[default]
    C,
    /// Column-major, as in Fortran: the first axis.
    F,
}

/// The number of elements in a shape, if an array can have that shape.
///
/// As in NumPy, an extent of zero does not excuse others whose product is too large.
pub fn shape_len(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        return Err(Error::Rank(shape.len()));
    }
    let room = shape.iter().try_fold(1usize, |len, &extent| len.checked_mul(extent.max(1)));
    match room {
        Some(..=MAX_LEN) => Ok(shape.iter().product()),
        _ => Err(Error::TooLarge(shape.to_vec())),
    }
}

/// The place of an axis, which counts from the end if it is negative.
pub fn axis_of(axis: isize, rank: usize) -> Result<usize> {
    from_either_end(axis, rank).ok_or(Error::Axis { axis, rank })
}

pub(crate) fn from_either_end(index: isize, len: usize) -> Option<usize> {
    let start = if index < 0 { len } else { 0 };
    start.checked_add_signed(index).filter(|&place| place < len)
}

/// Element `(i, j, ..)` is at `offset + i * strides[0] + j * strides[1] + ..`.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub shape: Axes<usize>,
    pub strides: Axes<isize>,
    pub offset: usize,
    /// The product of the shape, except that it is 0 for the shapeless array.
    pub len: usize,
    /// Whether the elements follow one another in row-major order.
    pub is_row_major: bool,
}

impl Layout {
    #[inline]
    pub fn vector(len: usize) -> Self {
        Self { shape: [len].into(), strides: [1].into(), offset: 0, len, is_row_major: true }
    }

    pub fn shapeless() -> Self {
        Self { shape: Axes::new(), strides: Axes::new(), offset: 0, len: 0, is_row_major: true }
    }

    #[inline]
    pub fn dense(shape: &[usize], order: Order) -> Result<Self> {
        let len = shape_len(shape)?;
        let (mut strides, mut next) = (Axes::from_iter(std::iter::repeat_n(0, shape.len())), 1);
        let step = |(stride, &extent): (&mut isize, &usize)| {
            *stride = next;
            next *= extent.max(1) as isize;
        };
        match order {
            Order::C => strides.iter_mut().zip(shape).rev().for_each(step),
            Order::F => strides.iter_mut().zip(shape).for_each(step),
        }
        let is_row_major = order == Order::C || len == 0 || is_dense(shape.iter().zip(&strides).rev());
        Ok(Self { shape: Axes::from(shape), strides, offset: 0, len, is_row_major })
    }

    /// The caller vouches for the shape, and that every element lies within the buffer.
    #[inline]
    pub fn strided(shape: Axes<usize>, strides: Axes<isize>, offset: usize) -> Self {
        let len = shape.iter().product();
        let is_row_major = len == 0 || is_dense(shape.iter().zip(&strides).rev());
        Self { shape, strides, offset: if len == 0 { 0 } else { offset }, len, is_row_major }
    }

    pub fn is_shapeless(&self) -> bool {
        self.len == 0 && self.shape.is_empty()
    }

    pub fn is_column_major(&self) -> bool {
        self.len == 0 || is_dense(self.shape.iter().zip(&self.strides))
    }

    #[inline]
    pub fn reversed(&self) -> Self {
        let mut reversed = Self { is_row_major: self.is_column_major(), ..self.clone() };
        reversed.shape.reverse();
        reversed.strides.reverse();
        reversed
    }

    /// The axes in the given order, which names each once.
    pub fn permuted(&self, axes: impl Iterator<Item = usize>) -> Self {
        if self.shape.is_empty() {
            return self.clone();
        }
        let (shape, strides) = axes.map(|axis| (self.shape[axis], self.strides[axis])).unzip();
        Self::strided(shape, strides, self.offset)
    }

    /// The same elements repeated to `shape`, by NumPy's rules.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let mismatch = || Error::Broadcast(self.shape.to_vec(), shape.to_vec());
        let added = shape.len().checked_sub(self.shape.len()).ok_or_else(mismatch)?;
        let mut strides: Axes<isize> = std::iter::repeat_n(0, shape.len()).collect();
        for (axis, (&extent, &stride)) in (added..).zip(self.shape.iter().zip(&self.strides)) {
            match extent {
                1 => {}
                _ if extent == shape[axis] => strides[axis] = stride,
                _ => return Err(mismatch()),
            }
        }
        Ok(Self::strided(Axes::from(shape), strides, self.offset))
    }

    /// The same walk over the fewest axes: none has an extent of 1, and none continues the one before.
    pub fn merged(&self) -> Axes<Step> {
        let mut steps = Axes::<Step>::new();
        for (&extent, &stride) in self.shape.iter().zip(&self.strides).filter(|&(&extent, _)| extent != 1) {
            match steps.last_mut() {
                Some(last) if last.stride == stride * extent as isize => {
                    *last = Step { extent: last.extent * extent, stride };
                }
                _ => steps.push(Step { extent, stride }),
            }
        }
        steps
    }

    /// Another shape of the same length over the same elements, if strides can describe it.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let mut steps = self.merged();
        let mut strides: Axes<isize> = std::iter::repeat_n(1, shape.len()).collect();
        let mut rest = Step { extent: 1, stride: 1 };
        for (&extent, stride) in shape.iter().zip(&mut strides).rev() {
            if rest.extent == 1 && extent != 1 {
                rest = steps.pop()?;
            }
            if !rest.extent.is_multiple_of(extent) {
                return None;
            }
            *stride = rest.stride;
            rest = Step { extent: rest.extent / extent, stride: rest.stride * extent as isize };
        }
        Some(Self::strided(Axes::from(shape), strides, self.offset))
    }

    pub fn position(&self, index: &[usize]) -> Result<usize> {
        let fits = index.len() == self.shape.len() && index.iter().zip(&self.shape).all(|(at, len)| at < len);
        if !fits || self.len == 0 {
            return Err(Error::Element { index: index.to_vec(), shape: self.shape.to_vec() });
        }
        let distance = index.iter().zip(&self.strides).map(|(&at, &stride)| at as isize * stride).sum();
        Ok(self.offset.wrapping_add_signed(distance))
    }
}

/// Small arrays are one task that starts at 0, and a division is a good part of their time.
#[inline(always)]
pub(crate) fn div_rem(number: usize, divisor: usize) -> (usize, usize) {
    if number < divisor { (0, number) } else { (number / divisor, number % divisor) }
}

/// How far before the first element the lowest one lies, and how far after it the highest.
pub(crate) fn reach(shape: &[usize], strides: &[isize]) -> Option<(usize, usize)> {
    shape.iter().zip(strides).try_fold((0usize, 0usize), |(before, after), (&extent, &stride)| {
        let distance = stride.unsigned_abs().checked_mul(extent.saturating_sub(1))?;
        Some(match stride {
            ..0 => (before.checked_add(distance)?, after),
            _ => (before, after.checked_add(distance)?),
        })
    })
}

/// Whether there are no gaps, given the axes from the fastest to the slowest.
fn is_dense<'a>(axes: impl Iterator<Item = (&'a usize, &'a isize)>) -> bool {
    let mut axes = axes.filter(|&(&extent, _)| extent != 1);
    axes.try_fold(1, |next, (&extent, &stride)| (stride == next).then(|| next * extent as isize)).is_some()
}

/// One axis of a walk through a buffer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    pub extent: usize,
    pub stride: isize,
}

/// The position of each element in row-major order. After the last it starts again.
pub(crate) struct Positions<'a> {
    steps: &'a [Step],
    index: Axes<usize>,
    position: usize,
}

impl<'a> Positions<'a> {
    /// Starts `skip` elements into a walk that has no extent of zero.
    pub fn new(steps: &'a [Step], mut position: usize, mut skip: usize) -> Self {
        let mut index: Axes<usize> = std::iter::repeat_n(0, steps.len()).collect();
        for (at, step) in index.iter_mut().zip(steps).rev() {
            (skip, *at) = div_rem(skip, step.extent);
            position = position.wrapping_add_signed(*at as isize * step.stride);
        }
        Self { steps, index, position }
    }

    #[inline(always)]
    pub fn advance(&mut self) -> usize {
        let position = self.position;
        for (at, step) in self.index.iter_mut().zip(self.steps).rev() {
            *at += 1;
            self.position = self.position.wrapping_add_signed(step.stride);
            if *at < step.extent {
                break;
            }
            *at = 0;
            self.position = self.position.wrapping_add_signed(-step.stride * step.extent as isize);
        }
        position
    }
}
