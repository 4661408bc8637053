//! Finds what closes a table without being a record.

use pourback_io::csv::{Record, Records};
use pourback_ops::fit::Class;

const TOTAL_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamt"];

/// The last records of a file's last block that are not rows.
#[derive(Debug, Default)]
pub(super) struct Footer {
    pub records: usize,
    /// The line of a row of totals.
    pub totals_line: Option<u64>,
}

impl Footer {
    pub fn find(records: &Records, width: usize) -> Self {
        let blank = records.iter().rev().take_while(Record::is_blank).count();
        let mut above = records.iter().rev().skip(blank);
        match above.next().filter(|last| last.width() == width && is_totals(last, above)) {
            Some(totals) => Self { records: blank + 1, totals_line: Some(totals.line()) },
            // With two columns, the last row may be one whose cells are both missing.
            None => Self { records: if width == 1 { blank } else { 0 }, totals_line: None },
        }
    }
}

/// Whether a record is a label such as `Total`, which no record above has, and then only numbers.
fn is_totals<'a>(record: &Record<'_>, mut above: impl Iterator<Item = Record<'a>>) -> bool {
    let mut filled = record.cells().enumerate().filter(|(_, cell)| !cell.trim().is_empty()).peekable();
    let Some((column, label)) = filled.next() else { return false };
    TOTAL_LABELS.contains(&label.trim().trim_end_matches(':').to_lowercase().as_str())
        && filled.peek().is_some()
        && filled.all(|(_, cell)| matches!(Class::of(&cell), Class::Number | Class::Marker))
        && above.all(|other| other.cells().nth(column).is_none_or(|cell| cell != label))
}
