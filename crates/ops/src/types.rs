//! What is known of a value before it flows.

use std::fmt;

use pourback_core::DType;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

use crate::{Error, Result, Value};

/// The extent of an axis, or `None` if it varies from one pour to the next.
pub type Extent = Option<usize>;

/// The dtype and shape of an array, or the types of the items of a list or a map.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// The type of a map.
    Map(Vec<(String, Type)>),
    /// The type of an array.
    #[serde(untagged)]
    Array {
        /// The element type.
        dtype: DType,
        /// The extents.
        shape: Vec<Extent>,
    },
    /// The type of a list.
    #[serde(untagged)]
    List(Vec<Type>),
}

impl Type {
    /// An array with these extents.
    pub fn new(dtype: DType, shape: impl IntoIterator<Item = impl Into<Extent>>) -> Self {
        Self::Array { dtype, shape: shape.into_iter().map(Into::into).collect() }
    }

    /// An array of rank 0.
    pub fn scalar(dtype: DType) -> Self {
        Self::Array { dtype, shape: Vec::new() }
    }

    /// An array of rank 1 and any length.
    pub fn vector(dtype: DType) -> Self {
        Self::rows(dtype, [])
    }

    /// An array with any number of rows, each of shape `row`.
    pub fn rows(dtype: DType, row: impl IntoIterator<Item = usize>) -> Self {
        Self::new(dtype, [None].into_iter().chain(row.into_iter().map(Some)))
    }

    /// The type that only values of exactly this dtype and shape have.
    pub fn of(value: &Value) -> Self {
        Self::of_each(value, &|array| Self::new(array.dtype(), array.shape().iter().copied()))
    }

    /// The type of batches like this one: each array may have any number of rows.
    pub fn like(batch: &Value) -> Self {
        Self::of_each(batch, &|array| match array.shape() {
            [] => Self::scalar(array.dtype()),
            [_, row @ ..] => Self::rows(array.dtype(), row.iter().copied()),
        })
    }

    fn of_each(value: &Value, of: &dyn Fn(&pourback_core::NDArray) -> Self) -> Self {
        match value {
            Value::Array(array) => of(array),
            Value::List(items) => Self::List(items.iter().map(|item| Self::of_each(item, of)).collect()),
            Value::Map(entries) => {
                Self::Map(entries.iter().map(|(key, item)| (key.clone(), Self::of_each(item, of))).collect())
            }
        }
    }

    /// The dtype and shape of an array type.
    pub fn array(&self) -> Result<(DType, &[Extent])> {
        if let Self::Array { dtype, shape } = self {
            Ok((*dtype, shape))
        } else {
            Err(Error::wrong_type("an array", self))
        }
    }

    /// The same shape with another dtype.
    pub fn with_dtype(&self, dtype: DType) -> Result<Self> {
        Ok(Self::Array { dtype, shape: self.array()?.1.to_vec() })
    }

    /// The dtype and shape, if `accepts` the dtype. Otherwise an error that says what `slot` expects.
    pub fn require(
        &self,
        slot: &str,
        expected: &str,
        accepts: impl Fn(DType) -> bool,
    ) -> Result<(DType, &[Extent])> {
        self.array()
            .ok()
            .filter(|&(dtype, _)| accepts(dtype))
            .ok_or_else(|| Error::slot(slot, expected, self))
    }

    /// The dtype and shape of an array with `least` axes or more.
    pub(crate) fn require_rank(&self, slot: &str, least: usize) -> Result<(DType, &[Extent])> {
        self.array().ok().filter(|(_, shape)| shape.len() >= least).ok_or_else(|| match least {
            0 => Error::slot(slot, "an array", self),
            _ => Error::slot(slot, format!("an array of rank {least} or more"), self),
        })
    }

    /// The dtype and shape of an array that has `axis`, and the place of that axis.
    pub(crate) fn require_axis(&self, slot: &str, axis: isize) -> Result<(DType, &[Extent], usize)> {
        let (dtype, shape) = self.require_rank(slot, 0)?;
        let place = pourback_core::axis_of(axis, shape.len());
        Ok((dtype, shape, place.map_err(|_| Error::slot(slot, format!("an array with axis {axis}"), self))?))
    }

    /// The types of the items of a list, or of the values of a map. An array has none.
    pub fn items(&self) -> impl Iterator<Item = &Self> {
        let (items, entries) = match self {
            Self::Array { .. } => (&[][..], &[][..]),
            Self::List(items) => (&items[..], &[][..]),
            Self::Map(entries) => (&[][..], &entries[..]),
        };
        items.iter().chain(entries.iter().map(|(_, ty)| ty))
    }

    /// The name and type of each array in a value called `name`: `name/0` in a list, and `name/key` in a map.
    pub fn leaves(&self, name: &str) -> Vec<(String, &Self)> {
        match self {
            Self::Array { .. } => vec![(name.into(), self)],
            Self::List(items) => {
                (0..).zip(items).flat_map(|(at, item)| item.leaves(&format!("{name}/{at}"))).collect()
            }
            Self::Map(entries) => {
                entries.iter().flat_map(|(key, item)| item.leaves(&format!("{name}/{key}"))).collect()
            }
        }
    }

    /// Whether `value` has this type.
    pub fn admits(&self, value: &Value) -> bool {
        self.admits_if(value, &|expected, found| expected == found)
    }

    /// As [`admits`](Self::admits), with another test of dtypes.
    pub(crate) fn admits_if(&self, value: &Value, fits: &impl Fn(DType, DType) -> bool) -> bool {
        match (self, value) {
            (Self::Array { dtype, shape }, Value::Array(array)) => {
                fits(*dtype, array.dtype())
                    && shape.len() == array.rank()
                    && shape
                        .iter()
                        .zip(array.shape())
                        .all(|(extent, &found)| extent.is_none_or(|n| n == found))
                    && !array.is_shapeless()
            }
            (Self::List(types), Value::List(items)) => {
                types.len() == items.len()
                    && types.iter().zip(items).all(|(ty, item)| ty.admits_if(item, fits))
            }
            (Self::Map(types), Value::Map(entries)) => {
                types.len() == entries.len()
                    && types
                        .iter()
                        .zip(entries)
                        .all(|(ty, entry)| ty.0 == entry.0 && ty.1.admits_if(&entry.1, fits))
            }
            _ => false,
        }
    }

    /// Fails unless `value` has this type.
    pub fn check(&self, value: &Value) -> Result<()> {
        if self.admits(value) { Ok(()) } else { Err(self.mismatch(value)) }
    }

    pub(crate) fn mismatch(&self, value: &Value) -> Error {
        match value.leaves().iter().any(pourback_core::NDArray::is_shapeless) {
            true => Error::wrong_type(self, "an array without a shape"),
            false => Error::wrong_type(self, Self::of(value)),
        }
    }

    /// Whether some value has both types.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let items = || {
            self.items().count() == other.items().count()
                && self.items().zip(other.items()).all(|(a, b)| a.overlaps(b))
        };
        match (self, other) {
            (Self::Array { dtype, shape }, Self::Array { dtype: other_dtype, shape: other }) => {
                dtype == other_dtype && crate::extents::agree(shape, other)
            }
            (Self::List(_), Self::List(_)) => items(),
            (Self::Map(ours), Self::Map(theirs)) => {
                items() && ours.iter().zip(theirs).all(|(a, b)| a.0 == b.0)
            }
            _ => false,
        }
    }

    fn from_json(json: Json) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a type, with a dtype and a shape")]
        struct Array {
            dtype: DType,
            shape: Vec<Extent>,
        }
        match json {
            Json::Array(items) => {
                items.into_iter().map(Self::from_json).collect::<Result<_, _>>().map(Self::List)
            }
            Json::Object(fields) if fields.contains_key("map") => {
                Deserialize::deserialize(&fields["map"]).map(Self::Map)
            }
            array => Array::deserialize(array).map(|Array { dtype, shape }| Self::Array { dtype, shape }),
        }
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Json::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = match self {
            Self::Array { dtype, shape } => {
                let extents = shape.iter().map(|extent| extent.map_or("?".into(), |n| n.to_string()));
                return write!(f, "{dtype}[{}]", extents.collect::<Vec<_>>().join(", "));
            }
            Self::List(items) => items.iter().map(Self::to_string).collect(),
            Self::Map(entries) => entries.iter().map(|(key, ty)| format!("{key:?}: {ty}")).collect(),
        };
        write!(f, "({})", items.join(", "))
    }
}
