//! The two streams of a pack: a *directory* of numbers and short runs of bytes, which is compressed as a
//! whole, and the *bulk* of long runs, each compressed on its own or not at all.

use std::borrow::Cow;
use std::cell::RefCell;

use pourback_core::Strings;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

use super::{Effort, MALFORMED, MAX_LEN};
use crate::Result;

/// A shorter run does not repay a zstd frame and entropy table of its own.
const SHORTEST_BULK_RUN: usize = 1024;

/// zstd levels. The second hardly looks for matches, and only codes bytes by their frequency.
const MATCHING: i32 = 1;
const ENTROPY_ONLY: i32 = -1000;

/// Where a run of bytes is. A larger number is the length of its zstd frame in the bulk.
const IN_DIRECTORY: u64 = 0;
const RAW_IN_BULK: u64 = 1;

thread_local! {
    // A context takes longer to make than a run takes to compress.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// The zstd frame of `bytes`, if that is shorter.
fn compress(bytes: &[u8], level: i32) -> Result<Option<Vec<u8>>> {
    let frame = COMPRESSOR.with_borrow_mut(|zstd| {
        zstd.set_compression_level(level)?;
        // Below level 1, zstd would otherwise leave the bytes between matches uncoded.
        zstd.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
        zstd.compress(bytes)
    })?;
    Ok((frame.len() < bytes.len()).then_some(frame))
}

fn decompress(frame: &[u8], len: usize) -> Result<Vec<u8>> {
    let bytes = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, len));
    bytes.ok().filter(|bytes| bytes.len() == len).ok_or(MALFORMED)
}

/// The zstd level that suits a run, judging by its start. `None` for noise.
///
/// Short matches save little and are most of the time to decompress, so only long ones are looked for.
fn level_for(bytes: &[u8], content: Content) -> Result<Option<i32>> {
    const TEXT_SAMPLE: usize = 8 << 10;
    const NUMBER_SAMPLE: usize = 128;
    let repeats = match content {
        Content::Text if bytes.len() < 2 * TEXT_SAMPLE => true,
        Content::Text => {
            compress(&bytes[..TEXT_SAMPLE], MATCHING)?.is_some_and(|frame| 3 * frame.len() < TEXT_SAMPLE)
        }
        Content::Numbers => {
            let sample = &bytes[..bytes.len().min(NUMBER_SAMPLE)];
            let mut seen = [0u8; 256];
            sample.iter().for_each(|&byte| seen[usize::from(byte)] = 1);
            // So many random bytes have about 101 different values.
            if seen.iter().sum::<u8>() > 88 {
                return Ok(None);
            }
            let same_as_next = sample.iter().zip(sample.iter().skip(1)).map(|(a, b)| u8::from(a == b));
            usize::from(same_as_next.sum::<u8>()) > NUMBER_SAMPLE * 7 / 8
        }
    };
    Ok(Some(if repeats { MATCHING } else { ENTROPY_ONLY }))
}

/// What a run of bytes holds.
#[derive(Debug, Clone, Copy)]
pub(super) enum Content {
    Text,
    Numbers,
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

    /// Appends the `len` bytes that `fill` writes. Text has [`Strings::SLACK`] more to scribble on.
    pub fn bytes(&mut self, len: usize, content: Content, fill: impl FnOnce(&mut [u8])) -> Result<()> {
        let slack = if let Content::Text = content { Strings::SLACK } else { 0 };
        let start = self.bulk.len();
        self.bulk.resize(start + len + slack, 0);
        fill(&mut self.bulk[start..]);
        self.bulk.truncate(start + len);
        let run = &self.bulk[start..];
        let level = if self.effort == Effort::Small { level_for(run, content)? } else { None };
        let Some(level) = level else {
            self.number(RAW_IN_BULK);
            return Ok(());
        };
        if len < SHORTEST_BULK_RUN {
            self.number(IN_DIRECTORY);
            self.directory.extend(self.bulk.drain(start..));
        } else if let Some(frame) = compress(run, level)? {
            self.number(frame.len() as u64);
            self.bulk.truncate(start);
            self.bulk.extend(frame);
        } else {
            self.number(RAW_IN_BULK);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let frame = if self.effort == Effort::Small { compress(&self.directory, MATCHING)? } else { None };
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
