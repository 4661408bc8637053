//! The distribution of a column in a sample of the rows.

use pourback_core::{DType, NDArray, simd};
use pourback_ops::fit::{Column, FIRST_ID, Form, Kind};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::placement::{Place, Taps};

const BINS: usize = 16;

/// A histogram. That of a carried column is empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// For quantities, where the equal bins start and end in the tensor. The outer ones take all that lies beyond.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<[f64; 2]>,
    /// For categories and classes, the first ones and then all others.
    pub counts: Vec<u32>,
    pub missing: u32,
}

/// How many values a category or a boolean has.
fn levels(column: &Column) -> Option<usize> {
    match column.kind {
        Kind::Boolean => Some(2),
        Kind::Category => {
            Some(column.cardinality.map_or(column.classes.len(), |ids| ids.saturating_sub(FIRST_ID)))
        }
        _ => None,
    }
}

/// One number for each row of a column: NaN if it is missing, and for a category its place from 0, or −1 if it has none.
pub(crate) fn values(column: &Column, places: &[Place], taps: &Taps) -> Result<Vec<f64>> {
    let floats = |array: NDArray| array.cast(DType::F64)?.into_vec::<f64>();
    let unless_missing = |values: Vec<f64>, missing: NDArray| {
        Ok(simd::zip(
            &values,
            &missing.values()?,
            |value, is_missing: bool| if is_missing { f64::NAN } else { value },
        ))
    };
    let Some(&first) = places.first() else { return Ok(Vec::new()) };
    let values = floats(taps.tap(first)?)?;
    match column.form() {
        Form::Carried | Form::Regression => Ok(values),
        Form::Numbers => unless_missing(values, taps.tap(places[1])?),
        Form::OneHots => {
            let hot =
                |row: &[f64]| row.iter().position(|&value| value == 1.0).map_or(-1.0, |place| place as f64);
            unless_missing(
                values.chunks(first.width.unwrap_or(1)).map(hot).collect(),
                taps.tap(Place { width: None, ..places[1] })?,
            )
        }
        Form::Ids => Ok(simd::map(&values, |id| if id == 0.0 { f64::NAN } else { id - FIRST_ID as f64 })),
        Form::Classes => Ok(simd::map(&values, |class| if class < 0.0 { f64::NAN } else { class })),
    }
}

impl Profile {
    /// Chooses bins for the [`values`] of a column, and fills them.
    pub fn new(column: &Column, values: &[f64]) -> Self {
        let (span, bins) = match (column.form(), levels(column), column.statistics.zip(column.range)) {
            (Form::Carried, ..) => return Self::default(),
            (_, Some(levels), _) if column.kind == Kind::Boolean => (None, levels),
            (_, Some(levels), _) => (None, levels.min(BINS - 1) + 1),
            // A bin for each of a few whole numbers.
            (_, _, Some((own, range))) if column.dtype() == DType::I64 && own.max - own.min < BINS as f64 => {
                (Some(range), (own.max - own.min) as usize + 1)
            }
            _ => (Some(bulk(values)), BINS),
        };
        Self { span, counts: vec![0; bins], missing: 0 }.of(values)
    }

    /// Other values in the same bins.
    pub fn of(&self, values: &[f64]) -> Self {
        let (mut counts, mut missing) = (vec![0; self.counts.len()], 0);
        let Some(last) = counts.len().checked_sub(1) else { return Self::default() };
        let (start, per_unit) = self.span.map_or((0.0, 1.0), |[start, end]| {
            (start, (last + 1) as f64 / (end - start).max(f64::MIN_POSITIVE))
        });
        for &value in values {
            match value {
                _ if value.is_nan() => missing += 1,
                ..0.0 if self.span.is_none() => counts[last] += 1,
                _ => counts[(((value - start) * per_unit) as u32 as usize).min(last)] += 1,
            }
        }
        Self { span: self.span, counts, missing }
    }

    /// How many rows it counts.
    pub fn rows(&self) -> u32 {
        self.counts.iter().fold(self.missing, |rows, &count| rows.saturating_add(count))
    }

    /// The share of the rows in each bin, and then of those that are missing.
    pub fn shares(&self) -> Vec<f64> {
        let rows = f64::from(self.rows().max(1));
        self.counts.iter().chain([&self.missing]).map(|&count| f64::from(count) / rows).collect()
    }

    /// The share of the rows that would have to change bins for the two to be alike: the distance in total variation.
    pub fn drift_from(&self, fitted: &Self) -> f64 {
        self.shares().iter().zip(fitted.shares()).map(|(ours, theirs)| (ours - theirs).abs()).sum::<f64>()
            / 2.0
    }
}

/// Where all but the outer hundredths of the values lie, so that a long tail does not squeeze the rest into one bin.
fn bulk(values: &[f64]) -> [f64; 2] {
    const ENOUGH: usize = 400;
    let present = || values.iter().copied().filter(|value| !value.is_nan());
    let mut some: Vec<f64> = present().step_by(present().count() / ENOUGH + 1).collect();
    let Some(last) = some.len().checked_sub(1) else { return [0.0; 2] };
    [last / 100, last - last / 100].map(|rank| *some.select_nth_unstable_by(rank, f64::total_cmp).1)
}
