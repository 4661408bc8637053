//! Reversible operations on arrays ([`tanks`]), graphs of them that run both ways, and the fitting that
//! turns a table's column into such a graph ([`fit`]).
//!
//! ```
//! use pourback_core::{DType, NDArray};
//! use pourback_ops::tanks::{Arithmetic, Cast};
//! use pourback_ops::{GraphBuilder, Type, Value};
//!
//! let mut builder = GraphBuilder::default();
//! let x = builder.funnel("x", Type::vector(DType::F64));
//! let mean = builder.constant(NDArray::scalar(0.3));
//! let [centered] = builder.add("center", Arithmetic::Sub, &[x, mean])?;
//! let [narrow] = builder.add("narrow", Cast::to(DType::F32), &[centered])?;
//! builder.tap("y", narrow);
//! let graph = builder.build()?;
//!
//! let input = vec![Value::from(NDArray::from_vec(vec![0.1, -0.0, f64::NAN, 1e300]))];
//! let poured = graph.pour(input.clone())?;
//! assert_eq!(graph.pump(poured.taps, &poured.residual)?, input);
//! # Ok::<(), pourback_ops::Error>(())
//! ```
//!
//! This crate does no I/O and no compression.

mod error;
pub mod fit;
mod graph;
mod interner;
mod positions;
pub mod spelling;
mod tank;
pub mod tanks;
mod value;

pub use error::{Error, Result};
pub use graph::{Graph, GraphBuilder, Poured, Tube};
pub use tank::{AnyTank, Back, Fidelity, Forth, Kept, Operand, Ports, Role, Tank, WayBack};
pub use value::{Type, Value, Values};
