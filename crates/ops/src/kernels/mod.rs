//! The loops behind tanks. None gives other bits on another backend or CPU.

pub(crate) mod argsort;
#[cfg(feature = "nalgebra")]
pub(crate) mod decompose;
pub(crate) mod fold;
pub(crate) mod lookup;
pub(crate) mod maths;
pub(crate) mod matmul;
