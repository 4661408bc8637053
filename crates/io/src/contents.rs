//! What a file of arrays holds, whatever its format.

use std::collections::{BTreeMap, HashMap};

use pourback_core::{AnyArray, Backend, DType, NDArray, Ragged, check_row_splits};
use serde::{Deserialize, Serialize};

use crate::{Error, LazyArray, Result};

/// In a format without ragged arrays, one is a pair: `NAME`, and `NAME` with this after it.
pub const ROW_SPLITS_SUFFIX: &str = "_row_splits";
/// In a format without nulls, the rows that were null are marked in `NAME` with this after it.
pub const MISSING_SUFFIX: &str = "_missing";
/// The key of the metadata that holds [`Labels`], as JSON by the name of the array.
pub(crate) const LABELS_KEY: &str = "pourback.labels";

/// The arrays of a file, in its order.
#[derive(Debug, Default)]
pub struct Contents {
    /// The arrays that can be read.
    pub entries: Vec<Entry>,
    /// Those that cannot, each with its name and the reason. They do not spoil the others.
    pub unreadable: Vec<(String, Error)>,
    /// Free text that belongs to the whole file.
    pub metadata: BTreeMap<String, String>,
    /// What else the file has, which is neither an array nor metadata.
    pub skipped: Vec<String>,
}

/// One array of a file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Entry {
    /// Any text, or none if the format has no names. It is not safe as a path.
    pub name: String,
    /// A dense array, or the elements of all rows of a ragged one.
    pub values: LazyArray,
    /// The row splits of a ragged array: a vector of integers.
    pub row_splits: Option<LazyArray>,
    /// Which rows are null, if some are: a vector of `bool`. Their values are NaN, zero or empty.
    pub missing: Option<LazyArray>,
    /// What is said about the values.
    pub labels: Labels,
}

/// What some formats say about an array besides its values.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    /// Usually a name for each position along the last axis.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub feature_names: Vec<String>,
    /// The zone in which datetimes are shown. Their ticks count from 1970 in UTC regardless.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// Whether each row of a ragged array of `u8` is one string of bytes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub binary: bool,
    /// Whether `NAME_missing` marks its nulls, and is not a column that happens to have that name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

impl Entry {
    /// An array in memory, dense or ragged.
    pub fn new(name: impl Into<String>, array: impl Into<AnyArray>) -> Self {
        match array.into() {
            AnyArray::Dense(array) => Self::lazy(name, array.into()),
            AnyArray::Ragged(ragged) => {
                let (values, splits) = ragged.into_parts();
                Self { row_splits: Some(NDArray::from_vec(splits).into()), ..Self::lazy(name, values.into()) }
            }
        }
    }

    /// A dense array that is read on demand.
    pub fn lazy(name: impl Into<String>, values: LazyArray) -> Self {
        Self { name: name.into(), values, row_splits: None, missing: None, labels: Labels::default() }
    }

    /// The number of rows, unless the rank is 0.
    pub fn rows(&self) -> Option<usize> {
        match &self.row_splits {
            Some(splits) => splits.len().checked_sub(1),
            None => self.values.shape().first().copied(),
        }
    }

    /// The row splits and the nulls, where it has them, as arrays of their own.
    pub fn parts(&self) -> [Option<Self>; 2] {
        let parts = [(ROW_SPLITS_SUFFIX, &self.row_splits), (MISSING_SUFFIX, &self.missing)];
        parts.map(|(suffix, part)| Some(Self::lazy(self.name.clone() + suffix, part.clone()?)))
    }

    /// Reads the whole array.
    pub fn load(&self, backend: &dyn Backend) -> Result<AnyArray> {
        let values = self.values.load(backend)?;
        Ok(match self.load_row_splits(backend)? {
            Some(splits) => Ragged::new(values, splits)?.into(),
            None => values.into(),
        })
    }

    /// Reads the row splits of a ragged array, and checks them against its values.
    pub fn load_row_splits(&self, backend: &dyn Backend) -> Result<Option<Vec<i64>>> {
        let load = |splits: &LazyArray| {
            let splits = splits.load(backend)?.cast_on(DType::I64, backend)?.into_vec()?;
            let elements =
                self.values.shape().first().ok_or(pourback_core::Error::Axis { axis: 0, rank: 0 })?;
            check_row_splits(&splits, *elements)?;
            Ok(splits)
        };
        self.row_splits.as_ref().map(load).transpose()
    }

    /// The values of a ragged array with an axis for its rows, if it has rows and all are equally long.
    pub fn as_dense(&self, backend: &dyn Backend) -> Result<Option<LazyArray>> {
        match self.load_row_splits(backend)?.as_deref() {
            Some(splits @ &[_, len, ..]) if splits.windows(2).all(|ends| ends[1] - ends[0] == len) => {
                let shape = [&[splits.len() - 1, len as usize], &self.values.shape()[1..]].concat();
                pourback_core::shape_len(&shape)?;
                Ok(Some(self.values.in_row_major()?.reshaped(&shape)))
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn is_binary(&self) -> bool {
        let values = &self.values;
        self.labels.binary
            && self.row_splits.is_some()
            && values.dtype() == DType::U8
            && values.shape().len() == 1
    }
}

impl Contents {
    /// The first array of this name, or the reason why there is none that can be read.
    pub fn get(&self, name: &str) -> Result<&Entry> {
        self.entries.iter().find(|entry| entry.name == name).ok_or_else(|| {
            let cause = self.unreadable.iter().find(|(unreadable, _)| unreadable == name);
            Error::NoSuchArray { name: name.into(), cause: cause.map(|(_, cause)| cause.to_string()) }
        })
    }

    /// Adds an array, or the reason why it cannot be read.
    pub fn add(&mut self, name: String, values: Result<LazyArray>) {
        match values {
            Ok(values) => self.entries.push(Entry::lazy(name, values)),
            Err(cause) => self.unreadable.push((name, cause)),
        }
    }

    /// Makes one ragged array of each pair `NAME` and `NAME_row_splits`, and gives an array back the nulls that
    /// were marked in `NAME_missing`. Gives the name and the fault of each pair whose row splits do not fit.
    pub fn join_pairs(&mut self, backend: &dyn Backend) -> Result<Vec<(String, pourback_core::Error)>> {
        let places: HashMap<_, _> = self.entries.iter().map(|entry| entry.name.clone()).zip(0..).collect();
        let (mut joined, mut faults) = (vec![false; self.entries.len()], Vec::new());
        for place in 0..self.entries.len() {
            let mut entry = self.entries[place].clone();
            let vector = |suffix: &str| {
                let other = *places.get(&(entry.name.clone() + suffix))?;
                let Entry { values, row_splits: None, missing: None, .. } = &self.entries[other] else {
                    return None;
                };
                (values.shape().len() == 1 && !joined[place] && !joined[other])
                    .then(|| (other, values.clone()))
            };
            let splits = vector(ROW_SPLITS_SUFFIX).filter(|(_, splits)| splits.dtype().is_integer());
            let mask =
                vector(MISSING_SUFFIX).filter(|(_, mask)| entry.labels.masked && mask.dtype() == DType::Bool);
            if let (Some((other, splits)), None, None) = (splits, &entry.row_splits, &entry.missing) {
                let pair = Entry { row_splits: Some(splits), ..entry.clone() };
                match pair.load_row_splits(backend) {
                    Ok(_) => (entry, joined[other]) = (pair, true),
                    Err(Error::Array(fault)) => faults.push((pair.name, fault)),
                    Err(error) => return Err(error),
                }
            }
            if let Some((other, mask)) = mask.filter(|(_, mask)| Some(mask.len()) == entry.rows()) {
                (entry.missing, joined[other]) = (Some(mask), true);
            }
            entry.labels.masked = false;
            self.entries[place] = entry;
        }
        let mut joined = joined.into_iter();
        self.entries.retain(|_| joined.next() == Some(false));
        Ok(faults)
    }

    /// Sets the metadata, and gives the arrays the labels that are kept in it.
    pub(crate) fn with_metadata(mut self, mut metadata: BTreeMap<String, String>) -> Self {
        let labels =
            metadata.get(LABELS_KEY).and_then(|json| serde_json::from_str::<HashMap<String, _>>(json).ok());
        if let Some(mut labels) = labels {
            metadata.remove(LABELS_KEY);
            for entry in &mut self.entries {
                labels.remove(&entry.name).into_iter().for_each(|labels| entry.labels = labels);
            }
        }
        Self { metadata, ..self }
    }
}

impl FromIterator<Entry> for Contents {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect(), ..Self::default() }
    }
}
