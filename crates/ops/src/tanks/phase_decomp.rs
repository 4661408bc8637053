use documented::Documented;
use pourback_core::formula::{Formula, Term};
use pourback_core::{DType, NDArray, Order, Slice, dispatch};

use super::{Arithmetic, Axes, joined};
use crate::element_wise::{evaluate, nearest};
use crate::value::arrays;
use crate::{Back, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Value, Values, WayBack};

/// Multiplies each number by each frequency of `w_k`, whose shape comes last. `div` has the whole turns of each
/// product, and `target` the rest, from 0 to 1.
///
/// The frequencies pass through. The estimate divides by the largest.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct PhaseDecomp;

/// `f32` if both fit that, and otherwise `f64`.
fn working(a: DType, w_k: DType) -> DType {
    if a.promote(w_k).is_ok_and(|both| both.is_float() && both != DType::F64) {
        DType::F32
    } else {
        DType::F64
    }
}

impl Tank for PhaseDecomp {
    fn name(&self) -> &str {
        "phase_decomp"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "w_k"]).tubes(["target", "div"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (a, w_k) = (
            inputs[0].require("a", "numbers", DType::is_number)?,
            inputs[1].require("w_k", "numbers", DType::is_number)?,
        );
        Ok(vec![Type::new(working(a.0, w_k.0), joined(a.1, w_k.1)); 2])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::first(Fidelity::Approximate, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, w_k, mut formula) = (forth.input(0)?, forth.input(1)?, Formula::default());
        let column = a.clone().reshape(&joined(a.shape(), &Axes::from_elem(1, w_k.rank())))?;
        let terms = [formula.input(a.dtype()), formula.input(w_k.dtype())];
        let outputs: [Term; 2] = dispatch!([F32 f32, F64 f64], working(a.dtype(), w_k.dtype()), T => {
            // Adding 0 makes −0 positive.
            let product = formula.zip(terms[0], terms[1], |a: T, w: T| a * w + 0.0)?;
            Ok::<_, crate::Error>([formula.map(product, |p: T| p - p.floor())?, formula.map(product, T::floor)?])
        })?;
        outputs.into_iter().for_each(|output| _ = formula.output(output));
        Ok(formula.run(&[&column, w_k], forth.backend)?.into_iter().map(Value::from).collect())
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, w_k, (dtype, _)) = (back.output(0)?, back.passed(1)?, back.input_type(0)?);
        let (shape, wide) = (&target.shape()[..target.rank() - w_k.rank()], w_k.cast(DType::F64)?);
        let sizes = wide.values::<f64>()?;
        let usable = (0..sizes.len()).filter(|&at| sizes[at].is_finite() && sizes[at] != 0.0);
        let Some(best) = usable.max_by(|&a, &b| sizes[a].abs().total_cmp(&sizes[b].abs())) else {
            return arrays([NDArray::zeros(dtype, shape, Order::C)?]);
        };
        let column = |tube| {
            Ok::<_, crate::Error>(
                back.output(tube)?
                    .clone()
                    .reshape(&joined(shape, &[sizes.len()]))?
                    .slice(&[Slice::Ellipsis, Slice::Index(best as isize)])?,
            )
        };
        let estimate = evaluate(
            &[&column(0)?, &column(1)?, &NDArray::scalar(sizes[best])],
            back.backend,
            |formula, terms| {
                let product = formula.zip(terms[0], terms[1], |rest: f64, whole: f64| rest + whole)?;
                let a = Arithmetic::Div.apply(formula, product, terms[2])?;
                nearest(formula, a, dtype)
            },
        );
        arrays([estimate?])
    }
}
