use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, NDArray, memory, simd};
use serde::{Deserialize, Serialize};

use super::shaped;
use crate::spelling::{Decimal, floats};
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// The `f64` nearest to `digits` × 10<sup>−`scale`</sup>, or NaN for the least `i64`.
///
/// `scale` is one `i16` for all, or one for each. It is kept, and the estimate rounds to it: so `43.2`
/// survives a trip through `f32`. Without it, the estimate rounds to `precision`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct DecimalToFloat {
    /// How a decoded number is rounded.
    pub precision: Precision,
}

/// How much of a number is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// At most this many decimals.
    Decimals(i16),
    /// At most this many decimals after the first digit, as in scientific notation.
    MantissaDecimals(u8),
}

impl DecimalToFloat {
    /// A tank that decodes to `decimals` decimals.
    pub fn with_decimals(decimals: i16) -> Self {
        Self { precision: Precision::Decimals(decimals) }
    }

    fn decode(&self, target: &NDArray, scale_rank: usize) -> Result<Values> {
        let floats = target.values::<f64>()?;
        let decimals = if let Precision::Decimals(decimals) = self.precision { decimals } else { 0 };
        let (mut digits, mut scale) = (floats::round(&floats, &[decimals]), vec![decimals]);
        let long = (1u64 << 52) as f64 / 10f64.powi(decimals.into());
        let are_final = self.precision == Precision::Decimals(decimals)
            && simd::fold(&floats, 0, move |any, float| any | u64::from(float.abs() >= long)) == 0;
        let doubtful = if are_final { &[][..] } else { &floats };
        for (row, (digits, &float)) in digits.iter_mut().zip(doubtful).enumerate() {
            let float = float.clamp(f64::MIN, f64::MAX);
            let own = match self.precision {
                _ if float.is_nan() => continue,
                Precision::MantissaDecimals(decimals) => Decimal::with_mantissa(float, decimals),
                // So many digits would be noise, or overflow.
                _ if digits.unsigned_abs() >= 1 << 53 => Decimal::nearest(float, decimals),
                _ => continue,
            };
            scale.resize(floats.len(), decimals);
            (*digits, scale[row]) = (own.digits, own.scale);
        }
        let scale = if scale.len() == 1 {
            NDArray::from_vec(scale).reshape(&vec![1; scale_rank])?
        } else {
            shaped(scale, target)?
        };
        arrays([shaped(digits, target)?, scale])
    }
}

/// `convert` of all the values, or of parts side by side if there are many.
fn in_parts<A: Sync, B: Copy + Send>(
    values: &[A],
    scale: &[i16],
    backend: &dyn Backend,
    convert: fn(&[A], &[i16]) -> Vec<B>,
) -> Result<Vec<B>> {
    const PART: usize = 1 << 11;
    if backend.workers() == 1 || values.len() < 32 * PART {
        return Ok(convert(values, scale));
    }
    Ok(memory::filled(values.len(), 1, backend, &|range, slots| {
        for part in range.clone().step_by(PART).map(|start| start..range.end.min(start + PART)) {
            slots.copy(&convert(&values[part.clone()], if scale.len() == 1 { scale } else { &scale[part] }));
        }
    })?)
}

/// A scale is one for all, or one for each.
pub(super) fn check_scale(scale: &NDArray, of: &NDArray) -> Result<()> {
    if scale.len() == 1 || scale.shape() == of.shape() {
        return Ok(());
    }
    Err(Error::slot("scale", format!("one value or shape {:?}", of.shape()), format!("{:?}", scale.shape())))
}

impl Tank for DecimalToFloat {
    fn name(&self) -> &str {
        "decimal_to_float"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["digits", "scale"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("digits", "i64", |dtype| dtype == DType::I64)?;
        inputs[1].require("scale", "i16", |dtype| dtype == DType::I16)?;
        Ok(vec![inputs[0].with_dtype(DType::F64)?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Approximate, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (digits, scale) = (forth.input(0)?, forth.input(1)?);
        check_scale(scale, digits)?;
        forth.kept.push(scale.clone());
        arrays([shaped(
            in_parts(&digits.values()?, &scale.values()?, forth.backend, floats::nearest)?,
            digits,
        )?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let target = back.output(0)?.cast(DType::F64)?;
        let scale = match back.kept {
            Some([scale]) => scale,
            Some(_) => return Err(Error::WrongResidual),
            None => return self.decode(&target, back.input_type(1)?.1.len()),
        };
        check_scale(scale, &target)?;
        let digits = in_parts(&target.values()?, &scale.values()?, back.backend, floats::round)?;
        arrays([shaped(digits, &target)?, scale.clone()])
    }
}
