//! Guesses a file's line end and delimiter from its start.

use pourback_core::SharedText;
use pourback_io::csv::{Dialect, Record, Records};

/// In order of preference, for a file that two of them would split equally well. Commas are common in cells.
const CANDIDATES: [u8; 4] = *b"\t;,|";

/// How many records are looked at.
pub(super) const SAMPLE_RECORDS: usize = 100;

pub(super) fn newline(sample: &[u8]) -> u8 {
    let count = |wanted: u8| sample.iter().filter(|&&byte| byte == wanted).count();
    let pairs = || sample.windows(2).filter(|pair| pair == b"\r\n").count();
    // The sample may end between the two bytes of a pair.
    let returns = count(b'\r') - usize::from(sample.ends_with(b"\r") && sample.contains(&b'\n'));
    if returns > count(b'\n') && returns - pairs() > count(b'\n') { b'\r' } else { b'\n' }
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
        let filled: Vec<_> =
            records.iter().filter(|record| !record.is_blank()).take(SAMPLE_RECORDS).collect();
        let (width, agreeing) = usual_width(filled.iter().filter(|record| record.width() > 1))?;
        let first = filled.first()?.width();
        (first > 1 || 2 * agreeing > filled.len()).then_some((agreeing, first == width, delimiter))
    };
    CANDIDATES
        .iter()
        .rev()
        .filter_map(score)
        .max_by_key(|&(agreeing, starts_well, _)| (agreeing, starts_well))
        .map(|best| best.2)
}

/// The commonest width, the earliest on a tie, and how many records have it.
pub(super) fn usual_width<'a>(records: impl Iterator<Item = &'a Record<'a>>) -> Option<(usize, usize)> {
    let widths: Vec<usize> = records.map(Record::width).collect();
    let with_count = |&width: &usize| (width, widths.iter().filter(|&&other| other == width).count());
    widths.iter().rev().map(with_count).max_by_key(|&(_, count)| count)
}
