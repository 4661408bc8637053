//! Finds what closes a table without being a record.

use pourback_io::csv::{Record, Records};
use pourback_ops::fit::Class;

const TOTAL_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamt"];

/// The last records of a file's last block that are not rows.
#[derive(Debug, Default)]
pub(super) struct Footer {
    pub records: usize,
    /// The lines of those that are not blank.
    pub lines: Vec<u64>,
}

impl Footer {
    /// Blank lines, comments such as `# 40 rows`, the end of a Markdown code block, and one row of totals.
    pub fn find(records: &Records, width: usize) -> Self {
        let is_remark = |record: &Record<'_>| {
            record.width() < width
                && record.cells().next().is_some_and(|cell| cell.starts_with("# ") || cell.trim() == "```")
        };
        let mut len =
            records.iter().rev().take_while(|record| record.is_blank() || is_remark(record)).count();
        let mut above = records.iter().rev().skip(len);
        len += usize::from(above.next().is_some_and(|last| last.width() == width && is_totals(&last, above)));
        let footer = records.iter().skip(records.iter().len() - len);
        Self {
            records: len,
            lines: footer.filter(|record| !record.is_blank()).map(|record| record.line()).collect(),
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
