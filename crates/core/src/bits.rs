//! Arrays as raw bits, for code that stores or compares values without interpreting them.

use std::borrow::Cow;

use bytemuck::Pod;

use crate::buffer::{Data, Word, with_buffer};
use crate::copy::row_major;
use crate::layout::Layout;
use crate::{Auto, CowArray, DType, Error, NDArray, Result, memory};

impl NDArray {
    /// A vector of `len` elements whose bytes `fill` writes, laid out as by [`to_bytes`](Self::to_bytes).
    ///
    /// The bytes start as zeros. Any other byte is a `true`.
    pub fn from_bytes_with<E: From<Error>>(
        dtype: DType,
        len: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        fn filled<W: Pod, E: From<Error>>(
            len: usize,
            fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
        ) -> Result<Vec<W>, E> {
            let mut words = memory::zeroed(len)?;
            fill(bytemuck::cast_slice_mut(&mut words))?;
            Ok(words)
        }
        let data: Data<'_> = match (dtype, dtype.width()) {
            (DType::Str, _) => return Err(Error::Unsupported(dtype).into()),
            (DType::Bool, _) => {
                filled(len, fill)?.into_iter().map(|byte: u8| byte != 0).collect::<Vec<_>>().into()
            }
            (_, 1) => filled::<u8, E>(len, fill)?.into(),
            (_, 2) => filled::<u16, E>(len, fill)?.into(),
            (_, 4) => filled::<u32, E>(len, fill)?.into(),
            _ => filled::<u64, E>(len, fill)?.into(),
        };
        Ok(Self::new(dtype, data, Layout::vector(len)))
    }
}

impl CowArray<'_> {
    /// The elements' bytes in row-major order and this machine's byte order. Strings have none.
    pub fn to_bytes(&self) -> Result<Cow<'_, [u8]>> {
        fn bytes<W: Word>(words: Cow<'_, [W]>) -> Cow<'_, [u8]> {
            match words {
                Cow::Borrowed(words) => Cow::Borrowed(bytemuck::cast_slice(words)),
                Cow::Owned(words) => Cow::Owned(bytemuck::cast_slice(&words).to_vec()),
            }
        }
        if self.dtype() == DType::Str {
            return Err(Error::Unsupported(DType::Str));
        }
        Ok(with_buffer!(&self.0.data, buffer => bytes(row_major(buffer.as_slice(), &self.0.layout, &Auto)?)))
    }

    /// The same bits as another dtype of the same width. Only booleans are copied.
    pub fn reinterpret(&self, dtype: DType) -> Result<Self> {
        match (self.dtype(), dtype) {
            (from, to) if from == to => Ok(self.clone()),
            (DType::Str, _) | (_, DType::Str) => Err(Error::Unsupported(DType::Str)),
            (from, to) if from.width() != to.width() => Err(Error::WrongDType { expected: to, found: from }),
            (DType::Bool, _) | (_, DType::Bool) => self.cast(dtype),
            _ => Ok(self.clone().tagged(dtype)),
        }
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

fn as_integer(dtype: DType) -> DType {
    match dtype {
        DType::F16 | DType::BF16 => DType::I16,
        DType::F32 => DType::I32,
        DType::F64 => DType::I64,
        other => other.stored_as(),
    }
}
