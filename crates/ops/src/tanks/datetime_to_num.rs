use pourback_core::{DType, NAT, TimeUnit, simd};
use serde::{Deserialize, Serialize};

use super::parse_datetime::require_within_second;
use super::shaped;
use crate::value::arrays;
use crate::{Back, Error, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// The seconds from `zero` to each datetime, as `f64`. NaT gives NaN.
///
/// The estimate is the nearest multiple of `step`, so hourly data survives a trip through `f32`. Nothing is
/// kept.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct DatetimeToNum {
    /// The unit of the datetimes, and of the other two parameters.
    pub unit: TimeUnit,
    /// The datetime that gives 0.
    pub zero: i64,
    /// The usual distance between datetimes, counted from `zero`. At least 1.
    pub step: i64,
}

impl DatetimeToNum {
    /// The seconds from `zero` to each of `ticks`.
    pub(crate) fn seconds(&self, ticks: &[i64]) -> Vec<f64> {
        let (zero, per_second) = (self.zero, self.unit.per_second() as f64);
        simd::map(ticks, move |ticks| {
            // Subtracting integers first keeps nanoseconds apart that `f64` seconds since 1970 would not.
            let distance =
                ticks.checked_sub(zero).map_or(ticks as f64 - zero as f64, |distance| distance as f64);
            if ticks == NAT { f64::NAN } else { distance / per_second }
        })
    }
}

impl Tank for DatetimeToNum {
    fn ports(&self) -> Ports {
        Ports { tank: "datetime_to_num", slots: &["a"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        require_within_second(self.unit)?;
        let dtype = DType::DateTime(self.unit);
        inputs[0].require("a", dtype.name(), |found| found == dtype)?;
        if self.step < 1 {
            return Err(Error::Parameter("the step must be at least 1".into()));
        }
        Ok(vec![inputs[0].with_dtype(DType::F64)?])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::APPROXIMATE
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        arrays([shaped(self.seconds(&a.values()?), a)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (Self { unit, zero, step }, target) = (*self, back.output(0)?.cast(DType::F64)?);
        let steps_per_second = unit.per_second() as f64 / step as f64;
        let nearest = move |seconds: f64| {
            let steps = (seconds * steps_per_second).round_ties_even() as i64;
            if seconds.is_nan() { NAT } else { steps.saturating_mul(step).saturating_add(zero).max(NAT + 1) }
        };
        arrays([shaped(simd::map(&target.values()?, nearest), &target)?.reinterpret(DType::DateTime(unit))?])
    }
}
