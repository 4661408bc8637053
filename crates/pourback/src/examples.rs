//! A graph's outputs as `tf.train.Example`s, from which its inputs come back exactly.
//!
//! There is an example for each row of the taps, which must all have as many. Each tap is a feature with its row
//! flattened: integers, bools and datetimes as `int64`, floats as `float32`, and strings as UTF-8. Beside
//! `NAME.tfrecord` go `NAME.types.json`, with the types and row shapes, and `NAME.residual.bin`, with the residual
//! and the bits that `float32` loses.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use pourback_core::{Backend, DType, NDArray, Order, shape_len};
use pourback_io::tfrecord::TfRecord;
use pourback_io::{Contents, Entry, Format, Source, checksum};
use pourback_ops::{Ends, Feed, Graph, GraphBuilder, Kept, Poured, Type, Value};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::run::{from_leaves, leaf_names};
use crate::stored::{self, Stored};
use crate::{Error, ErrorKind, Result, write_file};

/// What `NAME.types.json` holds. The residual starts with it too.
#[derive(Serialize, Deserialize)]
struct Types {
    features: Vec<Feature>,
    batches: Vec<Batch>,
}

#[derive(Serialize, Deserialize)]
struct Feature {
    name: String,
    dtype: DType,
}

#[derive(Serialize, Deserialize)]
struct Batch {
    rows: usize,
    /// For each feature.
    row_shapes: Vec<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    types: Types,
    graph_checksum: u64,
    /// Of each feature of each batch, as it was poured.
    checksums: Vec<u64>,
}

/// How [`write_many`] cuts batches into files.
#[derive(Debug, Clone)]
pub struct Files {
    /// How many batches go into each. They are poured side by side.
    pub batch_size: usize,
    /// The number of the first.
    pub first: usize,
    /// Whether to go on after a group that cannot be poured. Its number is then not used.
    pub skip_failures: bool,
    /// Whether to replace files that exist.
    pub force: bool,
}

impl Default for Files {
    fn default() -> Self {
        Self { batch_size: 1, first: 0, skip_failures: false, force: false }
    }
}

/// What [`write_many`] did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Written {
    /// The files of examples, in order.
    pub files: Vec<PathBuf>,
    /// Why each group that was skipped failed. The path is that of the file that it would have been.
    pub skipped: Vec<Error>,
}

/// Pours one batch, and writes its examples to `path`.
pub fn write(
    graph: &Graph,
    inputs: impl Into<Feed>,
    path: &Path,
    force: bool,
    backend: &dyn Backend,
) -> Result<()> {
    Group::new(graph, vec![graph.pour_on(inputs, backend)?], backend)?.write(path, force, backend)
}

/// Pours many batches, and writes each group of them to `STEM_N.tfrecord`.
pub fn write_many(
    graph: &Graph,
    batches: impl IntoIterator<Item: Into<Feed>>,
    stem: &Path,
    files: &Files,
    backend: &dyn Backend,
) -> Result<Written> {
    let (mut batches, mut written, size) =
        (batches.into_iter().map(Into::into), Written::default(), files.batch_size.max(1));
    for number in files.first.. {
        let feeds: Vec<Feed> = batches.by_ref().take(size).collect();
        if feeds.is_empty() {
            break;
        }
        let mut path = stem.as_os_str().to_owned();
        path.push(format!("_{number}.tfrecord"));
        let (path, poured) =
            (PathBuf::from(path), graph.pour_many(feeds, size, backend).collect::<Result<_, _>>());
        match poured.map_err(Error::from).and_then(|poured| Group::new(graph, poured, backend)).at(&path) {
            Ok(group) => {
                group.write(&path, files.force, backend)?;
                written.files.push(path);
            }
            Err(error) if files.skip_failures => written.skipped.push(error),
            Err(error) => return Err(error),
        }
    }
    Ok(written)
}

/// The inputs of each batch whose examples are in the file at `path`.
pub fn read(graph: &Graph, path: &Path, backend: &dyn Backend) -> Result<Vec<Ends>> {
    let residual_path = path.with_extension("residual.bin");
    let stored = Stored::<Manifest>::open(&residual_path).at(&residual_path)?;
    let (Manifest { types, graph_checksum, checksums }, lists) =
        stored.into_parts(backend).at(&residual_path)?;
    if graph_checksum != checksum(graph.to_json()?.as_bytes()) {
        return Err(ErrorKind::ForeignGraph).at(&residual_path);
    }
    let restack = || {
        let contents = TfRecord.read(&Source::open(path)?, backend)?;
        let (mut lists, mut checksums) = (&lists[..], checksums.into_iter());
        let mut next =
            |graph: &Graph| lists.split_off(..graph.residual_len()).ok_or(pourback_ops::Error::WrongResidual);
        let mut columns = types
            .features
            .iter()
            .map(|feature| Column::new(feature, &contents, backend))
            .collect::<Result<Vec<_>>>()?;
        let mut each = Vec::new();
        for batch in &types.batches {
            let (residual, mut leaves) = (next(graph)?, Vec::new());
            for (column, row) in columns.iter_mut().zip(&batch.row_shapes) {
                let shape = [&[batch.rows], &row[..]].concat();
                let (narrow, residual) = (column.next(shape_len(&shape)?)?, next(&column.narrowing)?);
                let wide =
                    column.narrowing.pump_on(narrow, residual, backend).map_err(|_| ErrorKind::Changed)?;
                let leaf = wide[0].array()?.clone().reshape(&shape)?;
                if Some(stored::checksum_of(&leaf, backend)?) != checksums.next() {
                    return Err(ErrorKind::Changed.into());
                }
                leaves.push(leaf);
            }
            each.push(graph.pump_on(from_leaves(graph.taps(), leaves)?, residual, backend)?);
        }
        if columns.iter().all(|column| column.values.is_empty()) {
            Ok(each)
        } else {
            Err(Error::from(ErrorKind::Changed))
        }
    };
    restack().at(path)
}

/// A graph from a vector to the type that a feature has for it.
fn narrowing(dtype: DType) -> Result<Graph> {
    let builder = GraphBuilder::default();
    let values = builder.funnel("values", Type::vector(dtype));
    let narrow = if dtype.is_float() { DType::F32 } else { DType::I64 };
    if dtype == DType::Str || dtype == narrow { values } else { values.cast(narrow) }.tap("narrow");
    Ok(builder.build()?)
}

/// What is left of a feature's values in a file.
struct Column {
    values: NDArray,
    narrowing: Graph,
}

impl Column {
    fn new(feature: &Feature, contents: &Contents, backend: &dyn Backend) -> Result<Self> {
        let narrowing = narrowing(feature.dtype)?;
        let narrow = narrowing
            .taps()
            .map(|(_, ty)| ty.array())
            .next()
            .transpose()?
            .map_or(feature.dtype, |(dtype, _)| dtype);
        let values = match contents.get(&feature.name) {
            Ok(entry) if !entry.values.is_empty() => entry.values.load(backend)?.flatten()?,
            _ => NDArray::zeros(narrow, &[0], Order::C)?,
        };
        Ok(Self { values, narrowing })
    }

    fn next(&mut self, len: usize) -> Result<NDArray> {
        let first = self.values.slice_axis(0, 0..len).map_err(|_| ErrorKind::Changed)?;
        self.values = self.values.slice_axis(0, len..self.values.len())?;
        Ok(first)
    }
}

/// The batches of one file.
struct Group {
    manifest: Manifest,
    examples: Vec<Contents>,
    /// For each batch, the graph's and then that of each feature's narrowing.
    residuals: Vec<Kept>,
}

impl Group {
    fn new(graph: &Graph, batches: Vec<Poured>, backend: &dyn Backend) -> Result<Self> {
        let (names, dtypes) = (
            leaf_names(graph.taps()),
            graph.taps().flat_map(|(_, ty)| ty.leaves("")).map(|(_, ty)| ty.array()),
        );
        // A reader would take `NAME_shape` for the shape of `NAME`.
        let clashes = |name: &&String| {
            names.iter().filter(|other| other == name || name.strip_suffix("_shape") == Some(other)).count()
                > 1
        };
        if let Some(name) = names.iter().find(clashes) {
            return Err(
                ErrorKind::NoExamples(format!("the name {name:?} clashes with that of another tap")).into()
            );
        }
        let features = names
            .iter()
            .zip(dtypes)
            .map(|(name, ty)| Ok(Feature { name: name.clone(), dtype: ty?.0 }))
            .collect::<Result<Vec<_>>>()?;
        let narrowings =
            features.iter().map(|feature| narrowing(feature.dtype)).collect::<Result<Vec<_>>>()?;
        let (types, graph_checksum) =
            (Types { features, batches: Vec::new() }, checksum(graph.to_json()?.as_bytes()));
        let mut group = Self {
            manifest: Manifest { types, graph_checksum, checksums: Vec::new() },
            examples: Vec::new(),
            residuals: Vec::new(),
        };
        batches.into_iter().try_for_each(|poured| group.add(poured, &narrowings, backend))?;
        Ok(group)
    }

    fn add(&mut self, poured: Poured, narrowings: &[Graph], backend: &dyn Backend) -> Result<()> {
        let (leaves, Manifest { types, checksums, .. }) =
            (Vec::from_iter(poured.taps.iter().flat_map(Value::leaves)), &mut self.manifest);
        let rows = leaves.first().and_then(|leaf| leaf.shape().first()).copied().unwrap_or(0);
        let (mut batch, mut entries) = (Batch { rows, row_shapes: Vec::new() }, Vec::new());
        self.residuals.extend(poured.residual);
        for ((leaf, feature), narrowing) in leaves.iter().zip(&types.features).zip(narrowings) {
            let Some(row) = leaf.shape().strip_prefix(&[rows]) else {
                let (name, first) = (&feature.name, &types.features[0].name);
                return Err(ErrorKind::NoExamples(format!(
                    "{name:?} has shape {:?}, and each tap needs the {rows} rows of {first:?}",
                    leaf.shape()
                ))
                .into());
            };
            let Poured { taps, residual } = narrowing.pour_on(leaf.clone().flatten()?, backend)?;
            entries.push(Entry::new(
                &*feature.name,
                taps[0].array()?.clone().reshape(&[rows, row.iter().product()])?,
            ));
            checksums.push(stored::checksum_of(leaf, backend)?);
            batch.row_shapes.push(row.into());
            self.residuals.extend(residual);
        }
        types.batches.push(batch);
        self.examples.extend((rows > 0).then(|| Contents::from_iter(entries)));
        Ok(())
    }

    /// The examples appear last, so that they are never without their side files.
    fn write(self, path: &Path, force: bool, backend: &dyn Backend) -> Result<()> {
        let types =
            pourback_ops::json::to_string(&self.manifest.types, 2).map_err(pourback_ops::Error::from)?;
        write_file(path, force, &[], |file| {
            let mut sink = BufWriter::new(file);
            self.examples
                .into_iter()
                .try_for_each(|examples| TfRecord.write(examples, &mut sink, backend).map(drop))?;
            write_file(&path.with_extension("residual.bin"), force, &[], |file| {
                stored::write(file, &self.manifest, &self.residuals, backend)?;
                write_file(&path.with_extension("types.json"), force, &[], |file| {
                    Ok(file.write_all(types.as_bytes()).map_err(ErrorKind::Write)?)
                })
            })
        })
    }
}
