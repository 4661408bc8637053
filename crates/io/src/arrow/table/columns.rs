//! Between Arrow's columns and series.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, LargeStringArray, StringArray, StringViewArray, make_array, new_null_array,
};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use arrow_select::concat::concat;
use arrow_select::interleave::interleave;
use pourback_core::{DType, Mask, NDArray, Order, Serial, TimeUnit};

use super::durations::Clock;
use super::{decimals, strings, whole};
use crate::arrow::{dtype_for, from_columns, shared_bytes};
use crate::{Extras, Series};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The type of the values that a column gives, if it gives any.
pub(super) fn dtype_of(own: &DataType) -> Option<DType> {
    match own {
        DataType::Dictionary(_, values) => dtype_of(values),
        DataType::Utf8 | DataType::Utf8View => Some(DType::Str),
        DataType::Date64 => Some(DType::DateTime(TimeUnit::Millisecond)),
        _ if is_scaled(own) => Some(DType::F64),
        _ => dtype_for(own),
    }
}

/// Whether it holds integers, which give floats.
fn is_scaled(own: &DataType) -> bool {
    own.is_decimal() || Clock::of(own).is_some()
}

/// Whether the values and the nulls give any column of the type back.
fn is_plain(own: &DataType) -> bool {
    dtype_of(own).is_some() && !is_scaled(own) && !matches!(own, DataType::Dictionary(..))
}

/// Whether a column of the type can be made from new values.
pub(super) fn takes_edits(own: &DataType) -> bool {
    is_plain(own) || is_scaled(own)
}

pub(super) fn from_arrow(column: &ArrayRef, dictionary: Option<&ArrayRef>) -> Result<Series> {
    let (mut series, own) = (values_of(column)?, column.data_type());
    if !Clock::of(own).map_or(Ok(is_plain(own)), |clock| clock.is_exact_for(column))? {
        series.extras.whole = Some(whole::to_bytes(column, dictionary)?);
    }
    Ok(series)
}

pub(super) fn values_of(column: &ArrayRef) -> Result<Series> {
    let Some(dtype) = dtype_of(column.data_type()) else {
        // A stand-in for each value tells it from a null.
        let nulls = column.logical_nulls();
        let is_null = |row| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        let values =
            NDArray::from_strs((0..column.len()).map(|row| if is_null(row) { "" } else { "(nested)" }))?;
        return Ok(Series { values, extras: Extras::default() });
    };
    let column = &from_columns::plain(column.clone())?;
    let nulls = column.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    let nulls = nulls.map(|valid| {
        let mut nulls = vec![false; valid.len()];
        (!valid.inner()).set_indices().for_each(|row| nulls[row] = true);
        nulls
    });
    // Whatever lies under a null means nothing.
    let zeroed = |values: NDArray| match nulls.as_deref().map(Mask::from) {
        Some(nulls) => nulls.overwrite(&NDArray::zeros(dtype, &[nulls.count()], Order::C)?, &values, &Serial),
        None => Ok(values),
    };
    let values = match column.data_type() {
        DataType::Utf8 => strings::of_offsets(column.as_string::<i32>(), nulls.as_deref())?,
        DataType::LargeUtf8 => strings::of_offsets(column.as_string::<i64>(), nulls.as_deref())?,
        DataType::Utf8View => strings::of_views(column.as_string_view(), nulls.as_deref())?,
        own => zeroed(match (Clock::of(own), decimals::to_floats(column)) {
            (Some(clock), _) => clock.seconds(column)?,
            (_, Some(floats)) => NDArray::from_vec(floats),
            _ => from_columns::values(column)?,
        })?,
    };
    Ok(Series { values, extras: Extras { nulls: nulls.map(NDArray::from_vec), ..Extras::default() } })
}

/// The distinct values of a column of bools or of a small dictionary of strings, the last of which is a null, and the
/// place of each row among them.
pub(super) fn keyed(column: &ArrayRef) -> Result<Option<(Series, Vec<usize>)>> {
    /// With fewer rows for each value, it is as quick to work on the rows.
    const FEWEST_REPEATS: usize = 4;
    let is_few = |values: usize| values > 0 && FEWEST_REPEATS * values < column.len();
    let (values, mut keys) = match (column.as_boolean_opt(), column.as_any_dictionary_opt()) {
        (Some(bools), _) if is_few(2) => {
            let both: ArrayRef = Arc::new(BooleanArray::from(vec![false, true]));
            (both, bools.values().iter().map(usize::from).collect())
        }
        (_, Some(own)) if is_few(own.values().len()) && own.values().data_type().is_string() => {
            (own.values().clone(), own.normalized_keys())
        }
        _ => return Ok(None),
    };
    if let Some(valid) = column.nulls() {
        (!valid.inner()).set_indices().for_each(|row| keys[row] = values.len());
    }
    Ok(Some((values_of(&concat(&[&values, &new_null_array(values.data_type(), 1)])?)?, keys)))
}

/// Rows of some parts of a column. A dictionary that all parts have stays as it is, with its order and its unused values.
pub(super) fn picked(parts: &[&dyn Array], rows: &[(usize, usize)]) -> Result<ArrayRef> {
    let dictionaries = parts.iter().map(|part| part.as_any_dictionary_opt()).collect::<Option<Vec<_>>>();
    let Some(all @ [first, ..]) = dictionaries
        .as_deref()
        .filter(|all| all.iter().all(|own| whole::are_same(own.values(), all[0].values())))
    else {
        return Ok(interleave(parts, rows)?);
    };
    let keys = interleave(&Vec::from_iter(all.iter().map(|part| part.keys())), rows)?;
    whole::with_dictionary(keys, first.data_type(), first.values())
}

pub(super) fn to_arrow(
    Series { values, extras }: Series,
    own: &DataType,
    dictionary: Option<&ArrayRef>,
) -> Result<ArrayRef> {
    let old = extras
        .whole
        .filter(|_| !is_plain(own))
        .map(|bytes| whole::from_bytes(&bytes, extras.picks, own, dictionary))
        .transpose()?;
    if let Some(old) = old.as_ref().filter(|_| !is_scaled(own)) {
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
            let stored = match Clock::of(own) {
                Some(clock) => clock.ticks(&values.values()?, old.as_ref())?,
                None if *own == DataType::Date32 => values.cast(DType::I32)?,
                None => values.to_order(Order::C)?,
            };
            ArrayData::builder(own.clone()).len(stored.len()).add_buffer(shared_bytes(stored).into())
        }
    };
    Ok(make_array(data.nulls(nulls).align_buffers(true).build()?))
}
