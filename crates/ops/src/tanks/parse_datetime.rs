use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{DType, NDArray, TimeUnit};
use serde::{Deserialize, Serialize};

use super::parse_number::require_cells;
use crate::spelling::{DateColumn, DateOrder, DatePattern, MissingWords, write_cells};
use crate::value::arrays;
use crate::{Back, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Splits a vector of cells exactly into instants and spellings. A time without an offset counts as UTC.
///
/// A cell that is no date, or one that `unit` cannot reach, gives NaT. The spellings are kept, offsets
/// included: a few bytes if they are all alike. Without them, the estimate uses `usual` and `missing`.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct ParseDatetime {
    /// How dates such as `03/04/2021` are read.
    pub order: DateOrder,
    /// The unit of the output.
    pub unit: TimeUnit,
    /// How decoded datetimes are written.
    pub usual: DatePattern,
    /// What is written for a decoded NaT.
    pub missing: String,
    /// Optional: words that are no value although they read as one, such as `1900-01-01`.
    #[serde(default, skip_serializing_if = "MissingWords::is_empty")]
    pub also_missing: MissingWords,
}

impl ParseDatetime {
    /// A tank that decodes to ISO 8601 and empty cells.
    pub fn new(order: DateOrder, unit: TimeUnit) -> Self {
        Self {
            order,
            unit,
            usual: DatePattern::default(),
            missing: String::new(),
            also_missing: MissingWords::default(),
        }
    }

    pub(crate) fn cells(&self, ticks: &NDArray, kept: Option<&[NDArray]>) -> Result<NDArray> {
        let ticks = ticks.values::<i64>()?;
        write_cells((&*ticks, self.unit), ticks.len(), kept, &self.usual, &self.missing)
    }
}

impl Tank for ParseDatetime {
    fn name(&self) -> &str {
        "parse_datetime"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["cells"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        require_cells(inputs[0])?;
        require_within_second(self.unit)?;
        Ok(vec![inputs[0].with_dtype(DType::DateTime(self.unit))?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let column = DateColumn::read(&forth.input(0)?.strings()?, self.order, self.unit, &self.also_missing);
        *forth.kept = column.book.into_kept()?;
        arrays([NDArray::from_ticks(column.ticks, self.unit)])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([self.cells(back.output(0)?, back.kept)?])
    }
}

/// Checks that a second is a whole number of ticks.
fn require_within_second(unit: TimeUnit) -> Result<()> {
    match unit.per_second() {
        0 => Err(crate::Error::Parameter("the unit must be a second or less; cast longer ones first".into())),
        _ => Ok(()),
    }
}
