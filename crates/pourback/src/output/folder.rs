//! A folder that is written under a hidden name, and then put in its place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::unfinished::{self, Unfinished};
use super::{STAGING_PREFIX, flush, locate};
use crate::stamps::Stamps;
use crate::{Error, ErrorKind, Result, folder};

/// A folder that is being written. Dropping it removes it.
pub(crate) struct StagedFolder {
    /// Holds `new`, and for a moment the folder that it replaces.
    staging: Unfinished<TempDir>,
    new: PathBuf,
    parent: PathBuf,
    target: PathBuf,
    force: bool,
    inputs: Stamps,
}

impl StagedFolder {
    /// Fails at once if the folder could not be put in place later. It never is if one of its `inputs` changes.
    pub fn create(path: &Path, force: bool, inputs: Stamps) -> Result<Self> {
        let (parent, target) = locate(path)?;
        must_replace(&target, force)?;
        if std::env::current_dir().is_ok_and(|here| here == target) {
            // The shell would be left in a folder that no longer exists.
            return Err(Error::usage(
                "the output replaces the whole folder, so it cannot be the current one",
            ));
        }
        let staging =
            Unfinished::create(|| tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(&parent))?;
        let new = staging.temporary.path().join("new");
        fs::create_dir(&new)?;
        if let Ok(old) = fs::metadata(&target) {
            fs::set_permissions(&new, old.permissions())?;
        }
        Ok(Self { staging, new, parent, target, force, inputs })
    }

    pub fn create_file(&self, name: &str) -> io::Result<File> {
        unfinished::unless_discarded(|| File::create_new(self.new.join(name)))
    }

    /// A file without a name, on the same disk as the output.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.staging.temporary)
    }

    pub fn commit(mut self) -> Result<()> {
        self.inputs.check()?;
        // A rename never replaces a folder that has something in it, so of two racing pours one fails.
        if !must_replace(&self.target, self.force)? {
            return Ok(unfinished::unless_discarded(|| fs::rename(&self.new, &self.target))?);
        }
        for entry in fs::read_dir(&self.new)? {
            flush(&entry?.path())?;
        }
        flush(&self.new)?;
        unfinished::unless_discarded(|| {
            exchange(&self.new, &self.target).or_else(|_| self.replace_in_two_steps())
        })?;
        Ok(flush(&self.parent)?)
    }

    /// Where folders cannot be exchanged. Between the steps neither is in place.
    fn replace_in_two_steps(&mut self) -> io::Result<()> {
        let old = self.staging.temporary.path().join("old");
        fs::rename(&self.target, &old)?;
        fs::rename(&self.new, &self.target).inspect_err(|_| {
            // The old folder must outlive the failure, even if not in its place.
            self.staging.temporary.disable_cleanup(fs::rename(&old, &self.target).is_err());
        })
    }
}

/// Swaps two folders in one step, so that a kill or a crash leaves one of them in each place.
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    cfg_select! {
        any(target_os = "linux", target_vendor = "apple") => {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
        }
        _ => {
            let _ = (one, other);
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}

/// Whether something is in the way that may go. An empty folder is not in the way.
fn must_replace(target: &Path, force: bool) -> Result<bool> {
    if fs::symlink_metadata(target).is_err()
        || fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_none())
    {
        return Ok(false);
    }
    match folder::check_is_ours(target) {
        Ok(()) if !force => Err(ErrorKind::Exists.into()),
        checked => checked.map(|()| true),
    }
}
