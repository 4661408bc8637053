//! The two streams of a pack: a *directory* of numbers and short runs of bytes, which is compressed as a
//! whole, and the *bulk* of long runs, each compressed on its own or not at all.

use std::borrow::Cow;
use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

use super::{Effort, MALFORMED, MAX_LEN};
use crate::Result;

/// A shorter run does not repay a zstd frame and entropy table of its own.
const SHORTEST_BULK_RUN: usize = 1024;
const ZSTD_LEVEL: i32 = 1;

/// Where a run of bytes is. A larger number is the length of its zstd frame in the bulk.
const IN_DIRECTORY: u64 = 0;
const RAW_IN_BULK: u64 = 1;

thread_local! {
    // A context takes longer to make than a run takes to compress.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// The zstd frame of `bytes`, if that is shorter.
fn compress(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let frame = COMPRESSOR.with_borrow_mut(|zstd| {
        zstd.set_compression_level(ZSTD_LEVEL)?;
        zstd.compress(bytes)
    })?;
    Ok((frame.len() < bytes.len()).then_some(frame))
}

fn decompress(frame: &[u8], len: usize) -> Result<Vec<u8>> {
    let bytes = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, len));
    bytes.ok().filter(|bytes| bytes.len() == len).ok_or(MALFORMED)
}

/// Whether the first bytes are as varied as random ones, of which 128 have about 101 different values.
fn is_noise(bytes: &[u8]) -> bool {
    let mut seen = [false; 256];
    bytes.iter().take(128).for_each(|&byte| seen[usize::from(byte)] = true);
    seen.into_iter().filter(|&seen| seen).count() > 88
}

pub(super) struct StreamWriter {
    pub effort: Effort,
    directory: Vec<u8>,
    bulk: Vec<u8>,
}

impl StreamWriter {
    pub fn new(effort: Effort, capacity: usize) -> Self {
        Self { effort, directory: Vec::new(), bulk: Vec::with_capacity(capacity) }
    }

    /// Appends a number as LEB128.
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.directory.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.directory.push(number as u8);
    }

    /// Appends the `len` bytes that `fill` writes. It is given `slack` more to scribble on.
    pub fn bytes(&mut self, len: usize, slack: usize, fill: impl FnOnce(&mut [u8])) -> Result<()> {
        let start = self.bulk.len();
        self.bulk.resize(start + len + slack, 0);
        fill(&mut self.bulk[start..]);
        self.bulk.truncate(start + len);
        let run = &self.bulk[start..];
        if self.effort == Effort::Fast || is_noise(run) {
            self.number(RAW_IN_BULK);
        } else if len < SHORTEST_BULK_RUN {
            self.number(IN_DIRECTORY);
            self.directory.extend(self.bulk.drain(start..));
        } else if let Some(frame) = compress(run)? {
            self.number(frame.len() as u64);
            self.bulk.truncate(start);
            self.bulk.extend(frame);
        } else {
            self.number(RAW_IN_BULK);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let frame = if self.effort == Effort::Small { compress(&self.directory)? } else { None };
        let stored = frame.as_ref().unwrap_or(&self.directory);
        self.bulk.extend_from_slice(stored);
        self.bulk.extend(
            [stored.len(), self.directory.len()].map(|len| (len as u32).to_le_bytes()).as_flattened(),
        );
        Ok(self.bulk)
    }
}

pub(super) struct StreamReader<'a> {
    directory: Cow<'a, [u8]>,
    /// How much of the directory has been read.
    at: usize,
    bulk: &'a [u8],
}

impl<'a> StreamReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let (bytes, len) = bytes.split_last_chunk().ok_or(MALFORMED)?;
        let (bytes, stored_len) = bytes.split_last_chunk().ok_or(MALFORMED)?;
        let [len, stored_len] = [len, stored_len].map(|len| u32::from_le_bytes(*len) as usize);
        let (bulk, stored) = bytes.split_at(bytes.len().checked_sub(stored_len).ok_or(MALFORMED)?);
        let directory =
            if stored_len == len { stored.into() } else { decompress(stored, len.min(MAX_LEN))?.into() };
        Ok(Self { directory, at: 0, bulk })
    }

    pub fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.directory.get(self.at).ok_or(MALFORMED)?;
            self.at += 1;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(MALFORMED)
    }

    /// A number of at most `limit`.
    pub fn size(&mut self, limit: usize) -> Result<usize> {
        usize::try_from(self.number()?).ok().filter(|&size| size <= limit).ok_or(MALFORMED)
    }

    pub fn bytes(&mut self, len: usize) -> Result<Cow<'_, [u8]>> {
        match self.number()? {
            IN_DIRECTORY => {
                let run = self.directory[self.at..].get(..len).ok_or(MALFORMED)?;
                self.at += len;
                Ok(run.into())
            }
            RAW_IN_BULK => Ok(self.bulk.split_off(..len).ok_or(MALFORMED)?.into()),
            frame_len => {
                let frame = self.bulk.split_off(..frame_len as usize).ok_or(MALFORMED)?;
                Ok(decompress(frame, len.min(MAX_LEN))?.into())
            }
        }
    }
}
