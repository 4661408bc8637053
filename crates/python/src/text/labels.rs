//! Labels and ids as Python gives them.

use numpy::PyUntypedArray;
use numpy::prelude::*;
use pourback::text::labels::{Entity, Tags};
use pourback_core::{DType, NDArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::Encoded;
use crate::arrays::{as_array, integers};
use crate::error::OrRaise;
use crate::files::Ragged;

/// Rows of integers, one after another.
pub struct Rows {
    values: NDArray,
    splits: Vec<usize>,
}

impl Rows {
    /// From a `Ragged`, a matrix, a list of rows, or a vector, which is one row.
    pub fn of(rows: &Bound<'_, PyAny>, what: &str) -> PyResult<Self> {
        if let Ok(ragged) = rows.cast::<Ragged>() {
            let (values, splits) = ragged.get().parts(rows.py())?;
            if !values.dtype().is_integer() {
                return Err(PyTypeError::new_err(format!("{what} must be integers, not {}", values.dtype())));
            }
            let splits = splits.values::<i64>().or_raise()?.iter().map(|&split| split as usize).collect();
            return Ok(Self { values: vector(values.cast(DType::I64).or_raise()?, what)?, splits });
        }
        if let Ok(encoded) = rows.cast::<Encoded>() {
            let tokens = &encoded.get().tokens;
            let values = NDArray::from_vec(tokens.ids.iter().map(|&id| i64::from(id)).collect());
            return Ok(Self { values, splits: tokens.row_splits.clone() });
        }
        if is_list(rows) && (has_rows(rows)? || rows.is_empty()?) {
            let (mut values, mut splits) = (Vec::<i64>::new(), vec![0]);
            for row in rows.try_iter()? {
                values.extend(&*vector(integers(&row?, what)?, what)?.values::<i64>().or_raise()?);
                splits.push(values.len());
            }
            return Ok(Self { values: NDArray::from_vec(values), splits });
        }
        let values = integers(rows, what)?;
        let splits = match *values.shape() {
            [rows, width] => (0..=rows).map(|row| row * width).collect(),
            _ => vec![0, vector(values.clone(), what)?.len()],
        };
        Ok(Self { values: values.flatten().or_raise()?, splits })
    }

    /// Calls `work` with a slice for each row.
    pub fn with<T, E: From<pourback_core::Error>>(
        &self,
        work: impl FnOnce(&[&[i64]]) -> Result<T, E>,
    ) -> Result<T, E> {
        let values = self.values.values::<i64>()?;
        work(&Vec::from_iter(self.splits.windows(2).map(|ends| &values[ends[0]..ends[1]])))
    }
}

fn is_list(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>()
}

/// Whether it has more than one axis, though its rows may differ in length.
pub fn has_rows(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    if is_list(object) {
        return Ok(object
            .get_item(0)
            .is_ok_and(|first| is_list(&first) || first.is_instance_of::<PyUntypedArray>()));
    }
    Ok(object.is_instance_of::<Ragged>()
        || object.is_instance_of::<Encoded>()
        || as_array(object)?.ndim() > 1)
}

/// The array, if it has one axis.
pub fn vector(array: NDArray, what: &str) -> PyResult<NDArray> {
    match array.rank() {
        1 => Ok(array),
        _ => Err(PyValueError::new_err(format!(
            "expected a vector of {what}, found the shape {:?}",
            array.shape()
        ))),
    }
}

/// The entities of one text, from its `(start, end, kind)`.
pub fn entities(spans: &Bound<'_, PyAny>, tags: &Tags) -> PyResult<Vec<Entity>> {
    let entity = |span: PyResult<Bound<'_, PyAny>>| {
        let span = span?;
        let parts = || span.py().get_type::<PyTuple>().call1((&span,))?.extract::<(u32, u32, String)>();
        let malformed = |_| {
            PyTypeError::new_err(format!(
                "each text needs a list of (start, end, kind), but one has {span:?}"
            ))
        };
        let (start, end, kind) = parts().map_err(malformed)?;
        let unknown = |_| {
            let known = pourback_io::first_names(tags.kinds());
            PyValueError::new_err(format!("the kind {kind:?} is none of {known}"))
        };
        Ok(Entity { start, end, kind: tags.kinds().binary_search(&kind).map_err(unknown)? as u32 })
    };
    spans.try_iter()?.map(entity).collect()
}
