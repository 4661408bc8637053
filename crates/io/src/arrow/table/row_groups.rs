//! Writes a table to Parquet, a row group at a time.

use std::io::Write;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::file::properties::{DEFAULT_MAX_ROW_GROUP_ROW_COUNT, EnabledStatistics};
use parquet::file::writer::SerializedFileWriter;

use super::units::in_units_of;
use super::{arrow, dictionary_page};
use crate::Result;
use crate::arrow::parquet::{parquet_error, properties};

/// A row group waits in memory until it is this large.
const ROW_GROUP_BYTES: usize = 32 << 20;

pub(super) struct RowGroups<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    /// For each column, its part of the open group. There is none between groups.
    parts: Vec<Part>,
    rows: usize,
}

enum Part {
    Leaves(Vec<ArrowColumnWriter>),
    Dictionary(Box<dictionary_page::Chunk>),
}

impl<W: Write + Send> RowGroups<W> {
    pub fn new(sink: W, schema: SchemaRef) -> Result<Self> {
        let mut properties = properties(&schema);
        if schema.fields.iter().any(|field| dictionary_page::takes(field)) {
            // Those columns have no index of pages, so none may.
            properties =
                properties.set_statistics_enabled(EnabledStatistics::Chunk).set_offset_index_disabled(true);
        }
        let writer = ArrowWriter::try_new(sink, schema.clone(), Some(properties.build()));
        let (file, factory) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(parquet_error)?;
        Ok(Self { file, factory, schema, parts: Vec::new(), rows: 0 })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let bytes = self.parts.iter().map(|part| match part {
            Part::Leaves(leaves) => leaves.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum(),
            Part::Dictionary(chunk) => chunk.bytes(),
        });
        let is_full = bytes.sum::<usize>() >= ROW_GROUP_BYTES || self.rows >= DEFAULT_MAX_ROW_GROUP_ROW_COUNT;
        let is_new =
            |(part, column): (&Part, _)| matches!(part, Part::Dictionary(chunk) if !chunk.accepts(column));
        if is_full || self.parts.iter().zip(batch.columns()).any(is_new) {
            self.close_group()?;
        }
        if self.rows == 0 {
            self.open_group()?;
        }
        self.rows += batch.num_rows();
        let mut columns = self.parts.iter_mut().zip(&self.schema.fields).zip(batch.columns());
        arrow(|| {
            columns.try_for_each(|((part, field), column)| match part {
                Part::Dictionary(chunk) => chunk.add(column),
                Part::Leaves(writers) => {
                    let leaves = compute_leaves(field, &in_units_of(field.data_type(), column)?)?;
                    Ok(writers.iter_mut().zip(leaves).try_for_each(|(writer, leaf)| writer.write(&leaf))?)
                }
            })
        })
    }

    fn open_group(&mut self) -> Result<()> {
        let writers = self.factory.create_column_writers(self.file.flushed_row_groups().len());
        let leaves = self.file.schema_descr();
        self.parts = self.schema.fields.iter().map(|_| Part::Leaves(Vec::new())).collect();
        for (leaf, writer) in writers.map_err(parquet_error)?.into_iter().enumerate() {
            let column = leaves.get_column_root_idx(leaf);
            match &mut self.parts[column] {
                Part::Leaves(writers) if !dictionary_page::takes(self.schema.field(column)) => {
                    writers.push(writer);
                }
                part => *part = Part::Dictionary(dictionary_page::Chunk::new(leaves.column(leaf)).into()),
            }
        }
        Ok(())
    }

    fn close_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group().map_err(parquet_error)?;
        for part in self.parts.drain(..) {
            let appended = match part {
                Part::Leaves(writers) => {
                    writers.into_iter().try_for_each(|writer| writer.close()?.append_to_row_group(&mut group))
                }
                Part::Dictionary(chunk) => {
                    let (bytes, about) = arrow(|| chunk.finish())?;
                    group.append_column(&bytes, about)
                }
            };
            appended.map_err(parquet_error)?;
        }
        group.close().map(drop).map_err(parquet_error)
    }

    pub fn finish(mut self) -> Result<W> {
        self.close_group()?;
        self.file.into_inner().map_err(parquet_error)
    }
}
