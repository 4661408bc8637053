//! What fitting gives.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::pouring::Shortcuts;
use crate::spelling::{DateOrder, DecimalMark};
use crate::tanks::CatToIndex;
use crate::{AnyTank, Graph};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Quantities.
    Number,
    /// Values from a set.
    Category,
    /// Dates, with or without a time.
    Datetime,
    /// Yes or no.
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
    /// Why it has that kind, or is carried, in a few words.
    #[serde(default)]
    pub reason: String,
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
    /// The name of each class of a target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// From a vector of cells to the taps that [`Form`] lists.
    pub graph: Graph,
    #[serde(skip)]
    pub(super) shortcuts: Shortcuts,
}

/// What a column's graph gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Nothing, so the residual holds the column.
    Carried,
    /// The vectors `numbers` and `missing`, and perhaps matrices such as `numbers/calendar`.
    Numbers,
    /// The matrices `numbers` and `missing`, with a column for each category.
    OneHots,
    /// The vector `categories`.
    Ids,
    /// The vector `target` of `f32`.
    Regression,
    /// The vector `target` of `i64`.
    Classes,
}

impl Column {
    // Stored fits are told apart by these words, so they never change.
    pub(super) const UNWANTED: &str = "not to be a feature";
    pub(super) const EMPTY: &str = "no values";
    const UNKNOWN: &str = "not in the fit";

    /// Whether it is text that is carried only for want of a tokenizer.
    pub fn is_prose(&self) -> bool {
        self.kind == Kind::Text && ![Self::UNWANTED, Self::EMPTY, Self::UNKNOWN].contains(&&*self.reason)
    }

    pub(super) fn new(kind: Kind, reason: &str, graph: Graph) -> Self {
        let (name, classes, shortcuts) = Default::default();
        Self {
            name,
            kind,
            reason: reason.into(),
            statistics: None,
            range: None,
            distinct: None,
            cardinality: None,
            classes,
            graph,
            shortcuts,
        }
    }

    /// A column that a fit does not know, and that is carried as text.
    pub fn extra(name: &str) -> crate::Result<Self> {
        Ok(Self::new(Kind::Text, Self::UNKNOWN, super::graphs::carried()?).named(name))
    }

    /// The same under another name.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(super) fn measured(self, statistics: Statistics, range: [f64; 2]) -> Self {
        Self { statistics: Some(statistics), range: Some(range), ..self }
    }

    /// What its graph gives.
    pub fn form(&self) -> Form {
        match self.graph.taps().next() {
            None => Form::Carried,
            Some(("categories", _)) => Form::Ids,
            Some(("target", _)) if matches!(self.kind, Kind::Number | Kind::Datetime) => Form::Regression,
            Some(("target", _)) => Form::Classes,
            Some(_) if self.kind == Kind::Category => Form::OneHots,
            Some(_) => Form::Numbers,
        }
    }

    /// The tank that looks its cells up, if they are words.
    pub fn lookup(&self) -> Option<&CatToIndex> {
        if let Some((_, AnyTank::CatToIndex(lookup))) = self.graph.nodes().next() {
            Some(lookup)
        } else {
            None
        }
    }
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
    /// What a person should know.
    pub remarks: Vec<Remark>,
}

impl From<Column> for Fitted {
    fn from(column: Column) -> Self {
        Self { column, remarks: Vec::new() }
    }
}

/// A choice made in fitting, or an oddity found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remark {
    /// No cell has a value.
    Empty,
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
    /// Some dates show this order, which is not the fit's, and others read both ways.
    OtherOrder(DateOrder),
    /// Each group of spellings became one category.
    Merged(Vec<Vec<String>>),
    /// Each group looks alike, as `mS` and `MS` or `web` and `web.` do, and stayed apart.
    KeptApart(Vec<Vec<String>>),
    /// There are more distinct values than this, so the column is carried.
    TooManyValues(usize),
}
