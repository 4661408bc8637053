//! From statistics to the arithmetic that normalises.

use pourback_core::{NDArray, Order};

use super::{Measure, Scale, Statistics};
use crate::error::ensure;
use crate::tanks::{Arithmetic, Exponential, Quantile};
use crate::{AnyTank, GraphBuilder, Result, Tube};

/// As many as scikit-learn takes.
const MOST_QUANTILES: usize = 1_000;

/// Tanks in order, each with a name and perhaps a constant.
#[derive(Default)]
pub(crate) struct Scaling(Vec<(&'static str, AnyTank, Option<NDArray>)>);

impl Scaling {
    pub fn new(statistics: &Statistics, scale: Scale, measure: Option<&Measure>) -> Result<Self> {
        let linear = |statistics: Statistics, scale| Self::of_each(&[statistics], &[], scale);
        let Some(measure) = measure else {
            ensure(
                matches!(scale, Scale::Standard | Scale::MinMax | Scale::None),
                "this scale needs a measure",
            )?;
            return linear(*statistics, scale);
        };
        match scale {
            Scale::Robust => {
                let quartiles = measure.quantiles.evenly(5);
                let spread = (quartiles[3] - quartiles[1]).min(f64::MAX);
                linear(Statistics { mean: quartiles[2], std: spread, ..*statistics }, Scale::Standard)
            }
            Scale::Quantile => {
                let count = (statistics.count as usize).clamp(2, MOST_QUANTILES);
                let mut quantiles = measure.quantiles.evenly(count);
                (quantiles[0], quantiles[count - 1]) = (statistics.min, statistics.max);
                quantiles
                    .iter_mut()
                    .for_each(|quantile| *quantile = quantile.clamp(statistics.min, statistics.max));
                Ok(Self(vec![("rank", Quantile { quantiles }.into(), None)]))
            }
            Scale::Log => {
                let mut scaling = linear(measure.logarithms.statistics(), Scale::Standard)?;
                scaling.0.insert(0, ("log", Exponential::SignedLog.into(), None));
                Ok(scaling)
            }
            _ => linear(*statistics, scale),
        }
    }

    /// With constants of a `shape` that has an element for each of `statistics`.
    pub fn of_each(statistics: &[Statistics], shape: &[usize], scale: Scale) -> Result<Self> {
        // Near the ends of `f64`, even a difference overflows. A quarter of each value is exact.
        let shrink =
            |own: &Statistics| if own.min.abs().max(own.max.abs()) > f64::MAX / 4.0 { 0.25 } else { 1.0 };
        let center = |own: &Statistics| shrink(own) * if scale == Scale::MinMax { own.min } else { own.mean };
        let spread = |own: &Statistics| {
            let spread = if scale == Scale::MinMax {
                own.max * shrink(own) - center(own)
            } else {
                own.std * shrink(own)
            };
            if spread == 0.0 { 1.0 } else { spread }
        };
        let step = |name, step: Arithmetic, by: &dyn Fn(&Statistics) -> f64| {
            Ok((
                name,
                step.into(),
                Some(NDArray::from_shape_vec(statistics.iter().map(by).collect(), shape, Order::C)?),
            ))
        };
        if scale == Scale::None {
            return Ok(Self::default());
        }
        let shrinking =
            statistics.iter().any(|own| shrink(own) != 1.0).then(|| step("shrink", Arithmetic::Mul, &shrink));
        let steps = [step("center", Arithmetic::Sub, &center), step("scale", Arithmetic::Div, &spread)];
        shrinking.into_iter().chain(steps).collect::<Result<_>>().map(Self)
    }

    pub fn wire<'g>(&self, numbers: Tube<'g>) -> Tube<'g> {
        self.0.iter().fold(numbers, |numbers, (name, tank, by)| {
            by.as_ref()
                .map_or_else(|| numbers.then(tank.clone()), |by| numbers.with(tank.clone(), by))
                .named(name)
        })
    }

    /// Where the least and the greatest value end up.
    pub fn range(&self, statistics: &Statistics) -> Result<[f64; 2]> {
        let builder = GraphBuilder::default();
        let scaled = self
            .wire(builder.constant(NDArray::from([statistics.min, statistics.max])))
            .value()?
            .into_array()?;
        Ok([scaled.get(&[0])?, scaled.get(&[1])?])
    }
}
