//! Arrow columns to arrays.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float64Array, OffsetSizeTrait, UInt8Array, new_empty_array,
};
use arrow_buffer::{ArrowNativeType, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field};
use pourback_core::{DType, NAT, NDArray, Number, Order, TimeUnit};
use serde::Deserialize;

use super::schema::Column;
use super::{dtype_for, guarded};
use crate::pieces::{self, Piece};
use crate::{Entry, Result, Source};

/// Why a column is no array.
type Refusal = Box<dyn std::error::Error>;

/// The name of Arrow's extension type for tensors.
pub(super) const TENSOR: &str = "arrow.fixed_shape_tensor";
/// Some types take no bytes, so a tiny file could claim any number of their values.
const MOST_FREE_VALUES: usize = 1 << 24;

/// Joins the parts of a column, one at a time.
pub(super) struct Joiner<'a> {
    field: &'a Field,
    joined: Result<Joined, String>,
}

impl<'a> Joiner<'a> {
    pub fn new(field: &'a Field) -> Self {
        let mut joined = Joined::default();
        // A column without rows has a type and a shape too.
        let started =
            guarded(|| joined.add(&new_empty_array(field.data_type()), &|values| Ok(Piece::Loaded(values))));
        Self { field, joined: started.map(|()| joined) }
    }

    /// `keep` decides where the values of this part stay.
    pub fn add(&mut self, part: &ArrayRef, keep: &dyn Fn(NDArray) -> Result<Piece>) {
        if let Ok(joined) = &mut self.joined
            && let Err(cause) = guarded(|| joined.add(part, keep))
        {
            self.joined = Err(cause);
        }
    }

    /// The column, which is described or starts at `offset`.
    pub fn finish(self, source: &Source, offset: u64) -> Result<Column> {
        let joined = self.joined.map_err(|cause| source.error(offset, cause))?;
        joined.finish(self.field).map_err(|cause| source.error(offset, cause))
    }
}

#[derive(Default)]
struct Joined {
    dtype: Option<DType>,
    pieces: Vec<Piece>,
    missing: Vec<bool>,
    /// Of the outermost list, if its size is not fixed.
    row_splits: Option<Vec<i64>>,
    /// The size of each further list, once a list has shown it.
    fixed: Vec<Option<usize>>,
    time_zone: Option<String>,
    binary: bool,
    has_null_floats: bool,
}

impl Joined {
    fn add(&mut self, part: &ArrayRef, keep: &dyn Fn(NDArray) -> Result<Piece>) -> Result<(), Refusal> {
        let part = plain(part.clone())?;
        // Whatever lies under a null means nothing, so such rows are taken out, and put back as blanks.
        let nulls = part.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        let is_null = |row: usize| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        let mut inner = without_nulls(&part)?;
        let is_ragged = !matches!(part.data_type(), DataType::FixedSizeList(..));
        if is_ragged && let Some((lengths, items)) = unnest(&inner) {
            let (splits, mut lengths) = (self.row_splits.get_or_insert(vec![0]), lengths.into_iter());
            for row in 0..part.len() {
                let len = if is_null(row) { 0 } else { lengths.next().unwrap_or(0) };
                splits.push(splits[splits.len() - 1] + len as i64);
            }
            (self.binary, inner) = (!part.data_type().is_nested(), items);
        }
        let values = self.flatten(inner)?;
        self.dtype = Some(values.dtype());
        self.pieces.push(keep(match self.row_splits.is_none() && nulls.is_some() {
            true => {
                with_blanks(&values, self.fixed.iter().flatten().product(), (0..part.len()).map(is_null))?
            }
            false => values,
        })?);
        match nulls {
            Some(_) => self.missing.extend((0..part.len()).map(is_null)),
            None => self.missing.resize(self.missing.len() + part.len(), false),
        }
        Ok(())
    }

    /// The values within lists that all have the same size.
    fn flatten(&mut self, mut array: ArrayRef) -> Result<NDArray, Refusal> {
        for depth in 0.. {
            array = plain(array)?;
            if array.logical_null_count() > 0
                && !array.data_type().is_floating()
                && !array.data_type().is_temporal()
            {
                return Err("nulls within lists are supported only for floats and datetimes".into());
            }
            let (declared, unnested) = match array.data_type() {
                DataType::FixedSizeList(_, size) => {
                    (Some(*size), Some((Vec::new(), array.as_fixed_size_list().values().clone())))
                }
                _ => (None, unnest(&array)),
            };
            let Some((lengths, items)) = unnested else { break };
            if depth == self.fixed.len() {
                self.fixed.push(declared.map(usize::try_from).transpose()?);
            }
            if lengths.iter().any(|len| self.fixed[depth].get_or_insert(*len) != len) {
                return Err("lists within lists are supported only if they are equally long".into());
            }
            array = items.slice(0, array.len() * self.fixed[depth].unwrap_or(0));
        }
        if let DataType::Timestamp(_, zone) = array.data_type() {
            self.time_zone = zone.as_deref().map(String::from);
        }
        if array.null_count() == 0 {
            return values(&array);
        }
        self.has_null_floats |= array.data_type().is_floating();
        with_blanks(&values(&without_nulls(&array)?)?, 1, (0..array.len()).map(|at| array.is_null(at)))
    }

    fn finish(self, field: &Field) -> Result<Column, Refusal> {
        let mut fixed: Vec<_> = self.fixed.iter().map(|size| size.unwrap_or(0)).collect();
        if field.extension_type_name() == Some(TENSOR) {
            fixed = serde_json::from_str::<Tensor>(field.extension_type_metadata().unwrap_or(""))?.shape()?;
        }
        let first =
            self.row_splits.as_ref().map_or(self.missing.len(), |splits| splits[splits.len() - 1] as usize);
        let (dtype, shape) = (self.dtype.ok_or("it has no parts")?, [&[first], &fixed[..]].concat());
        if pourback_core::shape_len(&shape)? != self.pieces.iter().map(Piece::len).sum::<usize>() {
            return Err(format!("the values do not fit shape {shape:?}").into());
        }
        // A vector of datetimes says for itself which are missing.
        let says_so = matches!(dtype, DType::DateTime(_)) && fixed.is_empty() && self.row_splits.is_none();
        let mut entry = Entry::lazy(field.name(), pieces::join(dtype, &shape, self.pieces)?);
        entry.row_splits = self.row_splits.map(|splits| NDArray::from_vec(splits).into());
        entry.missing =
            (self.missing.contains(&true) && !says_so).then(|| NDArray::from_vec(self.missing).into());
        (entry.labels.time_zone, entry.labels.binary) = (self.time_zone, self.binary);
        Ok(Column { entry, has_null_floats: self.has_null_floats })
    }
}

/// The parameters of the type for tensors.
#[derive(Deserialize)]
struct Tensor {
    shape: Vec<usize>,
    #[serde(alias = "permutations")]
    permutation: Option<Vec<usize>>,
}

impl Tensor {
    fn shape(self) -> Result<Vec<usize>, &'static str> {
        let is_plain = self.permutation.is_none_or(|axes| axes.is_sorted());
        if is_plain { Ok(self.shape) } else { Err("tensors with permuted axes are not supported") }
    }
}

/// The values of a dictionary in its place, and a column of nothing but nulls as floats.
pub(super) fn plain(array: ArrayRef) -> Result<ArrayRef, Refusal> {
    if array.len() > MOST_FREE_VALUES.max(8 * array.get_buffer_memory_size()) {
        return Err(format!("it claims {} values, and has no bytes for them", array.len()).into());
    }
    Ok(match array.as_any_dictionary_opt() {
        Some(dictionary) => arrow_select::take::take(dictionary.values(), dictionary.keys(), None)?,
        None if array.data_type() == &DataType::Null => Arc::new(Float64Array::new_null(array.len())),
        None => array,
    })
}

fn without_nulls(array: &ArrayRef) -> Result<ArrayRef, Refusal> {
    Ok(match array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => arrow_select::filter::filter(array, &BooleanArray::new(nulls.into_inner(), None))?,
        None => array.clone(),
    })
}

/// The length of each list or string of bytes, and all their items.
fn unnest(array: &ArrayRef) -> Option<(Vec<usize>, ArrayRef)> {
    fn lists<O: OffsetSizeTrait>(offsets: &OffsetBuffer<O>, items: &ArrayRef) -> (Vec<usize>, ArrayRef) {
        let (start, end) = (offsets[0].as_usize(), offsets[offsets.len() - 1].as_usize());
        (offsets.lengths().collect(), items.slice(start, end - start))
    }
    Some(match array.data_type() {
        DataType::List(_) => lists(array.as_list::<i32>().offsets(), array.as_list::<i32>().values()),
        DataType::LargeList(_) => lists(array.as_list::<i64>().offsets(), array.as_list::<i64>().values()),
        DataType::Binary => bytes(array.as_binary::<i32>().iter()),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().iter()),
        DataType::FixedSizeBinary(_) => bytes(array.as_fixed_size_binary().iter()),
        DataType::BinaryView => bytes(array.as_binary_view().iter()),
        _ => return None,
    })
}

fn bytes<'a>(strings: impl Iterator<Item = Option<&'a [u8]>>) -> (Vec<usize>, ArrayRef) {
    let strings: Vec<_> = strings.flatten().collect();
    (strings.iter().map(|string| string.len()).collect(), Arc::new(UInt8Array::from(strings.concat())))
}

pub(super) fn shared<T: Number + ArrowNativeType>(array: &ArrayRef) -> NDArray {
    let data = array.to_data();
    NDArray::from_owner(ScalarBuffer::<T>::new(data.buffers()[0].clone(), data.offset(), data.len()))
}

/// A column without nulls or lists, as a vector. Numbers are not copied.
pub(super) fn values(array: &ArrayRef) -> Result<NDArray, Refusal> {
    Ok(match array.data_type() {
        DataType::Boolean => NDArray::from_vec(array.as_boolean().values().iter().collect()),
        DataType::Utf8 => NDArray::from_strs(array.as_string::<i32>().iter().flatten())?,
        DataType::LargeUtf8 => NDArray::from_strs(array.as_string::<i64>().iter().flatten())?,
        DataType::Utf8View => NDArray::from_strs(array.as_string_view().iter().flatten())?,
        DataType::Date32 => shared::<i32>(array).cast(DType::DateTime(TimeUnit::Day))?,
        DataType::Date64 => shared::<i64>(array).cast(DType::DateTime(TimeUnit::Millisecond))?,
        own => {
            let dtype = dtype_for(own).ok_or_else(|| format!("the type {own} is not supported"))?;
            let words = match dtype.width() {
                1 => shared::<u8>(array),
                2 => shared::<u16>(array),
                4 => shared::<u32>(array),
                _ => shared::<u64>(array),
            };
            words.reinterpret(dtype)?
        }
    })
}

/// Rows of `run` values, with a row of NaN, NaT, zeros or empty strings wherever `is_null` says.
fn with_blanks(
    values: &NDArray,
    run: usize,
    is_null: impl Iterator<Item = bool>,
) -> Result<NDArray, Refusal> {
    let blank = match values.dtype() {
        DType::DateTime(unit) => NDArray::from_ticks(vec![NAT], unit),
        dtype if dtype.is_float() => NDArray::from([f64::NAN]).cast(dtype)?,
        dtype => NDArray::zeros(dtype, &[1], Order::C)?,
    };
    let (mut next, blank_at) = (0..values.len(), values.len());
    let rows = is_null.flat_map(|is_null| std::iter::repeat_n(is_null, run));
    let places: Vec<_> =
        rows.map(|is_null| if is_null { blank_at } else { next.next().unwrap_or(blank_at) }).collect();
    Ok(NDArray::concatenate(&[values.clone(), blank], 0)?.take_rows(&places)?)
}
