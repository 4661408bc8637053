//! What a poured folder holds, in figures.

use pourback_ops::fit::Kind;
use serde::Serialize;

use crate::residual::Manifest;
use crate::{Fit, Tensor};

/// A description of a poured folder. As JSON, it is what `pourback inspect --json` prints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The number of records.
    pub rows: u64,
    /// The size of the file that was poured.
    pub source_bytes: u64,
    /// The size of `residual.bin`.
    pub residual_bytes: u64,
    /// The columns, in source order.
    pub columns: Vec<ColumnReport>,
}

/// One column of a [`Report`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ColumnReport {
    /// The name, as written.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// How many cells have no usable value.
    pub missing: u64,
    /// How many cells are categories without an id of their own.
    pub unseen: u64,
    /// Where its values are, unless it is carried.
    pub tensor: Option<Tensor>,
    /// Its position there.
    pub index: Option<usize>,
    /// How many values a category has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct: Option<usize>,
    /// The size of an embedding for a category.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cardinality: Option<usize>,
}

impl Report {
    pub(crate) fn new(fit: &Fit, manifest: &Manifest, residual_bytes: u64) -> Self {
        let counts = manifest.missing.iter().zip(&manifest.unseen);
        let columns = fit.columns.iter().zip(&fit.placement.taps).zip(counts).map(
            |((column, taps), (&missing, &unseen))| {
                let (tensor, index) = taps.first().copied().unzip();
                let (name, distinct, cardinality) =
                    (column.name.clone(), column.distinct, column.cardinality);
                ColumnReport {
                    name,
                    kind: column.kind,
                    missing,
                    unseen,
                    tensor,
                    index,
                    distinct,
                    cardinality,
                }
            },
        );
        Self {
            rows: manifest.rows,
            source_bytes: manifest.source_bytes,
            residual_bytes,
            columns: columns.collect(),
        }
    }
}
