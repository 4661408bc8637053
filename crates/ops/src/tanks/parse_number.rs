use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{DType, NDArray};
use serde::{Deserialize, Serialize};

use super::decimal_to_float::check_scale;
use crate::spelling::{MissingWords, NumberColumn, NumberSpelling, write_cells};
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Splits a vector of cells exactly into numbers and spellings.
///
/// A number is `digits` × 10<sup>−`scale`</sup>, and `scale` has one element if all cells can share it. A
/// cell that is no finite number gives the least `i64`. The spellings are kept: a few bytes if they are all
/// alike. Without them, the estimate uses `usual` and `missing`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct ParseNumber {
    /// How decoded numbers are written. Its decimal mark is also the one that is read.
    pub usual: NumberSpelling,
    /// What is written for a decoded cell that has no number.
    pub missing: String,
    /// Optional: words that are no value although they read as one, such as `-999`.
    #[serde(default, skip_serializing_if = "MissingWords::is_empty")]
    pub also_missing: MissingWords,
}

impl ParseNumber {
    pub(crate) fn cells(
        &self,
        digits: &NDArray,
        scale: &NDArray,
        kept: Option<&[NDArray]>,
    ) -> Result<NDArray> {
        check_scale(scale, digits)?;
        let (digits, scale) = (digits.values::<i64>()?, scale.values::<i16>()?);
        write_cells((&*digits, &*scale), digits.len(), kept, &self.usual, &self.missing)
    }
}

/// Checks that a tank is given a vector of cells.
pub(super) fn require_cells(input: &Type) -> Result<()> {
    matches!(input.array(), Ok((DType::Str, [_])))
        .then_some(())
        .ok_or_else(|| Error::slot("cells", "str[?]", input))
}

impl Tank for ParseNumber {
    fn name(&self) -> &str {
        "parse_number"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["cells"]).tubes(["digits", "scale"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        require_cells(inputs[0])?;
        Ok(vec![inputs[0].with_dtype(DType::I64)?, Type::vector(DType::I16)])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let column = NumberColumn::read(&forth.input(0)?.strings()?, self.usual.mark(), &self.also_missing);
        *forth.kept = column.book.into_kept()?;
        arrays([NDArray::from_vec(column.digits), NDArray::from_vec(column.scale)])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([self.cells(back.output(0)?, back.output(1)?, back.kept)?])
    }
}
