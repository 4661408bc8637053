//! The result of a pour.

use pourback::ops::Kept;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use crate::arrays::{from_numpy, owned, to_numpy};
use crate::error::OrRaise;

/// The outputs of a pour, and what pump needs besides them. `poured[name]` is `poured.taps[name]`.
#[pyclass(frozen, get_all, mapping, module = "pourback")]
pub struct Poured {
    /// The value of each tap by name.
    pub(super) taps: Py<PyDict>,
    /// What the taps lose of the inputs.
    pub(super) residual: Py<Residual>,
}

#[pymethods]
impl Poured {
    #[new]
    fn new(taps: Py<PyDict>, residual: Py<Residual>) -> Self {
        Self { taps, residual }
    }

    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        self.taps.bind(py).as_any().get_item(name)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> (Bound<'py, PyType>, (Py<PyDict>, Py<Residual>)) {
        let (py, Self { taps, residual }) = (this.py(), this.get());
        (this.get_type(), (taps.clone_ref(py), residual.clone_ref(py)))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        format!(
            "<Poured: {}, and a residual of {} bytes>",
            self.taps.bind(py).keys(),
            self.residual.get().nbytes
        )
    }
}

/// What pump needs besides the taps of one pour. Nothing ties it to them, so keep them together.
#[pyclass(frozen, module = "pourback")]
pub struct Residual {
    pub(super) steps: Vec<Kept>,
    /// Its size in bytes, before any compression.
    #[pyo3(get)]
    nbytes: usize,
}

/// The arrays of each step of the way back.
type Steps<'py> = Vec<Vec<Bound<'py, PyAny>>>;

impl Residual {
    /// A residual that no longer looks into the caller's arrays.
    pub(super) fn detached(steps: Vec<Kept>, nbytes: usize) -> pourback_core::Result<Self> {
        let steps = steps.into_iter().map(|kept| kept.into_iter().map(owned).collect());
        Ok(Self { steps: steps.collect::<Result<_, _>>()?, nbytes })
    }
}

#[pymethods]
impl Residual {
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (Steps<'py>, usize))> {
        let step = |kept: &Kept| kept.iter().map(|array| to_numpy(this.py(), array.clone())).collect();
        let steps = this.get().steps.iter().map(step).collect::<PyResult<_>>()?;
        Ok((this.get_type().getattr("_unpickle")?, (steps, this.get().nbytes)))
    }

    #[classmethod]
    fn _unpickle(_class: &Bound<'_, PyType>, steps: Steps<'_>, nbytes: usize) -> PyResult<Self> {
        let steps = steps.iter().map(|kept| kept.iter().map(from_numpy).collect());
        Self::detached(steps.collect::<PyResult<_>>()?, nbytes).or_raise()
    }

    fn __repr__(&self) -> String {
        format!("<Residual of {} bytes>", self.nbytes)
    }
}
