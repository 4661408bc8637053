//! The tanks by name, and how each is called.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pourback::ops::{Entry, Error, Ports, Registry, Tank};
use pourback_core::NDArray;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use serde_json::Value as Json;

use crate::error::OrRaise;

/// What the catalogue's example shows of a tank.
#[derive(Default)]
pub struct Signature {
    pub ports: Ports,
    /// Its parameters as they are saved, which tells those that are arrays from those that are lists.
    pub example: Json,
}

/// The entry of a tank, and its signature.
pub fn find(name: &str) -> pourback::ops::Result<(&'static Entry, &'static Signature)> {
    static ALL: LazyLock<BTreeMap<&str, (&Entry, Signature)>> = LazyLock::new(|| {
        let entries = Registry::builtin().entries().iter();
        entries.map(|entry| (&*entry.name, (entry, signature(entry).unwrap_or_default()))).collect()
    });
    let found = ALL.get(name).map(|(entry, signature)| (*entry, signature));
    found.ok_or_else(|| Error::Unregistered { what: "tank", name: name.into() })
}

fn signature(entry: &Entry) -> Option<Signature> {
    let tank = entry.example(&NDArray::from([[3i64, 1, 0], [2, 5, 0]])).ok()?.tank;
    let example = serde_json::to_value(&tank).ok()?.get(&entry.name).cloned().unwrap_or_default();
    Some(Signature { ports: tank.ports(), example })
}

/// One tank of the catalogue.
#[pyclass(frozen, module = "pourback")]
pub struct TankInfo {
    entry: &'static Entry,
    signature: &'static Signature,
}

#[pymethods]
impl TankInfo {
    /// The name by which it is added and saved.
    #[getter]
    fn name(&self) -> &str {
        &self.entry.name
    }

    /// What it does, in Markdown.
    #[getter]
    fn summary(&self) -> &str {
        &self.entry.summary
    }

    /// What else there is to know, such as what it keeps for the way back.
    #[getter]
    fn details(&self) -> &str {
        &self.entry.details
    }

    /// The meaning of each parameter, in order.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.entry.parameters.iter().map(|(name, meaning)| (name, meaning)).into_py_dict(py)
    }

    /// The names of its inputs. Where they depend on a parameter, they are those of the example.
    #[getter]
    fn slots(&self) -> Vec<&str> {
        self.signature.ports.slots.iter().map(|name| &**name).collect()
    }

    /// The names of its outputs. Where they depend on a parameter, they are those of the example.
    #[getter]
    fn tubes(&self) -> Vec<&str> {
        self.signature.ports.tubes.iter().map(|name| &**name).collect()
    }

    /// The tank as a saved graph has it, and then each slot and each tube for a small array.
    fn example(&self) -> PyResult<String> {
        self.entry.demonstration().or_raise()
    }

    fn __repr__(&self) -> String {
        format!("<tank {}: {}>", self.entry.name, self.entry.summary)
    }
}

/// Every tank by name. Each is a method of `Tube`, and can be added with `GraphBuilder.add`.
#[pyfunction]
pub fn tanks(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let all = PyDict::new(py);
    for Entry { name, .. } in Registry::builtin().entries() {
        let (entry, signature) = find(name).or_raise()?;
        all.set_item(name, TankInfo { entry, signature })?;
    }
    Ok(all)
}
