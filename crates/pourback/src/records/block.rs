//! One block of a folder, checked and ready to give its columns.

use std::ops::Range;

use pourback_core::DType;
use pourback_io::csv::Layout;
use pourback_io::{Extras, Series};

use crate::corpus::columns::TextFiles;
use crate::error::At;
use crate::placement::Taps;
use crate::residual::{self, Block, damaged};
use crate::tensors::{Matrices, NpyFile, take_rows};
use crate::{Folder, Result, Tensor};

pub(crate) struct StoredBlock<'a> {
    pub folder: &'a Folder,
    residual: Block,
    /// The rows that are wanted, unless all are.
    picks: Option<&'a [usize]>,
    /// Of the wanted rows, before any whitening.
    pub taps: Taps,
    /// Their numbers as the file has them, if those are whitened.
    pub whitened: Option<pourback_core::NDArray>,
    /// Of all rows, for the columns whose residual needs those.
    all: Taps,
}

impl<'a> StoredBlock<'a> {
    pub fn open(
        folder: &'a Folder,
        files: &[(Tensor, NpyFile)],
        texts: Option<&TextFiles>,
        packed: &[u8],
        rows: Range<u64>,
        picks: Option<&'a [usize]>,
    ) -> Result<Self> {
        let (mapping, residual_path) = (&folder.mapping, || folder.store.path.join(residual::FILE_NAME));
        let range = rows.start as usize..rows.end as usize;
        let mut residual =
            Block::unpack(packed, range.len(), mapping).map_err(|error| error.at(&residual_path()))?;
        let mut matrices = Matrices::default();
        for ((tensor, file), &expected) in files.iter().zip(&residual.tensor_checksums) {
            let matrix =
                file.checked_rows(range.clone(), mapping.placement.dtypes[*tensor as usize], expected)?;
            matrices[*tensor as usize] =
                Some(matrix.reshape(&[range.len(), mapping.placement.widths[*tensor as usize]])?);
        }
        for (place, (column, kept)) in mapping.text_columns().iter().zip(&residual.texts).enumerate() {
            let cells =
                texts.map(|texts| texts.cells(place, range.clone(), kept)).transpose().at(&residual_path())?;
            // The tokens stand in for what the column's graph would have stored.
            if let Some((stored, cells)) = residual
                .columns
                .get_mut(column.index)
                .zip(cells)
                .filter(|_| mapping.dtypes[column.index] == DType::Str)
            {
                *stored = mapping.columns[column.index].graph.pour(cells)?.residual;
            }
        }
        let mut whitened = None;
        if let Some((graph, numbers)) =
            mapping.whiten.as_ref().zip(matrices[Tensor::Numbers as usize].as_mut())
        {
            whitened = Some(picks.map_or(Ok(numbers.clone()), |picks| numbers.take_rows(picks))?);
            *numbers = graph.pump(&*numbers, &residual.whitening).at(&residual_path())?[0].array()?.clone();
        }
        let taps = mapping
            .placement
            .unstack(picks.map_or(Ok(matrices.clone()), |picks| take_rows(&matrices, picks))?)?;
        Ok(Self { folder, residual, picks, taps, whitened, all: Taps::views(matrices) })
    }

    /// How many rows are wanted.
    pub fn rows(&self) -> usize {
        self.picks.map_or(self.residual.rows, <[usize]>::len)
    }

    /// The checksum of its text or of its typed values, if all rows are wanted.
    pub fn checksum(&self) -> Option<u64> {
        self.picks.is_none().then_some(self.residual.checksum)
    }

    /// The layout of the wanted rows of a CSV file.
    pub fn layout(&self) -> Result<Layout> {
        let layout = Layout::from_arrays(self.residual.layout.clone())?;
        Ok(self.picks.map_or(Ok(layout.clone()), |picks| layout.take(picks))?)
    }

    /// The wanted rows of a column, as they were.
    pub fn column(&self, index: usize) -> Result<Series> {
        let mapping = &self.folder.mapping;
        let (column, places, dtype) =
            (&mapping.columns[index], &mapping.placement.taps[index], mapping.dtypes[index]);
        let (residual, pump) = (&self.residual.columns[index], |taps: &Taps, residual| {
            Ok::<_, crate::Error>(column.pump(taps.all(places)?, residual, dtype)?.values()?)
        });
        let values = match self.picks {
            Some(picks) if !column.pumps_any_rows(residual, dtype)? => {
                pump(&self.all, residual)?.take_rows(picks)?
            }
            _ => pump(&self.taps, residual)?,
        };
        let extras = match self.folder.manifest.description.typed {
            Some(_) => Extras::from_arrays(
                self.residual.layout.chunks(2).nth(index).unwrap_or_default(),
                self.picks,
            )?,
            None => Extras::default(),
        };
        if values.len() == self.rows() {
            Ok(Series { values, extras })
        } else {
            Err(damaged("a column has other rows than its block"))
        }
    }
}
