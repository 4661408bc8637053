//! NumPy's dtypes and ours.

use numpy::PyArrayDescr;
use numpy::prelude::*;
use pourback_core::DType;
use pyo3::exceptions::{PyImportError, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;

/// The numbers of the types that other packages add to NumPy start here.
const FIRST_ADDED: i32 = 256;

/// NumPy's native dtype for any but strings.
pub fn to_descr(py: Python<'_>, dtype: DType) -> PyResult<Bound<'_, PyArrayDescr>> {
    static KNOWN: [PyOnceLock<Py<PyArrayDescr>>; DType::ALL.len()] =
        [const { PyOnceLock::new() }; DType::ALL.len()];
    let make = || match dtype {
        DType::Bool => PyArrayDescr::new(py, "bool"),
        DType::BF16 => {
            let advice = "NumPy has bf16 only through the package ml_dtypes. Install it, or cast to f32";
            let module = py.import("ml_dtypes").map_err(|_| PyImportError::new_err(advice))?;
            PyArrayDescr::new(py, module.getattr("bfloat16")?)
        }
        DType::DateTime(_) => PyArrayDescr::new(py, dtype.name().replace("datetime", "M8")),
        _ => PyArrayDescr::new(py, format!("{}{}", &dtype.name()[..1], dtype.width())),
    };
    let place = DType::ALL.iter().position(|&known| known == dtype).unwrap_or_default();
    Ok(KNOWN[place].get_or_try_init(py, || make().map(Bound::unbind))?.bind(py).clone())
}

/// Our dtype for one of NumPy's in either byte order.
pub fn from_descr(descr: &Bound<'_, PyArrayDescr>) -> PyResult<DType> {
    let name = || descr.getattr("name")?.extract::<String>();
    let dtype = match descr.kind() {
        b'U' | b'S' | b'T' => Some(DType::Str),
        _ if descr.num() >= FIRST_ADDED => (descr.typeobj().name()? == "bfloat16").then_some(DType::BF16),
        b'M' => {
            let code = descr.getattr("str")?.extract::<String>()?;
            code.get(3..).and_then(|unit| format!("datetime{unit}").parse().ok())
        }
        // `f16` is in the list before `bf16`, and each name starts with NumPy's letter for its kind.
        kind => DType::ALL.into_iter().find(|dtype| {
            dtype.is_number() && dtype.width() == descr.itemsize() && dtype.name().as_bytes()[0] == kind
        }),
    };
    let known = "bools, integers, floats of up to 64 bits, strings, and datetimes from years to nanoseconds";
    match dtype {
        Some(dtype) => Ok(dtype),
        None => Err(PyTypeError::new_err(format!("the dtype {} is not supported, only {known}", name()?))),
    }
}

/// The dtype of a name such as `f32`, or else of whatever `numpy.dtype` takes.
pub fn from_object(dtype: &Bound<'_, PyAny>) -> PyResult<DType> {
    // `PyArrayDescr::new` would panic.
    if dtype.is_none() {
        return Err(PyTypeError::new_err("expected a dtype, found None"));
    }
    if let Ok(name) = dtype.cast::<PyString>()
        && let Ok(dtype) = name.to_str()?.parse()
    {
        return Ok(dtype);
    }
    from_descr(&PyArrayDescr::new(dtype.py(), dtype)?)
}
