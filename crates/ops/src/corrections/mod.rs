//! The difference between an estimate and the truth. This is the only place that compares their bits.
//!
//! Differences are taken between the elements' bits as integers, and wrap. So a float that is off by a few
//! units in the last place has a small one. `docs/stored-format.md` in the repository describes each form.

mod codes;
mod packed;
mod plain;

use pourback_core::formula::{CHUNK, Chunk, Formula};
use pourback_core::{Backend, DType, Mask, NDArray, Order};

pub(crate) use self::codes::Word;
pub(crate) use self::packed::{Corrector, Recorder};
use crate::element_wise::evaluate;
use crate::{Error, Kept, Result, Type, Value, extents, positions};

/// How differences are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// In a few bits each, and so small as they are.
    Packed,
    /// As whole integers, which a compressor makes smaller still.
    Plain,
}

/// A mark that the truth follows whole, since the estimate has not even its shape.
fn whole() -> NDArray {
    NDArray::scalar(true)
}

pub(crate) fn record(estimate: &Value, truth: &Value, form: Form, backend: &dyn Backend) -> Result<Kept> {
    if let (Value::Array(estimate), Value::Array(truth)) = (estimate, truth) {
        return record_array(estimate, truth, form, backend);
    }
    let (estimates, truths) = (estimate.leaves(), truth.leaves());
    Error::check_count("estimates", truths.len(), estimates.len())?;
    let each =
        estimates.iter().zip(&truths).map(|(estimate, truth)| record_array(estimate, truth, form, backend));
    Ok(join(each.collect::<Result<_>>()?))
}

pub(crate) fn apply(estimate: Value, corrections: &[NDArray], backend: &dyn Backend) -> Result<Value> {
    if let Value::Array(estimate) = estimate {
        return apply_array(estimate, corrections, backend).map(Value::from);
    }
    let leaves = estimate.leaves();
    let each = split(corrections, leaves.len())?.into_iter().zip(leaves);
    let truths = each
        .map(|(corrections, leaf)| apply_array(leaf, corrections, backend))
        .collect::<Result<Vec<_>>>()?;
    Value::from_leaves(&Type::of(&estimate), &mut truths.into_iter()).ok_or(Error::WrongResidual)
}

/// Several lists of arrays as one: nothing if all are empty, or else their lengths and then their arrays.
pub(crate) fn join(lists: Vec<Kept>) -> Kept {
    if lists.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let lengths = extents::to_array(&lists.iter().map(Vec::len).collect::<Vec<_>>());
    [lengths].into_iter().chain(lists.into_iter().flatten()).collect()
}

/// The inverse of [`join`].
pub(crate) fn split(joined: &[NDArray], count: usize) -> Result<Vec<&[NDArray]>> {
    let Some((lengths, mut rest)) = joined.split_first() else { return Ok(vec![&[]; count]) };
    let lists: Option<Vec<_>> =
        extents::from_array(lengths)?.into_iter().map(|len| rest.split_off(..len)).collect();
    lists.filter(|lists| lists.len() == count).ok_or(Error::WrongResidual)
}

pub(crate) fn record_array(
    estimate: &NDArray,
    truth: &NDArray,
    form: Form,
    backend: &dyn Backend,
) -> Result<Kept> {
    if estimate.dtype() != truth.dtype() || estimate.shape() != truth.shape() {
        return Ok(vec![whole(), truth.clone()]);
    }
    if truth.dtype() == DType::Str {
        let differs = evaluate(&[estimate, truth], backend, |formula, terms| {
            Ok(formula.zip_strs(terms[0], terms[1], |a, b| a != b)?)
        })?;
        let misses = Mask::from(&*differs.values()?);
        let gaps = positions::to_gaps(misses.marked());
        return Ok(if gaps.is_empty() {
            Vec::new()
        } else {
            vec![gaps, misses.select(&truth.clone().flatten()?, backend)?]
        });
    }
    if form == Form::Plain {
        return plain::record(estimate, truth);
    }
    let mut formula = Formula::default();
    let terms = [formula.input(truth.dtype()), formula.input(truth.dtype())];
    let record =
        |chunk: &mut Chunk<'_, '_>| Ok::<_, Error>(Recorder::record(chunk, &[terms])?.swap_remove(0));
    Ok(from_chunks(formula.run_with(&[estimate, truth], backend, &record)?.1))
}

/// The corrections of an array, from the codes of each of its chunks.
pub(crate) fn from_chunks(chunks: impl IntoIterator<Item = Vec<u8>> + AsRef<[Vec<u8>]>) -> Kept {
    if chunks.as_ref().iter().all(Vec::is_empty) {
        return Vec::new();
    }
    chunks.into_iter().map(|codes| NDArray::from_vec::<i8>(bytemuck::cast_vec(codes))).collect()
}

/// Whether a [`Corrector`] reads these corrections of `len` elements.
pub(crate) fn are_packed(corrections: &[NDArray], len: usize) -> bool {
    corrections.is_empty()
        || (corrections.len() == len.div_ceil(CHUNK)
            && corrections.iter().all(|codes| codes.dtype() == DType::I8))
}

pub(crate) fn apply_array(
    estimate: NDArray,
    corrections: &[NDArray],
    backend: &dyn Backend,
) -> Result<NDArray> {
    match (corrections, estimate.dtype()) {
        ([], dtype) if !dtype.is_float() => Ok(estimate),
        ([mark, truth], _) if *mark == whole() => Ok(truth.clone()),
        ([gaps, strings], DType::Str) => {
            let misses = positions::mask_from_gaps(gaps, estimate.len())?;
            Ok(misses.overwrite(strings, &estimate.clone().flatten()?, backend)?.reshape(estimate.shape())?)
        }
        (_, DType::Bool) => {
            Ok(apply_array(estimate.cast(DType::U8)?, corrections, backend)?.cast(DType::Bool)?)
        }
        _ if !are_packed(corrections, estimate.len()) => plain::apply(estimate, corrections),
        (_, dtype) => {
            let mut formula = Formula::default();
            let input = formula.input(dtype);
            let output = formula.output(input);
            let (mut outputs, _) = formula
                .run_with(&[&estimate], backend, &|chunk| Corrector::correct(chunk, output, corrections))?;
            Ok(outputs.swap_remove(0))
        }
    }
}

/// The differences alone, as the bits of an array of `dtype` and `shape`.
pub(crate) fn differences(
    corrections: &[NDArray],
    dtype: DType,
    shape: &[usize],
    backend: &dyn Backend,
) -> Result<NDArray> {
    let zeros = NDArray::zeros(dtype, &[], Order::C)?.broadcast_to(shape)?;
    apply_array(zeros, corrections, backend)
}

/// Every NaN in an estimate counts as the same one, since CPUs differ in which NaN an operation gives.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Nans {
    /// The bits that are not the sign. A type that has no NaN has none.
    pub magnitude: i64,
    pub infinity: i64,
    pub usual: i64,
}

impl Nans {
    pub const fn of(dtype: DType) -> Self {
        let (infinity, quiet): (i64, i64) = match dtype {
            DType::F16 => (0x7c00, 1 << 9),
            DType::BF16 => (0x7f80, 1 << 6),
            DType::F32 => (0x7f80_0000, 1 << 22),
            DType::F64 => (0x7ff << 52, 1 << 51),
            _ => return Self { magnitude: 0, infinity: 0, usual: 0 },
        };
        Self { magnitude: infinity | (2 * quiet - 1), infinity, usual: infinity | quiet }
    }

    #[inline(always)]
    pub fn settle<W: codes::Word>(self, word: W) -> W {
        if word & W::wrap(self.magnitude) > W::wrap(self.infinity) { W::wrap(self.usual) } else { word }
    }
}
