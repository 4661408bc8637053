//! The units of datetimes.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::calendar::{date_since_epoch, days_to_month};
use crate::{Backend, DType, Error, Result, memory};

/// "Not a time": the tick count of a missing datetime, as in NumPy.
pub const NAT: i64 = i64::MIN;

const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;

/// The length of one tick of a datetime. Longer units sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[allow(missing_docs, reason = "the names say it all")]
pub enum TimeUnit {
    Year,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

impl TimeUnit {
    /// The units of which a second holds a whole number, longest first.
    pub const WITHIN_SECOND: [Self; 4] =
        [Self::Second, Self::Millisecond, Self::Microsecond, Self::Nanosecond];

    /// How many decimals of a second this unit can tell apart.
    pub const fn decimals(self) -> u32 {
        3 * (self as u32).saturating_sub(Self::Second as u32)
    }

    /// Whole ticks in a second, of which a longer unit has none.
    #[inline]
    pub const fn per_second(self) -> i64 {
        [0, 0, 0, 0, 0, 0, 1, 1_000, 1_000_000, SECOND][self as usize]
    }

    /// The nanoseconds in a tick, if all ticks are equally long, as those of years and months are not.
    pub const fn length(self) -> Option<i64> {
        Some(match self {
            Self::Year | Self::Month => return None,
            Self::Week => 7 * DAY,
            Self::Day => DAY,
            Self::Hour => DAY / 24,
            Self::Minute => 60 * SECOND,
            _ => SECOND / self.per_second(),
        })
    }

    /// The same instants in another unit, rounded down.
    pub(crate) fn convert(self, ticks: &[i64], to: Self, backend: &dyn Backend) -> Result<Vec<i64>> {
        /// `convert` gives [`NAT`] for what is out of reach.
        fn each(
            ticks: &[i64],
            backend: &dyn Backend,
            convert: impl Fn(i64) -> i64 + Sync,
        ) -> Result<Option<Vec<i64>>> {
            let all_fit = AtomicBool::new(true);
            let converted = memory::filled(ticks.len(), 1, backend, &|range, slots| {
                let mut fits = true;
                slots.extend(ticks[range].iter().map(|&tick| {
                    let converted = if tick == NAT { NAT } else { convert(tick) };
                    fits &= converted != NAT || tick == NAT;
                    converted
                }));
                all_fit.fetch_and(fits, Ordering::Relaxed);
            })?;
            Ok(all_fit.into_inner().then_some(converted))
        }
        let converted = match self.length().zip(to.length()).map(|(from, to)| (from / to, to / from)) {
            Some((0, divisor)) => each(ticks, backend, |tick| tick.div_euclid(divisor)),
            Some((factor, _)) => each(ticks, backend, |tick| tick.checked_mul(factor).unwrap_or(NAT)),
            None => each(ticks, backend, |tick| to.ticks_in(self.nanos_in(tick)).try_into().unwrap_or(NAT)),
        };
        converted?.ok_or(Error::OutOfReach(DType::DateTime(to)))
    }

    fn nanos_in(self, ticks: i64) -> i128 {
        match self.length() {
            Some(length) => i128::from(ticks) * i128::from(length),
            None => days_to_month(i128::from(ticks) * self.months()).saturating_mul(DAY.into()),
        }
    }

    fn ticks_in(self, nanos: i128) -> i128 {
        if let Some(length) = self.length() {
            return nanos.div_euclid(length.into());
        }
        let (year, month, _) = date_since_epoch(nanos.div_euclid(DAY.into()));
        (12 * (year - 1970) + i128::from(month - 1)).div_euclid(self.months())
    }

    fn months(self) -> i128 {
        if self == Self::Year { 12 } else { 1 }
    }

    /// ISO 8601 down to this unit, as NumPy writes it.
    pub(crate) fn format(self, ticks: i64) -> String {
        if ticks == NAT {
            return "NaT".into();
        }
        let nanos = self.nanos_in(ticks);
        let (year, month, day) = date_since_epoch(nanos.div_euclid(DAY.into()));
        let time = nanos.rem_euclid(DAY.into()) as i64;
        let (seconds, fraction) = (time / SECOND, time % SECOND);
        let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        let rest = format!("-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{fraction:09}");
        format!("{year:04}{}", &rest[..[0, 3, 6, 6, 9, 12, 15, 19, 22, 25][self as usize]])
    }
}
