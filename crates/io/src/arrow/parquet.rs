//! Parquet files.

use arrow_array::ArrayRef;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use pourback_core::{Backend, DType, TimeUnit, try_map};

use super::to_columns::{Batches, write_error};
use super::{ABILITIES, decode, from_columns, load, with_metadata};
use crate::{Abilities, Adapted, Contents, Format, Result, Sink, Source};

const BATCH_ROWS: usize = 16 << 10;
/// A row group is in memory until it is complete.
const ROW_GROUP_BYTES: usize = 64 << 20;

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
        let schema = footer.schema();
        let column =
            |place: usize| {
                let read = read_column(source, &bytes, &footer, place);
                Ok::<_, crate::Error>(read.and_then(|(parts, offset)| {
                    from_columns::entry(schema.field(place), &parts, source, offset)
                }))
            };
        let columns = try_map(backend, 0..schema.fields.len(), column)?;
        Ok(with_metadata(from_columns::contents(schema, columns), schema))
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
        let properties = properties.set_max_row_group_bytes(Some(ROW_GROUP_BYTES)).build();
        let mut writer =
            ArrowWriter::try_new(sink, batches.schema.clone(), Some(properties)).map_err(parquet_error)?;
        batches.each(backend, |batch| writer.write(&batch).map_err(parquet_error))?;
        writer.close().map(drop).map_err(parquet_error)
    }
}

/// The parts of a column, and where it starts in the file.
fn read_column(
    source: &Source,
    bytes: &Bytes,
    footer: &ArrowReaderMetadata,
    place: usize,
) -> Result<(Vec<ArrayRef>, u64)> {
    let leaves = footer.parquet_schema();
    let mask = ProjectionMask::roots(leaves, [place]);
    let leaf = (0..leaves.num_columns()).find(|&leaf| mask.leaf_included(leaf));
    let (mut parts, mut first) = (Vec::new(), None);
    for (index, group) in footer.metadata().row_groups().iter().enumerate() {
        let chunk = leaf.and_then(|leaf| group.columns().get(leaf));
        let offset = chunk
            .map_or(0, |chunk| chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()))
            as u64;
        first.get_or_insert(offset);
        let batches = decode(source, offset, "the part of a column that starts here", || {
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), footer.clone());
            let builder = builder
                .with_projection(mask.clone())
                .with_row_groups(vec![index])
                .with_batch_size(BATCH_ROWS);
            builder
                .build()?
                .map(|batch| Ok(batch?.column(0).clone()))
                .collect::<Result<Vec<_>, ParquetError>>()
        })?;
        if batches.iter().map(|part| part.len() as i64).sum::<i64>() != group.num_rows() {
            return Err(
                source.error(offset, "the part of a column that starts here lacks the rows of its group")
            );
        }
        parts.extend(batches);
    }
    Ok((parts, first.unwrap_or(0)))
}

/// Takes a failure of the sink out of its wrapping.
fn parquet_error(error: ParquetError) -> crate::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(std::io::Error::other, |io| *io).into(),
        other => write_error(other.into()),
    }
}
