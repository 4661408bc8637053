//! `fit.json`: what was learned about a table.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use pourback_core::DType;
use pourback_io::csv::{Dialect, LineEnd};
use pourback_ops::Graph;
use pourback_ops::fit::{Column, Form, Scale};
use pourback_ops::spelling::MissingWords;
use pourback_ops::tanks::Calendar;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::mapping::Typed;
use crate::placement::{Place, Placement};
use crate::profile::Profile;
use crate::{ErrorKind, PourOptions, Result, Tensor};

pub(crate) const FILE_NAME: &str = "fit.json";
const VERSION: u32 = 1;

/// The columns of a table, each with its kind, statistics and graph.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fit {
    version: u32,
    dtype: DType,
    scale: Scale,
    pub(crate) csv: CsvStyle,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) typed: Option<Typed>,
    #[serde(default, skip_serializing_if = "MissingWords::is_empty")]
    pub(crate) na_values: MissingWords,
    feature_names: FeatureNames,
    /// The place of each among the columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) targets: Vec<usize>,
    pub(crate) columns: Vec<Column>,
    /// From the numbers that the columns give to those of the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) whiten: Option<Graph>,
    /// The fingerprint of the tokenizer for its prose, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tokenizer: Option<String>,
    /// One for each column.
    #[serde(default, rename = "histograms", serialize_with = "one_to_a_line")]
    pub(crate) profiles: Vec<Profile>,
    #[serde(skip)]
    pub(crate) placement: Placement,
}

fn one_to_a_line<S: serde::Serializer>(profiles: &[Profile], serializer: S) -> Result<S::Ok, S::Error> {
    let lines = profiles.iter().map(serde_json::value::to_raw_value).collect::<Result<Vec<_>, _>>();
    lines.map_err(serde::ser::Error::custom)?.serialize(serializer)
}

/// How the table's file is usually written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CsvStyle {
    delimiter: Option<char>,
    line_end: String,
    pub header: bool,
}

impl CsvStyle {
    pub fn new(dialect: Dialect, line_end: LineEnd, header: bool) -> Self {
        Self { delimiter: dialect.delimiter.map(char::from), line_end: line_end.as_str().into(), header }
    }

    /// The same with a delimiter, if so many columns need one.
    pub fn for_columns(self, columns: usize) -> Self {
        Self { delimiter: self.delimiter.or((columns > 1).then_some(',')), ..self }
    }

    pub fn line_end(&self) -> LineEnd {
        [LineEnd::CrLf, LineEnd::Cr]
            .into_iter()
            .find(|end| end.as_str() == self.line_end)
            .unwrap_or(LineEnd::Lf)
    }

    pub fn dialect(&self) -> Dialect {
        let newline = if self.line_end() == LineEnd::Cr { b'\r' } else { b'\n' };
        Dialect { delimiter: self.delimiter.map(|delimiter| delimiter as u8), newline }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct FeatureNames {
    numbers: Vec<String>,
    categories: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    target: Vec<String>,
}

impl FeatureNames {
    fn new(columns: &[Column], placement: &Placement) -> Result<Self> {
        let stems = unique_names(columns);
        let (mut taken, mut names): (HashSet<_>, _) = (stems.iter().cloned().collect(), Self::default());
        names.target.resize(placement.widths[Tensor::Target as usize], String::new());
        for ((stem, column), places) in stems.iter().zip(columns).zip(&placement.taps) {
            for &Place { tensor, start, width } in places {
                let endings = match (width, column.lookup().filter(|_| column.form() == Form::OneHots)) {
                    (None, _) => Vec::new(),
                    (_, Some(lookup)) => lookup.categories().strings()?.iter().map(str::trim).collect(),
                    _ => Calendar::FEATURES.into(),
                };
                let mut free = |ending: &str| {
                    let numbered = (2..).map(|number| format!("{stem}_{ending}_{number}"));
                    [format!("{stem}_{ending}")]
                        .into_iter()
                        .chain(numbered)
                        .find(|name| taken.insert(name.clone()))
                };
                match tensor {
                    Tensor::Numbers if width.is_some() => {
                        names.numbers.extend(endings.into_iter().filter_map(&mut free));
                    }
                    Tensor::Numbers => names.numbers.push(stem.clone()),
                    Tensor::Categories => names.categories.push(stem.clone()),
                    Tensor::Target => names.target[start].clone_from(stem),
                    Tensor::Missing => {}
                }
            }
        }
        Ok(names)
    }
}

impl Fit {
    pub(crate) fn new(
        columns: Vec<Column>,
        targets: Vec<usize>,
        options: &PourOptions,
        csv: CsvStyle,
        typed: Option<Typed>,
    ) -> Result<Self> {
        let placement = Placement::new(&columns, options.dtype, &targets)?;
        Ok(Self {
            version: VERSION,
            dtype: options.dtype,
            scale: options.scale,
            csv,
            typed,
            na_values: options.na_values.clone(),
            feature_names: FeatureNames::new(&columns, &placement)?,
            targets,
            columns,
            whiten: None,
            tokenizer: None,
            profiles: Vec::new(),
            placement,
        })
    }

    /// Reads a `fit.json`, or the one in a poured folder.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::read(path)?.0)
    }

    /// The same, with the bytes of the file.
    pub(crate) fn read(path: &Path) -> Result<(Self, Vec<u8>)> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
        let json = std::fs::read(&path).at(&path)?;
        Ok((Self::from_json(&json).at(&path)?, json))
    }

    pub(crate) fn from_json(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let parsed = serde_json::from_slice::<Self>(json);
        let version = parsed
            .as_ref()
            .map(|fit| fit.version)
            .or_else(|_| serde_json::from_slice(json).map(|v: Versioned| v.version));
        if let Some(newer) = version.ok().filter(|&version| version > VERSION) {
            return Err(pourback_io::Error::NewerFormat(newer).into());
        }
        let fit = parsed.map_err(|error| ErrorKind::BadFit(error.to_string()))?;
        if fit.csv.delimiter.is_some_and(|delimiter| !delimiter.is_ascii()) {
            return Err(ErrorKind::BadFit("the delimiter is not ASCII".into()).into());
        }
        Ok(Self { placement: Placement::new(&fit.columns, fit.dtype, &fit.targets)?, ..fit })
    }

    /// The text of `fit.json`.
    pub fn to_json(&self) -> Result<Vec<u8>> {
        /// Down to the nodes of each column's graph.
        const LEVELS: usize = 5;
        Ok(pourback_ops::json::to_string(self, LEVELS).map_err(pourback_ops::Error::from)?.into_bytes())
    }

    /// The columns, in source order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// A distinct name for each column of a tensor.
    pub fn feature_names(&self, tensor: Tensor) -> &[String] {
        match tensor {
            Tensor::Numbers | Tensor::Missing => &self.feature_names.numbers,
            Tensor::Categories => &self.feature_names.categories,
            Tensor::Target => &self.feature_names.target,
        }
    }
}

/// The names without outer spaces. An empty or repeated one gets a number that no other name has.
fn unique_names(columns: &[Column]) -> Vec<String> {
    let mut taken: HashSet<String> = columns.iter().map(|column| column.name.trim().into()).collect();
    let mut last_number = HashMap::new();
    let name = |(index, column): (usize, &Column)| {
        let name = column.name.trim();
        let (stem, first) = if name.is_empty() { ("column", index) } else { (name, 0) };
        let number = last_number.entry(name.to_owned()).or_insert(0);
        *number = first.max(*number) + 1;
        if *number == 1 && !name.is_empty() {
            return name.into();
        }
        while !taken.insert(format!("{stem}_{number}")) {
            *number += 1;
        }
        format!("{stem}_{number}")
    };
    columns.iter().enumerate().map(name).collect()
}
