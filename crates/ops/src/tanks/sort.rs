use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::memory::mapped;
use pourback_core::{Backend, CowArray, DType, NDArray, Order, axis_of, for_each, memory};
use serde::{Deserialize, Serialize};

use super::difference::last_axis;
use super::narrowest;
use crate::kernels::argsort::argsort;
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Result, Tank, Type, Values, WayBack};

/// Sorts along an axis, with NaN and NaT last. Equal values keep their order.
///
/// Where each came from is kept, in the narrowest integers that will do, unless they were in order already.
/// Without that, the estimate stays sorted.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Sort {
    /// The axis. Default −1.
    #[serde(default = "last_axis")]
    pub axis: isize,
}

impl Tank for Sort {
    fn name(&self) -> &str {
        "sort"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require_axis("a", self.axis)?;
        Ok(vec![inputs[0].clone()])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, backend) = (forth.input(0)?, forth.backend);
        let (axis, rank) = (axis_of(self.axis, a.rank())? as isize, a.rank() as isize);
        let lanes = a.rollaxis(axis, rank)?.to_order_on(Order::C, backend)?;
        let (len, flat) = (a.shape()[axis as usize], lanes.clone().flatten()?);
        let order = order(&flat, len, backend)?;
        if order.iter().enumerate().all(|(place, &from)| place == from) {
            return arrays([a.clone()]);
        }
        // Positions within a lane are told apart by their low bits.
        let wide = CowArray::from_slice::<u64>(bytemuck::cast_slice(&order), &[order.len()], Order::C)?;
        forth.kept.push(wide.cast_on(narrowest((len - 1) as u64), backend)?.to_shared()?);
        arrays([flat.take_rows_on(&order, backend)?.reshape(lanes.shape())?.rollaxis(-1, axis)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, backend) = (back.output(0)?, back.backend);
        let Some(kept) = back.kept(0) else { return arrays([target.clone()]) };
        let (axis, rank) = (axis_of(self.axis, target.rank())? as isize, target.rank() as isize);
        let lanes = target.rollaxis(axis, rank)?.to_order_on(Order::C, backend)?;
        let len = target.shape()[axis as usize];
        let mut order = kept.cast_on(DType::U64, backend)?.into_vec::<u64>()?;
        let low_bits = u64::MAX >> (64 - 8 * kept.dtype().width());
        Error::check_count("positions", lanes.len(), order.len())?;
        for (start, lane) in (0u64..).step_by(len.max(1)).zip(order.chunks_mut(len.max(1))).skip(1) {
            lane.iter_mut().for_each(|from| *from = start + (from.wrapping_sub(start) & low_bits));
        }
        let unsorted =
            lanes.clone().flatten()?.put_rows(bytemuck::cast_slice(&order), order.len(), backend)?;
        arrays([unsorted.reshape(lanes.shape())?.rollaxis(-1, axis)?])
    }
}

/// The position of each element in sorted order, in lanes of `len`.
fn order(flat: &NDArray, len: usize, backend: &dyn Backend) -> Result<Vec<usize>> {
    let mut order = memory::zeroed::<usize>(flat.len())?;
    if flat.is_empty() {
        return Ok(order);
    }
    let task = len * (1usize << 14).div_ceil(len);
    if flat.dtype() == DType::Str {
        let strings = flat.strings()?;
        for_each(backend, order.chunks_mut(task).enumerate(), |(index, part)| {
            (index * task..).zip(&mut *part).for_each(|(place, from)| *from = place);
            part.chunks_mut(len).for_each(|lane| lane.sort_by_key(|&from| strings.at(from)));
        });
        return Ok(order);
    }
    let keys = keys(flat, backend)?;
    if flat.len() == len {
        argsort(&keys, 0, bytemuck::cast_slice_mut(&mut order), backend);
        return Ok(order);
    }
    for_each(backend, order.chunks_mut(task).enumerate(), |(index, part)| {
        for (start, lane) in (index * task..).step_by(len).zip(part.chunks_mut(len)) {
            argsort(&keys[start..][..len], start, bytemuck::cast_slice_mut(lane), &pourback_core::Serial);
        }
    });
    Ok(order)
}

/// Unsigned integers that are ordered as the values are to be.
fn keys(values: &NDArray, backend: &dyn Backend) -> Result<Vec<u64>> {
    const SIGN: u64 = 1 << 63;
    Ok(match values.dtype() {
        DType::U64 => mapped(&values.values()?, backend, |value: u64| value),
        DType::DateTime(_) => {
            mapped(&values.values()?, backend, |ticks: i64| (ticks as u64 ^ SIGN).wrapping_sub(1))
        }
        dtype if dtype.is_float() => {
            mapped(&values.cast_on(DType::F64, backend)?.values()?, backend, |value: f64| {
                let bits = (value + 0.0).to_bits();
                if value.is_nan() { u64::MAX } else { bits ^ ((bits as i64 >> 63) as u64 | SIGN) }
            })
        }
        _ => {
            mapped(&values.cast_on(DType::I64, backend)?.values()?, backend, |value: i64| value as u64 ^ SIGN)
        }
    }?)
}
