//! A handle on a value in a graph that is being built.

use pourback::ops::tanks::{Arithmetic, Compare, LogicalNot};
use pourback::ops::{self, AnyTank, Registry};
use pyo3::exceptions::{PyAttributeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;

use super::{GraphBuilder, indexing, values};

/// A funnel, a constant or a tank's output. It may feed any number of slots.
///
/// `+`, `-`, `*`, `/`, `~`, comparisons and indexing add tanks. Every tank is also a method, which is
/// `GraphBuilder.add` with this tube in the first slot.
#[pyclass(frozen, module = "pourback")]
pub struct Tube {
    /// The builder that it belongs to.
    #[pyo3(get)]
    pub(super) builder: Py<GraphBuilder>,
    pub(super) number: usize,
}

impl Tube {
    pub(super) fn new(builder: &Bound<'_, GraphBuilder>, number: usize) -> Self {
        Self { builder: builder.clone().unbind(), number }
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        look: impl FnOnce(ops::Tube<'_>) -> ops::Result<T> + Send,
    ) -> PyResult<T> {
        self.builder
            .get()
            .with(py, |builder| look(builder.tube_at(self.number).ok_or(ops::Error::ForeignTube)?))
    }

    pub(super) fn ty(&self, py: Python<'_>) -> PyResult<ops::Type> {
        self.builder
            .get()
            .with(py, |builder| builder.tube_at(self.number).ok_or(ops::Error::ForeignTube)?.ty())
    }

    /// Adds a tank that has one tube.
    pub(super) fn apply(&self, tank: impl Into<AnyTank>, inputs: &[&Bound<'_, PyAny>]) -> PyResult<Self> {
        let (builder, inputs) =
            (self.builder.bind(inputs[0].py()), Vec::from_iter(inputs.iter().copied().cloned()));
        Ok(GraphBuilder::add_tank(builder, tank.into(), &inputs, None)?.swap_remove(0))
    }
}

#[pymethods]
impl Tube {
    /// Has NumPy leave `array + tube` to the tube.
    #[classattr]
    fn __array_ufunc__() -> Option<()> {
        None
    }

    /// Makes it an output, and gives it back.
    fn tap<'py>(this: Bound<'py, Self>, name: &str) -> PyResult<Bound<'py, Self>> {
        this.get().with(this.py(), |tube| Ok(tube.tap(name).number()))?;
        Ok(this)
    }

    /// Its dtype and shape, such as `f32[?, 2]`.
    #[getter]
    fn r#type(&self, py: Python<'_>) -> PyResult<String> {
        Ok(self.ty(py)?.to_string())
    }

    /// Its value, if that follows from constants and the samples of `funnel_like` alone. It is read-only.
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let unknown =
            || PyValueError::new_err("it depends on a funnel without a sample. `funnel_like` takes one");
        values::to_python(py, self.with(py, |tube| Ok(tube.value().ok()))?.ok_or_else(unknown)?)
    }

    fn __getattr__<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        if Registry::builtin().find(name).is_none() {
            return Err(PyAttributeError::new_err(format!(
                "there is no tank {name:?}. `pourback.tanks()` lists them"
            )));
        }
        let add = this.get().builder.bind(this.py()).getattr("add")?;
        this.py().import("functools")?.call_method1("partial", (add, name, this))
    }

    fn __dir__(this: &Bound<'_, Self>) -> PyResult<Vec<String>> {
        let own: Vec<String> = this.get_type().dir()?.extract()?;
        Ok(Registry::builtin().entries().iter().map(|entry| entry.name.clone()).chain(own).collect())
    }

    fn __add__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Add, &[this, other])
    }

    fn __radd__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Add, &[other, this])
    }

    fn __sub__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Sub, &[this, other])
    }

    fn __rsub__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Sub, &[other, this])
    }

    fn __mul__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Mul, &[this, other])
    }

    fn __rmul__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Mul, &[other, this])
    }

    fn __truediv__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Div, &[this, other])
    }

    fn __rtruediv__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        this.get().apply(Arithmetic::Div, &[other, this])
    }

    /// Unlike `0 - x`, this changes the sign of a zero.
    fn __neg__(this: &Bound<'_, Self>) -> PyResult<Self> {
        Self::__mul__(this, (-1i64).into_pyobject(this.py())?.as_any())
    }

    fn __pos__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __invert__(this: &Bound<'_, Self>) -> PyResult<Self> {
        this.get().apply(LogicalNot, &[this])
    }

    fn __richcmp__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>, operator: CompareOp) -> PyResult<Self> {
        let tank = match operator {
            CompareOp::Lt => Compare::Less,
            CompareOp::Le => Compare::LessEqual,
            CompareOp::Eq | CompareOp::Ne => Compare::Equals,
            CompareOp::Gt => Compare::Greater,
            CompareOp::Ge => Compare::GreaterEqual,
        };
        let compared = this.get().apply(tank, &[this, other])?;
        match operator {
            CompareOp::Ne => Self::__invert__(&Bound::new(this.py(), compared)?),
            _ => Ok(compared),
        }
    }

    fn __getitem__(this: &Bound<'_, Self>, index: &Bound<'_, PyAny>) -> PyResult<Self> {
        indexing::item(this, index)
    }

    /// Python would otherwise index it for ever.
    #[classattr]
    fn __iter__() -> Option<()> {
        None
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(PyTypeError::new_err(
            "a tube is neither true nor false: it has a value only when its graph pours",
        ))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<Tube: {}>", self.r#type(py)?))
    }
}
