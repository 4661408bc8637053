//! Arrays as the columns of a Parquet or Arrow file.
//!
//! The first axis is the rows. Each further axis is a list of fixed size, and a ragged one is a list. Rows
//! may be null; a null datetime is [`NAT`](pourback_core::NAT). Dictionaries are read as their values.

mod from_columns;
mod ipc;
mod nesting;
mod parquet;
mod schema;
pub mod table;
mod to_columns;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_schema::{DataType, TimeUnit};
use bytes::Bytes;
use pourback_core::{Backend, DType, NDArray};

pub use self::ipc::Ipc;
pub use self::parquet::Parquet;
use crate::{Abilities, Result, Source};

const ABILITIES: Abilities = Abilities {
    dtypes: |dtype| data_type(dtype).is_some(),
    many: true,
    ragged: true,
    binary: true,
    nulls: true,
    metadata_bytes: i32::MAX as usize / 2,
    ..Abilities::PLAIN
};

/// Arrow's type for a dtype, without a time zone.
fn data_type(dtype: DType) -> Option<DataType> {
    use pourback_core::TimeUnit::{Day, Microsecond, Millisecond, Nanosecond, Second};
    Some(match dtype {
        DType::Bool => DataType::Boolean,
        DType::I8 => DataType::Int8,
        DType::I16 => DataType::Int16,
        DType::I32 => DataType::Int32,
        DType::I64 => DataType::Int64,
        DType::U8 => DataType::UInt8,
        DType::U16 => DataType::UInt16,
        DType::U32 => DataType::UInt32,
        DType::U64 => DataType::UInt64,
        DType::F16 => DataType::Float16,
        DType::F32 => DataType::Float32,
        DType::F64 => DataType::Float64,
        DType::Str => DataType::LargeUtf8,
        DType::DateTime(Day) => DataType::Date32,
        DType::DateTime(Second) => DataType::Timestamp(TimeUnit::Second, None),
        DType::DateTime(Millisecond) => DataType::Timestamp(TimeUnit::Millisecond, None),
        DType::DateTime(Microsecond) => DataType::Timestamp(TimeUnit::Microsecond, None),
        DType::DateTime(Nanosecond) => DataType::Timestamp(TimeUnit::Nanosecond, None),
        DType::BF16 | DType::DateTime(_) => return None,
    })
}

/// The inverse of [`data_type`], whatever the time zone.
fn dtype_for(own: &DataType) -> Option<DType> {
    let without_zone =
        if let DataType::Timestamp(unit, _) = own { &DataType::Timestamp(*unit, None) } else { own };
    DType::ALL.into_iter().find(|&dtype| data_type(dtype).as_ref() == Some(without_zone))
}

/// The bytes of a contiguous array of numbers, without a copy.
fn shared_bytes(array: NDArray) -> Bytes {
    struct Owner(NDArray);
    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            match self.0.to_bytes() {
                Ok(std::borrow::Cow::Borrowed(bytes)) => bytes,
                _ => unreachable!("the array is contiguous, and holds no strings"),
            }
        }
    }
    Bytes::from_owner(Owner(array))
}

fn load(source: &Source, backend: &dyn Backend) -> Result<Bytes> {
    NDArray::from_bytes_with(DType::U8, source.len() as usize, |room| source.fill(0, room, backend))
        .map(shared_bytes)
}

/// Runs a decoder on `what`, which starts at `offset`.
fn decode<T, E: Display>(
    source: &Source,
    offset: u64,
    what: &str,
    decoder: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    guarded(decoder)
        .map_err(|cause| source.error(offset, format!("{what} is damaged or not supported ({cause})")))
}

/// Some damage makes the Arrow crates panic, so all their work on a file's contents goes through here.
fn guarded<T, E: Display>(work: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| "its description makes no sense")?
        .map_err(|cause| cause.to_string())
}
