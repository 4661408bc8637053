//! Dates and times as people write them, in the proleptic Gregorian calendar from year 1 to 9999.

mod civil;
mod column;
mod fixed;
mod learn;
mod pattern;

use pourback_core::{NAT, TimeUnit};
use serde::{Deserialize, Serialize};

pub(crate) use self::column::{DateColumn, DateEvidence};
pub use self::pattern::DatePattern;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// How a date such as `03/04/2021` is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// The third of April.
    DayFirst,
    /// The fourth of March.
    MonthFirst,
}

impl DateOrder {
    /// The other order.
    pub const fn other(self) -> Self {
        match self {
            Self::DayFirst => Self::MonthFirst,
            Self::MonthFirst => Self::DayFirst,
        }
    }
}

/// An instant, counted from the start of 1970 in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Moment {
    pub seconds: i64,
    pub nanos: u32,
}

impl Moment {
    #[inline(always)]
    pub fn from_ticks(ticks: i64, unit: TimeUnit) -> Self {
        // Division by a constant is several times faster than by a variable.
        let split = |per_second: i64| Self {
            seconds: ticks.div_euclid(per_second),
            nanos: (ticks.rem_euclid(per_second) * (1_000_000_000 / per_second)) as u32,
        };
        match unit {
            TimeUnit::Millisecond => split(1_000),
            TimeUnit::Microsecond => split(1_000_000),
            TimeUnit::Nanosecond => split(1_000_000_000),
            // The tanks refuse longer units.
            _ => split(1),
        }
    }

    /// The ticks, rounded down, if the unit reaches this far.
    #[inline(always)]
    pub fn to_ticks(self, unit: TimeUnit) -> Option<i64> {
        let fraction = i64::from(self.nanos) * unit.per_second() / 1_000_000_000;
        self.seconds.checked_mul(unit.per_second())?.checked_add(fraction).filter(|&ticks| ticks != NAT)
    }
}
