//! What fitting gives.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Reading;
use crate::Graph;
use crate::spelling::{DateOrder, DecimalMark};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Quantities. Its graph has the taps `numbers` and `missing`.
    Number,
    /// Values from a set. Its graph has the tap `categories`.
    Category,
    /// Dates, with or without a time. Taps as for a number.
    Datetime,
    /// Yes or no. Taps as for a number.
    Boolean,
    /// Prose. It is *carried*: its graph has no taps, so the residual holds it.
    Text,
    /// Codes that nearly all differ. Carried, as text is.
    Identifier,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Number, Self::Category, Self::Datetime, Self::Boolean, Self::Text, Self::Identifier];

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        ["number", "category", "datetime", "boolean", "text", "identifier"][self as usize]
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A fitted column.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    /// Its name, as written.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Of a number or a boolean, or of a datetime in seconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics>,
    /// The least and the greatest value after scaling, before they are narrowed to the tensor's type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// How many values a category has, after merging.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distinct: Option<usize>,
    /// The size of an embedding for a category: one more than its greatest id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cardinality: Option<usize>,
    /// From a vector of cells to the taps that [`Kind`] lists.
    pub graph: Graph,
}

/// A summary of the finite values of a column.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Statistics {
    pub count: u64,
    pub mean: f64,
    /// With divisor *n*.
    pub std: f64,
    pub min: f64,
    pub max: f64,
}

impl Statistics {
    /// Of `count` values, of which so many are `ones` and the rest are zeros.
    pub(crate) fn of_flags(ones: u64, count: u64) -> Self {
        let (mean, min, max) =
            (ones as f64 / count.max(1) as f64, f64::from(ones == count && ones > 0), f64::from(ones > 0));
        Self { count, mean, std: (mean * (1.0 - mean)).sqrt(), min, max }
    }
}

/// A fitted column, and what was learned about the cells that it was fitted on.
#[derive(Debug, Clone)]
pub struct Fitted {
    /// The fit itself.
    pub column: Column,
    /// How the graph reads cells.
    pub reading: Reading,
    /// The cells that the tensors do not show as they are.
    pub counts: Counts,
    /// What a person should know.
    pub remarks: Vec<Remark>,
}

/// Numbers of cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    /// Cells without a usable value, including the next two.
    pub missing: u64,
    /// Infinite numbers.
    pub infinite: u64,
    /// Cells that do not fit the column's kind.
    pub unreadable: u64,
    /// Categories too rare for an id of their own.
    pub unseen: u64,
}

/// A choice made in fitting, or an oddity found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remark {
    /// No cell has a value.
    Empty,
    /// One of the cells that do not fit the column's kind.
    Unreadable(String),
    /// Most cells fit another kind, but too many do not.
    Mostly {
        /// That kind.
        kind: Kind,
        /// How many cells do not fit it.
        others: u64,
    },
    /// Every number with a separator reads both ways, so this mark was assumed.
    AssumedMark(DecimalMark),
    /// Every date reads both ways, so this order was assumed.
    AssumedOrder(DateOrder),
    /// Each group of spellings became one category.
    Merged(Vec<Vec<String>>),
    /// Each group looks alike, as `mS` and `MS` or `web` and `web.` do, and stayed apart.
    KeptApart(Vec<Vec<String>>),
    /// There are more distinct values than this, so the column is carried.
    TooManyValues(usize),
}
