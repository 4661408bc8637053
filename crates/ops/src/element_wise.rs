//! Tanks that work element by element.

use std::fmt::Debug;

use pourback_core::formula::{Formula, Term};
use pourback_core::{DType, NDArray};
use smallvec::SmallVec;

use crate::{
    Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Value, Values, WayBack, extents,
};

/// A [`Tank`] whose inputs broadcast, and whose one output is a [`Formula`] of them. So is its estimate.
///
/// A graph joins the formulas of neighbouring tanks, and runs them block by block in cache.
pub trait ElementWise: Debug + Send + Sync {
    /// The name under which it is saved.
    fn tank_name(&self) -> &str;

    /// The names of its inputs.
    fn slots(&self) -> &'static [&'static str] {
        &["a"]
    }

    /// Says which input, if any, the inverse restores. By default it is the first, approximately.
    fn inverse_plan(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::first(Fidelity::Approximate, inputs)
    }

    /// Checks the parameters and the dtypes, and adds the way forward to `formula`.
    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term>;

    /// Adds the estimate to `formula`. What it gives is then rounded to the restored input's dtype.
    fn inverse(&self, _formula: &mut Formula, _known: Inverse<'_>) -> Result<Term> {
        Err(Error::NeedsResidual)
    }
}

/// What an [`ElementWise`] tank has on the way back.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Inverse<'a> {
    /// The output.
    pub target: Term,
    /// Each input that passes through, and `None` for the others.
    pub passed: &'a [Option<Term>],
    /// The dtype of the input to restore.
    pub dtype: DType,
}

impl Inverse<'_> {
    /// Adds a tank's estimate to `formula`.
    pub(crate) fn of(self, tank: &dyn ElementWise, formula: &mut Formula) -> Result<Term> {
        let estimate = tank.inverse(formula, self)?;
        nearest(formula, estimate, self.dtype)
    }
}

/// A cast that rounds where it would truncate.
fn nearest(formula: &mut Formula, mut term: Term, dtype: DType) -> Result<Term> {
    if term.dtype().is_float() && !dtype.is_float() {
        term = match dtype {
            DType::Bool => formula.map(term, |value: f64| value > 0.5)?,
            _ => formula.map(term, f64::round_ties_even)?,
        };
    }
    Ok(formula.cast(term, dtype)?)
}

/// Fails unless `accepts` the dtype of the term in a slot.
pub(crate) fn require(
    term: Term,
    slot: &str,
    expected: &str,
    accepts: impl Fn(DType) -> bool,
) -> Result<DType> {
    if accepts(term.dtype()) { Ok(term.dtype()) } else { Err(Error::slot(slot, expected, term.dtype())) }
}

/// Computes what `build` makes of some arrays.
pub(crate) fn evaluate(
    inputs: &[&NDArray],
    backend: &dyn pourback_core::Backend,
    build: impl FnOnce(&mut Formula, &[Term]) -> Result<Term>,
) -> Result<NDArray> {
    let mut formula = Formula::default();
    let terms: SmallVec<_, 4> = inputs.iter().map(|input| formula.input(input.dtype())).collect();
    let output = build(&mut formula, &terms)?;
    formula.output(output);
    Ok(formula.run(inputs, backend)?.swap_remove(0))
}

impl<T: ElementWise> Tank for T {
    fn name(&self) -> &str {
        self.tank_name()
    }

    fn ports(&self) -> Ports {
        Ports::slots(self.slots().iter().copied())
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        infer(self, inputs)
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        self.inverse_plan(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        forward(self, forth)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        estimate(self, back)
    }

    fn as_element_wise(&self) -> Option<&dyn ElementWise> {
        Some(self)
    }
}

fn infer(tank: &dyn ElementWise, inputs: &[&Type]) -> Result<Vec<Type>> {
    let (mut formula, mut terms, mut shape) = (Formula::default(), Vec::new(), Vec::new());
    for (input, slot) in inputs.iter().zip(tank.slots()) {
        let (dtype, own) = input.require_rank(slot, 0)?;
        shape = extents::broadcast(&shape, own)
            .ok_or_else(|| Error::slot(slot, format!("a shape that broadcasts with {}", inputs[0]), input))?;
        terms.push(formula.input(dtype));
    }
    Ok(vec![Type::Array { dtype: tank.formula(&mut formula, &terms)?.dtype(), shape }])
}

fn forward(tank: &dyn ElementWise, forth: Forth<'_>) -> Result<Values> {
    let inputs = forth.inputs.iter().map(|input| input.array()).collect::<Result<SmallVec<_, 4>>>()?;
    let target = evaluate(&inputs, forth.backend, |formula, terms| tank.formula(formula, terms))?;
    if let Some(slot) = restored(forth.roles) {
        extents::keep_broadcast(inputs[slot], forth.input_types[slot].array()?.1, target.shape(), forth.kept);
    }
    crate::value::only(target.into())
}

fn estimate(tank: &dyn ElementWise, back: Back<'_>) -> Result<Values> {
    let (dtype, shape) = back.input_type(restored(back.roles).ok_or(Error::NeedsResidual)?)?;
    let known = back.outputs.iter().chain(back.passed.iter().flatten()).map(|value| value.array());
    let estimate = evaluate(&known.collect::<Result<SmallVec<_, 4>>>()?, back.backend, |formula, terms| {
        let mut others = terms[1..].iter().copied();
        let passed: Vec<_> = back.passed.iter().map(|value| value.and_then(|_| others.next())).collect();
        Inverse { target: terms[0], passed: &passed, dtype }.of(tank, formula)
    })?;
    crate::value::only(Value::from(extents::unbroadcast(estimate, shape, back.kept)?))
}

/// The slot that an element-wise tank restores.
pub(crate) fn restored(roles: &[Role]) -> Option<usize> {
    roles.iter().position(|&role| role == Role::Restored)
}
