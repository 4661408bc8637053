use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, Mask, NDArray, OutOfRange, axis_of, simd};
use serde::{Deserialize, Serialize};

use super::joined;
use crate::value::arrays;
use crate::{
    Back, Error, Fidelity, Forth, Kept, Operand, Ports, Result, Tank, Type, Values, WayBack, extents,
};

/// The elements at `indices` along an axis, which their shape replaces. Negative ones count from the end.
///
/// The indices pass through, and what they leave out is kept. Without it, the estimate has zeros there.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Take {
    /// The axis. Default 0.
    #[serde(default)]
    pub axis: isize,
}

/// The rows below `len` that are not among `rows`.
fn unused(rows: &[usize], len: usize, backend: &dyn Backend) -> Result<Mask> {
    Ok(!&Mask::from_rows(len, rows, backend)?)
}

/// Keeps the rows of `a` that are not among `rows`, if there are any.
pub(super) fn keep_unused(a: &NDArray, rows: &[usize], kept: &mut Kept, backend: &dyn Backend) -> Result<()> {
    let unused = unused(rows, a.shape()[0], backend)?;
    kept.extend((unused.count() > 0).then(|| unused.select(a, backend)).transpose()?);
    Ok(())
}

/// The `len` rows from which `rows` were `taken`, with the others as they were `kept`, or else zeros.
pub(super) fn put_back(
    taken: &NDArray,
    rows: &[usize],
    len: usize,
    kept: Option<&NDArray>,
    backend: &dyn Backend,
) -> Result<NDArray> {
    let placed = taken.put_rows(rows, len, backend)?;
    Ok(match kept {
        Some(kept) => unused(rows, len, backend)?.overwrite(kept, &placed, backend)?,
        None => placed,
    })
}

/// The extent of an axis: as its type has it, as it was kept, or as far as `indices` reach.
pub(super) fn extent_of(fixed: crate::Extent, kept: Option<&NDArray>, indices: &NDArray) -> Result<usize> {
    if let Some(extent) = fixed {
        return Ok(extent);
    }
    if let Some(kept) = kept {
        return extents::from_array(kept)?.pop().ok_or(Error::WrongResidual);
    }
    let reach = |most: i64, index: i64| {
        most.max(if index < 0 { index.saturating_neg() } else { index.saturating_add(1) })
    };
    Ok(simd::fold(&indices.cast(DType::I64)?.values()?, 0, reach) as usize)
}

impl Tank for Take {
    fn name(&self) -> &str {
        "take"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "indices"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape, axis) = inputs[0].require_axis("a", self.axis)?;
        let (_, picks) = inputs[1].require("indices", "integers", DType::is_integer)?;
        Ok(vec![Type::new(dtype, [&shape[..axis], picks, &shape[axis + 1..]].concat())])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::first(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, indices, backend) = (forth.dense(0)?, forth.input(1)?, forth.backend);
        let axis = axis_of(self.axis, a.rank())?;
        let (len, is_open) = (a.shape()[axis], forth.input_types[0].array()?.1[axis].is_none());
        let rows = indices
            .positions(len)
            .map_err(|cause| Error::slot("indices", "indices in range", format_args!("that {cause}")))?;
        keep_unused(&a.rollaxis(self.axis, 0)?, &rows, forth.kept, backend)?;
        // If every row was taken, the extent is what the indices reach, unless they come from both ends.
        if is_open && (!forth.kept.is_empty() || extent_of(None, None, indices)? != len) {
            forth.kept.insert(0, extents::to_array(&[len]));
        }
        arrays([a.take_on(indices, Some(self.axis), OutOfRange::Raise, backend)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, indices, (_, extents)) = (back.output(0)?, back.passed(1)?, back.input_type(0)?);
        let axis = axis_of(self.axis, extents.len())?;
        let len = extent_of(extents[axis], back.kept(0), indices)?;
        let (outer, inner) = (&target.shape()[..axis], &target.shape()[axis + indices.rank()..]);
        let taken = target
            .clone()
            .reshape(&joined(&joined(outer, &[indices.len()]), inner))?
            .rollaxis(axis as isize, 0)?;
        let kept = back.kept(usize::from(extents[axis].is_none()));
        let rows = put_back(&taken, &indices.positions(len)?, len, kept, back.backend)?;
        arrays([rows.rollaxis(0, axis as isize + 1)?])
    }
}
