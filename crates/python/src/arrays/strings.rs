//! Arrays of strings, which NumPy lays out in other ways than we do.

use numpy::PyUntypedArray;
use numpy::prelude::*;
use pourback_core::{Encoding, NDArray, SharedText, Span, StringsBuilder, string_from_utf8};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PySlice, PyString};

use super::packed::Packed;
use crate::error::OrRaise;

/// How many strings are objects of Python at once.
const BLOCK: usize = 1 << 12;

/// An array of `StringDType`, which unlike `U` keeps NULs at the end and pads nothing.
pub fn to_numpy<'py>(py: Python<'py>, array: &NDArray) -> PyResult<Bound<'py, PyAny>> {
    let strings = array.strings().or_raise()?;
    let flat = super::numpy(py)?.call_method1("empty", (strings.len(), "T"))?;
    let mut packed = Packed::hold(flat.cast()?)?;
    strings.iter().enumerate().try_for_each(|(place, string)| packed.set(place, string))?;
    drop(packed);
    if array.is_shapeless() || array.rank() == 1 {
        Ok(flat)
    } else {
        flat.call_method1("reshape", (array.shape(),))
    }
}

/// From strings of fixed or any width, bytes that are UTF-8, or objects that are all strings.
pub fn from_numpy(array: &Bound<'_, PyUntypedArray>) -> PyResult<NDArray> {
    if array.dtype().kind() == b'U' && array.dtype().itemsize() > 0 {
        return from_code_points(array);
    }
    let (py, flat, mut strings) = (array.py(), array.call_method0("ravel")?, StringsBuilder::default());
    if array.dtype().kind() == b'T'
        && let Some(flat) = from_packed(flat.cast()?)?
    {
        return flat.reshape(array.shape()).or_raise();
    }
    let is_bytes = array.dtype().kind() == b'S';
    for start in (0..array.len()).step_by(BLOCK) {
        py.check_signals()?;
        let block = flat
            .get_item(PySlice::new(py, start as isize, (start + BLOCK) as isize, 1))?
            .call_method0("tolist")?
            .cast_into::<PyList>()?;
        for (item, place) in block.iter().zip(start..) {
            if let Ok(text) = item.cast::<PyString>() {
                strings.push(text.to_str()?);
            } else if is_bytes {
                let not_text =
                    |_| PyValueError::new_err(format!("element {place} of the array is not UTF-8"));
                strings.push(str::from_utf8(item.extract()?).map_err(not_text)?);
            } else {
                return Err(PyTypeError::new_err(format!(
                    "an array of objects or strings must hold only str, but element {place} is {}",
                    item.get_type().name()?
                )));
            }
        }
    }
    strings.finish().and_then(|flat| flat.reshape(array.shape())).or_raise()
}

/// A vector of `StringDType`, unless it has missing values.
fn from_packed(vector: &Bound<'_, PyUntypedArray>) -> PyResult<Option<NDArray>> {
    let (packed, mut text, mut spans) = (Packed::hold(vector)?, Vec::new(), Vec::with_capacity(vector.len()));
    for place in 0..vector.len() {
        let Some(bytes) = packed.get(place) else { return Ok(None) };
        spans.push(Span::new(text.len()..text.len() + bytes.len()));
        text.extend_from_slice(bytes);
    }
    drop(packed);
    let text =
        string_from_utf8(text).map_err(|_| PyValueError::new_err("the array's strings are not UTF-8"))?;
    SharedText::new(text).and_then(|text| NDArray::from_spans(text, spans)).map(Some).or_raise()
}

/// Strings of fixed width are read where they lie, without an object for each.
fn from_code_points(array: &Bound<'_, PyUntypedArray>) -> PyResult<NDArray> {
    let width = array.dtype().itemsize() / size_of::<u32>();
    let native =
        super::numpy(array.py())?.call_method1("ascontiguousarray", (array, format!("=U{width}")))?;
    let points = super::from_numpy(&native.call_method1("view", ("u4",))?)?;
    let points = points.values::<u32>().or_raise()?;
    let unpadded = points
        .chunks(width)
        .map(|padded| &padded[..padded.iter().rposition(|&point| point != 0).map_or(0, |last| last + 1)]);
    let flat = NDArray::from_code_units(unpadded).and_then(|flat| flat.with_encoding(Encoding::Utf8));
    flat.and_then(|flat| flat.reshape(array.shape())).or_raise()
}
