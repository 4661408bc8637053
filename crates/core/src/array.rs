use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayD, ArrayViewD, IxDyn};

use crate::element::{Data, Storage, with_storage};
use crate::{DType, Element, Error, Number, Result, SharedText, TimeUnit, dispatch};

/// The most axes that an array may have.
pub const MAX_RANK: usize = 32;

/// An n-dimensional array whose [`DType`] is known at run time.
///
/// Clones and slices share their values, which are copied on write. Equality is of bits: dtype, shape,
/// the sign of zero and NaN payloads all count.
#[derive(Clone)]
pub struct NDArray(
    // One pointer, because graphs move arrays far more often than they make them.
    pub(crate) Arc<Inner>,
);

#[derive(Clone)]
pub(crate) struct Inner {
    pub dtype: DType,
    pub data: Data,
    /// What the spans of a string array point into.
    pub text: Option<SharedText>,
}

impl NDArray {
    /// An array of rank 1.
    pub fn from_vec<T: Number>(values: Vec<T>) -> Self {
        Self::from_storage(vector(values))
    }

    /// An array of rank 0.
    pub fn scalar<T: Number>(value: T) -> Self {
        Self::from_storage(Storage::from_elem(IxDyn(&[]), value))
    }

    /// Datetimes, as an array of rank 1.
    pub fn from_ticks(ticks: Vec<i64>, unit: TimeUnit) -> Self {
        Self::from_vec(ticks).tagged(DType::DateTime(unit))
    }

    /// Zeros, `false`, empty strings or the start of 1970.
    pub fn zeros(dtype: DType, shape: &[usize]) -> Result<Self> {
        let len = shape.iter().product();
        match dtype {
            DType::Str => Self::from_strs(std::iter::repeat_n("", len)),
            DType::DateTime(unit) => Ok(Self::from_ticks(vec![0; len], unit)),
            _ => dispatch!(number, dtype, T => Ok(Self::from_vec(vec![T::default(); len]))),
        }?
        .reshape(shape)
    }

    pub(crate) fn from_storage<T: Element>(storage: Storage<T>) -> Self {
        Self(Arc::new(Inner { dtype: T::DTYPE, data: T::wrap(storage), text: None }))
    }

    /// The same storage under a dtype that is stored the same way.
    pub(crate) fn tagged(mut self, dtype: DType) -> Self {
        if self.dtype() != dtype {
            self.inner_mut().dtype = dtype;
        }
        self
    }

    pub(crate) fn inner_mut(&mut self) -> &mut Inner {
        Arc::make_mut(&mut self.0)
    }

    /// Other values of the same dtype, drawn from this array.
    pub(crate) fn with_storage<T: Element>(&self, storage: Storage<T>) -> Self {
        Self(Arc::new(Inner { dtype: self.0.dtype, data: T::wrap(storage), text: self.0.text.clone() }))
    }

    /// The element type.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        with_storage!(&self.0.data, storage => storage.shape())
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether some axis has an extent of zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements in row-major order, borrowed if they lie that way. Datetimes are read as `i64`.
    pub fn values<T: Element>(&self) -> Result<Cow<'_, [T]>> {
        self.storage().map(row_major)
    }

    /// The elements in row-major order, to change. Shared or strided values are copied first.
    pub fn values_mut<T: Number>(&mut self) -> Result<&mut [T]> {
        let wrong = Error::WrongDType { expected: T::DTYPE, found: self.dtype() };
        let storage = T::unwrap_mut(&mut self.inner_mut().data).ok_or(wrong)?;
        if !storage.is_standard_layout() {
            *storage = storage.as_standard_layout().into_owned().into_shared();
        }
        Ok(storage.as_slice_mut().expect("the layout was just made standard"))
    }

    /// A typed `ndarray` view, without a copy.
    pub fn view<T: Number>(&self) -> Result<ArrayViewD<'_, T>> {
        self.storage().map(|storage| storage.view())
    }

    pub(crate) fn storage<T: Element>(&self) -> Result<&Storage<T>> {
        match T::unwrap(&self.0.data) {
            Some(storage) => Ok(storage),
            None => Err(Error::WrongDType { expected: T::DTYPE, found: self.dtype() }),
        }
    }
}

pub(crate) fn vector<T>(values: Vec<T>) -> Storage<T> {
    // Working out the strides is much cheaper while the rank is known.
    ndarray::ArcArray1::from_vec(values).into_dyn()
}

pub(crate) fn row_major<T: Element>(storage: &Storage<T>) -> Cow<'_, [T]> {
    storage.as_slice().map_or_else(|| storage.iter().copied().collect(), Cow::Borrowed)
}

impl<T: Number> TryFrom<ArrayD<T>> for NDArray {
    type Error = Error;

    /// Takes the array over without a copy, whatever its layout.
    fn try_from(array: ArrayD<T>) -> Result<Self> {
        if array.ndim() > MAX_RANK {
            return Err(Error::Rank(array.ndim()));
        }
        Ok(Self::from_storage(array.into_shared()))
    }
}

impl PartialEq for NDArray {
    fn eq(&self, other: &Self) -> bool {
        self.dtype() == other.dtype()
            && self.shape() == other.shape()
            && match (self.strings(), other.strings()) {
                (Ok(ours), Ok(theirs)) => ours.iter().eq(theirs.iter()),
                _ => self.to_bytes() == other.to_bytes(),
            }
    }
}

impl Eq for NDArray {}

impl fmt::Debug for NDArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} ", self.dtype(), self.shape())?;
        match self.strings() {
            Ok(strings) => f.debug_list().entries(strings.iter()).finish(),
            Err(_) => with_storage!(&self.0.data, storage => f.debug_list().entries(storage).finish()),
        }
    }
}
