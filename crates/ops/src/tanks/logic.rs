use documented::{Documented, DocumentedVariants};
use pourback_core::formula::{Formula, Term};
use pourback_core::{DType, NAT};

use crate::element_wise::require;
use crate::{ElementWise, Fidelity, Inverse, Operand, Result, WayBack};

/// The input passes through, so it costs nothing if another branch restores it, and is stored otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Documented, DocumentedVariants)]
pub enum IsMissing {
    /// Whether each number is NaN, which no integer is.
    IsNan,
    /// Whether each datetime is NaT.
    IsNat,
}

impl ElementWise for IsMissing {
    fn tank_name(&self) -> &str {
        ["isnan", "isnat"][*self as usize]
    }

    fn inverse_plan(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let a = inputs[0];
        if *self == Self::IsNat {
            require(a, "a", "datetimes", |dtype| matches!(dtype, DType::DateTime(_)))?;
            return Ok(formula.map(a, |ticks: i64| ticks == NAT)?);
        }
        Ok(match require(a, "a", "numbers", DType::is_number)? {
            DType::F64 => formula.map(a, f64::is_nan),
            _ => formula.map(a, f32::is_nan),
        }?)
    }
}

/// Negates bools.
///
/// Nothing is kept.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct LogicalNot;

impl ElementWise for LogicalNot {
    fn tank_name(&self) -> &str {
        "logical_not"
    }

    fn inverse_plan(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        require(inputs[0], "a", "bools", |dtype| dtype == DType::Bool)?;
        Ok(formula.map(inputs[0], |flag: bool| !flag)?)
    }

    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> Result<Term> {
        self.formula(formula, &[known.target])
    }
}
