//! What a poured folder holds, in figures.

use pourback_ops::fit::Kind;
use serde::Serialize;

use crate::corpus::columns::TextColumn;
use crate::mapping::Mapping;
use crate::residual::Manifest;
use crate::{Fit, Tensor};

/// A description of a poured folder. As JSON, it is what `pourback inspect --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The number of records.
    pub rows: u64,
    /// The size of the file that was poured, or of its content if it was compressed.
    pub source_bytes: u64,
    /// The size of `residual.bin`.
    pub residual_bytes: u64,
    /// How many rows are for training, validation and testing, if they were split.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<[u64; 3]>,
    /// The columns, in source order.
    pub columns: Vec<ColumnReport>,
}

/// One column of a [`Report`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnReport {
    /// The name, as written.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Why it has that kind, or is carried.
    pub reason: String,
    /// How many cells have no usable value.
    pub missing: u64,
    /// How many cells are categories without an id of their own.
    pub unseen: u64,
    /// Where its values are, unless it is carried.
    pub tensor: Option<Tensor>,
    /// Its first position there.
    pub index: Option<usize>,
    /// How many positions it has there.
    pub width: usize,
    /// For text that is tokenized, the name of the tensor that has its ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<String>,
    /// How many values a category has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct: Option<usize>,
    /// The size of an embedding for a category.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cardinality: Option<usize>,
    /// The name of each class of a target.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// The counts in a sample of the rows: of equal bins, or of the first categories and then all others.
    #[serde(skip)]
    pub histogram: Vec<u32>,
    /// For rows that were poured with another table's fit, the share that would have to change bins to look like those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<f64>,
}

impl ColumnReport {
    /// Where its values are, such as `numbers[2]`, `numbers[3:9]` or `residual`.
    pub fn place(&self) -> String {
        match (self.tensor.zip(self.index), self.width) {
            (None, _) => self.tokens.clone().unwrap_or_else(|| "residual".into()),
            (Some((tensor, index)), 1) => format!("{}[{index}]", tensor.name()),
            (Some((tensor, index)), width) => format!("{}[{index}:{}]", tensor.name(), index + width),
        }
    }
}

impl Report {
    pub(crate) fn new(fit: &Fit, mapping: &Mapping, manifest: &Manifest, residual_bytes: u64) -> Self {
        let served = manifest.description.served.as_ref();
        let column = |(index, (&missing, &unseen)): (usize, (&u64, &u64))| {
            let (column, places) = (mapping.columns.get(index)?, &mapping.placement.taps[index]);
            let fitted = mapping.fitted[index]
                .and_then(|place| fit.profiles.get(place))
                .filter(|fitted| !fitted.counts.is_empty());
            let own = served.and_then(|served| served.profiles.get(index));
            Some(ColumnReport {
                name: column.name.clone(),
                kind: column.kind,
                reason: column.reason.clone(),
                missing,
                unseen,
                tensor: places.first().map(|place| place.tensor),
                index: places.first().map(|place| place.start),
                width: places
                    .iter()
                    .filter(|place| place.tensor != Tensor::Missing)
                    .map(|place| place.len())
                    .sum(),
                tokens: mapping.text_columns().iter().find(|text| text.index == index).map(TextColumn::name),
                distinct: column.distinct,
                cardinality: column.cardinality,
                classes: column.classes.clone(),
                histogram: own.or(fitted).map_or(Vec::new(), |profile| profile.counts.clone()),
                drift: own
                    .zip(fitted)
                    .filter(|_| manifest.rows > 0)
                    .map(|(own, fitted)| own.drift_from(fitted)),
            })
        };
        let columns = manifest.missing.iter().zip(&manifest.unseen).enumerate().filter_map(column).collect();
        Self {
            rows: manifest.rows,
            source_bytes: manifest.source_bytes,
            residual_bytes,
            split: manifest.description.split,
            columns,
        }
    }
}
