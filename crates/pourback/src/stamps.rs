//! Tells whether files were written to while a job read them, which would mix bytes from before and after.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::At;
use crate::input::STANDARD;
use crate::{ErrorKind, Result};

/// A file's length, and when it was last written.
type Stamp = (u64, Option<SystemTime>);

/// Those of some paths that name ordinary files, as they were.
#[derive(Default)]
pub(crate) struct Stamps(Vec<(PathBuf, Stamp)>);

impl Stamps {
    pub fn of<'a, P: AsRef<Path> + ?Sized + 'a>(paths: impl IntoIterator<Item = &'a P>) -> Self {
        let files = paths.into_iter().map(P::as_ref).filter(|&path| path != STANDARD);
        Self(files.filter_map(|path| Some((path.into(), stamp(path)?))).collect())
    }

    /// A file that was only moved or deleted is still read whole.
    pub fn check(&self) -> Result<()> {
        let changed = self.0.iter().find(|(path, before)| stamp(path).is_some_and(|now| now != *before));
        changed.map_or(Ok(()), |(path, _)| Err(ErrorKind::ChangedMeanwhile).at(path))
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().filter(std::fs::Metadata::is_file).map(|about| (about.len(), about.modified().ok()))
}
