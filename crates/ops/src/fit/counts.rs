//! What became of a block's cells in the tensors.

use pourback_core::{DType, Mask, NDArray, Serial, simd};

use super::categories::{MISSING_ID, UNSEEN_ID};
use super::{Column, Form, Keyed, Kind, Parsed, Reading};
use crate::spelling::{MissingWords, words};
use crate::{Error, Result, Value};

/// Numbers of cells.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Counts {
    /// Cells without a usable value, including the next two.
    pub missing: u64,
    /// Infinite numbers.
    pub infinite: u64,
    /// Cells that do not fit the column's kind.
    pub unreadable: u64,
    /// Categories and classes without an id of their own.
    pub unseen: u64,
    /// Numbers at an end of the tensor's type.
    pub saturated: u64,
    /// The first unreadable cell, and its row in its block.
    pub misfit: Option<(usize, String)>,
}

impl Counts {
    /// Whether each cell has its value in the tensor, or is plainly missing.
    pub fn is_usual(&self) -> bool {
        self.infinite + self.unreadable + self.unseen + self.saturated == 0
    }

    /// Adds those of later cells.
    pub fn merge(&mut self, later: Self) {
        self.missing += later.missing;
        self.infinite += later.infinite;
        self.unreadable += later.unreadable;
        self.unseen += later.unseen;
        self.saturated += later.saturated;
        self.misfit = self.misfit.take().or(later.misfit);
    }
}

fn count<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> u64 {
    simd::fold(values, 0u32, move |count, value| count + u32::from(test(value))).into()
}

impl Column {
    /// Counts the cells of a block, given the taps that it was poured to.
    pub fn count(&self, block: &Parsed, taps: &[Value], na: &MissingWords) -> Result<Counts> {
        let (mut counts, tap) =
            (Counts::default(), |place: usize| taps.get(place).ok_or(Error::NotGiven)?.array());
        let lacking = match self.form() {
            Form::Carried if block.reading == Reading::Text => {
                let missing =
                    block.outputs[0].strings()?.iter().filter(|cell| na.contains(cell)).count() as u64;
                return Ok(Counts { missing, ..counts });
            }
            Form::Carried => {
                return Ok(Counts { missing: count(&block.floats()?.values()?, f64::is_nan), ..counts });
            }
            Form::Ids => {
                let ids = tap(0)?.values::<i32>()?;
                let [missing, unseen] =
                    [MISSING_ID, UNSEEN_ID].map(|wanted| count(&ids, move |id| id == wanted as i32));
                return Ok(Counts { missing, unseen, ..counts });
            }
            Form::OneHots => {
                let missing = count(&tap(1)?.slice(pourback_core::s![.., 0])?.values()?, |flag: bool| flag);
                let known = count(&tap(0)?.cast(DType::F32)?.values()?, |hot: f32| hot == 1.0);
                return Ok(Counts { missing, unseen: tap(0)?.shape()[0] as u64 - missing - known, ..counts });
            }
            Form::Numbers => Mask::from(&*tap(1)?.values()?),
            Form::Regression => Mask::from(&simd::map(&tap(0)?.values()?, f32::is_nan)[..]),
            Form::Classes => Mask::from(&simd::map(&tap(0)?.values()?, |class: i64| class < 0)[..]),
        };
        counts.saturated = saturated(tap(0)?)?;
        counts.missing = lacking.count() as u64;
        if counts.missing == 0 {
            return Ok(counts);
        }
        let is_choosy = self.kind == Kind::Boolean || !block.reading.is_like(self.reading());
        let Some(cells) = block.cells_without_value(&lacking, is_choosy, na)? else { return Ok(counts) };
        for (row, cell) in
            lacking.marked().zip(cells.strings()?.iter()).filter(|(_, cell)| !na.contains(cell.trim()))
        {
            if self.kind == Kind::Category {
                (counts.missing, counts.unseen) = (counts.missing - 1, counts.unseen + 1);
            } else if words::is_infinity(cell.trim()) || cell.trim().parse().is_ok_and(f64::is_infinite) {
                counts.infinite += 1;
            } else {
                counts.unreadable += 1;
                counts.misfit.get_or_insert_with(|| (row, cell.into()));
            }
        }
        Ok(counts)
    }
}

pub(super) fn saturated(values: &NDArray) -> Result<u64> {
    Ok(match (values.dtype(), values.dtype().max_finite()) {
        (DType::F64, _) => count(&values.values()?, |value: f64| value.abs() == f64::MAX),
        (_, Some(limit)) => {
            count(&values.cast(DType::F32)?.values()?, move |value: f32| value.abs() == limit as f32)
        }
        _ => 0,
    })
}

impl Keyed {
    /// Whether the cells of all these `rows` are words for a missing value.
    fn are_missing(&self, rows: &Mask, na: &MissingWords) -> Result<bool> {
        let is_missing = Vec::from_iter(self.distinct.strings()?.iter().map(|cell| na.contains(cell.trim())));
        Ok(rows.select(&self.keys, &Serial)?.positions(is_missing.len())?.iter().all(|&key| is_missing[key]))
    }
}

impl Parsed {
    /// The cells of the `rows` that lack a value in the tensor, unless all are surely missing.
    ///
    /// Those are the ones that could not be read, and perhaps others if the graph `is_choosy`.
    fn cells_without_value(
        &self,
        rows: &Mask,
        is_choosy: bool,
        na: &MissingWords,
    ) -> Result<Option<NDArray>> {
        if let Some(keyed) = &self.keyed
            && keyed.are_missing(rows, na)?
        {
            return Ok(None);
        }
        Ok(Some(match (self.dtype, self.reading, &self.kept[..]) {
            _ if is_choosy || self.reading == Reading::Text => rows.select(&self.cells()?, &Serial)?,
            (DType::Str, _, [_, blanks, ..])
                if !blanks.is_empty() && blanks.strings()?.iter().all(|blank| na.contains(blank.trim())) =>
            {
                return Ok(None);
            }
            (DType::Str, _, [_, blanks, codes, ..]) if !codes.is_empty() => blanks.take(codes, None)?,
            (DType::Str, _, [_, blank, ..]) if blank.len() == 1 => blank.broadcast_to(&[rows.count()])?,
            (dtype, _, []) if dtype != DType::Str => return Ok(None),
            _ => rows.select(&self.cells()?, &Serial)?,
        }))
    }
}
