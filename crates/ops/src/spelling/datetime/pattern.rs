//! One way to write a date and time. Reading accepts only what writing gives, so a match is exact.

use std::fmt;
use std::str::FromStr;

use pourback_core::{NAT, Span, TimeUnit};
use serde::{Deserialize, Serialize};

use super::civil::{Civil, Part, nanos_per_step};
use super::fixed::{self, Fixed};
use super::{DateOrder, MONTHS, Moment};
use crate::spelling::{Out, Spelling};
use crate::{Error, Result};

/// Two-digit years run from here, as in POSIX.
const FIRST_SHORT_YEAR: u32 = 1969;

/// A pattern in the manner of `strftime`, such as `%Y-%m-%dT%H:%M:%S.%3f+02:00` or `%-m/%-d/%y %-I:%M %p`.
///
/// A numeric offset from UTC at the end is part of the pattern.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct DatePattern {
    /// Each field, and the byte that follows it.
    pub(super) pieces: Vec<(Field, Option<u8>)>,
    /// Seconds ahead of UTC.
    pub(super) offset: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    Year,
    ShortYear,
    Padded(Part),
    Unpadded(Part),
    /// From 1 to 12, with a [`Field::Meridiem`].
    ClockHour {
        padded: bool,
    },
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
    ("%I", Field::ClockHour { padded: true }),
    ("%M", Field::Padded(Part::Minute)),
    ("%S", Field::Padded(Part::Second)),
    ("%-m", Field::Unpadded(Part::Month)),
    ("%-d", Field::Unpadded(Part::Day)),
    ("%-H", Field::Unpadded(Part::Hour)),
    ("%-I", Field::ClockHour { padded: false }),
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
    /// As much of ISO 8601 as it takes to write multiples of `step` ticks.
    pub(crate) fn iso(step: i64, unit: TimeUnit) -> Self {
        let pattern = match unit.per_second() {
            second if step % (86_400 * second) == 0 => "%Y-%m-%d".into(),
            second if step % second == 0 => return Self::default(),
            _ => format!("%Y-%m-%dT%H:%M:%S.%{}f", unit.decimals()),
        };
        pattern.parse().expect("ISO 8601 is a valid pattern")
    }

    /// The same with day and month in the given order, if it has one.
    pub(crate) fn in_order(&self, order: DateOrder) -> Self {
        let mut pattern = self.clone();
        let mut fields =
            pattern.pieces.iter_mut().map(|(field, _)| field).filter(|field| **field != Field::Nothing);
        if let Some((first, second)) =
            fields.next().zip(fields.next()).filter(|_| self.order() == Some(order.other()))
        {
            std::mem::swap(first, second);
        }
        pattern
    }

    /// The order of day and month, if both are numbers and come before the year.
    pub(crate) fn order(&self) -> Option<DateOrder> {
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
    pub(crate) fn is_dotted(&self) -> bool {
        self.pieces
            .iter()
            .find(|(field, _)| *field != Field::Nothing)
            .is_some_and(|&(_, then)| then == Some(b'.'))
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        self.pieces.iter().map(|&(field, _)| field).filter(|&field| field != Field::Nothing)
    }

    /// The instant that `cell` names in this pattern, and its day of the month.
    pub(super) fn read(&self, mut cell: &[u8]) -> Option<(Moment, u32)> {
        let (mut civil, mut afternoon) = (Civil { parts: [0, 1, 0, 0, 0], ..Civil::default() }, None);
        for &(field, then) in &self.pieces {
            match field {
                Field::Year => civil.year = read_digits(&mut cell, 4)?,
                Field::ShortYear => {
                    civil.year =
                        FIRST_SHORT_YEAR + (read_digits(&mut cell, 2)? + 100 - FIRST_SHORT_YEAR % 100) % 100;
                }
                Field::Padded(part) => civil.parts[part as usize] = read_part(&mut cell, true)?,
                Field::Unpadded(part) => civil.parts[part as usize] = read_part(&mut cell, false)?,
                Field::ClockHour { padded } => {
                    civil.parts[Part::Hour as usize] =
                        read_part(&mut cell, padded).filter(|hour| (1..=12).contains(hour))? % 12;
                }
                Field::Fraction(digits) => {
                    civil.nanos = read_digits(&mut cell, digits.into())? * nanos_per_step(digits);
                }
                Field::MonthName { long, capitals } => {
                    let (names, start) = (&MONTH_NAMES[usize::from(capitals)], cell.first_chunk::<3>()?);
                    // A search that stops early would stop at random.
                    let is_named =
                        |(name, month): (&[u8; WIDEST], u32)| month * u32::from(name.starts_with(start));
                    let month = names.iter().zip(1..).map(is_named).sum();
                    let name = names.get((month as usize).checked_sub(1)?)?;
                    cell = cell.strip_prefix(&name[..name_len(month, long)])?;
                    civil.parts[Part::Month as usize] = month;
                }
                Field::Meridiem { capitals } => {
                    let text = cell.split_off(..2)?;
                    let is_late = text[0].eq_ignore_ascii_case(&b'p');
                    afternoon = Some((text == meridiem(is_late, capitals)).then_some(is_late)?);
                }
                Field::Nothing => {}
            }
            if then.is_some() && cell.split_off_first().copied() != then {
                return None;
            }
        }
        civil.parts[Part::Hour as usize] += if afternoon == Some(true) { 12 } else { 0 };
        civil.moment(self.offset).filter(|_| cell.is_empty())
    }
}

impl Spelling for DatePattern {
    type Value = Moment;
    type Column<'a> = (&'a [i64], TimeUnit);

    #[inline(always)]
    fn value((ticks, unit): Self::Column<'_>, row: usize) -> Option<Moment> {
        (ticks[row] != NAT).then(|| Moment::from_ticks(ticks[row], unit))
    }

    fn write(&self, moment: Moment, out: &mut Out) {
        let Civil { year, parts, nanos } = Civil::at(moment, self.offset);
        let (month, hour) = (parts[Part::Month as usize], parts[Part::Hour as usize]);
        // Each field is written with the bytes after it, which the next one then overwrites.
        let mut end = out.0.len();
        out.0.resize(end + (WIDEST + 1) * self.pieces.len(), 0);
        for &(field, then) in &self.pieces {
            let room = &mut out.0[end..][..=WIDEST];
            let len = match field {
                Field::Year => put_digits(&mut room[..4], year),
                Field::ShortYear => put_part(room, year % 100, true),
                Field::Padded(part) => put_part(room, parts[part as usize], true),
                Field::Unpadded(part) => put_part(room, parts[part as usize], false),
                Field::ClockHour { padded } => put_part(room, (hour + 11) % 12 + 1, padded),
                Field::Fraction(digits) => {
                    put_digits(&mut room[..digits.into()], nanos / nanos_per_step(digits))
                }
                Field::MonthName { long, capitals } => {
                    room[..WIDEST].copy_from_slice(&MONTH_NAMES[usize::from(capitals)][month as usize - 1]);
                    name_len(month, long)
                }
                Field::Meridiem { capitals } => {
                    room[..2].copy_from_slice(meridiem(hour >= 12, capitals));
                    2
                }
                Field::Nothing => 0,
            };
            room[len] = then.unwrap_or(0);
            end += len + usize::from(then.is_some());
        }
        out.0.truncate(end);
    }

    fn draft(&self, column: Self::Column<'_>, spans: &mut [Span]) -> Out {
        let Some(fixed) = Fixed::new(self) else { return Out::for_draft(fixed::WIDTH * spans.len()) };
        // Each cell is written with the bytes after it, which the next one then overwrites.
        let len = fixed.len * spans.len() + 2 * fixed::WIDTH;
        let mut out = Out::for_draft(len);
        out.0.resize(len, 0);
        for (row, span) in spans.iter_mut().enumerate() {
            let start = row * fixed.len;
            if let (Some(moment), Some(room)) = (Self::value(column, row), out.0[start..].first_chunk_mut()) {
                fixed.write(moment, room);
                *span = Span::new(start..start + fixed.len);
            }
        }
        out
    }
}

#[inline(always)]
fn read_digits(cell: &mut &[u8], len: usize) -> Option<u32> {
    let append = |number: u32, byte: &u8| byte.is_ascii_digit().then(|| 10 * number + u32::from(byte - b'0'));
    cell.split_off(..len)?.iter().try_fold(0, append)
}

#[inline(always)]
fn read_part(cell: &mut &[u8], padded: bool) -> Option<u32> {
    // Whether it has one digit or two is as good as random, so nothing branches on that.
    let digit = |at: usize| cell.get(at).map_or(u32::MAX, |byte| byte.wrapping_sub(b'0').into());
    let (first, second) = (digit(0), digit(1));
    let has_two = (second < 10) & (padded | (first != 0));
    *cell = cell.get(1 + usize::from(has_two)..)?;
    let number = std::hint::select_unpredictable(has_two, second.wrapping_add(10 * first), first);
    ((first < 10) & (has_two | !padded)).then_some(number)
}

/// Fills `room`, and gives its length.
#[inline(always)]
pub(super) fn put_digits(room: &mut [u8], mut number: u32) -> usize {
    for byte in room.iter_mut().rev() {
        *byte = b'0' + (number % 10) as u8;
        number /= 10;
    }
    room.len()
}

/// Gives the length of a number below 100.
#[inline(always)]
fn put_part(room: &mut [u8], number: u32, padded: bool) -> usize {
    let len = 1 + usize::from(padded | (number > 9));
    room[0] = b'0' + (number / 10) as u8;
    room[len - 1] = b'0' + (number % 10) as u8;
    len
}

/// The most bytes of a field.
const WIDEST: usize = 9;

/// As they are usually written, and in capitals.
static MONTH_NAMES: [[[u8; WIDEST]; 12]; 2] = {
    let (mut names, mut month) = ([[[0; WIDEST]; 12]; 2], 0);
    while month < 12 {
        names[0][month].split_at_mut(MONTHS[month].len()).0.copy_from_slice(MONTHS[month].as_bytes());
        names[1][month] = names[0][month];
        names[1][month].make_ascii_uppercase();
        month += 1;
    }
    names
};

fn name_len(month: u32, long: bool) -> usize {
    if long { MONTHS[month as usize - 1].len() } else { 3 }
}

fn meridiem(afternoon: bool, capitals: bool) -> &'static [u8; 2] {
    [[b"am", b"pm"], [b"AM", b"PM"]][usize::from(capitals)][usize::from(afternoon)]
}

/// The seconds ahead of UTC that the end of a cell gives: nothing, `Z`, ` UTC`, `+02`, `-0230` or `+05:45`.
pub(super) fn zone_offset(zone: &str) -> Option<i32> {
    let zone = zone.trim_ascii().trim_end_matches(" UTC");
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
        digits = digits.trim_prefix(b":");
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
