use std::ops::Range;

use pourback_core::NDArray;
use serde::{Deserialize, Serialize};

use crate::value::arrays;
use crate::{Back, Error, Forth, Operand, Ports, Result, Tank, Type, Value, Values, WayBack};

/// Cuts an array along an axis into a list of views. The way back joins them, so nothing is kept.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Split {
    /// Where to cut.
    pub cuts: Cuts,
    /// The axis. A negative one counts from the end.
    pub axis: isize,
}

/// Where a [`Split`] cuts.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cuts {
    /// Before each of these indices, which must not decrease. Pieces may be empty.
    At(Vec<usize>),
    /// Into this many pieces of one size.
    Equal(usize),
}

impl Split {
    fn axis(&self, rank: usize) -> Result<usize> {
        let axis = if self.axis < 0 { rank.checked_add_signed(self.axis) } else { Some(self.axis as usize) };
        Ok(axis.filter(|&axis| axis < rank).ok_or(pourback_core::Error::Axis { axis: self.axis, rank })?)
    }

    fn pieces(&self, extent: usize) -> Result<Vec<Range<usize>>> {
        let inner: Vec<usize> = match self.cuts {
            Cuts::At(ref cuts) if cuts.is_sorted() => cuts.iter().map(|&cut| cut.min(extent)).collect(),
            Cuts::Equal(pieces @ 1..) if extent.is_multiple_of(pieces) => {
                (1..pieces).map(|piece| piece * (extent / pieces)).collect()
            }
            Cuts::At(_) => return Err(Error::Parameter("the cut points must not decrease".into())),
            Cuts::Equal(pieces) => {
                return Err(Error::Parameter(format!("{extent} does not split in {pieces}")));
            }
        };
        Ok([&[0], &inner[..], &[extent]].concat().windows(2).map(|pair| pair[0]..pair[1]).collect())
    }
}

impl Tank for Split {
    fn ports(&self) -> Ports {
        Ports { tank: "split", slots: &["a"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].array()?;
        let axis = self.axis(shape.len())?;
        let piece = |range: Range<usize>| {
            let mut shape = shape.to_vec();
            shape[axis] = shape[axis].map(|_| range.len());
            Type::Array { dtype, shape }
        };
        Ok(vec![Type::List(self.pieces(shape[axis].unwrap_or(0))?.into_iter().map(piece).collect())])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::EXACT
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        let axis = self.axis(a.rank())?;
        let pieces =
            self.pieces(a.shape()[axis])?.into_iter().map(|range| Ok(a.slice_axis(axis, range)?.into()));
        Ok(Values::from_elem(Value::List(pieces.collect::<Result<_>>()?), 1))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let mut pieces = Vec::new();
        back.outputs[0].flatten(&mut pieces);
        arrays([NDArray::concatenate(&pieces, self.axis(back.input_types[0].array()?.1.len())? as isize)?])
    }
}
