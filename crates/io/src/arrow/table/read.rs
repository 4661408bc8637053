use std::fs::File;
use std::io::{BufReader, Read, Seek};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::{Batch, Schema, arrow};
use crate::Result;

/// About how many cells a block has, if that leaves it enough rows to repay the setup of each column.
const BLOCK_CELLS: usize = 1 << 17;
const BLOCK_ROWS: [usize; 2] = [512, 8_192];

/// Reads a Parquet file, or an Arrow file or stream. Where it cuts depends only on the file.
pub struct Reader {
    batches: Box<dyn RecordBatchReader + Send>,
    /// Read, and not yet given out.
    rest: Option<RecordBatch>,
    block_rows: usize,
    rows: Option<u64>,
}

impl Reader {
    /// Reads the schema.
    pub fn new(mut file: File) -> Result<Self> {
        let block_rows = |columns: usize| (BLOCK_CELLS / columns.max(1)).clamp(BLOCK_ROWS[0], BLOCK_ROWS[1]);
        let (mut start, mut rows) = ([0; 4], None);
        file.rewind()?;
        file.read_exact(&mut start)?;
        file.rewind()?;
        let batches = arrow(|| {
            Ok::<Box<dyn RecordBatchReader + Send>, _>(match &start {
                b"PAR1" => {
                    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
                    rows = u64::try_from(builder.metadata().file_metadata().num_rows()).ok();
                    let schema = builder.schema().clone();
                    // Its own batches would lack the metadata.
                    let batches = builder.with_batch_size(block_rows(schema.fields.len())).build()?;
                    Box::new(arrow_array::RecordBatchIterator::new(batches, schema))
                }
                b"ARRO" => Box::new(FileReader::try_new(BufReader::new(file), None)?),
                _ => Box::new(StreamReader::try_new(BufReader::new(file), None)?),
            })
        })?;
        Ok(Self { block_rows: block_rows(batches.schema().fields.len()), batches, rest: None, rows })
    }

    /// The table's schema.
    pub fn schema(&self) -> Schema {
        Schema(self.batches.schema())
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
            self.rest = arrow(|| Ok(self.batches.next().transpose()?))?;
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
