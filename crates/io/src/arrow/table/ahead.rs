//! Decodes a Parquet file ahead of its reader, with a thread for each share of the columns.
//!
//! A page holds many blocks' worth of rows, so decoding comes in bursts. Done on demand, each would stall every worker.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::mpsc::{Receiver, sync_channel};

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::{ChunkReader, Length};

use super::arrow;
use super::read::{Batches, guarded_batches};
use crate::{Result, Source};

/// How many blocks may wait, decoded.
const AHEAD: usize = 8;

/// Clones of a `File` share their position, and so cannot serve several threads.
#[derive(Clone)]
pub(super) struct Chunks(pub Source);

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for Chunks {
    type T = Box<dyn Read + Send>;

    fn get_read(&self, position: u64) -> parquet::errors::Result<Self::T> {
        let mut reader = self.0.reader();
        reader.seek(SeekFrom::Start(position))?;
        Ok(Box::new(reader))
    }

    fn get_bytes(&self, position: u64, len: usize) -> parquet::errors::Result<bytes::Bytes> {
        Ok(self.0.bytes(position, len as u64, "a page").map_err(io::Error::other)?.into_owned().into())
    }
}

/// The file's rows, so many at a time. With one thread, they are decoded on demand.
pub(super) fn batches(
    chunks: &Chunks,
    metadata: &ArrowReaderMetadata,
    rows: usize,
    threads: usize,
) -> Result<Batches> {
    let (schema, width) = (metadata.schema().clone(), metadata.schema().fields.len());
    let shares = threads.min(width).max(1);
    // A batch that spans row groups has their dictionaries merged, which loses their order and may overflow the keys.
    let all_groups = Vec::from_iter(0..metadata.metadata().num_row_groups());
    let is_dictionary = |field: &&Field| matches!(field.data_type(), DataType::Dictionary(..));
    let together = if schema.flattened_fields().iter().any(is_dictionary) { 1 } else { usize::MAX };
    let runs = Vec::from_iter(all_groups.chunks(together).map(Vec::from));
    let decoder = |share: usize| -> Batches {
        let (chunks, metadata) = (chunks.clone(), metadata.clone());
        let columns = ProjectionMask::roots(metadata.parquet_schema(), (share..width).step_by(shares));
        Box::new(runs.clone().into_iter().flat_map(move |groups| {
            let builder =
                ParquetRecordBatchReaderBuilder::new_with_metadata(chunks.clone(), metadata.clone());
            let builder =
                builder.with_projection(columns.clone()).with_row_groups(groups).with_batch_size(rows);
            arrow(|| Ok(builder.build()?))
                .map_or_else(|error| Box::new([Err(error)].into_iter()) as Batches, guarded_batches)
        }))
    };
    if shares == 1 {
        return Ok(decoder(0));
    }
    let spawn = |share| {
        let (mut batches, (sender, receiver)) = (decoder(share), sync_channel(AHEAD));
        std::thread::Builder::new().spawn(move || batches.try_for_each(|batch| sender.send(batch).ok()))?;
        Ok(receiver)
    };
    let receivers: Vec<Receiver<Result<RecordBatch>>> = (0..shares).map(spawn).collect::<Result<_>>()?;
    let next = move || {
        let parts =
            receivers.iter().filter_map(|receiver| receiver.recv().ok()).collect::<Result<Vec<_>>>()?;
        let Some(first) = parts.first() else { return Ok(None) };
        arrow(|| {
            let column = |place: usize| parts.get(place % shares)?.columns().get(place / shares).cloned();
            let columns = (0..width).map(column).collect::<Option<_>>().ok_or("a column ends early")?;
            let options = RecordBatchOptions::new().with_row_count(Some(first.num_rows()));
            Ok(Some(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?))
        })
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}
