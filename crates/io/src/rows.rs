//! Arrays side by side, for the formats that store them row by row.

use std::ops::Range;

use pourback_core::{Backend, NDArray, Serial};

use crate::lazy::Elements;
use crate::{Entry, Error, Result};

/// Empty lists cost a tiny file nothing to claim, but would take for ever to write.
const MOST_EMPTY_LISTS: usize = 1 << 20;

/// Arrays with equally many rows, in C order and ready to be read.
pub(crate) struct Table<'a> {
    pub rows: usize,
    pub columns: Vec<Column<'a>>,
}

pub(crate) struct Column<'a> {
    pub entry: &'a Entry,
    pub row_splits: Option<Vec<i64>>,
    /// The number of values in each row of a dense array, or in each element of a ragged one.
    pub run: usize,
    elements: Elements,
}

impl<'a> Table<'a> {
    pub fn open(entries: &'a [Entry], format: &str, backend: &dyn Backend) -> Result<Self> {
        let rows = entries.first().and_then(Entry::rows).unwrap_or(0);
        let most_lists = entries.iter().map(|entry| entry.values.len()).fold(MOST_EMPTY_LISTS, usize::max);
        for entry in entries {
            let shape = entry.values.shape();
            let cause = match entry.rows() {
                None => "it is a scalar, which has no rows".into(),
                Some(own) if own != rows => {
                    format!("it has {own} rows, and {:?} has {rows}", entries[0].name)
                }
                _ if shape.iter().take_while(|&&extent| extent > 0).product::<usize>() > most_lists => {
                    format!("shape {shape:?} has no values, but too many empty rows")
                }
                _ => continue,
            };
            return Err(Error::cannot_hold(format, &entry.name, cause));
        }
        let open = |entry: &'a Entry| {
            let (row_splits, run) =
                (entry.load_row_splits(backend)?, entry.values.shape()[1..].iter().product());
            Ok(Column { entry, row_splits, run, elements: entry.values.elements(backend)? })
        };
        Ok(Self { rows, columns: entries.iter().map(open).collect::<Result<_>>()? })
    }

    /// Ranges of rows whose values take about so many bytes.
    pub fn blocks(&self, bytes: usize) -> impl Iterator<Item = Range<usize>> + Send + use<> {
        let values = self.columns.iter().map(|column| &column.entry.values);
        let total =
            values.fold(0usize, |total, values| total.saturating_add(values.len() * values.dtype().width()));
        let (rows, step) = (self.rows, bytes.div_ceil((total / self.rows.max(1)).max(16)));
        (0..rows).step_by(step).map(move |start| start..rows.min(start + step))
    }
}

impl Column<'_> {
    /// Where a row starts, counted in values.
    #[inline]
    pub fn start(&self, row: usize) -> usize {
        self.row_splits.as_ref().map_or(row, |splits| splits[row] as usize) * self.run
    }

    /// The values of some rows, as a vector.
    pub fn values(&self, rows: &Range<usize>) -> Result<NDArray> {
        (self.elements)(self.start(rows.start)..self.start(rows.end), &Serial)
    }
}
