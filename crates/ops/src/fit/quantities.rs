//! What is gathered from a column that is read as numbers or dates.

use pourback_core::{NAT, TimeUnit, simd};

use super::census::{Census, Class};
use super::moments::Moments;
use crate::interner::Tally;
use crate::spelling::{Book, DateColumn, DatePattern, NumberColumn, NumberSpelling, Spelling, floats};
use crate::tanks::{DatetimeToNum, Precision};

/// How a column's cells are usually written.
#[derive(Debug, Clone)]
pub(super) struct Usage<S> {
    /// Each block's commonest spelling, with how many cells had it.
    spellings: Vec<(S, u64)>,
    /// The commonest way to say "missing" in each block, likewise.
    missing_words: Vec<(String, u64)>,
    /// The first cell that was neither a value nor missing.
    pub stray: Option<String>,
}

impl<S: Spelling + Default> Usage<S> {
    /// Also counts the book's blanks in `census`.
    fn of(book: &Book<S>, census: &mut Census) -> Self {
        let (mut missing, mut stray) = (None::<(&str, u64)>, None);
        for (blank, count) in book.blanks.iter() {
            let infinite = census.numbers.infinite;
            match census.add(blank, count) {
                Class::Missing => {
                    missing = missing.filter(|&(_, most)| most >= count).or(Some((blank, count)));
                }
                _ if census.numbers.infinite == infinite => stray = stray.or(Some(blank)),
                _ => {}
            }
        }
        Self {
            spellings: book.commonest().into_iter().collect(),
            missing_words: missing.map(|(word, count)| (word.into(), count)).into_iter().collect(),
            stray: stray.map(String::from),
        }
    }

    fn merge(&mut self, other: Self) {
        vote(&mut self.spellings, other.spellings);
        vote(&mut self.missing_words, other.missing_words);
        self.stray = self.stray.take().or(other.stray);
    }

    pub fn spelling(&self) -> Option<S> {
        winner(&self.spellings)
    }

    pub fn missing_word(&self) -> String {
        winner(&self.missing_words).unwrap_or_default()
    }
}

fn vote<T: PartialEq>(totals: &mut Vec<(T, u64)>, votes: Vec<(T, u64)>) {
    /// Keeps memory from growing with the number of blocks.
    const MOST_CANDIDATES: usize = 32;
    for (candidate, count) in votes {
        match totals.iter().position(|(known, _)| *known == candidate) {
            Some(place) => totals[place].1 += count,
            None if totals.len() < MOST_CANDIDATES => totals.push((candidate, count)),
            None => {}
        }
    }
}

fn winner<T: Clone>(totals: &[(T, u64)]) -> Option<T> {
    totals.iter().rev().max_by_key(|(_, count)| count).map(|(candidate, _)| candidate.clone())
}

fn valued_cells(len: usize, blanks: &Tally) -> u64 {
    len as u64 - blanks.iter().map(|(_, count)| count).sum::<u64>()
}

#[derive(Debug, Clone)]
pub(super) struct Numbers {
    pub moments: Moments,
    /// Whether every value is 0 or 1.
    pub binary: bool,
    pub decimals: i16,
    mantissa_decimals: Option<u8>,
    pub usage: Usage<NumberSpelling>,
}

impl Numbers {
    pub fn survey(column: &NumberColumn, census: &mut Census) -> Self {
        census.cells += valued_cells(column.digits.len(), &column.book.blanks);
        census.numbers.merge(&column.evidence);
        // With one scale for all, one division of the moments spares one for each cell.
        let shared_power = match column.scale[..] {
            [scale @ 0..=9] if column.is_short => Some(10u32.pow(scale as u32).into()),
            _ => None,
        };
        let floats =
            floats::nearest(&column.digits, if shared_power.is_some() { &[0] } else { &column.scale });
        let one = shared_power.unwrap_or(1.0);
        let is_binary = |value: f64| (value == 0.0) | (value == one) | value.is_nan();
        Self {
            moments: Moments::of(&floats).divided_by(one),
            binary: floats
                .chunks(64)
                .all(|chunk| simd::fold(chunk, true, |all, value| all & is_binary(value))),
            decimals: column.decimals,
            mantissa_decimals: column.mantissa_decimals,
            usage: Usage::of(&column.book, census),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.moments.merge(other.moments);
        self.binary &= other.binary;
        self.decimals = self.decimals.max(other.decimals);
        self.mantissa_decimals = self.mantissa_decimals.max(other.mantissa_decimals);
        self.usage.merge(other.usage);
    }

    /// How numbers are rounded to be written in `spelling`.
    pub fn precision(&self, spelling: &NumberSpelling) -> Precision {
        let mantissa = self.mantissa_decimals.filter(|_| spelling.is_scientific());
        mantissa.map_or(Precision::Decimals(self.decimals), Precision::MantissaDecimals)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Dates {
    /// Its zero is the first date, and its step the longest part of a day that every date is a multiple of.
    pub clock: DatetimeToNum,
    /// Of the seconds on `clock`, which are small enough to keep their nanoseconds.
    pub moments: Moments,
    pub usage: Usage<DatePattern>,
}

impl Dates {
    pub fn survey(column: &DateColumn, unit: TimeUnit, census: &mut Census) -> Self {
        census.cells += valued_cells(column.ticks.len(), &column.book.blanks);
        census.dates.merge(&column.evidence);
        let mut ticks = column.ticks.iter().copied().filter(|&ticks| ticks != NAT).peekable();
        let zero = ticks.peek().copied().unwrap_or(0);
        let step = ticks.try_fold(86_400 * unit.per_second(), |step, ticks| {
            Some(gcd(ticks, step)).filter(|&step| step > 1)
        });
        let clock = DatetimeToNum { step: step.unwrap_or(1), ..DatetimeToNum::seconds_from(zero, unit) };
        Self {
            clock,
            moments: Moments::of(&clock.seconds(&column.ticks)),
            usage: Usage::of(&column.book, census),
        }
    }

    pub fn merge(&mut self, other: Self) {
        if self.moments.statistics().count == 0 {
            self.clock.zero = other.clock.zero;
        }
        self.moments.merge(other.moments.shifted(self.clock.seconds(&[other.clock.zero])[0]));
        self.clock.step = gcd(self.clock.step, other.clock.step);
        self.usage.merge(other.usage);
    }
}

/// The greatest common divisor, for a positive `b`.
fn gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}
