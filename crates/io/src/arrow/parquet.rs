//! Parquet files.

use std::ops::Range;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, FieldRef, Schema};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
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
        let footer = decode(source, start, "the footer", || {
            ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new())
        })?;
        let mut columns = read_columns(source, &bytes, &footer, 0..footer.schema().fields.len(), backend)?;

        // Spark's INT96 is read as nanoseconds, which wrap around outside the years 1677 to 2262.
        let leaves = footer.parquet_schema();
        let int96 =
            (0..leaves.num_columns()).filter(|&leaf| leaves.column(leaf).physical_type() == Type::INT96);
        for place in int96.map(|leaf| leaves.get_column_root_idx(leaf)) {
            let Ok(nanos) = &mut columns[place] else { continue };
            let coarser = decode(source, start, "the footer", || in_microseconds(&footer, place))?;
            let micros = read_columns(source, &bytes, &coarser, place..place + 1, backend)?.remove(0)?;
            if micros.entry.values.load(backend)?.cast(nanos.entry.values.dtype()).is_err() {
                nanos.entry.values = micros.entry.values;
            }
        }
        // Parquet has no seconds, and their zone is lost with them unless the writer's own schema is read.
        for (column, field) in
            columns.iter_mut().zip(&writers_schema(&footer).unwrap_or(Schema::empty()).fields)
        {
            if let (Ok(Column { entry, .. }), DataType::Timestamp(_, Some(zone))) =
                (column, field.data_type())
                && entry.name == *field.name()
                && let Some(own) = &mut entry.labels.time_zone
            {
                *own = zone.to_string();
            }
        }
        schema::contents(footer.schema(), columns)
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let batches = Batches::open(contents, self.name(), backend)?;
        let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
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

/// The footer, with one column's timestamps in microseconds.
fn in_microseconds(footer: &ArrowReaderMetadata, column: usize) -> Result<ArrowReaderMetadata, ParquetError> {
    fn coarser(field: &FieldRef) -> FieldRef {
        let data_type = match field.data_type() {
            DataType::Timestamp(_, zone) => {
                DataType::Timestamp(arrow_schema::TimeUnit::Microsecond, zone.clone())
            }
            DataType::List(item) => DataType::List(coarser(item)),
            DataType::LargeList(item) => DataType::LargeList(coarser(item)),
            DataType::FixedSizeList(item, size) => DataType::FixedSizeList(coarser(item), *size),
            other => other.clone(),
        };
        (**field).clone().with_data_type(data_type).into()
    }
    let mut fields = footer.schema().fields.to_vec();
    fields[column] = coarser(&fields[column]);
    let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
    ArrowReaderMetadata::try_new(footer.metadata().clone(), options)
}

fn writers_schema(footer: &ArrowReaderMetadata) -> Option<Schema> {
    let pairs = footer.metadata().file_metadata().key_value_metadata()?;
    let text = pairs.iter().find(|pair| pair.key == ARROW_SCHEMA_META_KEY)?.value.as_ref()?;
    arrow_ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(text).ok()?).ok()
}

fn read_columns(
    source: &Source,
    bytes: &Bytes,
    footer: &ArrowReaderMetadata,
    columns: Range<usize>,
    backend: &dyn Backend,
) -> Result<Vec<Result<Column>>> {
    let (first, groups) = (columns.start, footer.metadata().num_row_groups());
    let read =
        |task: usize| Ok::<_, Error>(read_part(source, bytes, footer, first + task / groups, task % groups));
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
