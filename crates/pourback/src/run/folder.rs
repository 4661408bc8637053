//! The folder that a run wrote.

use std::path::{Path, PathBuf};

use pourback_core::{Backend, NDArray};
use pourback_io::npy::{self, Npy};
use pourback_io::{Contents, Entry, Format, Registry, Source, checksum};
use pourback_ops::Graph;

use super::{GRAPH_FILE, Manifest, RunOutput, RunReport, from_leaves, inputs};
use crate::convert::write_arrays;
use crate::error::At;
use crate::stored::{self, Stored};
use crate::{Converted, ErrorKind, Result, arrays, fit, output, residual};

/// A folder that [`run`](crate::run) wrote. Its arrays are checked as they are read.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    manifest: Manifest,
}

impl RunFolder {
    /// As [`open`](Self::open), or `None` if `path` does not look like such a folder, even a damaged one.
    pub fn detect(path: &Path) -> Option<Result<Self>> {
        let has_its_files = || path.join(GRAPH_FILE).is_file() && !path.join(fit::FILE_NAME).exists();
        let opened = Self::open(path);
        (opened.is_ok() || has_its_files()).then_some(opened)
    }

    /// Reads the start of the residual.
    pub fn open(path: &Path) -> Result<Self> {
        let residual = path.join(residual::FILE_NAME);
        let manifest: Manifest = Stored::open(&residual).at(&residual)?.manifest;
        // The names come from a file, and must not lead out of the folder.
        if manifest
            .outputs
            .iter()
            .any(|(output, _)| Path::new(&output.file).file_name() != Some(output.file.as_ref()))
        {
            return Err(residual::damaged("it names a file outside its folder")).at(&residual);
        }
        Ok(Self { path: path.into(), manifest })
    }

    /// What the run gave.
    pub fn report(&self) -> Result<RunReport> {
        let residual_bytes = std::fs::metadata(self.path.join(residual::FILE_NAME)).at(&self.path)?.len();
        Ok(RunReport {
            outputs: self.manifest.outputs.iter().map(|(output, _)| output.clone()).collect(),
            residual_bytes,
        })
    }

    /// The path of each of its files.
    pub fn files(&self) -> Vec<PathBuf> {
        let outputs = self.manifest.outputs.iter().map(|(output, _)| &*output.file);
        outputs.chain([GRAPH_FILE, residual::FILE_NAME]).map(|name| self.path.join(name)).collect()
    }

    /// The arrays of the taps, as they were poured.
    pub fn outputs(&self, backend: &dyn Backend) -> Result<Contents> {
        self.manifest
            .outputs
            .iter()
            .map(|output| Ok(Entry::new(&*output.0.name, self.output(output, backend)?)))
            .collect()
    }

    /// The arrays that were poured, bit for bit and in their order. `tanks` has any of the graph's own.
    pub fn pump(&self, tanks: &pourback_ops::Registry, backend: &dyn Backend) -> Result<Contents> {
        let (graph, path) = (self.graph(tanks)?, self.path.join(residual::FILE_NAME));
        let outputs = self
            .manifest
            .outputs
            .iter()
            .map(|output| self.output(output, backend))
            .collect::<Result<Vec<_>>>()?;
        let pump = || {
            let (_, residual) = Stored::<Manifest>::open(&path)?.into_parts(backend)?;
            let funnels = graph.pump_on(from_leaves(graph.taps(), outputs)?, &residual, backend)?;
            inputs::restore(&self.manifest.inputs, &funnels, backend)
        };
        let mut contents = pump().at(&path)?;
        contents.metadata = self.manifest.metadata.clone();
        Ok(contents)
    }

    /// Writes those arrays in the format that the name of `output` says, or else in the one that they came in.
    pub fn pump_to(
        &self,
        output: &Path,
        force: bool,
        tanks: &pourback_ops::Registry,
        formats: &Registry,
        backend: &dyn Backend,
    ) -> Result<Converted> {
        if arrays::names_a_table(output) {
            return Err(crate::Error::usage(
                "a run gives back arrays, and no table. Name a file such as inputs.npz",
            )
            .at(output));
        }
        let format = arrays::format_of(
            formats,
            None,
            formats.to_write(output).or(formats.find(&self.manifest.format)),
            output,
            "-o",
        )?;
        let contents = self.pump(tanks, backend)?;
        let mut converted = Converted { arrays: contents.entries.len(), ..Converted::default() };
        converted.add_notes(
            write_arrays(contents, format, output, force, &self.files(), backend)
                .map_err(|error| error.without_remedy().at(output))?,
        );
        Ok(converted)
    }

    /// Pumps in memory, against the stored checksums and, if given, the arrays of the `original` file.
    ///
    /// The folder is then flushed to disk, so that the original may be deleted.
    pub fn verify(
        &self,
        original: Option<&Path>,
        tanks: &pourback_ops::Registry,
        formats: &Registry,
        backend: &dyn Backend,
    ) -> Result<()> {
        self.pump(tanks, backend)?;
        if let Some(path) = original {
            let format = formats.to_read(path).is_none().then_some(&*self.manifest.format);
            let graph = self.graph(tanks)?;
            let (_, contents) = arrays::read_file(path, format, formats, backend)?;
            let (theirs, values) = inputs::read(&graph, contents, backend).at(path)?;
            let fits = graph.funnels().zip(&values).all(|((_, ty), value)| ty.admits(value));
            if !fits || inputs::fingerprint(&theirs) != inputs::fingerprint(&self.manifest.inputs) {
                return Err(ErrorKind::OtherArrays).at(path);
            }
        }
        output::flush_folder(&self.path, self.files())
    }

    fn graph(&self, tanks: &pourback_ops::Registry) -> Result<Graph> {
        let path = self.path.join(GRAPH_FILE);
        let json = std::fs::read_to_string(&path).at(&path)?;
        if checksum(json.as_bytes()) != self.manifest.graph_checksum {
            return Err(ErrorKind::ForeignGraph).at(&path);
        }
        Graph::from_json(&json, tanks).at(&path)
    }

    fn output(&self, (output, checksum): &(RunOutput, u64), backend: &dyn Backend) -> Result<NDArray> {
        let path = self.path.join(&output.file);
        let read = || {
            let array = Npy.read(&Source::open(&path)?, backend)?.get("")?.values.load(backend)?;
            if array.dtype() != npy::stored_dtype(output.dtype)
                || stored::checksum_of(&array, backend)? != *checksum
            {
                return Err(ErrorKind::Changed.into());
            }
            Ok::<_, crate::Error>(array.reinterpret(output.dtype)?)
        };
        read().at(&path)
    }
}
