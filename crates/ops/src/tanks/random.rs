use std::hash::Hasher;

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, Draws, Mask, NDArray, Order, OutOfRange, memory, shape_len, simd};
use serde::{Deserialize, Serialize};

use super::{IsIn, filler, joined, require_like, require_scalar, zero};
use crate::error::ensure;
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack};

pub(super) fn require_seed(seed: &Type, slot: &str) -> Result<()> {
    match seed.array() {
        Ok((dtype, [])) if dtype.is_integer() => Ok(()),
        _ => Err(Error::slot(slot, "one integer", seed)),
    }
}

fn seed_of(seed: &NDArray) -> Result<u64> {
    Ok(seed.cast(DType::U64)?.get(&[])?)
}

/// Independent draws from the vector `a`, or from 0 up to `a` if that is one integer.
///
/// The same `seed` gives the same draws, so make it a funnel to vary them. The inputs pass through.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct RandomChoice {
    /// The shape of the output.
    pub shape: Vec<usize>,
    /// The probability of each choice. The default is the same for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub p: Option<Vec<f64>>,
}

impl Tank for RandomChoice {
    fn name(&self) -> &str {
        "random_choice"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "seed"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        require_seed(inputs[1], "seed")?;
        let sums_to_one =
            |p: &[f64]| p.iter().all(|&p| p >= 0.0) && (p.iter().sum::<f64>() - 1.0).abs() < 1e-6;
        ensure(
            self.p.as_deref().is_none_or(sums_to_one),
            "the probabilities must not be negative, and must sum to 1",
        )?;
        let dtype = match inputs[0].array() {
            Ok((dtype, [])) if dtype.is_integer() => DType::I64,
            Ok((dtype, [_])) => dtype,
            _ => return Err(Error::slot("a", "a vector, or one integer", inputs[0])),
        };
        Ok(vec![Type::new(dtype, self.shape.iter().copied())])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        let draws = Draws::new(seed_of(forth.input(1)?)?);
        let len = shape_len(&self.shape)?;
        let choices = if a.rank() == 0 { a.cast(DType::I64)?.get(&[])? } else { a.len() as i64 };
        if (choices < 1 && len > 0) || self.p.as_ref().is_some_and(|p| p.len() as i64 != choices) {
            let expected =
                self.p.as_ref().map_or("a choice".into(), |p| format!("{} choices, as in p", p.len()));
            return Err(Error::slot("a", expected, choices));
        }
        let running = |total: &mut f64, p: &f64| Some(*total + p).inspect(|&sum| *total = sum);
        let reach: Vec<f64> = self.p.iter().flatten().scan(0.0, running).collect();
        let picks = memory::filled(len, 1, forth.backend, &|range, slots| match reach.last() {
            None => slots.extend(range.map(|at| draws.below(at, choices as u64) as i64)),
            Some(total) => slots.extend(range.map(|at| {
                let draw = draws.fraction(at) * total;
                reach.partition_point(|&reach| reach <= draw) as i64
            })),
        })?;
        let picks = NDArray::from_shape_vec(picks, &self.shape, Order::C)?;
        arrays([if a.rank() == 0 {
            picks
        } else {
            a.take_on(&picks, Some(0), OutOfRange::Raise, forth.backend)?
        }])
    }
}

/// Replaces cells at random with the scalar `replace_with`, but none that equals one of `do_not_replace_vals`.
///
/// For each row of the last axis, `positions` has those that were replaced and then −1s, and `labels` their old
/// values and then zeros. So nothing is kept. The draws depend on `seed` and on `a`, and so differ between batches.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct RandomReplace {
    /// The probability with which each cell is picked.
    pub prob: f64,
    /// The most picks in a row, and the width of the labels. Of more, a random subset stays. Default: no limit.
    #[serde(default)]
    pub max_replace: Option<usize>,
}

/// Draws that depend on the seed, on an array's size and on cells from all over it.
pub(super) fn draws_for(a: &NDArray, seed: &NDArray) -> Result<Draws> {
    const CELLS: usize = 1 << 12;
    let sample = match a.len() / CELLS {
        0 => a.clone(),
        step => a.clone().flatten()?.slice(pourback_core::s![..;step as isize | 1])?,
    };
    let mut hasher = twox_hash::XxHash64::with_seed(seed_of(seed)? ^ a.len() as u64);
    match a.dtype() {
        DType::Str => sample.strings()?.iter().for_each(|cell| hasher.write(cell.as_bytes())),
        _ => hasher.write(&sample.to_bytes()?),
    }
    Ok(Draws::new(hasher.finish()))
}

impl Tank for RandomReplace {
    fn name(&self) -> &str {
        "random_replace"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "replace_with", "do_not_replace_vals", "seed"]).tubes([
            "target",
            "positions",
            "labels",
        ])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 1)?;
        require_scalar(inputs[1], "replace_with", dtype)?;
        require_like(inputs[2], "do_not_replace_vals", dtype)?;
        require_seed(inputs[3], "seed")?;
        ensure((0.0..=1.0).contains(&self.prob), "prob must be from 0 to 1")?;
        let (outer, width) = shape.split_at(shape.len() - 1);
        let labels = Type::new(dtype, joined(outer, &[self.max_replace.or(width[0])]));
        Ok(vec![inputs[0].clone(), labels.with_dtype(DType::I64)?, labels])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::new(Fidelity::Exact, [Role::Restored, Role::Ignored, Role::Ignored, Role::Ignored])
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, backend, prob) = (forth.dense(0)?, forth.backend, self.prob);
        let (&width, outer) = a.shape().split_last().ok_or(Error::NotGiven)?;
        let (most, draws) = (self.max_replace.unwrap_or(width), draws_for(&a, forth.input(3)?)?);
        let protected = IsIn::apply(&a, forth.input(2)?, backend)?;
        let protected = protected.values::<bool>()?;
        let shape = joined(outer, &[most]);

        // A task fills the positions of whole rows.
        let mut positions = memory::zeroed::<i64>(shape_len(&shape)?)?;
        let rows_in_task = (1usize << 15).div_ceil(width.max(1));
        pourback_core::for_each(
            backend,
            positions.chunks_mut(rows_in_task.saturating_mul(most.max(1))).enumerate(),
            |(task, positions)| {
                let (first, mut picks) = (task * rows_in_task * width, Vec::new());
                let is_picked =
                    |(cell, &is_protected): (usize, &bool)| !is_protected & (draws.fraction(cell) < prob);
                let flags: Vec<bool> = (first..)
                    .zip(&protected[first..][..positions.len() / most * width])
                    .map(is_picked)
                    .collect();
                let mask = Mask::from(&flags[..]);
                let mut cells = mask.marked().peekable();
                positions.fill(-1);
                for (start, positions) in (0..).step_by(width.max(1)).zip(positions.chunks_mut(most)) {
                    picks.clear();
                    picks.extend(std::iter::from_fn(|| cells.next_if(|&cell| cell < start + width)));
                    if picks.len() > most {
                        // The draws of the picks are independent, so the lowest are a uniform subset.
                        picks.select_nth_unstable_by_key(most, |&cell| draws.at(first + cell));
                        picks.truncate(most);
                        picks.sort_unstable();
                    }
                    positions
                        .iter_mut()
                        .zip(&picks)
                        .for_each(|(position, &cell)| *position = (cell - start) as i64);
                }
            },
        );

        let (cells, labelled) = masks(&positions, most, width, a.len(), backend)?;
        let flat = a.clone().flatten()?;
        let old = cells.select(&flat, backend)?;
        let target = cells.overwrite(&filler(forth.input(1)?, a.dtype(), old.len(), &[])?, &flat, backend)?;
        let labels = labelled.merge(
            &old,
            &filler(&zero(a.dtype())?, a.dtype(), positions.len() - old.len(), &[])?,
            backend,
        )?;
        arrays([
            target.reshape(a.shape())?,
            NDArray::from_vec(positions).reshape(&shape)?,
            labels.reshape(&shape)?,
        ])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, positions, backend) = (back.output(0)?, back.output(1)?, back.backend);
        let last = |array: &NDArray| array.shape()[array.rank() - 1];
        let (cells, labelled) =
            masks(&positions.values()?, last(positions), last(target), target.len(), backend)?;
        let old = labelled.select(&back.output(2)?.cast(target.dtype())?.flatten()?, backend)?;
        arrays([cells.overwrite(&old, &target.clone().flatten()?, backend)?.reshape(target.shape())?])
    }
}

/// The cells that were replaced among `len`, and the labels that are in use.
fn masks(
    positions: &[i64],
    most: usize,
    width: usize,
    len: usize,
    backend: &dyn Backend,
) -> Result<(Mask, Mask)> {
    let labelled = Mask::from(&simd::map(positions, |position| position >= 0)[..]);
    let (mut cells, mut row, mut is_valid) = (Vec::with_capacity(labelled.count()), 0, true);
    labelled.marked().for_each(|label| {
        while label >= (row + 1) * most {
            row += 1;
        }
        is_valid &= (positions[label] as usize) < width;
        cells.push((row * width).wrapping_add(positions[label] as usize));
    });
    ensure(is_valid && cells.is_sorted_by(|a, b| a < b), "the positions must rise within their row")?;
    Ok((Mask::from_rows(len, &cells, backend)?, labelled))
}
