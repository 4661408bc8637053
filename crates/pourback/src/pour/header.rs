//! Finds where a table starts, and the names of its columns.

use std::io::Read;
use std::ops::Range;

use pourback_core::SharedText;
use pourback_io::csv::{BlockReader, Dialect, Record, Records};
use pourback_ops::fit::Class;

use super::delimiter::{self, SAMPLE_RECORDS};
use super::grid::{Grid, is_value};
use super::matching::Expected;
use super::{Header, MAX_COLUMNS, PourOptions, sample, titles};
use crate::input::BYTE_ORDER_MARK;
use crate::{Error, ErrorKind, Result};

/// All that comes before the first record.
#[derive(Debug)]
pub(super) struct Head {
    pub text: String,
    pub dialect: Dialect,
    pub names: Vec<String>,
    pub has_header: bool,
    /// What was guessed that may be wrong.
    pub doubts: Vec<Doubt>,
    /// The line of the names, or of the first record if there are none.
    pub line: u64,
    /// The lines above the header that are not blank.
    pub titles: Vec<u64>,
    /// The mean size of the first records.
    pub record_bytes: usize,
}

/// A guess about the header.
#[derive(Debug)]
pub(super) enum Doubt {
    /// The first line looks like data.
    NoHeader,
    /// Some names are numbers, above columns of numbers.
    NumbersAsNames,
    /// These lines were taken for more rows of the header.
    MoreRows(Vec<u64>),
    /// The header is one name short, and the first column was taken for the names of the rows.
    RowNames,
}

impl Head {
    /// That of a table that is not text.
    #[cfg(feature = "arrow")]
    pub fn of_names(names: Vec<String>) -> Result<Self> {
        if names.len() > MAX_COLUMNS {
            return Err(ErrorKind::TooManyColumns { line: 1, columns: names.len() }.into());
        }
        let (text, doubts, titles) = Default::default();
        Ok(Self {
            text,
            dialect: Dialect::default(),
            names,
            has_header: true,
            doubts,
            line: 1,
            titles,
            record_bytes: 0,
        })
    }

    /// Reads the head, and leaves `blocks` at the first record.
    pub fn read(
        blocks: &mut BlockReader<impl Read>,
        options: &PourOptions,
        expected: Option<&Expected>,
    ) -> Result<Self> {
        let skipped = if blocks.peek(3)? == BYTE_ORDER_MARK.as_bytes() { 3 } else { 0 };
        let (sample, mut dialect) = sample::read(blocks, skipped, options)?;
        let announced = delimiter::announced(sample.as_str());
        let given = options.delimiter.or(announced);
        let mut records = Records::scan(sample.clone(), dialect, 1);
        if given.is_none() && is_one_column(&records, &sample, options) {
            dialect.delimiter = None;
            records = Records::scan(sample, dialect, 1);
        }

        let lines = Lines::new(&records, usize::from(announced.is_some()), options)?;
        let guessed = lines.find_header(options);
        let known = expected
            .filter(|_| options.header.is_none())
            .and_then(|expected| lines.find_expected(expected, &guessed));
        let is_guessed =
            options.header.is_none() && known.as_ref().is_none_or(|(header, _)| header.len() > 1);
        let (header, names) = known.unwrap_or(guessed);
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
        let line_of = |index: usize| lines.records[index].line();
        let mut head = Self {
            text: blocks.take(skipped + end, dialect)?.into_text(dialect.newline)?.as_str().into(),
            dialect,
            names: match has_header {
                true => first.cells().map(String::from).collect(),
                false => (1..=first.width()).map(|position| format!("column_{position}")).collect(),
            },
            has_header,
            doubts: Vec::new(),
            line: first.line(),
            titles: (0..header.start).map(line_of).collect(),
            record_bytes: lines.records.iter().map(|record| record.range().len()).sum::<usize>()
                / lines.records.len(),
        };
        if has_header {
            head.match_width(&lines.records[header.end..]);
        }
        if is_guessed {
            let has_numbers = || !Grid::new(&lines.records[names..]).first_values().is_empty();
            head.doubts.extend(match header.len() {
                0 => Some(Doubt::NoHeader),
                1 => has_numbers().then_some(Doubt::NumbersAsNames),
                _ => Some(Doubt::MoreRows(header.filter(|&index| index != names).map(line_of).collect())),
            });
        }
        Ok(head)
    }

    /// Allows for a trailing delimiter that only the header or only the records have, and for R's row names.
    fn match_width(&mut self, records: &[Record<'_>]) {
        let Some((width, agreeing)) = delimiter::usual_width(records.iter()) else { return };
        let mut usual = records.iter().filter(|record| record.width() == width);
        let is_like_r = self.text.trim_end().ends_with('"') || self.dialect.delimiter == Some(b'\t');
        if width + 1 == self.names.len() && self.names[width].trim().is_empty() {
            self.names.pop();
        } else if width != self.names.len() + 1 {
            // Any difference is reported with the record that has it.
        } else if usual.all(|record| record.cells().last().is_some_and(|cell| cell.trim().is_empty())) {
            self.names.push(String::new());
        } else if is_like_r && agreeing == records.len() {
            self.names.insert(0, String::new());
            self.doubts.push(Doubt::RowNames);
        }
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

    /// As [`find_header`](Self::find_header), by the names that are `expected`, if they settle it.
    fn find_expected(
        &self,
        expected: &Expected,
        guessed: &(Range<usize>, usize),
    ) -> Option<(Range<usize>, usize)> {
        let score = expected.scorer();
        let scores = (self.start..self.records.len())
            .map(|index| (score(&mut self.records[index].cells().map(String::from)), index));
        // A record may well have one cell that is also a name.
        match scores
            .rev()
            .max_by_key(|&(score, _)| score)
            .filter(|&(score, index)| score > 1 || (score == 1 && index <= guessed.1))
        {
            Some((_, names)) if guessed.0.contains(&names) => Some((guessed.0.clone(), names)),
            Some((_, names)) => Some((names..names + 1, names)),
            None if expected.has_header => None,
            None => Some((guessed.0.start..guessed.0.start, guessed.0.start)),
        }
    }

    /// The records that make up the header, which may be none, and the one that has the names or the width.
    fn find_header(&self, options: &PourOptions) -> (Range<usize>, usize) {
        match options.header {
            Some(Header::Absent) => return (self.start..self.start, self.start),
            Some(Header::Line(_)) => return (self.start..self.start + 1, self.start),
            None => {}
        }
        let first = self.start + titles::count(&self.records[self.start..]).unwrap_or(0);
        let is_too_wide = self.records[first].width() > MAX_COLUMNS;
        let (depth, names) = if is_too_wide { (1, 0) } else { Grid::new(&self.records[first..]).header() };
        (first..first + depth, first + names)
    }
}
