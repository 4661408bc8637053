use pourback_core::{DType, simd};
use serde::{Deserialize, Serialize};

use super::shaped;
use crate::value::arrays;
use crate::{Back, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack};

/// Whether each number is NaN, which no integer is.
///
/// The input passes through, so it costs nothing if another branch restores it, and is stored otherwise.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct IsNan;

impl Tank for IsNan {
    fn ports(&self) -> Ports {
        Ports { tank: "isnan", slots: &["a"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "numbers", DType::is_number)?;
        Ok(vec![inputs[0].with_dtype(DType::Bool)?])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack { roles: &[Role::Passed], fidelity: Fidelity::Exact }
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        arrays([shaped(simd::map(&a.cast(DType::F64)?.values()?, f64::is_nan), a)?])
    }

    fn estimate(&self, _: Back<'_>) -> Result<Values> {
        arrays([])
    }
}
