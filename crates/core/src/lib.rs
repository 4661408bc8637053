//! An n-dimensional array whose element type is known at run time, and backends that run work on it.
//!
//! ```
//! use pourback_core::{DType, NDArray};
//!
//! let matrix = NDArray::from_vec(vec![1i32, 2, 3, 4, 5, 6]).reshape(&[2, 3])?;
//! let last_column = matrix.slice_axis(1, 2..3)?.cast(DType::F32)?;
//! assert_eq!(last_column.shape(), [2, 1]);
//! assert_eq!(*last_column.values::<f32>()?, [3.0, 6.0]);
//! # Ok::<(), pourback_core::Error>(())
//! ```
//!
//! This crate does no I/O.

mod array;
mod backend;
mod bits;
mod cast;
mod columns;
mod dtype;
mod element;
mod error;
mod pipeline;
#[cfg(feature = "serde")]
mod serialize;
mod shape;
pub mod simd;
mod strings;

pub use array::{MAX_RANK, NDArray};
#[cfg(feature = "rayon")]
pub use backend::Threads;
pub use backend::{Backend, Serial};
pub use dtype::{DType, NAT, TimeUnit};
pub use element::{Element, Number};
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use pipeline::pipeline;
pub use shape::broadcast_shapes;
pub use strings::{SharedText, Span, Strings, StringsBuilder};
