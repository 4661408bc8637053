//! Between an instant and the numbers on a calendar and a clock.
//!
//! A date library costs a call for each cell, which was a third of the time to read or write one. The tests
//! hold this to `jiff` on every day of the calendar.

use pourback_core::calendar::{EPOCH_DAY, date_of, day_of};

use super::Moment;

const DAY: i64 = 86_400;
/// The first second of year 1, and the last of year 9999.
const SECONDS: std::ops::RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

/// A number that is written with one or two digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

/// A date and time of day that may not exist.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Civil {
    pub year: u32,
    /// Indexed by [`Part`].
    pub parts: [u32; 5],
    pub nanos: u32,
}

impl Civil {
    /// The time at `offset` seconds ahead of UTC. An instant outside the calendar gives its nearest end.
    #[inline(always)]
    pub fn at(moment: Moment, offset: i32) -> Self {
        let local = moment.seconds.saturating_add(offset.into()).clamp(*SECONDS.start(), *SECONDS.end());
        let since_start = (local + EPOCH_DAY * DAY) as u64;
        let ((year, month, day), time) =
            (date_of((since_start / DAY as u64) as u32), (since_start % DAY as u64) as u32);
        Self { year, parts: [month, day, time / 3600, time / 60 % 60, time % 60], nanos: moment.nanos }
    }

    /// The instant, if there is such a time, and the day of the month.
    #[inline(always)]
    pub fn moment(&self, offset: i32) -> Option<(Moment, u32)> {
        let [month, day, hour, minute, second] = self.parts;
        if self.year == 0
            || !(1..=days_in(self.year, month)).contains(&day)
            || hour > 23
            || minute > 59
            || second > 59
        {
            return None;
        }
        let midnight = (i64::from(day_of(self.year, month, day)) - EPOCH_DAY) * DAY;
        let seconds = midnight + i64::from(3600 * hour + 60 * minute + second) - i64::from(offset);
        Some((Moment { seconds, nanos: self.nanos }, day))
    }
}

/// 0 if there is no such month.
#[inline(always)]
fn days_in(year: u32, month: u32) -> u32 {
    let is_leap = year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    let usual = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31].get(month as usize).copied().unwrap_or(0);
    usual + u32::from(is_leap & (month == 2))
}

/// The nanoseconds that the last of so many decimals is worth.
#[inline(always)]
pub(super) fn nanos_per_step(decimals: u8) -> u32 {
    [1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100, 10, 1]
        [usize::from(decimals)]
}
