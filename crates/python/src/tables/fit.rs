//! A fit, and the transformer that is made from one.

use std::path::PathBuf;
use std::sync::Arc;

use pourback::{DecodeOptions, Tensor};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use super::Threads;
use super::frame::{self, Frame};
use super::output::{Decoding, Output, Target};
use crate::arrays::{from_numpy, to_numpy};
use crate::error::OrRaise;
use crate::job;

/// How to make an object again, for `pickle`.
type Reduced<'py, Arguments> = (Bound<'py, PyType>, Arguments);

#[pyclass(frozen, module = "pourback._pourback")]
pub struct Fit(pub Arc<pourback::Fit>);

#[pymethods]
impl Fit {
    #[new]
    fn new(py: Python<'_>, json: &[u8]) -> PyResult<Self> {
        Ok(Self(py.detach(|| pourback::Fit::from_json(json.into())).or_raise()?.into()))
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(py.detach(|| pourback::Fit::open(&path)).or_raise()?.into()))
    }

    fn json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, self.0.to_json().or_raise()?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        py.detach(|| self.0.save(&path, force)).or_raise()
    }

    /// Those of the numbers, the categories and the target.
    fn names(&self) -> [&[String]; 3] {
        [Tensor::Numbers, Tensor::Categories, Tensor::Target].map(|tensor| self.0.feature_names(tensor))
    }

    /// The name and the kind of each column.
    fn kinds(&self) -> Vec<(&str, &'static str)> {
        self.0.columns().iter().map(|column| (&*column.name, column.kind.name())).collect()
    }

    fn origin<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        frame::origin(py, self.0.origin())
    }

    fn decode<'py>(
        &self,
        py: Python<'py>,
        given: Decoding<'_>,
        output: Output,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
        let options = given.into_options()?;
        output.write(py, Vec::new, |Target { out, format, progress, backend }| {
            let options = DecodeOptions { format, progress, ..options };
            Ok(self.0.decode_into(&options, out, backend)?.warnings(options.clip))
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py, (Bound<'py, PyBytes>,)>> {
        Ok((py.get_type::<Self>(), (self.json(py)?,)))
    }
}

#[pyclass(frozen, module = "pourback._pourback")]
pub struct Transformer(pourback::Transformer);

#[pymethods]
impl Transformer {
    #[new]
    fn new(fit: &Fit) -> PyResult<Self> {
        pourback::Transformer::new(fit.0.clone()).map(Self).or_raise()
    }

    fn names(&self) -> &[String] {
        self.0.feature_names()
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        frame: &Frame,
        threads: Threads,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
        let (matrix, warnings) =
            job::run(py, threads, |progress, backend| self.0.transform(&frame.table, &progress, backend))?;
        Ok((to_numpy(py, matrix)?, warnings))
    }

    fn decode<'py>(
        &self,
        py: Python<'py>,
        matrix: &Bound<'_, PyAny>,
        output: Output,
    ) -> PyResult<Bound<'py, PyAny>> {
        let matrix = from_numpy(matrix)?;
        let write = |Target { out, progress, backend, .. }: Target<'_>| {
            self.0.decode(&matrix, &DecodeOptions { progress, ..DecodeOptions::default() }, out, backend)
        };
        Ok(output.write(py, Vec::new, write)?.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (Fit,)> {
        (py.get_type::<Self>(), (Fit(self.0.fit().clone()),))
    }
}
