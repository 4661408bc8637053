//! Adding funnels and tanks.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pourback::ops::{self, AnyTank, Input, Type, Value};
use pourback_core::NDArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple};

use super::parameters::tank_and_inputs;
use super::values::{constant, deeper};
use super::{Graph, Tube};
use crate::arrays::dtypes;
use crate::error::OrRaise;

/// Builds a `Graph`, whose `name` is the outermost name space.
///
/// A tank that does not suit its inputs raises at once, and leaves the builder as it was.
#[pyclass(frozen, module = "pourback")]
pub struct GraphBuilder(Mutex<ops::GraphBuilder>);

/// An [`Input`] that does not borrow its builder.
pub(super) enum Slot {
    Tube(usize),
    Constant(Value),
    Number(NDArray),
    List(Vec<Slot>),
}

#[pymethods]
impl GraphBuilder {
    #[new]
    #[pyo3(signature = (name=""))]
    fn new(name: &str) -> Self {
        Self(ops::GraphBuilder::new(name).into())
    }

    /// Adds an input of the given dtype and shape, in which `None` is any extent. The default is any vector.
    #[pyo3(signature = (name, dtype, shape=None))]
    fn funnel(
        this: &Bound<'_, Self>,
        name: &str,
        dtype: &Bound<'_, PyAny>,
        shape: Option<Vec<Option<usize>>>,
    ) -> PyResult<Tube> {
        let ty = Type::new(dtypes::from_object(dtype)?, shape.unwrap_or_else(|| vec![None]));
        Self::tube(this, |builder| builder.funnel(name, ty))
    }

    /// Adds an input for batches like `sample`, with any number of rows. Tubes that follow from it have a `value`.
    fn funnel_like(this: &Bound<'_, Self>, name: &str, sample: &Bound<'_, PyAny>) -> PyResult<Tube> {
        let sample = constant(sample)?;
        Self::tube(this, |builder| builder.funnel_like(name, sample))
    }

    /// Adds an input that is plugged with a constant, which `Graph.plug_funnel` can change.
    fn plugged(this: &Bound<'_, Self>, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Tube> {
        let value = constant(value)?;
        Self::tube(this, |builder| builder.plugged(name, value))
    }

    /// Adds a copy of a value that is the same in every pour.
    fn constant(this: &Bound<'_, Self>, value: &Bound<'_, PyAny>) -> PyResult<Tube> {
        let value = constant(value)?;
        Self::tube(this, |builder| builder.constant(value))
    }

    /// Adds any of `tanks()`, and gives its tube, or a tuple if it has several.
    ///
    /// Arguments go to its slots and then to its parameters, and keywords name either. A slot takes a tube, a list
    /// of tubes, an array or a number. `name` stands in for one such as `Add_0`.
    #[pyo3(signature = (tank, /, *arguments, name=None, **keywords))]
    pub(super) fn add<'py>(
        this: &Bound<'py, Self>,
        tank: &str,
        arguments: &Bound<'py, PyTuple>,
        name: Option<&str>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tank, inputs) = tank_and_inputs(tank, arguments, keywords)?;
        let tubes = PyTuple::new(this.py(), Self::add_tank(this, tank, &inputs, name)?)?;
        if tubes.len() == 1 { tubes.get_item(0) } else { Ok(tubes.into_any()) }
    }

    /// Plans the way back. Each tube that is neither used nor tapped becomes a tap.
    fn build(&self, py: Python<'_>) -> PyResult<Graph> {
        py.detach(|| self.lock().build()).map(Graph).or_raise()
    }
}

impl GraphBuilder {
    /// It is locked only without the GIL, or two threads could wait for each other.
    fn lock(&self) -> MutexGuard<'_, ops::GraphBuilder> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `change`, and takes it back if it makes a mistake.
    pub(super) fn with<T: Send>(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&ops::GraphBuilder) -> ops::Result<T> + Send,
    ) -> PyResult<T> {
        let changed = py.detach(|| {
            let builder = self.lock();
            builder.checked(|| change(&builder))?
        });
        changed.or_raise()
    }

    fn tube(
        this: &Bound<'_, Self>,
        add: impl FnOnce(&ops::GraphBuilder) -> ops::Tube<'_> + Send,
    ) -> PyResult<Tube> {
        Ok(Tube::new(this, this.get().with(this.py(), |builder| Ok(add(builder).number()))?))
    }

    pub(super) fn add_tank(
        this: &Bound<'_, Self>,
        tank: AnyTank,
        inputs: &[Bound<'_, PyAny>],
        name: Option<&str>,
    ) -> PyResult<Vec<Tube>> {
        let slots = inputs.iter().map(|input| Slot::of(input, this, 0)).collect::<PyResult<Vec<_>>>()?;
        let numbers = this.get().with(this.py(), |builder| {
            let tubes = builder.add_named(tank, Slot::inputs(slots, builder)?, name);
            Ok(Vec::from_iter(tubes.into_iter().map(ops::Tube::number)))
        })?;
        Ok(numbers.into_iter().map(|number| Tube::new(this, number)).collect())
    }
}

impl Slot {
    fn of(input: &Bound<'_, PyAny>, builder: &Bound<'_, GraphBuilder>, depth: usize) -> PyResult<Self> {
        if let Ok(tube) = input.cast::<Tube>() {
            let Tube { builder: own, number } = tube.get();
            return own.is(builder).then_some(Self::Tube(*number)).ok_or(ops::Error::ForeignTube).or_raise();
        }
        // As in NumPy, only Python's own numbers take the dtype beside them. `float64` is a subclass of `float`.
        if input.is_exact_instance_of::<PyFloat>() {
            return Ok(Self::Number(NDArray::scalar(input.extract::<f64>()?)));
        }
        if input.is_exact_instance_of::<PyInt>() {
            let signed = input.extract::<i64>().map(NDArray::scalar);
            return signed.or_else(|_| input.extract::<u64>().map(NDArray::scalar)).map(Self::Number);
        }
        if input.is_instance_of::<PyList>() || input.is_instance_of::<PyTuple>() {
            let items = input.try_iter()?.collect::<PyResult<Vec<_>>>()?;
            if items.iter().any(Bound::is_instance_of::<Tube>) {
                let items = items.iter().map(|item| Self::of(item, builder, deeper(depth)?));
                return items.collect::<PyResult<_>>().map(Self::List);
            }
        }
        constant(input).map(Self::Constant)
    }

    fn inputs(slots: Vec<Self>, builder: &ops::GraphBuilder) -> ops::Result<Vec<Input<'_>>> {
        let input = |slot| {
            Ok(match slot {
                Self::Tube(number) => Input::Tube(builder.tube_at(number).ok_or(ops::Error::ForeignTube)?),
                Self::Constant(value) => Input::Constant(value),
                Self::Number(number) => Input::Number(number),
                Self::List(items) => Input::List(Self::inputs(items, builder)?),
            })
        };
        slots.into_iter().map(input).collect()
    }
}
