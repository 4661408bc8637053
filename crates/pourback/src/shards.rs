//! A table that is poured a file at a time, perhaps on many machines: a fit, a folder for each file, and `manifest.json`.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pourback_core::Backend;
use pourback_io::{Source, checksum};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::output::{self, STAGING_PREFIX};
use crate::store::Store;
use crate::{
    Error, ErrorKind, Fit, Folder, PourOptions, Progress, PumpOptions, Result, Summary, TableFormat, fit,
    folder, residual, write_file,
};

pub(crate) const FILE_NAME: &str = "manifest.json";
const VERSION: u32 = 1;
const PREFIX: &str = "shard-";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    fit_checksum: String,
    pub rows: u64,
    pub shards: Vec<Shard>,
}

/// One file of a sharded table, and the folder that it was poured into.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shard {
    /// The name of its folder.
    pub folder: String,
    /// The name of its file, without the path.
    pub source: String,
    /// The number that its first row has in the whole table.
    pub first_row: u64,
    /// How many rows it has.
    pub rows: u64,
    /// Of the start of its residual, which has the checksum of its first rows.
    checksum: String,
}

fn folder_name(index: usize) -> String {
    format!("{PREFIX}{index:05}")
}

fn index_of(name: &str) -> Option<usize> {
    name.strip_prefix(PREFIX)?.parse().ok().filter(|&index| folder_name(index) == name)
}

fn hex(checksum: u64) -> String {
    format!("{checksum:016x}")
}

fn residual_checksum(folder: &Path) -> Result<String> {
    Ok(hex(checksum(&Source::open(folder.join(residual::FILE_NAME))?.head(1 << 20)?)))
}

/// Why the folder at `path` is not that of one table, if it has shards.
pub(crate) fn objection(path: &Path) -> Option<ErrorKind> {
    match path.join(FILE_NAME).exists() {
        true => Some(ErrorKind::Sharded),
        false => {
            names_in(path).ok()?.iter().any(|name| index_of(name).is_some()).then_some(ErrorKind::Unfinished)
        }
    }
}

fn names_in(path: &Path) -> Result<Vec<String>> {
    fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}

impl Manifest {
    /// Reads that of a folder, and the fit that it belongs to.
    pub fn open(folder: &Path) -> Result<(Self, Fit)> {
        let (path, bad) =
            (folder.join(FILE_NAME), |error: serde_json::Error| ErrorKind::BadManifest(error.to_string()));
        let json: serde_json::Value =
            serde_json::from_slice(&fs::read(&path).at(&path)?).map_err(bad).at(&path)?;
        if let Some(newer) = json["version"].as_u64().filter(|&version| version > VERSION.into()) {
            return Err(pourback_io::Error::NewerFormat(newer as u32)).at(&path);
        }
        let (manifest, fit) = (Self::deserialize(json).map_err(bad).at(&path)?, Fit::open(folder)?);
        let next_row = |row: u64, (index, shard): (usize, &Shard)| {
            row.checked_add(shard.rows)
                .filter(|_| shard.first_row == row && shard.folder == folder_name(index))
        };
        if manifest.shards.is_empty()
            || manifest.shards.iter().enumerate().try_fold(0, next_row) != Some(manifest.rows)
        {
            return Err(residual::damaged("its shards do not follow one another")).at(&path);
        }
        if hex(fit.checksum()?) != manifest.fit_checksum {
            let cause =
                format!("{FILE_NAME} has the checksum of another, so one of them was changed or replaced");
            return Err(ErrorKind::BadFit(cause)).at(&folder.join(fit::FILE_NAME));
        }
        Ok((manifest, fit))
    }
}

impl Shard {
    /// Opens its folder within `parent`, and checks that it is the one that was listed.
    pub fn open(&self, parent: &Path, fit: &Arc<Fit>) -> Result<Folder> {
        let path = parent.join(&self.folder);
        let folder = Folder::in_store(Store::on_disk(&path), Some(fit))?;
        let is_listed = Arc::ptr_eq(&folder.fit, fit)
            && folder.rows() == self.rows
            && residual_checksum(&path)? == self.checksum;
        if is_listed { Ok(folder) } else { Err(ErrorKind::ForeignShard).at(&path) }
    }

    /// Where [`restore`](Self::restore) puts each of some shards, within a folder: under the name of its file, and if
    /// several share a name, in a folder like its own.
    pub fn file_names(shards: &[Self]) -> Vec<PathBuf> {
        let names = Vec::from_iter(
            shards.iter().map(|shard| Path::new(&shard.source).file_name().unwrap_or("table".as_ref())),
        );
        let are_distinct =
            HashSet::<_>::from_iter(names.iter().map(|name| name.to_ascii_lowercase())).len() == names.len();
        let place =
            |(shard, name): (&Self, _)| Path::new(if are_distinct { "" } else { &shard.folder }).join(name);
        shards.iter().zip(names).map(place).collect()
    }

    /// Writes its file to `output`, unless that is there already.
    pub fn restore(
        &self,
        parent: &Path,
        fit: &Arc<Fit>,
        output: &Path,
        force: bool,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<()> {
        let folder = self.open(parent, fit)?;
        if output.is_file() && gives(&folder, output, progress, backend)? {
            return Ok(());
        }
        let options = PumpOptions {
            format: TableFormat::of_path(output),
            progress: progress.clone(),
            ..PumpOptions::default()
        };
        write_file(output, force, &Vec::from_iter(Folder::files(&folder.store.path)), |file| {
            folder.pump_with(&options, file, backend)
        })
    }
}

/// A pour of many files with one fit. One process [begins](Self::begin) and [finishes](Self::finish) it, and any that
/// sees the same folder can [pour](Self::pour) a shard. Each step may be killed, and run again.
#[derive(Debug, Clone)]
pub struct ShardedPour {
    /// The folder that gets the shards.
    pub output: PathBuf,
    /// The fit of them all.
    pub fit: Arc<Fit>,
    /// Whether what was poured from other files or with another fit is replaced.
    pub force: bool,
}

impl ShardedPour {
    /// Checks that the output is free for so many shards, or holds an earlier run of this pour, and writes the fit.
    pub fn begin(&self, shards: usize) -> Result<()> {
        let Self { output, force, .. } = self;
        if shards == 0 {
            return Err(Error::usage("there are no files to pour"));
        }
        fs::create_dir_all(output).at(output)?;
        let (names, fit_path) = (names_in(output).at(output)?, output.join(fit::FILE_NAME));
        let is_ours = |name: &str| {
            [FILE_NAME, fit::FILE_NAME].contains(&name)
                || name.starts_with(STAGING_PREFIX)
                || index_of(name).is_some()
        };
        if let Some(stranger) = names.iter().filter(|name| !is_ours(name)).min() {
            return Err(ErrorKind::NotOurs(Some(stranger.clone()))).at(output);
        }
        if !force && names.iter().filter_map(|name| index_of(name)).any(|index| index >= shards) {
            return Err(ErrorKind::Exists).at(output);
        }
        match fs::read(&fit_path) {
            Ok(old) if old != self.fit.to_json()? && !force => Err(ErrorKind::OtherFit).at(output),
            _ => write_unless_same(&fit_path, self.fit.to_json()?),
        }
    }

    /// Pours `input` as the shard with this index. If that shard is there and gives the file back, nothing is done.
    ///
    /// The `options` say how the file is read.
    pub fn pour(
        &self,
        index: usize,
        input: &Path,
        options: &PourOptions,
        backend: &dyn Backend,
    ) -> Result<Option<Summary>> {
        let path = self.output.join(folder_name(index));
        let is_done = || {
            let own = Folder::in_store(Store::on_disk(&path), Some(&self.fit)).ok();
            let own = own.filter(|folder| Arc::ptr_eq(&folder.fit, &self.fit));
            own.map_or(Ok(false), |folder| gives(&folder, input, &options.progress, backend))
        };
        if is_done()? {
            return Ok(None);
        }
        let (options, was_there) = (
            PourOptions { fit: Some(self.fit.clone()), force: self.force, ..options.clone() },
            path.exists(),
        );
        match crate::pour(input, &path, &options, backend) {
            // A scheduler may start a task again while its first run is alive.
            Err(_) if !was_there && is_done()? => Ok(None),
            poured => poured.map(Some),
        }
    }

    /// Lists the shards of these inputs in `manifest.json`, and removes what killed or earlier runs have left.
    pub fn finish(&self, inputs: &[PathBuf]) -> Result<()> {
        let (mut shards, mut rows, fit_checksum) = (Vec::new(), 0, self.fit.checksum()?);
        for (index, input) in inputs.iter().enumerate() {
            let (folder, source) =
                (folder_name(index), input.file_name().unwrap_or_default().to_string_lossy().into());
            let path = self.output.join(&folder);
            let (own, _) = folder::open_residual(&Store::on_disk(&path))?;
            if own.fit_checksum != fit_checksum {
                return Err(ErrorKind::OtherFit).at(&path);
            }
            shards.push(Shard {
                folder,
                source,
                first_row: rows,
                rows: own.rows,
                checksum: residual_checksum(&path)?,
            });
            rows += own.rows;
        }
        let manifest = Manifest { version: VERSION, fit_checksum: hex(fit_checksum), rows, shards };
        let json = pourback_ops::json::to_string(&manifest, 2).map_err(pourback_ops::Error::from)?;
        let own_files = [FILE_NAME, fit::FILE_NAME].map(|name| self.output.join(name));
        write_unless_same(&own_files[0], json.as_bytes())?;
        output::flush_folder(&self.output, own_files)?;
        for name in names_in(&self.output).at(&self.output)? {
            let path = self.output.join(&name);
            let is_surplus = self.force && index_of(&name).is_some_and(|index| index >= inputs.len());
            if name.starts_with(STAGING_PREFIX) || (is_surplus && folder::check_is_ours(&path).is_ok()) {
                // A worker that was given up for dead may still be writing there, and then cleans up itself.
                let _ = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            }
        }
        Ok(())
    }
}

/// Whether a folder gives this file back.
fn gives(folder: &Folder, file: &Path, progress: &Progress, backend: &dyn Backend) -> Result<bool> {
    match folder.verify(Some(file), progress, backend) {
        Err(error) if matches!(error.kind(), ErrorKind::Interrupted) => Err(error),
        verified => Ok(verified.is_ok()),
    }
}

fn write_unless_same(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    write_file(path, true, &[], |file| Ok(file.write_all(bytes).map_err(ErrorKind::Write)?))
}
