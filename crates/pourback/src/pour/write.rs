//! The pass that runs the fitted graphs and writes the folder.

use std::io::{BufWriter, Write};

use pourback_core::{Backend, DType, NDArray};
use pourback_io::container::{self, Frame};
use pourback_io::{checksum, npy};
use pourback_ops::fit::{Column, Reading};

use super::spill::{BlockUnpacker, Spill};
use crate::output::StagedFolder;
use crate::residual::{self, Block, Manifest};
use crate::tensors::PerTensor;
use crate::{Fit, Result, Tensor, fit};

pub(super) struct Written {
    pub residual_bytes: u64,
    /// For each column, how many values are at the end of the tensor's range.
    pub saturated: Vec<u64>,
}

struct PouredBlock {
    /// The rows of each tensor that has columns.
    tensors: Vec<NDArray>,
    residual: Frame,
    saturated: Vec<(usize, u64)>,
}

pub(super) fn folder(
    staged: &StagedFolder,
    fit: &Fit,
    fit_json: &[u8],
    manifest: &Manifest,
    readings: &[Reading],
    spill: &Spill,
    backend: &dyn Backend,
) -> Result<Written> {
    staged.create_file(fit::FILE_NAME)?.write_all(fit_json)?;
    let mut residual = container::Writer::new(BufWriter::new(staged.create_file(residual::FILE_NAME)?))?;
    residual.write(&manifest.to_frame()?)?;
    let start = |tensor: Tensor| {
        let shape = [manifest.rows as usize, fit.placement.widths[tensor as usize]];
        Ok(npy::Writer::new(staged.create_file(tensor.file_name())?, tensor.dtype(fit.dtype), &shape)?)
    };
    let mut tensors = fit.placement.tensors().map(start).collect::<Result<Vec<_>>>()?;

    let mut saturated = vec![0; readings.len()];
    let write = |block: PouredBlock| {
        block.saturated.into_iter().for_each(|(column, count)| saturated[column] += count);
        tensors.iter_mut().zip(&block.tensors).try_for_each(|(file, rows)| file.write(rows))?;
        Ok(residual.write(&block.residual)?)
    };
    spill.pass(backend, |block| pour_block(block, fit, readings), write)?;
    tensors.into_iter().try_for_each(|file| file.finish().map(drop))?;
    Ok(Written { residual_bytes: residual.finish()?.get_ref().metadata()?.len(), saturated })
}

fn pour_block(mut spilled: BlockUnpacker<'_>, fit: &Fit, readings: &[Reading]) -> Result<PouredBlock> {
    let mut vectors = PerTensor::<Vec<NDArray>>::default();
    let (mut columns, mut saturated) = (Vec::with_capacity(readings.len()), Vec::new());
    for (index, (column, &reading)) in fit.columns.iter().zip(readings).enumerate() {
        let poured = spilled.column()?.reread(reading)?.pour(&column.graph)?;
        for (&(tensor, _), tap) in fit.placement.taps[index].iter().zip(poured.taps) {
            let vector = tap.into_array()?;
            saturated.extend(count_saturated(column, &vector)?.map(|count| (index, count)));
            vectors[tensor as usize].push(vector);
        }
        columns.push(poured.residual);
    }
    let stack = |tensor: Tensor| NDArray::from_columns(&vectors[tensor as usize]);
    let tensors = fit.placement.tensors().map(stack).collect::<Result<Vec<_>, _>>()?;
    let tensor_checksums =
        tensors.iter().map(|rows| Ok(checksum(&rows.to_bytes()?))).collect::<Result<_>>()?;
    let (layout, text_checksum) = spilled.finish()?;
    let residual = Block { text_checksum, tensor_checksums, layout, columns }.into_frame()?;
    Ok(PouredBlock { tensors, residual, saturated })
}

/// `None` if the column's whole range fits the tensor's type.
fn count_saturated(column: &Column, values: &NDArray) -> Result<Option<u64>> {
    match values.dtype().max_finite().zip(column.range) {
        Some((limit, [min, max])) if min < -limit || max > limit => Ok(Some(
            values.cast(DType::F64)?.values::<f64>()?.iter().filter(|value| value.abs() == limit).count()
                as u64,
        )),
        _ => Ok(None),
    }
}
