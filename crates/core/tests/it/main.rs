//! Tests of the public interface.

mod arrays;
mod casts;
mod create;
mod display;
mod formulas;
mod large;
mod masks;
#[cfg(feature = "serde")]
mod numpy;
mod pipeline;
mod ragged;

use pourback_core::{Backend, NDArray};

/// Runs tasks last to first, and asks for many.
struct Backwards;

impl Backend for Backwards {
    fn workers(&self) -> usize {
        7
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..tasks).rev().for_each(task);
    }
}

fn counting(shape: &[usize]) -> NDArray {
    NDArray::from_vec((0..shape.iter().product::<usize>() as i64).collect()).reshape(shape).unwrap()
}
