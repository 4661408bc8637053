//! One way to write a date and time. Reading accepts only what writing gives, so a match is exact.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{DateOrder, MONTHS, Moment};
use crate::spelling::{Out, Spelling};
use crate::{Error, Result};

const EPOCH: Date = Date::constant(1970, 1, 1);
const DAY: i64 = 86_400;
/// The first second of year 1, and the last of year 9999.
const SECONDS: std::ops::RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// Two-digit years run from here, as in POSIX.
const FIRST_SHORT_YEAR: u32 = 1969;

/// A pattern in the manner of `strftime`, such as `%Y-%m-%dT%H:%M:%S.%3f+02:00` or `%-m/%-d/%y %-I:%M %p`.
///
/// A numeric offset from UTC at the end is part of the pattern.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct DatePattern {
    /// Each field, and the byte that follows it.
    pieces: Vec<(Field, Option<u8>)>,
    /// Seconds ahead of UTC.
    offset: i32,
}

/// The numbers in a date and time. They index [`Parts`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Month,
    Day,
    Hour,
    /// From 1 to 12, with a [`Field::Meridiem`].
    ClockHour,
    Minute,
    Second,
}

type Parts = [u32; 6];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Field {
    Year,
    ShortYear,
    Padded(Part),
    Unpadded(Part),
    Fraction(u8),
    MonthName {
        long: bool,
        capitals: bool,
    },
    Meridiem {
        capitals: bool,
    },
    /// No field, before a byte that follows another.
    Nothing,
}

const DIRECTIVES: [(&str, Field); 27] = [
    ("%Y", Field::Year),
    ("%y", Field::ShortYear),
    ("%m", Field::Padded(Part::Month)),
    ("%d", Field::Padded(Part::Day)),
    ("%H", Field::Padded(Part::Hour)),
    ("%I", Field::Padded(Part::ClockHour)),
    ("%M", Field::Padded(Part::Minute)),
    ("%S", Field::Padded(Part::Second)),
    ("%-m", Field::Unpadded(Part::Month)),
    ("%-d", Field::Unpadded(Part::Day)),
    ("%-H", Field::Unpadded(Part::Hour)),
    ("%-I", Field::Unpadded(Part::ClockHour)),
    ("%b", Field::MonthName { long: false, capitals: false }),
    ("%B", Field::MonthName { long: true, capitals: false }),
    ("%^b", Field::MonthName { long: false, capitals: true }),
    ("%^B", Field::MonthName { long: true, capitals: true }),
    ("%p", Field::Meridiem { capitals: true }),
    ("%P", Field::Meridiem { capitals: false }),
    ("%1f", Field::Fraction(1)),
    ("%2f", Field::Fraction(2)),
    ("%3f", Field::Fraction(3)),
    ("%4f", Field::Fraction(4)),
    ("%5f", Field::Fraction(5)),
    ("%6f", Field::Fraction(6)),
    ("%7f", Field::Fraction(7)),
    ("%8f", Field::Fraction(8)),
    ("%9f", Field::Fraction(9)),
];

impl DatePattern {
    /// The order of day and month, if both are numbers and come before the year.
    pub(super) fn order(&self) -> Option<DateOrder> {
        let mut parts = self.fields().map(|field| match field {
            Field::Padded(part) | Field::Unpadded(part) => Some(part),
            _ => None,
        });
        match (parts.next()??, parts.next()??) {
            (Part::Day, Part::Month) => Some(DateOrder::DayFirst),
            (Part::Month, Part::Day) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    /// How many decimals of a second are written.
    pub(super) fn decimals(&self) -> u32 {
        self.fields()
            .find_map(|field| if let Field::Fraction(digits) = field { Some(digits.into()) } else { None })
            .unwrap_or(0)
    }

    /// Whether a dot follows the first field.
    pub(super) fn is_dotted(&self) -> bool {
        self.pieces
            .iter()
            .find(|(field, _)| *field != Field::Nothing)
            .is_some_and(|&(_, then)| then == Some(b'.'))
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        self.pieces.iter().map(|&(field, _)| field).filter(|&field| field != Field::Nothing)
    }

    /// The instant that `cell` names in this pattern, and its day of the month.
    #[inline]
    pub(super) fn read(&self, mut cell: &[u8]) -> Option<(Moment, u32)> {
        let (mut year, mut nanos, mut afternoon, mut parts) = (0, 0, None, Parts::default());
        for &(field, then) in &self.pieces {
            match field {
                Field::Padded(part) => parts[part as usize] = read_digits(&mut cell, 2)?,
                Field::Year => year = read_digits(&mut cell, 4)?,
                Field::ShortYear => {
                    year =
                        FIRST_SHORT_YEAR + (read_digits(&mut cell, 2)? + 100 - FIRST_SHORT_YEAR % 100) % 100
                }
                Field::Unpadded(part) => {
                    let two = matches!(cell, [b'1'..=b'9', b'0'..=b'9', ..]);
                    parts[part as usize] = read_digits(&mut cell, 1 + usize::from(two))?;
                }
                Field::Fraction(digits) => {
                    nanos = read_digits(&mut cell, digits.into())? * nanos_per_step(digits)
                }
                Field::MonthName { long, capitals } => {
                    let names = |&month: &u32| {
                        month_name(month, long, capitals)
                            .enumerate()
                            .all(|(at, byte)| cell.get(at) == Some(&byte))
                    };
                    let month = (1..=12).find(names)?;
                    cell = &cell[month_name(month, long, capitals).len()..];
                    parts[Part::Month as usize] = month;
                }
                Field::Meridiem { capitals } => {
                    let text = cell.split_off(..2)?;
                    afternoon = Some([false, true].into_iter().find(|&pm| meridiem(pm, capitals) == text)?);
                }
                Field::Nothing => {}
            }
            if then.is_some() && cell.split_off_first().copied() != then {
                return None;
            }
        }
        let [month, day, hour, clock_hour, minute, second] = parts;
        let hour = match afternoon {
            Some(afternoon) => {
                (1..=12).contains(&clock_hour).then(|| clock_hour % 12 + 12 * u32::from(afternoon))?
            }
            None => hour,
        };
        if !cell.is_empty() || year == 0 || hour > 23 || minute > 59 || second > 59 {
            return None;
        }
        let midnight = Date::new(year as i16, month as i8, day as i8).ok()?.duration_since(EPOCH).as_secs();
        let seconds = midnight + i64::from(3600 * hour + 60 * minute + second) - i64::from(self.offset);
        Some((Moment { seconds, nanos }, day))
    }
}

impl Spelling for DatePattern {
    type Value = Moment;

    /// An instant outside the calendar is written as its nearest end.
    #[inline]
    fn write(&self, moment: Moment, out: &mut Out) {
        let local = moment.seconds.saturating_add(self.offset.into()).clamp(*SECONDS.start(), *SECONDS.end());
        let time = local.rem_euclid(DAY);
        let date = EPOCH.saturating_add(SignedDuration::from_secs(local - time));
        let (year, hour, time) = (date.year() as u32, time as u32 / 3600, time as u32);
        let parts: Parts =
            [date.month() as u32, date.day() as u32, hour, (hour + 11) % 12 + 1, time / 60 % 60, time % 60];
        for &(field, then) in &self.pieces {
            match field {
                Field::Padded(part) => write_digits(out, parts[part as usize], 2),
                Field::Year => write_digits(out, year, 4),
                Field::ShortYear => write_digits(out, year % 100, 2),
                Field::Unpadded(part) => {
                    write_digits(out, parts[part as usize], 1 + usize::from(parts[part as usize] > 9))
                }
                Field::Fraction(digits) => {
                    write_digits(out, moment.nanos / nanos_per_step(digits), digits.into())
                }
                Field::MonthName { long, capitals } => {
                    month_name(parts[Part::Month as usize], long, capitals)
                        .for_each(|byte| out.push(&[byte]));
                }
                Field::Meridiem { capitals } => out.push(meridiem(hour >= 12, capitals)),
                Field::Nothing => {}
            }
            if let Some(byte) = then {
                out.push(&[byte]);
            }
        }
    }
}

#[inline(always)]
fn read_digits(cell: &mut &[u8], len: usize) -> Option<u32> {
    let append = |number: u32, byte: &u8| byte.is_ascii_digit().then(|| 10 * number + u32::from(byte - b'0'));
    cell.split_off(..len)?.iter().try_fold(0, append)
}

#[inline(always)]
fn write_digits(out: &mut Out, mut number: u32, len: usize) {
    for byte in out.room(len).iter_mut().rev() {
        *byte = b'0' + (number % 10) as u8;
        number /= 10;
    }
    out.advance(len);
}

fn nanos_per_step(digits: u8) -> u32 {
    10u32.pow(9 - u32::from(digits))
}

fn month_name(month: u32, long: bool, capitals: bool) -> impl ExactSizeIterator<Item = u8> {
    let name = MONTHS[month as usize - 1];
    name[..if long { name.len() } else { 3 }]
        .bytes()
        .map(move |byte| if capitals { byte.to_ascii_uppercase() } else { byte })
}

fn meridiem(afternoon: bool, capitals: bool) -> &'static [u8; 2] {
    [[b"am", b"pm"], [b"AM", b"PM"]][usize::from(capitals)][usize::from(afternoon)]
}

/// The seconds ahead of UTC that the end of a cell gives: nothing, `Z`, ` UTC`, `+02`, `-0230` or `+05:45`.
pub(super) fn zone_offset(zone: &str) -> Option<i32> {
    let zone = zone.trim_ascii();
    let signed = ["Z", "z", "UTC", "GMT"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let (sign, mut digits) = match signed.as_bytes() {
        [] => return Some(0),
        [b'+', digits @ ..] => (1, digits),
        [b'-', digits @ ..] => (-1, digits),
        _ => return None,
    };
    let hours = read_digits(&mut digits, 2)?;
    let mut minutes = 0;
    if !digits.is_empty() {
        digits = digits.strip_prefix(b":").unwrap_or(digits);
        minutes = read_digits(&mut digits, 2)?;
    }
    (digits.is_empty() && hours < 24 && minutes < 60).then_some(sign * (3600 * hours + 60 * minutes) as i32)
}

impl FromStr for DatePattern {
    type Err = Error;

    fn from_str(pattern: &str) -> Result<Self> {
        let invalid = || Error::Parameter(format!("{pattern:?} is not a date pattern"));
        let (mut pieces, mut rest, mut zone) = (Vec::<(Field, Option<u8>)>::new(), pattern, "");
        while let Some(&byte) = rest.as_bytes().first() {
            if byte == b'%' || !byte.is_ascii() {
                let &(name, field) =
                    DIRECTIVES.iter().find(|(name, _)| rest.starts_with(name)).ok_or_else(invalid)?;
                pieces.push((field, None));
                rest = &rest[name.len()..];
                zone = rest;
                continue;
            }
            match pieces.last_mut() {
                Some((_, then @ None)) => *then = Some(byte),
                _ => pieces.push((Field::Nothing, Some(byte))),
            }
            rest = &rest[1..];
        }
        Ok(Self { pieces, offset: zone_offset(zone).ok_or_else(invalid)? })
    }
}

impl fmt::Display for DatePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|&(field, then)| {
            f.write_str(
                DIRECTIVES.iter().find(|directive| directive.1 == field).map_or("", |directive| directive.0),
            )?;
            then.map_or(Ok(()), |byte| write!(f, "{}", char::from(byte)))
        })
    }
}

impl Default for DatePattern {
    fn default() -> Self {
        "%Y-%m-%dT%H:%M:%S".parse().expect("ISO 8601 is a valid pattern")
    }
}

impl From<DatePattern> for String {
    fn from(pattern: DatePattern) -> Self {
        pattern.to_string()
    }
}

impl TryFrom<String> for DatePattern {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self> {
        pattern.parse()
    }
}
