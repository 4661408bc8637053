use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::formula::{Formula, Term};
use pourback_core::{Backend, DType, NAT, NDArray};
use serde::{Deserialize, Serialize};

use crate::element_wise::evaluate;
use crate::{ElementWise, Error, Fidelity, Inverse, Operand, Result, WayBack};

/// Converts numbers or datetimes to another type, as NumPy's `astype` does.
///
/// A float becomes an integer by truncation, saturating where NumPy leaves the result undefined, and a narrower
/// float by rounding to the nearest, ties to even. The estimate converts back, and rounds where it goes to integers.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Cast {
    /// The type of the output.
    dtype: DType,
}

impl Cast {
    /// A cast to `dtype`.
    pub fn to(dtype: DType) -> Self {
        Self { dtype }
    }

    /// The estimate of an array of `dtype` that was cast to `target`.
    pub(crate) fn back(target: &NDArray, dtype: DType, backend: &dyn Backend) -> Result<NDArray> {
        if target.dtype() == dtype {
            return Ok(target.clone());
        }
        let tank = Self::to(target.dtype());
        evaluate(&[target], backend, |formula, terms| {
            Inverse { target: terms[0], passed: &[None], dtype }.of(&tank, formula)
        })
    }
}

impl ElementWise for Cast {
    fn tank_name(&self) -> &str {
        "cast"
    }

    fn inverse_plan(&self, inputs: &[Operand<'_>]) -> WayBack {
        let (from, to) = (inputs[0].ty.array().map_or(self.dtype, |(dtype, _)| dtype), self.dtype);
        // Even a wider float changes a signalling NaN.
        let loses_nothing = match from {
            DType::Bool => true,
            _ if to.is_float() => from.is_integer() && from.width() < to.width(),
            _ => from.is_integer() && to != DType::Bool && from.width() <= to.width(),
        };
        WayBack::all(if loses_nothing { Fidelity::Faithful } else { Fidelity::Approximate }, inputs)
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let refusal =
            || Error::slot("a", format!("values that can be cast to {}", self.dtype), inputs[0].dtype());
        formula.cast(inputs[0], self.dtype).ok().filter(|_| self.dtype != DType::Str).ok_or_else(refusal)
    }

    fn inverse(&self, formula: &mut Formula, Inverse { target, dtype, .. }: Inverse<'_>) -> Result<Term> {
        match (dtype, target.dtype()) {
            // The start of a long unit may be beyond the reach of a short one.
            (DType::DateTime(short), DType::DateTime(long)) if short > long => {
                let reach = NDArray::from_ticks(vec![NAT + 1, i64::MAX], short).cast(target.dtype())?;
                let (least, most) = (reach.get::<i64>(&[0])? + 1, reach.get(&[1])?);
                let within =
                    formula.map(
                        target,
                        move |ticks: i64| if ticks == NAT { NAT } else { ticks.clamp(least, most) },
                    )?;
                Ok(formula.cast(within, target.dtype())?)
            }
            _ => Ok(target),
        }
    }
}
