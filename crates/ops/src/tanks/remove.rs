use pourback_core::{DType, NDArray, Order};
use serde::{Deserialize, Serialize};

use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack};

/// Keeps the elements of `a` where `mask` is **true**. The mask covers the leading axes, which become one.
///
/// The mask passes through, and the dropped values are kept. Without them, the estimate has zeros there.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Remove;

impl Tank for Remove {
    fn ports(&self) -> Ports {
        Ports { tank: "remove", slots: &["a", "mask"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[1].require("mask", "bools", |dtype| dtype == DType::Bool)?;
        let ((dtype, shape), (_, mask)) = (inputs[0].array()?, inputs[1].array()?);
        let clash = |(a, b): (&Option<usize>, &Option<usize>)| a.zip(*b).is_some_and(|(a, b)| a != b);
        if mask.len() > shape.len() || shape.iter().zip(mask).any(clash) {
            return Err(misfit(inputs[0], inputs[1]));
        }
        Ok(vec![Type::Array { dtype, shape: [&[None], &shape[mask.len()..]].concat() }])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack { roles: &[Role::Restored, Role::Passed], fidelity: Fidelity::Exact }
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, mask) = (forth.input(0)?, forth.input(1)?);
        let Some(inner) = a.shape().strip_prefix(mask.shape()) else {
            return Err(misfit(&Type::of(forth.inputs[0]), &Type::of(forth.inputs[1])));
        };
        let rows = a.clone().reshape(&[&[mask.len()], inner].concat())?;
        let stays = mask.values::<bool>()?;
        let (staying, dropped): (Vec<usize>, Vec<usize>) = (0..stays.len()).partition(|&row| stays[row]);
        if !dropped.is_empty() {
            forth.kept.push(rows.take_rows(&dropped)?);
        }
        arrays([rows.take_rows(&staying)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, mask) = (back.output(0)?, back.passed(1)?);
        let stays = mask.values::<bool>()?;
        let (&staying, inner) = target.shape().split_first().ok_or(Error::WrongResidual)?;
        Error::check_count("rows", stays.iter().filter(|&&stays| stays).count(), staying)?;
        let dropped = match back.kept {
            Some([dropped]) => dropped.clone(),
            _ => NDArray::zeros(target.dtype(), &[&[stays.len() - staying], inner].concat(), Order::C)?,
        };
        let shape = [mask.shape(), inner].concat();
        arrays([interleave(target, &dropped, stays.iter().copied())?.reshape(&shape)?])
    }
}

fn misfit(a: &Type, mask: &Type) -> Error {
    Error::slot("mask", format!("the leading axes of {a}"), mask)
}

/// Takes the next row of `first` for each true pick, and the next of `second` for each false one.
pub(super) fn interleave(
    first: &NDArray,
    second: &NDArray,
    picks: impl Iterator<Item = bool>,
) -> Result<NDArray> {
    let mut next = [first.shape().first().copied().unwrap_or(0), 0];
    let row = |pick: bool| {
        next[usize::from(pick)] += 1;
        next[usize::from(pick)] - 1
    };
    let rows: Vec<usize> = picks.map(row).collect();
    Ok(NDArray::concatenate(&[first.clone(), second.clone()], 0)?.take_rows(&rows)?)
}
