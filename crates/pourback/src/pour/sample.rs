//! Reads enough of a file's start to judge its dialect and header by.

use std::io::Read;

use pourback_core::SharedText;
use pourback_io::csv::{Block, BlockReader, Dialect, MAX_RECORD_BYTES, Records};

use super::{Header, PourOptions, delimiter};
use crate::Result;

/// The first records of the file, enough of them to judge by, and the dialect that they seem to have.
///
/// Nothing is consumed, and the first `skipped` bytes are left out.
pub(super) fn read(
    blocks: &mut BlockReader<impl Read>,
    skipped: usize,
    options: &PourOptions,
) -> Result<(SharedText, Dialect)> {
    const ENOUGH_RECORDS: usize = 12;
    const ENOUGH_LINES: usize = 10_000;
    let header_line = if let Some(Header::Line(line)) = options.header { line } else { 0 };
    let mut len = 8 << 10;
    loop {
        let bytes = &blocks.peek(skipped + len)?[skipped..];
        let (is_all, newline) = (bytes.len() < len, delimiter::newline(bytes));
        let cut = if is_all {
            bytes.len()
        } else {
            bytes.iter().rposition(|&byte| byte == newline).map_or(0, |at| at + 1)
        };
        let text = Block { bytes: bytes[..cut].into(), first_line: 1, is_last: is_all }.into_text(newline)?;
        let given = options.delimiter.or(delimiter::announced(text.as_str()));
        let dialect = Dialect { delimiter: given.or_else(|| delimiter::guess(&text, newline)), newline };
        let records = Records::scan(text.clone(), dialect, 1);
        let filled = || records.iter().filter(|record| !record.is_blank());
        let reaches_header = || {
            filled().next().is_some()
                && records.iter().next_back().is_some_and(|last| last.line() > header_line + 1)
        };
        let is_enough = (filled().nth(ENOUGH_RECORDS).is_some() || records.iter().len() > ENOUGH_LINES)
            && reaches_header();
        if is_all || is_enough || len > MAX_RECORD_BYTES {
            // The last record may have been cut inside quotes.
            let cut_open =
                records.iter().next_back().filter(|last| !is_all && last.unclosed_quote().is_some());
            let end = cut_open.map_or(cut, |last| last.range().start);
            if end == 0 && !is_all {
                return Err(pourback_io::Error::RecordTooLong { line: 1 }.into());
            }
            return Ok((SharedText::new(text.as_str()[..end].into())?, dialect));
        }
        len = (4 * len).min(MAX_RECORD_BYTES + 1);
    }
}
