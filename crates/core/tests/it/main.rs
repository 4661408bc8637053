//! Tests of the public interface.

mod arrays;
mod casts;
mod pipeline;
