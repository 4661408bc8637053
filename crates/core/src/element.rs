//! The link between Rust types, dtype tags and buffers.

use std::convert::identity;

use bytemuck::{NoUninit, Zeroable, cast_slice, cast_slice_mut, cast_vec};
use half::{bf16, f16};

use crate::buffer::Word;
use crate::{DType, Span};

/// A type that an [`NDArray`](crate::NDArray) can store. It cannot be implemented outside this crate.
pub trait Element: NoUninit + Zeroable + Default + Send + Sync {
    /// The dtype of an array made from this type.
    const DTYPE: DType;
    #[doc(hidden)]
    type Word: Word;
    #[doc(hidden)]
    fn as_words(values: &[Self]) -> &[Self::Word];
    #[doc(hidden)]
    fn into_words(values: Vec<Self>) -> Vec<Self::Word>;
    #[doc(hidden)]
    fn as_values(words: &[Self::Word]) -> &[Self];
    #[doc(hidden)]
    fn as_values_mut(words: &mut [Self::Word]) -> &mut [Self];
    #[doc(hidden)]
    fn into_values(words: Vec<Self::Word>) -> Vec<Self>;
    #[doc(hidden)]
    #[inline(always)]
    fn to_word(self) -> Self::Word {
        Self::as_words(&[self])[0]
    }
}

macro_rules! elements {
    ($slice:ident, $slice_mut:ident, $vec:ident: $($tag:ident $ty:ty => $word:ty),*) => {$(
        impl Element for $ty {
            const DTYPE: DType = DType::$tag;
            type Word = $word;

            #[inline]
            fn as_words(values: &[Self]) -> &[$word] {
                $slice(values)
            }
            #[inline]
            fn into_words(values: Vec<Self>) -> Vec<$word> {
                $vec(values)
            }
            #[inline]
            fn as_values(words: &[$word]) -> &[Self] {
                $slice(words)
            }
            #[inline]
            fn as_values_mut(words: &mut [$word]) -> &mut [Self] {
                $slice_mut(words)
            }
            #[inline]
            fn into_values(words: Vec<$word>) -> Vec<Self> {
                $vec(words)
            }
        }
    )*};
}

elements!(identity, identity, identity: Bool bool => bool, Str Span => Span);
elements!(
    cast_slice, cast_slice_mut, cast_vec:
    I8 i8 => u8, I16 i16 => u16, I32 i32 => u32, I64 i64 => u64,
    U8 u8 => u8, U16 u16 => u16, U32 u32 => u32, U64 u64 => u64,
    F16 f16 => u16, BF16 bf16 => u16, F32 f32 => u32, F64 f64 => u64
);

/// Evaluates an expression with `T` standing for the Rust type of a dtype.
///
/// The first argument names the family of types: `float`, `integer`, `number` (both, and `bool`) or a
/// list such as `[F32 f32, F64 f64]`. The expression gives a `Result`; other dtypes give an error.
///
/// ```
/// use pourback_core::{DType, Result, dispatch};
///
/// let bits = |dtype: DType| -> Result<u32> { dispatch!(integer, dtype, T => Ok(T::BITS)) };
/// assert_eq!(bits(DType::I16), Ok(16));
/// assert!(bits(DType::F32).is_err());
/// ```
#[macro_export]
macro_rules! dispatch {
    (float, $($rest:tt)*) => {
        $crate::dispatch!([F16 $crate::f16, BF16 $crate::bf16, F32 f32, F64 f64], $($rest)*)
    };
    (integer, $($rest:tt)*) => {
        $crate::dispatch!([I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64], $($rest)*)
    };
    (number, $($rest:tt)*) => {
        $crate::dispatch!([
            Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
            F16 $crate::f16, BF16 $crate::bf16, F32 f32, F64 f64
        ], $($rest)*)
    };
    ([$($tag:ident $ty:ty),*], $dtype:expr, $T:ident => $body:expr) => {
        match $dtype {
            $($crate::DType::$tag => { type $T = $ty; $body })*
            other => Err($crate::Error::Unsupported(other).into()),
        }
    };
}
