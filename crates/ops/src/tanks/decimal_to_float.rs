use pourback_core::{DType, NDArray, simd, vectorized};
use serde::{Deserialize, Serialize};

use super::{float_small, round_small, shaped};
use crate::spelling::{Decimal, NO_NUMBER, exact_power_of_ten};
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack};

/// The `f64` nearest to `digits` × 10<sup>−`scale`</sup>, or NaN for [`NO_NUMBER`].
///
/// `scale` is one `i16` for all, or one for each. It is kept, and the estimate rounds to it: so `43.2`
/// survives a trip through `f32`. Without it, the estimate rounds to `decimals`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct DecimalToFloat {
    /// How many decimals a decoded number has at most.
    pub decimals: i16,
}

impl DecimalToFloat {
    pub(crate) fn floats(digits: &[i64], scale: &[i16]) -> Vec<f64> {
        let exactly =
            |digits, scale| if digits == NO_NUMBER { f64::NAN } else { Decimal { digits, scale }.to_f64() };
        let &[scale] = scale else { return simd::zip(digits, scale, exactly) };
        // Both operands are exact, so the one division rounds correctly.
        let quickly = exact_power_of_ten(scale).and_then(|power| {
            try_map(digits, move |digits| {
                if digits == NO_NUMBER {
                    Some(f64::NAN)
                } else {
                    float_small(digits).map(|float| float / power)
                }
            })
        });
        quickly.unwrap_or_else(|| simd::map(digits, move |digits| exactly(digits, scale)))
    }

    fn decode(&self, target: &NDArray) -> Result<Values> {
        let floats = target.values::<f64>()?;
        if let Some(digits) = round_all(&floats, self.decimals) {
            return arrays([shaped(digits, target)?, NDArray::from_vec(vec![self.decimals])]);
        }
        let nearest = |&float: &f64| match round_small(Decimal::shift(float, self.decimals)) {
            Some(digits) => (digits, self.decimals),
            None if float.is_nan() => (NO_NUMBER, self.decimals),
            None => Decimal::nearest(float.clamp(f64::MIN, f64::MAX), self.decimals).into(),
        };
        let (digits, scale) = floats.iter().map(nearest).unzip();
        arrays([shaped::<i64>(digits, target)?, shaped::<i16>(scale, target)?])
    }
}

/// Rounds every float to `scale` decimals, if the quick way serves for all of them.
fn round_all(floats: &[f64], scale: i16) -> Option<Vec<i64>> {
    let power = exact_power_of_ten(scale)?;
    try_map(floats, move |float| if float.is_nan() { Some(NO_NUMBER) } else { round_small(float * power) })
}

/// Applies `f` to every value without stopping early, which lets the loop vectorise.
#[inline]
fn try_map<A: Copy, B: Copy + Default>(values: &[A], f: impl Fn(A) -> Option<B>) -> Option<Vec<B>> {
    let mut results = vec![B::default(); values.len()];
    let failures = vectorized!({
        let mut failures = 0u64;
        for (result, &value) in results.iter_mut().zip(values) {
            let mapped = f(value);
            failures |= u64::from(mapped.is_none());
            *result = mapped.unwrap_or_default();
        }
        failures
    });
    (failures == 0).then_some(results)
}

/// A scale is one for all, or one for each.
pub(super) fn check_scale(scale: &NDArray, of: &NDArray) -> Result<()> {
    if scale.len() == 1 || scale.shape() == of.shape() {
        return Ok(());
    }
    Err(Error::slot("scale", format!("one value or shape {:?}", of.shape()), format!("{:?}", scale.shape())))
}

impl Tank for DecimalToFloat {
    fn ports(&self) -> Ports {
        Ports { tank: "decimal_to_float", slots: &["digits", "scale"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("digits", "i64", |dtype| dtype == DType::I64)?;
        inputs[1].require("scale", "i16", |dtype| dtype == DType::I16)?;
        Ok(vec![inputs[0].with_dtype(DType::F64)?])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack { roles: &[Role::Restored, Role::Restored], fidelity: Fidelity::Approximate }
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (digits, scale) = (forth.input(0)?, forth.input(1)?);
        check_scale(scale, digits)?;
        forth.kept.push(scale.clone());
        arrays([shaped(Self::floats(&digits.values()?, &scale.values()?), digits)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let target = back.output(0)?.cast(DType::F64)?;
        let scale = match back.kept {
            Some([scale]) => scale,
            Some(_) => return Err(Error::WrongResidual),
            None => return self.decode(&target),
        };
        check_scale(scale, &target)?;
        let floats = target.values::<f64>()?;
        let round = |float: f64, scale| {
            if float.is_nan() { NO_NUMBER } else { Decimal::shift(float, scale).round_ties_even() as i64 }
        };
        let digits = match *scale.values()? {
            [scale] => round_all(&floats, scale)
                .unwrap_or_else(|| simd::map(&floats, move |float| round(float, scale))),
            ref scales => simd::zip(&floats, scales, round),
        };
        arrays([shaped(digits, &target)?, scale.clone()])
    }
}
