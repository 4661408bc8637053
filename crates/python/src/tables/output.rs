//! Where records go, and the tensors and rows that they are made from.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use pourback::{ArraySource, Backend, DecodeOptions, Destination, Progress, Rows, Table, TableFormat};
use pyo3::prelude::*;
use pyo3_arrow::PyTable;

use super::Threads;
use crate::arrays::from_numpy;
use crate::error::OrRaise;
use crate::job;

/// A file, or else a table or the bytes of a CSV file.
#[derive(FromPyObject)]
pub struct Output {
    path: Option<PathBuf>,
    force: bool,
    is_table: bool,
    threads: Threads,
}

/// What a job is to write to, and how.
pub struct Target<'a> {
    pub out: Destination<'a>,
    pub format: Option<TableFormat>,
    pub progress: Progress,
    pub backend: &'a dyn Backend,
}

impl Output {
    /// Gives what was written unless it went to a file, and the result of `write`. The file must be none of `inputs`.
    pub fn write<'py, T: Send>(
        self,
        py: Python<'py>,
        inputs: impl FnOnce() -> Vec<PathBuf> + Send,
        write: impl FnOnce(Target<'_>) -> pourback::Result<T> + Send,
    ) -> PyResult<(Bound<'py, PyAny>, T)> {
        let (mut table, mut bytes) = (Table::default(), BytesIo::buffered(py)?);
        let result = job::run(py, self.threads, |progress, backend| match &self.path {
            Some(path) => pourback::write_file(path, self.force, &inputs(), |file| {
                write(Target {
                    out: Destination::Bytes(file),
                    format: TableFormat::of_path(path),
                    progress,
                    backend,
                })
            }),
            None => {
                let out = if self.is_table {
                    Destination::Table(&mut table)
                } else {
                    Destination::Bytes(&mut bytes)
                };
                write(Target { out, format: Some(TableFormat::Csv), progress, backend })
            }
        })?;
        let written = match (&self.path, self.is_table) {
            (Some(_), _) => py.None().into_bound(py),
            (None, false) => {
                bytes.flush()?;
                bytes.get_ref().0.bind(py).call_method0("getvalue")?
            }
            (None, true) => {
                let (schema, batches) = table.to_record_batches().or_raise()?;
                Bound::new(py, PyTable::try_new(batches, schema)?)?.into_any()
            }
        };
        Ok((written, result))
    }
}

/// An `io.BytesIO`. It grows in place while the threads work, and then becomes `bytes` without a copy.
struct BytesIo(Py<PyAny>);

impl BytesIo {
    /// Each write takes the GIL, for which a busy thread of Python may make it wait 5 ms.
    const BUFFER_BYTES: usize = 2 << 20;

    fn buffered(py: Python<'_>) -> PyResult<BufWriter<Self>> {
        Ok(BufWriter::with_capacity(
            Self::BUFFER_BYTES,
            Self(py.import("io")?.call_method0("BytesIO")?.unbind()),
        ))
    }
}

impl Write for BytesIo {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(Python::attach(|py| self.0.call_method1(py, "write", (bytes,))?.extract(py))?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The rows that an array names, of so many. Without one, all.
pub fn rows(numbers: Option<&Bound<'_, PyAny>>, all: u64) -> PyResult<Rows> {
    numbers.map_or(Ok(Rows::All), |numbers| Rows::read(&from_numpy(numbers)?.into(), all).or_raise())
}

/// A model's output, and how it is decoded.
#[derive(FromPyObject)]
pub struct Decoding<'py> {
    numbers: Option<Bound<'py, PyAny>>,
    missing: Option<Bound<'py, PyAny>>,
    categories: Option<Bound<'py, PyAny>>,
    target: Option<Bound<'py, PyAny>>,
    target_names: Vec<String>,
    clip: bool,
    decimals: Option<u8>,
}

impl Decoding<'_> {
    pub fn into_options(self) -> PyResult<DecodeOptions> {
        let array = |given: Option<Bound<'_, PyAny>>| {
            given.map(|given| from_numpy(&given).map(ArraySource::from)).transpose()
        };
        Ok(DecodeOptions {
            numbers: array(self.numbers)?,
            missing: array(self.missing)?,
            categories: array(self.categories)?,
            target: array(self.target)?,
            target_names: self.target_names,
            clip: self.clip,
            decimals: self.decimals,
            ..DecodeOptions::default()
        })
    }
}
