//! A second look at a column whose kind is known: at some of its rows alone, or for what only some scales need.

use pourback_core::{Mask, Serial, simd};
use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::quantiles::Quantiles;
use super::survey::Gathered;
use super::texts::Distinct;
use super::{Options, Parsed, Purpose, Scale, Survey};
use crate::Result;
use crate::interner::Tally;
use crate::kernels::maths::signed_log;
use crate::tanks::DatetimeToNum;

/// The statistics and the categories that a fit is to use. The default knows of no rows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Measure {
    pub(super) moments: Moments,
    pub(super) logarithms: Moments,
    pub(super) quantiles: Quantiles,
    pub(super) tally: Tally,
}

impl Measure {
    /// Of numbers that are to be cut at some [rank](Self::at_rank). NaN is left out.
    pub fn of_ranks(values: &[f64]) -> Self {
        Self { quantiles: Quantiles::of(values), ..Self::default() }
    }

    /// The number that so large a share of them is below, to within a thousandth.
    pub fn at_rank(&self, share: f64) -> f64 {
        const STEPS: usize = 10_000;
        self.quantiles.evenly(STEPS + 1)[(share.clamp(0.0, 1.0) * STEPS as f64).round() as usize]
    }

    /// Adds the measure of later cells.
    pub fn merge(&mut self, later: Self) {
        self.moments.merge(later.moments);
        self.logarithms.merge(later.logarithms);
        self.quantiles.merge(later.quantiles);
        self.tally.merge(&later.tally);
    }
}

impl Survey {
    /// Whether [finishing](Self::finish) needs a [`Measure`], given whether some rows are held out of the fit.
    pub fn needs_measure(&self, options: &Options, holds_out: bool) -> bool {
        match &self.gathered {
            _ if options.purpose == Purpose::Carried => false,
            Gathered::Numbers(..) | Gathered::Dates(..) => {
                holds_out || matches!(options.scale, Scale::Robust | Scale::Quantile | Scale::Log)
            }
            Gathered::Texts(texts) => {
                holds_out
                    && matches!(texts.distinct, Distinct::Counted(_))
                    && texts.carried_kind(self.values(), options).is_none()
            }
            Gathered::Nothing | Gathered::Mixed => false,
        }
    }

    /// Measures the marked `rows` of a block, or all. This is the complete survey of its column.
    pub fn measure(&self, block: Parsed, rows: Option<&Mask>, options: &Options) -> Result<Measure> {
        let chosen =
            |all: pourback_core::NDArray| rows.map_or(Ok(all.clone()), |rows| rows.select(&all, &Serial));
        let mut measure = Measure::default();
        let (values, offset) = match &self.gathered {
            Gathered::Numbers(reading, _) => {
                (chosen(block.reread(*reading, &options.na)?.floats()?)?.into_vec()?, 0.0)
            }
            Gathered::Dates(reading, dates) => {
                let ticks = chosen(block.reread(*reading, &options.na)?.outputs.swap_remove(0))?;
                let epoch = DatetimeToNum { zero: 0, ..dates.clock };
                (dates.clock.seconds(&ticks.values()?), epoch.seconds(&[dates.clock.zero])[0])
            }
            _ => {
                let cells = chosen(block.cells()?)?;
                let cells = cells.strings()?;
                measure.tally.add_all(cells.text(), cells.spans(), &mut Vec::new());
                return Ok(measure);
            }
        };
        measure.moments = Moments::of(&values);
        match options.scale {
            Scale::Robust | Scale::Quantile => measure.quantiles = Quantiles::of(&values),
            Scale::Log => {
                measure.logarithms = Moments::of(&simd::map(
                    &values,
                    #[inline(always)]
                    move |value| signed_log(value + offset),
                ));
            }
            _ => {}
        }
        Ok(measure)
    }
}
