//! From statistics to the arithmetic that normalises.

use pourback_core::{NDArray, Order};

use super::{Scale, Statistics};
use crate::tanks::Arithmetic;
use crate::{Result, Tube};

/// Arithmetic with constants, in order.
#[derive(Default)]
pub(crate) struct Scaling(Vec<(&'static str, Arithmetic, NDArray)>);

impl Scaling {
    pub fn new(statistics: &Statistics, scale: Scale) -> Result<Self> {
        Self::of_each(std::slice::from_ref(statistics), &[], scale)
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
        let step = |name, step, by: &dyn Fn(&Statistics) -> f64| {
            Ok((name, step, NDArray::from_shape_vec(statistics.iter().map(by).collect(), shape, Order::C)?))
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
        self.0.iter().fold(numbers, |numbers, (name, step, by)| numbers.with(*step, by).named(name))
    }

    /// Where the least and the greatest value end up.
    pub fn range(&self, statistics: &Statistics) -> Result<[f64; 2]> {
        let ends = NDArray::from([statistics.min, statistics.max]);
        let scaled = self.0.iter().try_fold(ends, |ends, (_, step, by)| {
            crate::element_wise::evaluate(&[&ends, by], &pourback_core::Serial, |formula, terms| {
                step.apply(formula, terms[0], terms[1])
            })
        })?;
        Ok([scaled.get(&[0])?, scaled.get(&[1])?])
    }
}
