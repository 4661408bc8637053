//! Graphs of tanks.

mod builder;
mod catalogue;
mod graph;
mod indexing;
mod parameters;
mod poured;
mod tube;
mod values;

pub use self::builder::GraphBuilder;
pub use self::catalogue::{TankInfo, tanks};
pub use self::graph::Graph;
pub use self::poured::{Poured, Residual};
pub use self::tube::Tube;
