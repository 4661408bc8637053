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
    /// Halves, so that no distance between two overflows.
    half_start: f64,
    half_width: f64,
    rank_of_start: f64,
    rank_of_end: f64,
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
                half_start,
                half_width: (equal[0] / 2.0 - half_start).max(f64::MIN_POSITIVE),
                rank_of_start: (before - 1.0) * step,
                rank_of_end: (before + (count - 1.0) / 2.0) * step,
            });
            ends.push(equal[0]);
            before += count;
        }
        let (least, greatest) = (all[0], all[all.len() - 1]);
        Ok(formula.map(inputs[0], move |value: f64| {
            let place = ends.partition_point(|&end| end < value).min(ends.len() - 1);
            let Stretch { half_start, half_width, rank_of_start, rank_of_end } = stretches[place];
            match value {
                _ if value <= least => 0.0,
                _ if value >= greatest => 1.0,
                _ => std::hint::select_unpredictable(
                    value == ends[place],
                    rank_of_end,
                    rank_of_start + (value / 2.0 - half_start) / half_width * step,
                ),
            }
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
