//! `fit.json`: what was learned about a table.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

use pourback_core::DType;
use pourback_io::csv::{Dialect, LineEnd};
use pourback_ops::Graph;
use pourback_ops::fit::{Column, Form, Scale};
use pourback_ops::spelling::MissingWords;
use pourback_ops::tanks::Calendar;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::mapping::{Origin, Typed};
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
    /// The bytes that it was read from or first written as. Folders know their fit by the checksum of those.
    #[serde(skip)]
    json: OnceLock<Vec<u8>>,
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
        #[cfg(feature = "arrow")]
        let typed = typed.map(|typed| typed.for_fit(&columns)).transpose()?;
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
            json: OnceLock::new(),
        })
    }

    /// Reads a `fit.json`, or the one in a poured folder.
    pub fn open(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
        Self::from_json(std::fs::read(&path).at(&path)?).at(&path)
    }

    /// Reads the text of a `fit.json`.
    pub fn from_json(bytes: Vec<u8>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let json = bytes.trim_prefix("\u{feff}".as_bytes());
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
        Ok(Self {
            placement: Placement::new(&fit.columns, fit.dtype, &fit.targets)?,
            json: bytes.into(),
            ..fit
        })
    }

    /// The text of `fit.json`.
    pub fn to_json(&self) -> Result<&[u8]> {
        /// Down to the nodes of each column's graph.
        const LEVELS: usize = 5;
        if let Some(json) = self.json.get() {
            return Ok(json);
        }
        let json = pourback_ops::json::to_string(self, LEVELS).map_err(pourback_ops::Error::from)?;
        Ok(self.json.get_or_init(|| json.into_bytes()))
    }

    /// Writes that text to a file, which appears whole or not at all.
    pub fn save(&self, path: &Path, force: bool) -> Result<()> {
        crate::write_file(path, force, &[], |file| {
            Ok(file.write_all(self.to_json()?).map_err(ErrorKind::Write)?)
        })
    }

    /// The checksum of that text.
    pub fn checksum(&self) -> Result<u64> {
        self.to_json().map(pourback_io::checksum)
    }

    /// What kind of table was fitted.
    pub fn origin(&self) -> Origin<'_> {
        Origin::of(self.typed.as_ref())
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
