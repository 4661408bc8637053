//! A file of frames, each with a checksum that also covers its place in the file.
//!
//! ```text
//! file  = "POURBACK" version:u32 frame*
//! frame = length:u32 checksum:u64 payload
//! ```
//!
//! Integers are little-endian. The checksum is that of the payload plus the frame's number from 0, so a
//! frame that was dropped, repeated or moved fails it too.

use std::io::{ErrorKind, Read, Seek, Write};

use crate::{Error, Result, checksum};

const MAGIC: &[u8; 8] = b"POURBACK";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 12;
const CUT: Error = Error::Damaged("it ends inside a frame");

/// A payload and its checksum. Making and opening frames is apart from I/O, so any thread can do it.
#[derive(Debug)]
pub struct Frame {
    payload: Vec<u8>,
    checksum: u64,
}

impl Frame {
    /// Seals a payload.
    pub fn new(payload: Vec<u8>) -> Self {
        Self { checksum: checksum(&payload), payload }
    }

    /// The payload, if it is intact.
    pub fn into_payload(self) -> Result<Vec<u8>> {
        let intact = checksum(&self.payload) == self.checksum;
        intact.then_some(self.payload).ok_or(Error::Damaged("a checksum does not match"))
    }
}

/// Writes a container.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    frames: u64,
}

impl<W: Write> Writer<W> {
    /// Starts a container.
    pub fn new(mut sink: W) -> Result<Self> {
        sink.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { sink, frames: 0 })
    }

    /// Writes frames that are to be copied behind the first `frames` of a container.
    pub fn after(frames: u64, sink: W) -> Self {
        Self { sink, frames }
    }

    /// Appends a frame.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        let length =
            u32::try_from(frame.payload.len()).map_err(|_| std::io::Error::from(ErrorKind::FileTooLarge))?;
        let placed = frame.checksum.wrapping_add(self.frames);
        self.sink.write_all(&[&length.to_le_bytes()[..], &placed.to_le_bytes()].concat())?;
        self.sink.write_all(&frame.payload)?;
        self.frames += 1;
        Ok(())
    }

    /// Flushes the sink and gives it back.
    pub fn finish(mut self) -> Result<W> {
        self.sink.flush()?;
        Ok(self.sink)
    }
}

/// Reads a container.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    frames: u64,
}

impl<R: Read> Reader<R> {
    /// Checks the signature and the version.
    pub fn new(source: R) -> Result<Self> {
        let mut reader = Self { source, frames: 0 };
        let start = reader.up_to(MAGIC.len() + 4)?;
        let version = start.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok()).map(u32::from_le_bytes);
        match version {
            Some(VERSION) => Ok(reader),
            Some(newer) if newer > VERSION => Err(Error::NewerFormat(newer)),
            _ => Err(Error::NotAContainer),
        }
    }

    /// The next frame, or `None` at the end of the file.
    pub fn read(&mut self) -> Result<Option<Frame>> {
        let Some((length, placed)) = self.header()? else { return Ok(None) };
        let payload = self.up_to(length as usize)?;
        if payload.len() != length as usize {
            return Err(CUT);
        }
        let checksum = placed.wrapping_sub(self.frames);
        self.frames += 1;
        Ok(Some(Frame { payload, checksum }))
    }

    /// The length and the check of the next frame.
    fn header(&mut self) -> Result<Option<(u32, u64)>> {
        let header = self.up_to(HEADER_BYTES)?;
        if header.is_empty() {
            return Ok(None);
        }
        let (length, placed) = header.split_first_chunk().ok_or(CUT)?;
        Ok(Some((u32::from_le_bytes(*length), u64::from_le_bytes(placed.try_into().map_err(|_| CUT)?))))
    }

    /// Reads `len` bytes or as many as there are, so that a damaged length allocates little.
    fn up_to(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len.min(16 << 20));
        self.source.by_ref().take(len as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Passes over the next frame unread, if its last `N` bytes say that it `is_needless`. They are not checked.
    pub fn skip_if<const N: usize>(&mut self, is_needless: impl FnOnce([u8; N]) -> bool) -> Result<bool> {
        let Some((length, _)) = self.header()? else { return Ok(false) };
        self.source.seek_relative(i64::from(length) - N as i64)?;
        let skips = is_needless(self.up_to(N)?.try_into().map_err(|_| CUT)?);
        self.frames += u64::from(skips);
        if !skips {
            self.source.seek_relative(-i64::from(length) - HEADER_BYTES as i64)?;
        }
        Ok(skips)
    }
}
