use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::formula::{Formula, Term};
use pourback_core::{DType, NAT, Number, TimeUnit, simd};
use serde::{Deserialize, Serialize};

use crate::element_wise::require;
use crate::error::ensure;
use crate::{ElementWise, Error, Inverse, Result};

/// The periods from `zero` to each datetime, as `f64`. NaT gives NaN.
///
/// Both spans are counted in the finest unit involved, and then divided once. The estimate is the nearest
/// multiple of `step`, so hourly data survives a trip through `f32`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct DatetimeToNum {
    /// The unit of `zero` and `step`, such as `day` or `microsecond`.
    pub unit: TimeUnit,
    /// The datetime that gives 0, in ticks since 1970. Default 0.
    #[serde(default)]
    pub zero: i64,
    /// The usual distance between datetimes. The default, 1, is one tick of the input.
    #[serde(default = "one")]
    pub step: i64,
    /// How many `time_unit`s make a period. Default 1.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub num_units: i64,
    /// Default `second`. Years and months go only with datetimes that are counted in those.
    #[serde(default = "second", skip_serializing_if = "is_second")]
    pub time_unit: TimeUnit,
}

const fn one() -> i64 {
    1
}

const fn is_one(number: &i64) -> bool {
    *number == 1
}

const fn second() -> TimeUnit {
    TimeUnit::Second
}

fn is_second(unit: &TimeUnit) -> bool {
    *unit == second()
}

/// The parameters in ticks of the finest unit involved.
#[derive(Clone, Copy)]
struct Clock {
    /// In one tick of the input.
    per_tick: i128,
    zero: i128,
    period: f64,
}

impl DatetimeToNum {
    /// Seconds from `zero`, which is in ticks of `unit`.
    pub fn seconds_from(zero: i64, unit: TimeUnit) -> Self {
        Self { unit, zero, step: 1, num_units: 1, time_unit: second() }
    }

    /// The same with a period of `num_units` times `time_unit`.
    pub fn per(self, num_units: i64, time_unit: TimeUnit) -> Self {
        Self { num_units, time_unit, ..self }
    }

    /// The seconds from `zero` to each of `ticks`, which are in the same unit of a second or less.
    pub(crate) fn seconds(&self, ticks: &[i64]) -> Vec<f64> {
        simd::map(ticks, periods(self.zero, self.unit.per_second() as f64))
    }

    fn clock(&self, dtype: DType) -> Result<Clock> {
        let DType::DateTime(own) = dtype else { return Err(Error::slot("a", "datetimes", dtype)) };
        ensure(self.step >= 1 && self.num_units >= 1, "step and num_units must be at least 1")?;
        ensure(self.zero != NAT, "the zero must not be NaT")?;
        let in_months = own.length().is_none();
        ensure(
            self.time_unit.length().is_none() == in_months,
            "years and months differ in length, so they go only with each other. Cast the datetimes first",
        )?;
        let length =
            |unit: TimeUnit| i128::from(unit.length().unwrap_or(if unit == TimeUnit::Year { 12 } else { 1 }));
        // A zero in the other kind of unit must be a whole number of this kind.
        let (zero, unit) = match self.unit.length().is_none() == in_months {
            true => (self.zero, self.unit),
            false => {
                let unit = if in_months { TimeUnit::Month } else { TimeUnit::Day };
                let zero = pourback_core::NDArray::from_ticks(vec![self.zero], self.unit);
                let converted = zero.cast(DType::DateTime(unit))?;
                ensure(converted.cast(zero.dtype())? == zero, "the zero must be the start of a month")?;
                (converted.get(&[0])?, unit)
            }
        };
        let finest = length(own.max(unit).max(self.time_unit));
        let ticks = |count: i64, unit| i128::from(count) * (length(unit) / finest);
        Ok(Clock {
            per_tick: ticks(1, own),
            zero: ticks(zero, unit),
            period: ticks(self.num_units, self.time_unit) as f64,
        })
    }
}

#[inline(always)]
fn periods(zero: i64, period: f64) -> impl Fn(i64) -> f64 {
    #[inline(always)]
    move |ticks| {
        // Subtracting integers first keeps nanoseconds apart that `f64` seconds since 1970 would not.
        let distance = if ticks < zero {
            -(zero.wrapping_sub(ticks) as u64 as f64)
        } else {
            ticks.wrapping_sub(zero) as u64 as f64
        };
        if ticks == NAT { f64::NAN } else { distance / period }
    }
}

impl ElementWise for DatetimeToNum {
    fn tank_name(&self) -> &str {
        "datetime_to_num"
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let dtype = require(inputs[0], "a", "datetimes", |dtype| matches!(dtype, DType::DateTime(_)))?;
        let Clock { per_tick, zero, period } = self.clock(dtype)?;
        Ok(match i64::try_from(zero) {
            Ok(zero) if per_tick == 1 => formula.map(inputs[0], periods(zero, period)),
            _ => formula.map(inputs[0], move |ticks: i64| {
                let distance = i128::from(ticks) * per_tick - zero;
                let distance =
                    i64::try_from(distance).map_or_else(|_| wide(distance), |distance| distance as f64);
                if ticks == NAT { f64::NAN } else { distance / period }
            }),
        }?)
    }

    fn inverse(&self, formula: &mut Formula, Inverse { target, dtype, .. }: Inverse<'_>) -> Result<Term> {
        let Clock { per_tick, zero, period } = self.clock(dtype)?;
        let step = if dtype == DType::DateTime(self.unit) { self.step } else { 1 };
        let ticks_per_step = step as f64 * per_tick as f64;
        let steps_per_period = period / ticks_per_step;
        let beyond = zero.rem_euclid(per_tick) as f64 / ticks_per_step;
        let zero = zero.div_euclid(per_tick).clamp(NAT.into(), i64::MAX.into()) as i64;
        let steps =
            move |periods: f64| (periods * steps_per_period + beyond).round_ties_even().convert::<i64>();
        let ticks = move |periods: f64, distance: i64| {
            if periods.is_nan() { NAT } else { distance.saturating_add(zero).max(NAT + 1) }
        };
        // Only the first of these is vectorised.
        Ok(match step {
            1 => formula.map(target, move |periods| ticks(periods, steps(periods))),
            _ => formula.map(target, move |periods| ticks(periods, steps(periods).saturating_mul(step))),
        }?)
    }
}

/// Apart, because the compiler would otherwise call this slow conversion for every value.
#[cold]
fn wide(distance: i128) -> f64 {
    distance as f64
}
