//! Parquet files.

pub(super) mod footer;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{FieldRef, Schema};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use pourback_core::{Backend, DType, TimeUnit, try_map};

use super::from_columns::Joiner;
use super::schema::{self, Column};
use super::to_columns::{Batches, write_error};
use super::{ABILITIES, decode, load};
use crate::lazy::BLOCK_BYTES;
use crate::pieces::Piece;
use crate::{Abilities, Adapted, Contents, Error, Format, Result, Sink, Source};

const BATCH_VALUES: usize = 64 << 10;
/// Each thread encodes or decodes a row group of its own.
const ROW_GROUP_BYTES: usize = 16 << 20;

/// The Parquet format. Files are written with Snappy, as pyarrow writes them.
#[derive(Debug, Clone, Copy)]
pub struct Parquet;

impl Format for Parquet {
    fn name(&self) -> &str {
        "parquet"
    }

    fn extensions(&self) -> &[&str] {
        &["parquet", "pq"]
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            dtypes: |dtype| (ABILITIES.dtypes)(dtype) && dtype != DType::DateTime(TimeUnit::Second),
            ..ABILITIES
        }
    }

    fn read(&self, source: &Source, backend: &dyn Backend) -> Result<Contents> {
        if *source.head(4)? != *b"PAR1" {
            return Err(source.error(0, "it does not start as a Parquet file that is not encrypted"));
        }
        let (bytes, tail) = (load(source, backend)?, source.len().saturating_sub(8));
        if !bytes.ends_with(b"PAR1") {
            return Err(source.error(tail, "no footer ends here: the file is cut short or damaged"));
        }
        let start = tail.saturating_sub(u32::from_le_bytes(source.array(tail, "the footer")?).into());
        let footer = decode(source, start, "the footer", || footer::read(&bytes))?;
        schema::contents(footer.schema(), read_columns(source, &bytes, &footer, backend)?)
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let batches = Batches::open(contents, self.name(), backend)?;
        let mut properties = properties(&batches.schema);
        // Floats seldom repeat enough to pay for a dictionary.
        let columns =
            parquet::arrow::ArrowSchemaConverter::new().convert(&batches.schema).map_err(parquet_error)?;
        for column in columns
            .columns()
            .iter()
            .filter(|column| matches!(column.physical_type(), Type::FLOAT | Type::DOUBLE))
        {
            properties = properties.set_column_dictionary_enabled(column.path().clone(), false);
        }
        let writer = ArrowWriter::try_new(sink, batches.schema.clone(), Some(properties.build()));
        let (mut file, factory) =
            writer.and_then(ArrowWriter::into_serialized_writer).map_err(parquet_error)?;
        let mut append = |chunks: Vec<ArrowColumnChunk>| {
            let mut group = file.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close().map(drop)
        };

        let encode = |batch: RecordBatch| encode(&batch, &factory).map_err(parquet_error);
        batches.each(ROW_GROUP_BYTES, backend, encode, |chunks| append(chunks).map_err(parquet_error))?;
        file.close().map(drop).map_err(parquet_error)
    }
}

/// The columns of a row group.
fn encode(
    batch: &RecordBatch,
    factory: &ArrowRowGroupWriterFactory,
) -> Result<Vec<ArrowColumnChunk>, ParquetError> {
    // Only encryption cares which group this is. Each column has one leaf, since none is a struct.
    let columns =
        batch.schema_ref().fields.iter().zip(batch.columns()).zip(factory.create_column_writers(0)?);
    let encode = |((field, column), mut writer): ((&FieldRef, &ArrayRef), ArrowColumnWriter)| {
        // In pieces, so that the levels that are worked out for each value stay in the cache.
        let step = column.len().div_ceil(1 + column.get_buffer_memory_size() / BLOCK_BYTES).max(1);
        for start in (0..column.len()).step_by(step) {
            let piece = column.slice(start, step.min(column.len() - start));
            compute_leaves(field, &piece)?.iter().try_for_each(|leaf| writer.write(leaf))?;
        }
        writer.close()
    };
    columns.map(encode).collect()
}

/// With Snappy, and with the schema's metadata where programs that know nothing of Arrow look for it.
pub(super) fn properties(schema: &Schema) -> WriterPropertiesBuilder {
    let mut metadata =
        Vec::from_iter(schema.metadata.iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone())));
    metadata.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(Some(metadata))
}

fn read_columns(
    source: &Source,
    bytes: &Bytes,
    footer: &ArrowReaderMetadata,
    backend: &dyn Backend,
) -> Result<Vec<Result<Column>>> {
    let (columns, groups) = (0..footer.schema().fields.len(), footer.metadata().num_row_groups());
    let read = |task: usize| Ok::<_, Error>(read_part(source, bytes, footer, task / groups, task % groups));
    let mut parts = try_map(backend, 0..columns.len() * groups, read)?.into_iter();
    let columns: Vec<(_, Vec<_>)> =
        columns.map(|column| (column, parts.by_ref().take(groups).collect())).collect();
    let join = |column: usize, parts: Vec<Result<Part>>| {
        let (offsets, parts): (Vec<_>, Vec<Vec<_>>) = parts.into_iter().collect::<Result<_>>()?;
        let mut joiner = Joiner::new(footer.schema().field(column));
        parts.iter().flatten().for_each(|part| joiner.add(part, &|values| Ok(Piece::Loaded(values))));
        joiner.finish(source, offsets.first().copied().unwrap_or(0))
    };
    try_map(backend, columns.into_iter(), |(column, parts)| Ok(join(column, parts)))
}

/// Where a column's part of a row group starts in the file, and its values.
type Part = (u64, Vec<ArrayRef>);

fn read_part(
    source: &Source,
    bytes: &Bytes,
    footer: &ArrowReaderMetadata,
    column: usize,
    group: usize,
) -> Result<Part> {
    const WHAT: &str = "the part of a column that starts here";
    let (leaves, about) = (footer.parquet_schema(), footer.metadata().row_group(group));
    let mask = ProjectionMask::roots(leaves, [column]);
    let chunk = (0..leaves.num_columns())
        .find(|&leaf| mask.leaf_included(leaf))
        .and_then(|leaf| about.columns().get(leaf));
    let offset =
        chunk.map_or(0, |chunk| chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())) as u64;
    let values_in_a_row =
        chunk.map_or(1, |chunk| chunk.num_values() / about.num_rows().max(1)).max(1) as usize;
    let parts = decode(source, offset, WHAT, || {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), footer.clone());
        let builder = builder
            .with_projection(mask)
            .with_row_groups(vec![group])
            .with_batch_size(BATCH_VALUES.div_ceil(values_in_a_row));
        builder.build()?.map(|batch| Ok(batch?.column(0).clone())).collect::<Result<Vec<_>, ParquetError>>()
    })?;
    match parts.iter().map(|part| part.len() as i64).sum::<i64>() == about.num_rows() {
        true => Ok((offset, parts)),
        false => Err(source.error(offset, format!("{WHAT} lacks the rows of its group"))),
    }
}

/// Takes a failure of the sink out of its wrapping.
pub(super) fn parquet_error(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(std::io::Error::other, |io| *io).into(),
        other => write_error(other.into()),
    }
}
