use documented::{Documented, DocumentedVariants};
use pourback_core::DType;
use pourback_core::formula::{Formula, Term};

use crate::element_wise::require;
use crate::kernels::maths::{EXP_TERMS, LOG_TERMS, exp, log, signed_exp, signed_log};
use crate::{ElementWise, Inverse, Result};

/// The result is within one unit in the last place (two for `signed_log`), and the same on every machine. Integers give `f64`.
///
/// The estimate is the inverse function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Documented, DocumentedVariants)]
pub enum Exponential {
    /// The natural logarithm: NaN below 0, and −∞ at 0.
    Log,
    /// The exponential function of each number.
    Exp,
    /// `sign(a) * log(1 + abs(a))`, which draws long tails in on both sides.
    SignedLog,
}

impl ElementWise for Exponential {
    fn tank_name(&self) -> &str {
        ["log", "exp", "signed_log"][*self as usize]
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let (a, dtype) = (inputs[0], require(inputs[0], "a", "numbers", DType::is_number)?);
        let dtype = if dtype.is_float() { dtype } else { DType::F64 };
        let wide = match (self, dtype) {
            (Self::Log, DType::F64) => formula.map(a, log::<{ LOG_TERMS[1] }>),
            (Self::Log, _) => formula.map(a, log::<{ LOG_TERMS[0] }>),
            (Self::Exp, DType::F64) => formula.map(a, exp::<{ EXP_TERMS[1] }>),
            (Self::Exp, _) => formula.map(a, exp::<{ EXP_TERMS[0] }>),
            (Self::SignedLog, _) => formula.map(a, signed_log),
        }?;
        Ok(formula.cast(wide, dtype)?)
    }

    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> Result<Term> {
        match self {
            Self::Log => Self::Exp.formula(formula, &[known.target]),
            Self::Exp => Self::Log.formula(formula, &[known.target]),
            Self::SignedLog => Ok(formula.map(known.target, signed_exp)?),
        }
    }
}
