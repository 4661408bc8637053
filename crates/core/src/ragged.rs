//! Arrays whose rows differ in length.

use std::ops::Range;

use crate::slice::check_range;
use crate::{DType, Error, NDArray, Result};

/// Rows of varying numbers of elements, where each element is a number or a dense block of them.
///
/// Row `i` is `values[splits[i]..splits[i + 1]]`, along the first axis of `values`.
///
/// ```
/// use pourback_core::{NDArray, Ragged};
///
/// let ragged = Ragged::new(NDArray::from([1, 2, 3]), vec![0, 2, 2, 3])?;
/// assert_eq!(ragged.row(0)?, NDArray::from([1, 2]));
/// assert_eq!(ragged.to_string(), "[[1 2]\n []\n [3]]");
/// # Ok::<(), pourback_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ragged {
    values: NDArray,
    splits: Vec<i64>,
}

impl Ragged {
    /// The splits must go from 0 to the first extent of `values`, and never down.
    pub fn new(values: NDArray, row_splits: Vec<i64>) -> Result<Self> {
        check_row_splits(&row_splits, values.extent(0)?)?;
        Ok(Self { values, splits: row_splits })
    }

    /// Cuts `values` into rows of the given lengths.
    pub fn from_row_lengths(values: NDArray, lengths: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut end = 0i64;
        let ends = lengths.into_iter().map(|len| {
            end = end.saturating_add_unsigned(len as u64);
            end
        });
        Self::new(values, [0].into_iter().chain(ends).collect())
    }

    /// Joins rows that agree in all but their first extent.
    pub fn from_rows(rows: &[NDArray]) -> Result<Self> {
        Self::from_row_lengths(NDArray::concatenate(rows, 0)?, rows.iter().map(|row| row.shape()[0]))
    }

    /// The elements of all rows, one row after another.
    pub fn values(&self) -> &NDArray {
        &self.values
    }

    /// Where each row starts in [`values`](Self::values), and where the last ends.
    pub fn row_splits(&self) -> &[i64] {
        &self.splits
    }

    /// The values and the row splits.
    pub fn into_parts(self) -> (NDArray, Vec<i64>) {
        (self.values, self.splits)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.splits.len() - 1
    }

    /// The number of elements in each row.
    pub fn row_lengths(&self) -> impl ExactSizeIterator<Item = usize> {
        self.splits.array_windows().map(|[start, end]| (end - start) as usize)
    }

    /// A view of one row.
    pub fn row(&self, row: usize) -> Result<NDArray> {
        self.values.slice_axis(0, self.elements_of(row)?)
    }

    /// Changes one value, given its row, its element within that row, and its place within that element.
    pub fn set<T: crate::Number>(&mut self, index: &[usize], value: T) -> Result<()> {
        let &[row, element, ref within @ ..] = index else {
            return Err(Error::Element { index: index.to_vec(), shape: self.values.shape().to_vec() });
        };
        let mut elements = self.elements_of(row)?;
        let outside = Error::Index { index: element as i128, len: elements.len() };
        self.values.set(&[&[elements.nth(element).ok_or(outside)?], within].concat(), value)
    }

    /// The same rows in another dtype.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        Ok(Self { values: self.values.cast(dtype)?, splits: self.splits.clone() })
    }

    /// A range of rows, whose values are a view.
    pub fn slice_rows(&self, rows: Range<usize>) -> Result<Self> {
        check_range(&rows, self.rows())?;
        let (first, last) = (self.splits[rows.start], self.splits[rows.end]);
        Ok(Self {
            values: self.values.slice_axis(0, first as usize..last as usize)?,
            splits: self.splits[rows.start..=rows.end].iter().map(|split| split - first).collect(),
        })
    }

    /// The given rows, in the given order.
    pub fn take_rows(&self, rows: &[usize]) -> Result<Self> {
        let ranges = rows.iter().map(|&row| self.elements_of(row)).collect::<Result<Vec<_>>>()?;
        let elements: Vec<_> = ranges.iter().cloned().flatten().collect();
        Self::from_row_lengths(self.values.take_rows(&elements)?, ranges.iter().map(Range::len))
    }

    /// Adds rows at the end, in amortised constant time for each element.
    pub fn append(&mut self, rows: &Self) -> Result<()> {
        let end = self.splits[self.rows()];
        self.values.append(&rows.values)?;
        self.splits.extend(rows.splits[1..].iter().map(|split| end + split));
        Ok(())
    }

    fn elements_of(&self, row: usize) -> Result<Range<usize>> {
        match self.splits.get(row..) {
            Some(&[start, end, ..]) => Ok(start as usize..end as usize),
            _ => Err(Error::Index { index: row as i128, len: self.rows() }),
        }
    }
}

/// Checks that row splits go from 0 to `elements`, and never down.
pub fn check_row_splits(splits: &[i64], elements: usize) -> Result<()> {
    let fault = match splits {
        [] => "there are none".into(),
        [first, ..] if *first != 0 => format!("the first is {first}"),
        [.., last] if *last != elements as i64 => format!("the last is {last}"),
        _ => match splits.array_windows().position(|[start, end]| start > end) {
            Some(row) => format!("row {row} ends before it starts"),
            None => return Ok(()),
        },
    };
    Err(Error::RowSplits { elements, fault })
}

/// A dense or a ragged array, with what both can do along their first axis.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AnyArray {
    /// All rows have one shape.
    Dense(NDArray),
    /// Rows differ in length.
    Ragged(Ragged),
}

impl AnyArray {
    /// A dense array itself, or the [`values`](Ragged::values) of a ragged one.
    pub fn values(&self) -> &NDArray {
        match self {
            Self::Dense(array) => array,
            Self::Ragged(ragged) => ragged.values(),
        }
    }

    /// The row splits of a ragged array.
    pub fn row_splits(&self) -> Option<&[i64]> {
        if let Self::Ragged(ragged) = self { Some(ragged.row_splits()) } else { None }
    }

    /// The number of rows. An array of rank 0 has no such thing.
    pub fn rows(&self) -> Result<usize> {
        match self {
            Self::Dense(array) => array.extent(0),
            Self::Ragged(ragged) => Ok(ragged.rows()),
        }
    }

    /// A range of rows, whose values are a view.
    pub fn slice_rows(&self, rows: Range<usize>) -> Result<Self> {
        match self {
            Self::Dense(array) => array.slice_axis(0, rows).map(Self::Dense),
            Self::Ragged(ragged) => ragged.slice_rows(rows).map(Self::Ragged),
        }
    }

    /// The given rows, in the given order.
    pub fn take_rows(&self, rows: &[usize]) -> Result<Self> {
        match self {
            Self::Dense(array) => array.take_rows(rows).map(Self::Dense),
            Self::Ragged(ragged) => ragged.take_rows(rows).map(Self::Ragged),
        }
    }

    /// Adds rows of the same kind, dtype and inner shape at the end.
    pub fn append(&mut self, rows: &Self) -> Result<()> {
        match (self, rows) {
            (Self::Dense(array), Self::Dense(rows)) => array.append(rows),
            (Self::Ragged(ragged), Self::Ragged(rows)) => ragged.append(rows),
            _ => Err(Error::DenseAndRagged),
        }
    }
}

impl From<NDArray> for AnyArray {
    fn from(array: NDArray) -> Self {
        Self::Dense(array)
    }
}

impl From<Ragged> for AnyArray {
    fn from(ragged: Ragged) -> Self {
        Self::Ragged(ragged)
    }
}
