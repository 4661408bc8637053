use documented::Documented;
use pourback_core::{Backend, DType, Mask, NDArray};

use super::{Compare, require_like, shaped};
use crate::element_wise::evaluate;
use crate::kernels::lookup::{ABSENT, Lookup};
use crate::value::arrays;
use crate::{ElementWise, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Whether each element of `a` equals any element of `b`. NaN and NaT never do, and −0 equals 0.
///
/// The inputs pass through.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct IsIn;

impl IsIn {
    /// Up to this many numbers are compared one by one, in vectors.
    const FEW: usize = 4;

    pub(super) fn apply(a: &NDArray, b: &NDArray, backend: &dyn Backend) -> Result<NDArray> {
        let mut b = b.clone().flatten()?;
        if (1..=Self::FEW).contains(&b.len()) && a.len() > 1 << 12 {
            let members =
                (0..b.len() as isize).map(|at| b.slice(&[at.into()])).collect::<Result<Vec<_>, _>>()?;
            return evaluate(&Vec::from_iter([a].into_iter().chain(&members)), backend, |formula, terms| {
                let mut any = Compare::Equals.formula(formula, terms)?;
                for &member in &terms[2..] {
                    let equals = Compare::Equals.formula(formula, &[terms[0], member])?;
                    any = formula.zip(any, equals, |any: bool, equals: bool| any | equals)?;
                }
                Ok(any)
            });
        }
        let mut dtype = a.dtype().promote(b.dtype())?;
        let is_blank = |b: &NDArray| match dtype {
            DType::DateTime(_) => {
                Ok(b.values()?.iter().map(|&ticks: &i64| ticks == pourback_core::NAT).collect())
            }
            // Signed integers meet `u64` in `f64`, which would make neighbours equal. Their bits will do.
            _ if b.dtype().is_integer() && a.dtype().is_integer() => {
                Ok(b.to_words()?.values()?.iter().map(|&word: &i64| word < 0).collect())
            }
            _ => Ok::<Vec<_>, crate::Error>(
                b.cast(DType::F64)?.values::<f64>()?.iter().map(|value| value.is_nan()).collect(),
            ),
        };
        if dtype.is_float() || matches!(dtype, DType::DateTime(_)) {
            let blanks = is_blank(&b)?;
            if blanks.contains(&true) {
                b = (!&Mask::from(&blanks[..])).select(&b, backend)?;
            }
        }
        if a.dtype().is_integer() && b.dtype().is_integer() && dtype.is_float() {
            dtype = DType::I64;
        }
        shaped(
            Lookup::new(&b.cast(dtype)?, a.len())?
                .find(&a.cast_on(dtype, backend)?, backend, |place| place != ABSENT)?,
            a,
        )
    }
}

impl Tank for IsIn {
    fn name(&self) -> &str {
        "isin"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "b"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        require_like(inputs[1], "b", inputs[0].require_rank("a", 0)?.0)?;
        Ok(vec![inputs[0].with_dtype(DType::Bool)?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        arrays([Self::apply(forth.input(0)?, forth.input(1)?, forth.backend)?])
    }
}
