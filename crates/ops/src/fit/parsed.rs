//! A block of a column after its first tank, from which it can go on or go back.

use pourback_core::{NDArray, TimeUnit};

use super::Survey;
use crate::spelling::{DateOrder, DecimalMark};
use crate::tanks::{ParseDatetime, ParseNumber};
use crate::{Error, Graph, Kept, Poured, Result, Value};

/// How cells are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

    /// A number that stands for this reading within one release.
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
    /// The outputs of the reading's tank. For text, the cells.
    pub outputs: Vec<NDArray>,
    /// What the tank kept.
    pub kept: Kept,
}

impl Parsed {
    /// The cells, exactly.
    pub fn cells(&self) -> Result<NDArray> {
        match (self.reading, &self.outputs[..]) {
            (Reading::Text, [cells]) => Ok(cells.clone()),
            (Reading::Number(_), [digits, scale]) => {
                ParseNumber::default().cells(digits, scale, Some(&self.kept))
            }
            (Reading::Datetime(order, unit), [ticks]) => {
                ParseDatetime::new(order, unit).cells(ticks, Some(&self.kept))
            }
            _ => Err(Error::WrongResidual),
        }
    }

    /// The same cells in the given reading.
    pub fn reread(self, reading: Reading) -> Result<Self> {
        match reading {
            _ if reading == self.reading => Ok(self),
            Reading::Text => Ok(Self::text(self.cells()?)),
            _ => Ok(Survey::read(&self.cells()?, reading)?.0),
        }
    }

    /// Pours through the graph that was fitted for this reading, without parsing again.
    pub fn pour(self, graph: &Graph) -> Result<Poured> {
        let outputs = self.outputs.into_iter().map(Value::from).collect();
        match self.reading {
            Reading::Text => graph.pour(outputs),
            _ => graph.pour_after_first(outputs, self.kept),
        }
    }

    pub(super) fn text(cells: NDArray) -> Self {
        Self { reading: Reading::Text, outputs: vec![cells], kept: Vec::new() }
    }
}
