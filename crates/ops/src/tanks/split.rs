use std::ops::Range;

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{NDArray, axis_of};
use serde::{Deserialize, Serialize};

use crate::value::{arrays, only};
use crate::{Back, Error, Fidelity, Forth, MAX_PORTS, Operand, Result, Tank, Type, Value, Values, WayBack};

/// Cuts an array along an axis into a list of views. The way back joins them, so nothing is kept.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// Where to cut: before each of a list of indices, or into a number of equal pieces.
    pub indices: Cuts,
    /// The axis. A negative one counts from the end.
    #[serde(default)]
    pub axis: isize,
}

/// Where a [`Split`] cuts.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a list of cut points, or a number of pieces")]
pub enum Cuts {
    /// Before each of these indices, which must not decrease. Pieces may be empty.
    At(Vec<usize>),
    /// Into this many pieces of one size.
    Equal(usize),
}

impl Split {
    fn pieces(&self, extent: usize) -> Result<Vec<Range<usize>>> {
        let inner: Vec<usize> = match self.indices {
            Cuts::At(ref cuts) if cuts.is_sorted() => cuts.iter().map(|&cut| cut.min(extent)).collect(),
            Cuts::Equal(pieces @ 1..=MAX_PORTS) if extent.is_multiple_of(pieces) => {
                (1..pieces).map(|piece| piece * (extent / pieces)).collect()
            }
            Cuts::At(_) => return Err(Error::Parameter("the cut points must not decrease".into())),
            Cuts::Equal(pieces) if pieces > MAX_PORTS => {
                return Err(Error::Parameter("a value has at most 100,000 parts".into()));
            }
            Cuts::Equal(pieces) => {
                return Err(Error::Parameter(format!(
                    "an extent of {extent} does not split in {pieces} equal pieces"
                )));
            }
        };
        Ok([&[0], &inner[..], &[extent]].concat().array_windows().map(|&[start, end]| start..end).collect())
    }
}

impl Tank for Split {
    fn name(&self) -> &str {
        "split"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape, axis) = inputs[0].require_axis("a", self.axis)?;
        let piece = |range: Range<usize>| {
            let mut shape = shape.to_vec();
            shape[axis] = shape[axis].map(|_| range.len());
            Type::Array { dtype, shape }
        };
        Ok(vec![Type::List(self.pieces(shape[axis].unwrap_or(0))?.into_iter().map(piece).collect())])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        let axis = axis_of(self.axis, a.rank())?;
        let pieces =
            self.pieces(a.shape()[axis])?.into_iter().map(|range| Ok(a.slice_axis(axis, range)?.into()));
        only(Value::List(pieces.collect::<Result<_>>()?))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([NDArray::concatenate_on(&back.outputs[0].leaves(), self.axis, back.backend)?])
    }
}
