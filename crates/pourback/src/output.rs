//! Output that appears whole or not at all: it is written beside its place, and then renamed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::At;
use crate::{Error, ErrorKind, Result, folder};

pub(crate) const STAGING_PREFIX: &str = ".pourback-";

/// Creates the file at `path` with what `write` puts in it, or leaves no trace.
///
/// An existing file is replaced only with `force`, and never if it is one of `inputs`. The new one is then
/// flushed to disk first. A device or a pipe is simply written to.
pub fn write_file<T>(
    path: &Path,
    force: bool,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut File) -> Result<T>,
) -> Result<T> {
    let write = |file: &mut File| {
        write(file)
            .map_err(|error| if let ErrorKind::Write(_) = error.kind() { error.at(path) } else { error })
    };
    if is_stream(path) {
        return write(&mut File::options().append(true).open(path).at(path)?);
    }
    let (old, (parent, target)) = (fs::metadata(path).ok(), locate(path).at(path)?);
    if old.is_some() && inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
        return Err(ErrorKind::IsInput).at(path);
    }
    if old.is_some() && !force {
        return Err(ErrorKind::Exists).at(path);
    }
    let create = |path: &Path| File::create_new(path);
    let mut staged = tempfile::Builder::new().prefix(STAGING_PREFIX).make_in(&parent, create).at(path)?;
    if let Some(old) = &old {
        staged.as_file().set_permissions(old.permissions()).at(path)?;
    }
    let result = write(staged.as_file_mut())?;
    if old.is_some() {
        staged.as_file().sync_all().at(path)?;
        staged.persist(&target).map_err(|failure| failure.error).at(path)?;
    } else {
        staged.persist_noclobber(&target).map_err(|failure| failure.error).at(path)?;
    }
    Ok(result)
}

/// Whether `path` is something that can only be written to, and not replaced.
pub(crate) fn is_stream(path: &Path) -> bool {
    // These name an open stream, even if that is redirected to a file.
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|old| !old.is_file())
}

/// A folder that is being written. Dropping it removes it.
pub(crate) struct StagedFolder {
    /// Holds `new`, and for a moment the folder that it replaces.
    staging: TempDir,
    new: PathBuf,
    parent: PathBuf,
    target: PathBuf,
    force: bool,
}

impl StagedFolder {
    /// Fails at once if the folder could not be put in place later.
    pub fn create(path: &Path, force: bool) -> Result<Self> {
        let (parent, target) = locate(path)?;
        must_replace(&target, force)?;
        if std::env::current_dir().is_ok_and(|here| here == target) {
            // The shell would be left in a folder that no longer exists.
            return Err(Error::usage(
                "the output replaces the whole folder, so it cannot be the current one",
            ));
        }
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(&parent)?;
        let new = staging.path().join("new");
        fs::create_dir(&new)?;
        if let Ok(old) = fs::metadata(&target) {
            fs::set_permissions(&new, old.permissions())?;
        }
        Ok(Self { staging, new, parent, target, force })
    }

    pub fn create_file(&self, name: &str) -> io::Result<File> {
        File::create_new(self.new.join(name))
    }

    /// A file without a name, on the same disk as the output.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.staging.path())
    }

    pub fn commit(self) -> Result<()> {
        // A rename never replaces a folder that has something in it, so of two racing pours one fails.
        if !must_replace(&self.target, self.force)? {
            return Ok(fs::rename(&self.new, &self.target)?);
        }
        for entry in fs::read_dir(&self.new)? {
            flush(&entry?.path())?;
        }
        flush(&self.new)?;
        let old = self.staging.path().join("old");
        fs::rename(&self.target, &old)?;
        if let Err(error) = fs::rename(&self.new, &self.target) {
            if fs::rename(&old, &self.target).is_err() {
                // The old folder must outlive the failure, even if not in its place.
                let _ = self.staging.keep();
            }
            return Err(error.into());
        }
        Ok(flush(&self.parent)?)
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

/// The folder that holds `path`, which is created if need be, and `path` itself with links followed.
fn locate(path: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let parent = target.parent().unwrap_or(&target).to_owned();
    fs::create_dir_all(&parent)?;
    Ok((parent, target))
}

/// Waits until a folder's files, its names and its own name are on disk.
pub(crate) fn flush_folder(path: &Path, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let folder = path.canonicalize().at(path)?;
    files
        .into_iter()
        .chain(folder.ancestors().take(2).map(Path::to_owned))
        .try_for_each(|path| flush(&path).at(&path))
}

/// Waits until a file, or a folder's list of names, is on disk.
fn flush(path: &Path) -> io::Result<()> {
    // Windows flushes only what is open for writing, and no folders.
    if cfg!(windows) && path.is_dir() {
        return Ok(());
    }
    File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()
}
