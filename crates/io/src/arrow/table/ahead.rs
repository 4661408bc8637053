//! Decodes a Parquet file ahead of its reader, with a thread for each share of the columns.
//!
//! A page holds many blocks' worth of rows, so decoding comes in bursts. Done on demand, each would stall every worker.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchOptions};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::{ChunkReader, Length};

use super::arrow;
use super::read::Batches;
use crate::{Error, Result};

/// How many blocks may wait, decoded.
const AHEAD: usize = 8;

/// A place in a file. Clones of a [`File`] share theirs, and so cannot serve several threads.
#[derive(Clone)]
struct Cursor {
    file: Arc<Mutex<File>>,
    len: u64,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&len| self.position += len as u64)
    }
}

impl Length for Cursor {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for Cursor {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::new(Self { position, ..self.clone() }))
    }

    fn get_bytes(&self, position: u64, len: usize) -> parquet::errors::Result<bytes::Bytes> {
        let mut bytes = vec![0; len.min(self.len as usize)];
        Self { position, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The file's rows, so many at a time. With one thread, they are decoded on demand.
pub(super) fn batches(
    file: File,
    metadata: &ArrowReaderMetadata,
    rows: usize,
    threads: usize,
) -> Result<Batches> {
    let cursor = Cursor { len: file.metadata()?.len(), file: Arc::new(file.into()), position: 0 };
    let (schema, width) = (metadata.schema().clone(), metadata.schema().fields.len());
    let shares = threads.min(width).max(1);
    let decoder = |share: usize| {
        let columns = ProjectionMask::roots(metadata.parquet_schema(), (share..width).step_by(shares));
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(cursor.clone(), metadata.clone());
        let mut batches = arrow(|| Ok(builder.with_projection(columns).with_batch_size(rows).build()?))?;
        Ok::<_, Error>(std::iter::from_fn(move || arrow(|| Ok(batches.next().transpose()?)).transpose()))
    };
    if shares == 1 {
        return Ok(Box::new(decoder(0)?));
    }
    let spawn = |share| {
        let (mut batches, (sender, receiver)) = (decoder(share)?, sync_channel(AHEAD));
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
