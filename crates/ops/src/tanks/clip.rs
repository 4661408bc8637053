use pourback_core::{DType, NDArray, simd};
use serde::{Deserialize, Serialize};

use super::shaped;
use crate::value::arrays;
use crate::{Back, Error, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Limits floats to a range, and leaves NaN alone. The estimate limits them too.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Clip {
    /// The least output, which must be finite.
    pub min: f64,
    /// The greatest output, which must be finite.
    pub max: f64,
}

impl Clip {
    /// Limits an array of floats, outside any graph.
    pub fn apply(&self, a: &NDArray) -> Result<NDArray> {
        let Self { min, max } = *self;
        let limit = move |value: f64| {
            let raised = if value < min { min } else { value };
            if raised > max { max } else { raised }
        };
        Ok(shaped(simd::map(&a.cast(DType::F64)?.values()?, limit), a)?.cast(a.dtype())?)
    }
}

impl Tank for Clip {
    fn ports(&self) -> Ports {
        Ports { tank: "clip", slots: &["a"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "floats", DType::is_float)?;
        if !(self.min.is_finite() && self.max.is_finite() && self.min <= self.max) {
            return Err(Error::Parameter(format!("{} to {} is not a finite range", self.min, self.max)));
        }
        Ok(vec![inputs[0].clone()])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::APPROXIMATE
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        arrays([self.apply(forth.input(0)?)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([self.apply(back.output(0)?)?.cast(back.input_types[0].array()?.0)?])
    }
}
