//! Between dates and days, in the proleptic Gregorian calendar.
//!
//! Days count from 1 March of year 0, which puts each leap day last in its year. From March on, every five
//! months have 153 days. Every four years have 1,461, and every four centuries 146,097.

/// The day on which 1970 began.
pub const EPOCH_DAY: i64 = 719_468;

/// The calendar repeats after so many years, and so many days.
const ERA: (i128, i128) = (400, 146_097);

/// The day of a date, from year 1 to beyond year 9999.
#[inline(always)]
pub fn day_of(year: u32, month: u32, day: u32) -> u32 {
    let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
    1_461 * year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1
}

/// The year, month and day of the month, up to beyond year 9999.
#[inline(always)]
pub fn date_of(day: u32) -> (u32, u32, u32) {
    let (century, day) = ((4 * day + 3) / 146_097, (4 * day + 3) % 146_097 / 4);
    let (year, day) = (100 * century + (4 * day + 3) / 1_461, (4 * day + 3) % 1_461 / 4);
    let (month, day) = ((5 * day + 2) / 153, (5 * day + 2) % 153 / 5 + 1);
    if month >= 10 { (year + 1, month - 9, day) } else { (year, month + 3, day) }
}

/// The date so many days after the start of 1970, in any year.
pub(crate) fn date_since_epoch(days: i128) -> (i128, u32, u32) {
    let day = days + i128::from(EPOCH_DAY);
    let (year, month, day_of_month) = date_of(day.rem_euclid(ERA.1) as u32);
    (day.div_euclid(ERA.1) * ERA.0 + i128::from(year), month, day_of_month)
}

/// The days from the start of 1970 to the start of the month that is so many months after it.
pub(crate) fn days_to_month(months: i128) -> i128 {
    let year = 1970 + months.div_euclid(12) - 1;
    let day = day_of(year.rem_euclid(ERA.0) as u32 + 1, months.rem_euclid(12) as u32 + 1, 1);
    year.div_euclid(ERA.0) * ERA.1 + i128::from(day) - i128::from(EPOCH_DAY)
}
