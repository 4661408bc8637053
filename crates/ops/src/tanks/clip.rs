use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::formula::{Formula, Term};
use pourback_core::{Auto, NDArray, Number, dispatch};
use serde::{Deserialize, Serialize};

use crate::element_wise::{evaluate, require};
use crate::error::ensure;
use crate::{ElementWise, Inverse, Result};

/// Limits numbers to a range, and leaves their type and NaN alone.
///
/// The estimate limits them too, so the residual holds only how far each was moved.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Clip {
    /// The least output, if there is one.
    min: Option<f64>,
    /// The greatest output, if there is one.
    max: Option<f64>,
}

impl Clip {
    /// A range from `min` to `max`. An infinity leaves its side open.
    pub fn between(min: f64, max: f64) -> Self {
        Self { min: (min != f64::NEG_INFINITY).then_some(min), max: (max != f64::INFINITY).then_some(max) }
    }

    /// Limits an array, outside any graph.
    pub fn apply(&self, a: &NDArray) -> Result<NDArray> {
        evaluate(&[a], &Auto, |formula, inputs| self.formula(formula, inputs))
    }
}

impl ElementWise for Clip {
    fn tank_name(&self) -> &str {
        "clip"
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let dtype =
            require(inputs[0], "a", "integers or floats", |dtype| dtype.is_integer() || dtype.is_float())?;
        let (min, max) = (self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY));
        let (min, max) = if dtype.is_integer() { (min.ceil(), max.floor()) } else { (min, max) };
        let is_finite = self.min.into_iter().chain(self.max).all(f64::is_finite);
        ensure(is_finite && min <= max, "the bounds must be finite, with a value between them")?;
        dispatch!(number, dtype, T => limit::<T>(formula, inputs[0], min.cast(), max.cast()))
    }

    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> Result<Term> {
        self.formula(formula, &[known.target])
    }
}

fn limit<T: Number>(formula: &mut Formula, a: Term, min: T, max: T) -> Result<Term> {
    Ok(formula.map(a, move |value: T| {
        let raised = if value < min { min } else { value };
        if raised > max { max } else { raised }
    })?)
}
