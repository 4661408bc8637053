//! What a column's cells look like, whichever way they were read, and which reading that calls for.

use pourback_core::{NDArray, TimeUnit};
use serde::{Deserialize, Serialize};

use super::{Column, Kind, Options, Reading, Remark};
use crate::AnyTank;
use crate::Result;
use crate::spelling::{DateEvidence, DateOrder, DecimalMark, MissingWords, NumberEvidence, words};
use crate::tanks::{ParseDatetime, ParseNumber};

/// What one cell looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Empty, or a word such as `NA`.
    Missing,
    /// An error or a placeholder, such as `#DIV/0!` or `-`.
    Marker,
    /// A number with either decimal mark, an infinity, or a code of digits.
    Number,
    /// A date in either order.
    Date,
    /// Anything else.
    Other,
}

impl Class {
    /// The class of `cell`.
    pub fn of(cell: &str) -> Self {
        Census::default().add(cell, 1)
    }
}

/// What settles numbers such as `1,234` and dates such as `03/04/2021`, for a whole table.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Conventions {
    /// The decimal mark, in place of the guess.
    pub mark: Option<DecimalMark>,
    /// The order of day and month, in place of the guess.
    pub order: Option<DateOrder>,
    /// The table's delimiter, which hints at where it was written.
    pub delimiter: Option<u8>,
    /// What the columns that leave no doubt agree on.
    agreed_mark: Option<DecimalMark>,
    agreed_order: Option<DateOrder>,
}

impl Conventions {
    /// Conventions with the given overrides.
    pub fn new(mark: Option<DecimalMark>, order: Option<DateOrder>, delimiter: Option<u8>) -> Self {
        Self { mark, order, delimiter, agreed_mark: None, agreed_order: None }
    }

    /// Lets the columns that leave no doubt settle it for the others.
    pub fn agreed_by<'a>(self, columns: impl Iterator<Item = &'a Census> + Clone) -> Self {
        fn agreed<T: PartialEq>(mut proofs: impl Iterator<Item = T>) -> Option<T> {
            proofs.next().filter(|first| proofs.all(|other| other == *first))
        }
        let marks = columns.clone().filter_map(|census| {
            census.firm_mark().filter(|&mark| census.is_mostly(census.numbers.quantities(mark)))
        });
        let orders = columns.filter_map(|census| {
            census.dates.proven_order().filter(|&order| census.is_mostly(census.dates.dates(order)))
        });
        Self { agreed_mark: agreed(marks), agreed_order: agreed(orders), ..self }
    }

    /// How to read new `cells` of a fitted column, and what had to be assumed for that.
    ///
    /// The cells decide if they can, then the other columns, and then the fit, if it has seen cells that were written like
    /// them. That is in doubt unless the file `is_like_fit` in its delimiter.
    pub fn settle(&self, column: &Column, cells: &Census, is_like_fit: bool) -> (Reading, Option<Remark>) {
        match column.graph.nodes().next() {
            Some((_, AnyTank::ParseNumber(ParseNumber { usual, .. }))) => {
                let (own, two_way) = (usual.mark(), cells.numbers.two_way);
                let proven = cells
                    .firm_mark()
                    .filter(|&mark| mark == own || cells.is_mostly(cells.numbers.quantities(mark)));
                let has_seen = if two_way[own.other() as usize] > 0 {
                    usual.has_groups()
                } else {
                    column.dtype().is_float()
                };
                let hint = self.agreed_mark.or(cells.numbers.proven_mark().filter(|_| !is_like_fit));
                let (mark, is_assumed) = match self.mark.or(proven) {
                    Some(mark) => (mark, false),
                    None if two_way == [0, 0] || cells.firm_mark().is_some() => (own, false),
                    None if has_seen && hint != Some(own.other()) => {
                        (own, !is_like_fit && cells.mark(self) != (own, false))
                    }
                    None => cells.mark(self),
                };
                (Reading::Number(mark), is_assumed.then_some(Remark::AssumedMark(mark)))
            }
            Some((_, AnyTank::ParseDatetime(ParseDatetime { order: own, unit, usual, .. }))) => {
                let (dates, own) = (&cells.dates, *own);
                let has_seen = usual.order().is_some() && usual.is_dotted() == (dates.dotted > 0);
                let (order, remark) = match cells.order(self) {
                    (order, _) if self.order.is_some() => (order, None),
                    _ if dates.two_way == 0 && dates.proven_order().is_none() => (own, None),
                    (order, true) if has_seen && self.agreed_order != Some(own.other()) => {
                        (own, (!is_like_fit && order != own).then_some(Remark::AssumedOrder(own)))
                    }
                    (order, true) => (order, Some(Remark::AssumedOrder(order))),
                    (order, false) => (
                        order,
                        (has_seen && order != own && dates.two_way > 0).then_some(Remark::OtherOrder(order)),
                    ),
                };
                (Reading::Datetime(order, *unit), remark)
            }
            _ => (Reading::Text, None),
        }
    }

    /// The decimal mark or the order of dates that some `cells` call for, if that matters and is no guess.
    pub fn firm_reading(&self, cells: &Census) -> Option<Reading> {
        let reading = cells.reading(&Options::default(), self);
        let (is_assumed, reading, other) = match reading {
            Reading::Number(mark) => (cells.mark(self).1, reading, Reading::Number(mark.other())),
            Reading::Datetime(order, _) => {
                let [own, other] =
                    [order, order.other()].map(|order| Reading::Datetime(order, TimeUnit::Second));
                (cells.order(self).1, own, other)
            }
            Reading::Text => return None,
        };
        (!is_assumed && !cells.is_indifferent(reading, other)).then_some(reading)
    }
}

/// How many of a column's cells there are of each [`Class`], and what they say about how they are written.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Census {
    pub(super) cells: u64,
    pub(super) missing: u64,
    markers: u64,
    pub(super) numbers: NumberEvidence,
    pub(super) dates: DateEvidence,
    pub(super) na: MissingWords,
}

impl Census {
    pub(super) fn new(na: &MissingWords) -> Self {
        Self { na: na.clone(), ..Self::default() }
    }

    /// Of so many typed cells, of which so many have `values`.
    pub(super) fn of_values(cells: usize, values: u64) -> Self {
        Self { cells: cells as u64, missing: cells as u64 - values, ..Self::default() }
    }

    /// Counts `count` copies of `cell`.
    #[inline]
    pub(super) fn add(&mut self, cell: &str, count: u64) -> Class {
        self.cells += count;
        if self.na.is_empty() && is_plainly_other(cell.as_bytes()) {
            return Class::Other;
        }
        if self.na.is_empty() && self.numbers.add_if_digits(cell, count) {
            return Class::Number;
        }
        let word = cell.trim();
        if self.na.contains(word) {
            self.missing += count;
            Class::Missing
        } else if words::is_marker(word) {
            self.markers += count;
            Class::Marker
        } else if words::is_infinity(word) {
            self.numbers.infinite += count;
            Class::Number
        } else if self.numbers.add(cell, count) {
            Class::Number
        } else if self.dates.add(cell, count) {
            Class::Date
        } else {
            Class::Other
        }
    }

    /// Whether two readings give the same values for these cells.
    pub fn is_indifferent(&self, a: Reading, b: Reading) -> bool {
        match a {
            Reading::Number(_) => {
                a == b || self.numbers.marked.iter().chain(&self.numbers.two_way).all(|&count| count == 0)
            }
            _ => a == b || (self.dates.two_way == 0 && self.dates.proven_order().is_none()),
        }
    }

    /// Adds that of other cells.
    pub fn merge(&mut self, other: &Self) {
        self.cells += other.cells;
        self.missing += other.missing;
        self.markers += other.markers;
        self.numbers.merge(&other.numbers);
        self.dates.merge(&other.dates);
    }

    /// The cells that say something about the column's kind.
    fn values(&self) -> u64 {
        self.cells - self.missing - self.markers - self.numbers.infinite
    }

    /// Whether all values but `fitting` are a single cell, or under 1%.
    fn is_mostly(&self, fitting: u64) -> bool {
        let strays = self.values() - fitting;
        fitting > strays && (strays <= 1 || strays * 100 < self.values())
    }

    /// The kind of over two in three values, if they are numbers or dates.
    pub(super) fn near_miss(&self, conventions: &Conventions) -> Option<Remark> {
        let numbers = (Kind::Number, self.numbers.quantities(self.mark(conventions).0));
        let dates = (Kind::Datetime, self.dates.dates(self.order(conventions).0));
        let (kind, fitting) =
            [numbers, dates].into_iter().find(|&(_, fitting)| 3 * fitting > 2 * self.values())?;
        // Leading zeros are reason enough for digits not to be numbers.
        (self.numbers.codes == 0).then_some(Remark::Mostly { kind, others: self.values() - fitting })
    }

    /// The mark that some cells need, unless they are strays among many that show the other, as one `2,5` among `1.125` is.
    fn firm_mark(&self) -> Option<DecimalMark> {
        self.numbers.proven_mark().filter(|&mark| {
            let (proofs, others) =
                (self.numbers.marked[mark as usize], self.numbers.two_way[mark.other() as usize]);
            others < 3 || (proofs > 1 && 100 * proofs >= others)
        })
    }

    /// The decimal mark, and whether it is a guess that changes some value.
    pub(super) fn mark(&self, conventions: &Conventions) -> (DecimalMark, bool) {
        let [points, commas] = self.numbers.two_way;
        let commas = commas + self.numbers.marked[DecimalMark::Comma as usize];
        let (has_commas, has_semicolons) =
            (conventions.delimiter == Some(b','), conventions.delimiter == Some(b';'));
        match (conventions.mark.or(self.firm_mark()), conventions.agreed_mark) {
            (Some(mark), _) => (mark, false),
            _ if points + commas == 0 => (DecimalMark::Point, false),
            // Between commas, what looks like a decimal comma in another column may be a list such as "1,2".
            (_, Some(DecimalMark::Comma)) if has_commas => {
                (if self.numbers.two_way[1] > 0 { DecimalMark::Comma } else { DecimalMark::Point }, true)
            }
            (_, Some(agreed)) => (agreed, false),
            _ if has_semicolons && commas > 0 => (DecimalMark::Comma, true),
            _ => (DecimalMark::Point, has_semicolons || commas > 0),
        }
    }

    /// The order of day and month, and whether it is a guess that changes some value.
    pub(super) fn order(&self, conventions: &Conventions) -> (DateOrder, bool) {
        match (conventions.order.or(self.dates.proven_order()), conventions.agreed_order) {
            (Some(order), _) => (order, false),
            _ if self.dates.two_way == 0 => (DateOrder::DayFirst, false),
            (_, Some(agreed)) => (agreed, true),
            // Those who put the month first use neither dots nor semicolons.
            _ if self.dates.dotted > 0 || conventions.delimiter == Some(b';') => (DateOrder::DayFirst, true),
            _ => (DateOrder::MonthFirst, true),
        }
    }

    pub(super) fn reading(&self, options: &Options, conventions: &Conventions) -> Reading {
        self.reading_if(options, conventions, |fitting| self.is_mostly(fitting))
    }

    fn reading_if(
        &self,
        options: &Options,
        conventions: &Conventions,
        is_enough: impl Fn(u64) -> bool,
    ) -> Reading {
        let (mark, order) = (self.mark(conventions).0, self.order(conventions).0);
        match options.kind {
            Some(Kind::Number) => Reading::Number(mark),
            Some(Kind::Datetime) => Reading::Datetime(order, self.dates.unit()),
            None if is_enough(self.numbers.quantities(mark)) => Reading::Number(mark),
            None if is_enough(self.dates.dates(order)) => Reading::Datetime(order, self.dates.unit()),
            _ => Reading::Text,
        }
    }
}

impl Reading {
    /// The likeliest reading of a column, from a sample of some of its cells. `None` if they have no values.
    pub fn guess(cells: &NDArray, options: &Options, conventions: &Conventions) -> Result<Option<Self>> {
        const SAMPLE: usize = 32;
        let cells = cells.strings()?;
        let stride = cells.len() / SAMPLE + 1;
        let mut census = Census::new(&options.na);
        // Each round takes a cell from every part of the block. Sparse or doubtful columns need more rounds.
        for round in 0..stride {
            for row in (round..cells.len()).step_by(stride) {
                census.add(cells.at(row), 1);
            }
            if 2 * census.values() >= SAMPLE as u64 && !census.order(conventions).1 {
                break;
            }
        }
        let is_enough = |fitting: u64| 10 * fitting > 9 * census.values() || census.is_mostly(fitting);
        Ok((census.values() > 0).then(|| census.reading_if(options, conventions, is_enough)))
    }
}

/// A quick look that settles most words and identifiers, and never claims a cell of another class.
#[inline]
fn is_plainly_other(cell: &[u8]) -> bool {
    let digits = cell.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match cell[digits..] {
        // `inf`, `null` and month names start with two letters, unlike `N14228`.
        [first, b'0'..=b'9', ..] if digits == 0 => first.is_ascii_alphabetic(),
        [a, b, c, ..] if digits == 0 && [a, b, c].iter().all(u8::is_ascii_alphabetic) => !matches!(
            &[a, b, c].map(|letter| letter.to_ascii_lowercase()),
            b"inf"
                | b"nan"
                | b"nat"
                | b"nul"
                | b"jan"
                | b"feb"
                | b"mar"
                | b"apr"
                | b"may"
                | b"jun"
                | b"jul"
                | b"aug"
                | b"sep"
                | b"oct"
                | b"nov"
                | b"dec"
        ),
        // JSON, and the first bytes of the characters among which there is no digit, space, sign or currency that is read.
        [b'{' | b'[' | 0xc3..=0xe0 | 0xe4..=0xee | 0xf0.., ..] => true,
        // A time of day.
        [b':', ..] => true,
        [first, ..] if digits == 0 => {
            first.is_ascii_alphabetic() && !b"adfijmnos".contains(&first.to_ascii_lowercase())
        }
        [b'e' | b'E', ref exponent @ ..] => exponent.iter().any(u8::is_ascii_alphabetic),
        [b'-' | b'/', ..] => digits == 3 || digits > 4,
        [next, ..] => next.is_ascii_alphabetic(),
        [] => false,
    }
}
