//! Picking elements by their positions.

use std::borrow::Cow;

use crate::buffer::{Data, Word, with_buffer};
use crate::copy::row_major;
use crate::layout::{Axes, Layout, axis_of};
use crate::memory::Slots;
use crate::{Auto, Backend, CowArray, DType, Error, NDArray, Order, Result, memory, simd};

/// A source of this size is not in the nearest caches, so runs are asked for ahead of their turn.
const CACHE_BYTES: usize = 1 << 20;
const RUNS_AHEAD: usize = 8;

/// What [`take_on`](NDArray::take_on) makes of an index that is out of range.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OutOfRange {
    /// It is an error. Negative indices count from the end.
    #[default]
    Raise,
    /// It wraps around.
    Wrap,
    /// It goes to the nearest end, so that a negative index gives the first element.
    Clip,
}

impl CowArray<'_> {
    /// A new array in which `axis` is replaced by the shape of `indices`, as by NumPy's `take`.
    ///
    /// Without an axis, the indices count elements in row-major order. Negative axes and indices count from
    /// the end.
    ///
    /// ```
    /// use pourback_core::NDArray;
    ///
    /// let matrix = NDArray::from([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(matrix.take([2, 0], Some(1))?, NDArray::from([[3, 1], [6, 4]]));
    /// assert_eq!(matrix.take(-1, Some(0))?, NDArray::from([4, 5, 6]));
    /// assert_eq!(matrix.take([[0], [4]], None)?, NDArray::from([[1], [5]]));
    /// # Ok::<(), pourback_core::Error>(())
    /// ```
    pub fn take<'i>(&self, indices: impl Into<CowArray<'i>>, axis: Option<isize>) -> Result<NDArray> {
        self.take_on(&indices.into(), axis, OutOfRange::Raise, &Auto)
    }

    /// As [`take`](Self::take), with NumPy's other modes and on the given backend.
    pub fn take_on(
        &self,
        indices: &CowArray<'_>,
        axis: Option<isize>,
        mode: OutOfRange,
        backend: &dyn Backend,
    ) -> Result<NDArray> {
        let Some(axis) = axis.filter(|_| self.rank() > 0) else {
            let flat = self.to_order_on(Order::C, backend)?.flatten()?;
            return flat.take_on(indices, axis.or(Some(0)), mode, backend);
        };
        let axis = axis_of(axis, self.rank())?;
        if !indices.dtype().is_integer() && indices.dtype() != DType::Bool {
            return Err(Error::WrongDType { expected: DType::I64, found: indices.dtype() });
        }
        let shape = if indices.is_shapeless() { &[0] } else { indices.shape() };
        let wide = indices.cast_on(DType::I64, backend)?;
        let wide = wide.values()?;
        // These are the empty results for which NumPy looks at no index.
        let (outer, inner) = (&self.shape()[..axis], &self.shape()[axis + 1..]);
        let wide = if outer.contains(&0) || (inner.contains(&0) && mode != OutOfRange::Raise) {
            &[]
        } else {
            &*wide
        };
        let places = places(wide, indices.dtype() == DType::U64, self.shape()[axis], mode)?;
        self.gather(&places, shape, axis, backend)
    }

    /// These indices, in row-major order, as positions along an axis of `len`. Negative ones count from the end.
    pub fn positions(&self, len: usize) -> Result<Cow<'_, [usize]>> {
        if !self.dtype().is_integer() {
            return Err(Error::WrongDType { expected: DType::I64, found: self.dtype() });
        }
        if let Ok(Cow::Borrowed(indices)) = self.values() {
            return places(indices, false, len, OutOfRange::Raise);
        }
        let wide = self.cast(DType::I64)?;
        Ok(places(&wide.values()?, self.dtype() == DType::U64, len, OutOfRange::Raise)?.into_owned().into())
    }

    /// The given rows of the first axis, in the given order.
    pub fn take_rows(&self, rows: &[usize]) -> Result<NDArray> {
        self.take_rows_on(rows, &Auto)
    }

    /// As [`take_rows`](Self::take_rows), on the given backend.
    pub fn take_rows_on(&self, rows: &[usize], backend: &dyn Backend) -> Result<NDArray> {
        check_rows(rows, self.extent(0)?)?;
        self.gather(rows, &[rows.len()], 0, backend)
    }

    fn gather(
        &self,
        places: &[usize],
        shape: &[usize],
        axis: usize,
        backend: &dyn Backend,
    ) -> Result<NDArray> {
        let (outer, inner) = (&self.shape()[..axis], &self.shape()[axis + 1..]);
        let shape: Axes<usize> = outer.iter().chain(shape).chain(inner).copied().collect();
        let layout = Layout::dense(&shape, Order::C)?;
        let sizes = Sizes { len: layout.len, extent: self.shape()[axis], run: inner.iter().product() };
        let data = with_buffer!(&self.0.data, buffer => {
            let words = row_major(buffer.as_slice(), &self.0.layout, backend)?;
            Data::from(gather_runs(&words, places, sizes, backend)?)
        });
        Ok(self.with_data(data, layout))
    }
}

pub(crate) fn check_rows(rows: &[usize], len: usize) -> Result<()> {
    let last = len.wrapping_sub(1);
    if simd::fold(rows, 0, move |signs, row| signs | row | last.wrapping_sub(row)).cast_signed() >= 0 {
        return Ok(());
    }
    rows.iter().find(|&&row| row >= len).map_or(Ok(()), |&row| Err(Error::Index { index: row as i128, len }))
}

/// The indices as positions along an axis of `len`. If they are `unsigned`, they only look negative.
fn places(indices: &[i64], unsigned: bool, len: usize, mode: OutOfRange) -> Result<Cow<'_, [usize]>> {
    let last = len as i64 - 1;
    let all_inside =
        simd::fold(indices, 0, move |signs, index| signs | index | last.wrapping_sub(index)) >= 0;
    if all_inside && usize::BITS == i64::BITS {
        return Ok(Cow::Borrowed(bytemuck::cast_slice(indices)));
    }
    let place = |&index: &i64| {
        let (index, end) = (if unsigned { i128::from(index as u64) } else { index.into() }, len as i128);
        match mode {
            _ if (0..end).contains(&index) => Ok(index as usize),
            OutOfRange::Raise | OutOfRange::Wrap if (-end..0).contains(&index) => Ok((index + end) as usize),
            OutOfRange::Wrap if len > 0 => Ok(index.rem_euclid(end) as usize),
            OutOfRange::Clip if len > 0 => Ok(index.clamp(0, end - 1) as usize),
            _ => Err(Error::Index { index, len }),
        }
    };
    let mut places = memory::zeroed(indices.len())?;
    for (slot, index) in places.iter_mut().zip(indices) {
        *slot = place(index)?;
    }
    Ok(places.into())
}

#[derive(Clone, Copy)]
struct Sizes {
    /// Elements in the result.
    len: usize,
    /// The extent of the axis in the source.
    extent: usize,
    /// Elements that one index picks together.
    run: usize,
}

fn gather_runs<W: Word>(
    words: &[W],
    places: &[usize],
    sizes: Sizes,
    backend: &dyn Backend,
) -> Result<Vec<W>> {
    let Sizes { len, extent, run } = sizes;
    memory::filled(len, run, backend, &|range, slots| {
        let (first, mut left) = (range.start / run, range.len() / run);
        let mut skip = first % places.len();
        for block in words.chunks_exact(extent * run).skip(first / places.len()) {
            let places = &places[skip..places.len().min(skip + left)];
            match run {
                1 => slots.extend(places.iter().map(|&place| block[place])),
                _ if size_of_val(block) < CACHE_BYTES => {
                    slots.copy_each(places.iter().map(|&place| &block[place * run..][..run]));
                }
                _ => gather_distant(block, places, run, slots),
            }
            (skip, left) = (0, left - places.len());
            if left == 0 {
                break;
            }
        }
    })
}

#[inline(never)]
fn gather_distant<W: Word>(block: &[W], places: &[usize], run: usize, slots: &mut Slots<'_, W>) {
    let (start, bytes) = (block.as_ptr().cast::<u8>(), run * size_of::<W>());
    // Five points at most a cache line apart cover up to 256 bytes. The processor follows longer runs itself.
    let gap = ((bytes - 1) / 4).min(64);
    let runs = places.iter().enumerate().map(move |(at, &place)| {
        if let Some(&far) = places.get(at + 4 * RUNS_AHEAD) {
            // The first look only gets the address translated.
            memory::prefetch(start.wrapping_add(far * bytes));
            let near = start.wrapping_add(places[at + RUNS_AHEAD] * bytes);
            (0..5).for_each(|point| memory::prefetch(near.wrapping_add(point * gap)));
        }
        &block[place * run..][..run]
    });
    slots.copy_each(runs);
}
