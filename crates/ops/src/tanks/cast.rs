use pourback_core::DType;
use serde::{Deserialize, Serialize};

use crate::value::arrays;
use crate::{Back, Error, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Converts numbers as [`NDArray::cast`](pourback_core::NDArray::cast) does. The estimate converts them back.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Cast {
    dtype: DType,
}

impl Cast {
    /// A cast to `dtype`.
    pub fn to(dtype: DType) -> Self {
        Self { dtype }
    }
}

impl Tank for Cast {
    fn ports(&self) -> Ports {
        Ports { tank: "cast", slots: &["a"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "numbers", DType::is_number)?;
        if !self.dtype.is_number() {
            return Err(Error::Parameter(format!("numbers cannot be cast to {}", self.dtype)));
        }
        Ok(vec![inputs[0].with_dtype(self.dtype)?])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::APPROXIMATE
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        arrays([forth.input(0)?.cast(self.dtype)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([back.output(0)?.cast(back.input_types[0].array()?.0)?])
    }
}
