use std::f64::consts::TAU;
use std::sync::LazyLock;

use documented::Documented;
use pourback_core::calendar::{EPOCH_DAY, date_of, day_of};
use pourback_core::{DType, NAT, NDArray, TimeUnit, memory, simd};

use super::joined;
use crate::value::arrays;
use crate::{Forth, Operand, Result, Tank, Type, Values, WayBack};

/// Adds a last axis with the sine and the cosine of the time of day, of the weekday and of the day of the year.
///
/// They count from midnight in UTC, Monday and the first of January. NaT gives NaN. The input passes through.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct Calendar;

impl Calendar {
    /// What each place of the new axis holds.
    pub const FEATURES: [&str; 6] =
        ["time_sin", "time_cos", "weekday_sin", "weekday_cos", "day_sin", "day_cos"];
}

/// After so many days the calendar repeats, weekdays too.
const ERA: i64 = 146_097;

/// The sine and cosine at each of the first `count` of `steps` steps around a circle.
fn circle(steps: u32, count: u32) -> Vec<[f64; 2]> {
    (0..count).map(|step| libm::sincos(TAU * f64::from(step) / f64::from(steps)).into()).collect()
}

fn features(seconds: i64) -> [f64; 6] {
    static CIRCLES: LazyLock<[Vec<[f64; 2]>; 5]> = LazyLock::new(|| {
        [circle(1_440, 1_440), circle(86_400, 60), circle(7, 7), circle(365, 365), circle(366, 366)]
    });
    if seconds == NAT {
        return [f64::NAN; 6];
    }
    let [minutes, within_minute, week, years @ ..] = &*CIRCLES;
    let (days, time) = (seconds.div_euclid(86_400), seconds.rem_euclid(86_400) as usize);
    let day = ((days + EPOCH_DAY).rem_euclid(ERA) + ERA) as u32;
    let [start, end] = [0, 1].map(|later| day_of(date_of(day).0 + later, 1, 1));
    let ([sin, cos], [little_sin, little_cos]) = (minutes[time / 60], within_minute[time % 60]);
    // 1970 began on a Thursday.
    let weekday = week[(days + 3).rem_euclid(7) as usize];
    let date = years[(end - start - 365) as usize][(day - start) as usize];
    [
        sin * little_cos + cos * little_sin,
        cos * little_cos - sin * little_sin,
        weekday[0],
        weekday[1],
        date[0],
        date[1],
    ]
}

impl Tank for Calendar {
    fn name(&self) -> &str {
        "calendar"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (_, shape) = inputs[0].require(
            "a",
            "datetimes in weeks or less",
            |dtype| matches!(dtype, DType::DateTime(unit) if unit.length().is_some()),
        )?;
        Ok(vec![Type::new(DType::F64, joined(shape, &[Some(Self::FEATURES.len())]))])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        let seconds = match a.dtype() {
            DType::DateTime(unit) if unit < TimeUnit::Second => {
                // Whole eras are dropped, since seconds do not reach as far.
                let length =
                    unit.length().zip(TimeUnit::Second.length()).map_or(1, |(own, second)| own / second);
                simd::map(&a.values()?, |ticks: i64| {
                    if ticks == NAT { NAT } else { ticks % (ERA * 86_400 / length) * length }
                })
            }
            _ => a.cast_on(DType::DateTime(TimeUnit::Second), forth.backend)?.into_vec()?,
        };
        let rows = memory::filled(seconds.len(), 1, forth.backend, &|range, slots| {
            slots.extend(seconds[range].iter().map(|&seconds| features(seconds)));
        })?;
        arrays([
            NDArray::from_vec(rows.into_flattened()).reshape(&joined(a.shape(), &[Self::FEATURES.len()]))?
        ])
    }
}
