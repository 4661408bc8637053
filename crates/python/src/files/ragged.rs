//! Arrays whose rows differ in length.

use numpy::PyUntypedArray;
use numpy::prelude::*;
use pourback_core::{DType, NDArray, check_row_splits};
use pourback_io::Entry;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PySlice, PyType};

use crate::arrays::{as_array, from_numpy, integers, owned, to_numpy};
use crate::error::OrRaise;

/// Rows of varying length: row `i` is `values[row_splits[i]:row_splits[i + 1]]`.
///
/// `missing` has a bool for each row, which says whether it is null. A null row is empty, and reads as `None`.
#[pyclass(frozen, sequence, module = "pourback")]
pub struct Ragged {
    /// The elements of all rows, one row after another.
    #[pyo3(get)]
    values: Py<PyUntypedArray>,
    splits: NDArray,
    missing: Option<NDArray>,
}

#[pymethods]
impl Ragged {
    #[new]
    #[pyo3(signature = (values, row_splits, missing=None))]
    fn new(
        values: &Bound<'_, PyAny>,
        row_splits: &Bound<'_, PyAny>,
        missing: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let splits = owned(integers(row_splits, "row_splits")?).or_raise()?;
        let missing = missing.map(|missing| owned(from_numpy(missing)?).or_raise()).transpose()?;
        let ragged = Self::checked(as_array(values)?, splits, missing)?;
        let Some(missing) = &ragged.missing else { return Ok(ragged) };
        let (missing, splits) =
            (missing.values::<bool>().or_raise()?, ragged.splits.values::<i64>().or_raise()?);
        if let Some(row) = (0..missing.len()).find(|&row| missing[row] && splits[row] != splits[row + 1]) {
            return Err(PyValueError::new_err(format!("row {row} is missing, but has values")));
        }
        Ok(ragged)
    }

    /// Joins rows that agree in all but their length.
    #[classmethod]
    fn from_rows(class: &Bound<'_, PyType>, rows: &Bound<'_, PyAny>) -> PyResult<Self> {
        let rows = rows.try_iter()?.map(|row| from_numpy(&row?)).collect::<PyResult<Vec<_>>>()?;
        // An empty list has no dtype, though NumPy makes floats of it.
        let model = rows.iter().find(|row| !row.is_empty() && row.rank() > 0);
        let like_others = |row: &NDArray| match model {
            Some(model) if row.shape() == [0] => model.slice_axis(0, 0..0),
            _ => Ok(row.clone()),
        };
        let rows = rows.iter().map(like_others).collect::<Result<Vec<_>, _>>().or_raise()?;
        let (values, splits) = pourback_core::Ragged::from_rows(&rows).or_raise()?.into_parts();
        Self::from_parts(class.py(), owned(values).or_raise()?, splits, None)
    }

    /// Where each row starts in `values`, and where the last ends.
    #[getter]
    fn row_splits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(py, self.splits.clone())
    }

    /// Which rows are null, or `None`.
    #[getter]
    fn missing<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.missing.clone().map(|missing| to_numpy(py, missing)).transpose()
    }

    /// The rows as lists.
    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let list =
            |row| self.__getitem__(py, row as isize)?.map(|row| row.call_method0("tolist")).transpose();
        PyList::new(py, (0..self.__len__()).map(list).collect::<PyResult<Vec<_>>>()?)
    }

    fn __len__(&self) -> usize {
        self.splits.len() - 1
    }

    fn __getitem__<'py>(&self, py: Python<'py>, row: isize) -> PyResult<Option<Bound<'py, PyAny>>> {
        let row = place(row, self.__len__())?;
        if self.missing.as_ref().is_some_and(|missing| missing.get(&[row]) == Ok(true)) {
            return Ok(None);
        }
        let split = |at| self.splits.get::<i64>(&[at]).map(|split| split as isize).or_raise();
        self.values.bind(py).get_item(PySlice::new(py, split(row)?, split(row + 1)?, 1)).map(Some)
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        each_row(this)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyAny>)> {
        let (py, ragged) = (this.py(), this.get());
        let parts = (&ragged.values, ragged.row_splits(py)?, ragged.missing(py)?);
        Ok((this.get_type(), parts.into_pyobject(py)?.into_any()))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let values = self.values.bind(py);
        format!(
            "<Ragged: {} rows of {}, values of shape {:?}>",
            self.__len__(),
            values.dtype(),
            values.shape()
        )
    }
}

impl Ragged {
    /// The same rows for Python. Numbers are not copied.
    pub fn from_parts(
        py: Python<'_>,
        values: NDArray,
        splits: Vec<i64>,
        missing: Option<NDArray>,
    ) -> PyResult<Self> {
        Self::checked(to_numpy(py, values)?.cast_into()?, NDArray::from_vec(splits), missing)
    }

    /// The values and the row splits, checked again since NumPy lets an array change its shape.
    pub fn parts(&self, py: Python<'_>) -> PyResult<(NDArray, NDArray)> {
        check(self.values.bind(py), &self.splits)?;
        Ok((from_numpy(self.values.bind(py))?, self.splits.clone()))
    }

    /// An array of a file.
    pub fn to_entry(&self, py: Python<'_>, name: String) -> PyResult<Entry> {
        let (values, splits) = self.parts(py)?;
        let mut entry = Entry::new(name, values);
        (entry.row_splits, entry.missing) = (Some(splits.into()), self.missing.clone().map(Into::into));
        Ok(entry)
    }

    fn checked(
        values: Bound<'_, PyUntypedArray>,
        splits: NDArray,
        missing: Option<NDArray>,
    ) -> PyResult<Self> {
        check(&values, &splits)?;
        let rows = splits.len() - 1;
        if missing.as_ref().is_some_and(|missing| missing.dtype() != DType::Bool || missing.shape() != [rows])
        {
            return Err(PyValueError::new_err(format!(
                "missing must have a bool for each of the {rows} rows"
            )));
        }
        Ok(Self { values: values.unbind(), splits, missing })
    }
}

fn check(values: &Bound<'_, PyUntypedArray>, splits: &NDArray) -> PyResult<()> {
    let (Some(&elements), 1) = (values.shape().first(), splits.rank()) else {
        return Err(PyValueError::new_err("values must have an axis, and row_splits exactly one"));
    };
    check_row_splits(&splits.values().or_raise()?, elements).or_raise()
}

/// The row that an index means, which counts from the end if it is negative.
pub fn place(row: isize, rows: usize) -> PyResult<usize> {
    let place = if row < 0 { rows.checked_add_signed(row) } else { Some(row as usize) };
    let outside = || PyIndexError::new_err(format!("there is no row {row} among {rows}"));
    place.filter(|&place| place < rows).ok_or_else(outside)
}

/// An iterator that indexes a sequence.
pub fn each_row<'py>(this: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let builtins = this.py().import("builtins")?;
    let rows = builtins.call_method1("range", (this.len()?,))?;
    builtins.call_method1("map", (this.getattr("__getitem__")?, rows))
}
