use std::fs::File;
use std::io::{BufReader, Read, Seek};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};

use super::{Batch, Schema, Table, ahead, arrow, block_rows};
use crate::Result;

pub(super) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// The batches of one of Arrow's readers, with its faults and panics as errors.
pub(super) fn guarded_batches(mut reader: impl RecordBatchReader + Send + 'static) -> Batches {
    Box::new(std::iter::from_fn(move || arrow(|| Ok(reader.next().transpose()?)).transpose()))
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
        let (schema, batches, rows) = if &start == b"PAR1" {
            let metadata = arrow(|| Ok(ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?))?;
            let rows = u64::try_from(metadata.metadata().file_metadata().num_rows()).ok();
            let schema = metadata.schema().clone();
            (schema.clone(), ahead::batches(file, &metadata, block_rows(&schema), threads)?, rows)
        } else {
            let batches = arrow(|| {
                Ok::<Box<dyn RecordBatchReader + Send>, _>(match &start {
                    b"ARRO" => Box::new(FileReader::try_new(BufReader::new(file), None)?),
                    _ => Box::new(StreamReader::try_new(BufReader::new(file), None)?),
                })
            })?;
            (batches.schema(), guarded_batches(batches), None)
        };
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
                Some((ours, theirs)) if ours.columns() != theirs.columns() => return Ok(false),
                Some(_) => {}
            }
        }
    }
}
