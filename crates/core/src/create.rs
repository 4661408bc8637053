//! Constructors.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::buffer::{Buffer, Data, Word};
use crate::layout::{Axes, Layout};
use crate::{
    Auto, CowArray, DType, Element, Error, NDArray, Number, Order, Result, SharedText, Span, TimeUnit,
    dispatch, memory, shape_len,
};

impl NDArray {
    /// An array of rank 1.
    #[inline]
    pub fn from_vec<T: Number>(values: Vec<T>) -> Self {
        Self::from_elements(values)
    }

    /// An array whose values are listed in `order`.
    ///
    /// ```
    /// use pourback_core::{NDArray, Order};
    ///
    /// let matrix = NDArray::from_shape_vec(vec![1, 2, 3, 4, 5, 6], &[2, 3], Order::F)?;
    /// assert_eq!(matrix, NDArray::from([[1, 3, 5], [2, 4, 6]]));
    /// # Ok::<(), pourback_core::Error>(())
    /// ```
    pub fn from_shape_vec<T: Number>(values: Vec<T>, shape: &[usize], order: Order) -> Result<Self> {
        Self::from_vec(values).reshape_in(shape, order)
    }

    /// An array of rank 1 over memory that `owner` keeps alive, such as a buffer of another library.
    pub fn from_owner<T: Number>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        struct AsWords<O, T>(O, PhantomData<T>);
        impl<T: Number, O: AsRef<[T]>> AsRef<[T::Word]> for AsWords<O, T> {
            fn as_ref(&self) -> &[T::Word] {
                T::as_words(self.0.as_ref())
            }
        }
        let layout = Layout::vector(owner.as_ref().len());
        Self::new(T::DTYPE, Word::wrap(Buffer::Foreign(Arc::new(AsWords(owner, PhantomData)))), layout)
    }

    /// Datetimes, as an array of rank 1.
    pub fn from_ticks(ticks: Vec<i64>, unit: TimeUnit) -> Self {
        Self::from_vec(ticks).tagged(DType::DateTime(unit))
    }

    /// An array of rank 0, with one element.
    pub fn scalar<T: Number>(value: T) -> Self {
        Self::from_vec(vec![value]).into_layout(Layout::strided(Axes::new(), Axes::new(), 0))
    }

    /// An array of rank 0 with no element, which is neither a scalar nor of length zero along an axis.
    ///
    /// ND4J has these. Where a shape is needed, as in a `.npy` file, it counts as `[0]`.
    pub fn shapeless(dtype: DType) -> Self {
        Self::zeros(dtype, &[0], Order::C).expect("nothing is allocated").into_layout(Layout::shapeless())
    }

    /// Zeros, `false`, empty strings or the start of 1970. The shape `[]` gives a scalar.
    pub fn zeros(dtype: DType, shape: &[usize], order: Order) -> Result<Self> {
        let layout = Layout::dense(shape, order)?;
        let flat = match dtype.stored_as() {
            DType::Str => Self::from_spans(SharedText::default(), memory::zeroed::<Span>(layout.len)?),
            number => dispatch!(number, number, T => memory::zeroed::<T>(layout.len).map(Self::from_vec)),
        };
        Ok(flat?.tagged(dtype).into_layout(layout))
    }

    /// An array of any dtype in which every element is `fill`: a number, or an array of one element.
    ///
    /// A larger array must have as many elements as `shape`, and is copied in row-major order.
    ///
    /// ```
    /// use pourback_core::{NDArray, Order};
    ///
    /// assert_eq!(NDArray::full(7u8, &[3], Order::C)?, NDArray::from([7u8, 7, 7]));
    /// assert_eq!(NDArray::full([1, 2, 3, 4], &[2, 2], Order::F)?, NDArray::from([[1, 2], [3, 4]]));
    /// # Ok::<(), pourback_core::Error>(())
    /// ```
    pub fn full<'a>(fill: impl Into<CowArray<'a>>, shape: &[usize], order: Order) -> Result<Self> {
        match fill.into() {
            fill if fill.len() == 1 => fill.reshape(&[])?.broadcast_to(shape)?.copy(order),
            fill => fill.reshape(shape)?.copy(order),
        }
    }

    /// `len` evenly spaced values from `first` to `last`, both included.
    ///
    /// As in NumPy they are worked out in `f64`, and rounded down for an integer dtype.
    pub fn linspace(first: f64, last: f64, len: usize, dtype: DType) -> Result<Self> {
        let (distance, gaps) = (last - first, shape_len(&[len])?.saturating_sub(1).max(1) as f64);
        let step = distance / gaps;
        let mut values = memory::filled(len, 1, &Auto, &|range, slots| {
            // Counting in `i32` lets the conversion be vectorised.
            for start in range.clone().step_by(i32::MAX as usize) {
                let count = (range.end - start).min(i32::MAX as usize) as i32;
                let places = (0..count).map(move |offset| start as f64 + f64::from(offset));
                match step == 0.0 {
                    true => slots.extend(places.map(|place| place / gaps * distance + first)),
                    false => slots.extend(places.map(move |place| place * step + first)),
                }
            }
        })?;
        if let [_, .., end] = &mut values[..] {
            *end = last;
        }
        if dtype.is_integer() {
            crate::vectorized!(values.iter_mut().for_each(|value| *value = value.floor()));
        }
        Self::from_vec(values).cast(dtype)
    }

    #[inline]
    pub(crate) fn from_elements<T: Element>(values: Vec<T>) -> Self {
        let layout = Layout::vector(values.len());
        Self::new(T::DTYPE, Data::from(T::into_words(values)), layout)
    }
}

impl<'a> CowArray<'a> {
    /// An array over the caller's values, which are listed in `order`. They are not copied.
    pub fn from_slice<T: Number>(values: &'a [T], shape: &[usize], order: Order) -> Result<Self> {
        Self::from(values).reshape_in(shape, order)
    }
}

/// Makes an array of a number, a list or a string, as NumPy's `asarray` does. An array passes through.
///
/// Values are copied only if `dtype` differs from their own.
///
/// ```
/// use pourback_core::{DType, NDArray, force_array};
///
/// assert_eq!(force_array(2.5, None)?, NDArray::scalar(2.5));
/// assert_eq!(force_array(vec![vec![1, 2], vec![3, 4]], Some(DType::F32))?.shape(), [2, 2]);
/// assert!(force_array(vec![vec![1, 2], vec![3]], None).is_err());
/// # Ok::<(), pourback_core::Error>(())
/// ```
pub fn force_array<'a>(
    value: impl TryInto<CowArray<'a>, Error: Into<Error>>,
    dtype: Option<DType>,
) -> Result<CowArray<'a>> {
    let array = value.try_into().map_err(Into::into)?;
    match dtype {
        Some(dtype) => array.cast(dtype),
        None => Ok(array),
    }
}

impl<T: Number> From<T> for CowArray<'_> {
    fn from(value: T) -> Self {
        NDArray::scalar(value)
    }
}

impl<T: Number> From<Vec<T>> for CowArray<'_> {
    fn from(values: Vec<T>) -> Self {
        NDArray::from_vec(values)
    }
}

impl<T: Number, const N: usize> From<[T; N]> for CowArray<'_> {
    fn from(values: [T; N]) -> Self {
        NDArray::from_vec(values.into())
    }
}

impl<T: Number, const ROWS: usize, const COLUMNS: usize> From<[[T; COLUMNS]; ROWS]> for CowArray<'_> {
    fn from(rows: [[T; COLUMNS]; ROWS]) -> Self {
        Self::from(rows.as_flattened().to_vec()).reshape(&[ROWS, COLUMNS]).expect("the rows fill the shape")
    }
}

impl<'a, T: Number> From<&'a [T]> for CowArray<'a> {
    /// Borrows the values.
    fn from(values: &'a [T]) -> Self {
        Self::new(T::DTYPE, Word::wrap(Buffer::Borrowed(T::as_words(values))), Layout::vector(values.len()))
    }
}

impl<'a> From<&CowArray<'a>> for CowArray<'a> {
    fn from(array: &CowArray<'a>) -> Self {
        array.clone()
    }
}

impl<T: Number> TryFrom<Vec<Vec<T>>> for CowArray<'_> {
    type Error = Error;

    /// A matrix, if the rows are equally long.
    fn try_from(rows: Vec<Vec<T>>) -> Result<Self> {
        let width = rows.first().map_or(0, Vec::len);
        match rows.iter().find(|row| row.len() != width) {
            Some(odd) => Err(Error::Join(vec![width], vec![odd.len()])),
            None => Self::from(rows.concat()).reshape(&[rows.len(), width]),
        }
    }
}

impl TryFrom<&str> for CowArray<'_> {
    type Error = Error;

    /// A scalar.
    fn try_from(text: &str) -> Result<Self> {
        NDArray::from_strs([text])?.reshape(&[])
    }
}
