use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{DType, Mask, NDArray, check_row_splits, shape_len};
use serde::{Deserialize, Serialize};

use super::{as_rows, filler, joined, require_scalar};
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack};

/// Makes a ragged array dense: each row is cut or filled to one width. `lengths` has how much of each is used.
///
/// What was cut off is kept.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Pad {
    /// The width. The default is that of the longest row.
    #[serde(default)]
    pub width: Option<usize>,
}

/// Of rows that are `width` cells wide, the first `lengths` cells.
pub(super) fn leading_cells(lengths: &[i64], width: usize) -> Result<Mask> {
    if let Some(length) = lengths.iter().find(|&&length| length as u64 > width as u64) {
        return Err(Error::slot("lengths", format!("lengths from 0 to {width}"), length));
    }
    let ranges = lengths.iter().enumerate().map(|(row, &length)| row * width..row * width + length as usize);
    Ok(Mask::from_ranges(shape_len(&[lengths.len(), width])?, ranges)?)
}

/// Of the values of a ragged array, the first `lengths` of each row.
fn leading_values(splits: &[i64], lengths: &[i64]) -> Result<Mask> {
    let ranges = splits
        .iter()
        .zip(lengths)
        .map(|(&start, &length)| start as usize..start.wrapping_add(length) as usize);
    Ok(Mask::from_ranges(splits.last().map_or(0, |&len| len as usize), ranges)?)
}

impl Tank for Pad {
    fn name(&self) -> &str {
        "pad"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["values", "row_splits", "fill"]).tubes(["target", "lengths"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("values", 1)?;
        let (_, &[splits]) = inputs[1].require("row_splits", "integers", DType::is_integer)? else {
            return Err(Error::slot("row_splits", "a vector", inputs[1]));
        };
        require_scalar(inputs[2], "fill", dtype)?;
        let rows = splits.map(|splits| splits.saturating_sub(1));
        Ok(vec![Type::new(dtype, joined(&[rows, self.width], &shape[1..])), Type::new(DType::I64, [rows])])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::new(Fidelity::Exact, [Role::Restored, Role::Restored, Role::Ignored])
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (mut values, wide, backend) = (forth.dense(0)?, forth.input(1)?.cast(DType::I64)?, forth.backend);
        let splits = wide.values()?;
        check_row_splits(&splits, values.shape()[0])?;
        let mut lengths: Vec<i64> = splits.array_windows().map(|[start, end]| end - start).collect();
        let longest = lengths.iter().max().map_or(0, |&longest| longest as usize);
        let width = self.width.unwrap_or(longest);
        if longest > width {
            let cut = |length: &mut i64| std::mem::replace(length, (*length).min(width as i64)) - *length;
            let excess: Vec<i64> = lengths.iter_mut().map(cut).collect();
            let [heads, tails] = leading_values(&splits, &lengths)?.divide(&values, backend)?;
            values = heads;
            let of_full_rows =
                excess.into_iter().zip(&lengths).filter(|&(_, &length)| length as usize == width);
            forth.kept.extend([tails, NDArray::from_vec(of_full_rows.map(|(excess, _)| excess).collect())]);
        }
        let (used, inner) = (leading_cells(&lengths, width)?, &values.shape()[1..]);
        let fill = filler(forth.input(2)?, values.dtype(), lengths.len() * width - values.shape()[0], inner)?;
        let target = used.merge(&values, &fill, backend)?.reshape(&joined(&[lengths.len(), width], inner))?;
        arrays([target, NDArray::from_vec(lengths)])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, lengths) = (back.output(0)?, back.output(1)?.values::<i64>()?);
        let width = target.shape()[1];
        Error::check_count("lengths", target.shape()[0], lengths.len())?;
        let mut values = leading_cells(&lengths, width)?.select(&as_rows(target, 2)?, back.backend)?;
        let excess = back.kept(1).map(NDArray::values::<i64>).transpose()?.unwrap_or_default();
        let (mut excess, mut splits) = (excess.iter().copied(), Vec::with_capacity(lengths.len() + 1));
        splits.push(0i64);
        for (row, &length) in lengths.iter().enumerate() {
            let cut = if length as usize == width { excess.next().unwrap_or(0) } else { 0 };
            splits.push(splits[row].wrapping_add(length).wrapping_add(cut));
        }
        if let Some(tails) = back.kept(0) {
            check_row_splits(&splits, values.shape()[0] + tails.shape().first().unwrap_or(&0))?;
            values = leading_values(&splits, &lengths)?.merge(&values, tails, back.backend)?;
        }
        arrays([values, NDArray::from_vec(splits).cast(back.input_type(1)?.0)?])
    }
}
