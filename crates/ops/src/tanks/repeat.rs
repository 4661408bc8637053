use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{NDArray, Order};
use serde::{Deserialize, Serialize};

use super::Axes;
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Result, Tank, Type, Values, WayBack, extents};

/// Repeats a whole array along each axis. The shorter of its shape and `reps` gets leading 1s.
///
/// The estimate is the first copy. Where a count of 0 leaves none, the input is kept.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Tile {
    /// How many copies along each axis.
    pub reps: Vec<usize>,
}

impl Tile {
    /// The count and the extent of each axis of the output.
    fn axes<'a, T: Copy>(&'a self, shape: &'a [T], one: T) -> impl Iterator<Item = (usize, T)> + 'a {
        (0..shape.len().max(self.reps.len())).rev().map(move |from_end| {
            (
                self.reps.iter().nth_back(from_end).copied().unwrap_or(1),
                shape.iter().nth_back(from_end).copied().unwrap_or(one),
            )
        })
    }
}

impl Tank for Tile {
    fn name(&self) -> &str {
        "tile"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 0)?;
        Ok(vec![Type::new(
            dtype,
            self.axes(shape, Some(1)).map(|(count, extent)| extents::product(&[Some(count), extent])),
        )])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        let shape: Axes =
            self.axes(a.shape(), 1).map(|(count, extent)| count.saturating_mul(extent)).collect();
        forth.kept.extend(self.reps.contains(&0).then(|| a.clone()));
        if shape.contains(&0) {
            return arrays([NDArray::zeros(a.dtype(), &shape, Order::C)?]);
        }
        // An axis for each count and each extent, less those of 1, which could take the rank over its limit.
        let pairs = self.axes(a.shape(), 1).flat_map(|(count, extent)| [(1, count), (extent, extent)]);
        let (narrow, wide): (Axes, Axes) = pairs.filter(|&(_, wide)| wide != 1).unzip();
        arrays([a
            .clone()
            .reshape(&narrow)?
            .broadcast_to(&wide)?
            .to_order_on(Order::C, forth.backend)?
            .reshape(&shape)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        if self.reps.contains(&0) {
            return arrays([back.kept(0).ok_or(Error::NeedsResidual)?.clone()]);
        }
        let (target, rank) = (back.output(0)?, back.input_type(0)?.1.len());
        let mut first = target.clone();
        for (axis, (count, extent)) in
            self.axes(target.shape(), 1).enumerate().filter(|(_, (count, _))| *count > 1)
        {
            first = first.slice_axis(axis, 0..extent / count)?;
        }
        let shape = Axes::from(&first.shape()[first.rank() - rank..]);
        arrays([first.reshape(&shape)?])
    }
}

/// Repeats an array to a shape by NumPy's rules, as a view.
///
/// The estimate is the first copy. The old shape is kept if its type leaves it open.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct BroadcastTo {
    /// The extents. A −1 leaves an axis of the input as it is.
    pub shape: Vec<isize>,
}

impl BroadcastTo {
    fn resolve<T: Copy + From<usize>>(&self, own: &[T]) -> Option<Axes<T>> {
        let added = self.shape.len().checked_sub(own.len())?;
        let extent = |(axis, &extent): (usize, &isize)| match extent {
            -1 => Some(own[axis.checked_sub(added)?]),
            _ => usize::try_from(extent).ok().map(T::from),
        };
        self.shape.iter().enumerate().map(extent).collect()
    }
}

impl Tank for BroadcastTo {
    fn name(&self) -> &str {
        "broadcast_to"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, own) = inputs[0].require_rank("a", 0)?;
        let shape = self.resolve(own).filter(|shape| extents::spreads(own, shape));
        let misfit = || Error::slot("a", format!("a shape that broadcasts to {:?}", self.shape), inputs[0]);
        Ok(vec![Type::new(dtype, shape.ok_or_else(misfit)?)])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        let target = a.broadcast_to(&self.resolve(a.shape()).unwrap_or_default())?;
        extents::keep_broadcast(a, forth.input_types[0].array()?.1, target.shape(), forth.kept);
        arrays([target])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([extents::unbroadcast(back.output(0)?.clone(), back.input_type(0)?.1, back.kept)?])
    }
}
