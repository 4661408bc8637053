//! `fit.json`: what was learned about a table.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use pourback_core::DType;
use pourback_io::csv::{Dialect, LineEnd};
use pourback_ops::fit::{Column, Scale};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::tensors::Placement;
use crate::{ErrorKind, Result, Tensor};

pub(crate) const FILE_NAME: &str = "fit.json";
const VERSION: u32 = 1;

/// The columns of a table, each with its kind, statistics and graph.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fit {
    version: u32,
    pub(crate) dtype: DType,
    scale: Scale,
    pub(crate) csv: CsvStyle,
    feature_names: FeatureNames,
    pub(crate) columns: Vec<Column>,
    #[serde(skip)]
    pub(crate) placement: Placement,
}

/// How the table's file is usually written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CsvStyle {
    delimiter: Option<char>,
    line_end: String,
    pub header: bool,
}

impl CsvStyle {
    pub fn new(dialect: Dialect, line_end: LineEnd, header: bool) -> Self {
        Self { delimiter: dialect.delimiter.map(char::from), line_end: line_end.as_str().into(), header }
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

#[derive(Debug, Clone, Serialize, Deserialize)]
struct FeatureNames {
    numbers: Vec<String>,
    categories: Vec<String>,
}

impl Fit {
    pub(crate) fn new(columns: Vec<Column>, dtype: DType, scale: Scale, csv: CsvStyle) -> Result<Self> {
        let placement = Placement::new(&columns)?;
        let names = unique_names(&columns);
        let names_in = |wanted: Tensor| {
            let feeding =
                names.iter().zip(&placement.taps).filter(|(_, taps)| taps.iter().any(|tap| tap.0 == wanted));
            feeding.map(|(name, _)| name.clone()).collect()
        };
        let feature_names =
            FeatureNames { numbers: names_in(Tensor::Numbers), categories: names_in(Tensor::Categories) };
        Ok(Self { version: VERSION, dtype, scale, csv, feature_names, columns, placement })
    }

    /// Reads a `fit.json`, or the one in a poured folder.
    pub fn open(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
        Self::from_json(&std::fs::read(&path).at(&path)?).at(&path)
    }

    pub(crate) fn from_json(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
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
        Ok(Self { placement: Placement::new(&fit.columns)?, ..fit })
    }

    pub(crate) fn to_json(&self) -> Result<Vec<u8>> {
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
