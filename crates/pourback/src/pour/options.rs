use std::str::FromStr;
use std::sync::Arc;

use pourback_core::DType;
use pourback_io::text::Encoding;
use pourback_ops::fit::{Kind, Options, Purpose, Scale};
use pourback_ops::spelling::{DateOrder, DecimalMark, MissingWords};
use serde::{Deserialize, Serialize};

use super::Split;
use super::matching::folded;
use crate::{Error, Fit, Progress, Result};

/// How a table is poured. What is `None` or empty is guessed.
#[derive(Debug, Clone)]
pub struct PourOptions {
    /// The fit to use. The options down to [`na_values`](Self::na_values) then come from that.
    pub fit: Option<Arc<Fit>>,
    /// The columns to predict. Several must all be numbers.
    pub targets: Vec<ColumnRef>,
    /// Columns to keep out of the features.
    pub carry: Vec<ColumnRef>,
    /// The only columns to use as features, if any is named.
    pub features: Vec<ColumnRef>,
    /// The float type of `numbers.npy`. The round trip is exact with each; only the residual grows.
    pub dtype: DType,
    /// How numbers and datetimes are scaled, if they are features.
    pub scale: Scale,
    /// The scales of some columns.
    pub scales: Vec<(ColumnRef, Scale)>,
    /// Whether a missing number is NaN, and not 0.
    pub nan: bool,
    /// Whether a category of up to 100 values is a number for each.
    pub one_hot: bool,
    /// Whether a datetime also gives the sine and cosine of its time of day, weekday and day of the year.
    pub calendar: bool,
    /// Whether the numbers are made uncorrelated, each with variance 1.
    pub whiten: bool,
    /// How many of a column's commonest categories get an id of their own.
    pub max_categories: usize,
    /// The same for some columns.
    pub most_categories: Vec<(ColumnRef, usize)>,
    /// How often a category must come to get an id of its own.
    pub min_frequency: u64,
    /// How the rows are divided for training.
    pub split: Option<Split>,
    /// The kinds of some columns.
    pub kinds: Vec<(ColumnRef, Kind)>,
    /// Columns whose categories are not merged by white space, Unicode composition or case.
    pub exact: Vec<ColumnRef>,
    /// Further words for a missing value.
    pub na_values: MissingWords,
    /// The tokenizer for columns of prose, which are otherwise carried. A fit that was made with one needs the same.
    pub tokenizer: Option<pourback_text::Encoder>,
    /// The encoding of a text.
    pub encoding: Encoding,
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
    /// Whether a cell that does not fit its column's kind is an error.
    pub strict: bool,
    /// Whether a poured folder that is in the way is replaced.
    pub force: bool,
    /// About how much of a text is worked on at a time. The default suits the number of columns.
    pub block_bytes: Option<usize>,
    /// Who hears how far it has come.
    pub progress: Progress,
}

impl Default for PourOptions {
    fn default() -> Self {
        let Options { dtype, scale, max_categories, min_frequency, nan, one_hot, calendar, na, .. } =
            Options::default();
        Self {
            fit: None,
            targets: Vec::new(),
            carry: Vec::new(),
            features: Vec::new(),
            dtype,
            scale,
            scales: Vec::new(),
            nan,
            one_hot,
            calendar,
            whiten: false,
            max_categories,
            most_categories: Vec::new(),
            min_frequency,
            split: None,
            kinds: Vec::new(),
            exact: Vec::new(),
            na_values: na,
            tokenizer: None,
            encoding: Encoding::default(),
            delimiter: None,
            header: None,
            footer: true,
            decimal: None,
            date_order: None,
            strict: false,
            force: false,
            block_bytes: None,
            progress: Progress::default(),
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
        if self.whiten && self.nan {
            return Err(Error::usage(
                "--whiten mixes the numbers of a row, so with --nan one missing cell would spoil them all",
            ));
        }
        self.split.iter().try_for_each(Split::check)
    }

    /// The options of each column, and the place of each target.
    pub(super) fn for_columns(&self, names: &[String]) -> Result<(Vec<Options>, Vec<usize>)> {
        let Self { dtype, scale, max_categories, min_frequency, nan, one_hot, calendar, .. } = *self;
        let (purpose, na) = (
            if self.features.is_empty() { Purpose::Usual } else { Purpose::Carried },
            self.na_values.clone(),
        );
        let common = Options {
            purpose,
            kind: None,
            is_categorical: false,
            exact: false,
            dtype,
            scale,
            max_categories,
            min_frequency,
            nan,
            one_hot,
            calendar,
            na,
        };
        let (mut columns, mut targets) = (vec![common; names.len()], Vec::new());
        for (purpose, named) in [
            (Purpose::Feature, &self.features),
            (Purpose::Carried, &self.carry),
            (Purpose::Target, &self.targets),
        ] {
            for index in named.iter().map(|column| column.find(names)) {
                let (index, is_target) = (index?, purpose == Purpose::Target);
                if is_target
                    && (targets.contains(&index)
                        || self.carry.iter().any(|column| column.find(names).ok() == Some(index)))
                {
                    return Err(Error::usage(format!(
                        "the target {:?} is named twice, or is also to be carried",
                        names[index]
                    )));
                }
                targets.extend(is_target.then_some(index));
                columns[index].purpose = purpose;
                columns[index].scale = if is_target { Scale::Standard } else { scale };
            }
        }
        for (column, scale) in &self.scales {
            columns[column.find(names)?].scale = *scale;
        }
        for (column, most) in &self.most_categories {
            columns[column.find(names)?].max_categories = *most;
        }
        for (column, kind) in &self.kinds {
            columns[column.find(names)?].kind = Some(*kind);
        }
        for column in &self.exact {
            columns[column.find(names)?].exact = true;
        }
        Ok((columns, targets))
    }
}

/// Where the names of the columns are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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
    pub(super) fn find(&self, names: &[String]) -> Result<usize> {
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
        match (if exact.is_empty() { named(folded) } else { exact })[..] {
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
    type Err = !;

    fn from_str(text: &str) -> Result<Self, !> {
        Ok(Self(text.into()))
    }
}
