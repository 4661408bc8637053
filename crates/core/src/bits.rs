//! Arrays as raw bits, for code that stores or compares values without interpreting them.

use std::borrow::Cow;

use bytemuck::{NoUninit, Pod};

use crate::{DType, Error, NDArray, Number, Result, dispatch};

impl NDArray {
    /// The elements' bytes in row-major order and this machine's byte order. Strings have none.
    pub fn to_bytes(&self) -> Result<Cow<'_, [u8]>> {
        fn bytes<T: NoUninit>(values: Cow<'_, [T]>) -> Cow<'_, [u8]> {
            match values {
                Cow::Borrowed(values) => Cow::Borrowed(bytemuck::cast_slice(values)),
                Cow::Owned(values) => Cow::Owned(bytemuck::cast_slice(&values).to_vec()),
            }
        }
        dispatch!(number, stored_as(self.dtype()), T => Ok(bytes(self.values::<T>()?)))
    }

    /// An array of `len` elements whose bytes `fill` writes, laid out as by [`to_bytes`](Self::to_bytes).
    pub fn from_bytes_with<E: From<Error>>(
        dtype: DType,
        len: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        fn filled<T: Pod, E>(len: usize, fill: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Result<Vec<T>, E> {
            let mut values = bytemuck::zeroed_vec(len);
            fill(bytemuck::cast_slice_mut(&mut values))?;
            Ok(values)
        }
        let array: Result<Self, E> = match stored_as(dtype) {
            DType::Bool => Ok(Self::from_vec(filled(len, fill)?.into_iter().map(u8::cast::<bool>).collect())),
            float if float.is_float() => {
                dispatch!(float, float, T => filled::<T, E>(len, fill).map(Self::from_vec))
            }
            other => dispatch!(integer, other, T => filled::<T, E>(len, fill).map(Self::from_vec)),
        };
        Ok(array?.tagged(dtype))
    }

    /// The same bits as another dtype of the same width.
    pub fn reinterpret(&self, dtype: DType) -> Result<Self> {
        if stored_as(self.dtype()) == stored_as(dtype) {
            return Ok(self.clone().tagged(dtype));
        }
        if self.dtype().width() != dtype.width() {
            return Err(Error::WrongDType { expected: dtype, found: self.dtype() });
        }
        let copy = |bytes: &mut [u8]| self.to_bytes().map(|source| bytes.copy_from_slice(&source));
        Self::from_bytes_with(dtype, self.len(), copy)?.reshape(self.shape())
    }

    /// Each element as an `i64`: integers by value (a `u64` wraps), and floats by their bits.
    pub fn to_words(&self) -> Result<Self> {
        self.reinterpret(as_integer(self.dtype()))?.cast(DType::I64)
    }

    /// The inverse of [`to_words`](Self::to_words).
    pub fn from_words(words: &Self, dtype: DType) -> Result<Self> {
        words.cast(as_integer(dtype))?.reinterpret(dtype)
    }
}

fn stored_as(dtype: DType) -> DType {
    if let DType::DateTime(_) = dtype { DType::I64 } else { dtype }
}

fn as_integer(dtype: DType) -> DType {
    match dtype {
        DType::F16 | DType::BF16 => DType::I16,
        DType::F32 => DType::I32,
        DType::F64 => DType::I64,
        other => stored_as(other),
    }
}
