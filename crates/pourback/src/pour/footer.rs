//! Finds what closes a table without being a record.

use std::borrow::Cow;

use pourback_io::csv::{Record, Records};
use pourback_ops::fit::Class;

const TOTAL_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamt"];

const MOST_SUMS_TRIED: usize = 16;

/// The last records of a file's last block that are not rows.
#[derive(Debug, Default)]
pub(super) struct Footer {
    pub records: usize,
    /// The lines of those that are not blank.
    pub lines: Vec<u64>,
}

impl Footer {
    /// Blank lines, remarks such as `# note` and `(40 rows)`, the marks that end a Markdown code block or a
    /// DOS file, and one row of totals.
    pub fn find(records: &Records, width: usize) -> Self {
        let is_remark = |record: &Record<'_>| {
            record.width() < width
                && record.cells().next().is_some_and(|cell| match cell.trim() {
                    "```" | "\u{1a}" => true,
                    text => {
                        text.starts_with("# ")
                            || (text.starts_with('(') && text.ends_with(')') && text.contains(" row"))
                    }
                })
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

/// Whether a record is a label such as `Total`, which no record above has, and then numbers that could be sums.
fn is_totals<'a>(record: &Record<'_>, above: impl Iterator<Item = Record<'a>> + Clone) -> bool {
    let filled: Vec<_> = record.cells().enumerate().filter(|(_, cell)| !cell.trim().is_empty()).collect();
    let Some(((label_column, label), numbers)) = filled.split_first() else { return false };
    let cells_above = |column: usize| above.clone().filter_map(move |other| other.cells().nth(column));
    let could_be_sum = |(column, cell): &(usize, Cow<'_, str>)| {
        let Ok(sum) = cell.trim().parse::<f64>() else { return true };
        let terms = || cells_above(*column).filter_map(|term| term.trim().parse::<f64>().ok());
        terms().all(|term| term <= sum) || terms().any(|term| term < 0.0)
    };
    TOTAL_LABELS.contains(&label.trim().trim_end_matches(':').to_lowercase().as_str())
        && numbers.iter().all(|(_, cell)| matches!(Class::of(cell), Class::Number | Class::Marker))
        && numbers.iter().take(MOST_SUMS_TRIED).any(could_be_sum)
        && cells_above(*label_column).all(|cell| cell != *label)
}
