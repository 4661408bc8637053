//! What flows through tubes.

use std::fmt;

use pourback_core::{DType, NDArray};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

use crate::{Error, Result, Type};

/// The inputs or outputs of one tank.
pub type Values = smallvec::SmallVec<Value, 2>;

/// An array, a list of values, or a map from names to values.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Value {
    /// The order of the entries is part of its type.
    Map(Vec<(String, Value)>),
    #[serde(untagged)]
    Array(NDArray),
    #[serde(untagged)]
    List(Vec<Value>),
}

impl Value {
    /// A list of the items.
    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// A map of the entries, in their order.
    pub fn map(entries: impl IntoIterator<Item = (impl Into<String>, impl Into<Self>)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// The array that this value is.
    pub fn array(&self) -> Result<&NDArray> {
        if let Self::Array(array) = self {
            Ok(array)
        } else {
            Err(Error::wrong_type("an array", Type::of(self)))
        }
    }

    /// The array that this value is.
    pub fn into_array(self) -> Result<NDArray> {
        if let Self::Array(array) = self { Ok(array) } else { self.array().cloned() }
    }

    /// The items of a list, or the values of a map. An array has none.
    pub fn items(&self) -> impl Iterator<Item = &Self> {
        let (items, entries) = match self {
            Self::Array(_) => (&[][..], &[][..]),
            Self::List(items) => (&items[..], &[][..]),
            Self::Map(entries) => (&[][..], &entries[..]),
        };
        items.iter().chain(entries.iter().map(|(_, value)| value))
    }

    /// Every array in the value, depth first. [`Type::leaves`] names them.
    pub fn leaves(&self) -> Vec<NDArray> {
        fn collect(value: &Value, arrays: &mut Vec<NDArray>) {
            match value {
                Value::Array(array) => arrays.push(array.clone()),
                _ => value.items().for_each(|item| collect(item, arrays)),
            }
        }
        let mut arrays = Vec::new();
        collect(self, &mut arrays);
        arrays
    }

    /// The inverse of [`leaves`](Self::leaves), if there are enough of them. Their types are not checked.
    pub fn from_leaves(ty: &Type, arrays: &mut impl Iterator<Item = NDArray>) -> Option<Self> {
        if let Type::Array { .. } = ty {
            return arrays.next().map(Self::Array);
        }
        Some(Self::from_items(
            ty,
            ty.items().map(|item| Self::from_leaves(item, arrays)).collect::<Option<_>>()?,
        ))
    }

    /// The inverse of [`items`](Self::items), for a type that is a list or a map.
    pub(crate) fn from_items(ty: &Type, items: Vec<Self>) -> Self {
        match ty {
            Type::Map(entries) => Self::map(entries.iter().map(|(key, _)| key).zip(items)),
            _ => Self::List(items),
        }
    }

    fn from_json(json: Json) -> serde_json::Result<Self> {
        Ok(match json {
            Json::Array(items) => {
                Self::List(items.into_iter().map(Self::from_json).collect::<Result<_, _>>()?)
            }
            Json::Object(fields) if fields.contains_key("map") => {
                Self::Map(Deserialize::deserialize(&fields["map"])?)
            }
            Json::Bool(flag) => NDArray::scalar(flag).into(),
            Json::Number(number) if number.is_f64() => NDArray::scalar(f64::deserialize(number)?).into(),
            Json::Number(number) => NDArray::scalar(i64::deserialize(number)?).into(),
            array => NDArray::deserialize(array)?.into(),
        })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Json::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl From<NDArray> for Value {
    fn from(array: NDArray) -> Self {
        Self::Array(array)
    }
}

impl From<&NDArray> for Value {
    fn from(array: &NDArray) -> Self {
        Self::Array(array.clone())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = match self {
            Self::Array(array) => return array.fmt(f),
            Self::List(items) => items.iter().map(Self::to_string).collect(),
            Self::Map(entries) => entries.iter().map(|(key, value)| format!("{key:?}: {value}")).collect(),
        };
        write!(f, "({})", items.join(", "))
    }
}

/// The outputs of a tank that gives only arrays.
pub(crate) fn arrays<const N: usize>(arrays: [NDArray; N]) -> Result<Values> {
    Ok(arrays.into_iter().map(Value::Array).collect())
}

/// The output of a tank that has one tube.
pub(crate) fn only(value: Value) -> Result<Values> {
    Ok(std::iter::once(value).collect())
}

/// The bytes that an array's elements take, with the text of strings.
pub(crate) fn byte_len(array: &NDArray) -> usize {
    let text =
        if array.dtype() == DType::Str { array.strings().map_or(0, |strings| strings.byte_len()) } else { 0 };
    array.len() * array.dtype().width() + text
}
