//! Arrays to and from NumPy.

pub mod dtypes;
mod memory;
mod packed;
mod strings;

use numpy::PyUntypedArray;
use numpy::prelude::*;
use pourback_core::{DType, NDArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyTuple};

use crate::error::OrRaise;

/// The array for NumPy, which is writable if nothing else can see its memory. Only strings are copied.
pub fn to_numpy<'py>(py: Python<'py>, array: NDArray) -> PyResult<Bound<'py, PyAny>> {
    match array.dtype() {
        DType::Str => strings::to_numpy(py, &array),
        _ => memory::hand_over(py, array),
    }
}

/// Whatever `numpy.asarray` takes. Numbers are not copied if they are native, aligned and contiguous.
///
/// The caller's array may change after the call, so what outlives the call goes through [`owned`].
pub fn from_numpy(array: &Bound<'_, PyAny>) -> PyResult<NDArray> {
    let array = as_array(array)?;
    let descr = array.dtype();
    if matches!(descr.kind(), b'U' | b'S' | b'T' | b'O') {
        return strings::from_numpy(&array);
    }
    memory::borrow(array, dtypes::from_descr(&descr)?)
}

/// The same array, copied if its memory is NumPy's or another library's.
pub fn owned(array: NDArray) -> pourback_core::Result<NDArray> {
    if array.is_foreign() { array.copy(array.order().unwrap_or_default()) } else { Ok(array) }
}

/// Integers of any width as `i64`. `what` names them in an error.
pub fn integers(array: &Bound<'_, PyAny>, what: &str) -> PyResult<NDArray> {
    match from_numpy(array)? {
        // NumPy makes floats of an empty list.
        array if array.dtype().is_integer() || array.is_empty() => array.cast(DType::I64).or_raise(),
        array => Err(PyTypeError::new_err(format!("{what} must be integers, not {}", array.dtype()))),
    }
}

/// The module `numpy`.
pub fn numpy(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static NUMPY: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(NUMPY.get_or_try_init(py, || py.import("numpy").map(Bound::unbind))?.bind(py))
}

/// Whether it is an array of `numpy.ma`.
pub fn is_masked_array(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    let is_subclass =
        object.is_instance_of::<PyUntypedArray>() && !object.is_exact_instance_of::<PyUntypedArray>();
    Ok(is_subclass && object.is_instance(&object.py().import("numpy.ma")?.getattr("MaskedArray")?)?)
}

/// As `numpy.asarray`, but it loses no mask and no end of a string.
pub fn as_array<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
    if let Ok(array) = object.cast_exact::<PyUntypedArray>() {
        return Ok(array.clone());
    }
    let py = object.py();
    if is_masked_array(object)? && py.import("numpy.ma")?.call_method1("is_masked", (object,))?.is_truthy()? {
        return Err(PyValueError::new_err(
            "the array has masked values. Say what they are with its `filled`",
        ));
    }
    let convert = |dtype: Option<&str>| -> PyResult<Bound<'py, PyUntypedArray>> {
        Ok(numpy(py)?.call_method1("asarray", (object, dtype))?.cast_into()?)
    };
    // Strings of fixed width drop NULs at the end, take the room of the longest, and make text of numbers.
    let is_list = object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
    let first = if is_list { object.get_item(0).ok() } else { Some(object.clone()) };
    if first.is_some_and(|first| first.is_instance_of::<PyString>()) {
        return convert(Some("O"));
    }
    let array = convert(None)?;
    if is_list && array.dtype().kind() == b'U' { convert(Some("O")) } else { Ok(array) }
}
