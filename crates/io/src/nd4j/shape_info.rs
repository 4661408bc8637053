//! The shapeInfo: a rank, extents, strides, flags, a hint and a letter for the order.

use pourback_core::{Backend, DType, MAX_RANK, NDArray, Order, shape_len};

use super::types::Type;
use crate::{ByteOrder, LazyArray, Result, Source};

const EMPTY: i64 = 0x8;
/// Sparse, compressed, ragged, complex and quantized arrays.
const UNSUPPORTED: i64 = 0x6f6;
pub(super) const MAX_WORDS: u64 = 2 * MAX_RANK as u64 + 4;

#[derive(Debug, Clone)]
pub(super) struct ShapeInfo {
    pub shape: Vec<usize>,
    /// They, and not the letter, decide where an element is.
    strides: Vec<isize>,
    pub flags: i64,
    pub len: usize,
}

impl ShapeInfo {
    /// `None` if the words are no shapeInfo at all.
    pub fn parse(words: &[i64]) -> Option<Result<Self, String>> {
        let &[rank, ref axes @ .., flags, _, letter] = words else { return None };
        // Newer scalars have two more words.
        let axes = if rank == 0 && axes.len() == 2 { &[] } else { axes };
        let is_one = b"cf".map(i64::from).contains(&letter) && rank.checked_mul(2) == Some(axes.len() as i64);
        is_one.then(|| Self::new(axes.split_at(axes.len() / 2), flags))
    }

    fn new((extents, strides): (&[i64], &[i64]), flags: i64) -> Result<Self, String> {
        if flags & UNSUPPORTED != 0 {
            return Err("sparse, compressed, ragged, complex and quantized arrays are not supported".into());
        }
        let negative = || format!("shape {extents:?} with strides {strides:?} is negative");
        let shape = extents
            .iter()
            .map(|&extent| extent.try_into())
            .collect::<Result<Vec<_>, _>>()
            .map_err(|_| negative())?;
        let len = match shape_len(&shape).map_err(|cause| cause.to_string())? {
            1.. if flags & EMPTY != 0 && !shape.is_empty() => {
                return Err(format!("shape {shape:?} is marked as empty"));
            }
            _ if flags & EMPTY != 0 => 0,
            len => len,
        };
        // A stride that is never taken may be anything.
        let stride = |(&extent, &stride): (&usize, &i64)| match extent > 1 && len > 0 {
            true => stride.try_into().ok().filter(|&stride| stride >= 0).ok_or_else(negative),
            false => Ok(0),
        };
        Ok(Self {
            strides: shape.iter().zip(strides).map(stride).collect::<Result<_, _>>()?,
            shape,
            flags,
            len,
        })
    }

    /// The words for an array without gaps.
    pub fn words(array: &LazyArray, of: Type) -> Vec<i64> {
        let (shape, order) = (array.shape(), array.order());
        let strides = dense_strides(shape, order).map(|stride| if array.is_empty() { 0 } else { stride });
        let (flags, letter) =
            (of.mark | if array.is_empty() { EMPTY } else { 0 }, if order == Order::C { b'c' } else { b'f' });
        let sizes = [shape.len()].into_iter().chain(shape.iter().copied()).chain(strides);
        sizes.map(|word| word as i64).chain([flags, 1, letter.into()]).collect()
    }

    pub fn empty(&self, dtype: DType, encoding: pourback_core::Encoding) -> Result<LazyArray> {
        let array = if self.shape.is_empty() {
            NDArray::shapeless(dtype)
        } else {
            NDArray::zeros(dtype, &self.shape, Order::C)?
        };
        Ok(if dtype == DType::Str { array.with_encoding(encoding)? } else { array }.into())
    }

    /// The array of numbers in `buffer`.
    pub fn numbers(&self, buffer: &Source, dtype: DType, bytes: ByteOrder) -> Result<LazyArray> {
        let width = dtype.width() as u64;
        let window = |len: usize| {
            buffer.window(0, (len as u64).saturating_mul(width), format_args!("{dtype} {:?}", self.shape))
        };
        let dense = window(self.len)?;
        let is_in = |order: &Order| {
            let mut axes = self.shape.iter().zip(&self.strides).zip(dense_strides(&self.shape, *order));
            axes.all(|((&extent, &stride), expected)| extent == 1 || stride as usize == expected)
        };
        if let Some(order) = [Order::C, Order::F].into_iter().find(is_in) {
            return LazyArray::stored(dense, dtype, &self.shape, order, bytes);
        }
        let len = self.items();
        let flat = LazyArray::stored(window(len)?, dtype, &[len], Order::C, bytes)?;
        self.strided(dtype, move |backend| flat.load(backend))
    }

    /// How many items of a buffer the strides reach.
    pub fn items(&self) -> usize {
        let distances = self
            .shape
            .iter()
            .zip(&self.strides)
            .map(|(&extent, &stride)| (extent - 1).saturating_mul(stride as usize));
        distances.fold(1, usize::saturating_add)
    }

    /// The array that the strides pick out of a vector.
    pub fn strided(
        &self,
        dtype: DType,
        flat: impl Fn(&dyn Backend) -> Result<NDArray> + Send + Sync + 'static,
    ) -> Result<LazyArray> {
        let Self { shape, strides, .. } = self.clone();
        LazyArray::deferred(dtype, &self.shape, move |backend| {
            Ok(flat(backend)?.strided_views(&shape, &strides, &[0])?.remove(0))
        })
    }
}

fn dense_strides(shape: &[usize], order: Order) -> impl Iterator<Item = usize> {
    (0..shape.len())
        .map(move |axis| if order == Order::C { &shape[axis + 1..] } else { &shape[..axis] }.iter().product())
}
