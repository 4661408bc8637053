//! Arrays to Arrow columns.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, FixedSizeListArray, LargeBinaryArray, LargeListArray,
    LargeStringArray, RecordBatch, RecordBatchOptions, make_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use pourback_core::{Backend, NAT, NDArray, pipeline};

use super::{data_type, shared_bytes};
use crate::rows::{Column, Table};
use crate::{Adapted, Error, Result};

/// Arrays as record batches.
pub(super) struct Batches<'a> {
    pub schema: SchemaRef,
    format: &'a str,
    table: Table<'a>,
    missing: Vec<Option<NDArray>>,
}

impl<'a> Batches<'a> {
    pub fn open(contents: &'a Adapted, format: &'a str, backend: &dyn Backend) -> Result<Self> {
        let table = Table::open(&contents.entries, format, backend)?;
        let masks = contents
            .entries
            .iter()
            .map(|entry| entry.missing.as_ref().map(|mask| mask.load(backend)).transpose());
        let mut batches =
            Self { schema: Schema::empty().into(), format, table, missing: masks.collect::<Result<_>>()? };
        let fields = contents.entries.iter().zip(batches.columns(&(0..0))?);
        let fields: Vec<_> =
            fields.map(|(entry, column)| Field::new(&entry.name, column.data_type().clone(), true)).collect();
        batches.schema = Schema::new(fields).with_metadata(contents.metadata.clone()).into();
        Ok(batches)
    }

    /// Builds batches of about so many bytes and passes them through `work` in parallel, and on to `sink` in order.
    pub fn each<T: Send>(
        &self,
        bytes: usize,
        backend: &dyn Backend,
        work: impl Fn(RecordBatch) -> Result<T> + Sync,
        sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let batch = |rows: Range<usize>| {
            let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            RecordBatch::try_new_with_options(self.schema.clone(), self.columns(&rows)?, &options)
                .map_err(write_error)
        };
        let mut blocks = self.table.blocks(bytes);
        pipeline(backend, || Ok(blocks.next()), |rows| work(batch(rows)?), sink)
    }

    fn columns(&self, rows: &Range<usize>) -> Result<Vec<ArrayRef>> {
        let each = |(column, missing): (&Column<'_>, &Option<NDArray>)| {
            let missing = missing.as_ref().map(|missing| missing.slice_axis(0, rows.clone())).transpose()?;
            let array = nested(column, &column.values(rows)?, rows).and_then(|array| match missing {
                Some(missing) => Ok(arrow_select::nullif::nullif(&array, &booleans(&missing)?)?),
                None => Ok(array),
            });
            array.map_err(|cause| Error::cannot_hold(self.format, &column.entry.name, cause))
        };
        self.table.columns.iter().zip(&self.missing).map(each).collect()
    }
}

/// Why an array is no column.
type Refusal = Box<dyn std::error::Error>;

fn nested(column: &Column<'_>, values: &NDArray, rows: &Range<usize>) -> Result<ArrayRef, Refusal> {
    let splits = column.row_splits.as_ref().map(|splits| &splits[rows.start..=rows.end]);
    let offsets =
        splits.map(|splits| OffsetBuffer::new(splits.iter().map(|split| split - splits[0]).collect()));
    let elements = offsets.as_ref().map_or(rows.len(), |offsets| offsets[rows.len()] as usize);
    let item = |array: &ArrayRef| Arc::new(Field::new_list_field(array.data_type().clone(), true));

    let (mut array, fixed) =
        (flat(values, column.entry.labels.time_zone.as_deref())?, &column.entry.values.shape()[1..]);
    for (axis, &size) in fixed.iter().enumerate().rev() {
        let len = elements * fixed[..axis].iter().product::<usize>();
        array = Arc::new(FixedSizeListArray::try_new_with_length(
            item(&array),
            size.try_into()?,
            array,
            None,
            len,
        )?);
    }
    Ok(match offsets {
        Some(offsets) if column.entry.is_binary() => {
            Arc::new(LargeBinaryArray::try_new(offsets, shared_bytes(values.clone()).into(), None)?)
        }
        Some(offsets) => Arc::new(LargeListArray::try_new(item(&array), offsets, array, None)?),
        None => array,
    })
}

/// A vector as a column. Numbers are not copied.
fn flat(values: &NDArray, zone: Option<&str>) -> Result<ArrayRef, Refusal> {
    let (data_type, nulls) = match data_type(values.dtype()).ok_or("Arrow has no such type")? {
        DataType::Boolean => return Ok(Arc::new(booleans(values)?)),
        DataType::LargeUtf8 => {
            return Ok(Arc::new(LargeStringArray::from_iter_values(values.strings()?.iter())));
        }
        DataType::Date32 => {
            let day = |&day: &i64| {
                (day != NAT)
                    .then(|| i32::try_from(day).map_err(|_| "a date is too far from 1970"))
                    .transpose()
            };
            return Ok(Arc::new(values.values()?.iter().map(day).collect::<Result<Date32Array, _>>()?));
        }
        DataType::Timestamp(unit, _) => {
            let nulls: NullBuffer = values.values::<i64>()?.iter().map(|&ticks| ticks != NAT).collect();
            (DataType::Timestamp(unit, zone.map(Into::into)), Some(nulls))
        }
        other => (other, None),
    };
    let data =
        ArrayData::builder(data_type).len(values.len()).add_buffer(shared_bytes(values.clone()).into());
    Ok(make_array(data.nulls(nulls).align_buffers(true).build()?))
}

fn booleans(values: &NDArray) -> Result<BooleanArray, Refusal> {
    let values = values.values::<bool>()?;
    Ok(BooleanArray::new(arrow_buffer::BooleanBuffer::collect_bool(values.len(), |at| values[at]), None))
}

/// Takes a failure of the sink out of its wrapping.
pub(super) fn write_error(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, cause) => cause.into(),
        other => std::io::Error::other(other).into(),
    }
}
