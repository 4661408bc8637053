use pourback_core::NDArray;

use super::norm::Fitted;
use super::{Intake, Norm, Transform, array, matrix};
use crate::error::ensure;
use crate::fit::{Scale, Statistics};
use crate::{Result, Tube, Type, Value};

/// Categories from a given list. The tap `indices` has −1 for any other value, and `one_hots` has a last axis of
/// the categories, normalised.
#[derive(Debug, Clone)]
pub struct Cat {
    intake: Intake,
    categories: NDArray,
    norm: Norm,
    rows: u64,
    width: usize,
    /// For each column, how often each category came.
    counts: Vec<u64>,
}

impl Cat {
    /// A transform for a vector of distinct categories, which does not normalise.
    pub fn new(name: &str, categories: NDArray) -> Self {
        Self {
            intake: Intake::new(name),
            categories,
            norm: Norm::default(),
            rows: 0,
            width: 0,
            counts: Vec::new(),
        }
    }

    /// The same with [`Norm::mean_std`], for each column and category unless it is [overall](Norm::overall).
    pub fn normalised(self, norm: Norm) -> Self {
        Self { norm: Norm { per_column: norm.per_column.or(Some(true)), ..norm }, ..self }
    }

    fn fit(&self) -> Result<Fitted> {
        self.intake.ty()?;
        ensure(
            self.norm.scale != Scale::MinMax,
            "one-hots are from 0 to 1 already, so min_max is not for categories",
        )?;
        let (all, cells) = (self.counts.iter().sum(), self.rows * self.counts.len() as u64);
        let statistics = match self.norm.is_per_column() {
            true => self.counts.iter().map(|&count| Statistics::of_flags(count, self.rows)).collect(),
            false => vec![Statistics::of_flags(all, cells)],
        };
        Ok(self.norm.fit(statistics, &[self.width, self.categories.len()]))
    }
}

impl Transform for Cat {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        let indices =
            self.intake.read(batch, |batch| array(matrix(batch)?.cat_to_index(self.categories.clone())))?;
        let depth = self.categories.len();
        (self.rows, self.width) = (self.rows + indices.shape()[0] as u64, indices.shape()[1]);
        self.counts.resize(self.width * depth, 0);
        for (column, &index) in (0..self.width).cycle().zip(&*indices.values::<i64>()?) {
            if let Ok(index) = usize::try_from(index) {
                self.counts[column * depth + index] += 1;
            }
        }
        Ok(())
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, array: Tube<'_>) -> Result<()> {
        let fitted = self.fit()?;
        let indices = matrix(array)?.cat_to_index(self.categories.clone()).tap("indices");
        fitted.wire(indices.one_hot(self.categories.len()))?.tap("one_hots").ty().map(drop)
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        self.fit()?.named()
    }
}
