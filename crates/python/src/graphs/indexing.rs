//! `tube[index]` as the tanks `getitem` and `take`.

use pourback::ops::Type;
use pourback::ops::tanks::{GetItem, Item, Take};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PySlice, PyString, PyTuple};

use super::Tube;
use crate::arrays::numpy;

/// An item of a list or a map, or some positions along one axis of an array.
pub fn item(tube: &Bound<'_, Tube>, index: &Bound<'_, PyAny>) -> PyResult<Tube> {
    let py = tube.py();
    let Type::Array { shape, .. } = tube.get().ty(py)? else {
        let key = match index.is_instance_of::<PyString>() {
            true => Item::Name(index.extract()?),
            false => Item::Position(index.extract()?),
        };
        return tube.get().apply(GetItem { key }, &[tube]);
    };
    let parts = index.cast::<PyTuple>().map_or_else(|_| vec![index.clone()], Vec::from_iter);
    let is_ellipsis = |part: &Bound<'_, PyAny>| part.is_instance_of::<PyEllipsis>();
    let ellipses = parts.iter().filter(|part| is_ellipsis(part)).count();
    let Some(skipped) = shape.len().checked_sub(parts.len() - ellipses).filter(|_| ellipses < 2) else {
        return Err(PyIndexError::new_err(format!("too many indices for {} axes", shape.len())));
    };
    let (mut axis, mut chosen) = (0, None);
    for part in &parts {
        let is_whole =
            is_ellipsis(part) || (part.is_instance_of::<PySlice>() && part.eq(PySlice::full(py))?);
        if !is_whole && (part.is_none() || chosen.replace((axis, part)).is_some()) {
            return Err(PyIndexError::new_err("a tube is indexed along one of its axes at a time"));
        }
        axis += if is_ellipsis(part) { skipped } else { 1 };
    }
    let Some((axis, part)) = chosen else {
        return Ok(Tube::new(tube.get().builder.bind(py), tube.get().number));
    };
    let indices = match (part.cast::<PySlice>(), shape[axis].and_then(|extent| extent.try_into().ok())) {
        (Err(_), _) => part.clone(),
        (Ok(slice), Some(extent)) => {
            let range = slice.indices(extent)?;
            numpy(py)?.call_method1("arange", (range.start, range.stop, range.step))?
        }
        (Ok(_), None) => {
            return Err(PyIndexError::new_err(
                "a slice needs an axis of fixed extent. `split` cuts any other",
            ));
        }
    };
    // A plain number would take the dtype of the tube.
    let indices = if indices.is_instance_of::<Tube>() {
        indices
    } else {
        crate::arrays::as_array(&indices)?.into_any()
    };
    tube.get().apply(Take { axis: axis as isize }, &[tube, &indices])
}
