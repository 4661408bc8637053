//! What a pour tells the person who asked for it.

use pourback_ops::fit::{Fitted, Remark};
use pourback_ops::spelling::{DateOrder, DecimalMark};

use super::header::{Doubt, Head};
use super::survey::Totals;
use crate::Fit;

/// How many items of a list, and characters of a cell, are shown.
const MOST_ITEMS: usize = 5;
const MOST_CHARACTERS: usize = 40;

#[derive(Debug, Default)]
pub(super) struct Notes {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Notes {
    pub fn about_table(head: &Head, totals: &Totals) -> Self {
        let mut all = Self::default();
        let line = head.line;
        if !head.titles.is_empty() {
            all.notes.push(format!(
                "set aside {} above the table; to choose the header, give --header-line",
                lines(&head.titles)
            ));
        }
        all.warnings.extend(head.doubts.iter().map(|doubt| match doubt {
            Doubt::NoHeader => format!(
                "line {line} looks like data, so there is no header; if it is one, give --header-line {line}"
            ),
            Doubt::NumbersAsNames => format!(
                "line {line} was taken for the header, though it has numbers; if it is data, give --no-header"
            ),
            Doubt::MoreRows(more) => format!(
                "set aside {} as part of the header on line {line}; to choose the header, give --header-line",
                lines(more)
            ),
            Doubt::RowNames => format!(
                "the header on line {line} is one name short, so the first column was taken for row names"
            ),
        }));
        if !totals.footer_lines.is_empty() {
            let lines = lines(&totals.footer_lines);
            all.warnings.push(format!(
                "set aside {lines} as totals or remarks below the table; to keep such lines, give --no-footer"
            ));
        }
        let blank = totals.lines_set_aside - totals.footer_lines.len() as u64;
        if blank > 0 {
            all.notes.push(format!("set aside {}", counted(blank, "blank line", "blank lines")));
        }
        all
    }

    pub fn add_column(&mut self, index: usize, fitted: &Fitted) {
        let (column, kind, counts) = (label(index, &fitted.column.name), fitted.column.kind, fitted.counts);
        let groups = |groups: &[Vec<String>]| {
            list(groups.iter().map(|group| list(group.iter().map(|cell| quoted(cell)), ", ")), "; ")
        };
        let mut warn = |message: String| self.warnings.push(format!("{column}: {message}"));
        if counts.infinite > 0 {
            warn(format!(
                "{} as missing",
                counted(counts.infinite, "infinite cell counts", "infinite cells count")
            ));
        }
        if counts.unseen > 0 {
            let cells =
                counted(counts.unseen, "cell has a rare value and gets", "cells have rare values and get");
            warn(format!("{cells} id 1; to keep more, raise --max-categories"));
        }
        for remark in &fitted.remarks {
            match remark {
                Remark::Empty => warn("it has no values, so it is carried and is not a feature".into()),
                Remark::Unreadable(example) => warn(format!(
                    "{} as missing, such as {}, which is not a {kind}",
                    counted(counts.unreadable, "cell counts", "cells count"),
                    quoted(example)
                )),
                Remark::Mostly { kind: most, others } => warn(format!(
                    "most cells read as a {most}, but {others} do not, so its kind is {kind}; to count those as missing, give --kind '#{}={most}'",
                    index + 1
                )),
                Remark::AssumedMark(mark) => {
                    let (used, other) =
                        if *mark == DecimalMark::Point { ("point", "comma") } else { ("comma", "point") };
                    warn(format!(
                        "no number shows which mark is the decimal one, so a {used} was assumed; to choose, give --decimal {used} or --decimal {other}"
                    ));
                }
                Remark::AssumedOrder(order) => warn(format!(
                    "no date shows whether day or month comes first, so the {} was assumed; to choose, give --date-order dmy or --date-order mdy",
                    if *order == DateOrder::DayFirst { "day" } else { "month" }
                )),
                Remark::KeptApart(codes) => {
                    warn(format!("these look alike, but stay apart as categories: {}", groups(codes)));
                }
                Remark::TooManyValues(limit) => {
                    warn(format!(
                        "it has over {limit} distinct values, so it is carried; to count more, raise --max-categories"
                    ));
                }
                Remark::Merged(spellings) => {
                    self.notes.push(format!(
                        "{column}: merged {}; to keep them apart, give --exact",
                        groups(spellings)
                    ));
                }
            }
        }
    }

    pub fn add_tensors(&mut self, fit: &Fit, rows: u64, saturated: &[u64]) {
        if fit.placement.tensors().next().is_none() {
            self.warnings.push(match (rows, fit.columns.len()) {
                (0, _) => "the table has no rows, so there are no tensors".into(),
                (_, 1) => {
                    "the only column is carried, so there are no tensors; to split it, give --delimiter"
                        .into()
                }
                _ => {
                    "every column is carried, so there are no tensors; to choose features, give --kind".into()
                }
            });
        }
        for (index, (column, &count)) in
            fit.columns.iter().zip(saturated).enumerate().filter(|(_, (_, count))| **count > 0)
        {
            let (column, values) = (label(index, &column.name), counted(count, "value is", "values are"));
            self.warnings.push(format!(
                "{column}: {values} beyond {} and saturated; choose another --scale or --dtype",
                fit.dtype
            ));
        }
    }
}

fn lines(numbers: &[u64]) -> String {
    format!(
        "{} {}",
        if numbers.len() == 1 { "line" } else { "lines" },
        list(numbers.iter().map(u64::to_string), ", ")
    )
}

fn label(index: usize, name: &str) -> String {
    format!("column {}", if name.trim().is_empty() { format!("#{}", index + 1) } else { quoted(name) })
}

/// In quotes, with control characters escaped.
fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}

fn list(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more =
        items.len().checked_sub(MOST_ITEMS).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    items.take(MOST_ITEMS).chain(more).collect::<Vec<_>>().join(separator)
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
