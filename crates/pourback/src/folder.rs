//! A poured folder.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pourback_core::{Backend, NDArray};
use pourback_io::{SourceReader, checksum, container, npy};

use crate::corpus::columns::{TextFiles, Tokenized};
use crate::error::At;
use crate::fit::CsvStyle;
use crate::mapping::Mapping;
use crate::output::StagedFolder;
use crate::pour::SPLIT_FILES;
use crate::residual::{self, Manifest};
use crate::stamps::Stamps;
use crate::store::Store;
use crate::tensors::NpyFile;
use crate::{ErrorKind, Fit, Progress, Report, Result, RunFolder, Tensor, TextFolder, fit, shards};

/// A poured folder whose fit and residual belong together. Its tensors are checked as they are read.
#[derive(Debug)]
pub struct Folder {
    pub(crate) store: Store,
    pub(crate) fit: Arc<Fit>,
    pub(crate) manifest: Manifest,
    pub(crate) mapping: Mapping,
    residual_bytes: u64,
}

impl Folder {
    /// Reads the fit and the start of the residual.
    pub fn open(path: &Path) -> Result<Self> {
        std::fs::metadata(path).at(path)?;
        if !path.join(residual::FILE_NAME).exists() {
            let is_other = !path.join(fit::FILE_NAME).exists();
            shards::objection(path)
                .or(is_other.then_some(ErrorKind::NotAFolder))
                .map_or(Ok(()), Err)
                .at(path)?;
        }
        Self::in_store(Store::on_disk(path), None)
    }

    /// A folder in memory, from what [`to_files`](Self::to_files) gave.
    pub fn from_files(files: Vec<(String, Vec<u8>)>) -> Result<Self> {
        Self::in_store(Store::in_memory(files), None)
    }

    /// The name and the bytes of each of its files.
    pub fn to_files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        self.file_names()?.into_iter().map(|name| self.store.read(&name).map(|bytes| (name, bytes))).collect()
    }

    /// If it has the `known` fit, that is shared and not parsed again.
    pub(crate) fn in_store(store: Store, known: Option<&Arc<Fit>>) -> Result<Self> {
        let (fit_path, residual_path) =
            (store.path.join(fit::FILE_NAME), store.path.join(residual::FILE_NAME));
        let ((manifest, _), json) = (open_residual(&store)?, store.read(fit::FILE_NAME)?);
        if checksum(&json) != manifest.fit_checksum {
            return Err(ErrorKind::Foreign("fit")).at(&fit_path);
        }
        let fit = match known.filter(|known| known.to_json().is_ok_and(|own| own == json)) {
            Some(known) => known.clone(),
            None => Fit::from_json(json).at(&fit_path)?.into(),
        };
        let (residual_bytes, description) = (store.open(residual::FILE_NAME)?.len(), &manifest.description);
        let served = description.served.as_ref().map(|served| &served.columns[..]);
        let mapping = Mapping::new(&fit, served, description.typed.as_ref()).at(&residual_path)?;
        let mapping = Mapping { tokenized: description.tokenized.clone(), ..mapping };
        Ok(Self { store, fit, manifest, mapping, residual_bytes })
    }

    /// The number of records.
    pub fn rows(&self) -> u64 {
        self.manifest.rows
    }

    pub(crate) fn csv(&self) -> &CsvStyle {
        self.manifest.description.served.as_ref().map_or(&self.fit.csv, |served| &served.csv)
    }

    /// What was learned about the table.
    pub fn fit(&self) -> &Fit {
        &self.fit
    }

    /// The folder's rows, sizes and columns.
    pub fn report(&self) -> Report {
        Report::new(&self.fit, &self.mapping, &self.manifest, self.residual_bytes)
    }

    /// Opens the tensors, and checks that they have the dtypes and the shapes that were poured.
    pub(crate) fn open_tensors(&self) -> Result<Vec<(Tensor, NpyFile)>> {
        let placement = &self.mapping.placement;
        let open = |tensor: Tensor| {
            let shape = Vec::from_iter(
                [self.manifest.rows as usize].into_iter().chain(placement.stored_width(tensor)),
            );
            Ok((
                tensor,
                NpyFile::open_poured(
                    &self.store,
                    tensor.file_name(),
                    placement.dtypes[tensor as usize],
                    &shape,
                )?,
            ))
        };
        placement.tensors().map(open).collect()
    }

    pub(crate) fn open_texts(&self) -> Result<Option<TextFiles>> {
        self.mapping.tokenized.as_ref().map(|tokenized| tokenized.open(&self.store, self.rows())).transpose()
    }

    /// The path of each file that a poured folder at `path` may have.
    pub fn files(path: &Path) -> impl Iterator<Item = PathBuf> {
        let manifest = open_residual(&Store::on_disk(path)).ok().map(|(manifest, _)| manifest);
        let tokenized = manifest.and_then(|manifest| manifest.description.tokenized);
        let usual = Tensor::ALL
            .into_iter()
            .map(Tensor::file_name)
            .chain(SPLIT_FILES)
            .chain([fit::FILE_NAME, residual::FILE_NAME]);
        let texts = Vec::from_iter(tokenized.iter().flat_map(Tokenized::file_names));
        usual.map(String::from).chain(texts).map(|name| path.join(name))
    }

    /// Its folder, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.store.is_on_disk().then_some(&self.store.path)
    }

    /// The name of each of its files, once its tensors are known to have the dtypes and the shapes that were poured.
    pub fn file_names(&self) -> Result<Vec<String>> {
        self.open_texts()?;
        self.open_tensors()?;
        Ok(self.poured_names().collect())
    }

    fn poured_names(&self) -> impl Iterator<Item = String> {
        let tensors = self.mapping.placement.tensors().map(Tensor::file_name);
        let usual =
            tensors.chain(self.parts().map(|(name, ..)| name)).chain([fit::FILE_NAME, residual::FILE_NAME]);
        usual.map(String::from).chain(self.mapping.tokenized.iter().flat_map(Tokenized::file_names))
    }

    /// The array of one of its `.npy` files. Numbers in memory are shared, and not copied.
    pub fn array(&self, file_name: &str, backend: &dyn Backend) -> Result<NDArray> {
        let reader = npy::Reader::new(&self.store.open(file_name)?);
        reader.and_then(|reader| reader.array().load(backend)).at(&self.store.path.join(file_name))
    }

    /// Writes its files to the folder `output`, which appears whole or not at all.
    pub fn save(&self, output: &Path, force: bool, progress: &Progress) -> Result<()> {
        const PIECE: u64 = 8 << 20;
        let staged = StagedFolder::create(output, force, Stamps::default()).at(output)?;
        for name in self.file_names()? {
            let (source, mut file) = (self.store.open(&name)?, staged.create_file(&name).at(output)?);
            for start in (0..source.len()).step_by(PIECE as usize) {
                progress.report("saving", start, Some(source.len()))?;
                file.write_all(&source.bytes(start, PIECE.min(source.len() - start), "the file")?)
                    .at(output)?;
            }
        }
        staged.commit().at(output)
    }
}

pub(crate) type ResidualReader = container::Reader<BufReader<SourceReader>>;

/// The manifest, and a reader at the first block.
pub(crate) fn open_residual(store: &Store) -> Result<(Manifest, ResidualReader)> {
    let path = &store.path.join(residual::FILE_NAME);
    let mut reader = container::Reader::new(store.open(residual::FILE_NAME)?.reader()).at(path)?;
    let frame = reader.read().at(path)?.ok_or_else(|| residual::damaged("it has no manifest"));
    Ok((frame.and_then(Manifest::from_frame).at(path)?, reader))
}

/// Checks that pourback wrote the folder at `path`, and everything in it.
pub(crate) fn check_is_ours(path: &Path) -> Result<()> {
    if !path.is_dir() {
        return Err(ErrorKind::NotOurs(None).into());
    }
    // A user may have added a `target.npy` or a split of their own. Only a damaged folder cannot tell those from its own.
    let of_table = |table: Folder| table.poured_names().map(|name| path.join(name)).collect();
    let ours = RunFolder::open(path).ok().map(|run| run.files()).or_else(|| TextFolder::files_at(path));
    let ours = ours.or_else(|| Folder::open(path).ok().map(of_table));
    let (mut strangers, ours) = (Vec::new(), ours.unwrap_or_else(|| Folder::files(path).collect()));
    for entry in std::fs::read_dir(path)? {
        let entry = entry?;
        if !entry.file_type()?.is_file() || !ours.contains(&entry.path()) {
            strangers.push(entry.file_name());
        }
    }
    if let Some(first) = strangers.iter().min() {
        return Err(ErrorKind::NotOurs(Some(first.to_string_lossy().into())).into());
    }
    let signed =
        File::open(path.join(residual::FILE_NAME)).is_ok_and(|file| container::Reader::new(file).is_ok());
    if signed { Ok(()) } else { Err(ErrorKind::NotOurs(None).into()) }
}
