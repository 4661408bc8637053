//! A block of one column of a table whose columns have types.

use std::borrow::Cow;

use pourback_core::{DType, NDArray, Order};

use crate::{Error, Result};

/// A vector, and whatever else it takes to make a column of Parquet or Arrow from it.
#[derive(Debug, Clone)]
pub struct Series {
    /// The values, with zeros or empty strings for nulls.
    pub values: NDArray,
    /// The rest.
    pub extras: Extras,
}

impl Series {
    /// Which rows are null, if any is.
    pub fn nulls(&self) -> Result<Option<Cow<'_, [bool]>>> {
        Ok(self.extras.nulls.as_ref().map(NDArray::values).transpose()?)
    }
}

/// What a [`Series`] has besides its values.
#[derive(Debug, Clone, Default)]
pub struct Extras {
    /// A bool for each row, if any is null.
    pub nulls: Option<NDArray>,
    /// The bytes of the whole column, if its type is one that the values do not give back.
    pub whole: Option<NDArray>,
    /// Which rows of `whole` are meant, if not all.
    pub picks: Option<Vec<usize>>,
}

impl Extras {
    /// Two arrays, to store.
    pub fn into_arrays(self) -> Result<[NDArray; 2]> {
        let nothing = NDArray::zeros(DType::Bool, &[0], Order::C)?;
        Ok([self.nulls, self.whole].map(|array| array.unwrap_or_else(|| nothing.clone())))
    }

    /// The inverse of [`into_arrays`](Self::into_arrays), for the given rows or all.
    pub fn from_arrays(arrays: &[NDArray], rows: Option<&[usize]>) -> Result<Self> {
        let [nulls, whole] = arrays else { return Err(Error::Damaged("a column has no nulls")) };
        let nulls = (!nulls.is_empty())
            .then(|| rows.map_or(Ok(nulls.clone()), |rows| nulls.take_rows(rows)))
            .transpose()?;
        let whole = (!whole.is_empty()).then(|| whole.clone());
        Ok(Self { nulls, picks: rows.filter(|_| whole.is_some()).map(Vec::from), whole })
    }
}
