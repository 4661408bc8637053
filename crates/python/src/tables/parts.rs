//! A fit and a pour in parts. A scheduler pickles these, and calls them anywhere.

use std::path::PathBuf;

use pourback::{Shard, ShardedPour, TableSource};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use super::fit::Fit;
use super::frame::Source;
use super::{Flags, Threads, with_progress};
use crate::error::OrRaise;
use crate::job;

#[pyclass(frozen, module = "pourback._pourback")]
pub struct FitState(pourback::FitState);

#[pymethods]
impl FitState {
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| pourback::FitState::from_bytes(bytes)).map(Self).or_raise()
    }

    #[staticmethod]
    fn start(py: Python<'_>, first: Source<'_>, flags: Flags) -> PyResult<Self> {
        let (first, options) = (TableSource::from(first), flags.parse(None)?);
        py.detach(|| pourback::FitState::new(first, &options, &pourback::Serial)).map(Self).or_raise()
    }

    fn rows(&self) -> u64 {
        self.0.rows()
    }

    fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    fn scan(&self, py: Python<'_>, table: Source<'_>, threads: Threads) -> PyResult<Self> {
        let table = TableSource::from(table);
        job::run(py, threads, |progress, backend| self.0.scan(table, &progress, backend)).map(Self)
    }

    fn updated(&self, py: Python<'_>, batch: Source<'_>, threads: Threads) -> PyResult<Self> {
        let batch = TableSource::from(batch);
        job::run(py, threads, |progress, backend| self.0.updated(batch, &progress, backend)).map(Self)
    }

    fn merged(&self, py: Python<'_>, later: Vec<Py<Self>>) -> PyResult<Self> {
        let add =
            |mut all: pourback::FitState, later: &Py<Self>| all.merge(later.get().0.clone()).map(|()| all);
        py.detach(|| later.iter().try_fold(self.0.clone(), add)).map(Self).or_raise()
    }

    fn finish(&self, py: Python<'_>, threads: Threads) -> PyResult<(Fit, Vec<String>)> {
        let (fit, warnings) = job::run(py, threads, |_, backend| self.0.finish(backend))?;
        Ok((Fit(fit.into()), warnings))
    }

    fn without_carried(&self, fit: &Fit) -> Self {
        let mut state = self.0.clone();
        state.forget_carried(&fit.0);
        Self(state)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &py.detach(|| self.0.to_bytes()).or_raise()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (self.to_bytes(py)?,)))
    }
}

/// The folder of some shards, their fit, and whether files in the way are replaced.
#[pyclass(frozen, module = "pourback._pourback")]
pub struct Shards(ShardedPour);

#[pymethods]
impl Shards {
    #[new]
    fn new(output: PathBuf, fit: &Fit, force: bool) -> Self {
        Self(ShardedPour { output, fit: fit.0.clone(), force })
    }

    /// Bad `flags` are to fail before anything is written.
    fn begin(&self, py: Python<'_>, shards: usize, flags: Flags) -> PyResult<()> {
        flags.parse(Some(&Fit(self.0.fit.clone())))?;
        py.detach(|| self.0.begin(shards)).or_raise()
    }

    /// Gives the warnings.
    fn pour(
        &self,
        py: Python<'_>,
        index: usize,
        input: PathBuf,
        flags: Flags,
        threads: Threads,
    ) -> PyResult<Vec<String>> {
        let options = flags.parse(Some(&Fit(self.0.fit.clone())))?;
        let summary = job::run(py, threads, |progress, backend| {
            self.0.pour(index, &input, &with_progress(options, progress), backend)
        })?;
        Ok(summary.map(|summary| summary.warnings).unwrap_or_default())
    }

    fn finish(&self, py: Python<'_>, inputs: Vec<PathBuf>) -> PyResult<()> {
        py.detach(|| self.0.finish(&inputs)).or_raise()
    }

    fn verify(&self, shard: &Bound<'_, PyAny>, original: Option<PathBuf>, threads: Threads) -> PyResult<()> {
        let (ShardedPour { output, fit, .. }, entry) = (&self.0, pythonize::depythonize::<Shard>(shard)?);
        job::run(shard.py(), threads, |progress, backend| {
            entry.open(output, fit)?.verify(original.as_deref(), &progress, backend)
        })
    }

    fn restore(&self, shard: &Bound<'_, PyAny>, to: PathBuf, threads: Threads) -> PyResult<()> {
        let (ShardedPour { output, fit, force }, entry) = (&self.0, pythonize::depythonize::<Shard>(shard)?);
        job::run(shard.py(), threads, |progress, backend| {
            entry.restore(output, fit, &to, *force, &progress, backend)
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (PathBuf, Fit, bool)) {
        (py.get_type::<Self>(), (self.0.output.clone(), Fit(self.0.fit.clone()), self.0.force))
    }
}
