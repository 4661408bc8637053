//! Cuts a stream into blocks of whole lines.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr};

use crate::{Error, Result, Text};

/// The longest line.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// A size of blocks at which their text and their tokens stay in a core's cache.
pub const BLOCK_BYTES: usize = 256 << 10;

/// Reads a stream once, front to back. Where it cuts depends only on the bytes and the sizes asked for.
///
/// Lines end at LF. If the first ends in CR LF, a CR before any LF is part of the line end too.
#[derive(Debug)]
pub struct LineReader<R> {
    source: R,
    /// Read, and from `given` on not yet given out.
    pending: Vec<u8>,
    given: usize,
    is_exhausted: bool,
    lines: u64,
    offset: u64,
    has_carriage_returns: Option<bool>,
}

/// Whole lines that are not yet checked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LineBlock {
    /// The bytes as they were read.
    pub bytes: Vec<u8>,
    /// The number of its first line, from 0.
    pub first_line: u64,
    /// How many lines it has.
    pub len: usize,
    /// Whether the stream ends with it.
    pub is_last: bool,
    /// Whether the stream's first line ends in CR LF.
    pub has_carriage_returns: bool,
    offset: u64,
}

impl<R: Read> LineReader<R> {
    /// A reader at the start of `source`.
    pub fn new(source: R) -> Self {
        Self {
            source,
            pending: Vec::new(),
            given: 0,
            is_exhausted: false,
            lines: 0,
            offset: 0,
            has_carriage_returns: None,
        }
    }

    /// The lines that end within the next `bytes`: at least one, and at most `lines`. `None` at the end.
    pub fn next_block(&mut self, bytes: usize, lines: usize) -> Result<Option<LineBlock>> {
        self.next_block_up_to(bytes, |ahead| {
            let could_have_more = ahead.len() > lines && memchr_iter(b'\n', ahead).count() >= lines;
            could_have_more.then(|| memchr_iter(b'\n', ahead).nth(lines.saturating_sub(1)))?
        })
    }

    /// The lines that end within the next `bytes`, or those up to the line feed among them that `last` finds.
    pub(crate) fn next_block_up_to(
        &mut self,
        bytes: usize,
        last: impl FnOnce(&[u8]) -> Option<usize>,
    ) -> Result<Option<LineBlock>> {
        let mut window = bytes.clamp(1, MAX_LINE_BYTES);
        let end = loop {
            let ahead = self.peek(window + 1)?;
            if ahead.len() <= window {
                break ahead.len();
            }
            // A long line goes with none after it, so that no line in a block passes the limit.
            match if window > bytes { memchr(b'\n', ahead) } else { memrchr(b'\n', ahead) } {
                Some(newline) => break newline + 1,
                None if window == MAX_LINE_BYTES => return Err(Error::LineTooLong(self.lines + 1)),
                None => window = (2 * window).min(MAX_LINE_BYTES),
            }
        };
        let ahead = &self.pending[self.given..][..end];
        let end = last(ahead).map_or(end, |newline| newline + 1);
        let Some((_, all_but_last)) = ahead[..end].split_last() else { return Ok(None) };
        let len = 1 + memchr_iter(b'\n', all_but_last).count();
        let first_ends_in_crlf = || memchr(b'\n', ahead).is_some_and(|end| ahead[..end].ends_with(b"\r"));
        let has_carriage_returns = *self.has_carriage_returns.get_or_insert_with(first_ends_in_crlf);
        let (first_line, offset, bytes) = (self.lines, self.offset, self.take(end));
        let is_last = self.is_exhausted && self.pending.len() == self.given;
        (self.lines, self.offset) = (first_line + len as u64, offset + end as u64);
        Ok(Some(LineBlock { bytes, first_line, len, is_last, offset, has_carriage_returns }))
    }

    /// The next `len` bytes, or all that are left.
    fn peek(&mut self, len: usize) -> Result<&[u8]> {
        let wanted = (self.given + len).saturating_sub(self.pending.len());
        if wanted > 0 && !self.is_exhausted {
            self.pending.drain(..std::mem::take(&mut self.given));
            self.pending.reserve_exact(wanted);
            self.is_exhausted =
                self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending)? < wanted;
        }
        Ok(&self.pending[self.given..self.pending.len().min(self.given + len)])
    }

    /// Gives out `len` bytes, and copies either them or the rest, whichever is less.
    fn take(&mut self, len: usize) -> Vec<u8> {
        if self.given == 0 && 2 * len >= self.pending.len() {
            let rest = self.pending.split_off(len);
            return std::mem::replace(&mut self.pending, rest);
        }
        self.given += len;
        self.pending[self.given - len..self.given].into()
    }
}

impl LineBlock {
    /// The length of the byte order mark, if the stream starts with this block and with one. It is part of no line.
    pub fn mark_len(&self) -> usize {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        if self.offset == 0 && self.bytes.starts_with(MARK) { MARK.len() } else { 0 }
    }

    /// Checks that the block is UTF-8, and gives its lines.
    pub fn lines(&self) -> Result<impl Iterator<Item = Text<'_>> + Clone> {
        let text =
            simdutf8::compat::from_utf8(&self.bytes).map_err(|error| self.not_utf8(error.valid_up_to()))?;
        let (mut start, newlines) = (self.mark_len(), memchr_iter(b'\n', &self.bytes));
        let ends = newlines.map(|newline| (newline, 1)).chain([(text.len(), 0)]).take(self.len);
        Ok(ends.map(move |(end, ending)| {
            let has_return = self.has_carriage_returns && text[start..end].ends_with('\r');
            let line =
                Text::within(text, start..end - usize::from(has_return), ending + usize::from(has_return));
            start = end + ending;
            line
        }))
    }

    fn not_utf8(&self, at: usize) -> Error {
        let valid = &self.bytes[..at];
        Error::NotUtf8 {
            line: self.first_line + 1 + memchr_iter(b'\n', valid).count() as u64,
            byte: at + 1 - memrchr(b'\n', valid).map_or(0, |newline| newline + 1),
            offset: self.offset + at as u64,
            value: self.bytes[at],
        }
    }
}
