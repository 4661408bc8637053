//! Memory that NumPy and Rust share. Each copy of 134 MB would add 20 ms to the 25 ms of standardising them.

#![allow(
    unsafe_code,
    reason = "the `numpy` crate lends memory only under the GIL, and takes only whole vectors"
)]

use std::ptr;

use numpy::PyUntypedArray;
use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API, npy_intp};
use numpy::prelude::*;
use pourback_core::{DType, NDArray, Number, Order, Result, dispatch};
use pyo3::prelude::*;

use super::dtypes;
use crate::error::OrRaise;

/// The elements of a contiguous NumPy array, which this keeps alive.
struct Lent<T: 'static> {
    values: &'static [T],
    _owner: Py<PyUntypedArray>,
}

impl<T> AsRef<[T]> for Lent<T> {
    fn as_ref(&self) -> &[T] {
        self.values
    }
}

/// A view of NumPy's elements, which are of `dtype` in some byte order.
pub fn borrow(mut array: Bound<'_, PyUntypedArray>, dtype: DType) -> PyResult<NDArray> {
    if array.is_empty() {
        return NDArray::zeros(dtype, array.shape(), Order::C).or_raise();
    }
    if !array.is_contiguous() || !array.is_aligned() || array.dtype().is_native_byteorder() == Some(false) {
        array = array.call_method1("astype", (dtypes::to_descr(array.py(), dtype)?, "C"))?.cast_into()?;
    }
    let flat: Result<NDArray> = match dtype.stored_as() {
        // A view of bytes as bools may hold any of them, and a `bool` must not.
        DType::Bool => {
            let bytes = lend::<u8>(&array);
            match bytes.values.iter().fold(0, |seen, byte| seen | byte) {
                0 | 1 => Ok(NDArray::from_owner(lend::<bool>(&array))),
                _ => NDArray::from_owner(bytes).cast(DType::Bool),
            }
        }
        stored => dispatch!(number, stored, T => NDArray::from_owner(lend::<T>(&array)).reinterpret(dtype)),
    };
    let order = if array.is_c_contiguous() { Order::C } else { Order::F };
    flat.and_then(|flat| flat.reshape_in(array.shape(), order)).or_raise()
}

/// The array must not be empty, and if `T` is `bool` its bytes must be 0 or 1.
fn lend<T: Number>(array: &Bound<'_, PyUntypedArray>) -> Lent<T> {
    assert!(array.is_contiguous() && array.is_aligned() && array.dtype().itemsize() == size_of::<T>());
    // SAFETY: the array has `len` aligned elements of this size in a row, and any bits are a number. NumPy neither
    // frees nor moves them while `_owner` refers to it, and the slice never leaves `Lent` for longer. As with NumPy's
    // own functions, another thread must not write to an array while a call reads it; the manual says so.
    let values = unsafe {
        std::slice::from_raw_parts(
            (*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast(),
            array.len(),
        )
    };
    Lent { values, _owner: array.clone().unbind() }
}

/// The `base` of a NumPy array whose elements Rust allocated.
#[pyclass(frozen, module = "pourback")]
struct Memory {
    _array: NDArray,
}

/// A NumPy array over the elements of one that is not of strings.
pub fn hand_over(py: Python<'_>, mut array: NDArray) -> PyResult<Bound<'_, PyAny>> {
    let (dtype, descr) = (array.dtype(), dtypes::to_descr(py, array.dtype())?);
    if array.is_empty() {
        let shape = if array.is_shapeless() { &[0] } else { array.shape() };
        return super::numpy(py)?.call_method1("empty", (shape, descr));
    }
    let flags = if array.is_unique() && !may_overlap(&array) { NPY_ARRAY_WRITEABLE } else { 0 };
    let first: Result<*const ()> =
        dispatch!(number, dtype.stored_as(), T => array.as_ndarray::<T>().map(|view| view.as_ptr().cast()));
    let first = first.or_raise()?;
    let mut shape = Vec::from_iter(array.shape().iter().map(|&extent| extent as npy_intp));
    let mut strides =
        Vec::from_iter(array.strides().iter().map(|stride| stride.wrapping_mul(dtype.width() as isize)));
    let base = Bound::new(py, Memory { _array: array })?;
    // SAFETY: the shape and the strides lie within the buffer, which is on the heap and lives as long as `base`.
    // NumPy may write only if no other array sees the buffer, and `Memory` never reads it. Both calls take over
    // the reference that they are given, even if they fail.
    unsafe {
        let made = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            descr.into_dtype_ptr(),
            shape.len() as _,
            shape.as_mut_ptr(),
            strides.as_mut_ptr(),
            first.cast_mut().cast(),
            flags,
            ptr::null_mut(),
        );
        let made = Bound::from_owned_ptr_or_err(py, made)?;
        match PY_ARRAY_API.PyArray_SetBaseObject(py, made.as_ptr().cast(), base.into_ptr()) {
            0 => Ok(made),
            _ => Err(PyErr::fetch(py)),
        }
    }
}

/// Whether two elements may be one in memory, as in a broadcast.
fn may_overlap(array: &NDArray) -> bool {
    if array.order().is_some() {
        return false;
    }
    let axes = array.strides().iter().zip(array.shape()).filter(|&(_, &extent)| extent > 1);
    let mut axes = Vec::from_iter(axes.map(|(stride, &extent)| (stride.unsigned_abs(), extent)));
    axes.sort_unstable();
    let further =
        |reach, (stride, extent): (usize, usize)| (stride > reach).then(|| reach + stride * (extent - 1));
    axes.into_iter().try_fold(0, further).is_none()
}
