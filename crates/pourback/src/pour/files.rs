//! The files of a table's folder, while they are written.

use std::io::Write;

use pourback_core::DType;
use pourback_io::npy;

use super::PourOptions;
use super::parts::FILE_NAMES;
use crate::corpus::TensorFile;
use crate::mapping::Mapping;
use crate::residual::{self, Manifest};
use crate::store::{NewFile, Staged};
use crate::{Error, Result, fit};

/// The open files of a folder.
pub(super) struct Files<'a> {
    folder: &'a Staged,
    pub tensors: Vec<npy::Appender<NewFile>>,
    pub parts: [Option<npy::Appender<NewFile>>; 3],
    pub texts: Vec<[TensorFile; 2]>,
    pub blocks: residual::Writer,
}

impl<'a> Files<'a> {
    /// The number of `rows` is only a hint.
    pub fn create(
        folder: &'a Staged,
        mapping: &Mapping,
        options: &PourOptions,
        rows: Option<u64>,
    ) -> Result<Self> {
        let (placement, mut parts) = (&mapping.placement, [None, None, None]);
        let start = |name, dtype: DType, width: Option<usize>| {
            const HEADER_BYTES: usize = 128;
            let (file, row_bytes) = (folder.create_file(name)?, width.unwrap_or(1) * dtype.width());
            file.reserve((rows.unwrap_or(0) as usize).saturating_mul(row_bytes).saturating_add(HEADER_BYTES));
            Ok::<_, Error>(npy::Appender::new(file, dtype, width.as_slice())?)
        };
        let tensors = placement.tensors().map(|tensor| {
            start(tensor.file_name(), placement.dtypes[tensor as usize], placement.stored_width(tensor))
        });
        for part in
            (0..3).filter(|&part| options.split.as_ref().is_some_and(|split| split.shares[part] > 0.0))
        {
            parts[part] = Some(start(FILE_NAMES[part], DType::I64, None)?);
        }
        let texts = match mapping.tokenized.as_ref().zip(options.tokenizer.as_ref()) {
            Some((tokenized, encoder)) => tokenized.create(folder, encoder.vocabulary())?,
            None => Vec::new(),
        };
        Ok(Self {
            folder,
            tensors: tensors.collect::<Result<_>>()?,
            parts,
            texts,
            blocks: residual::Writer::new(folder)?,
        })
    }

    /// Adds the numbers of ids to the manifest, and gives the size of the residual.
    pub fn finish(self, fit_json: &[u8], manifest: &mut Manifest) -> Result<u64> {
        self.folder.create_file(fit::FILE_NAME)?.write_all(fit_json)?;
        self.tensors
            .into_iter()
            .chain(self.parts.into_iter().flatten())
            .try_for_each(|file| file.finish().map(drop))?;
        let columns = manifest.description.tokenized.iter_mut().flat_map(|tokenized| &mut tokenized.columns);
        for (column, [ids, splits]) in columns.zip(self.texts) {
            column.ids = ids.finish()?;
            splits.finish()?;
        }
        self.blocks.finish(&manifest.to_frame()?, self.folder)
    }
}
