use pourback_core::{DType, NDArray, Number, dispatch, simd};
use serde::{Deserialize, Serialize};

use super::shaped;
use crate::value::arrays;
use crate::{Back, Error, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Makes floats safe for a model: NaN becomes 0 and is marked in `missing`, and an infinity becomes the
/// largest finite value of its sign.
///
/// The estimate is NaN where `missing` says so or `target` is not finite. Nothing is kept.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct MakeFinite;

impl Tank for MakeFinite {
    fn ports(&self) -> Ports {
        Ports { tank: "make_finite", slots: &["a"], tubes: &["target", "missing"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "floats", DType::is_float)?;
        Ok(vec![inputs[0].clone(), inputs[0].with_dtype(DType::Bool)?])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::APPROXIMATE
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        dispatch!(float, a.dtype(), T => fill::<T>(a))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, missing) = (back.output(0)?, back.output(1)?);
        if target.shape() != missing.shape() {
            return Err(Error::slot("missing", Type::of(back.outputs[0]), Type::of(back.outputs[1])));
        }
        dispatch!(float, target.dtype(), T => unfill::<T>(target, missing))
    }
}

fn finite_range<T: Number>() -> (T, T) {
    let max = T::DTYPE.max_finite().unwrap_or(f64::MAX);
    ((-max).cast(), max.cast())
}

fn fill<T: Number>(a: &NDArray) -> Result<Values> {
    let (values, (min, max)) = (a.values::<T>()?, finite_range::<T>());
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    let finite = move |value: T| {
        let value = if is_nan(value) { T::default() } else { value };
        let value = if value < min { min } else { value };
        if value > max { max } else { value }
    };
    arrays([shaped(simd::map(&values, finite), a)?, shaped(simd::map(&values, is_nan), a)?])
}

fn unfill<T: Number>(target: &NDArray, missing: &NDArray) -> Result<Values> {
    let ((min, max), nan) = (finite_range::<T>(), f64::NAN.cast::<T>());
    let restore =
        move |value: T, missing: bool| if !missing & (value >= min) & (value <= max) { value } else { nan };
    arrays([shaped(simd::zip(&target.values()?, &missing.values()?, restore), target)?])
}
