use documented::Documented;
use pourback_core::memory::{mapped, zipped};
use pourback_core::{Backend, DType, NDArray, Number, dispatch};

use super::shaped;
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Makes floats safe for a model: NaN becomes 0 and is marked in `missing`, and an infinity becomes the
/// largest finite value of its sign.
///
/// The estimate is NaN where `missing` says so or `target` is not finite. Nothing is kept.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct MakeFinite;

impl Tank for MakeFinite {
    fn name(&self) -> &str {
        "make_finite"
    }

    fn ports(&self) -> Ports {
        Ports::default().tubes(["target", "missing"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "floats", DType::is_float)?;
        Ok(vec![inputs[0].clone(), inputs[0].with_dtype(DType::Bool)?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Approximate, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.dense(0)?;
        dispatch!(float, a.dtype(), T => fill::<T>(&a, forth.backend))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, missing) = (back.output(0)?, back.output(1)?);
        if target.shape() != missing.shape() {
            return Err(Error::slot("missing", Type::of(back.outputs[0]), Type::of(back.outputs[1])));
        }
        dispatch!(float, target.dtype(), T => unfill::<T>(target, missing, back.backend))
    }
}

fn finite_range<T: Number>() -> (T, T) {
    let max = T::DTYPE.max_finite().unwrap_or(f64::MAX);
    ((-max).convert(), max.convert())
}

fn fill<T: Number>(a: &NDArray, backend: &dyn Backend) -> Result<Values> {
    let (values, (min, max)) = (a.values::<T>()?, finite_range::<T>());
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    let finite = move |value: T| {
        let value = if is_nan(value) { T::default() } else { value };
        let value = if value < min { min } else { value };
        if value > max { max } else { value }
    };
    arrays([shaped(mapped(&values, backend, finite)?, a)?, shaped(mapped(&values, backend, is_nan)?, a)?])
}

fn unfill<T: Number>(target: &NDArray, missing: &NDArray, backend: &dyn Backend) -> Result<Values> {
    let ((min, max), nan) = (finite_range::<T>(), f64::NAN.convert::<T>());
    // Comparing floats of 16 bits branches on their signs.
    let is_finite = move |value: T| {
        if size_of::<T>() == 2 { value.convert::<f32>().is_finite() } else { (value >= min) & (value <= max) }
    };
    let restore = move |value: T, missing: bool| if !missing & is_finite(value) { value } else { nan };
    arrays([shaped(zipped(&target.values()?, &missing.values()?, backend, restore)?, target)?])
}
