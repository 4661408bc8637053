//! Which rows are for training, for validation and for testing.

use pourback_core::{Backend, DType, NDArray, simd};
use pourback_ops::fit::{Measure, Parsed, Reading};
use pourback_ops::spelling::MissingWords;

use super::ColumnRef;
use super::replay::{Replay, Replayed};
use crate::{Error, Result};

pub(super) const TRAIN: u8 = 0;
/// The part of a row that has no target, or no time to go by.
const LEFT_OUT: u8 = 3;

/// How rows are divided. Statistics and categories then come from the training rows alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    /// The shares for training, validation and testing, which sum to 1. A part without a share gets no file.
    pub shares: [f64; 3],
    /// What decides a row's part.
    pub by: SplitBy,
    /// Another seed gives another random split.
    pub seed: u64,
}

/// What decides the part of a row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SplitBy {
    /// A hash of the seed and its number.
    Row,
    /// A hash of the seed and its value in this column, so that no group is divided.
    Group(ColumnRef),
    /// Its rank in this column of dates or numbers: the earliest are for training. Equal ones stay together.
    Time(ColumnRef),
}

impl Split {
    pub(super) fn check(&self) -> Result<()> {
        let sums_to_one = (self.shares.iter().sum::<f64>() - 1.0).abs() < 0.011;
        match sums_to_one && self.shares[0] > 0.0 && self.shares.iter().all(|&share| share >= 0.0) {
            true => Ok(()),
            false => Err(Error::usage(
                "the shares of --split must sum to 1, with some for training, as 0.8,0.1,0.1 do",
            )),
        }
    }

    pub(super) fn key(&self) -> Option<&ColumnRef> {
        if let SplitBy::Group(column) | SplitBy::Time(column) = &self.by { Some(column) } else { None }
    }
}

pub(super) struct Splitter<'a> {
    pub split: &'a Split,
    /// The column that decides, and how it is read.
    pub key: Option<(usize, Reading)>,
    /// Where the later parts start: as fractions of a hash, or as times.
    cuts: [f64; 2],
    na: &'a MissingWords,
}

impl<'a> Splitter<'a> {
    pub fn new(
        split: &'a Split,
        key: Option<(usize, Reading)>,
        na: &'a MissingWords,
        replay: &Replay<'_>,
        backend: &dyn Backend,
    ) -> Result<Self> {
        let ([train, valid, _], total) = (split.shares, split.shares.iter().sum::<f64>());
        let mut cuts = [train / total, (train + valid) / total];
        if let (SplitBy::Time(name), Some((column, reading))) = (&split.by, key) {
            if reading == Reading::Text {
                return Err(Error::usage(format!(
                    "--split-time needs dates or numbers, which column {:?} does not hold",
                    name.0
                )));
            }
            let rank = |block: Replayed<'_>| {
                let mut ranks = Measure::default();
                block.each(&mut |own, parsed| {
                    if own == column {
                        ranks = Measure::of_ranks(&parsed.reread(reading, na)?.floats()?.values()?);
                    }
                    Ok(())
                })?;
                Ok(ranks)
            };
            let mut ranks = Measure::default();
            replay.pass("ranking times", backend, rank, |later| {
                ranks.merge(later);
                Ok(())
            })?;
            cuts = cuts.map(|share| if share < 1.0 { ranks.at_rank(share) } else { f64::INFINITY });
        }
        Ok(Self { split, key, cuts, na })
    }

    /// The part of each row of a block, given its `key` column and the tap of each target.
    pub fn parts(
        &self,
        rows: std::ops::Range<u64>,
        key: Option<Parsed>,
        targets: &[NDArray],
    ) -> Result<Vec<u8>> {
        let fraction = |hash: u64| (hash >> 11) as f64 / (1u64 << 53) as f64;
        let key = key.zip(self.key).map(|(key, (_, reading))| key.reread(reading, self.na)).transpose()?;
        let places = match (&self.split.by, key) {
            (SplitBy::Time(_), Some(times)) => times.floats()?.into_vec()?,
            (_, Some(groups)) => simd::map(&groups.hashes(self.split.seed)?, fraction),
            (_, None) => rows.map(|row| fraction(row_hash(self.split.seed, row))).collect(),
        };
        let [valid, test] = self.cuts;
        let mut parts = simd::map(&places, move |place| {
            if place.is_nan() { LEFT_OUT } else { u8::from(place >= valid) + u8::from(place >= test) }
        });
        for target in targets {
            // A class is missing if it is negative.
            let least = if target.dtype().is_float() { f64::NEG_INFINITY } else { 0.0 };
            parts = simd::zip(&parts, &target.cast(DType::F64)?.values()?, move |part, value: f64| {
                if value >= least { part } else { LEFT_OUT }
            });
        }
        Ok(parts)
    }
}

/// The same on every machine, and whatever rows come after.
pub(super) fn row_hash(seed: u64, row: u64) -> u64 {
    pourback_io::checksum([seed, row].map(u64::to_le_bytes).as_flattened())
}
