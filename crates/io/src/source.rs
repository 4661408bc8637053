//! The bytes of a file, which any number of threads can read at once.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use pourback_core::{Backend, DType, NDArray, Number, try_map};

use crate::{Error, Result};

/// What one task reads. A huge page, so that threads seldom wait for each other's page faults.
const TASK_BYTES: usize = 2 << 20;

/// A file, bytes in memory, or a part of either. Clones share them.
///
/// Every access is checked against the bytes present, and every error names the file and the byte offset.
#[derive(Debug, Clone)]
pub struct Source {
    store: Arc<Store>,
    path: Option<Arc<Path>>,
    start: u64,
    len: u64,
}

#[derive(Debug)]
enum Store {
    File(File),
    Bytes(Vec<u8>),
    /// Bytes that were unpacked from the given offset of the file.
    Unpacked(Vec<u8>, u64),
}

impl Source {
    /// Opens a file. What cannot be read out of order, such as a pipe, is read into memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            Ok(match file.metadata()? {
                about if about.is_file() => (about.len(), Store::File(file)),
                _ => (file.read_to_end(&mut bytes)? as u64, Store::Bytes(bytes)),
            })
        };
        let (len, store) = open().map_err(|cause| Error::Open { path: path.into(), cause })?;
        Ok(Self { store: Arc::new(store), path: Some(path.into()), start: 0, len })
    }

    /// A file that is open and can be read out of order. Its errors name no path.
    #[cfg(feature = "arrow")]
    pub(crate) fn of_file(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), store: Arc::new(Store::File(file)), path: None, start: 0 })
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The error for a fault at `offset`.
    pub fn error(&self, offset: u64, cause: impl Display) -> Error {
        let (path, offset) = (self.path.clone(), self.start.saturating_add(offset));
        match *self.store {
            Store::Unpacked(_, packed) => {
                let cause = format!("at byte {offset} of what is compressed here, {cause}");
                Error::Unreadable { path, offset: packed, cause }
            }
            _ => Error::Unreadable { path, offset, cause: cause.to_string() },
        }
    }

    /// The `len` bytes from `offset` on, which hold `what`.
    pub fn window(&self, offset: u64, len: u64, what: impl Display) -> Result<Self> {
        self.check(offset, len, what)?;
        Ok(Self { start: self.start + offset, len, ..self.clone() })
    }

    /// The `len` bytes from `offset` on, which hold `what`. Nothing is allocated unless they are there.
    pub fn bytes(&self, offset: u64, len: u64, what: impl Display) -> Result<Cow<'_, [u8]>> {
        self.check(offset, len, what)?;
        if let Store::Bytes(bytes) | Store::Unpacked(bytes, _) = &*self.store {
            return Ok(Cow::Borrowed(&bytes[self.range(offset, len as usize)]));
        }
        let mut bytes = bytemuck::try_zeroed_vec(len as usize)
            .map_err(|()| self.error(offset, pourback_core::Error::OutOfMemory(len as usize)))?;
        self.read_at(offset, &mut bytes).map(|()| bytes.into())
    }

    /// The first bytes, or all of them if there are no more than `most`.
    pub fn head(&self, most: u64) -> Result<Cow<'_, [u8]>> {
        self.bytes(0, most.min(self.len), "the start")
    }

    /// The `N` bytes from `offset` on, which hold `what`.
    pub fn array<const N: usize>(&self, offset: u64, what: impl Display) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.check(offset, N as u64, what)?;
        self.read_at(offset, &mut bytes).map(|()| bytes)
    }

    /// Fills `bytes` from `offset` on, in parallel.
    pub fn fill(&self, offset: u64, bytes: &mut [u8], backend: &dyn Backend) -> Result<()> {
        self.check(offset, bytes.len() as u64, "the data")?;
        let parts = bytes.chunks_mut(TASK_BYTES).enumerate();
        try_map(backend, parts, |(part, bytes)| self.read_at(offset + (part * TASK_BYTES) as u64, bytes))
            .map(drop)
    }

    /// A buffered reader at the first byte.
    pub fn reader(&self) -> BufReader<SourceReader> {
        BufReader::new(SourceReader { source: self.clone(), position: 0 })
    }

    /// A range of the bytes as a vector of `dtype` that shares them, if they are in memory and aligned.
    pub(crate) fn shared(&self, offset: u64, len: u64, dtype: DType) -> Option<NDArray> {
        fn words<T: Number + bytemuck::Pod>(window: Source) -> Option<NDArray> {
            struct Aligned(Source);
            impl<T: bytemuck::Pod> AsRef<[T]> for Aligned {
                fn as_ref(&self) -> &[T] {
                    bytemuck::cast_slice(self.0.in_memory().unwrap_or_default())
                }
            }
            bytemuck::try_cast_slice::<u8, T>(window.in_memory()?).ok()?;
            Some(NDArray::from_owner::<T>(Aligned(window)))
        }
        self.in_memory()?;
        let as_words = match dtype.width() {
            1 => words::<u8>,
            2 => words::<u16>,
            4 => words::<u32>,
            _ => words::<u64>,
        };
        as_words(self.window(offset, len, "the data").ok()?)?.reinterpret(dtype).ok()
    }

    fn in_memory(&self) -> Option<&[u8]> {
        let Store::Bytes(bytes) = &*self.store else { return None };
        Some(&bytes[self.range(0, self.len as usize)])
    }

    /// Bytes that came out of these, and whose faults are reported here.
    pub(crate) fn unpacked(&self, bytes: Vec<u8>) -> Self {
        let (len, store) = (bytes.len() as u64, Arc::new(Store::Unpacked(bytes, self.start)));
        Self { store, path: self.path.clone(), start: 0, len }
    }

    fn check(&self, offset: u64, len: u64, what: impl Display) -> Result<()> {
        match self.len.checked_sub(offset) {
            Some(left) if len <= left => Ok(()),
            left => {
                let left = left.unwrap_or(0);
                let cause = format!(
                    "{what} needs {len} bytes, but {left} are left: the file is cut short or damaged"
                );
                Err(self.error(offset, cause))
            }
        }
    }

    fn range(&self, offset: u64, len: usize) -> Range<usize> {
        let start = (self.start + offset) as usize;
        start..start + len
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        match &*self.store {
            Store::File(file) => {
                let read = positioned_io::ReadAt::read_exact_at(file, self.start + offset, bytes);
                read.map_err(|cause| self.error(offset, cause))
            }
            Store::Bytes(all) | Store::Unpacked(all, _) => {
                bytes.copy_from_slice(&all[self.range(offset, bytes.len())]);
                Ok(())
            }
        }
    }
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, store: Arc::new(Store::Bytes(bytes)), path: None, start: 0 }
    }
}

/// Reads a [`Source`] in order.
#[derive(Debug)]
pub struct SourceReader {
    source: Source,
    position: u64,
}

impl Read for SourceReader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.source.len.saturating_sub(self.position).min(bytes.len() as u64);
        if len > 0 {
            self.source.read_at(self.position, &mut bytes[..len as usize]).map_err(io::Error::other)?;
        }
        self.position += len;
        Ok(len as usize)
    }
}

impl Seek for SourceReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.source.len.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
