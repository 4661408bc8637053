//! Tests of the public interface.

mod arrays;
mod casts;
mod create;
mod display;
mod large;
#[cfg(feature = "serde")]
mod numpy;
mod pipeline;
mod ragged;
