//! A graph that is built, and runs both ways.

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use pourback::ErrorKind;
use pourback::ops::{self, Registry, Type};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyType};

use super::values::{constant, feed, results, to_dict};
use super::{Poured, Residual};
use crate::error::OrRaise;
use crate::job;

/// Tanks wired together, with a plan for the way back. A `GraphBuilder` makes one, and threads can share it.
///
/// Values go in as one array, as a tuple in order, or as a dict by name. They come out as a dict by name.
#[pyclass(frozen, module = "pourback")]
pub struct Graph(pub(super) ops::Graph);

#[pymethods]
impl Graph {
    /// Runs forward, from a value for each funnel.
    #[pyo3(signature = (inputs, *, threads=None))]
    fn pour(&self, inputs: &Bound<'_, PyAny>, threads: Option<NonZeroUsize>) -> PyResult<Poured> {
        let (py, inputs) = (inputs.py(), feed(inputs)?);
        let (taps, residual) = job::run(py, threads, |_, backend| {
            let poured = self.0.pour_on(inputs, backend)?;
            let (bytes, residual) = (poured.residual_bytes(), poured.residual);
            Ok((results(poured.taps)?, Residual::detached(residual, bytes)?))
        })?;
        Ok(Poured { taps: to_dict(py, taps)?.unbind(), residual: Py::new(py, residual)? })
    }

    /// Runs back to the exact inputs, from a `Poured`, or from its taps and its residual.
    #[pyo3(signature = (taps, residual=None, *, threads=None))]
    fn pump<'py>(
        &self,
        taps: &Bound<'py, PyAny>,
        residual: Option<&Bound<'py, Residual>>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let own = taps.cast::<Poured>().ok().map(|poured| poured.get().residual.get());
        let lacking =
            || PyTypeError::new_err("pump needs a Poured, or taps and a residual. `decode` needs none");
        let (residual, feed) = (residual.map(Bound::get).or(own).ok_or_else(lacking)?, feed(taps_of(taps))?);
        let inputs = job::run(taps.py(), threads, |_, backend| {
            Ok(results(self.0.pump_on(feed, &residual.steps, backend)?)?)
        })?;
        to_dict(taps.py(), inputs)
    }

    /// Runs back without a residual, to the nearest valid inputs. A float tap takes floats of any width.
    #[pyo3(signature = (taps, *, threads=None))]
    fn decode<'py>(
        &self,
        taps: &Bound<'py, PyAny>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let feed = feed(taps_of(taps))?;
        to_dict(
            taps.py(),
            job::run(taps.py(), threads, |_, backend| Ok(results(self.0.decode_on(feed, backend)?)?))?,
        )
    }

    /// The name that it was given, which may be empty.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The type of each funnel that is not plugged, such as `f32[?, 2]`.
    #[getter]
    fn funnels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        types(py, self.0.funnels())
    }

    /// The type of each tap that is not plugged.
    #[getter]
    fn taps<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        types(py, self.0.taps())
    }

    /// The same graph with a constant in a funnel, or in place of another in a slot such as `Add_0/slots/b`.
    fn plug_funnel(&self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let plug = constant(value)?;
        value.py().detach(|| self.0.plug_funnel(name, plug)).map(Self).or_raise()
    }

    /// The same graph with a constant for a tap. The residual holds where that differs from what was poured.
    fn plug_tap(&self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let plug = constant(value)?;
        value.py().detach(|| self.0.plug_tap(name, plug)).map(Self).or_raise()
    }

    /// The same graph with a funnel open.
    fn unplug_funnel(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        py.detach(|| self.0.unplug_funnel(name)).map(Self).or_raise()
    }

    /// The same graph with a tap open.
    fn unplug_tap(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        py.detach(|| self.0.unplug_tap(name)).map(Self).or_raise()
    }

    /// Joins two graphs with different names. `joints` maps taps of this one to the funnels of `second` that they feed.
    #[pyo3(signature = (second, joints, name=""))]
    fn combine(
        &self,
        py: Python<'_>,
        second: &Self,
        joints: BTreeMap<String, String>,
        name: &str,
    ) -> PyResult<Self> {
        py.detach(|| self.0.combine(&second.0, joints, name)).map(Self).or_raise()
    }

    /// The graph as a Mermaid flowchart.
    fn mermaid(&self) -> String {
        self.0.to_string()
    }

    /// The graph as JSON, which holds no code.
    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| self.0.to_json()).or_raise()
    }

    /// The graph that gave this JSON.
    #[classmethod]
    fn from_json(class: &Bound<'_, PyType>, json: &str) -> PyResult<Self> {
        class.py().detach(|| ops::Graph::from_json(json, Registry::builtin())).map(Self).or_raise()
    }

    /// Writes the JSON, which `pourback run` reads too. A file that exists is replaced only with `force`.
    #[pyo3(signature = (path, *, force=false))]
    fn save(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        let json = self.to_json(py)?;
        let write =
            |file: &mut std::fs::File| Ok(file.write_all(json.as_bytes()).map_err(ErrorKind::Write)?);
        py.detach(|| pourback::write_file(&path, force, &[], write)).or_raise()
    }

    /// Reads a saved graph.
    #[classmethod]
    fn load(class: &Bound<'_, PyType>, path: PathBuf) -> PyResult<Self> {
        class.py().detach(|| pourback::read_graph(&path, Registry::builtin())).map(Self).or_raise()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((this.get_type().getattr("from_json")?, (this.get().to_json(this.py())?,)))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<Graph from {} to {}>", self.funnels(py)?, self.taps(py)?))
    }
}

fn taps_of<'a, 'py>(taps: &'a Bound<'py, PyAny>) -> &'a Bound<'py, PyAny> {
    taps.cast::<Poured>().map_or(taps, |poured| poured.get().taps.bind(taps.py()).as_any())
}

fn types<'a, 'py>(
    py: Python<'py>,
    ends: impl Iterator<Item = (&'a str, &'a Type)>,
) -> PyResult<Bound<'py, PyDict>> {
    ends.map(|(name, ty)| (name, ty.to_string())).into_py_dict(py)
}
