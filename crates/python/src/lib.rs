//! The compiled part of the Python package. It converts arguments and results, and holds no logic of its own.

mod arrays;
mod error;
mod files;
mod graphs;
mod job;
mod tables;
mod text;

use std::ffi::OsString;

use pyo3::prelude::*;

// As in the command: each column of a block takes dozens of short-lived arrays.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `pourback` command, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| pourback_cli::main(arguments))
}

#[pymodule]
mod _pourback {
    #[pymodule_export]
    use super::files::{Ragged, read, write};
    #[pymodule_export]
    use super::graphs::{Graph, GraphBuilder, Poured, Residual, TankInfo, Tube, tanks};
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::tables::{Fit, FitState, Frame, PouredTable, Shards, TextFolder, Transformer, pour};
    #[pymodule_export]
    use super::text::{Encoded, Tokenizer, Windows};
}
