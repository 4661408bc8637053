//! Finds where a table starts, and the names of its columns.

use std::io::Read;
use std::ops::Range;

use pourback_core::SharedText;
use pourback_io::csv::{Block, BlockReader, Dialect, MAX_RECORD_BYTES, Record, Records};
use pourback_ops::fit::Class;

use super::delimiter::{self, SAMPLE_RECORDS};
use super::grid::{Grid, is_value};
use super::{Header, MAX_COLUMNS, PourOptions};
use crate::{Error, ErrorKind, Result};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// All that comes before the first record.
#[derive(Debug)]
pub(super) struct Head {
    pub text: String,
    pub dialect: Dialect,
    pub names: Vec<String>,
    pub has_header: bool,
    /// Whether it was a guess that there is no header.
    pub assumed_no_header: bool,
    /// The line of the names, and the lines around it that are not blank and were set aside.
    pub line: u64,
    pub set_aside: Vec<u64>,
    /// The mean size of the first records.
    pub record_bytes: usize,
}

impl Head {
    /// Reads the head, and leaves `blocks` at the first record.
    pub fn read(blocks: &mut BlockReader<impl Read>, options: &PourOptions) -> Result<Self> {
        let skipped = if blocks.peek(3)? == BYTE_ORDER_MARK.as_bytes() { 3 } else { 0 };
        let (sample, mut dialect) = sample(blocks, skipped, options)?;
        let announced = delimiter::announced(sample.as_str());
        let given = options.delimiter.or(announced);
        let mut records = Records::scan(sample.clone(), dialect, 1);
        if given.is_none() && is_one_column(&records, &sample, options) {
            dialect.delimiter = None;
            records = Records::scan(sample, dialect, 1);
        }

        let lines = Lines::new(&records, usize::from(announced.is_some()), options)?;
        let (header, names) = lines.find_header(options);
        let first = &lines.records[names];
        if let Some(error) = first.unclosed_quote() {
            return Err(error.into());
        }
        if first.width() > MAX_COLUMNS {
            return Err(ErrorKind::TooManyColumns { line: first.line(), columns: first.width() }.into());
        }
        if first.cells().any(|cell| cell.contains('\0')) {
            return Err(ErrorKind::NotText(first.line()).into());
        }
        let has_header = !header.is_empty();
        let end = if has_header { lines.records[header.end - 1].range().end } else { first.range().start };
        Ok(Self {
            text: blocks.take(skipped + end, dialect)?.into_text(dialect.newline)?.as_str().into(),
            dialect,
            names: match has_header {
                true => first.cells().map(String::from).collect(),
                false => (1..=first.width()).map(|position| format!("column_{position}")).collect(),
            },
            has_header,
            assumed_no_header: !has_header && options.header.is_none(),
            record_bytes: lines.records.iter().map(|record| record.range().len()).sum::<usize>()
                / lines.records.len(),
            line: first.line(),
            set_aside: (0..header.end)
                .filter(|&index| index != names)
                .map(|index| lines.records[index].line())
                .collect(),
        })
    }
}

/// The first records of the file, enough of them to judge by, and the dialect that they seem to have.
fn sample(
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

/// Whether a first line without the delimiter is the name of the only column, and not a title.
fn is_one_column(records: &Records, sample: &SharedText, options: &PourOptions) -> bool {
    let Ok(lines) = Lines::new(records, 0, options) else { return false };
    let [first, second, rest @ ..] = &lines.records[..] else { return false };
    if first.width() > 1 || options.header.is_some() || second.range().start > first.range().end {
        return false;
    }
    let reads_whole = |record: &Record<'_>| Class::of(sample.as_str()[record.range()].trim()) != Class::Other;
    let reads_as_prose = |record: &Record<'_>| record.cells().skip(1).all(|cell| cell.starts_with(' '));
    let body = || [second].into_iter().chain(rest);
    let has_values = |record: &Record<'_>| record.width() > 1 && record.cells().any(|cell| is_value(&cell));
    body().all(reads_whole)
        || (body().all(reads_as_prose)
            && 2 * body().filter(|record| has_values(record)).count() <= rest.len())
}

/// The first records that are not blank.
struct Lines<'a> {
    records: Vec<Record<'a>>,
    /// The first that can be part of the table.
    start: usize,
}

impl<'a> Lines<'a> {
    fn new(records: &'a Records, mut start: usize, options: &PourOptions) -> Result<Self> {
        let filled = records.iter().filter(|record| !record.is_blank());
        if let Some(Header::Line(line)) = options.header {
            let filled: Vec<_> = filled.clone().collect();
            start = filled.partition_point(|record| record.line() < line);
            if filled.get(start).is_none_or(|record| record.line() != line) {
                return Err(Error::usage(format!("no header starts on line {line}")));
            }
        }
        let records: Vec<_> = filled.take(start + SAMPLE_RECORDS).collect();
        if records.len() <= start {
            return Err(ErrorKind::Empty.into());
        }
        Ok(Self { records, start })
    }

    /// The records that make up the header, which may be none, and the one that has the names or the width.
    fn find_header(&self, options: &PourOptions) -> (Range<usize>, usize) {
        match options.header {
            Some(Header::Absent) => return (self.start..self.start, self.start),
            Some(Header::Line(_)) => return (self.start..self.start + 1, self.start),
            None => {}
        }
        let first = self.after_titles().unwrap_or(self.start);
        let is_too_wide = self.records[first].width() > MAX_COLUMNS;
        let (depth, names) = if is_too_wide { (1, 0) } else { Grid::new(&self.records[first..]).header() };
        (first..first + depth, first + names)
    }

    /// The header, if only titles, comments and pairs such as `Exported,2024-05-01` stand above it.
    fn after_titles(&self) -> Option<usize> {
        let body = &self.records[self.start..];
        let (width, _) = delimiter::usual_width(body.iter().filter(|record| record.width() > 1))?;
        let filled = |record: &Record<'_>| record.cells().filter(|cell| !cell.trim().is_empty()).count();
        let fullest = body.iter().filter(|record| record.width() == width).take(12).map(filled).max()?;
        let is_comment = |record: &Record<'_>| {
            record.width() != width && record.cells().next().is_some_and(|cell| cell.starts_with('#'))
        };
        let is_title = |record: &Record<'_>| match filled(record) {
            _ if is_comment(record) => true,
            cells if record.width() == width => cells <= 2 && 2 * cells <= fullest && fullest > 2,
            cells => cells <= 2 && record.width() < width,
        };
        let header = body.iter().position(|record| !is_title(record)).filter(|&header| header > 0)?;
        let (above, found) = (&body[header - 1], &body[header]);
        let stands_apart = above.range().end < found.range().start;
        // A header that is one name short is a fault, and not a title.
        let may_be_header =
            above.width() > 1 && above.width() + 1 == width && header == 1 && !is_comment(above);
        let is_wordy = !found.cells().any(|cell| is_value(&cell));
        (found.width() == width && (stands_apart || (is_wordy && !may_be_header)))
            .then_some(self.start + header)
    }
}
