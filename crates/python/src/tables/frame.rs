//! Tables from Python, which share its memory.

use std::path::PathBuf;

use numpy::PyUntypedArray;
use pourback::{Origin, Table, TableSource};
use pyo3::prelude::*;
use pyo3_arrow::PyTable;
use pyo3_arrow::input::AnyArray;

use super::Threads;
use crate::arrays::from_numpy;
use crate::error::OrRaise;
use crate::job;

/// A table in memory, with what it takes to make the same kind of frame again.
#[pyclass(frozen, module = "pourback._pourback")]
pub struct Frame {
    pub(super) table: Table,
    origin: Option<serde_json::Value>,
}

#[pymethods]
impl Frame {
    /// From anything that has `__arrow_c_stream__`.
    #[new]
    fn new(stream: PyTable, origin: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (batches, schema) = stream.into_inner();
        Ok(Self {
            table: Table::from_record_batches(schema, &batches).or_raise()?,
            origin: pythonize::depythonize(origin)?,
        })
    }

    /// From vectors, each of NumPy or of Arrow.
    #[staticmethod]
    fn of_columns(
        names: Vec<String>,
        columns: Vec<Bound<'_, PyAny>>,
        origin: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let chunks = |column: &Bound<'_, PyAny>| match column.is_instance_of::<PyUntypedArray>() {
            true => Ok(vec![Table::column_of(from_numpy(column)?).or_raise()?]),
            false => Ok(column.extract::<AnyArray>()?.into_chunked_array()?.into_inner().0),
        };
        let columns = columns.iter().map(chunks).collect::<PyResult<Vec<_>>>()?;
        let table = Table::from_columns(names.into_iter().zip(columns)).or_raise()?;
        Ok(Self { table, origin: pythonize::depythonize(origin)? })
    }

    /// From the columns of a matrix of numbers.
    #[staticmethod]
    fn of_matrix(
        py: Python<'_>,
        names: Vec<String>,
        matrix: &Bound<'_, PyAny>,
        threads: Threads,
    ) -> PyResult<Self> {
        let matrix = from_numpy(matrix)?;
        let table = job::run(py, threads, |_, backend| Ok(Table::from_matrix(names, &matrix, backend)?))?;
        Ok(Self { table, origin: None })
    }

    /// The same columns under these names.
    fn renamed(&self, names: Vec<String>) -> Self {
        Self { table: self.table.renamed(names), origin: self.origin.clone() }
    }
}

/// A frame or a path.
#[derive(FromPyObject)]
pub enum Source<'py> {
    Frame(Bound<'py, Frame>),
    Path(PathBuf),
}

impl From<Source<'_>> for TableSource {
    fn from(source: Source<'_>) -> Self {
        match source {
            Source::Path(path) => Self::File(path),
            Source::Frame(frame) => {
                Self::Memory { table: frame.get().table.clone(), origin: frame.get().origin.clone() }
            }
        }
    }
}

/// `None` for CSV, and otherwise what a [`Frame`] was given, or an empty dictionary.
pub fn origin<'py>(py: Python<'py>, origin: Origin<'_>) -> PyResult<Bound<'py, PyAny>> {
    let nothing = serde_json::Value::Object(Default::default());
    let given = if let Origin::Typed(given) = origin { given.or(Some(&nothing)) } else { None };
    Ok(pythonize::pythonize(py, &given)?)
}
