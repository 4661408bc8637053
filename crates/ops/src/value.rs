//! What flows through tubes, and what is known of it before it flows.

use std::fmt;

use pourback_core::{DType, NDArray};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The inputs or outputs of one tank.
pub type Values = smallvec::SmallVec<[Value; 2]>;

/// An array, or a list of values.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Value {
    Array(NDArray),
    List(Vec<Value>),
}

impl Value {
    /// The array that this value is.
    pub fn array(&self) -> Result<&NDArray> {
        if let Self::Array(array) = self { Ok(array) } else { Err(Error::NotAnArray) }
    }

    /// The array that this value is.
    pub fn into_array(self) -> Result<NDArray> {
        if let Self::Array(array) = self { Ok(array) } else { Err(Error::NotAnArray) }
    }

    /// Appends every array in the value, depth first.
    pub(crate) fn flatten(&self, arrays: &mut Vec<NDArray>) {
        match self {
            Self::Array(array) => arrays.push(array.clone()),
            Self::List(items) => items.iter().for_each(|item| item.flatten(arrays)),
        }
    }

    /// The inverse of [`flatten`](Self::flatten).
    pub(crate) fn unflatten<'a>(ty: &Type, arrays: &mut impl Iterator<Item = &'a NDArray>) -> Option<Self> {
        match ty {
            Type::Array { .. } => arrays.next().cloned().map(Self::Array),
            Type::List(items) => {
                items.iter().map(|item| Self::unflatten(item, arrays)).collect::<Option<_>>().map(Self::List)
            }
        }
    }
}

impl From<NDArray> for Value {
    fn from(array: NDArray) -> Self {
        Self::Array(array)
    }
}

/// The outputs of a tank that gives only arrays.
pub(crate) fn arrays<const N: usize>(arrays: [NDArray; N]) -> Result<Values> {
    Ok(arrays.into_iter().map(Value::Array).collect())
}

/// The dtype and shape of an array, or the types of a list's items.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Type {
    /// The type of an array.
    Array {
        /// The element type.
        dtype: DType,
        /// The extents, with `None` for those that vary from one pour to the next.
        shape: Vec<Option<usize>>,
    },
    /// The type of a list.
    List(Vec<Type>),
}

impl Type {
    /// An array of rank 1 and any length.
    pub fn vector(dtype: DType) -> Self {
        Self::Array { dtype, shape: vec![None] }
    }

    /// The type that only values of exactly this dtype and shape have.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Array(array) => {
                Self::Array { dtype: array.dtype(), shape: array.shape().iter().copied().map(Some).collect() }
            }
            Value::List(items) => Self::List(items.iter().map(Self::of).collect()),
        }
    }

    /// The dtype and shape of an array type.
    pub fn array(&self) -> Result<(DType, &[Option<usize>])> {
        if let Self::Array { dtype, shape } = self { Ok((*dtype, shape)) } else { Err(Error::NotAnArray) }
    }

    /// The same shape with another dtype.
    pub(crate) fn with_dtype(&self, dtype: DType) -> Result<Self> {
        Ok(Self::Array { dtype, shape: self.array()?.1.to_vec() })
    }

    /// The dtype, if `accepts` it. Otherwise an error that says what `slot` expects.
    pub(crate) fn require(
        &self,
        slot: &str,
        expected: &str,
        accepts: impl Fn(DType) -> bool,
    ) -> Result<DType> {
        match *self {
            Self::Array { dtype, .. } if accepts(dtype) => Ok(dtype),
            _ => Err(Error::slot(slot, expected, self)),
        }
    }

    /// Whether `value` has this type.
    pub fn admits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Array { dtype, shape }, Value::Array(array)) => {
                *dtype == array.dtype()
                    && shape.len() == array.rank()
                    && shape
                        .iter()
                        .zip(array.shape())
                        .all(|(wanted, &found)| wanted.is_none_or(|n| n == found))
            }
            (Self::List(types), Value::List(items)) => {
                types.len() == items.len() && types.iter().zip(items).all(|(ty, item)| ty.admits(item))
            }
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array { dtype, shape } => {
                let extents = shape.iter().map(|extent| extent.map_or("?".into(), |n| n.to_string()));
                write!(f, "{dtype}[{}]", extents.collect::<Vec<_>>().join(", "))
            }
            Self::List(items) => {
                write!(f, "({})", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
