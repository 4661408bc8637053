//! What a pour tells the person who asked for it.

use pourback_ops::fit::{Column, Counts, Fitted, Form, Kind, Remark};
use pourback_ops::spelling::{DateOrder, DecimalMark};
use serde::{Deserialize, Serialize};

use super::header::Doubt;
use super::leaks::Leak;
use super::source::{Lines, Source};
use super::write::Ledger;
use super::{Split, SplitBy, Summary, footer};
use crate::mapping::Mapping;
use crate::plural::counted;
use crate::{Report, Tensor};

/// How many items of a list, and characters of a cell, are shown.
const MOST_ITEMS: usize = 5;
const MOST_CHARACTERS: usize = 40;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Notes {
    notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Notes {
    pub fn into_summary(self, report: Report) -> Summary {
        Summary { report, notes: self.notes, warnings: self.warnings }
    }

    pub fn append(&mut self, later: Self) {
        self.notes.extend(later.notes);
        self.warnings.extend(later.warnings);
    }

    /// What was set aside. If a file `is_one_of_many`, each remark names it.
    pub fn add_lines(&mut self, source: &Source, totals: &Lines, is_one_of_many: bool) {
        let (mut all, head, line) = (Self::default(), &source.head, source.head.line);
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
        if !totals.footer.is_empty() {
            let lines = lines(&totals.footer);
            all.warnings.push(format!(
                "set aside {lines} as totals or remarks below the table; to keep such lines, give --no-footer"
            ));
        }
        let blank = totals.set_aside - totals.footer.len() as u64;
        if blank > 0 {
            all.notes.push(format!("set aside {}", counted(blank, "blank line", "blank lines")));
        }
        let named =
            |remark| if is_one_of_many { format!("{}: {remark}", source.path.display()) } else { remark };
        self.notes.extend(all.notes.into_iter().map(named));
        self.warnings.extend(all.warnings.into_iter().map(named));
    }

    /// The columns of a file that the fit does not have, and what became of them.
    pub fn add_unmatched(&mut self, source: &Source, matched: &[Option<usize>], fate: &str) {
        let extra =
            Vec::from_iter(source.head.names.iter().zip(matched).filter(|(_, fitted)| fitted.is_none()));
        if !extra.is_empty() {
            self.notes.push(format!(
                "not in the fit, and so {fate}: {}",
                list(extra.iter().map(|(name, _)| quoted(name)), ", ")
            ));
        }
    }

    pub fn add_fitted(&mut self, index: usize, Fitted { column, remarks }: &Fitted, has_own_scale: bool) {
        self.add_remarks(index, column, remarks);
        let categories = column.lookup().and_then(|lookup| lookup.categories().strings().ok());
        if let Some(total) =
            categories.and_then(|all| all.iter().find(|name| footer::names_total(name)).map(quoted))
        {
            self.warnings.push(format!(
                "{}: rows that say {total} count as records; if they sum up others, take them out of the file",
                label(index, &column.name)
            ));
        }
        if has_own_scale && (column.range.is_none() || column.kind == Kind::Boolean) {
            self.warnings.push(format!(
                "{}: it is no number or datetime among the features, so its --scale does nothing",
                label(index, &column.name)
            ));
        }
    }

    pub fn add_remarks(&mut self, index: usize, column: &Column, remarks: &[Remark]) {
        let (kind, column) = (column.kind, label(index, &column.name));
        let groups = |groups: &[Vec<String>]| {
            list(groups.iter().map(|group| list(group.iter().map(|cell| quoted(cell)), ", ")), "; ")
        };
        let mut warn = |message: String| self.warnings.push(format!("{column}: {message}"));
        for remark in remarks {
            match remark {
                Remark::Empty => warn("it has no values, so it is carried and is not a feature".into()),
                Remark::Mostly { kind: most, others } => warn(format!(
                    "most cells read as a {most}, but {others} do not, so its kind is {kind}; to count those as missing, give --kind '#{}={most}'",
                    index + 1
                )),
                Remark::AssumedMark(mark) => {
                    let (used, other) =
                        if *mark == DecimalMark::Point { ("point", "comma") } else { ("comma", "point") };
                    warn(format!(
                        "its numbers do not show which mark is the decimal one, so a {used} was assumed; to choose, give --decimal {used} or --decimal {other}"
                    ));
                }
                Remark::AssumedOrder(order) => warn(format!(
                    "no date shows whether day or month comes first, so the {} was assumed; to choose, give --date-order dmy or --date-order mdy",
                    first_of(*order)
                )),
                Remark::OtherOrder(order) => warn(format!(
                    "unlike the fit's, some dates have the {} first, so all were read that way; to choose, give --date-order dmy or --date-order mdy",
                    first_of(*order)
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

    /// What the tensors do not show, and what the target is.
    pub fn add_outcome(&mut self, mapping: &Mapping, ledger: &Ledger<'_>, is_served: bool) {
        for (index, (column, counts)) in mapping.columns.iter().zip(&ledger.counts).enumerate() {
            self.warnings.extend(oddities(index, column, counts, is_served || ledger.split.is_some()));
            self.notes.extend(about_target(index, column, counts));
        }
        if mapping.tokenized.is_none() && mapping.placement.tensors().all(|tensor| tensor == Tensor::Target) {
            self.warnings.push(
                match (ledger.rows, mapping.columns.len()) {
                    (0, _) => "the table has no rows, so there are no tensors",
                    (_, 1) if mapping.placement.tensors().next().is_none() => {
                        "the only column is carried, so there are no tensors; to split it, give --delimiter"
                    }
                    _ => "no column is a feature; to choose some, give --features or --kind",
                }
                .into(),
            );
        }
    }

    pub fn add_tokenized(&mut self, mapping: &Mapping, has_tokenizer: bool) {
        if has_tokenizer && mapping.tokenized.is_none() {
            self.warnings.push(
                "no feature is text, so nothing is tokenized; to make a column text, give --kind COL=text"
                    .into(),
            );
        }
    }

    pub fn add_split(&mut self, mapping: &Mapping, ledger: &Ledger<'_>, split: Option<&Split>) {
        let Some((split, counts @ [train, valid, test])) = split.zip(ledger.split) else { return };
        let left_out = match (ledger.rows - train - valid - test, &split.by) {
            (0, _) => String::new(),
            (rows, SplitBy::Time(_)) => format!(", and {rows} without a target or a time left out"),
            (rows, _) => format!(", and {rows} without a target left out"),
        };
        self.notes.push(format!(
            "rows for training, validation and testing: {train}, {valid} and {test}{left_out}"
        ));
        for (name, _) in super::SPLIT_FILES
            .iter()
            .zip(counts.iter().zip(split.shares))
            .filter(|&(_, (&rows, share))| rows == 0 && share > 0.0)
        {
            self.warnings.push(format!("{name} is empty; give it a larger share, or another --seed"));
        }
        let date = mapping
            .columns
            .iter()
            .position(|column| column.kind == Kind::Datetime && column.form() != Form::Regression);
        if let Some(date) = date.filter(|_| !matches!(split.by, SplitBy::Time(_))) {
            self.warnings.push(format!(
                "the rows have dates and were split at random, so a model trains on the future of its test rows; to test on later ones, give --split-time {}",
                argument(date, &mapping.columns[date].name)
            ));
        }
    }

    pub fn add_leaks(&mut self, mapping: &Mapping, leaks: &[Leak]) {
        for &Leak { feature, target, explains, is_missing_alike } in leaks {
            let (name, target) = (&mapping.columns[feature].name, quoted(&mapping.columns[target].name));
            let signs = match (explains.map(|share| 100.0 * share), is_missing_alike) {
                (Some(share), false) => format!("alone explains {share:.0}% of the target {target}"),
                (Some(share), true) => format!(
                    "alone explains {share:.0}% of the target {target}, and is missing in the same rows"
                ),
                (None, _) => format!("is missing in the same rows as the target {target}"),
            };
            self.warnings.push(format!(
                "{} {signs}; if it is not known when predicting, give --carry {}",
                label(feature, name),
                argument(feature, name)
            ));
        }
    }
}

/// `may_be_unseen` if there are rows that the fit has not learned from.
pub(super) fn oddities(
    index: usize,
    column: &Column,
    counts: &Counts,
    may_be_unseen: bool,
) -> impl Iterator<Item = String> {
    let (fate, kind) = (["gets id 1", "get id 1"], column.kind);
    let [one, many] = match column.form() {
        Form::OneHots => ["is all zeros", "are all zeros"],
        Form::Classes => ["gets class -1", "get class -1"],
        _ => fate,
    };
    let (sort, remedy) = if may_be_unseen {
        ("unseen or rare", "")
    } else {
        ("rare", "; to keep more, change --max-categories or --min-frequency")
    };
    let example = counts.misfit.as_ref().map_or(String::new(), |(_, cell)| quoted(cell));
    let each = [
        (
            counts.infinite,
            ["infinite cell counts", "infinite cells count"].map(|cells| format!("{cells} as missing")),
        ),
        (
            counts.unseen,
            [format!("cell is {sort} and {one}{remedy}"), format!("cells are {sort} and {many}{remedy}")],
        ),
        (
            counts.unreadable,
            ["cell counts", "cells count"]
                .map(|cells| format!("{cells} as missing, such as {example}, which is not a {kind}")),
        ),
        (
            counts.saturated,
            ["value is", "values are"].map(|values| {
                format!("{values} beyond the tensor's type and saturated; choose another --scale or --dtype")
            }),
        ),
    ];
    let name = label(index, &column.name);
    (each.into_iter().filter(|&(count, _)| count > 0))
        .map(move |(count, [one, many])| format!("{name}: {}", counted(count, &one, &many)))
}

fn about_target(index: usize, column: &Column, counts: &Counts) -> Option<String> {
    /// Whole numbers in no wider a range may well be classes.
    const FEW: f64 = 10.0;
    let may_be_classes =
        column.dtype().is_integer() && column.statistics.is_some_and(|own| own.max - own.min <= FEW);
    let what = match column.form() {
        Form::Regression if may_be_classes => {
            format!("is a regression (for classes, give --kind {}=category)", argument(index, &column.name))
        }
        Form::Regression => "is a regression".into(),
        Form::Classes => format!(
            "has {} ({})",
            counted(column.classes.len() as u64, "class", "classes"),
            list(column.classes.iter().map(|name| quoted(name)), ", ")
        ),
        _ => return None,
    };
    let missing = match counts.missing {
        0 => "is never missing".into(),
        rows => format!("is missing in {}", counted(rows, "row", "rows")),
    };
    Some(format!("the target {} {what}, and {missing}", quoted(&column.name)))
}

/// A column as it can be typed in a shell.
fn argument(index: usize, name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.len() <= MOST_CHARACTERS
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain { name.into() } else { format!("'#{}'", index + 1) }
}

fn first_of(order: DateOrder) -> &'static str {
    if order == DateOrder::DayFirst { "day" } else { "month" }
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
pub(super) fn quoted(cell: &str) -> String {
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
