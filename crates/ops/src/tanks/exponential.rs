use documented::{Documented, DocumentedVariants};
use pourback_core::DType;
use pourback_core::formula::{Formula, Term};

use crate::element_wise::require;
use crate::kernels::maths::{EXP_TERMS, LOG_TERMS, exp, log};
use crate::{ElementWise, Inverse, Result};

/// The result is within one unit in the last place, and the same on every machine. Integers give `f64`.
///
/// Each is the estimate of the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Documented, DocumentedVariants)]
pub enum Exponential {
    /// The natural logarithm: NaN below 0, and −∞ at 0.
    Log,
    /// The exponential function of each number.
    Exp,
}

impl ElementWise for Exponential {
    fn tank_name(&self) -> &str {
        ["log", "exp"][*self as usize]
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let (a, dtype) = (inputs[0], require(inputs[0], "a", "numbers", DType::is_number)?);
        let dtype = if dtype.is_float() { dtype } else { DType::F64 };
        let wide = match (self, dtype) {
            (Self::Log, DType::F64) => formula.map(a, log::<{ LOG_TERMS[1] }>),
            (Self::Log, _) => formula.map(a, log::<{ LOG_TERMS[0] }>),
            (Self::Exp, DType::F64) => formula.map(a, exp::<{ EXP_TERMS[1] }>),
            (Self::Exp, _) => formula.map(a, exp::<{ EXP_TERMS[0] }>),
        }?;
        Ok(formula.cast(wide, dtype)?)
    }

    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> Result<Term> {
        let opposite = if *self == Self::Log { Self::Exp } else { Self::Log };
        opposite.formula(formula, &[known.target])
    }
}
