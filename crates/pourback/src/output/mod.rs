//! Output that appears whole or not at all: it is written beside its place, and then renamed.

mod folder;
mod unfinished;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

pub(crate) use self::folder::StagedFolder;
use self::unfinished::Unfinished;
pub use self::unfinished::discard_unfinished;
use crate::error::At;
use crate::input::STANDARD;
use crate::stamps::Stamps;
use crate::{ErrorKind, Result};

pub(crate) const STAGING_PREFIX: &str = ".pourback-";

/// Creates the file at `path` with what `write` puts in it, or leaves no trace.
///
/// An existing file is replaced only with `force`, and never if it is one of `inputs`. The new one is then
/// flushed to disk first. It is an error if an input changes meanwhile. A device or a pipe is simply written to.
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
    if old.is_some() && inputs.iter().any(|input| is_read_from(input, &target)) {
        return Err(ErrorKind::IsInput).at(path);
    }
    if old.is_some() && !force {
        return Err(ErrorKind::Exists).at(path);
    }
    let create =
        || tempfile::Builder::new().prefix(STAGING_PREFIX).make_in(&parent, |path| File::create_new(path));
    let (stamps, mut staged) = (Stamps::of(inputs), Unfinished::create(create).at(path)?);
    if let Some(old) = &old {
        staged.temporary.as_file().set_permissions(old.permissions()).at(path)?;
    }
    let result = write(staged.temporary.as_file_mut())?;
    stamps.check()?;
    let persisted = if old.is_some() {
        staged.temporary.as_file().sync_all().at(path)?;
        staged.temporary.persist(&target)
    } else {
        staged.temporary.persist_noclobber(&target)
    };
    persisted.map_err(|failure| failure.error).at(path)?;
    Ok(result)
}

/// Whether reading `input` reads the file at the canonical path `target`.
fn is_read_from(input: &Path, target: &Path) -> bool {
    match input == STANDARD {
        true => Handle::stdin().is_ok_and(|stdin| Handle::from_path(target).is_ok_and(|file| file == stdin)),
        false => input.canonicalize().is_ok_and(|input| input == target),
    }
}

/// Whether `path` is something that can only be written to, and not replaced.
pub(crate) fn is_stream(path: &Path) -> bool {
    // These name an open stream, even if that is redirected to a file.
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|old| !old.is_file())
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
