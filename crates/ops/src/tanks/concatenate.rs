use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{DType, NDArray, axis_of};
use serde::{Deserialize, Serialize};

use crate::value::{arrays, only};
use crate::{
    Back, Error, Extent, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Value, Values, WayBack, extents,
};

/// Joins a list of arrays along an axis, in the type that theirs promote to.
///
/// The lengths of the pieces are kept if more than one varies. The estimate cuts, and casts each piece back.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Concatenate {
    /// The axis. Default 0.
    #[serde(default)]
    pub axis: isize,
}

impl Concatenate {
    /// The dtype of each piece, and its extent along the axis.
    fn pieces<'a>(&self, list: &'a Type) -> impl Iterator<Item = (DType, Extent)> + 'a {
        let axis = self.axis;
        list.items().filter_map(move |piece| {
            let (dtype, shape) = piece.array().ok()?;
            Some((dtype, shape[axis_of(axis, shape.len()).ok()?]))
        })
    }
}

impl Tank for Concatenate {
    fn name(&self) -> &str {
        "concatenate"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a_list"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let misfit = || {
            Error::slot("a_list", format!("a list of arrays that join along axis {}", self.axis), inputs[0])
        };
        let pieces = inputs[0].items().map(Type::array).collect::<Result<Vec<_>>>().map_err(|_| misfit())?;
        let mut shape = pieces.first().ok_or_else(misfit)?.1.to_vec();
        let axis = axis_of(self.axis, shape.len()).map_err(|_| misfit())?;
        for (_, own) in &pieces[1..] {
            let length = shape[axis].take();
            if !extents::agree(&shape, own) {
                return Err(misfit());
            }
            shape.iter_mut().zip(*own).for_each(|(extent, own)| *extent = extent.or(*own));
            shape[axis] = length.zip(own[axis]).map(|(length, own)| length.saturating_add(own));
        }
        let dtype = DType::common(pieces.iter().map(|&(dtype, _)| dtype)).map_err(|_| misfit())?;
        Ok(vec![Type::Array { dtype, shape }])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        let dtypes: Vec<_> = self.pieces(inputs[0].ty).map(|(dtype, _)| dtype).collect();
        let is_uniform = dtypes.iter().all(|&dtype| dtype == dtypes[0]);
        WayBack::all(if is_uniform { Fidelity::Exact } else { Fidelity::Approximate }, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let pieces = forth.inputs[0].leaves();
        let target = NDArray::concatenate_on(&pieces, self.axis, forth.backend)?;
        if self.pieces(forth.input_types[0]).filter(|(_, length)| length.is_none()).count() > 1 {
            let axis = axis_of(self.axis, target.rank())?;
            forth
                .kept
                .push(extents::to_array(&pieces.iter().map(|piece| piece.shape()[axis]).collect::<Vec<_>>()));
        }
        arrays([target])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, list) = (back.output(0)?, back.input_types[0]);
        let axis = axis_of(self.axis, target.rank())?;
        let lengths = || self.pieces(list).map(|(_, length)| length);
        let rest = target.shape()[axis].saturating_sub(lengths().flatten().sum());
        let lengths = match back.kept(0) {
            Some(lengths) => extents::from_array(lengths)?,
            None if lengths().filter(Option::is_none).count() > 1 => return Err(Error::NeedsResidual),
            None => lengths().map(|length| length.unwrap_or(rest)).collect(),
        };
        let mut end = 0usize;
        let piece = |((dtype, _), length): ((DType, _), usize)| {
            let range = end..end.saturating_add(length);
            end = range.end;
            Ok(super::Cast::back(&target.slice_axis(axis, range)?, dtype, back.backend)?.into())
        };
        only(Value::from_items(list, self.pieces(list).zip(lengths).map(piece).collect::<Result<_>>()?))
    }
}
