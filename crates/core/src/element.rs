//! The link between Rust types, dtype tags and storage.

use half::{bf16, f16};
use ndarray::{ArcArray, IxDyn};

use crate::{DType, Span};

pub(crate) type Storage<T> = ArcArray<T, IxDyn>;

/// A type that an [`NDArray`](crate::NDArray) can store. It cannot be implemented outside this crate.
pub trait Element: Copy + Default + Send + Sync + 'static {
    /// The dtype of an array made from this type.
    const DTYPE: DType;
    #[doc(hidden)]
    fn wrap(storage: Storage<Self>) -> Data;
    #[doc(hidden)]
    fn unwrap(data: &Data) -> Option<&Storage<Self>>;
    #[doc(hidden)]
    fn unwrap_mut(data: &mut Data) -> Option<&mut Storage<Self>>;
}

/// A boolean, integer or floating-point [`Element`].
pub trait Number: Element + PartialOrd {
    /// Converts as [`NDArray::cast`](crate::NDArray::cast) does.
    #[inline(always)]
    fn cast<T: Number>(self) -> T {
        T::narrow(self.widen())
    }
    #[doc(hidden)]
    fn widen(self) -> Wide;
    #[doc(hidden)]
    fn narrow(wide: Wide) -> Self;
}

/// Any number without loss. Casts pass through it, and the compiler folds the detour away.
#[derive(Clone, Copy)]
pub enum Wide {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

macro_rules! elements {
    ($($tag:ident $ty:ty),*) => {
        #[derive(Clone)]
        pub enum Data { $($tag(Storage<$ty>)),* }

        $(impl Element for $ty {
            const DTYPE: DType = DType::$tag;

            fn wrap(storage: Storage<Self>) -> Data {
                Data::$tag(storage)
            }
            fn unwrap(data: &Data) -> Option<&Storage<Self>> {
                if let Data::$tag(storage) = data { Some(storage) } else { None }
            }
            fn unwrap_mut(data: &mut Data) -> Option<&mut Storage<Self>> {
                if let Data::$tag(storage) = data { Some(storage) } else { None }
            }
        })*

        /// Evaluates `$body` with `$storage` bound to the typed array inside `$data`.
        macro_rules! with_storage {
            ($data:expr, $storage:ident => $body:expr) => {
                match $data { $($crate::element::Data::$tag($storage) => $body),* }
            };
        }
        pub(crate) use with_storage;
    };
}

elements!(
    Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
    F16 f16, BF16 bf16, F32 f32, F64 f64, Str Span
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
