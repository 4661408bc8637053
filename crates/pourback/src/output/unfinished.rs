//! The hidden files and folders that this process is writing, so that one which is told to stop can remove them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

fn paths() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every output that is not yet in its place, for a process that is about to end, as on Ctrl-C.
///
/// From then on, a job that tries to start or finish an output waits for ever.
pub fn discard_unfinished() {
    let paths = paths();
    for path in paths.iter() {
        // There is no one left to tell of a failure.
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    std::mem::forget(paths);
}

/// Runs a step that must not overlap with [`discard_unfinished`], nor come after it.
pub(super) fn unless_discarded<T>(step: impl FnOnce() -> T) -> T {
    let _paths = paths();
    step()
}

/// A temporary file or folder, which is listed until this is dropped.
pub(super) struct Unfinished<T> {
    pub temporary: T,
    _listing: Listing,
}

impl<T: AsRef<Path>> Unfinished<T> {
    pub fn create(create: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        let (mut paths, temporary) = (paths(), create()?);
        paths.insert(temporary.as_ref().into());
        Ok(Self { _listing: Listing(temporary.as_ref().into()), temporary })
    }
}

struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        paths().remove(&self.0);
    }
}
