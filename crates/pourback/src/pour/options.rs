use std::convert::Infallible;
use std::str::FromStr;

use pourback_core::DType;
use pourback_ops::fit::{Kind, Options, Scale};
use pourback_ops::spelling::{DateOrder, DecimalMark};

use crate::{Error, Result};

/// How a table is poured. What is `None` or empty is guessed.
#[derive(Debug, Clone)]
pub struct PourOptions {
    /// The float type of `numbers.npy`. The round trip is exact with each; only the residual grows.
    pub dtype: DType,
    /// How numbers and datetimes are scaled.
    pub scale: Scale,
    /// The kinds of some columns.
    pub kinds: Vec<(ColumnRef, Kind)>,
    /// Columns whose categories are not merged by white space, Unicode composition or case.
    pub exact: Vec<ColumnRef>,
    /// How many of a column's commonest categories get an id of their own.
    pub max_categories: usize,
    /// The ASCII character between fields.
    pub delimiter: Option<u8>,
    /// Where the names of the columns are.
    pub header: Option<Header>,
    /// Whether totals, remarks and blank lines are looked for at the end of the file, and set aside.
    pub footer: bool,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
    /// Whether a poured folder that is in the way is replaced.
    pub force: bool,
    /// About how much of the file is worked on at a time. The default suits the number of columns.
    pub block_bytes: Option<usize>,
}

impl Default for PourOptions {
    fn default() -> Self {
        let Options { dtype, scale, max_categories, .. } = Options::default();
        Self {
            dtype,
            scale,
            kinds: Vec::new(),
            exact: Vec::new(),
            max_categories,
            delimiter: None,
            header: None,
            footer: true,
            decimal: None,
            date_order: None,
            force: false,
            block_bytes: None,
        }
    }
}

impl PourOptions {
    pub(super) fn check(&self) -> Result<()> {
        if !self.dtype.is_float() {
            return Err(Error::usage(format!("the dtype must be a float type, not {}", self.dtype)));
        }
        if self.delimiter.is_some_and(|byte| !byte.is_ascii() || b"\"\r\n".contains(&byte)) {
            return Err(Error::usage(
                "the delimiter must be an ASCII character other than a quote or a line end",
            ));
        }
        Ok(())
    }

    /// The options of each column.
    pub(super) fn for_columns(&self, names: &[String]) -> Result<Vec<Options>> {
        let common = Options {
            dtype: self.dtype,
            scale: self.scale,
            max_categories: self.max_categories,
            ..Options::default()
        };
        let mut columns = vec![common; names.len()];
        for (column, kind) in &self.kinds {
            columns[column.find(names)?].kind = Some(*kind);
        }
        for column in &self.exact {
            columns[column.find(names)?].exact = true;
        }
        Ok(columns)
    }
}

/// Where the names of the columns are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    /// Nowhere: the first line is a record.
    Absent,
    /// On this line, counted from 1. The lines above it are set aside.
    Line(u64),
}

/// A column's name, or `#3` for the third column.
///
/// A name that no column has exactly is also tried without regard to letter case and outer spaces.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnRef(pub String);

impl ColumnRef {
    fn find(&self, names: &[String]) -> Result<usize> {
        let wanted = &self.0;
        if let Some(position) = wanted.strip_prefix('#').and_then(|digits| digits.parse::<usize>().ok()) {
            let index = position.checked_sub(1).filter(|&index| index < names.len());
            return index.ok_or_else(|| {
                Error::usage(format!("there is no column {wanted}: they run from #1 to #{}", names.len()))
            });
        }
        let named = |form: fn(&str) -> String| {
            (0..names.len()).filter(|&index| form(&names[index]) == form(wanted)).collect()
        };
        let exact: Vec<usize> = named(str::to_owned);
        match (if exact.is_empty() { named(|name| name.trim().to_lowercase()) } else { exact })[..] {
            [index] => Ok(index),
            [] => Err(Error::usage(format!("there is no column {wanted:?}"))),
            [first, second, ..] => Err(Error::usage(format!(
                "the name {wanted:?} is ambiguous: choose by position, as #{} or #{}",
                first + 1,
                second + 1
            ))),
        }
    }
}

impl FromStr for ColumnRef {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.into()))
    }
}
