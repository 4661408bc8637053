//! Arrays whose type and shape are known, and whose elements are read when they are wanted.

use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use pourback_core::{Backend, DType, NDArray, Order, Serial, pipeline, shape_len};

use crate::{Result, Source};

/// A block stays in the second-level cache between being read and being written.
pub(crate) const BLOCK_BYTES: usize = 256 << 10;

/// The order of the bytes within an element.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum ByteOrder {
    #[default]
    Little,
    Big,
}

impl ByteOrder {
    /// Converts elements of `width` bytes between this order and the machine's.
    pub(crate) fn swap(self, bytes: &mut [u8], width: usize) {
        fn each<const N: usize>(bytes: &mut [u8], swap: impl Fn([u8; N]) -> [u8; N]) {
            pourback_core::vectorized!(
                bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = swap(*word))
            );
        }
        match (self, width) {
            (Self::Big, 2) => each(bytes, |word| u16::from_be_bytes(word).to_le_bytes()),
            (Self::Big, 4) => each(bytes, |word| u32::from_be_bytes(word).to_le_bytes()),
            (Self::Big, 8) => each(bytes, |word| u64::from_be_bytes(word).to_le_bytes()),
            _ => {}
        }
    }
}

/// Gives any range of an array's elements, in the order in which they are stored, as a vector.
pub(crate) type Elements = Box<dyn Fn(Range<usize>, &dyn Backend) -> Result<NDArray> + Send + Sync>;

type Open = dyn Fn(&dyn Backend) -> Result<Elements> + Send + Sync;

/// An array in a file or in memory. Its dtype and shape cost nothing; its elements are read on demand, and
/// a block at a time where the format allows.
#[derive(Clone)]
pub struct LazyArray {
    dtype: DType,
    shape: Vec<usize>,
    len: usize,
    order: Order,
    open: Arc<Open>,
}

impl LazyArray {
    /// An array whose elements are all the bytes of `source`.
    pub fn stored(
        source: Source,
        dtype: DType,
        shape: &[usize],
        order: Order,
        bytes: ByteOrder,
    ) -> Result<Self> {
        let (len, width) = (shape_len(shape).map_err(|cause| source.error(0, cause))?, dtype.width());
        if source.len() != (len * width) as u64 {
            return Err(
                source.error(0, format!("{} bytes of data do not fit {dtype} {shape:?}", source.len()))
            );
        }
        Self::in_ranges(dtype, shape, order, move |range, backend| {
            let [offset, size] = [range.start, range.len()].map(|elements| (elements * width) as u64);
            if let Some(shared) =
                (bytes == ByteOrder::Little).then(|| source.shared(offset, size, dtype)).flatten()
            {
                return Ok(shared);
            }
            NDArray::from_bytes_with(dtype, range.len(), |room| {
                source.fill(offset, room, backend).map(|()| bytes.swap(room, width))
            })
        })
    }

    /// An array that `load` gives whole, in any shape of the same length, each time that it is wanted.
    pub fn deferred(
        dtype: DType,
        shape: &[usize],
        load: impl Fn(&dyn Backend) -> Result<NDArray> + Send + Sync + 'static,
    ) -> Result<Self> {
        let whole = shape.to_vec();
        Self::opened_by(dtype, shape, Order::C, move |backend| match load(backend)? {
            array if array.dtype() == dtype => in_memory(&array.reshape(&whole)?, Order::C, backend),
            array => Err(pourback_core::Error::WrongDType { expected: dtype, found: array.dtype() }.into()),
        })
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether it has rank 0 and no element. See [`NDArray::shapeless`].
    pub fn is_shapeless(&self) -> bool {
        self.len == 0 && self.shape.is_empty()
    }

    /// The order in which the elements are stored.
    pub fn order(&self) -> Order {
        self.order
    }

    /// Reads the whole array.
    pub fn load(&self, backend: &dyn Backend) -> Result<NDArray> {
        let flat = self.elements(backend)?(0..self.len, backend)?;
        Ok(if self.is_shapeless() {
            NDArray::shapeless(self.dtype)
        } else {
            flat.reshape_in(&self.shape, self.order)?
        })
    }

    /// Reads up to `most` elements from the start, in row-major order. Whatever can be wrong with the rest
    /// of a stored array, such as a checksum, is checked too.
    pub fn first(&self, most: usize, backend: &dyn Backend) -> Result<NDArray> {
        let elements = self.in_row_major()?.elements(backend)?;
        if self.dtype == DType::Str {
            self.each_block(&elements, self.dtype.width(), backend, |_| Ok(()), Ok)?;
        }
        elements(0..most.min(self.len), backend)
    }

    /// The array that `convert` makes, element for element, out of each block of this one.
    pub fn map(
        &self,
        dtype: DType,
        convert: impl Fn(NDArray) -> Result<NDArray> + Send + Sync + 'static,
    ) -> Self {
        let (open, convert) = (self.open.clone(), Arc::new(convert));
        let open = move |backend: &dyn Backend| -> Result<Elements> {
            let (elements, convert) = (open(backend)?, convert.clone());
            Ok(Box::new(move |range, backend| convert(elements(range, backend)?)))
        };
        Self { dtype, open: Arc::new(open), ..self.clone() }
    }

    /// The same array, stored in C order.
    pub fn in_row_major(&self) -> Result<Self> {
        match self.clone() {
            array if array.order == Order::C => Ok(array),
            array => Self::deferred(self.dtype, &self.shape, move |backend| array.load(backend)),
        }
    }

    /// Writes the bytes of the elements in their [`order`](Self::order), reading ahead on other threads.
    pub fn write_bytes(
        &self,
        sink: &mut (dyn Write + Send),
        bytes: ByteOrder,
        backend: &dyn Backend,
    ) -> Result<()> {
        let width = self.dtype.width();
        let encode = |block: NDArray| match bytes {
            ByteOrder::Little => Ok(block),
            ByteOrder::Big => {
                let mut swapped = block.to_bytes()?.into_owned();
                bytes.swap(&mut swapped, width);
                Ok(NDArray::from_vec(swapped))
            }
        };
        self.each_block(&self.elements(backend)?, width, backend, encode, |block| {
            Ok(sink.write_all(&block.to_bytes()?)?)
        })
    }

    pub(crate) fn opened_by(
        dtype: DType,
        shape: &[usize],
        order: Order,
        open: impl Fn(&dyn Backend) -> Result<Elements> + Send + Sync + 'static,
    ) -> Result<Self> {
        // Where both orders are the same, C is the one that every format has.
        let order = if shape.iter().filter(|&&extent| extent != 1).count() > 1 { order } else { Order::C };
        Ok(Self { dtype, shape: shape.to_vec(), len: shape_len(shape)?, order, open: Arc::new(open) })
    }

    pub(crate) fn in_ranges(
        dtype: DType,
        shape: &[usize],
        order: Order,
        read: impl Fn(Range<usize>, &dyn Backend) -> Result<NDArray> + Clone + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::opened_by(dtype, shape, order, move |_| Ok(Box::new(read.clone())))
    }

    /// Prepares to read. This is where a compressed array is unpacked, so tasks must not call it.
    pub(crate) fn elements(&self, backend: &dyn Backend) -> Result<Elements> {
        (self.open)(backend)
    }

    /// The same elements, which must be in C order, under another shape of the same length.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), ..self.clone() }
    }

    /// Passes blocks of elements that take about `width` bytes each through `work`, and on to `sink` in order.
    pub(crate) fn each_block<T: Send>(
        &self,
        elements: &Elements,
        width: usize,
        backend: &dyn Backend,
        work: impl Fn(NDArray) -> Result<T> + Sync,
        sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let step = BLOCK_BYTES.div_ceil(width.max(1));
        let mut ranges = (0..self.len).step_by(step).map(|start| start..self.len.min(start + step));
        let backend = if self.len > step { backend } else { &Serial };
        pipeline(backend, || Ok(ranges.next()), |range| work(elements(range, &Serial)?), sink)
    }
}

fn in_memory(array: &NDArray, order: Order, backend: &dyn Backend) -> Result<Elements> {
    let flat = array.to_order_on(order, backend)?.reshape_in(&[array.len()], order)?;
    Ok(Box::new(move |range, _| Ok(flat.slice_axis(0, range)?)))
}

impl From<NDArray> for LazyArray {
    fn from(array: NDArray) -> Self {
        let (dtype, shape, len) = (array.dtype(), array.shape().to_vec(), array.len());
        let order = array.order().unwrap_or_default();
        Self { dtype, shape, len, order, open: Arc::new(move |backend| in_memory(&array, order, backend)) }
    }
}

impl fmt::Debug for LazyArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}
