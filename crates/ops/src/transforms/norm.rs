//! Normalisation, on the statistics and the scaling that tables use.

use pourback_core::{Auto, DType, NDArray, Order, try_map};

use crate::fit::{Moments, Scale, Scaling, Statistics};
use crate::{Error, Result, Tube};

/// How a transform scales its numbers. The default leaves them as they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Norm {
    pub(super) scale: Scale,
    /// `None` leaves it to the transform.
    pub(super) per_column: Option<bool>,
}

impl Default for Norm {
    fn default() -> Self {
        Self { scale: Scale::None, per_column: None }
    }
}

impl Norm {
    /// `(x - mean) / std`, with divisor *n*. A `std` of 0 is taken as 1.
    pub fn mean_std() -> Self {
        Self { scale: Scale::Standard, per_column: None }
    }

    /// `(x - min) / (max - min)`, unclipped. If they are equal, `max` is taken as `min + 1`.
    pub fn min_max() -> Self {
        Self { scale: Scale::MinMax, per_column: None }
    }

    /// The same with statistics of its own for each column, which is the default for categories.
    pub fn per_column(self) -> Self {
        Self { per_column: Some(true), ..self }
    }

    /// The same with one set of statistics for all cells, which is the default for numbers and datetimes.
    pub fn overall(self) -> Self {
        Self { per_column: Some(false), ..self }
    }

    pub(super) fn is_per_column(self) -> bool {
        self.per_column == Some(true)
    }

    /// The moments of the finite cells of each column of a matrix, or of all.
    pub(super) fn measure(self, matrix: &NDArray) -> Result<Vec<Moments>> {
        /// About so many cells are measured at a time, while they are in the cache.
        const BLOCK: usize = 1 << 15;
        let (rows, width) = (matrix.shape()[0], matrix.shape()[1]);
        let (groups, step) = (if self.is_per_column() { width } else { 1 }, (BLOCK / width.max(1)).max(256));
        let mut total = vec![Moments::default(); groups];
        if self.scale == Scale::None || matrix.is_empty() {
            return Ok(total);
        }
        let block = |start: usize| {
            let block = matrix.slice_axis(0, start..rows.min(start + step))?.cast(DType::F64)?;
            let mut values = if self.is_per_column() { block.transpose() } else { block }
                .copy(Order::C)?
                .into_vec::<f64>()?;
            values.iter_mut().for_each(|value| *value = if value.is_finite() { *value } else { f64::NAN });
            Ok::<Vec<_>, Error>(values.chunks(values.len() / groups).map(Moments::of).collect())
        };
        try_map(&Auto, (0..rows).step_by(step), block)?
            .into_iter()
            .for_each(|moments| pool(&mut total, moments));
        Ok(total)
    }

    pub(super) fn fit(self, statistics: impl IntoIterator<Item = Statistics>, shape: &[usize]) -> Fitted {
        let spread_out = |own: Statistics| Statistics {
            std: if own.std == 0.0 { 1.0 } else { own.std },
            max: if own.max == own.min { own.min + 1.0 } else { own.max },
            ..own
        };
        let shape = if self.is_per_column() { shape.into() } else { Vec::new() };
        Fitted { scale: self.scale, statistics: statistics.into_iter().map(spread_out).collect(), shape }
    }

    pub(super) fn fit_moments(self, moments: &[Moments]) -> Fitted {
        self.fit(moments.iter().map(Moments::statistics), &[moments.len()])
    }
}

/// Adds the moments of more rows.
pub(super) fn pool(total: &mut Vec<Moments>, more: Vec<Moments>) {
    total.resize(more.len(), Moments::default());
    total.iter_mut().zip(more).for_each(|(total, more)| total.merge(more));
}

pub(super) struct Fitted {
    scale: Scale,
    statistics: Vec<Statistics>,
    shape: Vec<usize>,
}

impl Fitted {
    pub fn wire<'g>(&self, numbers: Tube<'g>) -> Result<Tube<'g>> {
        Ok(Scaling::of_each(&self.statistics, &self.shape, self.scale)?.wire(numbers))
    }

    pub fn named(&self) -> Result<Vec<(String, NDArray)>> {
        let each = |name: &str, of: fn(&Statistics) -> f64| {
            Ok((
                name.into(),
                NDArray::from_shape_vec(self.statistics.iter().map(of).collect(), &self.shape, Order::C)?,
            ))
        };
        match self.scale {
            Scale::Standard => {
                [each("mean", |own| own.mean), each("std", |own| own.std)].into_iter().collect()
            }
            Scale::MinMax => [each("min", |own| own.min), each("max", |own| own.max)].into_iter().collect(),
            _ => Ok(Vec::new()),
        }
    }
}
