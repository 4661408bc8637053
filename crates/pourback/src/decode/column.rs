//! From a model's values for one column to its cells.

use std::borrow::Cow;

use pourback_core::{DType, Mask, NDArray, Serial, simd};
use pourback_ops::fit::{Column, FIRST_ID, Form};

use super::{DecodeOptions, Decoded};
use crate::placement::{Place, Taps};
use crate::records::OutColumn;
use crate::{Fit, Result, Tensor};

pub(super) struct Decoder<'a> {
    pub column: Cow<'a, Column>,
    /// Its place in the fit.
    pub fitted: usize,
    pub places: &'a [Place],
    /// The name that a target was given.
    pub new_name: Option<&'a str>,
    /// What `clip` clamps to.
    fitted_range: [f64; 2],
    /// The same with its ends rounded outwards as they were poured. Only what is beyond it counts as out of range.
    poured_range: [f64; 2],
    clip: bool,
}

/// The first tap of a column, and for numbers whether they are marked as missing.
pub(super) struct Values {
    tap: NDArray,
    marked: Option<NDArray>,
}

impl Values {
    pub fn select(&self, rows: &Mask) -> Result<Self> {
        let marked = self.marked.as_ref().map(|marked| rows.select(marked, &Serial)).transpose()?;
        Ok(Self { tap: rows.select(&self.tap, &Serial)?, marked })
    }

    pub fn unmarked(self) -> Self {
        Self { marked: None, ..self }
    }

    /// As `f64`, with NaN for all that is missing.
    fn floats(&self) -> Result<Vec<f64>> {
        let wide = self.tap.cast(DType::F64)?;
        let finite = |value: f64| if value.is_finite() { value } else { f64::NAN };
        Ok(match &self.marked {
            Some(marked) => {
                simd::zip(
                    &wide.values()?,
                    &marked.values()?,
                    move |value, marked: bool| if marked { f64::NAN } else { finite(value) },
                )
            }
            None => simd::map(&wide.values()?, finite),
        })
    }

    /// The rows in which any bit differs. All that is missing is alike.
    pub fn changes_from(&self, stored: &Self) -> Result<Mask> {
        let differs =
            simd::zip(&self.floats()?, &stored.floats()?, |new, old| new.to_bits() != old.to_bits());
        Ok(match self.tap.shape() {
            &[_, width] => rows_with_any(&differs, width),
            _ => Mask::from(&differs[..]),
        })
    }
}

/// The rows of a matrix of flags in which any is set.
pub(super) fn rows_with_any(flags: &[bool], width: usize) -> Mask {
    Mask::from(&Vec::from_iter(flags.chunks(width).map(|row| row.contains(&true)))[..])
}

fn count(flags: &[bool]) -> u64 {
    Mask::from(flags).count() as u64
}

impl<'a> Decoder<'a> {
    pub fn new(
        fit: &'a Fit,
        fitted: usize,
        column: Cow<'a, Column>,
        options: &'a DecodeOptions,
    ) -> Result<Self> {
        let places = &fit.placement.taps[fitted][..];
        let [min, max] = column.range.unwrap_or([f64::MIN, f64::MAX]);
        let dtype = Some(fit.placement.dtypes[places[0].tensor as usize]).filter(|dtype| dtype.is_float());
        let poured = NDArray::from([min, max])
            .cast(dtype.unwrap_or(DType::F64))?
            .cast(DType::F64)?
            .into_vec::<f64>()?;
        // Undoing the whitening of narrow floats is not as exact.
        let slack = if fit.whiten.is_some() { 1e-3 } else { 0.0 };
        let column = match options.decimals {
            Some(decimals) => Cow::Owned(column.with_decimals(decimals)?),
            None => column,
        };
        let new_name =
            options.target_names.get(places[0].start).filter(|_| places[0].tensor == Tensor::Target);
        Ok(Self {
            column,
            fitted,
            places,
            new_name: new_name.map(String::as_str),
            fitted_range: [min, max],
            poured_range: [min.min(poured[0]) - slack, max.max(poured[1]) + slack],
            clip: options.clip,
        })
    }

    pub fn as_output(&self, source: Option<usize>) -> OutColumn<'_> {
        let column = &*self.column;
        OutColumn {
            name: self.new_name.unwrap_or(&column.name),
            column,
            source,
            dtype: column.dtype(),
            is_edited: true,
        }
    }

    /// The column's values in some tensors. If they lack its first, that is taken from the `stored` ones.
    pub fn values(&self, taps: &Taps, stored: Option<&Taps>) -> Result<Values> {
        let tap = taps.get(self.places[0])?.map_or_else(|| stored.unwrap_or(taps).tap(self.places[0]), Ok)?;
        Ok(Values { tap, marked: self.places.get(1).map(|&place| taps.get(place)).transpose()?.flatten() })
    }

    pub fn decode(&self, values: Values, counts: &mut Decoded) -> Result<NDArray> {
        counts.cells += values.tap.shape()[0] as u64;
        let tap = match self.column.form() {
            Form::Ids => {
                let ids = values.tap.values::<i32>()?;
                let known = FIRST_ID as i32..self.column.cardinality.unwrap_or(0) as i32;
                counts.marked_missing += count(&simd::map(&ids, |id| id == 0));
                counts.unknown_ids += count(&simd::map(&ids, move |id| (id != 0) & !known.contains(&id)));
                values.tap.clone()
            }
            Form::Classes => {
                let (classes, known) = (values.tap.values::<i64>()?, self.column.classes.len() as u64);
                counts.unknown_ids += count(&simd::map(&classes, move |class| class as u64 >= known));
                values.tap.clone()
            }
            Form::OneHots => {
                let floats = values.floats()?;
                let is_blank = |row: &&[f64]| row.iter().all(|&score| score == 0.0 || score.is_nan());
                for row in floats.chunks(values.tap.shape()[1]).filter(is_blank) {
                    if row[0].is_nan() {
                        counts.marked_missing += 1;
                    } else {
                        counts.unknown_ids += 1;
                    }
                }
                NDArray::from_vec(floats).reshape(values.tap.shape())?
            }
            _ => NDArray::from_vec(self.numbers(&values, counts)?),
        };
        Ok(self.column.decode(&tap)?)
    }

    /// The values as floats, which are clamped if that is wanted.
    fn numbers(&self, values: &Values, counts: &mut Decoded) -> Result<Vec<f64>> {
        let floats = values.floats()?;
        let marked = match &values.marked {
            Some(marked) => count(&marked.values()?),
            None => 0,
        };
        let ([min, max], [least, most]) = (self.fitted_range, self.poured_range);
        counts.marked_missing += marked;
        counts.not_finite += count(&simd::map(&floats, f64::is_nan)) - marked;
        counts.out_of_range += count(&simd::map(&floats, move |value| (value < least) | (value > most)));
        Ok(if self.clip && min <= max {
            simd::map(&floats, move |value| value.clamp(min, max))
        } else {
            floats
        })
    }
}
