//! A saved graph, run on a file of arrays.

mod folder;
mod inputs;

use std::collections::{BTreeMap, HashSet};
use std::io::{BufWriter, Write};
use std::path::Path;

use pourback_core::{Backend, DType, NDArray, Order};
use pourback_io::npy::{self, Npy};
use pourback_io::{Contents, Entry, Format, Registry, checksum};
use pourback_ops::{Graph, Value};
use serde::{Deserialize, Serialize};

pub use self::folder::RunFolder;
use self::inputs::Input;
use crate::error::At;
use crate::output::StagedFolder;
use crate::stamps::Stamps;
use crate::{Error, ErrorKind, Result, arrays, residual, stored};

pub(crate) const GRAPH_FILE: &str = "graph.json";

/// How to run a graph.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    /// The name of the input's format, in place of what its extension says.
    pub from: Option<String>,
    /// Whether to replace a folder that pourback wrote.
    pub force: bool,
}

/// What a run did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// The arrays that came from the taps.
    pub outputs: Vec<RunOutput>,
    /// The size of `residual.bin`.
    pub residual_bytes: u64,
}

/// One array of a tap. A tap that is a list or a map has several, named as `tap/0` or `tap/key`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunOutput {
    /// Its name.
    pub name: String,
    /// The `.npy` file in the folder.
    pub file: String,
    /// The element type.
    pub dtype: DType,
    /// The extent of each axis.
    pub shape: Vec<usize>,
}

/// The start of `residual.bin`.
#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    graph_checksum: u64,
    /// Each with its checksum.
    outputs: Vec<(RunOutput, u64)>,
    /// The format, the arrays and the metadata of the input file.
    format: String,
    inputs: Vec<Input>,
    metadata: BTreeMap<String, String>,
}

/// Loads a saved graph.
pub fn read_graph(path: &Path, tanks: &pourback_ops::Registry) -> Result<Graph> {
    Graph::from_json(&std::fs::read_to_string(path).at(path)?, tanks).at(path)
}

/// Pours the arrays of a file through a graph, into a folder that [`RunFolder`] pumps back.
///
/// Each array goes to the funnel of its name. The folder appears whole or not at all.
pub fn run(
    graph: &Graph,
    input: &Path,
    output: &Path,
    options: &RunOptions,
    formats: &Registry,
    backend: &dyn Backend,
) -> Result<RunReport> {
    let folder = StagedFolder::create(output, options.force, Stamps::of([input])).at(output)?;
    let (format, contents) = arrays::read_file(input, options.from.as_deref(), formats, backend)?;
    let real_input = input.canonicalize().at(input)?;
    if output.canonicalize().is_ok_and(|output| real_input.parent() == Some(&output)) {
        return Err(ErrorKind::IsInput).at(output);
    }
    let metadata = contents.metadata.clone();
    let (inputs, values) = inputs::read(graph, contents, backend).at(input)?;
    let poured = graph.pour_on(values, backend).at(input)?;

    let json = graph.to_json()?;
    folder.create_file(GRAPH_FILE).and_then(|mut file| file.write_all(json.as_bytes())).at(output)?;
    let outputs = write_taps(graph, &poured.taps, &folder, output, backend)?;
    let manifest = Manifest {
        graph_checksum: checksum(json.as_bytes()),
        outputs,
        format: format.name().into(),
        inputs,
        metadata,
    };
    let mut file = folder.create_file(residual::FILE_NAME).at(output)?;
    stored::write(&mut file, &manifest, &poured.residual, backend).at(output)?;
    let residual_bytes = file.metadata().at(output)?.len();
    folder.commit().at(output)?;
    Ok(RunReport {
        outputs: manifest.outputs.into_iter().map(|(output, _)| output).collect(),
        residual_bytes,
    })
}

/// Writes a file for each array of the taps to the `folder` that is to be at `path`. Gives each with its checksum.
fn write_taps(
    graph: &Graph,
    taps: &[Value],
    folder: &StagedFolder,
    path: &Path,
    backend: &dyn Backend,
) -> Result<Vec<(RunOutput, u64)>> {
    let (mut outputs, mut taken) = (Vec::new(), HashSet::new());
    let arrays = taps.iter().flat_map(Value::leaves);
    for (name, array) in leaf_names(graph.taps()).into_iter().zip(arrays) {
        let file = file_name(short_name(graph, &name), &mut taken);
        let array = array.to_order_on(Order::C, backend)?;
        let entry = Entry::new(&*name, array.reinterpret(npy::stored_dtype(array.dtype()))?);
        Npy.write(
            Contents::from_iter([entry]),
            &mut BufWriter::new(folder.create_file(&file).at(path)?),
            backend,
        )
        .map_err(|cause| ErrorKind::Unwritable(cause.to_string()))
        .at(&path.join(&file))?;
        let described = RunOutput { name, file, dtype: array.dtype(), shape: array.shape().into() };
        outputs.push((described, stored::checksum_of(&array, backend)?));
    }
    Ok(outputs)
}

/// The name of each array at some ends of a graph.
pub(crate) fn leaf_names<'a>(ends: impl Iterator<Item = (&'a str, &'a pourback_ops::Type)>) -> Vec<String> {
    ends.flat_map(|(name, ty)| ty.leaves(name)).map(|(name, _)| name).collect()
}

/// The inverse of taking the leaves of each value at some ends of a graph.
pub(crate) fn from_leaves<'a>(
    ends: impl Iterator<Item = (&'a str, &'a pourback_ops::Type)>,
    leaves: impl IntoIterator<Item = NDArray>,
) -> Result<Vec<Value>> {
    let mut leaves = leaves.into_iter();
    ends.map(|(_, ty)| {
        Value::from_leaves(ty, &mut leaves).ok_or(Error::from(pourback_ops::Error::WrongResidual))
    })
    .collect()
}

/// A name without the graph's own in front.
fn short_name<'a>(graph: &Graph, name: &'a str) -> &'a str {
    name.strip_prefix(graph.name())
        .and_then(|rest| rest.strip_prefix('/'))
        .filter(|_| !graph.name().is_empty())
        .unwrap_or(name)
}

/// A name that any file system takes as one visible file, and that is not yet `taken` in any letter case.
fn file_name(name: &str, taken: &mut HashSet<String>) -> String {
    const MOST_CHARACTERS: usize = 50;
    let safe = |(place, c): (usize, char)| match c {
        _ if c.is_alphanumeric() => c,
        '/' | '.' if place > 0 => '.',
        '-' if place > 0 => c,
        _ => '_',
    };
    let stem: String = name.chars().take(MOST_CHARACTERS).enumerate().map(safe).collect();
    let stem = if stem.is_empty() { "_".into() } else { stem };
    let mut names =
        [format!("{stem}.npy")].into_iter().chain((2..).map(|number| format!("{stem}_{number}.npy")));
    names.find(|name| taken.insert(name.to_lowercase())).expect("there are more numbers than names")
}
