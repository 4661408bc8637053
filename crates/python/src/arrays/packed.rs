//! The strings of a `StringDType` array, through NumPy's C API. As objects of Python, each would take 90 ns.

#![allow(unsafe_code, reason = "the `numpy` crate does not wrap these functions")]

use std::ffi::{c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr;

use numpy::PyUntypedArray;
use numpy::npyffi::{self, npy_static_string};
use numpy::prelude::*;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;

type Load = unsafe extern "C" fn(*mut c_void, *const c_char, *mut npy_static_string) -> c_int;
type Pack = unsafe extern "C" fn(*mut c_void, *mut c_char, *const c_char, usize) -> c_int;
type Acquire = unsafe extern "C" fn(*const c_void) -> *mut c_void;
type Release = unsafe extern "C" fn(*mut c_void);

/// `NpyString_load`, `NpyString_pack`, `NpyString_acquire_allocator` and `NpyString_release_allocator`.
struct Api {
    load: Load,
    pack: Pack,
    acquire: Acquire,
    release: Release,
}

impl Api {
    fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static API: PyOnceLock<Api> = PyOnceLock::new();
        API.get_or_try_init(py, || {
            let capsule = py.import("numpy._core._multiarray_umath")?.getattr("_ARRAY_API")?;
            let table = capsule.cast::<PyCapsule>()?.pointer_checked(None)?.cast::<*const c_void>();
            // SAFETY: these places and signatures are part of the ABI of NumPy 2, which is the first with this module
            // and this dtype. Python never unloads an extension.
            Ok(unsafe {
                Self {
                    load: transmute::<*const c_void, Load>(table.add(313).read()),
                    pack: transmute::<*const c_void, Pack>(table.add(314).read()),
                    acquire: transmute::<*const c_void, Acquire>(table.add(316).read()),
                    release: transmute::<*const c_void, Release>(table.add(318).read()),
                }
            })
        })
    }
}

/// A vector of strings whose allocator is held. Until it is dropped, any use of the array by Python would wait.
pub struct Packed<'a, 'py> {
    vector: &'a Bound<'py, PyUntypedArray>,
    api: &'static Api,
    allocator: *mut c_void,
    first: *mut c_char,
    stride: isize,
}

impl<'a, 'py> Packed<'a, 'py> {
    pub fn hold(vector: &'a Bound<'py, PyUntypedArray>) -> PyResult<Self> {
        let (api, descr) = (Api::get(vector.py())?, vector.dtype());
        assert!(descr.kind() == b'T' && vector.ndim() == 1);
        // SAFETY: it is an array, and its descriptor is a `PyArray_StringDTypeObject`, which it keeps alive.
        let (first, allocator) = unsafe {
            (
                (*npyffi::_PyArray_GET_ITEM_DATA(vector.as_array_ptr())).data,
                (api.acquire)(descr.as_ptr().cast()),
            )
        };
        Ok(Self { vector, api, allocator, first, stride: vector.strides()[0] })
    }

    fn element(&self, place: usize) -> *mut c_char {
        assert!(place < self.vector.shape()[0]);
        self.first.wrapping_offset(self.stride * place as isize)
    }

    /// The UTF-8 of a string, unless it is the dtype's missing value.
    pub fn get(&self, place: usize) -> Option<&[u8]> {
        let mut string = npy_static_string { size: 0, buf: ptr::null() };
        // SAFETY: the element is the array's, and so is the allocator. What `load` points at stays for as long as
        // that is held and nothing is set.
        unsafe {
            ((self.api.load)(self.allocator, self.element(place), &raw mut string) == 0).then(|| match string
                .size
            {
                0 => &[][..],
                size => std::slice::from_raw_parts(string.buf.cast(), size),
            })
        }
    }

    pub fn set(&mut self, place: usize, string: &str) -> PyResult<()> {
        // SAFETY: the element is the array's, and so is the allocator. `pack` copies the bytes.
        match unsafe {
            (self.api.pack)(self.allocator, self.element(place), string.as_ptr().cast(), string.len())
        } {
            0.. => Ok(()),
            _ => Err(PyMemoryError::new_err("NumPy has no room for a string")),
        }
    }
}

impl Drop for Packed<'_, '_> {
    fn drop(&mut self) {
        // SAFETY: it was acquired, and is released only here.
        unsafe { (self.api.release)(self.allocator) }
    }
}
