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
        // The next rows may be part of the header too.
        let row = row.max((DEEPEST_HEADER - 1).min(self.0.len().saturating_sub(3)));
        self.below(row, column).all(|cell| Class::of(cell) != Class::Other)
            && self.below(row, column).any(is_value)
    }

    /// Whether the first row has only words, and some stand above numbers or dates.
    pub fn starts_with_names(&self) -> bool {
        self.0[0].iter().all(|cell| Class::of(cell) == Class::Other)
            && (0..self.0[0].len()).any(|column| self.has_values_below(0, column))
    }

    /// The numbers and dates in the first row that stand above others.
    pub fn first_values(&self) -> Vec<&str> {
        let like_the_rest =
            |&(column, cell): &(usize, &Cow<'_, str>)| is_value(cell) && self.has_values_below(0, column);
        self.0[0].iter().enumerate().filter(like_the_rest).map(|(_, cell)| cell.trim()).collect()
    }

    /// Whether the first row is like the others, and not names that happen to be numbers, such as years.
    fn starts_with_data(&self) -> bool {
        let (cells, values) = (&self.0[0], self.first_values());
        let words = || (0..cells.len()).filter(|&column| Class::of(&cells[column]) == Class::Other);
        let names_an_index = cells[0].is_empty() && self.below(0, 0).all(|cell| !cell.is_empty());
        let has_stray_values = cells.iter().filter(|cell| is_value(cell)).count() > values.len();
        if values.is_empty()
            || has_stray_values
            || names_an_index
            || words().any(|column| self.has_values_below(0, column))
        {
            return false;
        }
        if words().any(|column| self.below(0, column).any(|cell| cell == cells[column])) {
            return true;
        }
        let Ok(numbers) = values.iter().map(|cell| cell.parse()).collect::<Result<Vec<f64>, _>>() else {
            return values.len() < 3 || values.iter().any(|cell| Class::of(cell) != Class::Date);
        };
        let is_year = |number: f64| number.fract() == 0.0 && (1800.0..2200.0).contains(&number);
        let has_years_below = || self.0[1].iter().any(|cell| cell.trim().parse().is_ok_and(is_year));
        let are_years =
            numbers.iter().all(|&number| is_year(number)) && (numbers.len() > 1 || !has_years_below());
        let count_from_start = numbers.iter().zip(0..).all(|(&number, place)| number == f64::from(place));
        let rise = numbers.is_sorted_by(|a, b| a < b);
        let are_steps = numbers.len() >= 3
            && (words().next().is_some() || numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0));
        !(rise && (are_years || count_from_start || are_steps))
    }

    /// Whether a row has words where the rows below have numbers or dates, as units and second headers do.
    fn is_labels(&self, row: usize) -> bool {
        // Measurements such as `<0.5` are no values, and no labels either.
        let is_datum =
            |cell: &str| is_value(cell.trim().trim_start_matches(['<', '>', '~'])) || cell.trim() == "None";
        let Some(cells) =
            self.0.get(row).filter(|cells| cells.len() > 1 && !cells.iter().any(|cell| is_datum(cell)))
        else {
            return false;
        };
        // Below two rows of names, pandas puts the name of the index on a row of its own.
        if row > 1 && self.0[0][0].is_empty() && cells[1..].iter().all(|cell| cell.is_empty()) {
            return true;
        }
        // A dash is the unit of a plain number.
        let is_word =
            |&column: &usize| cells[column].trim() == "-" || Class::of(&cells[column]) == Class::Other;
        let (labels, others): (Vec<_>, Vec<_>) =
            (0..cells.len()).filter(is_word).partition(|&column| self.has_values_below(row, column));
        // One word among values, or the same in each column, may be a record that says `unknown`.
        let words: HashSet<_> =
            labels.iter().map(|&column| cells[column].trim()).filter(|&word| word != "-").collect();
        let is_bracketed = |&column: &usize| cells[column].trim().starts_with(['(', '[']);
        // The name of a group of columns stands above only the first of them.
        let fills_gaps = self.0[row - 1][1..].iter().any(|cell| cell.is_empty())
            && labels.len() + others.len() == cells.len();
        let is_record =
            others.iter().any(|&column| self.below(row, column).any(|cell| cell == cells[column]));
        // A record that has dashes for what is missing has them in every column.
        let is_all_dashes = cells.iter().all(|cell| cell.trim() == "-");
        !labels.is_empty()
            && !is_all_dashes
            && !is_record
            && (words.len() > 1 || others.is_empty() || fills_gaps || labels.iter().all(is_bracketed))
    }
}
