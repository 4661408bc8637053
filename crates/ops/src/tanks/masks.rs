use documented::Documented;
use pourback_core::{DType, Mask, NAT, NDArray};

use super::{as_rows, filler, joined, require_like, zero};
use crate::value::arrays;
use crate::{
    Back, Error, Extent, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack, extents,
};

/// The dtype of `a`, and the shape of what a mask selects from it.
fn selection(a: &Type, mask: &Type) -> Result<(DType, Vec<Extent>)> {
    let (dtype, shape) = a.require_rank("a", 0)?;
    let (_, covered) = mask.require("mask", "bools", |dtype| dtype == DType::Bool)?;
    match shape.split_at_checked(covered.len()) {
        Some((outer, inner)) if extents::agree(outer, covered) => Ok((dtype, [&[None], inner].concat())),
        _ => Err(Error::slot("mask", format!("the leading axes of {a}"), mask)),
    }
}

/// The rows of `a` that the mask has a flag for, and the mask.
fn masked_rows(a: &NDArray, mask: &NDArray) -> Result<(NDArray, Mask)> {
    if !a.shape().starts_with(mask.shape()) {
        return Err(Error::slot(
            "mask",
            format!("the leading axes of {:?}", a.shape()),
            format!("{:?}", mask.shape()),
        ));
    }
    Ok((as_rows(a, mask.rank())?, Mask::from(&*mask.values()?)))
}

/// Keeps the elements of `a` where `mask` is **true**. The mask covers the leading axes, which become one.
///
/// The mask passes through, and the dropped values are kept. Without them, the estimate has zeros there.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct Remove;

impl Tank for Remove {
    fn name(&self) -> &str {
        "remove"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "mask"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = selection(inputs[0], inputs[1])?;
        Ok(vec![Type::Array { dtype, shape }])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::first(Fidelity::Exact, inputs)
    }

    fn forward(&self, mut forth: Forth<'_>) -> Result<Values> {
        let (rows, stays) = masked_rows(&forth.dense(0)?, forth.input(1)?)?;
        let [target, dropped] = stays.divide(&rows, forth.backend)?;
        forth.keep_any(dropped);
        arrays([target])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, mask) = (back.output(0)?, back.passed(1)?);
        let (stays, inner) = (Mask::from(&*mask.values()?), &target.shape()[1..]);
        let dropped = match back.kept(0) {
            Some(dropped) => dropped.clone(),
            None => filler(&zero(target.dtype())?, target.dtype(), mask.len() - stays.count(), inner)?,
        };
        arrays([stays.merge(target, &dropped, back.backend)?.reshape(&joined(mask.shape(), inner))?])
    }
}

/// Overwrites the elements of `a` where `mask` is true. The mask covers the leading axes, and `replace_with` is
/// cast to the type of `a` and broadcast to what the mask selects.
///
/// The mask passes through, and the overwritten values are kept. Without them, the estimate has NaN or NaT
/// there, or for other types what the output has.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct Replace;

impl Tank for Replace {
    fn name(&self) -> &str {
        "replace"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "mask", "replace_with"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = selection(inputs[0], inputs[1])?;
        if !extents::spreads(require_like(inputs[2], "replace_with", dtype)?, &shape) {
            return Err(misfit(Type::Array { dtype, shape }, inputs[2]));
        }
        Ok(vec![inputs[0].clone()])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::new(Fidelity::Exact, [Role::Restored, Role::Passed, Role::Ignored])
    }

    fn forward(&self, mut forth: Forth<'_>) -> Result<Values> {
        let (a, with) = (forth.dense(0)?, forth.input(2)?);
        let (rows, hits) = masked_rows(&a, forth.input(1)?)?;
        let old = hits.select(&rows, forth.backend)?;
        let new = with.cast(a.dtype())?.broadcast_to(old.shape());
        let new = new.map_err(|_| misfit(Type::of(&(&old).into()), &Type::of(forth.inputs[2])))?;
        if old.is_empty() {
            return arrays([a]);
        }
        forth.keep_any(old);
        arrays([hits.overwrite(&new, &rows, forth.backend)?.reshape(a.shape())?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let target = back.output(0)?;
        let known = match (back.kept, target.dtype()) {
            (Some([old, ..]), _) => old.clone(),
            (None, DType::DateTime(unit)) => NDArray::from_ticks(vec![NAT], unit),
            (None, dtype) if dtype.is_float() => NDArray::from([f64::NAN]).cast(dtype)?,
            _ => return arrays([target.clone()]),
        };
        let (rows, hits) = masked_rows(target, back.passed(1)?)?;
        let old = match back.kept {
            Some(_) => known,
            None => filler(&known, target.dtype(), hits.count(), &rows.shape()[1..])?,
        };
        arrays([hits.overwrite(&old, &rows, back.backend)?.reshape(target.shape())?])
    }
}

fn misfit(selection: Type, with: &Type) -> Error {
    Error::slot("replace_with", format!("a shape that broadcasts to {selection}"), with)
}
