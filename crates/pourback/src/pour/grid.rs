//! Tells rows of names from rows of data, by comparing them with the rows below.

use std::borrow::Cow;
use std::collections::HashSet;

use pourback_io::csv::Record;
use pourback_ops::fit::Class;

/// Enough rows to tell which columns hold numbers or dates.
const ROWS: usize = 12;
const DEEPEST_HEADER: usize = 3;

pub(super) fn is_value(cell: &str) -> bool {
    matches!(Class::of(cell), Class::Number | Class::Date)
}

/// The cells of a table's first rows.
pub(super) struct Grid<'a>(Vec<Vec<Cow<'a, str>>>);

impl<'a> Grid<'a> {
    /// Takes the first of `records`, which must exist, and those after it that are as wide.
    pub fn new(records: &[Record<'a>]) -> Self {
        let rows = records.iter().take_while(|record| record.width() == records[0].width()).take(ROWS);
        Self(rows.map(|record| record.cells().collect()).collect())
    }

    /// How many rows the header has, which may be none, and which of them has the names.
    pub fn header(&self) -> (usize, usize) {
        if self.starts_with_data() {
            return (0, 0);
        }
        let depth = 1 + (1..DEEPEST_HEADER).take_while(|&row| self.is_labels(row)).count();
        let distinct = |row: usize| {
            self.0[row].iter().filter(|cell| !cell.trim().is_empty()).collect::<HashSet<_>>().len()
        };
        (depth, if depth == 1 { 0 } else { (0..depth).rev().max_by_key(|&row| distinct(row)).unwrap_or(0) })
    }

    fn below(&self, row: usize, column: usize) -> impl Iterator<Item = &str> {
        self.0.iter().skip(row + 1).map(move |cells| &*cells[column])
    }

    /// Whether the cells below `row` include numbers or dates, and no words.
    fn has_values_below(&self, row: usize, column: usize) -> bool {
        self.below(row, column).all(|cell| Class::of(cell) != Class::Other)
            && self.below(row, column).any(is_value)
    }

    /// Whether the first row is like the others, and not names that happen to be numbers, such as years.
    fn starts_with_data(&self) -> bool {
        let is_like_the_rest = |(column, cell): (usize, &Cow<'_, str>)| match is_value(cell) {
            true => self.has_values_below(0, column),
            false => self.below(0, column).any(|other| other == cell),
        };
        if !self.0[0].iter().enumerate().all(is_like_the_rest) {
            return false;
        }
        let values: Vec<&str> =
            self.0[0].iter().map(|cell| cell.trim()).filter(|cell| is_value(cell)).collect();
        let wholes: Option<Vec<i64>> = values.iter().map(|cell| cell.parse().ok()).collect();
        let counts_up = wholes.is_some_and(|wholes| match wholes[..] {
            [] | [0] => true,
            [_] => false,
            _ => wholes.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1])),
        });
        !counts_up && (values.len() < 3 || !values.iter().all(|cell| Class::of(cell) == Class::Date))
    }

    /// Whether a row has words where the rows below have numbers or dates, as units and second headers do.
    fn is_labels(&self, row: usize) -> bool {
        let Some(cells) =
            self.0.get(row).filter(|cells| cells.len() > 1 && !cells.iter().any(|cell| is_value(cell)))
        else {
            return false;
        };
        // A dash is the unit of a plain number.
        let is_word =
            |&column: &usize| cells[column].trim() == "-" || Class::of(&cells[column]) == Class::Other;
        let (labels, others): (Vec<_>, Vec<_>) =
            (0..cells.len()).filter(is_word).partition(|&column| self.has_values_below(row, column));
        // One word among values, or the same in each column, may be a record that says `unknown`.
        let words: HashSet<_> =
            labels.iter().map(|&column| cells[column].trim()).filter(|&word| word != "-").collect();
        let is_bracketed = |&column: &usize| cells[column].trim().starts_with(['(', '[']);
        words.len() > 1 || (!labels.is_empty() && (others.is_empty() || labels.iter().all(is_bracketed)))
    }
}
