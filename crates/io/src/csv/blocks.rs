//! Cuts a stream into blocks of whole records.

use std::io::Read;

use pourback_core::{SharedText, string_from_utf8, vectorized};

use super::separators::{CHUNK, Scanner};
use super::{Dialect, MAX_RECORD_BYTES, Records, count_lines};
use crate::{Error, Result};

/// Whole records, not yet checked or scanned.
#[derive(Debug, Clone)]
pub struct Block {
    /// The bytes as they were read.
    pub bytes: Vec<u8>,
    /// The number of the block's first line.
    pub first_line: u64,
    /// Whether the stream ends with this block.
    pub is_last: bool,
}

impl Block {
    /// Checks that the block is UTF-8. `newline` serves to count lines if it is not.
    pub fn into_text(self, newline: u8) -> Result<SharedText> {
        let text = string_from_utf8(self.bytes).map_err(|error| {
            let (valid, invalid) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
            Error::NotUtf8 { line: self.first_line + count_lines(valid, newline), byte: invalid[0] }
        })?;
        Ok(SharedText::new(text)?)
    }

    /// Checks that the block is UTF-8, and finds its fields.
    pub fn scan(self, dialect: Dialect) -> Result<Records> {
        let first_line = self.first_line;
        Ok(Records::scan(self.into_text(dialect.newline)?, dialect, first_line))
    }
}

/// Reads a stream once, front to back. Where it cuts depends only on the bytes and the sizes asked for.
#[derive(Debug)]
pub struct BlockReader<R> {
    source: R,
    /// Read, and not yet given out.
    pending: Vec<u8>,
    exhausted: bool,
    line: u64,
}

impl<R: Read> BlockReader<R> {
    /// A reader at the start of `source`.
    pub fn new(source: R) -> Self {
        Self { source, pending: Vec::new(), exhausted: false, line: 1 }
    }

    /// The next `len` bytes, or all that are left, without consuming them.
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        let wanted = len.saturating_sub(self.pending.len());
        if wanted > 0 && !self.exhausted {
            self.pending.reserve_exact(wanted);
            self.exhausted =
                self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending)? < wanted;
        }
        Ok(&self.pending[..len.min(self.pending.len())])
    }

    /// The next `len` bytes as a block, wherever that cuts.
    pub fn take(&mut self, len: usize, dialect: Dialect) -> Result<Block> {
        let len = self.peek(len)?.len();
        let rest = self.pending.split_off(len);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let first_line = self.line;
        self.line += count_lines(&bytes, dialect.newline);
        Ok(Block { bytes, first_line, is_last: self.exhausted && self.pending.is_empty() })
    }

    /// The records that end within the next `target` bytes, and at least one. `None` at the end.
    ///
    /// The last block is not cut off small, so that whatever closes a table is found in one piece.
    pub fn next_block(&mut self, target: usize, dialect: Dialect) -> Result<Option<Block>> {
        const SMALLEST_LAST_BLOCK: usize = 4096;
        let mut window = target.clamp(1, MAX_RECORD_BYTES);
        loop {
            let wanted = (window + SMALLEST_LAST_BLOCK.min(window)).min(MAX_RECORD_BYTES + 1);
            let ahead = self.peek(wanted)?;
            let cut = match ahead.len() {
                0 => return Ok(None),
                all if all < wanted => Some(all),
                _ => last_record_end(&ahead[..window], dialect),
            };
            match cut {
                Some(len) => return self.take(len, dialect).map(Some),
                None if window == MAX_RECORD_BYTES => return Err(Error::RecordTooLong { line: self.line }),
                None => window = (2 * window).min(MAX_RECORD_BYTES),
            }
        }
    }
}

fn last_record_end(text: &[u8], dialect: Dialect) -> Option<usize> {
    if memchr::memchr(b'"', text).is_none() {
        return memchr::memrchr(dialect.newline, text).map(|at| at + 1);
    }
    let mut scanner = Scanner::new(text, dialect);
    let mut end = 0;
    vectorized!(simd => for base in (0..text.len()).step_by(CHUNK) {
        let newlines = scanner.chunk(simd, base).newlines;
        end = if newlines == 0 { end } else { base + CHUNK - newlines.leading_zeros() as usize };
    });
    (end > 0).then_some(end)
}
