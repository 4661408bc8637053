use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, new_empty_array};
use arrow_schema::{DataType, Field, SchemaRef};
use pourback_core::{Backend, NDArray, try_map};

use super::{Batch, Schema, arrow, block_rows, columns};
use crate::arrow::data_type;
use crate::{Error, Extras, Result, Series};

/// A table in memory, such as a data frame. It shares its arrays, and so do its clones.
///
/// Nothing that is made from it depends on how its columns are cut into chunks.
#[derive(Debug, Clone)]
pub struct Table {
    schema: SchemaRef,
    columns: Arc<[Chunks]>,
    rows: usize,
}

/// The parts of a column, each with the row at which it ends.
#[derive(Debug)]
struct Chunks(Vec<(ArrayRef, usize)>);

impl Chunks {
    fn new(chunks: impl IntoIterator<Item = ArrayRef>) -> Self {
        let mut end = 0;
        let with_end = |chunk: ArrayRef| {
            end += chunk.len();
            (chunk, end)
        };
        Self(chunks.into_iter().filter(|chunk| !chunk.is_empty()).map(with_end).collect())
    }

    fn len(&self) -> usize {
        self.0.last().map_or(0, |&(_, end)| end)
    }

    fn rows(&self, rows: &Range<usize>, own: &DataType) -> Result<ArrayRef> {
        let first = self.0.partition_point(|&(_, end)| end <= rows.start);
        let touched = self.0[first..].iter().take_while(|(chunk, end)| end - chunk.len() < rows.end);
        let mut parts = Vec::from_iter(touched.map(|(chunk, end)| {
            let start = end - chunk.len();
            let from = rows.start.max(start);
            chunk.slice(from - start, rows.end.min(*end) - from)
        }));
        match parts.len() {
            0 | 1 => Ok(parts.pop().unwrap_or_else(|| new_empty_array(own))),
            _ => {
                arrow(|| Ok(arrow_select::concat::concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?))
            }
        }
    }
}

impl Default for Table {
    fn default() -> Self {
        Self { schema: Arc::new(arrow_schema::Schema::empty()), columns: Arc::new([]), rows: 0 }
    }
}

impl Table {
    /// A table of batches that have this schema.
    pub fn from_record_batches(schema: SchemaRef, batches: &[RecordBatch]) -> Result<Self> {
        if batches.iter().any(|batch| batch.num_columns() != schema.fields.len()) {
            return Err(Error::Table("a batch has other columns than the schema".into()));
        }
        let column = |index| Chunks::new(batches.iter().map(|batch| batch.column(index).clone()));
        let columns = (0..schema.fields.len()).map(column).collect();
        Ok(Self { schema, columns, rows: batches.iter().map(RecordBatch::num_rows).sum() })
    }

    /// A table of named columns of one length, each in chunks.
    pub fn from_columns(columns: impl IntoIterator<Item = (String, Vec<ArrayRef>)>) -> Result<Self> {
        let (fields, columns): (Vec<_>, Vec<_>) = (columns.into_iter())
            .map(|(name, chunks)| {
                let own = chunks.first().map_or(DataType::Null, |chunk| chunk.data_type().clone());
                (Field::new(name, own, true), Chunks::new(chunks))
            })
            .unzip();
        let rows = columns.first().map_or(0, Chunks::len);
        if columns.iter().any(|column| column.len() != rows) {
            return Err(Error::Table("its columns differ in length".into()));
        }
        Ok(Self { schema: Arc::new(arrow_schema::Schema::new(fields)), columns: columns.into(), rows })
    }

    /// A table of the columns of a matrix, which have these names.
    pub fn from_matrix(names: Vec<String>, matrix: &NDArray, backend: &dyn Backend) -> Result<Self> {
        const CHUNK_ROWS: usize = 1 << 15;
        let rows = matrix.shape().first().copied().unwrap_or_default();
        let chunk = |start: usize| {
            let columns = matrix.slice_axis(0, start..rows.min(start + CHUNK_ROWS))?.to_columns()?;
            columns.into_iter().map(Self::column_of).collect::<Result<Vec<_>>>()
        };
        let chunks = try_map(backend, (0..rows.max(1)).step_by(CHUNK_ROWS), chunk)?;
        let column =
            |index| chunks.iter().filter_map(|chunk: &Vec<ArrayRef>| chunk.get(index).cloned()).collect();
        Self::from_columns(names.into_iter().zip((0..).map(column)))
    }

    /// A vector as a column for [`from_columns`](Self::from_columns). Contiguous numbers are not copied.
    pub fn column_of(values: NDArray) -> Result<ArrayRef> {
        let own = data_type(values.dtype()).ok_or(pourback_core::Error::Unsupported(values.dtype()))?;
        arrow(|| columns::to_arrow(Series { values, extras: Extras::default() }, &own, None))
    }

    /// A table of all the rows of some batches, or of the `picked` ones, each as the place of its batch and its row there.
    pub fn from_batches(
        schema: &Schema,
        batches: &[Batch],
        picked: Option<&[(usize, usize)]>,
    ) -> Result<Self> {
        let batches = match picked.filter(|_| !batches.is_empty()) {
            Some(rows) => vec![Batch::picked(batches, rows)?.0],
            None => batches.iter().map(|batch| batch.0.clone()).collect(),
        };
        Self::from_record_batches(schema.0.clone(), &batches)
    }

    /// Its schema and its batches.
    pub fn to_record_batches(&self) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        let batch = |(chunk, end): &(ArrayRef, usize)| Ok(self.slice(end - chunk.len()..*end)?.0);
        let batches = match self.columns.first() {
            Some(first) => first.0.iter().map(batch).collect::<Result<_>>()?,
            None => vec![self.slice(0..self.rows)?.0],
        };
        Ok((self.schema.clone(), batches))
    }

    /// The same, with these names for its first columns.
    pub fn renamed(&self, names: Vec<String>) -> Self {
        let mut fields = self.schema.fields.to_vec();
        for (field, name) in fields.iter_mut().zip(names).filter(|(field, name)| field.name() != name) {
            Arc::make_mut(field).set_name(name);
        }
        Self {
            schema: arrow_schema::Schema::new_with_metadata(fields, self.schema.metadata.clone()).into(),
            ..self.clone()
        }
    }

    /// Its schema.
    pub fn schema(&self) -> Schema {
        Schema(self.schema.clone())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// About how much memory its values take.
    pub fn bytes(&self) -> u64 {
        let chunks = self.columns.iter().flat_map(|column| &column.0);
        chunks.map(|(chunk, _)| chunk.to_data().get_slice_memory_size().unwrap_or(0) as u64).sum()
    }

    /// How many rows a block has, but for the last.
    pub fn block_rows(&self) -> usize {
        block_rows(&self.schema)
    }

    /// The same, or up to `most` if that leaves enough blocks for the threads to share.
    pub fn long_block_rows(&self, most: usize) -> usize {
        const FEWEST_BLOCKS: usize = 8;
        self.rows.div_ceil(FEWEST_BLOCKS).min(most).max(self.block_rows())
    }

    /// Some of its rows, which are copied only where they span chunks.
    pub fn slice(&self, rows: Range<usize>) -> Result<Batch> {
        let rows = rows.start.min(self.rows)..rows.end.min(self.rows);
        let columns = self.columns.iter().zip(&self.schema.fields);
        let columns =
            columns.map(|(column, field)| column.rows(&rows, field.data_type())).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        arrow(|| Ok(Batch(RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?)))
    }
}
