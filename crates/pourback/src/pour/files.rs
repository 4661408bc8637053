//! The files of a table's folder, while they are written.

use std::fs::File;
use std::io::Write;

use pourback_core::DType;
use pourback_io::npy;

use super::PourOptions;
use super::split::FILE_NAMES;
use crate::corpus::TensorFile;
use crate::mapping::Mapping;
use crate::output::StagedFolder;
use crate::residual::{self, Manifest};
use crate::{Error, Result, fit};

/// The open files of a folder.
pub(super) struct Files<'a> {
    folder: &'a StagedFolder,
    pub tensors: Vec<npy::Appender<File>>,
    pub parts: [Option<npy::Appender<File>>; 3],
    pub texts: Vec<[TensorFile; 2]>,
    pub blocks: residual::Writer,
}

impl<'a> Files<'a> {
    pub fn create(folder: &'a StagedFolder, mapping: &Mapping, options: &PourOptions) -> Result<Self> {
        let (placement, mut parts) = (&mapping.placement, [None, None, None]);
        let start = |name, dtype, width: Option<usize>| {
            Ok::<_, Error>(npy::Appender::new(folder.create_file(name)?, dtype, width.as_slice())?)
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
