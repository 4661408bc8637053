//! The state of a fit.

use pourback_core::NDArray;

use super::census::Census;
use super::quantities::{Dates, Numbers};
use super::texts::{Distinct, Texts};
use super::{Conventions, Options, Parsed, Reading};
use crate::Result;
use crate::spelling::{DateColumn, NumberColumn};

/// What is known about some cells of a column. The default knows of none.
///
/// Merging the same surveys in the same order gives the same bits.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub(super) census: Census,
    pub(super) gathered: Gathered,
}

#[derive(Debug, Clone, Default)]
pub(super) enum Gathered {
    #[default]
    Nothing,
    Numbers(Reading, Numbers),
    Dates(Reading, Dates),
    Texts(Texts),
    /// The blocks were read in different ways, so only the census holds.
    Mixed,
}

impl Survey {
    /// Reads a vector of cells. Text that looks like identifiers or prose is not counted value by value.
    pub fn read(cells: &NDArray, reading: Reading) -> Result<(Parsed, Self)> {
        Self::gather(cells, reading, false)
    }

    /// Surveys cells so that the merged result is sure to be [complete](Self::is_complete) for `reading`.
    pub fn in_full(cells: &NDArray, reading: Reading) -> Result<Self> {
        Ok(Self::gather(cells, reading, true)?.1)
    }

    fn gather(cells: &NDArray, reading: Reading, always_count: bool) -> Result<(Parsed, Self)> {
        let (strings, mut census) = (cells.strings()?, Census::default());
        let (parsed, gathered) = match reading {
            Reading::Text => (
                Parsed::text(cells.clone()),
                Gathered::Texts(Texts::survey(&strings, always_count, &mut census)),
            ),
            Reading::Number(mark) => {
                let column = NumberColumn::read(&strings, mark);
                let numbers = Numbers::survey(&column, &mut census);
                let outputs = vec![NDArray::from_vec(column.digits), NDArray::from_vec(column.scale)];
                (
                    Parsed { reading, outputs, kept: column.book.into_kept()? },
                    Gathered::Numbers(reading, numbers),
                )
            }
            Reading::Datetime(order, unit) => {
                let column = DateColumn::read(&strings, order, unit);
                let dates = Dates::survey(&column, unit, &mut census);
                let outputs = vec![NDArray::from_ticks(column.ticks, unit)];
                (Parsed { reading, outputs, kept: column.book.into_kept()? }, Gathered::Dates(reading, dates))
            }
        };
        Ok((parsed, Self { census, gathered }))
    }

    /// Adds the survey of later cells.
    pub fn merge(&mut self, later: Self, options: &Options) {
        if later.census.cells == 0 {
            return;
        }
        self.census.merge(&later.census);
        match (&mut self.gathered, later.gathered) {
            (Gathered::Numbers(a, ours), Gathered::Numbers(b, theirs)) if *a == b => ours.merge(theirs),
            (Gathered::Dates(a, ours), Gathered::Dates(b, theirs)) if *a == b => ours.merge(theirs),
            (Gathered::Texts(ours), Gathered::Texts(theirs)) => ours.merge(theirs, options),
            (ours @ Gathered::Nothing, theirs) => *ours = theirs,
            (ours, _) => *ours = Gathered::Mixed,
        }
    }

    /// The reading that the cells call for, however they were read.
    pub fn reading(&self, options: &Options, conventions: &Conventions) -> Reading {
        match self.census.reading(options, conventions) {
            _ if self.census.cells == 0 => Reading::Text,
            Reading::Number(_) if options.kind.is_none() && self.has_fixed_width_codes() => Reading::Text,
            reading => reading,
        }
    }

    /// Whether leading zeros are rare only because most codes fill their width, as postcodes may.
    fn has_fixed_width_codes(&self) -> bool {
        let (evidence, Gathered::Numbers(_, numbers)) = (&self.census.numbers, &self.gathered) else {
            return false;
        };
        let (statistics, width) = (numbers.moments.statistics(), evidence.code_width);
        let full = (4..16).contains(&width).then(|| 10u64.pow(width as u32 - 1) as f64);
        numbers.decimals == 0
            && full.is_some_and(|full| {
                statistics.min >= 0.0 && statistics.mean >= full && statistics.max < 10.0 * full
            })
    }

    /// Whether this is enough to [finish](Self::finish) in `reading`. If not, survey again [in full](Self::in_full).
    pub fn is_complete(&self, reading: Reading, options: &Options) -> bool {
        match &self.gathered {
            Gathered::Nothing => true,
            Gathered::Numbers(used, _) | Gathered::Dates(used, _) => *used == reading,
            Gathered::Texts(texts) => {
                reading == Reading::Text
                    && (matches!(texts.distinct, Distinct::Counted(_))
                        || texts.carried_kind(self.values(), options).is_some()
                        || texts.has_too_many(options))
            }
            Gathered::Mixed => false,
        }
    }

    /// The number of cells that are not missing.
    pub(super) fn values(&self) -> u64 {
        self.census.cells - self.census.missing
    }
}
