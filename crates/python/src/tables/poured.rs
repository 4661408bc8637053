//! Poured folders.

use std::path::PathBuf;

use pourback::{DecodeOptions, Destination, PourOptions, PumpOptions, Shard, TableSource};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pythonize::pythonize;

use super::fit::Fit;
use super::frame::{self, Source};
use super::output::{self, Decoding, Output, Target};
use super::{Flags, Threads, with_progress};
use crate::arrays::to_numpy;
use crate::error::OrRaise;
use crate::job;

/// Pours into the folder `output`, or into memory. Gives the notes and the warnings too.
#[pyfunction]
pub fn pour(
    source: Source<'_>,
    output: Option<(PathBuf, bool)>,
    flags: Flags,
    fit: Option<&Fit>,
    tokenizer: Option<&crate::text::Tokenizer>,
    threads: Threads,
    py: Python<'_>,
) -> PyResult<(PouredTable, Vec<String>, Vec<String>)> {
    let (force, tokenizer) =
        (output.as_ref().is_some_and(|&(_, force)| force), tokenizer.map(|own| own.encoder().clone()));
    let (source, options) =
        (TableSource::from(source), PourOptions { force, tokenizer, ..flags.parse(fit)? });
    let (folder, summary) = job::run(py, threads, |progress, backend| {
        let options = with_progress(options, progress);
        let Some((path, _)) = output else { return pourback::pour_in_memory(source, &options, backend) };
        let summary = pourback::pour(source, &path, &options, backend)?;
        Ok((pourback::Folder::open(&std::path::absolute(path)?)?, summary))
    })?;
    Ok((PouredTable(folder.into()), summary.notes, summary.warnings))
}

#[pyclass(frozen, module = "pourback._pourback")]
pub struct PouredTable(pourback::PouredTable);

#[pymethods]
impl PouredTable {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| pourback::PouredTable::open(&path)).map(Self).or_raise()
    }

    #[staticmethod]
    fn from_files(py: Python<'_>, files: Vec<(String, PyBackedBytes)>) -> PyResult<Self> {
        let copied = || files.iter().map(|(name, bytes)| (name.clone(), bytes.to_vec())).collect();
        Ok(Self(py.detach(|| pourback::Folder::from_files(copied())).or_raise()?.into()))
    }

    fn to_files(&self, py: Python<'_>) -> PyResult<Vec<(String, Vec<u8>)>> {
        py.detach(|| self.0.folder()?.to_files()).or_raise()
    }

    fn rows(&self) -> u64 {
        self.0.rows()
    }

    fn fit(&self) -> Fit {
        Fit(self.0.fit().clone())
    }

    fn origin<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        frame::origin(py, self.0.origin())
    }

    /// The entries of `manifest.json`.
    fn shards<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, self.0.shards())?)
    }

    /// Where the file of each shard goes.
    fn restored_names(&self) -> Vec<PathBuf> {
        Shard::file_names(self.0.shards())
    }

    /// Those of its only folder or of a shard, whose tensors are checked to have their shapes.
    fn file_names(&self, py: Python<'_>, shard: usize) -> PyResult<Vec<String>> {
        py.detach(|| self.0.file_names(shard)).or_raise()
    }

    fn array<'py>(&self, py: Python<'py>, file_name: &str) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(py, job::run(py, None, |_, backend| self.0.folder()?.array(file_name, backend))?)
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_json(py, &py.detach(|| self.0.report()).or_raise()?)
    }

    fn page(&self, py: Python<'_>) -> PyResult<String> {
        job::run(py, None, |_, backend| self.0.folder()?.page(backend))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        job::run(py, None, |progress, _| self.0.folder()?.save(&path, force, &progress))
    }

    fn verify(&self, py: Python<'_>, original: Option<PathBuf>, threads: Threads) -> PyResult<()> {
        job::run(py, threads, |progress, backend| self.0.verify(original.as_deref(), &progress, backend))
    }

    fn pump<'py>(
        &self,
        py: Python<'py>,
        rows: Option<&Bound<'_, PyAny>>,
        output: Output,
    ) -> PyResult<Bound<'py, PyAny>> {
        let rows = output::rows(rows, self.0.rows())?;
        let write = |Target { out, format, progress, backend }: Target<'_>| {
            self.0.pump(&PumpOptions { rows, format, progress }, out, backend)
        };
        Ok(output.write(py, || self.0.files(), write)?.0)
    }

    fn decode<'py>(
        &self,
        py: Python<'py>,
        given: Decoding<'_>,
        rows: Option<&Bound<'_, PyAny>>,
        output: Output,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
        let (options, rows) = (given.into_options()?, output::rows(rows, self.0.rows())?);
        let write = |Target { out, format, progress, backend }: Target<'_>| {
            let options = DecodeOptions { format, progress, ..options };
            Ok(self.0.decode(&options, rows, out, None, backend)?.warnings(options.clip))
        };
        output.write(py, || self.0.files(), write)
    }
}

/// A folder that `pourback tokenize` or `pourback bert` wrote.
#[pyclass(frozen, module = "pourback._pourback")]
pub struct TextFolder(pourback::TextFolder);

#[pymethods]
impl TextFolder {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        let folder = pourback::TextFolder::open(&path).or_raise()?;
        folder.tensors().or_raise()?;
        Ok(Self(folder))
    }

    #[staticmethod]
    fn is_at(path: PathBuf) -> bool {
        pourback::TextFolder::detect(&path).is_some()
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_json(py, &self.0.report().or_raise()?)
    }

    fn pump<'py>(
        &self,
        py: Python<'py>,
        rows: Option<&Bound<'_, PyAny>>,
        output: Output,
    ) -> PyResult<Bound<'py, PyAny>> {
        let rows = output::rows(rows, self.0.rows())?;
        let write = |Target { out, format, progress, backend }: Target<'_>| match out {
            Destination::Bytes(out) => self.0.pump(&PumpOptions { rows, format, progress }, out, backend),
            _ => Err(pourback::ErrorKind::Usage("lines of text make no table".into()).into()),
        };
        Ok(output.write(py, || self.0.files(), write)?.0)
    }
}

/// What `json.loads` would make of its JSON, which has lists where `pythonize` alone gives tuples.
fn as_json<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize(py, &serde_json::to_value(value).map_err(std::io::Error::from)?)?)
}
