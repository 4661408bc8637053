use pourback_core::DType;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::spelling::MissingWords;

/// How numbers and datetimes are scaled. A spread of zero divides by 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// To mean 0 and standard deviation 1, with divisor *n*.
    #[default]
    Standard,
    /// From 0 at the least value to 1 at the greatest.
    MinMax,
    /// To a median of 0 and a distance of 1 between the quartiles.
    Robust,
    /// To the rank, from 0 to 1.
    Quantile,
    /// By `sign(x) ln(1 + |x|)`, and then as [`Standard`](Self::Standard).
    Log,
    /// Not at all. A datetime is then seconds since 1970 in UTC.
    None,
}

/// What a column is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// It is a feature, unless its kind is one that is carried.
    #[default]
    Usual,
    /// It is a feature even if its values nearly all differ.
    Feature,
    /// It is to be predicted.
    Target,
    /// It goes into the residual.
    Carried,
}

/// How one column is fitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// What it is for.
    pub purpose: Purpose,
    /// The kind, in place of the guess.
    pub kind: Option<Kind>,
    /// Whether that comes from a type for categories that the column has, and not from a person.
    pub is_categorical: bool,
    /// The scaling of a number or datetime.
    pub scale: Scale,
    /// The float type of a number, datetime or boolean.
    pub dtype: DType,
    /// Whether categories that differ only in outer white space, Unicode composition or case stay apart.
    pub exact: bool,
    /// How many of the commonest categories get an id of their own.
    pub max_categories: usize,
    /// How often a category must come to get one.
    pub min_frequency: u64,
    /// Whether a missing number is NaN, and not 0.
    pub nan: bool,
    /// Whether a category of up to 100 values is a number for each.
    pub one_hot: bool,
    /// Whether a datetime also gives the features of a [`Calendar`](crate::tanks::Calendar).
    pub calendar: bool,
    /// Further words for a missing value.
    pub na: MissingWords,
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
            is_categorical: false,
            scale: Scale::Standard,
            dtype: DType::F32,
            exact: false,
            max_categories: Self::MAX_CATEGORIES,
            purpose: Purpose::Usual,
            min_frequency: 1,
            nan: false,
            one_hot: false,
            calendar: false,
            na: MissingWords::default(),
        }
    }
}
