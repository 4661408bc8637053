use std::io::Write;

use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::ArrowError;

use super::row_groups::RowGroups;
use super::{Batch, Schema};
use crate::Result;
use crate::arrow::to_columns::write_error;

/// Writes a Parquet file, or an Arrow file or stream.
pub struct Writer<W: Write + Send>(Inner<W>);

enum Inner<W: Write + Send> {
    Parquet(Box<RowGroups<W>>),
    File(Box<FileWriter<W>>),
    Stream(Box<StreamWriter<W>>),
}

impl<W: Write + Send> Writer<W> {
    /// Starts a Parquet file, with Snappy. The schema is that of the batches, or that [in Parquet's units](Schema::in_units_of_parquet).
    pub fn parquet(sink: W, schema: &Schema) -> Result<Self> {
        Ok(Self(Inner::Parquet(RowGroups::new(sink, schema.0.clone())?.into())))
    }

    /// Starts an Arrow file, which has one dictionary for each column.
    pub fn ipc(sink: W, schema: &Schema) -> Result<Self> {
        Ok(Self(Inner::File(FileWriter::try_new(sink, &schema.0).map_err(write_error)?.into())))
    }

    /// Starts an Arrow stream.
    pub fn stream(sink: W, schema: &Schema) -> Result<Self> {
        Ok(Self(Inner::Stream(StreamWriter::try_new(sink, &schema.0).map_err(write_error)?.into())))
    }

    /// Appends rows.
    pub fn write(&mut self, Batch(batch): &Batch) -> Result<()> {
        match &mut self.0 {
            Inner::Parquet(writer) => writer.write(batch),
            Inner::Stream(writer) => writer.write(batch).map_err(write_error),
            Inner::File(writer) => writer.write(batch).map_err(|error| match error {
                ArrowError::InvalidArgumentError(cause) if cause.starts_with("Dictionary replacement") => {
                    std::io::Error::other("the dictionary of a column changes, which an Arrow file cannot hold. Write .arrows or .parquet").into()
                }
                other => write_error(other),
            }),
        }
    }

    /// Appends rows in the given order, each as the place of its batch and its row there.
    pub fn write_picked(&mut self, batches: &[Batch], rows: &[(usize, usize)]) -> Result<()> {
        // Each piece might get a dictionary of its own.
        let piece = if let Inner::File(_) = self.0 { usize::MAX } else { 1 << 16 };
        rows.chunks(piece).try_for_each(|rows| self.write(&Batch::picked(batches, rows)?))
    }

    /// Writes the footer, and gives the sink back.
    pub fn finish(self) -> Result<W> {
        match self.0 {
            Inner::Parquet(writer) => writer.finish(),
            Inner::File(writer) => writer.into_inner().map_err(write_error),
            Inner::Stream(writer) => writer.into_inner().map_err(write_error),
        }
    }
}
