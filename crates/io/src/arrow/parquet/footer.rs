//! The footer of a Parquet file, with the types that its writer meant where the `parquet` crate finds others.

use std::error::Error;

use arrow_array::cast::AsArray;
use arrow_array::types::{TimestampMicrosecondType, TimestampNanosecondType};
use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::DataType::{self, Boolean, Date32, Date64, Dictionary, Float16, Timestamp};
use arrow_schema::{FieldRef, Schema, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask, parquet_to_arrow_schema};
use parquet::basic::Type;
use parquet::file::reader::ChunkReader;

use crate::arrow::nesting::{check_depth, map_leaves};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(in crate::arrow) fn read(file: &(impl ChunkReader + Clone + 'static)) -> Result<ArrowReaderMetadata> {
    let footer = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())?;
    check_depth(footer.schema())?;
    let (leaves, writers) = (footer.parquet_schema(), writers_schema(&footer).unwrap_or(Schema::empty()));
    let stored = parquet_to_arrow_schema(leaves, None)?;
    let repair = |(place, field): (usize, &FieldRef)| {
        let field = map_leaves(field, stored.fields.get(place), &as_stored);
        map_leaves(&field, writers.fields.get(place).filter(|twin| twin.name() == field.name()), &with_zone)
    };
    let mut fields = Vec::from_iter(footer.schema().fields.iter().enumerate().map(repair));

    // Spark's INT96 is read as nanoseconds, which wrap around outside the years 1677 to 2262.
    let int96 = (0..leaves.num_columns()).filter(|&leaf| leaves.column(leaf).physical_type() == Type::INT96);
    for place in int96.map(|leaf| leaves.get_column_root_idx(leaf)) {
        let mut coarser = fields.clone();
        coarser[place] = map_leaves(&fields[place], None, &in_microseconds);
        if needs_microseconds(file, [with_fields(&footer, &fields)?, with_fields(&footer, &coarser)?], place)?
        {
            fields = coarser;
        }
    }
    with_fields(&footer, &fields)
}

fn with_fields(footer: &ArrowReaderMetadata, fields: &[FieldRef]) -> Result<ArrowReaderMetadata> {
    if *footer.schema().fields == *fields {
        return Ok(footer.clone());
    }
    let schema = Schema::new_with_metadata(fields, footer.schema().metadata.clone());
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    Ok(ArrowReaderMetadata::try_new(footer.metadata().clone(), options)?)
}

fn writers_schema(footer: &ArrowReaderMetadata) -> Option<Schema> {
    let pairs = footer.metadata().file_metadata().key_value_metadata()?;
    let text = pairs.iter().find(|pair| pair.key == ARROW_SCHEMA_META_KEY)?.value.as_ref()?;
    arrow_ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(text).ok()?).ok()
}

/// The crate would write such dates back as bare integers, and cannot decode such dictionaries. pyarrow reads both so.
fn as_stored(own: &DataType, stored: Option<&DataType>) -> DataType {
    match (own, stored) {
        (Date64, Some(Date32)) => Date32,
        (Dictionary(_, values), _) if matches!(**values, Boolean | Float16) || values.is_decimal() => {
            (**values).clone()
        }
        _ => own.clone(),
    }
}

/// Parquet has no seconds, and their zone is lost with them.
fn with_zone(own: &DataType, writers: Option<&DataType>) -> DataType {
    match (own, writers) {
        (Timestamp(unit, Some(_)), Some(Timestamp(_, zone @ Some(_)))) => Timestamp(*unit, zone.clone()),
        _ => own.clone(),
    }
}

fn in_microseconds(own: &DataType, _: Option<&DataType>) -> DataType {
    match own {
        Timestamp(TimeUnit::Nanosecond, zone) => Timestamp(TimeUnit::Microsecond, zone.clone()),
        _ => own.clone(),
    }
}

/// Reads a column in nanoseconds and in microseconds, to see which of them holds all its times.
fn needs_microseconds(
    file: &(impl ChunkReader + Clone + 'static),
    footers: [ArrowReaderMetadata; 2],
    place: usize,
) -> Result<bool> {
    let name = footers[0].schema().field(place).name().clone();
    let [fine, coarse] = footers.map(|footer| {
        let column = ProjectionMask::roots(footer.parquet_schema(), [place]);
        ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), footer)
            .with_projection(column)
            .build()
    });
    let (mut wraps, mut is_finer) = (false, false);
    for (fine, coarse) in fine?.zip(coarse?) {
        each_time(fine?.column(0), coarse?.column(0), &mut |nanos, micros| {
            let rest = nanos.wrapping_sub(micros.wrapping_mul(1_000));
            wraps |= i128::from(micros) * 1_000 + i128::from(rest) != i128::from(nanos);
            is_finer |= rest != 0;
        });
    }
    if wraps && is_finer {
        return Err(format!(
            "column {name:?} has nanoseconds and years beyond 1677 to 2262, which no one type holds"
        )
        .into());
    }
    Ok(wraps)
}

fn each_time(fine: &ArrayRef, coarse: &ArrayRef, visit: &mut impl FnMut(i64, i64)) {
    let (nanos, micros) = (
        fine.as_primitive_opt::<TimestampNanosecondType>(),
        coarse.as_primitive_opt::<TimestampMicrosecondType>(),
    );
    if let Some((nanos, micros)) = nanos.zip(micros) {
        nanos
            .iter()
            .zip(micros)
            .filter_map(|(nanos, micros)| nanos.zip(micros))
            .for_each(|(nanos, micros)| visit(nanos, micros));
    }
    for (fine, coarse) in fine.to_data().child_data().iter().zip(coarse.to_data().child_data()) {
        each_time(&make_array(fine.clone()), &make_array(coarse.clone()), visit);
    }
}
