//! Reading the fields of a file one after another.

use std::borrow::Cow;
use std::fmt::Display;

use crate::{Error, Result, Source};

/// Small fields are read this many bytes at a time.
const BUFFER_BYTES: u64 = 4096;

pub(crate) struct Cursor<'a> {
    source: &'a Source,
    position: u64,
    /// Where the field that was read last starts.
    field: u64,
    buffer: Cow<'a, [u8]>,
    buffer_start: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, position: 0, field: 0, buffer: Cow::Borrowed(&[]), buffer_start: 0 }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn left(&self) -> u64 {
        self.source.len() - self.position
    }

    /// The error for a fault in the field that was read last.
    pub fn error(&self, cause: impl Display) -> Error {
        self.source.error(self.field, cause)
    }

    pub fn error_at(&self, offset: u64, cause: impl Display) -> Error {
        self.source.error(offset, cause)
    }

    pub fn bytes(&mut self, len: u64, what: &str) -> Result<&[u8]> {
        if self.position.saturating_add(len) > self.buffer_start + self.buffer.len() as u64 {
            self.buffer = self.source.bytes(self.position, len.max(BUFFER_BYTES.min(self.left())), what)?;
            self.buffer_start = self.position;
        }
        (self.field, self.position) = (self.position, self.position + len);
        Ok(&self.buffer[(self.field - self.buffer_start) as usize..][..len as usize])
    }

    pub fn array<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        Ok(self.bytes(N as u64, what)?.try_into().expect("N bytes were asked for"))
    }

    /// Steps over bytes without reading them.
    pub fn window(&mut self, len: u64, what: &str) -> Result<Source> {
        let window = self.source.window(self.position, len, what)?;
        (self.field, self.position) = (self.position, self.position + len);
        Ok(window)
    }
}
