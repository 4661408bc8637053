use std::hint::select_unpredictable;
use std::sync::Arc;

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::DType;
use pourback_core::formula::{Formula, Term};
use serde::{Deserialize, Serialize};

use crate::element_wise::require;
use crate::error::ensure;
use crate::{ElementWise, Inverse, Result};

/// The rank of each number among evenly spaced quantiles, from 0 to 1, as scikit-learn's `QuantileTransformer` gives it.
///
/// Ranks between quantiles are interpolated, a value that several share gets the middle of theirs, and NaN stays.
/// The estimate interpolates back.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Quantile {
    /// At least two finite numbers that never fall, from the least value to the greatest.
    pub quantiles: Vec<f64>,
}

/// The values from just above one distinct quantile up to the next, which is `end`.
#[derive(Clone, Copy)]
struct Stretch {
    end: f64,
    /// Halves, so that no distance between two overflows.
    half_start: f64,
    half_width: f64,
    rank_of_start: f64,
    rank_of_end: f64,
}

/// Finds a value's place among rising ones. An even grid over their range leaves only a few to search.
struct Places {
    /// With `window` infinities after them.
    ends: Vec<f64>,
    grid: Grid,
    /// For each cell, how many ends lie in the cells before it.
    before: Vec<u32>,
    /// The most ends in any cell. A search of just so many takes the same steps for each value.
    window: usize,
}

#[derive(Clone, Copy)]
struct Grid {
    half_least: f64,
    cells_per_half: f64,
    last: u32,
}

impl Grid {
    #[inline(always)]
    fn cell(self, value: f64) -> u32 {
        (((value / 2.0 - self.half_least) * self.cells_per_half) as u32).min(self.last)
    }
}

impl Places {
    fn new(mut ends: Vec<f64>) -> Self {
        let (cells, half_least) = ((4 * ends.len()).min(1 << 20), ends[0] / 2.0);
        let cells_per_half = (cells as f64 / (ends[ends.len() - 1] / 2.0 - half_least)).min(f64::MAX);
        let (grid, mut counts) =
            (Grid { half_least, cells_per_half, last: cells as u32 - 1 }, vec![0; cells]);
        ends.iter().for_each(|&end| counts[grid.cell(end) as usize] += 1);
        let window = counts.iter().max().map_or(0, |&most| most as usize);
        let before = counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
        ends.extend(std::iter::repeat_n(f64::INFINITY, window));
        Self { ends, grid, before, window }
    }

    /// How many ends are less than each value. Short loops keep many lookups in flight, where one long one would wait for each.
    fn below(self, formula: &mut Formula, values: Term) -> Result<Term> {
        let Self { ends, grid, before, mut window } = self;
        let mut places = formula.map(values, move |value: f64| before[grid.cell(value) as usize])?;
        let ends = Arc::<[f64]>::from(ends);
        while window > 0 {
            let (ends, half) = (ends.clone(), window.div_ceil(2));
            let step = move |value: f64, place: u32| {
                place + select_unpredictable(ends[place as usize + half - 1] < value, half as u32, 0)
            };
            (places, window) = (formula.zip(values, places, step)?, window - half);
        }
        Ok(places)
    }
}

impl ElementWise for Quantile {
    fn tank_name(&self) -> &str {
        "quantile"
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        require(inputs[0], "a", "numbers", DType::is_number)?;
        let all = &self.quantiles;
        let is_valid = all.len() >= 2 && all.is_sorted() && all.iter().all(|quantile| quantile.is_finite());
        ensure(is_valid, "there must be two or more finite quantiles that never fall")?;
        let (step, mut ends, mut stretches) = (1.0 / (all.len() - 1) as f64, Vec::<f64>::new(), Vec::new());
        let mut before = 0.0;
        for equal in all.chunk_by(|a, b| a == b) {
            let (half_start, count) = (ends.last().unwrap_or(&equal[0]) / 2.0, equal.len() as f64);
            stretches.push(Stretch {
                end: equal[0],
                half_start,
                half_width: (equal[0] / 2.0 - half_start).max(f64::MIN_POSITIVE),
                rank_of_start: (before - 1.0) * step,
                rank_of_end: (before + (count - 1.0) / 2.0) * step,
            });
            ends.push(equal[0]);
            before += count;
        }
        let (least, greatest, values) = (all[0], all[all.len() - 1], formula.cast(inputs[0], DType::F64)?);
        let places = Places::new(ends).below(formula, values)?;
        let ranks = formula.zip(values, places, move |value: f64, place: u32| {
            let own = &stretches[(place as usize).min(stretches.len() - 1)];
            let between = own.rank_of_start + (value / 2.0 - own.half_start) / own.half_width * step;
            select_unpredictable(value == own.end, own.rank_of_end, between)
        })?;
        Ok(formula.zip(values, ranks, move |value: f64, rank: f64| {
            select_unpredictable(value <= least, 0.0, select_unpredictable(value >= greatest, 1.0, rank))
        })?)
    }

    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> Result<Term> {
        let (all, steps) = (self.quantiles.clone(), self.quantiles.len().saturating_sub(1));
        Ok(formula.map(known.target, move |rank: f64| {
            let place = rank.clamp(0.0, 1.0) * steps as f64;
            let below = (place as u32 as usize).min(steps - 1);
            let (low, high) = (all[below], all[below + 1]);
            let half_way = (high / 2.0 - low / 2.0) * (place - below as f64);
            (low + half_way + half_way).clamp(low, high)
        })?)
    }
}
