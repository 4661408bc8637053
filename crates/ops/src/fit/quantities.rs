//! What is gathered from a column that is read as numbers or dates.

use pourback_core::{NAT, TimeUnit, simd};
use serde::{Deserialize, Serialize};

use super::census::{Census, Class};
use super::moments::Moments;

use crate::spelling::{Book, DatePattern, NumberColumn, NumberSpelling, Spelling, floats};
use crate::tanks::{DatetimeToNum, Precision};

/// How a column's cells are usually written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Usage<S> {
    /// Each block's commonest spelling, with how many cells had it.
    spellings: Vec<(S, u64)>,
    /// The commonest way to say "missing" in each block, likewise.
    missing_words: Vec<(String, u64)>,
}

impl<S> Default for Usage<S> {
    fn default() -> Self {
        Self { spellings: Vec::new(), missing_words: Vec::new() }
    }
}

impl<S: Spelling + Default> Usage<S> {
    /// Also counts the book's blanks in `census`.
    pub fn of(book: &Book<S>, len: usize, census: &mut Census) -> Self {
        census.cells += len as u64 - book.blanks.iter().map(|(_, count)| count).sum::<u64>();
        let mut missing = None::<(&str, u64)>;
        for (blank, count) in book.blanks.iter() {
            if census.add(blank, count) == Class::Missing {
                missing = missing.filter(|&(_, most)| most >= count).or(Some((blank, count)));
            }
        }
        Self {
            spellings: book.commonest().into_iter().collect(),
            missing_words: missing.map(|(word, count)| (word.into(), count)).into_iter().collect(),
        }
    }

    fn merge(&mut self, other: Self) {
        vote(&mut self.spellings, other.spellings);
        vote(&mut self.missing_words, other.missing_words);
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Numbers {
    pub moments: Moments,
    /// Whether every value is 0 or 1.
    pub binary: bool,
    pub decimals: i16,
    pub mantissa_decimals: Option<u8>,
    pub usage: Usage<NumberSpelling>,
}

impl Numbers {
    pub fn survey(column: &NumberColumn, usage: Usage<NumberSpelling>) -> Self {
        let numbers = Self::of_decimals(&column.digits, &column.scale, column.is_short);
        Self { decimals: column.decimals, mantissa_decimals: column.mantissa_decimals, usage, ..numbers }
    }

    /// As [`of_floats`](Self::of_floats). Digits that `are_short` are exact as floats.
    pub fn of_decimals(digits: &[i64], scale: &[i16], are_short: bool) -> Self {
        // With one scale for all, one division of the moments spares one for each cell.
        match *scale {
            [scale @ 0..=9] if are_short => {
                Self::of_floats(&floats::nearest(digits, &[0]), 10u32.pow(scale as u32).into())
            }
            _ => Self::of_floats(&floats::nearest(digits, scale), 1.0),
        }
    }

    /// Of the numbers that are so many times `one`, with no decimals and no spelling.
    pub fn of_floats(floats: &[f64], one: f64) -> Self {
        let is_binary = |value: f64| (value == 0.0) | (value == one) | value.is_nan();
        Self {
            moments: Moments::of(floats).divided_by(one),
            binary: floats
                .chunks(64)
                .all(|chunk| simd::fold(chunk, true, |all, value| all & is_binary(value))),
            decimals: 0,
            mantissa_decimals: None,
            usage: Usage::default(),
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Dates {
    /// Its zero is the first date, and its step the longest part of a day that every date is a multiple of.
    pub clock: DatetimeToNum,
    /// Of the seconds on `clock`, which are small enough to keep their nanoseconds.
    pub moments: Moments,
    pub usage: Usage<DatePattern>,
}

impl Dates {
    pub fn survey(all: &[i64], unit: TimeUnit, usage: Usage<DatePattern>) -> Self {
        let mut ticks = all.iter().copied().filter(|&ticks| ticks != NAT).peekable();
        let zero = ticks.peek().copied().unwrap_or(0);
        let step = ticks.try_fold(86_400 * unit.per_second(), |step, ticks| {
            // A branch lets the next division start before this one ends.
            if ticks % step == 0 { Some(step) } else { Some(gcd(ticks, step)).filter(|&step| step > 1) }
        });
        let clock = DatetimeToNum { step: step.unwrap_or(1), ..DatetimeToNum::seconds_from(zero, unit) };
        Self { clock, moments: Moments::of(&clock.seconds(all)), usage }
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
