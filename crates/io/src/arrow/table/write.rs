use std::io::Write;

use arrow_ipc::writer::FileWriter;

use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use super::{Batch, Schema};
use crate::Result;
use crate::arrow::parquet::parquet_error;
use crate::arrow::to_columns::write_error;

/// A row group waits in memory until it is this large.
const ROW_GROUP_BYTES: usize = 32 << 20;

/// Writes a Parquet file or an Arrow file.
pub struct Writer<W: Write + Send>(Inner<W>);

enum Inner<W: Write + Send> {
    Parquet(Box<ArrowWriter<W>>),
    Ipc(Box<FileWriter<W>>),
}

impl<W: Write + Send> Writer<W> {
    /// Starts a Parquet file, with Snappy.
    pub fn parquet(sink: W, schema: &Schema) -> Result<Self> {
        let mut metadata: Vec<_> =
            schema.0.metadata.iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone())).collect();
        metadata.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(metadata));
        let writer =
            ArrowWriter::try_new(sink, schema.0.clone(), Some(properties.build())).map_err(parquet_error)?;
        Ok(Self(Inner::Parquet(writer.into())))
    }

    /// Starts an Arrow file.
    pub fn ipc(sink: W, schema: &Schema) -> Result<Self> {
        Ok(Self(Inner::Ipc(FileWriter::try_new(sink, &schema.0).map_err(write_error)?.into())))
    }

    /// Appends rows.
    pub fn write(&mut self, Batch(batch): &Batch) -> Result<()> {
        match &mut self.0 {
            Inner::Ipc(writer) => writer.write(batch).map_err(write_error),
            Inner::Parquet(writer) => {
                writer.write(batch).map_err(parquet_error)?;
                if writer.in_progress_size() < ROW_GROUP_BYTES {
                    Ok(())
                } else {
                    writer.flush().map_err(parquet_error)
                }
            }
        }
    }

    /// Appends rows in the given order, each as the place of its batch and its row there.
    pub fn write_picked(&mut self, batches: &[Batch], rows: &[(usize, usize)]) -> Result<()> {
        // An Arrow file has one dictionary for each column, and each piece would get its own.
        let piece = if let Inner::Ipc(_) = self.0 { usize::MAX } else { 1 << 16 };
        rows.chunks(piece).try_for_each(|rows| self.write(&Batch::picked(batches, rows)?))
    }

    /// Writes the footer, and gives the sink back.
    pub fn finish(self) -> Result<W> {
        match self.0 {
            Inner::Parquet(writer) => writer.into_inner().map_err(parquet_error),
            Inner::Ipc(writer) => writer.into_inner().map_err(write_error),
        }
    }
}
