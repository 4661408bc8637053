//! What a file holds, as objects of Python.

use std::collections::{BTreeMap, BTreeSet};

use numpy::prelude::*;
use pourback_core::{AnyArray, Backend, NDArray};
use pourback_io::{Contents, Entry};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyMapping};

use super::Ragged;
use crate::arrays::{as_array, from_numpy, is_masked_array, numpy, to_numpy};

/// An array in memory, and which of its rows are null.
pub type Loaded = (AnyArray, Option<NDArray>);

pub fn load(entry: &Entry, backend: &dyn Backend) -> pourback_io::Result<Loaded> {
    Ok((entry.load(backend)?, entry.missing.as_ref().map(|missing| missing.load(backend)).transpose()?))
}

/// One array without a name, or else `Arrays`.
pub fn to_python(py: Python<'_>, loaded: Vec<Loaded>, contents: Contents) -> PyResult<Bound<'_, PyAny>> {
    let arrays = arrays_class(py)?.call0()?;
    for (Entry { name, labels, .. }, loaded) in contents.entries.into_iter().zip(loaded) {
        let array = array_to_python(py, loaded)?;
        if name.is_empty() {
            return Ok(array);
        }
        arrays.set_item(&name, array)?;
        if !labels.feature_names.is_empty() {
            arrays.getattr("feature_names")?.set_item(&name, labels.feature_names)?;
        }
        if let Some(zone) = labels.time_zone {
            arrays.getattr("time_zones")?.set_item(&name, zone)?;
        }
        if labels.binary {
            arrays.getattr("binary")?.call_method1("add", (&name,))?;
        }
    }
    arrays.setattr("metadata", contents.metadata)?;
    Ok(arrays)
}

fn array_to_python(py: Python<'_>, (array, missing): Loaded) -> PyResult<Bound<'_, PyAny>> {
    match (array, missing) {
        (AnyArray::Ragged(ragged), missing) => {
            let (values, splits) = ragged.into_parts();
            Ok(Bound::new(py, Ragged::from_parts(py, values, splits, missing)?)?.into_any())
        }
        (AnyArray::Dense(array), None) => to_numpy(py, array),
        (AnyArray::Dense(array), Some(missing)) => {
            let row = array.shape().iter().skip(1).product::<usize>();
            let mask = to_numpy(py, missing)?.call_method1("repeat", (row,))?;
            let mask = mask.call_method1("reshape", (array.shape(),))?;
            py.import("numpy.ma")?.call_method1("MaskedArray", (to_numpy(py, array)?, mask))
        }
    }
}

/// From one array, a mapping of names to arrays, or `Arrays`.
pub fn from_python(arrays: &Bound<'_, PyAny>) -> PyResult<Contents> {
    let Ok(mapping) = arrays.cast::<PyMapping>() else {
        return Ok(Contents::from_iter([entry(String::new(), arrays)?]));
    };
    let named = |item: Bound<'_, PyAny>| {
        let (name, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract()?;
        let unnamed = |_| PyTypeError::new_err(format!("the name of an array must be a str, not {name:?}"));
        let entry = entry(name.extract().map_err(unnamed)?, &array);
        entry.inspect_err(|error| drop(error.add_note(name.py(), format!("in the array {name:?}"))))
    };
    let mut contents: Contents = mapping.items()?.iter().map(named).collect::<PyResult<_>>()?;
    if arrays.is_instance(&arrays_class(arrays.py())?)? {
        contents.metadata = arrays.getattr("metadata")?.extract()?;
        let mut names: BTreeMap<String, Vec<String>> = arrays.getattr("feature_names")?.extract()?;
        let mut zones: BTreeMap<String, String> = arrays.getattr("time_zones")?.extract()?;
        let binary: BTreeSet<String> = arrays.getattr("binary")?.extract()?;
        for Entry { name, labels, .. } in &mut contents.entries {
            labels.feature_names = names.remove(name).unwrap_or_default();
            labels.time_zone = zones.remove(name);
            labels.binary = binary.contains(name);
        }
    }
    Ok(contents)
}

fn entry(name: String, array: &Bound<'_, PyAny>) -> PyResult<Entry> {
    let py = array.py();
    if let Ok(ragged) = array.cast::<Ragged>() {
        return ragged.get().to_entry(py, name);
    }
    if !is_masked_array(array)? {
        return Ok(Entry::new(name, from_numpy(array)?));
    }
    let mask = as_array(&py.import("numpy.ma")?.call_method1("getmaskarray", (array,))?)?;
    let data = as_array(&array.getattr("data")?)?;
    if !mask.call_method0("any")?.is_truthy()? {
        return Ok(Entry::new(name, from_numpy(&data)?));
    }
    let uneven =
        || PyValueError::new_err("only whole rows can be null. Fill other masked values with `filled`");
    let by_row = mask.call_method1("reshape", (*mask.shape().first().ok_or_else(uneven)?, -1))?;
    let missing = from_numpy(&by_row.call_method1("any", (1,))?)?;
    if missing != from_numpy(&by_row.call_method1("all", (1,))?)? {
        return Err(uneven());
    }
    let blank = match data.dtype().kind() {
        b'f' | b'V' => numpy(py)?.call_method1("full", ((), f64::NAN, data.dtype()))?,
        b'M' => numpy(py)?.call_method1("full", ((), "NaT", data.dtype()))?,
        b'O' => "".into_pyobject(py)?.into_any(),
        _ => numpy(py)?.call_method1("zeros", ((), data.dtype()))?,
    };
    let filled = data.call_method0("copy")?;
    numpy(py)?.call_method("copyto", (&filled, blank), Some(&[("where", mask)].into_py_dict(py)?))?;
    let mut entry = Entry::new(name, from_numpy(&filled)?);
    entry.missing = Some(missing.into());
    Ok(entry)
}

/// It is written in Python, since the stable ABI of 3.11 cannot extend `dict`.
fn arrays_class(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    py.import("pourback._arrays")?.getattr("Arrays")
}
