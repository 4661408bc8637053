//! A random sample of the rows of the tensors, of bounded size: those whose hashes are the least.

use std::sync::atomic::{AtomicU64, Ordering};

use pourback_core::NDArray;
use pourback_ops::fit::Column;

use super::split::{TRAIN, row_hash};
use crate::mapping::Mapping;
use crate::placement::{Placement, Taps};
use crate::profile::{self, Profile};
use crate::tensors::{Matrices, take_rows};
use crate::{Result, Tensor};

pub(super) struct Draw {
    size: usize,
    /// No row with a greater hash can still be drawn. It only spares work, so the sample never depends on timing.
    bound: AtomicU64,
}

/// Rows that may be in the sample.
pub(super) struct Drawn {
    /// For each, its hash and whether it is for training.
    rows: Vec<(u64, bool)>,
    matrices: Matrices,
}

pub(super) struct Sample {
    taps: Taps,
    is_training: Vec<bool>,
}

impl Draw {
    pub fn new(placement: &Placement) -> Self {
        const MOST_CELLS: usize = 1 << 20;
        // It takes more rows to see a leak than a shape.
        let wanted = if placement.widths[Tensor::Target as usize] > 0 { 1 << 14 } else { 1 << 11 };
        Self {
            size: (MOST_CELLS / placement.widths.iter().sum::<usize>().max(1)).clamp(100, wanted),
            bound: u64::MAX.into(),
        }
    }

    pub fn from(&self, block: u64, matrices: &Matrices, rows: usize, parts: Option<&[u8]>) -> Result<Drawn> {
        let bound = self.bound.load(Ordering::Relaxed);
        let mut picks: Vec<_> = (0..rows)
            .map(|row| (row_hash(block, row as u64), row))
            .filter(|&(hash, _)| hash <= bound)
            .collect();
        keep_least(&mut picks, self.size);
        let (rows, picks): (_, Vec<_>) = picks
            .into_iter()
            .map(|(hash, row)| ((hash, parts.is_none_or(|parts| parts[row] == TRAIN)), row))
            .unzip();
        Ok(Drawn { rows, matrices: take_rows(matrices, &picks)? })
    }

    pub fn add(&self, all: &mut Vec<Drawn>, later: Drawn) -> Result<()> {
        all.extend((!later.rows.is_empty()).then_some(later));
        if all.iter().map(|drawn| drawn.rows.len()).sum::<usize>() >= 2 * self.size {
            *all = vec![self.merged(all)?];
            self.bound.store(all[0].rows.last().map_or(u64::MAX, |&(hash, _)| hash), Ordering::Relaxed);
        }
        Ok(())
    }

    /// The best of all, by their hashes.
    fn merged(&self, all: &[Drawn]) -> Result<Drawn> {
        let rows = Vec::from_iter(all.iter().flat_map(|drawn| drawn.rows.iter().copied()));
        let mut picks = Vec::from_iter(rows.iter().enumerate().map(|(row, &(hash, _))| (hash, row)));
        keep_least(&mut picks, self.size);
        picks.sort_unstable();
        let (picks, mut matrices) =
            (Vec::from_iter(picks.into_iter().map(|(_, row)| row)), Matrices::default());
        for (tensor, matrix) in matrices.iter_mut().enumerate() {
            let parts = Vec::from_iter(all.iter().filter_map(|drawn| drawn.matrices[tensor].clone()));
            *matrix = (!parts.is_empty())
                .then(|| NDArray::concatenate(&parts, 0)?.take_rows(&picks))
                .transpose()?;
        }
        Ok(Drawn { rows: picks.into_iter().map(|row| rows[row]).collect(), matrices })
    }

    pub fn finish(&self, all: Vec<Drawn>, placement: &Placement) -> Result<Sample> {
        let Drawn { rows, matrices } = self.merged(&all)?;
        Ok(Sample {
            taps: placement.unstack(matrices)?,
            is_training: rows.into_iter().map(|(_, is_training)| is_training).collect(),
        })
    }
}

fn keep_least(picks: &mut Vec<(u64, usize)>, size: usize) {
    if picks.len() > size {
        picks.select_nth_unstable(size);
        picks.truncate(size);
    }
}

impl Sample {
    /// The [values](profile::values) of a column.
    pub fn values(&self, mapping: &Mapping, column: usize) -> Result<Vec<f64>> {
        match self.is_training.is_empty() {
            true => Ok(Vec::new()),
            false => profile::values(&mapping.columns[column], &mapping.placement.taps[column], &self.taps),
        }
    }

    /// What `profile` makes of the training rows of each column.
    pub fn profiles(
        &self,
        mapping: &Mapping,
        profile: impl Fn(usize, &Column, &[f64]) -> Profile,
    ) -> Result<Vec<Profile>> {
        let each = |(index, column)| {
            let (mut values, mut is_training) = (self.values(mapping, index)?, self.is_training.iter());
            values.retain(|_| is_training.next() == Some(&true));
            Ok(profile(index, column, &values))
        };
        mapping.columns.iter().enumerate().map(each).collect()
    }
}
