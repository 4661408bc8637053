//! Between Arrow's columns and series.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, GenericStringArray, LargeStringArray, OffsetSizeTrait, RecordBatch,
    StringArray, StringViewArray, UInt64Array, make_array,
};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::DataType;
use arrow_select::take::take;
use pourback_core::{DType, Mask, NDArray, Order, Serial, SharedText, Span, TimeUnit, simd};

use super::decimals;
use crate::arrow::{data_type, from_columns, shared_bytes};
use crate::{Extras, Series};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The type of the values that a column gives, if it gives any.
pub(super) fn dtype_of(own: &DataType) -> Option<DType> {
    let without_zone = match own {
        DataType::Dictionary(_, values) => return dtype_of(values),
        DataType::Utf8 | DataType::Utf8View => return Some(DType::Str),
        DataType::Date64 => return Some(DType::DateTime(TimeUnit::Millisecond)),
        DataType::Time32(_) => return Some(DType::I32),
        DataType::Time64(_) | DataType::Duration(_) => return Some(DType::I64),
        DataType::Timestamp(unit, _) => &DataType::Timestamp(*unit, None),
        _ if own.is_decimal() => return Some(DType::F64),
        _ => own,
    };
    DType::ALL.into_iter().find(|&dtype| data_type(dtype).as_ref() == Some(without_zone))
}

/// Whether the values and the nulls give the column back.
pub(super) fn is_plain(own: &DataType) -> bool {
    dtype_of(own).is_some() && !own.is_decimal() && !matches!(own, DataType::Dictionary(..))
}

pub(super) fn from_arrow(column: &ArrayRef) -> Result<Series> {
    let whole = (!is_plain(column.data_type())).then(|| to_bytes(column)).transpose()?;
    let Some(dtype) = dtype_of(column.data_type()) else {
        // A stand-in for each value tells it from a null.
        let nulls = column.logical_nulls();
        let is_null = |row| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        let values =
            NDArray::from_strs((0..column.len()).map(|row| if is_null(row) { "" } else { "(nested)" }))?;
        return Ok(Series { values, extras: Extras { whole, ..Extras::default() } });
    };
    let column = &from_columns::plain(column.clone())?;
    let nulls = column.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    let nulls = nulls.map(|valid| {
        let mut nulls = vec![false; valid.len()];
        (!valid.inner()).set_indices().for_each(|row| nulls[row] = true);
        nulls
    });
    let mut values = match column.data_type() {
        DataType::Utf8 => strings(column.as_string::<i32>())?,
        DataType::LargeUtf8 => strings(column.as_string::<i64>())?,
        DataType::Utf8View => {
            NDArray::from_strs(column.as_string_view().iter().map(Option::unwrap_or_default))?
        }
        DataType::Time32(_) => from_columns::shared::<i32>(column),
        DataType::Time64(_) | DataType::Duration(_) => from_columns::shared::<i64>(column),
        _ => decimals::to_floats(column)
            .map_or_else(|| from_columns::values(column), |floats| Ok(NDArray::from_vec(floats)))?,
    };
    // Whatever lies under a null means nothing.
    if let Some(nulls) = nulls.as_deref().map(Mask::from) {
        values = nulls.overwrite(&NDArray::zeros(dtype, &[nulls.count()], Order::C)?, &values, &Serial)?;
    }
    Ok(Series { values, extras: Extras { nulls: nulls.map(NDArray::from_vec), whole, picks: None } })
}

fn strings<O: OffsetSizeTrait>(column: &GenericStringArray<O>) -> Result<NDArray> {
    let offsets = column.value_offsets();
    let (start, end) = (offsets[0].as_usize(), offsets[column.len()].as_usize());
    let text = SharedText::new(str::from_utf8(&column.value_data()[start..end])?.into())?;
    let spans = simd::zip(&offsets[..column.len()], &offsets[1..], move |from, to| {
        Span::new(from.as_usize() - start..to.as_usize() - start)
    });
    Ok(NDArray::from_spans(text, spans)?)
}

fn to_bytes(column: &ArrayRef) -> Result<NDArray> {
    let batch = RecordBatch::try_from_iter_with_nullable([("", column.clone(), true)])?;
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(&batch)?;
    Ok(NDArray::from_vec(writer.into_inner()?))
}

fn from_bytes(whole: &NDArray, picks: Option<Vec<usize>>) -> Result<ArrayRef> {
    let batch =
        StreamReader::try_new(&whole.to_bytes()?[..], None)?.next().ok_or("a column is missing")??;
    let column = batch.columns().first().ok_or("a column is missing")?;
    let picks = picks.map(|rows| UInt64Array::from_iter_values(rows.into_iter().map(|row| row as u64)));
    Ok(picks.map_or(Ok(column.clone()), |rows| take(column, &rows, None))?)
}

pub(super) fn to_arrow(Series { values, extras }: Series, own: &DataType) -> Result<ArrayRef> {
    let old =
        extras.whole.filter(|_| !is_plain(own)).map(|whole| from_bytes(&whole, extras.picks)).transpose()?;
    if let Some(old) = old.as_ref().filter(|_| !own.is_decimal()) {
        return Ok(old.clone());
    }
    let bits = |flags: &NDArray| {
        flags.values::<bool>().map(|flags| BooleanBuffer::collect_bool(flags.len(), |row| flags[row]))
    };
    let nulls = extras.nulls.as_ref().map(bits).transpose()?.map(|nulls| NullBuffer::new(!&nulls));
    let data = match own {
        _ if own.is_decimal() => {
            return Ok(decimals::from_floats(own, &values.values()?, nulls, old.as_ref())
                .ok_or("it has no decimals")?);
        }
        DataType::Boolean => return Ok(Arc::new(BooleanArray::new(bits(&values)?, nulls))),
        DataType::Utf8 => StringArray::from_iter_values(values.strings()?.iter()).into_data().into_builder(),
        DataType::LargeUtf8 => {
            LargeStringArray::from_iter_values(values.strings()?.iter()).into_data().into_builder()
        }
        DataType::Utf8View => {
            StringViewArray::from_iter_values(values.strings()?.iter()).into_data().into_builder()
        }
        _ => {
            let stored = if *own == DataType::Date32 {
                values.cast(DType::I32)?
            } else {
                values.to_order(Order::C)?
            };
            ArrayData::builder(own.clone()).len(stored.len()).add_buffer(shared_bytes(stored).into())
        }
    };
    Ok(make_array(data.nulls(nulls).align_buffers(true).build()?))
}
