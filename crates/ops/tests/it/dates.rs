use jiff::civil::{Date, DateTime, date};
use jiff::{SignedDuration, ToSpan};
use pourback_core::{NAT, NDArray, TimeUnit};
use pourback_ops::spelling::DateOrder;
use pourback_ops::tanks::ParseDatetime;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{alone, round_trip, seeded, strs, texts};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// The cells' ticks, after checking that they come back as written.
fn ticks(cells: &[impl AsRef<str>], order: DateOrder, unit: TimeUnit) -> Vec<i64> {
    let cells = [strs(cells)];
    round_trip(&alone(ParseDatetime::new(order, unit), &cells).unwrap(), &cells).taps[0]
        .array()
        .unwrap()
        .values()
        .unwrap()
        .into()
}

#[test]
fn every_day_of_the_calendar_agrees_with_jiff() {
    let days: Vec<Date> = date(1, 1, 1).series(1.day()).collect();
    let cells: Vec<String> = days.iter().map(Date::to_string).collect();
    let expected = days.iter().map(|day| day.duration_since(EPOCH.date()).as_secs());
    assert!(ticks(&cells, DateOrder::DayFirst, TimeUnit::Second).into_iter().eq(expected));
}

#[test]
fn times_that_do_not_exist_have_no_value() {
    let cells = [
        "2023-02-29",
        "1900-02-29",
        "2024-04-31",
        "2024-13-01",
        "0000-01-01",
        "2024-01-00",
        "2024-01-01 24:00",
        "2024-01-01T00:60:00",
        "1/1/2024 13:00 PM",
        "1.2.10",
    ];
    // The padding after them lets the fast path read them too.
    let cells = [&["2024-01-01"][..], &cells, &["a cell that is long enough to be padding"]].concat();
    assert!(ticks(&cells, DateOrder::DayFirst, TimeUnit::Second)[1..].iter().all(|&ticks| ticks == NAT));
}

#[test]
fn offsets_move_the_instant() {
    let cells = [
        "1970-01-01T02:30:00+02:30",
        "1969-12-31T22:00:00-0200",
        "1970-01-01 01:00+01",
        "1970-01-01 00:00:00 UTC",
        "1970-01-01 00:00:00 +0000 UTC",
        "1970-01",
        "01. 01. 1970",
    ];
    assert_eq!(ticks(&cells, DateOrder::DayFirst, TimeUnit::Second), [0; 7]);
}

#[test]
fn what_the_unit_cannot_hold_still_comes_back() {
    let cells = ["1970-01-01 00:00:01.0019", "9999-01-01 00:00:00"];
    assert_eq!(ticks(&cells, DateOrder::DayFirst, TimeUnit::Millisecond)[0], 1_001);
    assert_eq!(ticks(&cells, DateOrder::DayFirst, TimeUnit::Nanosecond), [1_001_900_000, NAT]);
}

#[test]
fn decoding_stays_within_the_calendar() {
    let graph =
        alone(ParseDatetime::new(DateOrder::DayFirst, TimeUnit::Second), &[strs(&["", "", ""])]).unwrap();
    let cells = graph.decode(NDArray::from_ticks(vec![NAT + 1, NAT, i64::MAX], TimeUnit::Second)).unwrap();
    assert_eq!(texts(&cells[0]), ["0001-01-01T00:00:00", "", "9999-12-31T23:59:59"]);
}

/// Formats for jiff, each with the milliseconds that it can tell apart.
const FORMATS: [(&str, i64); 11] = [
    ("%Y-%m-%dT%H:%M:%S%.3fZ", 1),
    ("%Y-%m-%d %H:%M:%S", 1_000),
    ("%Y/%m/%d", 86_400_000),
    ("%-d/%-m/%Y %-H:%M", 60_000),
    ("%d/%m/%y %-I:%M:%S %p", 1_000),
    ("%d.%m.%Y, %I:%M%P", 60_000),
    ("%-d. %B %Y", 86_400_000),
    ("%d-%^b-%y", 86_400_000),
    ("%b %-d, %Y", 86_400_000),
    ("%-d %b %Y %H:%M", 60_000),
    (" %Y-%-m-%-d ", 86_400_000),
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn formats_agree_with_jiff(times in vec((0..3_000_000_000_000i64, 0..FORMATS.len()), 1..60), usual in 0..2 * FORMATS.len()) {
        let spell = |&(millis, own): &(i64, usize)| {
            let (format, step) = FORMATS.get(usual).copied().unwrap_or(FORMATS[own]);
            ((EPOCH + SignedDuration::from_millis(millis)).strftime(format).to_string(), millis - millis % step)
        };
        let (cells, expected): (Vec<_>, Vec<_>) = times.iter().map(spell).unzip();
        prop_assert_eq!(ticks(&cells, DateOrder::DayFirst, TimeUnit::Millisecond), expected, "{:?}", cells);
    }

    #[test]
    fn near_misses_come_back(cells in vec("(20[0-9]{2}|[0-3]?[0-9]|May)[-/. ][01]?[0-9][-/.]([0-3]?[0-9]|20[0-9]{2})([T ][0-2]?[0-9]:[0-6][0-9](:[0-6][0-9](\\.[0-9]{1,10})?)?( PM|Z|[-+]0[0-9]:?30)?)?", 0..60)) {
        ticks(&cells, DateOrder::MonthFirst, TimeUnit::Microsecond);
    }
}
