//! Parquet and Arrow files, and tables in memory, read and written a block of rows at a time. Any schema comes back as it was.

mod ahead;
mod columns;
mod decimals;
mod dictionary_page;
mod durations;
mod memory;
mod read;
mod row_groups;
mod strings;
mod units;
mod whole;
mod write;

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, SchemaRef};
use base64::prelude::{BASE64_STANDARD, Engine};
use pourback_core::DType;

pub use self::memory::Table;
pub use self::read::Reader;
pub use self::whole::Dictionaries;
pub use self::write::Writer;
use super::{data_type, guarded};
use crate::{Error, Result, Series};

/// About how many cells a block has, if that leaves it enough rows to repay the setup of each column.
const BLOCK_CELLS: usize = 1 << 17;
const BLOCK_ROWS: [usize; 2] = [512, 8_192];

fn block_rows(schema: &SchemaRef) -> usize {
    (BLOCK_CELLS / schema.fields.len().max(1)).clamp(BLOCK_ROWS[0], BLOCK_ROWS[1])
}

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

    /// For each column, whether it is a dictionary of values that it offers.
    pub fn are_dictionaries(&self) -> Vec<bool> {
        let is_dictionary =
            |own: &DataType| matches!(own, DataType::Dictionary(..)) && columns::dtype_of(own).is_some();
        self.0.fields.iter().map(|field| is_dictionary(field.data_type())).collect()
    }

    /// The same without the metadata of some columns, where Polars lists the values of an enum.
    pub fn without_metadata_of(&self, is_meant: impl Fn(usize) -> bool) -> Self {
        let field = |(index, field): (usize, &Arc<Field>)| match is_meant(index) {
            true => Arc::new((**field).clone().with_metadata(std::collections::HashMap::new())),
            false => field.clone(),
        };
        let fields = Vec::from_iter(self.0.fields.iter().enumerate().map(field));
        Self(arrow_schema::Schema::new_with_metadata(fields, self.0.metadata.clone()).into())
    }

    /// Whether the other has the same columns, whatever its own metadata.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        self.0.fields == other.0.fields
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
            Some(field) if columns::takes_edits(field.data_type()) => {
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
    /// Rows with a series for each column of `schema`, which [`columns`](Self::columns) gave with the same `dictionaries`.
    pub fn new(
        schema: &Schema,
        dictionaries: &Dictionaries,
        columns: impl IntoIterator<Item = Series>,
        rows: usize,
    ) -> Result<Self> {
        arrow(|| {
            let columns = schema.0.fields.iter().zip(columns).enumerate().map(|(index, (field, series))| {
                columns::to_arrow(series, field.data_type(), dictionaries.get(index))
            });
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

    /// Its first rows, or all if it has no more than `most`.
    pub fn head(&self, most: usize) -> Self {
        Self(self.0.slice(0, most.min(self.rows())))
    }

    /// Each column in turn.
    pub fn columns(&self, dictionaries: &Dictionaries) -> impl Iterator<Item = Result<Series>> {
        self.0
            .columns()
            .iter()
            .enumerate()
            .map(|(index, column)| arrow(|| columns::from_arrow(column, dictionaries.get(index))))
    }

    /// The values and the nulls of a column, which may not be enough to give it back.
    pub fn values(&self, column: usize) -> Result<Series> {
        arrow(|| columns::values_of(self.0.column(column)))
    }

    /// The same as distinct values and each row's place among them, if the column has a few bools or strings by its type.
    pub fn keyed_values(&self, column: usize) -> Result<Option<(Series, Vec<usize>)>> {
        arrow(|| columns::keyed(self.0.column(column)))
    }

    /// Rows in the given order, each as the place of its batch and its row there. There must be a batch.
    fn picked(batches: &[Self], rows: &[(usize, usize)]) -> Result<Self> {
        arrow(|| {
            let column = |index| {
                columns::picked(&Vec::from_iter(batches.iter().map(|batch| &**batch.0.column(index))), rows)
            };
            let (first, options) =
                (&batches[0].0, RecordBatchOptions::new().with_row_count(Some(rows.len())));
            let columns = (0..first.num_columns()).map(column).collect::<Result<_, _>>()?;
            Ok(Self(RecordBatch::try_new_with_options(first.schema(), columns, &options)?))
        })
    }
}
