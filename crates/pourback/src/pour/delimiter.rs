//! Guesses a file's line end and delimiter from its start.

use pourback_core::SharedText;
use pourback_io::csv::{Dialect, Record, Records};
use pourback_ops::fit::Class;

/// In order of preference, for a file that two of them would split equally well. Commas are common in cells.
const CANDIDATES: [u8; 4] = *b"\t;,|";

/// How many records are looked at.
pub(super) const SAMPLE_RECORDS: usize = 100;

/// The byte that ends the first line, which is the first line break outside quotes.
pub(super) fn newline(sample: &[u8]) -> u8 {
    let (mut inside, mut may_open) = (false, true);
    let is_line_break = |&byte: &u8| {
        if byte == b'"' && (inside || may_open) {
            (inside, may_open) = (!inside, true);
        } else if byte != b' ' {
            may_open = CANDIDATES.contains(&byte);
        }
        !inside && matches!(byte, b'\r' | b'\n')
    };
    let Some(first) = sample.iter().position(is_line_break) else { return b'\n' };
    if sample[first..].iter().find(|&&byte| byte != b'\r') == Some(&b'\n') { b'\n' } else { b'\r' }
}

/// The delimiter that a first line such as `sep=;` announces to spreadsheets.
pub(super) fn announced(sample: &str) -> Option<u8> {
    match sample.trim_start_matches('"').as_bytes() {
        [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n' | b'"', ..] if !b"\"\r\n".contains(delimiter) => {
            Some(*delimiter)
        }
        _ => None,
    }
}

/// The delimiter that gives the most records one width, or else one that splits the first record.
pub(super) fn guess(sample: &SharedText, newline: u8) -> Option<u8> {
    let score = |&delimiter: &u8| {
        if !sample.as_str().contains(char::from(delimiter)) {
            return None;
        }
        let records = Records::scan(sample.clone(), Dialect { delimiter: Some(delimiter), newline }, 1);
        let mut filled: Vec<_> =
            records.iter().filter(|record| !record.is_blank()).take(SAMPLE_RECORDS).collect();
        // The commas in a comment say nothing about the table.
        let is_comment = |record: &Record<'_>| sample.as_str()[record.range()].starts_with("# ");
        if !filled.iter().all(is_comment) {
            filled.retain(|record| !is_comment(record));
        }
        let (width, agreeing) = usual_width(filled.iter().filter(|record| record.width() > 1))?;
        let first = filled.first()?.width();
        // Of two that split equally well, one that sets a number or date free is likelier.
        let last = filled.last()?;
        let words = last.cells().take(SAMPLE_RECORDS).filter(|cell| Class::of(cell) == Class::Other).count();
        let score = (agreeing, first == width, words < last.width(), delimiter);
        (first > 1 || 2 * agreeing > filled.len()).then_some(score)
    };
    CANDIDATES
        .iter()
        .rev()
        .filter_map(score)
        .max_by_key(|score| (score.0, score.1, score.2))
        .map(|best| best.3)
}

/// The commonest width, the earliest on a tie, and how many records have it.
pub(super) fn usual_width<'a>(records: impl Iterator<Item = &'a Record<'a>>) -> Option<(usize, usize)> {
    let widths: Vec<usize> = records.map(Record::width).collect();
    let with_count = |&width: &usize| (width, widths.iter().filter(|&&other| other == width).count());
    widths.iter().rev().map(with_count).max_by_key(|&(_, count)| count)
}
