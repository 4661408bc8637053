//! Finds what closes a table without being a record.

use std::borrow::Cow;

use pourback_core::NDArray;
use pourback_io::csv::{Record, Records};
use pourback_ops::fit::{Class, Parsed, Reading};
use pourback_ops::spelling::{DecimalMark, MissingWords};

const TOTALS: [&str; 8] =
    ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "zwischensumme"];
/// These stand beside totals, or else must prove themselves by their numbers.
const STATISTICS: [&str; 12] = [
    "",
    "all",
    "overall",
    "average",
    "avg",
    "mean",
    "median",
    "min",
    "max",
    "count",
    "durchschnitt",
    "mittelwert",
];
const NOTES: [&str; 7] = ["# ", "* ", "©", "source:", "note:", "notes:", "quelle:"];

const MOST_SUMS_TRIED: usize = 16;
const MOST_SUMMARIES: usize = 8;

/// The last records of a file's last block that are not rows.
#[derive(Debug, Default)]
pub(super) struct Footer {
    pub records: usize,
    /// The lines of those that are not blank.
    pub lines: Vec<u64>,
}

impl Footer {
    /// Rows of totals and the like, and then blank lines, notes and the marks that end a Markdown code block or a DOS file.
    pub fn find(records: &Records, width: usize) -> Self {
        let all: Vec<_> = records.iter().collect();
        let without = |end: usize, is_footer: &dyn Fn(&Record<'_>) -> bool| {
            all[..end]
                .iter()
                .rposition(|record| !record.is_blank() && !is_footer(record))
                .map_or(0, |last| last + 1)
        };
        let before_prose = without(all.len(), &|record| is_note(record, width) || is_prose(record, width));
        let mut end = without_summaries(&all[..before_prose], width);
        // Words that go on right after the last row may be a record that was cut short.
        if end == before_prose {
            let is_sure = |record: &Record<'_>| record.is_blank() || is_note(record, width);
            end += all[end..].iter().take_while(|record| !is_sure(record)).count();
        }
        let end = without(end, &|_| false);
        let lines = all[end..].iter().filter(|record| !record.is_blank()).map(Record::line).collect();
        Self { records: all.len() - end, lines }
    }
}

fn word(cell: &str) -> String {
    cell.trim().trim_end_matches(':').to_lowercase()
}

/// Whether a cell says `Total` or the like.
pub(super) fn names_total(cell: &str) -> bool {
    cell.len() < 20 && TOTALS.contains(&&*word(cell))
}

/// A line such as `Source: census` or `(40 rows)`.
fn is_note(record: &Record<'_>, width: usize) -> bool {
    let text = record.cells().next().unwrap_or_default().trim().to_lowercase();
    let is_short = record.width() < width;
    let is_count = text.starts_with('(') && text.ends_with(')') && text.contains(" row");
    (is_short && (is_count || text == "```" || text == "\u{1a}"))
        || ((is_short || is_prose(record, width)) && NOTES.iter().any(|start| text.starts_with(start)))
}

/// Several words, and nothing in the other columns.
fn is_prose(record: &Record<'_>, width: usize) -> bool {
    let mut cells = record.cells();
    width > 1
        && cells.next().is_some_and(|cell| cell.trim().contains(' ') && Class::of(&cell) == Class::Other)
        && cells.all(|cell| cell.trim().is_empty())
}

/// How many of the records are left without the rows at their end that sum up the others.
fn without_summaries(records: &[Record<'_>], width: usize) -> usize {
    let filled = || (0..records.len()).rev().filter(|&index| !records[index].is_blank());
    let summaries: Vec<_> = filled()
        .take(MOST_SUMMARIES)
        .map_while(|index| Some((index, Summary::of(&records[index], width)?)))
        .collect();
    let is_footer = |count: usize| {
        let rows = &records[..summaries[count - 1].0];
        summaries[..count].iter().all(|(_, summary)| summary.is_unlike(rows))
            && summaries[..count].iter().any(|(_, summary)| summary.sums_up(rows))
    };
    (1..=summaries.len())
        .rev()
        .find(|&count| is_footer(count))
        .map_or(records.len(), |count| summaries[count - 1].0)
}

/// A label such as `Total` or `Mean`, or none in the first column, and otherwise only numbers.
struct Summary<'a> {
    label: (usize, Cow<'a, str>),
    numbers: Vec<(usize, Cow<'a, str>)>,
}

impl<'a> Summary<'a> {
    fn of(record: &Record<'a>, width: usize) -> Option<Self> {
        let filled = record.cells().enumerate().filter(|(_, cell)| !cell.trim().is_empty());
        let (numbers, mut labels): (Vec<_>, Vec<_>) =
            filled.partition(|(_, cell)| matches!(Class::of(cell), Class::Number | Class::Marker));
        let label = labels.pop().unwrap_or_default();
        let is_known = names_total(&label.1) || STATISTICS.contains(&&*word(&label.1));
        (record.width() == width && is_known && labels.is_empty() && numbers.first()?.0 > label.0)
            .then_some(Self { label, numbers })
    }

    /// Whether none of the `rows` has its label.
    fn is_unlike(&self, rows: &[Record<'_>]) -> bool {
        cells(rows, self.label.0).all(|cell| cell != self.label.1)
    }

    /// The `rows` may be only the last of many, so a sum may be greater than theirs.
    fn sums_up(&self, rows: &[Record<'_>]) -> bool {
        const MANY: usize = 100;
        let fits = |(column, cell): &(usize, Cow<'_, str>), mark| {
            let all = NDArray::from_strs(cells(rows, *column).chain([cell.clone()])).ok()?;
            let parsed = Parsed::read(&all, Reading::Number(mark), &MissingWords::default()).ok()?;
            let mut terms = parsed.floats().ok()?.into_vec::<f64>().ok()?;
            let own = terms.pop().filter(|own| !own.is_nan())?;
            terms.retain(|term| !term.is_nan());
            let (sum, has_negatives) = (terms.iter().sum::<f64>(), terms.iter().any(|&term| term < 0.0));
            let is_near = |wanted: f64| (own - wanted).abs() <= 1e-3 * wanted.abs();
            let telling = terms.iter().filter(|&&term| term != 0.0).count();
            Some(match &*word(&self.label.1) {
                _ if names_total(&self.label.1) => has_negatives || terms.iter().all(|&term| term <= own),
                "" | "all" | "overall" => {
                    telling >= 3 && (is_near(sum) || (telling >= MANY && !has_negatives && own > sum))
                }
                "min" | "max" | "count" | "median" => false,
                _ => telling >= MANY || (telling >= 3 && is_near(sum / terms.len() as f64)),
            })
        };
        let marks = [DecimalMark::Point, DecimalMark::Comma];
        let fit = |number| marks.into_iter().filter_map(|mark| fits(number, mark)).max();
        self.numbers
            .iter()
            .take(MOST_SUMS_TRIED)
            .any(|number| fit(number).unwrap_or(names_total(&self.label.1)))
    }
}

fn cells<'a>(rows: &[Record<'a>], column: usize) -> impl Iterator<Item = Cow<'a, str>> {
    rows.iter().filter(|row| !row.is_blank()).filter_map(move |row| row.cells().nth(column))
}
