//! Files of arrays.

mod contents;
mod ragged;

use std::collections::BTreeMap;
use std::ffi::CString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use pourback::{ConvertOptions, Converted, DType, Registry};
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

pub use self::ragged::{Ragged, each_row, place};
use crate::arrays::dtypes;
use crate::job;

/// Reads a file of arrays, or the tensors of a folder that pourback wrote.
///
/// A file with nothing but one unnamed array, such as a `.npy`, gives that array, and any other gives `Arrays`.
/// An array with null rows is a `numpy.ma.MaskedArray`, and one whose rows differ in length is `Ragged`.
///
/// `format` stands in for the extension. `only` and `exclude` choose arrays by name, and `rename` maps old names to
/// new ones. `cast` is a dtype or several, each for the arrays of its kind, or a dict of names and dtypes. With
/// `dense`, a ragged array whose rows are equally long becomes an ordinary one. What is left out gives a warning.
#[pyfunction]
#[pyo3(signature = (path, *, format=None, only=None, exclude=None, cast=None, dense=false, rename=None, threads=None))]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn read<'py>(
    py: Python<'py>,
    path: PathBuf,
    format: Option<String>,
    only: Option<&Bound<'py, PyAny>>,
    exclude: Option<&Bound<'py, PyAny>>,
    cast: Option<&Bound<'py, PyAny>>,
    dense: bool,
    rename: Option<BTreeMap<String, String>>,
    threads: Option<NonZeroUsize>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = ConvertOptions {
        from: format,
        only: names(only)?,
        except: names(exclude)?,
        casts: casts(cast)?,
        dense,
        renames: rename.into_iter().flatten().collect(),
        ..ConvertOptions::default()
    };
    let (loaded, rest, converted) = job::run(py, threads, |progress, backend| {
        options.read(&path, &Registry::default(), &progress, backend, |entry| contents::load(entry, backend))
    })?;
    warn(py, &converted)?;
    contents::to_python(py, loaded, rest)
}

/// Writes one array, or a mapping of names to arrays, whole or not at all.
///
/// The masked rows of a `numpy.ma.MaskedArray` are nulls, and `Arrays` brings its metadata along. A value that the
/// format cannot hold is an error, and anything else that is left out gives a warning. The result has a note for each
/// thing that is stored differently without loss, such as a dtype that is widened.
///
/// `format`, `cast` and `dense` are as for `read`. A file that exists is replaced only with `force`.
#[pyfunction]
#[pyo3(signature = (path, arrays, *, format=None, cast=None, dense=false, force=false, threads=None))]
pub fn write(
    path: PathBuf,
    arrays: &Bound<'_, PyAny>,
    format: Option<String>,
    cast: Option<&Bound<'_, PyAny>>,
    dense: bool,
    force: bool,
    threads: Option<NonZeroUsize>,
) -> PyResult<Vec<String>> {
    let options =
        ConvertOptions { to: format, casts: casts(cast)?, dense, force, ..ConvertOptions::default() };
    let contents = contents::from_python(arrays)?;
    let converted = job::run(arrays.py(), threads, |progress, backend| {
        options.write(contents, &path, &Registry::default(), &progress, backend)
    })?;
    warn(arrays.py(), &converted)?;
    Ok(converted.notes)
}

/// One name, or several.
fn names(names: Option<&Bound<'_, PyAny>>) -> PyResult<Vec<String>> {
    match names {
        None => Ok(Vec::new()),
        Some(name) if name.is_instance_of::<PyString>() => Ok(vec![name.extract()?]),
        Some(names) => names.try_iter()?.map(|name| name?.extract()).collect(),
    }
}

fn casts(cast: Option<&Bound<'_, PyAny>>) -> PyResult<Vec<(Option<String>, DType)>> {
    let Some(cast) = cast else { return Ok(Vec::new()) };
    if let Ok(by_name) = cast.cast::<PyDict>() {
        by_name
            .iter()
            .map(|(name, dtype)| Ok((Some(name.extract()?), dtypes::from_object(&dtype)?)))
            .collect()
    } else if cast.is_instance_of::<PyList>() || cast.is_instance_of::<PyTuple>() {
        cast.try_iter()?.map(|dtype| Ok((None, dtypes::from_object(&dtype?)?))).collect()
    } else {
        Ok(vec![(None, dtypes::from_object(cast)?)])
    }
}

fn warn(py: Python<'_>, converted: &Converted) -> PyResult<()> {
    converted.warnings.iter().try_for_each(|warning| {
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(warning.replace('\0', "\\0"))?, 1)
    })
}
