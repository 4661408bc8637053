//! Splits a column of cells into instants and patterns.

use pourback_core::{NAT, Span, Strings, TimeUnit};
use serde::{Deserialize, Serialize};

use super::fixed::{self, Fixed};
use super::learn::learn;
use super::{DateOrder, DatePattern, Moment};
use crate::spelling::{Book, MissingWords};

/// How many earlier patterns are tried before a new one is learned.
const RECENT_PATTERNS: usize = 32;

/// A block of a column, read as dates and times.
#[derive(Debug)]
pub(crate) struct DateColumn {
    pub ticks: Vec<i64>,
    pub book: Book<DatePattern>,
    /// What the cells with a value say. The others are the book's blanks.
    pub evidence: DateEvidence,
}

impl DateColumn {
    /// Stays with one pattern for as long as it matches, so that the codes come in long runs.
    pub fn read(cells: &Strings<'_>, order: DateOrder, unit: TimeUnit, na: &MissingWords) -> Self {
        let (mut book, mut evidence) = (Book::default(), DateEvidence::default());
        let mut ticks = vec![NAT; cells.len()];
        let (mut current, text): (Option<Known>, _) = (None, cells.text().as_bytes());
        let mut earlier: Vec<Known> = Vec::new();
        for (ticks, &span) in ticks.iter_mut().zip(cells.spans()) {
            if !na.is_empty() && na.names(&cells.text()[span.range()]) {
                book.push_blank(cells.text(), span);
                continue;
            }
            let mut found = current.as_ref().and_then(|known| known.read(text, span));
            if found.is_none() {
                if book.repeat_blank(cells.text(), span) {
                    continue;
                }
                let recent = earlier.iter().rposition(|known| known.read(text, span).is_some());
                let next = recent
                    .map(|place| earlier.remove(place))
                    .or_else(|| Known::learn(&mut book, &cells.text()[span.range()], order));
                if let Some(next) = next {
                    found = next.read(text, span);
                    earlier.extend(current.replace(next));
                    earlier.drain(..earlier.len().saturating_sub(RECENT_PATTERNS));
                }
            }
            let found = found.and_then(|(moment, day)| Some((moment, day, moment.to_ticks(unit)?)));
            let (Some((moment, day, value)), Some(Known { code, traits, .. })) = (found, &current) else {
                book.push_blank(cells.text(), span);
                continue;
            };
            evidence.add_moment(traits, moment, day, 1);
            *ticks = value;
            if traits.decimals <= unit.decimals() || Moment::from_ticks(value, unit) == moment {
                book.push(*code, 1);
            } else {
                book.push_verbatim(&cells.text()[span.range()]);
            }
        }
        Self { ticks, book, evidence }
    }
}

/// A pattern that some cell of the block had.
struct Known {
    code: u32,
    pattern: DatePattern,
    fixed: Option<Fixed>,
    traits: Traits,
}

impl Known {
    #[cold]
    fn learn(book: &mut Book<DatePattern>, cell: &str, order: DateOrder) -> Option<Self> {
        let pattern = learn(cell, order).filter(|pattern| pattern.read(cell.as_bytes()).is_some())?;
        Some(Self {
            code: book.code(pattern.clone()),
            fixed: Fixed::new(&pattern),
            traits: Traits::of(&pattern),
            pattern,
        })
    }

    #[inline(always)]
    fn read(&self, text: &[u8], span: Span) -> Option<(Moment, u32)> {
        match &self.fixed {
            Some(fixed) if span.start as usize + fixed::WIDTH <= text.len() => fixed.read(text, span),
            _ => self.pattern.read(&text[span.range()]),
        }
    }
}

/// What the evidence needs to know of a pattern.
#[derive(Debug)]
struct Traits {
    order: Option<DateOrder>,
    decimals: u32,
    dotted: bool,
}

impl Traits {
    fn of(pattern: &DatePattern) -> Self {
        Self { order: pattern.order(), decimals: pattern.decimals(), dotted: pattern.is_dotted() }
    }
}

/// What some cells say about whether they are dates, in which order and how fine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DateEvidence {
    /// Dates that start with the year or name their month.
    unordered: u64,
    /// Dates that can be read in only one order, indexed by it.
    ordered: [u64; 2],
    /// Dates that can be read in either order, and how many of those are written with dots.
    pub two_way: u64,
    pub dotted: u64,
    /// The most decimals of a second.
    decimals: u32,
    /// The most seconds from 1970, either way.
    reach: u64,
}

impl DateEvidence {
    /// Of so many datetimes that are not text.
    pub fn of_ticks(count: u64, unit: TimeUnit) -> Self {
        Self { unordered: count, decimals: unit.decimals(), ..Self::default() }
    }

    /// Counts `count` copies of `cell`, if it is a date in either order.
    pub fn add(&mut self, cell: &str, count: u64) -> bool {
        let read = |pattern: DatePattern| Some((pattern.read(cell.as_bytes())?, Traits::of(&pattern)));
        let Some(day_first) = learn(cell, DateOrder::DayFirst) else { return false };
        let found = read(day_first).or_else(|| read(learn(cell, DateOrder::MonthFirst)?));
        found.inspect(|((moment, day), traits)| self.add_moment(traits, *moment, *day, count)).is_some()
    }

    #[inline(always)]
    fn add_moment(&mut self, traits: &Traits, moment: Moment, day: u32, count: u64) {
        match traits.order {
            None => self.unordered += count,
            Some(order) => {
                let two_way = if day <= 12 { count } else { 0 };
                self.ordered[order as usize] += count - two_way;
                self.two_way += two_way;
                self.dotted += if traits.dotted { two_way } else { 0 };
            }
        }
        self.decimals = self.decimals.max(traits.decimals);
        self.reach = self.reach.max(moment.seconds.unsigned_abs());
    }

    pub fn merge(&mut self, other: &Self) {
        self.unordered += other.unordered;
        self.ordered = [self.ordered[0] + other.ordered[0], self.ordered[1] + other.ordered[1]];
        self.two_way += other.two_way;
        self.dotted += other.dotted;
        self.decimals = self.decimals.max(other.decimals);
        self.reach = self.reach.max(other.reach);
    }

    /// How many cells are dates when read in `order`.
    pub fn dates(&self, order: DateOrder) -> u64 {
        self.unordered + self.ordered[order as usize] + self.two_way
    }

    /// The order that more cells need, if there is one.
    pub fn proven_order(&self) -> Option<DateOrder> {
        let [day, month] = self.ordered;
        (day + month > 0).then_some(if day > month { DateOrder::DayFirst } else { DateOrder::MonthFirst })
    }

    /// The coarsest unit that holds every decimal, or the finest that reaches every date.
    pub fn unit(&self) -> TimeUnit {
        // A year to spare, as the other order may put a date later.
        let reach = self.reach as i64 + 366 * 86_400;
        let mut reaching =
            TimeUnit::WITHIN_SECOND.into_iter().filter(|unit| reach.checked_mul(unit.per_second()).is_some());
        reaching
            .clone()
            .find(|unit| unit.decimals() >= self.decimals)
            .or(reaching.next_back())
            .unwrap_or(TimeUnit::Second)
    }
}
