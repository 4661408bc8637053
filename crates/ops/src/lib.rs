//! Reversible operations on arrays ([`tanks`]), graphs of them that run both ways, and what is fitted to make such
//! graphs: [`transforms`] for arrays, and [`fit`] for the cells of a table.
//!
//! ```
//! use pourback_ops::arrays::{DType, NDArray};
//! use pourback_ops::{GraphBuilder, Type};
//!
//! let builder = GraphBuilder::default();
//! let x = builder.funnel("x", Type::rows(DType::F64, [2]));
//! let (mean, std) = (NDArray::from([0.3, 5.0]), NDArray::from([0.7, 2.0]));
//! ((x - mean) / std).cast(DType::F32).tap("y");
//! let graph = builder.build()?;
//!
//! let batch = NDArray::from([[0.1, -0.0], [f64::NAN, 1e300]]);
//! let poured = graph.pour(&batch)?;
//! assert_eq!(poured.taps["y"].get::<f32>(&[0, 1])?, -2.5);
//! assert_eq!(graph.pump(&poured.taps, &poured.residual)?["x"], batch);
//! # Ok::<(), pourback_ops::Error>(())
//! ```
//!
//! This crate reads and writes no files, and compresses nothing.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `rayon` (default) | Threads |
//! | `nalgebra` (default) | PCA, and the inverse of a `linear` tank's matrix |

mod catalogue;
pub mod conformance;
mod contract;
mod corrections;
mod custom;
mod demonstration;
mod element_wise;
mod error;
mod extents;
pub mod fit;
mod graph;
mod interner;
pub mod json;
mod kernels;
mod positions;
mod registry;
pub mod spelling;
mod tank;
pub mod tanks;
pub mod transforms;
mod types;
mod value;

pub use contract::{Back, Fidelity, Forth, Kept, MAX_PORTS, Operand, Ports, Role, WayBack};
pub use custom::Custom;
pub use element_wise::{ElementWise, Inverse};
pub use error::{Error, Result};
pub(crate) use graph::Holding;
pub use graph::{Ends, Feed, Graph, GraphBuilder, Input, Key, Known, Plug, Poured, Tube};
/// The crate `pourback-core`, whose types this one takes and gives.
pub use pourback_core as arrays;
pub use pourback_text as text;
pub use registry::{Entry, Example, Registry};
pub use tank::{AnyTank, Tank};
pub use types::{Extent, Type};
pub use value::{Value, Values};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/graphs.md")]
struct Manual;
