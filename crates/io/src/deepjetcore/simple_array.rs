//! One array with its labels.

use std::io::Write;
use std::ops::Range;

use pourback_core::{AnyArray, Backend, DType, NDArray, Number, Ragged, simd};

use super::record::{self, DTYPES, Record};
use crate::{Entry, Error, Result, Source};

/// A dense or ragged array of `f32` or `i32`, with a name and feature names: what a `.djcsa` file holds.
///
/// Operations act on the first axis, and their results keep the labels. The default is the *blank* array,
/// which has rank 0 and no values. As in DeepJetCore, equality is of numbers: NaN differs from itself, and
/// the two zeros are equal. To compare bits, compare the [`array`](Self::array)s.
#[derive(Debug, Clone)]
pub struct SimpleArray {
    /// Any text.
    pub name: String,
    /// Any texts. Nothing ties their number to the shape.
    pub feature_names: Vec<String>,
    array: AnyArray,
}

impl Default for SimpleArray {
    fn default() -> Self {
        Self::blank(DType::F32)
    }
}

impl SimpleArray {
    /// An array without labels. Its values are shared, not copied.
    pub fn new(array: impl Into<AnyArray>) -> Result<Self> {
        let mut new = Self::default();
        new.set_array(array).map(|()| new)
    }

    /// An array from the pair that DeepJetCore's Python gives: values, and row splits of any integer dtype.
    /// Without row splits the array is dense.
    pub fn from_pair(values: NDArray, row_splits: &NDArray) -> Result<Self> {
        match row_splits.dtype() {
            _ if row_splits.is_empty() => Self::new(values),
            dtype if dtype.is_integer() => {
                Self::new(Ragged::new(values, row_splits.cast(DType::I64)?.into_vec()?)?)
            }
            found => Err(pourback_core::Error::WrongDType { expected: DType::I64, found }.into()),
        }
    }

    /// Reads a `.djcsa` file of version 2.0 or 2.1.
    pub fn read(source: &Source, backend: &dyn Backend) -> Result<Self> {
        Self::load(record::read_array_file(source)?.0, backend)
    }

    /// Writes a `.djcsa` file.
    pub fn write(&self, sink: &mut dyn Write, backend: &dyn Backend) -> Result<()> {
        record::write_array_file(&self.to_entry(), sink, backend)
    }

    /// The values, and the row splits if it is ragged.
    pub fn array(&self) -> &AnyArray {
        &self.array
    }

    /// Replaces the contents, and keeps the labels.
    pub fn set_array(&mut self, array: impl Into<AnyArray>) -> Result<()> {
        let array = array.into();
        if !DTYPES.contains(&array.values().dtype()) {
            let cause = format!("it is {}, and not f32 or i32", array.values().dtype());
            return Err(Error::cannot_hold("DeepJetCore", &self.name, cause));
        }
        record::stored_shape(&self.name, &signed_shape(&array))?;
        self.array = array;
        Ok(())
    }

    /// `f32` or `i32`.
    pub fn dtype(&self) -> DType {
        self.array.values().dtype()
    }

    /// The shape as DeepJetCore gives it. A ragged one is the rows, *minus* the elements, and the fixed axes.
    pub fn shape(&self) -> Vec<i64> {
        signed_shape(&self.array)
    }

    /// The number of scalars.
    pub fn size(&self) -> usize {
        self.array.values().len()
    }

    /// The number of rows, which is 0 at rank 0.
    pub fn rows(&self) -> usize {
        self.array.rows().unwrap_or(0)
    }

    /// Whether it has row splits, however few elements its rows have.
    pub fn is_ragged(&self) -> bool {
        self.array.row_splits().is_some()
    }

    /// Whether it has rank 0 and no value.
    pub fn is_blank(&self) -> bool {
        self.array.values().is_shapeless()
    }

    /// Gives the first `rows` and keeps the rest. If that is all of them, it is left blank and unlabelled.
    pub fn split(&mut self, rows: usize) -> Result<Self> {
        let (first, all) = (self.slice(0..rows)?, self.rows());
        if rows == all {
            return Ok(self.take());
        }
        self.array = self.array.slice_rows(rows..all)?;
        Ok(first)
    }

    /// A range of rows, which shares its values until either side changes.
    pub fn slice(&self, rows: Range<usize>) -> Result<Self> {
        Ok(self.labelled(self.array.slice_rows(rows)?))
    }

    /// The array whose row `i` is this one's row `rows[i]`. Rows may repeat, or be left out.
    pub fn shuffle(&self, rows: &[usize]) -> Result<Self> {
        Ok(self.labelled(self.array.take_rows(rows)?))
    }

    /// Adds rows at the end, in amortised constant time for each. The labels stay as they are.
    ///
    /// The dtype, the raggedness and the fixed axes must match, unless this array is blank.
    pub fn append(&mut self, rows: &Self) -> Result<()> {
        if self.is_blank() {
            self.array = rows.array.clone();
            return Ok(());
        }
        if rows.is_blank() { Err(Error::BlankRows) } else { Ok(self.array.append(&rows.array)?) }
    }

    /// Changes one value. In a ragged array, the second index counts the elements of that row.
    pub fn set<T: Number>(&mut self, index: &[usize], value: T) -> Result<()> {
        Ok(match &mut self.array {
            AnyArray::Dense(array) => array.set(index, value),
            AnyArray::Ragged(ragged) => ragged.set(index, value),
        }?)
    }

    /// Whether any value is NaN or infinite.
    pub fn has_nan_or_inf(&self) -> bool {
        let values = self.array.values().values::<f32>();
        values
            .is_ok_and(|values| simd::fold(&values, 0, |odd, value| odd | u32::from(!value.is_finite())) != 0)
    }

    /// The values, and row splits that are empty for a dense array: the pair of DeepJetCore's Python.
    ///
    /// With `pad`, there are as many splits as elements, and at least three: zeros follow them, and their
    /// number comes last. Where DeepJetCore would overwrite splits to make that fit, this is an error.
    pub fn to_pair(&self, pad: bool) -> Result<(NDArray, Vec<i64>)> {
        let (values, mut splits) =
            (self.array.values(), self.array.row_splits().unwrap_or_default().to_vec());
        if pad && self.is_ragged() {
            let (count, len) = (splits.len(), values.shape()[0].max(3));
            if count >= len {
                return Err(Error::NoRoomToPad { name: self.name.clone(), splits: count, len });
            }
            splits.resize(len - 1, 0);
            splits.push(count as i64);
        }
        Ok((if self.is_blank() { values.clone().flatten()? } else { values.clone() }, splits))
    }

    /// Gives the array away, and leaves this one blank and unlabelled.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::blank(self.dtype()))
    }

    pub(super) fn load(record: Record, backend: &dyn Backend) -> Result<Self> {
        let entry = record.into_entry()?;
        Ok(Self { array: entry.load(backend)?, name: entry.name, feature_names: entry.labels.feature_names })
    }

    pub(super) fn to_entry(&self) -> Entry {
        let mut entry = Entry::new(&self.name, self.array.clone());
        entry.labels.feature_names.clone_from(&self.feature_names);
        entry
    }

    /// Checks that [`append`](Self::append) would succeed.
    pub(super) fn check_append(&self, rows: &Self) -> Result<()> {
        match (self.is_blank(), rows.is_blank()) {
            (true, _) => Ok(()),
            (false, true) => Err(Error::BlankRows),
            _ => Ok(self.array.slice_rows(0..0)?.append(&rows.array.slice_rows(0..0)?)?),
        }
    }

    fn blank(dtype: DType) -> Self {
        Self { name: String::new(), feature_names: Vec::new(), array: NDArray::shapeless(dtype).into() }
    }

    fn labelled(&self, array: AnyArray) -> Self {
        Self { name: self.name.clone(), feature_names: self.feature_names.clone(), array }
    }
}

fn signed_shape(array: &AnyArray) -> Vec<i64> {
    record::signed_shape(array.values().shape(), array.row_splits().map(|splits| splits.len() - 1))
}

impl PartialEq for SimpleArray {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.array.values(), other.array.values());
        (&self.name, &self.feature_names) == (&other.name, &other.feature_names)
            && self.array.row_splits() == other.array.row_splits()
            && match (ours.values::<f32>(), theirs.values::<f32>()) {
                (Ok(floats), Ok(others)) => ours.shape() == theirs.shape() && floats == others,
                _ => ours == theirs,
            }
    }
}
