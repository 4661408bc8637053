use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;
use parquet::basic::Type;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use super::ahead::{self, Chunks};
use super::{Batch, Schema, Table, arrow, block_rows, dictionary_page, whole};
use crate::arrow::nesting::check_depth;
use crate::arrow::parquet::footer;
use crate::{Error, Result, Source};

pub(super) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// The batches of one of Arrow's readers, with its faults and panics as errors.
pub(super) fn guarded_batches(mut reader: impl RecordBatchReader + Send + 'static) -> Batches {
    Box::new(std::iter::from_fn(move || arrow(|| Ok(reader.next().transpose()?)).transpose()))
}

/// What follows the end of a stream, such as another, would be lost.
fn whole_stream(mut reader: StreamReader<BufReader<File>>) -> Batches {
    let mut next = move || match reader.next().transpose()? {
        None if !reader.get_mut().fill_buf()?.is_empty() => {
            Err("there are bytes after the end of the stream".into())
        }
        batch => Ok(batch),
    };
    Box::new(std::iter::from_fn(move || arrow(&mut next).transpose()))
}

/// Whether each column of ordered categories has them in the same order.
fn have_same_orders(ours: &RecordBatch, theirs: &RecordBatch) -> bool {
    let columns = ours.schema_ref().fields.iter().zip(ours.columns().iter().zip(theirs.columns()));
    let mut ordered =
        columns.filter(|(field, _)| field.dict_is_ordered() == Some(true) && dictionary_page::takes(field));
    ordered.all(|(_, (ours, theirs))| {
        whole::are_same(ours.as_any_dictionary().values(), theirs.as_any_dictionary().values())
    })
}

/// How many rows have a few megabytes of strings, in the row group where those are longest.
///
/// A document in each row, or a long value that a dictionary holds only once, would otherwise make a block of gigabytes.
fn rows_of_strings(metadata: &ParquetMetaData) -> usize {
    const BLOCK_BYTES: f64 = (4 << 20) as f64;
    let bytes = |chunk: &ColumnChunkMetaData| match chunk.column_type() {
        Type::BYTE_ARRAY => {
            chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size()) as f64
        }
        _ => 0.0,
    };
    let groups = metadata.row_groups().iter().filter(|group| group.num_rows() > 0);
    let per_row =
        groups.map(|group| group.columns().iter().map(bytes).sum::<f64>() / group.num_rows() as f64);
    (BLOCK_BYTES / per_row.fold(1.0, f64::max)).ceil() as usize
}

/// Reads a Parquet file, or an Arrow file or stream. Where it cuts depends only on the file.
pub struct Reader {
    schema: SchemaRef,
    batches: Batches,
    /// Read, and not yet given out.
    rest: Option<RecordBatch>,
    block_rows: usize,
    rows: Option<u64>,
}

impl Reader {
    /// Reads the schema. Parquet is decoded on so many threads.
    pub fn new(mut file: File, threads: usize) -> Result<Self> {
        let mut start = [0; 4];
        file.rewind()?;
        file.read_exact(&mut start)?;
        file.rewind()?;
        let (schema, batches, rows) = match &start {
            b"PAR1" => {
                let chunks = Chunks(Source::of_file(file)?);
                let footer = arrow(|| footer::read(&chunks))?;
                let rows = u64::try_from(footer.metadata().file_metadata().num_rows()).ok();
                let batch_rows = block_rows(footer.schema()).min(rows_of_strings(footer.metadata()));
                (footer.schema().clone(), ahead::batches(&chunks, &footer, batch_rows, threads)?, rows)
            }
            b"ARRO" => {
                let reader = arrow(|| Ok(FileReader::try_new(BufReader::new(file), None)?))?;
                (reader.schema(), guarded_batches(reader), None)
            }
            _ => {
                let reader = arrow(|| Ok(StreamReader::try_new(BufReader::new(file), None)?))?;
                (reader.schema(), whole_stream(reader), None)
            }
        };
        check_depth(&schema).map_err(Error::Table)?;
        Ok(Self { block_rows: block_rows(&schema), schema, batches, rest: None, rows })
    }

    /// Reads a table in memory, so many rows at a time.
    pub fn of_table(table: Table, block_rows: usize) -> Self {
        let (Schema(schema), block_rows, rows) = (table.schema(), block_rows.max(1), table.rows());
        let block = move |start| Ok(table.slice(start..start + block_rows)?.0);
        let batches = Box::new((0..rows).step_by(block_rows).map(block));
        Self { schema, batches, rest: None, block_rows, rows: Some(rows as u64) }
    }

    /// The table's schema.
    pub fn schema(&self) -> Schema {
        Schema(self.schema.clone())
    }

    /// The number of rows, if the file says so ahead.
    pub fn rows(&self) -> Option<u64> {
        self.rows
    }

    /// The next rows, or `None` at the end.
    pub fn next_block(&mut self) -> Result<Option<Batch>> {
        let len = self.peek()?.min(self.block_rows);
        Ok(self.take(len).map(Batch))
    }

    /// How many rows are at hand, which is 0 only at the end.
    fn peek(&mut self) -> Result<usize> {
        while self.rest.as_ref().is_none_or(|rest| rest.num_rows() == 0) {
            self.rest = self.batches.next().transpose()?;
            if self.rest.is_none() {
                break;
            }
        }
        Ok(self.rest.as_ref().map_or(0, RecordBatch::num_rows))
    }

    fn take(&mut self, len: usize) -> Option<RecordBatch> {
        let rest = self.rest.take()?;
        self.rest = Some(rest.slice(len, rest.num_rows() - len));
        Some(rest.slice(0, len))
    }

    /// Whether the other has the same schema, values and nulls.
    pub fn equals(mut self, mut other: Self) -> Result<bool> {
        if self.schema() != other.schema() {
            return Ok(false);
        }
        loop {
            let (ours, theirs) = (self.peek()?, other.peek()?);
            let len = ours.min(theirs);
            match self.take(len).zip(other.take(len)) {
                None => return Ok(ours == theirs),
                Some((ours, theirs))
                    if ours.columns() != theirs.columns() || !have_same_orders(&ours, &theirs) =>
                {
                    return Ok(false);
                }
                Some(_) => {}
            }
        }
    }
}
