//! Parquet and Arrow files as tables, read and written a block of rows at a time. Any schema comes back as it was.

mod ahead;
mod columns;
mod decimals;
mod read;
mod write;

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, SchemaRef};
use base64::prelude::{BASE64_STANDARD, Engine};
use pourback_core::DType;

pub use self::read::Reader;
pub use self::write::Writer;
use super::{data_type, guarded};
use crate::{Error, Result, Series};

/// The names and types of a table's columns, and its metadata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schema(SchemaRef);

/// Some rows of a table.
#[derive(Debug, Clone)]
pub struct Batch(RecordBatch);

/// A column of a table that is to be written.
#[derive(Debug, Clone, Copy)]
pub struct Planned<'a> {
    /// Its name.
    pub name: &'a str,
    /// The type of its values.
    pub dtype: DType,
    /// The column of the source whose type it is to have, if there is one.
    pub source: Option<usize>,
    /// Whether some of its values are new.
    pub is_edited: bool,
}

fn arrow<T>(work: impl FnOnce() -> Result<T, Box<dyn std::error::Error>>) -> Result<T> {
    guarded(work).map_err(Error::Table)
}

impl Schema {
    /// The name of each column.
    pub fn names(&self) -> Vec<String> {
        self.0.fields.iter().map(|field| field.name().clone()).collect()
    }

    /// The type of each column's values, or `None` for one that has none to offer, as a list has not.
    pub fn dtypes(&self) -> Vec<Option<DType>> {
        self.0.fields.iter().map(|field| columns::dtype_of(field.data_type())).collect()
    }

    /// How many ticks a day has, if a column holds times of day, which must stay below that.
    pub fn ticks_of_day(&self, column: usize) -> Option<i64> {
        let (DataType::Time32(unit) | DataType::Time64(unit)) = *self.0.fields.get(column)?.data_type()
        else {
            return None;
        };
        let DType::DateTime(unit) = columns::dtype_of(&DataType::Timestamp(unit, None))? else { return None };
        Some(86_400 * unit.per_second())
    }

    /// The schema as text, to store.
    pub fn to_text(&self) -> Result<String> {
        arrow(|| {
            Ok(BASE64_STANDARD
                .encode(arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &self.0)?.into_inner()?))
        })
    }

    /// The inverse of [`to_text`](Self::to_text).
    pub fn from_text(text: &str) -> Result<Self> {
        arrow(|| {
            Ok(Self(
                arrow_ipc::reader::StreamReader::try_new(&BASE64_STANDARD.decode(text)?[..], None)?.schema(),
            ))
        })
    }

    /// The schema of some columns. One from the `source` keeps its type, unless it is an edited dictionary.
    pub fn of(source: Option<&Self>, planned: &[Planned<'_>]) -> Result<Self> {
        let field = |column: &Planned<'_>| match source
            .zip(column.source)
            .and_then(|(source, place)| source.0.fields.get(place))
        {
            Some(field) if !column.is_edited => Ok(field.clone()),
            Some(field) if columns::is_plain(field.data_type()) || field.data_type().is_decimal() => {
                Ok(Arc::new((**field).clone().with_name(column.name).with_nullable(true)))
            }
            _ => {
                let data_type =
                    data_type(column.dtype).ok_or(pourback_core::Error::Unsupported(column.dtype))?;
                Ok(Arc::new(Field::new(column.name, data_type, true)))
            }
        };
        let schema = arrow_schema::Schema::new(planned.iter().map(field).collect::<Result<Vec<_>>>()?);
        // Metadata describes the columns, and is wrong once one has gone or has another type.
        let still_holds = |source: &&Self| {
            let (old, new) = (&source.0.fields, &schema.fields);
            old.len() <= new.len() && old.iter().zip(new).all(|(old, new)| old.data_type() == new.data_type())
        };
        let metadata = source.filter(still_holds).map(|source| source.0.metadata.clone());
        Ok(Self(schema.with_metadata(metadata.unwrap_or_default()).into()))
    }
}

impl Batch {
    /// Rows with a series for each column of `schema`.
    pub fn new(schema: &Schema, columns: impl IntoIterator<Item = Series>, rows: usize) -> Result<Self> {
        arrow(|| {
            let columns = schema
                .0
                .fields
                .iter()
                .zip(columns)
                .map(|(field, series)| columns::to_arrow(series, field.data_type()));
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            Ok(Self(RecordBatch::try_new_with_options(
                schema.0.clone(),
                columns.collect::<Result<_, _>>()?,
                &options,
            )?))
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.num_rows()
    }

    /// Each column in turn.
    pub fn columns(&self) -> impl Iterator<Item = Result<Series>> {
        self.0.columns().iter().map(|column| arrow(|| columns::from_arrow(column)))
    }
}
