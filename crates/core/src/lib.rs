//! An n-dimensional array whose element type is known at run time, with NumPy's behaviour.
//!
//! ```
//! use pourback_core::{DType, NDArray, s};
//!
//! let matrix = NDArray::from([[1, 2, 3], [4, 5, 6]]);
//! let corners = matrix.slice(s![..;-1, ..;2])?.cast(DType::F32)?;
//! assert_eq!(*corners.values::<f32>()?, [4.0, 6.0, 1.0, 3.0]);
//! assert_eq!(corners.to_string(), "[[4.0 6.0]\n [1.0 3.0]]");
//! # Ok::<(), pourback_core::Error>(())
//! ```
//!
//! Large copies, casts, takes and joins run on every core. Each has a twin, such as
//! [`cast_on`](NDArray::cast_on), that runs on a [`Backend`] of your choice. This crate does no I/O.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `rayon` (default) | Threads |
//! | `ndarray`, `nalgebra` | Conversions to and from those crates |
//! | `serde` | Arrays in formats such as JSON |

mod array;
mod backend;
mod bits;
mod buffer;
pub mod calendar;
mod cast;
mod columns;
mod copy;
mod create;
mod display;
mod draws;
mod dtype;
mod element;
mod encoding;
mod error;
pub mod formula;
mod join;
mod layout;
mod mask;
pub mod memory;
mod ndindex;
mod number;
mod pipeline;
mod put;
mod ragged;
#[cfg(feature = "serde")]
mod serialize;
mod shape;
pub mod simd;
mod slice;
mod strings;
mod take;
mod tiles;
mod time;
mod truncate;
#[cfg(feature = "nalgebra")]
mod with_nalgebra;
#[cfg(feature = "ndarray")]
mod with_ndarray;

pub use array::{CowArray, NDArray};
#[cfg(feature = "rayon")]
pub use backend::Threads;
pub use backend::{Auto, Backend, Serial, for_each, try_map};
pub use create::force_array;
pub use draws::Draws;
pub use dtype::DType;
pub use element::Element;
pub use encoding::{CodeUnit, Encoding};
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use layout::{MAX_RANK, Order, axis_of, shape_len};
pub use mask::Mask;
pub use ndindex::{Index, ndindex};
pub use number::Number;
pub use pipeline::pipeline;
pub use ragged::{AnyArray, Ragged, check_row_splits};
pub use shape::{broadcast_shapes, rolled_axes};
pub use slice::Slice;
pub use strings::{SharedText, Span, Strings, StringsBuilder, string_from_utf8};
pub use take::OutOfRange;
pub use time::{NAT, TimeUnit};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/arrays.md")]
struct Manual;
