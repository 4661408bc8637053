//! Where the files of a poured folder are: on disk, or in memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pourback_io::Source;

use crate::Result;
use crate::error::At;
use crate::output::StagedFolder;
use crate::stamps::Stamps;

/// What errors call a folder that has no path.
const IN_MEMORY: &str = "(in memory)";

/// The files of a finished folder.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub path: PathBuf,
    in_memory: Option<BTreeMap<String, Source>>,
}

impl Store {
    pub fn on_disk(path: &Path) -> Self {
        Self { path: path.into(), in_memory: None }
    }

    pub fn in_memory(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let files = files.into_iter().map(|(name, bytes)| (name, bytes.into())).collect();
        Self { path: IN_MEMORY.into(), in_memory: Some(files) }
    }

    pub fn is_on_disk(&self) -> bool {
        self.in_memory.is_none()
    }

    pub fn open(&self, name: &str) -> Result<Source> {
        let path = self.path.join(name);
        match &self.in_memory {
            Some(files) => files.get(name).cloned().ok_or(io::Error::from(io::ErrorKind::NotFound)).at(&path),
            None => Ok(Source::open(path)?),
        }
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(self.open(name)?.head(u64::MAX).at(&self.path.join(name))?.into_owned())
    }
}

/// A folder that is being written. Dropping it removes it.
pub(crate) struct Staged {
    pub path: PathBuf,
    place: Place,
}

enum Place {
    Disk(StagedFolder),
    Memory { files: Mutex<Vec<(String, Buffer)>>, inputs: Stamps },
}

impl Staged {
    /// Starts the folder `output`, or without one a folder in memory.
    pub fn create(output: Option<&Path>, force: bool, inputs: Stamps) -> Result<Self> {
        let place = match output {
            Some(path) => Place::Disk(StagedFolder::create(path, force, inputs).at(path)?),
            None => Place::Memory { files: Mutex::default(), inputs },
        };
        Ok(Self { path: output.unwrap_or(IN_MEMORY.as_ref()).into(), place })
    }

    pub fn create_file(&self, name: &str) -> io::Result<NewFile> {
        match &self.place {
            Place::Disk(folder) => folder.create_file(name).map(NewFile::Disk),
            Place::Memory { files, .. } => {
                let buffer = Buffer::default();
                lock(files).push((name.into(), buffer.clone()));
                Ok(NewFile::Memory(buffer))
            }
        }
    }

    /// A file without a name, in the same kind of place.
    pub fn scratch_file(&self) -> io::Result<NewFile> {
        match &self.place {
            Place::Disk(folder) => folder.scratch_file().map(NewFile::Disk),
            Place::Memory { .. } => Ok(NewFile::Memory(Buffer::default())),
        }
    }

    /// Fails if an input has changed.
    pub fn commit(self) -> Result<Store> {
        match self.place {
            Place::Disk(folder) => folder.commit().map(|()| Store::on_disk(&self.path)).at(&self.path),
            Place::Memory { files, inputs } => {
                let take =
                    |(name, buffer): (String, Buffer)| (name, std::mem::take(lock(&buffer.0).get_mut()));
                inputs.check().map(|()| Store::in_memory(lock(&files).drain(..).map(take)))
            }
        }
    }
}

/// A file that is being written.
pub(crate) enum NewFile {
    Disk(File),
    Memory(Buffer),
}

/// Bytes and a position, which clones share as the handles of one file do.
#[derive(Clone, Default)]
pub(crate) struct Buffer(Arc<Mutex<Cursor<Vec<u8>>>>);

impl NewFile {
    /// Spares a file in memory the copies of growing to this size.
    pub fn reserve(&self, bytes: usize) {
        if let Self::Memory(buffer) = self {
            // If there is no room, a later write says so.
            let _ = lock(&buffer.0).get_mut().try_reserve_exact(bytes);
        }
    }

    /// A reader at its first byte.
    pub fn rewound(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match self {
            Self::Disk(file) => {
                (&*file).rewind()?;
                Box::new(file)
            }
            Self::Memory(buffer) => {
                lock(&buffer.0).rewind()?;
                Box::new(buffer.clone())
            }
        })
    }
}

impl Read for Buffer {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        lock(&self.0).read(bytes)
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Disk(file) => file.write(bytes),
            Self::Memory(buffer) => {
                let mut cursor = lock(&buffer.0);
                let beyond =
                    (cursor.position() as usize + bytes.len()).saturating_sub(cursor.get_ref().len());
                cursor.get_mut().try_reserve(beyond)?;
                cursor.write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for NewFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Disk(file) => file.seek(to),
            Self::Memory(buffer) => lock(&buffer.0).seek(to),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
