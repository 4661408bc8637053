//! The columns of one file, as a fit sees them.

use pourback_core::DType;
#[cfg(feature = "arrow")]
use pourback_io::arrow::table::Schema;
use pourback_ops::Graph;
use pourback_ops::fit::{Column, Reading};
use pourback_ops::spelling::MissingWords;
use serde::{Deserialize, Serialize};

use crate::corpus::columns::{TextColumn, Tokenized};
use crate::fit::CsvStyle;
use crate::placement::Placement;
use crate::profile::Profile;
use crate::residual::damaged;
use crate::{Fit, Result, TableFormat, Tensor};

/// What a folder says about its source, beyond what its fit does. The default is a CSV file that was fitted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Description {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typed: Option<Typed>,
    /// Those of its first block, each with the place of its column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dictionaries: Vec<(usize, String)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served: Option<Served>,
    /// The columns that have cells which do not fit their kind.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub misfits: Vec<usize>,
    /// How many rows there are for training, validation and testing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<[u64; 3]>,
    /// Of the list of each of those that has a file.
    #[serde(skip_serializing_if = "has_none")]
    pub split_checksums: [Option<u64>; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokenized: Option<Tokenized>,
}

fn has_none(checksums: &[Option<u64>]) -> bool {
    checksums.iter().all(Option::is_none)
}

/// A source whose columns have types.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Typed {
    pub format: TableFormat,
    pub schema: String,
    /// Of each column's values, unless it has none to offer.
    pub dtypes: Vec<Option<DType>>,
    /// What the caller said of a table in memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<serde_json::Value>,
}

#[cfg(feature = "arrow")]
impl Typed {
    pub fn schema(&self) -> Result<Schema> {
        Ok(Schema::from_text(&self.schema)?)
    }

    /// The same for a fit, which must hold no value of a carried column.
    pub fn for_fit(self, columns: &[Column]) -> Result<Self> {
        let is_carried = |index: usize| columns[index].form() == pourback_ops::fit::Form::Carried;
        Ok(Self { schema: self.schema()?.without_metadata_of(is_carried).to_text()?, ..self })
    }
}

/// What kind of table a fit or a folder was made from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Origin<'a> {
    /// A CSV file.
    Text,
    /// One whose columns have types, with the `origin` that it was given as a [`TableSource`](crate::TableSource).
    Typed(Option<&'a serde_json::Value>),
}

impl<'a> Origin<'a> {
    pub(crate) fn of(typed: Option<&'a Typed>) -> Self {
        typed.map_or(Self::Text, |typed| Self::Typed(typed.origin.as_ref()))
    }
}

/// A source that was poured with the fit of another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Served {
    pub csv: CsvStyle,
    pub columns: Vec<ServedColumn>,
    pub profiles: Vec<Profile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ServedColumn {
    pub name: String,
    /// Its place in the fit, if it has one.
    pub fitted: Option<usize>,
    /// The code of its [`Reading`].
    pub reading: u64,
}

/// How each column of a file is poured, and where to.
#[derive(Debug, Clone)]
pub(crate) struct Mapping {
    /// In the file's order, and under its names.
    pub columns: Vec<Column>,
    /// The place of each in the fit.
    pub fitted: Vec<Option<usize>>,
    pub dtypes: Vec<DType>,
    pub placement: Placement,
    pub na: MissingWords,
    pub whiten: Option<Graph>,
    pub tokenized: Option<Tokenized>,
}

impl Mapping {
    pub fn new(fit: &Fit, served: Option<&[ServedColumn]>, typed: Option<&Typed>) -> Result<Self> {
        let (mut columns, mut placement) = (Vec::new(), fit.placement.clone());
        let fitted: Vec<_> = match served {
            Some(served) => served.iter().map(|column| column.fitted).collect(),
            None => (0..fit.columns.len()).map(Some).collect(),
        };
        for ServedColumn { name, fitted, reading } in served.into_iter().flatten() {
            let known = |place: usize| {
                fit.columns
                    .get(place)
                    .zip(Reading::from_code(*reading))
                    .ok_or_else(|| damaged("a column is not in the fit"))
            };
            columns.push(match fitted.map(known).transpose()? {
                Some((column, reading)) => column.respelled(reading)?.named(name),
                None => Column::extra(name)?,
            });
        }
        if served.is_none() {
            columns.clone_from(&fit.columns);
        } else {
            placement.taps = fitted
                .iter()
                .map(|place| place.map_or(Vec::new(), |place| fit.placement.taps[place].clone()))
                .collect();
            placement.widths[Tensor::Target as usize] =
                placement.taps.iter().flatten().filter(|place| place.tensor == Tensor::Target).count();
        }
        let dtype = |column: usize| typed.and_then(|typed| *typed.dtypes.get(column)?).unwrap_or(DType::Str);
        let dtypes = (0..columns.len()).map(dtype).collect();
        Ok(Self {
            columns,
            fitted,
            dtypes,
            placement,
            na: fit.na_values.clone(),
            whiten: fit.whiten.clone(),
            tokenized: None,
        })
    }

    /// The columns that are tokenized.
    pub fn text_columns(&self) -> &[TextColumn] {
        self.tokenized.as_ref().map_or(&[], |tokenized| &tokenized.columns)
    }
}
