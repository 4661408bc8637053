use std::ops::Range;

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::NDArray;
use serde::{Deserialize, Serialize};

use super::take::{extent_of, keep_unused, put_back};
use super::{filler, joined, zero};
use crate::error::ensure;
use crate::value::{arrays, only};
use crate::{Back, Error, Fidelity, Forth, Operand, Result, Tank, Type, Value, Values, WayBack, extents};

/// A list of views of the first axis, one for each range, in their order. They may overlap or leave gaps.
///
/// The rows that no range covers are kept. Without them, the estimate has zeros there.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    /// Each a start, and an end that is left out. They stop at the last row.
    pub ranges: Vec<[usize; 2]>,
}

impl Partition {
    fn within(&self, rows: usize) -> impl Iterator<Item = Range<usize>> {
        self.ranges.iter().map(move |&[start, end]| start.min(rows)..end.min(rows))
    }
}

impl Tank for Partition {
    fn name(&self) -> &str {
        "partition"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 1)?;
        ensure(
            !self.ranges.is_empty() && self.ranges.iter().all(|[start, end]| start <= end),
            "it needs ranges, none of which ends before it starts",
        )?;
        let piece =
            |range: Range<usize>| Type::new(dtype, joined(&[shape[0].map(|_| range.len())], &shape[1..]));
        Ok(vec![Type::List(self.within(shape[0].unwrap_or(0)).map(piece).collect())])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        // Each gap is a view, so that nothing is copied.
        let mut covered: Vec<_> = self.within(a.shape()[0]).filter(|range| !range.is_empty()).collect();
        covered.sort_unstable_by_key(|range| range.start);
        let mut end = 0;
        for range in covered.into_iter().chain(std::iter::once(a.shape()[0]..a.shape()[0])) {
            forth.kept.extend((range.start > end).then(|| a.slice_axis(0, end..range.start)).transpose()?);
            end = end.max(range.end);
        }
        only(Value::list(
            self.within(a.shape()[0]).map(|range| a.slice_axis(0, range)).collect::<Result<Vec<_>, _>>()?,
        ))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let pieces = back.outputs[0].leaves();
        let mut placed: Vec<_> = self
            .ranges
            .iter()
            .map(|range| range[0])
            .zip(&pieces)
            .filter(|(_, piece)| piece.shape()[0] > 0)
            .collect();
        placed.sort_by_key(|&(start, _)| start);
        let (mut gaps, dtype) = (back.kept.unwrap_or_default().iter().cloned(), pieces[0].dtype());
        let blank = |rows| filler(&zero(dtype)?, dtype, rows, &pieces[0].shape()[1..]);
        let (mut parts, mut end) = (vec![pieces[0].slice_axis(0, 0..0)?], 0);
        for (start, piece) in placed {
            if start > end {
                parts.push(gaps.next().map_or_else(|| blank(start - end), Ok)?);
            }
            let rows = piece.shape()[0];
            parts.push(piece.slice_axis(0, end.saturating_sub(start).min(rows)..rows)?);
            end = end.max(start + rows);
        }
        parts.push(
            gaps.next()
                .map_or_else(|| blank(back.input_type(0)?.1[0].unwrap_or(0).saturating_sub(end)), Ok)?,
        );
        arrays([NDArray::concatenate_on(&parts, 0, back.backend)?])
    }
}

/// A list with, for each list of indices, those rows in that order. They may repeat or leave rows out.
///
/// The rows that are left out are kept. Without them, the estimate has zeros there.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct PartitionByIndex {
    /// Lists of rows. Negative ones count from the end.
    indices: Vec<Vec<i64>>,
    // All of them in one vector.
    #[serde(skip)]
    joined: std::sync::OnceLock<NDArray>,
}

impl PartitionByIndex {
    /// A piece for each list of rows. Negative ones count from the end.
    pub fn new(indices: Vec<Vec<i64>>) -> Self {
        Self { indices, joined: Default::default() }
    }

    fn all(&self) -> &NDArray {
        self.joined.get_or_init(|| NDArray::from_vec(self.indices.concat()))
    }
}

impl Tank for PartitionByIndex {
    fn name(&self) -> &str {
        "partition_by_index"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 1)?;
        ensure(!self.indices.is_empty(), "it needs a list of indices")?;
        if let Some(Err(_)) = shape[0].map(|rows| self.all().positions(rows)) {
            return Err(Error::slot(
                "a",
                format!("{} rows or more", extent_of(None, None, self.all())?),
                inputs[0],
            ));
        }
        Ok(vec![Type::List(
            self.indices
                .iter()
                .map(|rows| Type::new(dtype, joined(&[Some(rows.len())], &shape[1..])))
                .collect(),
        )])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.dense(0)?;
        let rows = self.all().positions(a.shape()[0])?;
        if forth.input_types[0].array()?.1[0].is_none() {
            forth.kept.push(extents::to_array(&a.shape()[..1]));
        }
        keep_unused(&a, &rows, forth.kept, forth.backend)?;
        let (taken, mut end) = (a.take_rows_on(&rows, forth.backend)?, 0);
        let piece = |rows: &Vec<i64>| {
            end += rows.len();
            Ok(taken.slice_axis(0, end - rows.len()..end)?.into())
        };
        only(Value::List(self.indices.iter().map(piece).collect::<Result<_>>()?))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let fixed = back.input_type(0)?.1[0];
        let len = extent_of(fixed, back.kept(0), self.all())?;
        let kept = back.kept(usize::from(fixed.is_none()));
        let taken = NDArray::concatenate_on(&back.outputs[0].leaves(), 0, back.backend)?;
        arrays([put_back(&taken, &self.all().positions(len)?, len, kept, back.backend)?])
    }
}
