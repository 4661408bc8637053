//! What flows through tubes: an array, a tuple for a list of values, or a dict for a map.

use pourback::ops::{Ends, Feed, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::arrays::{from_numpy, owned, to_numpy};
use crate::error::OrRaise;

/// The depth within one more container, unless that could overflow the stack, as one that holds itself would.
pub fn deeper(depth: usize) -> PyResult<usize> {
    const MOST: usize = 64;
    (depth < MOST).then_some(depth + 1).ok_or_else(|| PyValueError::new_err("the value is nested too deeply"))
}

fn borrowed(value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if let Ok(items) = value.cast::<PyTuple>() {
        items.iter().map(|item| borrowed(&item, deeper(depth)?)).collect::<PyResult<_>>().map(Value::List)
    } else if let Ok(entries) = value.cast::<PyDict>() {
        pairs(entries, deeper(depth)?).map(Value::Map)
    } else {
        from_numpy(value).map(Value::Array)
    }
}

fn pairs(entries: &Bound<'_, PyDict>, depth: usize) -> PyResult<Vec<(String, Value)>> {
    // Converting may run the caller's code, which could change the dict itself.
    entries.copy()?.iter().map(|(name, value)| Ok((name.extract()?, borrowed(&value, depth)?))).collect()
}

/// A value for a graph to keep.
pub fn constant(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    detached(borrowed(value, 0)?).or_raise()
}

/// A dict by name, a tuple in order, or one array.
pub fn feed(values: &Bound<'_, PyAny>) -> PyResult<Feed> {
    Ok(match borrowed(values, 0)? {
        Value::Map(by_name) => by_name.into(),
        Value::List(in_order) => in_order.into(),
        array => array.into(),
    })
}

/// The same value in memory that the caller cannot change.
fn detached(value: Value) -> pourback_core::Result<Value> {
    Ok(match value {
        Value::Array(array) => Value::Array(owned(array)?),
        Value::List(items) => Value::List(items.into_iter().map(detached).collect::<Result<_, _>>()?),
        Value::Map(entries) => {
            let entries = entries.into_iter().map(|(name, value)| Ok((name, detached(value)?)));
            Value::Map(entries.collect::<pourback_core::Result<_>>()?)
        }
    })
}

/// The results of a run by name. Those that are views of the caller's arrays are copied.
pub fn results(ends: Ends) -> pourback_core::Result<Vec<(String, Value)>> {
    let names = Vec::from_iter(ends.named().map(|(name, _)| name.to_owned()));
    names.into_iter().zip(ends).map(|(name, value)| Ok((name, detached(value)?))).collect()
}

pub fn to_python(py: Python<'_>, value: Value) -> PyResult<Bound<'_, PyAny>> {
    match value {
        Value::Array(array) => to_numpy(py, array),
        Value::List(items) => {
            let items = items.into_iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?;
            Ok(PyTuple::new(py, items)?.into_any())
        }
        Value::Map(entries) => Ok(to_dict(py, entries)?.into_any()),
    }
}

pub fn to_dict(py: Python<'_>, entries: Vec<(String, Value)>) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    entries.into_iter().try_for_each(|(name, value)| dict.set_item(name, to_python(py, value)?))?;
    Ok(dict)
}
