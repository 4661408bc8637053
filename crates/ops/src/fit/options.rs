use pourback_core::DType;
use serde::{Deserialize, Serialize};

use super::Kind;

/// How numbers and datetimes are scaled. A spread of zero divides by 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// To mean 0 and standard deviation 1, with divisor *n*.
    #[default]
    Standard,
    /// From 0 at the least value to 1 at the greatest.
    MinMax,
    /// Not at all. A datetime is then seconds since 1970 in UTC.
    None,
}

/// How one column is fitted.
#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The kind, in place of the guess.
    pub kind: Option<Kind>,
    /// The scaling of a number or datetime.
    pub scale: Scale,
    /// The float type of a number, datetime or boolean.
    pub dtype: DType,
    /// Whether categories that differ only in outer white space, Unicode composition or case stay apart.
    pub exact: bool,
    /// How many of the commonest categories get an id of their own.
    pub max_categories: usize,
}

impl Options {
    /// The default of [`max_categories`](Self::max_categories).
    pub const MAX_CATEGORIES: usize = 100_000;

    /// The most distinct values that are counted. A column with more is carried.
    pub fn distinct_limit(&self) -> usize {
        self.max_categories.max(Self::MAX_CATEGORIES).saturating_mul(4)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            kind: None,
            scale: Scale::Standard,
            dtype: DType::F32,
            exact: false,
            max_categories: Self::MAX_CATEGORIES,
        }
    }
}
