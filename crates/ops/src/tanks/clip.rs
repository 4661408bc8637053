use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::formula::{Formula, Term};
use pourback_core::{Number, dispatch};
use serde::{Deserialize, Serialize};

use crate::element_wise::require;
use crate::error::ensure;
use crate::{ElementWise, Inverse, Result};

/// Limits numbers to a range, and leaves their type and NaN alone.
///
/// The estimate limits them too, so the residual holds only how far each was moved.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Clip {
    /// The least output, if there is one.
    min: Option<Bound>,
    /// The greatest output, if there is one.
    max: Option<Bound>,
}

/// An integer stays one, since `f64` would round it beyond 2<sup>53</sup>.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Bound {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Bound {
    /// The bound as a float, and as an integer that `round` chooses.
    fn both(self, round: fn(f64) -> f64) -> (f64, i128) {
        match self {
            Self::Signed(bound) => (bound as f64, bound.into()),
            Self::Unsigned(bound) => (bound as f64, bound.into()),
            Self::Float(bound) => (bound, round(bound) as i128),
        }
    }
}

impl Clip {
    /// A range from `min` to `max`. An infinity leaves its side open.
    pub fn between(min: f64, max: f64) -> Self {
        let bound = |bound: f64, open: f64| (bound != open).then_some(Bound::Float(bound));
        Self { min: bound(min, f64::NEG_INFINITY), max: bound(max, f64::INFINITY) }
    }
}

impl ElementWise for Clip {
    fn tank_name(&self) -> &str {
        "clip"
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let dtype =
            require(inputs[0], "a", "integers or floats", |dtype| dtype.is_integer() || dtype.is_float())?;
        let (min, least) = self.min.map_or((f64::NEG_INFINITY, i128::MIN), |min| min.both(f64::ceil));
        let (max, most) = self.max.map_or((f64::INFINITY, i128::MAX), |max| max.both(f64::floor));
        let is_finite = (self.min.is_none() || min.is_finite()) && (self.max.is_none() || max.is_finite());
        let has_room = if dtype.is_float() { min <= max } else { least <= most };
        ensure(is_finite && has_room, "the bounds must be finite, with a value between them")?;
        match dtype.is_float() {
            true => {
                dispatch!(float, dtype, T => limit::<T>(formula, inputs[0], min.convert(), max.convert()))
            }
            false => dispatch!(integer, dtype, T => {
                let [least, most] = [least, most].map(|bound| bound.clamp(T::MIN.into(), T::MAX.into()) as T);
                limit(formula, inputs[0], least, most)
            }),
        }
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
