use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::DType;
use pourback_core::formula::{Formula, Term};
use serde::{Deserialize, Serialize};

use crate::element_wise::require;
use crate::error::ensure;
use crate::{ElementWise, Inverse, Result};

/// The bucket of each number as `i64`: how many boundaries it has reached. NaN is in the last bucket.
///
/// The estimate is the middle of the bucket, with each open-ended one as wide as its neighbour.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Bucketize {
    /// Finite numbers that rise. Values are compared with them as `f64`.
    pub boundaries: Vec<f64>,
    /// Whether a value on a boundary is in the bucket below it. Default `false`.
    #[serde(default)]
    pub right: bool,
}

impl Bucketize {
    /// Buckets that each start at their boundary.
    pub fn new(boundaries: impl Into<Vec<f64>>) -> Self {
        Self { boundaries: boundaries.into(), right: false }
    }

    /// The least value of each bucket but the first.
    fn starts(&self) -> Vec<f64> {
        self.boundaries
            .iter()
            .map(|&boundary| if self.right { boundary.next_up() } else { boundary })
            .collect()
    }
}

impl ElementWise for Bucketize {
    fn tank_name(&self) -> &str {
        "bucketize"
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        require(inputs[0], "a", "numbers", DType::is_number)?;
        let rise = self.boundaries.is_sorted_by(|a, b| a < b)
            && self.boundaries.iter().all(|boundary| boundary.is_finite());
        ensure(rise, "the boundaries must be finite, and rise")?;
        let starts = self.starts();
        Ok(formula.map(inputs[0], move |value: f64| {
            // NaN is below nothing.
            starts.partition_point(|start| !value.lt(start)) as i64
        })?)
    }

    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> Result<Term> {
        let (is_whole, mut starts) = (!known.dtype.is_float(), self.starts());
        if is_whole {
            starts.iter_mut().for_each(|start| *start = start.ceil());
        }
        // The open-ended buckets are taken to be as wide as their neighbours.
        let (first, last) = match starts[..] {
            [] => (0.0, 0.0),
            [only] => (only - only.abs().max(1.0), only + only.abs().max(1.0)),
            [a, b, ..] => {
                let (y, z) = (starts[starts.len() - 2], starts[starts.len() - 1]);
                (a - (b - a), z + (z - y))
            }
        };
        let edges = [&[first.max(f64::MIN)], &starts[..], &[last.min(f64::MAX)]].concat();
        let middle = |&[start, end]: &[f64; 2]| start / 2.0 + end / 2.0;
        let middles: Vec<f64> = edges
            .array_windows()
            .map(|pair| if is_whole { middle(pair).floor() } else { middle(pair) })
            .collect();
        let last = middles.len() as i64 - 1;
        Ok(formula.map(known.target, move |bucket: i64| middles[bucket.clamp(0, last) as usize])?)
    }
}
