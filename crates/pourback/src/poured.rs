//! A poured table, whether it is one folder or many shards.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use pourback_core::Backend;

use crate::records::write_records;
use crate::shards::{self, Manifest};
use crate::{
    DecodeOptions, Decoded, Destination, Error, ErrorKind, Fit, Folder, Origin, Progress, PumpOptions,
    Report, Result, Rows, Shard, fit,
};

/// One poured [`Folder`], or the shards that a [`ShardedPour`](crate::ShardedPour) wrote, whose rows are numbered throughout.
#[derive(Debug)]
pub struct PouredTable {
    first: Folder,
    /// The folder that holds the shards, and their list.
    shards: Option<(PathBuf, Manifest)>,
}

impl From<Folder> for PouredTable {
    fn from(first: Folder) -> Self {
        Self { first, shards: None }
    }
}

/// The folders of a table, each of which is opened when it is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Folders<'a> {
    pub first: &'a Folder,
    shards: Option<&'a (PathBuf, Manifest)>,
}

impl<'a> Folders<'a> {
    pub fn only(first: &'a Folder) -> Self {
        Self { first, shards: None }
    }

    pub fn rows(self) -> u64 {
        self.shards.map_or(self.first.rows(), |(_, manifest)| manifest.rows)
    }

    /// The shards after the first, each with a way to open it.
    pub fn later(self) -> impl Iterator<Item = (&'a Shard, impl FnOnce() -> Result<Folder>)> {
        let all = self
            .shards
            .into_iter()
            .flat_map(|(path, manifest)| manifest.shards.iter().map(move |shard| (path, shard)));
        all.skip(1).map(move |(path, shard)| (shard, move || shard.open(path, &self.first.fit)))
    }
}

impl PouredTable {
    /// Opens a folder that has a table, or shards and their `manifest.json`.
    pub fn open(path: &Path) -> Result<Self> {
        let error = match Folder::open(path) {
            Ok(folder) => return Ok(folder.into()),
            Err(error) => error,
        };
        let ErrorKind::Sharded = error.kind() else { return Err(error) };
        let (manifest, fit) = Manifest::open(path)?;
        Ok(Self { first: manifest.shards[0].open(path, &fit.into())?, shards: Some((path.into(), manifest)) })
    }

    fn folders(&self) -> Folders<'_> {
        Folders { first: &self.first, shards: self.shards.as_ref() }
    }

    /// The number of records.
    pub fn rows(&self) -> u64 {
        self.folders().rows()
    }

    /// The fit of all its rows.
    pub fn fit(&self) -> &std::sync::Arc<Fit> {
        &self.first.fit
    }

    /// Its shards, of which a plain folder has none.
    pub fn shards(&self) -> &[Shard] {
        self.shards.as_ref().map_or(&[], |(_, manifest)| &manifest.shards)
    }

    /// Its only folder. Shards are an error.
    pub fn folder(&self) -> Result<&Folder> {
        self.shards
            .as_ref()
            .map_or(Ok(&self.first), |(path, _)| Err(Error::from(ErrorKind::Sharded).at(path)))
    }

    /// The [names of the files](Folder::file_names) of the shard with this index. A plain folder is the first.
    pub fn file_names(&self, shard: usize) -> Result<Vec<String>> {
        let Some(later) = shard.checked_sub(1) else { return self.first.file_names() };
        let (_, open) = self
            .folders()
            .later()
            .nth(later)
            .ok_or_else(|| Error::usage(format!("there is no shard {shard}")))?;
        open()?.file_names()
    }

    /// What kind of table was poured, or its first shard.
    pub fn origin(&self) -> Origin<'_> {
        Origin::of(self.first.manifest.description.typed.as_ref())
    }

    /// The path of each file that it may have.
    pub fn files(&self) -> Vec<PathBuf> {
        let Some((path, manifest)) = &self.shards else {
            return self.first.path().into_iter().flat_map(Folder::files).collect();
        };
        let of_shards = manifest
            .shards
            .iter()
            .flat_map(|shard| Folder::files(&path.join(&shard.folder)).collect::<Vec<_>>());
        of_shards.chain([shards::FILE_NAME, fit::FILE_NAME].map(|name| path.join(name))).collect()
    }

    /// Its rows, sizes and columns. Those of shards are summed, and have no histograms.
    pub fn report(&self) -> Result<Report> {
        let mut total = self.first.report();
        let places: HashMap<_, _> = self
            .first
            .mapping
            .fitted
            .iter()
            .enumerate()
            .filter_map(|(place, fitted)| Some(((*fitted)?, place)))
            .collect();
        for (_, open) in self.folders().later() {
            let folder = open()?;
            let own = folder.report();
            total.rows += own.rows;
            total.source_bytes += own.source_bytes;
            total.residual_bytes += own.residual_bytes;
            for (column, fitted) in own.columns.iter().zip(&folder.mapping.fitted) {
                let Some(&place) = fitted.and_then(|fitted| places.get(&fitted)) else { continue };
                total.columns[place].missing += column.missing;
                total.columns[place].unseen += column.unseen;
            }
        }
        if self.shards().len() > 1 {
            total.columns.iter_mut().for_each(|column| (column.histogram, column.drift) = (Vec::new(), None));
        }
        Ok(total)
    }

    /// As [`Folder::verify`], for each folder. Shards have no one `original`.
    pub fn verify(&self, original: Option<&Path>, progress: &Progress, backend: &dyn Backend) -> Result<()> {
        match original {
            Some(_) => self.folder()?.verify(original, progress, backend),
            None => {
                self.first.verify(None, progress, backend)?;
                self.folders().later().try_for_each(|(_, open)| open()?.verify(None, progress, backend))
            }
        }
    }

    /// As [`Folder::pump_with`]. Shards give one table: the header of the first, and then the records as they were written.
    pub fn pump(&self, options: &PumpOptions, out: Destination<'_>, backend: &dyn Backend) -> Result<()> {
        write_records(self.folders(), options, None, out, None, backend).map(drop)
    }

    /// As [`Folder::decode`].
    pub fn decode(
        &self,
        options: &DecodeOptions,
        rows: Rows,
        out: Destination<'_>,
        marks: Option<&mut (dyn Write + Send)>,
        backend: &dyn Backend,
    ) -> Result<Decoded> {
        write_records(self.folders(), &options.to_pump(rows), Some(options), out, marks, backend)
    }
}
