//! The state of a fit.

use pourback_core::{DType, NDArray};
use serde::{Deserialize, Serialize};

use super::census::Census;
use super::quantities::{Dates, Numbers, Usage};
use super::texts::{Distinct, Texts};
use super::typed::{NUMBER, has_infinity, short_decimals, whole_floats, with_nans};
use super::{Conventions, Options, Parsed, Reading};
use crate::Result;
use crate::interner::Tally;
use crate::spelling::{DateColumn, DateEvidence, MissingWords, NumberColumn};

/// What is known about some cells of a column. The default knows of none.
///
/// Merging the same surveys in the same order gives the same bits.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub(super) census: Census,
    pub(super) gathered: Gathered,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) enum Gathered {
    #[default]
    Nothing,
    Numbers(Reading, Numbers),
    Dates(Reading, Dates),
    Texts(Texts),
    /// The blocks were read in different ways, so only the census holds.
    Mixed,
}

/// How much is learned about the cells that are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// Only what numbers and dates say about how they are written.
    Census,
    Usual,
    Full,
}

impl Survey {
    /// Reads a vector of cells. Text that looks like identifiers or prose is not counted value by value.
    pub fn read(cells: &NDArray, reading: Reading, na: &MissingWords) -> Result<(Parsed, Self)> {
        Self::gather(cells, reading, na, Depth::Usual)
    }

    /// Surveys cells so that the merged result is sure to be [complete](Self::is_complete) for `reading`.
    pub fn in_full(cells: &NDArray, reading: Reading, na: &MissingWords) -> Result<(Parsed, Self)> {
        Self::gather(cells, reading, na, Depth::Full)
    }

    /// As [`read`](Self::read), for cells that are not to be kept.
    pub fn of_cells(cells: &NDArray, reading: Reading, na: &MissingWords) -> Result<Self> {
        if reading != Reading::Text {
            return Ok(Self::read(cells, reading, na)?.1);
        }
        let mut census = Census::new(na);
        Ok(Self { gathered: Gathered::Texts(Texts::survey(&cells.strings()?, false, &mut census).0), census })
    }

    /// Surveys typed values that are not to be kept.
    pub fn of_values(values: &NDArray, nulls: Option<&[bool]>, na: &MissingWords) -> Result<Self> {
        let decimals = match values.dtype() {
            dtype if dtype.is_float() => short_decimals(&with_nans(values, nulls, na)?.values()?, dtype),
            dtype if dtype.is_integer() => Some((whole_floats(values, nulls, na)?.into_vec()?, 0))
                .filter(|(digits, _)| !has_infinity(digits)),
            _ => None,
        };
        if let Some((digits, scale)) = decimals {
            let numbers = Numbers::of_floats(&digits, 10u32.pow(scale as u32).into());
            return Ok(Self::of_numbers(Numbers { decimals: scale, ..numbers }, values.len()));
        }
        Self::of_typed(&Parsed::typed_one_way(values, nulls, na)?, na)
    }

    /// Surveys, as text, the rows whose `keys` are places among some strings or bools.
    pub fn of_keys(
        values: &NDArray,
        nulls: Option<&[bool]>,
        keys: &[usize],
        na: &MissingWords,
    ) -> Result<Self> {
        let cells = match values.dtype() {
            DType::Str => values.clone(),
            _ => Parsed::typed_one_way(values, nulls, na)?.cells()?,
        };
        let (cells, mut counts) = (cells.strings()?, vec![0; values.len()]);
        keys.iter().for_each(|&key| counts[key] += 1);
        let (mut tally, mut census) = (Tally::default(), Census::new(na));
        for (&span, count) in cells.spans().iter().zip(counts).filter(|&(_, count)| count > 0) {
            tally.add(cells.text(), span, count);
        }
        Ok(Self { gathered: Gathered::Texts(Texts::of_tally(tally, &mut census)), census })
    }

    /// Surveys [typed](Parsed::typed) values.
    pub fn of_typed(block: &Parsed, na: &MissingWords) -> Result<Self> {
        let first = &block.outputs[0];
        Ok(match (block.reading, &block.outputs[..]) {
            (Reading::Text, _) => Self::of_cells(first, Reading::Text, na)?,
            (Reading::Number(_), [digits, scale]) => {
                let numbers = Numbers::of_decimals(&digits.values()?, &scale.values()?, true);
                Self::of_numbers(Numbers { decimals: scale.get(&[0])?, ..numbers }, first.len())
            }
            (Reading::Number(_), _) => {
                let numbers = Numbers::of_floats(&block.floats()?.values()?, 1.0);
                // As many digits as the type has, though one huge value must not round the others to integers.
                let statistics = numbers.moments.statistics();
                let whole =
                    libm::log10(statistics.min.abs().max(statistics.max.abs())).clamp(-300.0, 300.0) as i16;
                let (digits, fewest) = if first.dtype() == DType::F64 { (15, 6) } else { (7, 2) };
                Self::of_numbers(Numbers { decimals: (digits - whole).max(fewest), ..numbers }, first.len())
            }
            (Reading::Datetime(_, unit), _) => {
                let dates = Dates::survey(&first.values()?, unit, Usage::default());
                let count = dates.moments.statistics().count;
                let mut census = Census::of_values(first.len(), count);
                census.dates = DateEvidence::of_ticks(count, unit);
                Self { census, gathered: Gathered::Dates(block.reading, dates) }
            }
        })
    }

    /// Of so many typed values.
    fn of_numbers(numbers: Numbers, len: usize) -> Self {
        let count = numbers.moments.statistics().count;
        let mut census = Census::of_values(len, count);
        census.numbers.unmarked = count;
        Self { census, gathered: Gathered::Numbers(NUMBER, numbers) }
    }

    pub(super) fn gather(
        cells: &NDArray,
        reading: Reading,
        na: &MissingWords,
        depth: Depth,
    ) -> Result<(Parsed, Self)> {
        let (strings, mut census, gathers) = (cells.strings()?, Census::new(na), depth != Depth::Census);
        let (outputs, kept, gathered) = match reading {
            Reading::Text if !gathers => (vec![cells.clone()], Vec::new(), None),
            Reading::Text => {
                let (texts, keys) = Texts::survey(&strings, depth == Depth::Full, &mut census);
                let parsed = Parsed { keyed: texts.keyed(&keys)?, ..Parsed::text(cells.clone()) };
                return Ok((parsed, Self { census, gathered: Gathered::Texts(texts) }));
            }
            Reading::Number(mark) => {
                let column = NumberColumn::read(&strings, mark, na);
                census.numbers = column.evidence;
                let usage = Usage::of(&column.book, cells.len(), &mut census);
                let numbers = gathers.then(|| Gathered::Numbers(reading, Numbers::survey(&column, usage)));
                (
                    vec![NDArray::from_vec(column.digits), NDArray::from_vec(column.scale)],
                    column.book.into_kept()?,
                    numbers,
                )
            }
            Reading::Datetime(order, unit) => {
                let column = DateColumn::read(&strings, order, unit, na);
                census.dates = column.evidence;
                let usage = Usage::of(&column.book, cells.len(), &mut census);
                let dates =
                    gathers.then(|| Gathered::Dates(reading, Dates::survey(&column.ticks, unit, usage)));
                (vec![NDArray::from_ticks(column.ticks, unit)], column.book.into_kept()?, dates)
            }
        };
        Ok((
            Parsed { reading, outputs, kept, dtype: DType::Str, keyed: None },
            Self { census, gathered: gathered.unwrap_or_default() },
        ))
    }

    /// What its cells look like.
    pub fn census(&self) -> &Census {
        &self.census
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

    /// The reading that these cells and `later` ones call for, when these cannot be read again.
    pub fn reading_with(&self, later: &Self, options: &Options, conventions: &Conventions) -> Reading {
        let mut both = self.census.clone();
        both.merge(&later.census);
        match both.reading(options, conventions) {
            _ if self.values() == 0 => later.reading(options, conventions),
            // Only their width showed that these digits are codes.
            same if same == self.census.reading(options, conventions)
                && matches!(self.gathered, Gathered::Texts(_)) =>
            {
                Reading::Text
            }
            reading => reading,
        }
    }

    /// Whether it stays complete in `reading` if later cells turn identifiers into categories.
    pub fn is_full(&self, reading: Reading, options: &Options) -> bool {
        self.is_complete(reading, options)
            && !matches!(self.gathered, Gathered::Texts(Texts { distinct: Distinct::Estimated(_), .. }))
    }

    /// Makes a survey that met no value fit for any reading.
    pub fn adapt_to(&mut self, reading: Reading, options: &Options) {
        if self.values() == 0 && !self.is_complete(reading, options) {
            self.gathered = Gathered::Nothing;
        }
    }

    /// Forgets the strings that it has counted, and keeps about how many they were.
    pub fn forget_strings(&mut self) {
        if let Gathered::Texts(Texts { distinct: distinct @ Distinct::Counted(_), .. }) = &mut self.gathered {
            *distinct = Distinct::Estimated(distinct.sketch());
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
