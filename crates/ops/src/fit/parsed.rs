//! A block of a column after its first tank, from which it can go on or go back.

use pourback_core::{DType, NAT, NDArray, TimeUnit, simd};
use serde::{Deserialize, Serialize};

use super::survey::Depth;
use super::typed::truths_as_digits;
use super::{Census, Survey};
use crate::spelling::{DateOrder, DecimalMark, MissingWords, floats};
use crate::tanks::{ParseDatetime, ParseNumber};
use crate::{Error, Kept, Result};

/// How cells are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reading {
    /// As they are.
    Text,
    /// By [`ParseNumber`].
    Number(DecimalMark),
    /// By [`ParseDatetime`].
    Datetime(DateOrder, TimeUnit),
}

impl Reading {
    fn all() -> impl Iterator<Item = Self> {
        let numbers = [DecimalMark::Point, DecimalMark::Comma].map(Self::Number);
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
        let dates = orders
            .into_iter()
            .flat_map(|order| TimeUnit::WITHIN_SECOND.map(|unit| Self::Datetime(order, unit)));
        [Self::Text].into_iter().chain(numbers).chain(dates)
    }

    /// Whether both give outputs of the same types.
    pub fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Number(_), Self::Number(_)) => true,
            (Self::Datetime(_, ours), Self::Datetime(_, theirs)) => ours == theirs,
            _ => self == other,
        }
    }

    /// A number that stands for this reading. Residuals hold it, so it never changes.
    pub fn code(self) -> u64 {
        Self::all().take_while(|&other| other != self).count() as u64
    }

    /// The inverse of [`code`](Self::code).
    pub fn from_code(code: u64) -> Option<Self> {
        Self::all().nth(code as usize)
    }
}

/// Cells that have been read, with all that it takes to write them again.
#[derive(Debug, Clone)]
pub struct Parsed {
    /// How they were read.
    pub reading: Reading,
    /// The outputs of the reading's tank. For text, the cells, and for floats that are no short decimals, those.
    pub outputs: Vec<NDArray>,
    /// What the tank kept.
    pub kept: Kept,
    /// The type of what was read: strings, or that of [typed](Self::typed) values.
    pub dtype: DType,
    /// The same text once more, if it has been counted. Each distinct cell then goes through a graph only once.
    pub keyed: Option<Keyed>,
}

/// A vector of strings, as its distinct ones and the place of each row among those.
#[derive(Debug, Clone)]
pub struct Keyed {
    /// In order of appearance.
    pub distinct: NDArray,
    /// As `i64`.
    pub keys: NDArray,
}

impl Keyed {
    /// From an array with a row for each distinct string, one with a row for each key.
    pub(super) fn spread(&self, rows: &NDArray) -> Result<NDArray> {
        Ok(rows.take(&self.keys, Some(0))?)
    }
}

impl Parsed {
    /// Reads a vector of cells.
    pub fn read(cells: &NDArray, reading: Reading, na: &MissingWords) -> Result<Self> {
        Ok(Self::read_with_census(cells, reading, na)?.0)
    }

    /// The same, with what numbers and dates say about how they are written.
    pub fn read_with_census(cells: &NDArray, reading: Reading, na: &MissingWords) -> Result<(Self, Census)> {
        Survey::gather(cells, reading, na, Depth::Census).map(|(parsed, survey)| (parsed, survey.census))
    }

    /// Cells as they are.
    pub fn text(cells: NDArray) -> Self {
        Self {
            reading: Reading::Text,
            outputs: vec![cells],
            kept: Vec::new(),
            dtype: DType::Str,
            keyed: None,
        }
    }

    /// The cells that keys stand for.
    pub fn of_keyed(keyed: Keyed) -> Result<Self> {
        let text = Self::text(keyed.spread(&keyed.distinct)?);
        Ok(Self { keyed: Some(keyed), ..text })
    }

    /// The cells, exactly. Typed values are written in their shortest form.
    pub fn cells(&self) -> Result<NDArray> {
        match (self.reading, &self.outputs[..]) {
            (Reading::Text, [cells]) => Ok(cells.clone()),
            (_, [_, ..]) if self.dtype != DType::Str => self.typed_cells(),
            (Reading::Number(_), [digits, scale]) => {
                ParseNumber::default().cells(digits, scale, Some(&self.kept))
            }
            (Reading::Datetime(order, unit), [ticks]) => {
                ParseDatetime::new(order, unit).cells(ticks, Some(&self.kept))
            }
            _ => Err(Error::WrongResidual),
        }
    }

    /// The numbers, or the seconds since 1970, as `f64` with NaN where there is none.
    pub fn floats(&self) -> Result<NDArray> {
        Ok(match (self.reading, &self.outputs[..]) {
            (Reading::Number(_), [digits, scale]) => {
                NDArray::from_vec(floats::nearest(&digits.values()?, &scale.values()?))
            }
            (Reading::Number(_), [floats]) => floats.cast(DType::F64)?,
            (Reading::Datetime(_, unit), [ticks]) => {
                let second = unit.per_second() as f64;
                NDArray::from_vec(simd::map(&ticks.values()?, move |ticks: i64| {
                    if ticks == NAT { f64::NAN } else { ticks as f64 / second }
                }))
            }
            _ => return Err(Error::WrongResidual),
        })
    }

    /// The same cells in the given reading. Typed values stay as they are if that is like their own.
    pub fn reread(self, reading: Reading, na: &MissingWords) -> Result<Self> {
        match reading {
            _ if reading == self.reading || (self.dtype != DType::Str && reading.is_like(self.reading)) => {
                Ok(self)
            }
            Reading::Number(_) if self.dtype == DType::Bool => {
                Self::read(&truths_as_digits(&self.outputs[0])?, reading, na)
            }
            _ => Self::read(&self.cells()?, reading, na),
        }
    }

    /// A hash of each value, which is the same for all its spellings and on every machine.
    pub fn hashes(&self, seed: u64) -> Result<Vec<u64>> {
        let hash = |bytes: &[u8]| twox_hash::XxHash3_64::oneshot_with_seed(seed, bytes);
        Ok(match self.reading {
            Reading::Text => self.outputs[0]
                .strings()?
                .iter()
                .map(|cell| hash(crate::spelling::words::meaning(cell).as_bytes()))
                .collect(),
            _ => {
                let bits = |&value: &f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
                self.floats()?.values()?.iter().map(|value| hash(&bits(value).to_le_bytes())).collect()
            }
        })
    }
}
