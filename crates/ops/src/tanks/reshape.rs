use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{NDArray, axis_of};
use serde::{Deserialize, Serialize};

use super::Axes;
use crate::value::arrays;
use crate::{Back, Error, Extent, Fidelity, Forth, Operand, Result, Tank, Type, Values, WayBack, extents};

/// Keeps the shape of the input, unless its type and length tell it.
fn keep_shape(forth: &mut Forth<'_>) -> Result<NDArray> {
    let a = forth.input(0)?;
    if !extents::is_settled(forth.input_types[0].array()?.1) {
        forth.kept.push(extents::to_array(a.shape()));
    }
    Ok(a.clone())
}

fn restore_shape(back: Back<'_>) -> Result<Values> {
    let target = back.output(0)?;
    let shape = match back.kept(0) {
        Some(shape) => extents::from_array(shape)?,
        None => extents::settle(back.input_type(0)?.1, target.len()).ok_or(Error::NeedsResidual)?,
    };
    arrays([target.clone().reshape(&shape)?])
}

/// The same elements, in row-major order, under another shape.
///
/// The old shape is kept if its type leaves it open.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Reshape {
    /// The extents. One may be −1, for whatever the others leave.
    pub shape: Vec<isize>,
}

impl Tank for Reshape {
    fn name(&self) -> &str {
        "reshape"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, old) = inputs[0].require_rank("a", 0)?;
        let misfit =
            || Error::slot("a", format!("as many elements as fill shape {:?}", self.shape), inputs[0]);
        let new: Vec<Extent> = self.shape.iter().map(|&extent| extent.try_into().ok()).collect();
        crate::error::ensure(
            extents::is_settled(&new) && self.shape.iter().all(|&extent| extent >= -1),
            "the shape may have one -1, if it has no 0",
        )?;
        let Some(len) = extents::product(old) else { return Ok(vec![Type::new(dtype, new)]) };
        let shape = extents::settle(&new, len).filter(|shape| pourback_core::shape_len(shape) == Ok(len));
        Ok(vec![Type::new(dtype, shape.ok_or_else(misfit)?)])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn forward(&self, mut forth: Forth<'_>) -> Result<Values> {
        arrays([keep_shape(&mut forth)?.reshape_inferred(&self.shape)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        restore_shape(back)
    }
}

/// The elements in row-major order, as a vector.
///
/// The old shape is kept if its type leaves it open.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct Flatten;

impl Tank for Flatten {
    fn name(&self) -> &str {
        "flatten"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 0)?;
        Ok(vec![Type::new(dtype, [extents::product(shape)])])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn forward(&self, mut forth: Forth<'_>) -> Result<Values> {
        arrays([keep_shape(&mut forth)?.flatten()?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        restore_shape(back)
    }
}

/// A tank that only puts the axes in another order.
trait Permutation {
    /// The input's axis for each of the output's.
    fn order(&self, rank: usize) -> Option<Axes<isize>>;

    fn permuted(&self, input: &Type, expected: impl std::fmt::Display) -> Result<Vec<Type>> {
        let (dtype, shape) = input.require_rank("a", 0)?;
        let order = self.order(shape.len()).ok_or_else(|| Error::slot("a", expected, input))?;
        Ok(vec![Type::new(dtype, order.iter().map(|&axis| shape[axis as usize]))])
    }

    fn permute(&self, a: &NDArray) -> Result<Values> {
        arrays([a.permute_axes(&self.order(a.rank()).unwrap_or_default())?])
    }

    fn unpermute(&self, target: &NDArray) -> Result<Values> {
        let order = self.order(target.rank()).unwrap_or_default();
        let mut inverse = order.clone();
        (0..).zip(order).for_each(|(place, axis)| inverse[axis as usize] = place);
        arrays([target.permute_axes(&inverse)?])
    }
}

/// Puts the axes in another order.
///
/// Nothing is kept.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Transpose {
    /// For each axis of the output, that of the input. With none, they are reversed.
    #[serde(default)]
    pub axes: Vec<isize>,
}

impl Permutation for Transpose {
    fn order(&self, rank: usize) -> Option<Axes<isize>> {
        if self.axes.is_empty() {
            return Some((0..rank as isize).rev().collect());
        }
        let order: Axes<_> =
            self.axes.iter().map(|&axis| Some(axis_of(axis, rank).ok()? as isize)).collect::<Option<_>>()?;
        (order.len() == rank && (0..rank as isize).all(|axis| order.contains(&axis))).then_some(order)
    }
}

impl Tank for Transpose {
    fn name(&self) -> &str {
        "transpose"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        self.permuted(inputs[0], format_args!("an array of which {:?} names each axis once", self.axes))
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        self.permute(forth.input(0)?)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        self.unpermute(back.output(0)?)
    }
}

/// Moves one axis to just before another, as NumPy's `rollaxis` does.
///
/// Nothing is kept.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct RollAxis {
    /// The axis to move.
    pub axis: isize,
    /// The axis to put it before, or the rank. Default 0.
    #[serde(default)]
    pub start: isize,
}

impl Permutation for RollAxis {
    fn order(&self, rank: usize) -> Option<Axes<isize>> {
        Some(
            pourback_core::rolled_axes(self.axis, self.start, rank).ok()?.map(|axis| axis as isize).collect(),
        )
    }
}

impl Tank for RollAxis {
    fn name(&self) -> &str {
        "rollaxis"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        self.permuted(inputs[0], format_args!("an array with the axes {} and {}", self.axis, self.start))
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        self.permute(forth.input(0)?)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        self.unpermute(back.output(0)?)
    }
}
