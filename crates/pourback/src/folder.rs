//! A poured folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use pourback_io::{checksum, container};

use crate::corpus::columns::TextFiles;
use crate::error::At;
use crate::fit::CsvStyle;
use crate::mapping::Mapping;
use crate::residual::{self, Manifest};
use crate::tensors::NpyFile;
use crate::{ErrorKind, Fit, Report, Result, RunFolder, Tensor, TextFolder, fit};

/// A poured folder whose fit and residual belong together. Its tensors are checked as they are read.
#[derive(Debug)]
pub struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) fit: Fit,
    pub(crate) manifest: Manifest,
    pub(crate) mapping: Mapping,
    residual_bytes: u64,
}

impl Folder {
    /// Reads the fit and the start of the residual.
    pub fn open(path: &Path) -> Result<Self> {
        let (fit_path, residual_path) = (path.join(fit::FILE_NAME), path.join(residual::FILE_NAME));
        std::fs::metadata(path).at(path)?;
        if !fit_path.exists() && !residual_path.exists() {
            return Err(ErrorKind::NotAFolder).at(path);
        }
        let (manifest, _) = open_residual(&residual_path)?;
        let json = std::fs::read(&fit_path).at(&fit_path)?;
        if checksum(&json) != manifest.fit_checksum {
            return Err(ErrorKind::Foreign("fit")).at(&fit_path);
        }
        let residual_bytes = std::fs::metadata(&residual_path).at(&residual_path)?.len();
        let (fit, description) = (Fit::from_json(&json).at(&fit_path)?, &manifest.description);
        let served = description.served.as_ref().map(|served| &served.columns[..]);
        let mapping = Mapping::new(&fit, served, description.typed.as_ref()).at(&residual_path)?;
        let mapping = Mapping { tokenized: description.tokenized.clone(), ..mapping };
        Ok(Self { path: path.into(), fit, manifest, mapping, residual_bytes })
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
                    &self.path.join(tensor.file_name()),
                    placement.dtypes[tensor as usize],
                    &shape,
                )?,
            ))
        };
        placement.tensors().map(open).collect()
    }

    pub(crate) fn open_texts(&self) -> Result<Option<TextFiles>> {
        self.mapping.tokenized.as_ref().map(|tokenized| tokenized.open(&self.path, self.rows())).transpose()
    }

    /// The path of each file that a poured folder at `path` may have.
    pub fn files(path: &Path) -> impl Iterator<Item = PathBuf> {
        let tensors = Tensor::ALL.into_iter().map(Tensor::file_name);
        let tokenized = open_residual(&path.join(residual::FILE_NAME))
            .ok()
            .and_then(|(manifest, _)| manifest.description.tokenized);
        tensors
            .chain(crate::pour::SPLIT_FILES)
            .chain([fit::FILE_NAME, residual::FILE_NAME])
            .map(|name| path.join(name))
            .chain(tokenized.map_or(Vec::new(), |tokenized| tokenized.files(path).collect()))
    }
}

/// The manifest, and a reader at the first block.
pub(crate) fn open_residual(path: &Path) -> Result<(Manifest, container::Reader<File>)> {
    let mut reader = container::Reader::new(File::open(path).at(path)?).at(path)?;
    let frame = reader.read().at(path)?.ok_or_else(|| residual::damaged("it has no manifest"));
    Ok((frame.and_then(Manifest::from_frame).at(path)?, reader))
}

/// Checks that pourback wrote the folder at `path`, and everything in it.
pub(crate) fn check_is_ours(path: &Path) -> Result<()> {
    if !path.is_dir() {
        return Err(ErrorKind::NotOurs(None).into());
    }
    let ours = RunFolder::open(path).ok().map(|run| run.files()).or_else(|| TextFolder::files(path));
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
