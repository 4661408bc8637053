//! Values that already have a type, as those of Parquet do. They enter a column's graph after its first tank.
//!
//! What `kept` holds for them is the corrections that turn the parsed form into the values again.

use std::fmt::Write;

use pourback_core::{DType, NAT, NDArray, Serial, SharedText, Span, StringsBuilder, TimeUnit, simd};

use super::{Parsed, Reading};
use crate::corrections::{self, Form};
use crate::spelling::{DateOrder, DatePattern, DecimalMark, MissingWords, NO_NUMBER, floats};
use crate::tanks::ParseDatetime;
use crate::{Error, Result};

/// As in text, integers from here on are codes and not quantities.
const LEAST_CODE: i64 = 10i64.pow(15);
/// Floats that were once written with up to so many decimals are poured as those, and then need no corrections.
const MOST_DECIMALS: i16 = 9;
const NUMBER: Reading = Reading::Number(DecimalMark::Point);

impl Parsed {
    /// Takes a vector of numbers, bools or datetimes, which has zeros wherever `nulls` says so.
    pub fn typed(values: &NDArray, nulls: Option<&[bool]>, na: &MissingWords) -> Result<Self> {
        let dtype = values.dtype();
        let parsed = |reading, outputs| Self { reading, outputs, kept: Vec::new(), dtype };
        let (mut parsed, may_differ) = match dtype {
            DType::Str => return Err(pourback_core::Error::Unsupported(dtype).into()),
            DType::Bool => (parsed(Reading::Text, vec![truths(&values.values()?, nulls)?]), false),
            DType::DateTime(own) => {
                let unit = own.max(TimeUnit::Second);
                let ticks = blanked(&values.cast(DType::DateTime(unit))?.values()?, nulls, NAT);
                (
                    parsed(
                        Reading::Datetime(DateOrder::DayFirst, unit),
                        vec![NDArray::from_ticks(ticks, unit)],
                    ),
                    true,
                )
            }
            _ if dtype.is_float() => {
                let wide = values.cast(DType::F64)?;
                let is_odd = |float: f64| !float.is_finite() | (float.to_bits() == (-0f64).to_bits());
                let has_odd =
                    simd::fold(&wide.values()?, 0, |any, float| any | u64::from(is_odd(float))) != 0;
                let mut floats = blanked(&wide.values()?, nulls, f64::NAN);
                if has_odd {
                    floats = simd::map(&floats, |float| if float.is_finite() { float } else { f64::NAN });
                }
                na.numbers().for_each(|na| {
                    floats = simd::map(&floats, move |float| if float == na { f64::NAN } else { float });
                });
                (parsed(NUMBER, as_decimals(floats, dtype)?), has_odd || !na.is_empty())
            }
            _ => {
                let (wide, least) =
                    (values.cast(DType::I64)?, if dtype == DType::U64 { 0 } else { 1 - LEAST_CODE });
                let is_code = move |digits: i64| (digits < least) | (digits >= LEAST_CODE);
                if simd::fold(&wide.values()?, 0, move |any, digits| any | u64::from(is_code(digits))) != 0 {
                    return Ok(parsed(
                        Reading::Text,
                        vec![written(values, |row| nulls.is_some_and(|nulls| nulls[row]))?],
                    ));
                }
                let mut digits = match nulls {
                    Some(_) => NDArray::from_vec(blanked(&wide.values()?, nulls, NO_NUMBER)),
                    None => wide,
                };
                for na in na.numbers() {
                    let blank = move |digits: i64| if digits as f64 == na { NO_NUMBER } else { digits };
                    digits = NDArray::from_vec(simd::map(&digits.values()?, blank));
                }
                (parsed(NUMBER, vec![digits, NDArray::from([0i16])]), !na.is_empty())
            }
        };
        if may_differ {
            let estimate = parsed.estimate()?;
            if estimate != *values {
                parsed.kept = corrections::record_array(&estimate, values, Form::Plain, &Serial)?;
            }
        }
        Ok(parsed)
    }

    /// What was read, exactly: the cells, or the typed values.
    pub fn values(&self) -> Result<NDArray> {
        match self.dtype {
            DType::Str => self.cells(),
            _ if self.kept.is_empty() => self.estimate(),
            _ => corrections::apply_array(self.estimate()?, &self.kept, &Serial),
        }
    }

    /// The typed values, with zeros for those that count as missing.
    fn estimate(&self) -> Result<NDArray> {
        let first = self.outputs.first().ok_or(Error::WrongResidual)?;
        let or_zero = |words: &[i64]| simd::map(words, |word| if word == NO_NUMBER { 0 } else { word });
        let wide = match self.reading {
            Reading::Text => {
                let word =
                    |cell: &str| cell.parse::<i128>().map_or(i64::from(cell == "true"), |code| code as i64);
                NDArray::from_vec(first.strings()?.iter().map(word).collect())
            }
            Reading::Datetime(_, unit) => NDArray::from_ticks(or_zero(&first.values()?), unit),
            Reading::Number(_) if self.dtype.is_float() => {
                NDArray::from_vec(simd::map(&self.floats()?.values()?, |float: f64| {
                    if float.is_nan() { 0.0 } else { float }
                }))
            }
            Reading::Number(_) => NDArray::from_vec(or_zero(&first.values()?)),
        };
        Ok(wide.cast(self.dtype)?)
    }

    /// Typed values as a CSV file would have them.
    pub(super) fn typed_cells(&self) -> Result<NDArray> {
        match self.reading {
            Reading::Text => Ok(self.outputs[0].clone()),
            Reading::Datetime(order, unit) => {
                let step = if self.dtype == DType::DateTime(TimeUnit::Day) { 86_400 } else { 1 };
                ParseDatetime { usual: DatePattern::iso(step, unit), ..ParseDatetime::new(order, unit) }
                    .cells(&self.outputs[0], None)
            }
            Reading::Number(_) => {
                let (floats, values) = (self.floats()?, self.values()?);
                let (floats, words) = (floats.values::<f64>()?, values.to_words()?.into_vec::<i64>()?);
                written(&values, |row| floats[row].is_nan() && words[row] == 0)
            }
        }
    }
}

fn blanked<T: Copy>(values: &[T], nulls: Option<&[bool]>, blank: T) -> Vec<T> {
    nulls.map_or_else(
        || values.into(),
        |nulls| simd::zip(values, nulls, move |value, is_null| if is_null { blank } else { value }),
    )
}

fn truths(values: &[bool], nulls: Option<&[bool]>) -> Result<NDArray> {
    let spans = simd::map(values, |value| Span::new(if value { 5..9 } else { 0..5 }));
    Ok(NDArray::from_spans(SharedText::new("falsetrue".into())?, blanked(&spans, nulls, Span::default()))?)
}

/// Numbers in their shortest text.
fn written(values: &NDArray, is_null: impl Fn(usize) -> bool) -> Result<NDArray> {
    fn each<T: Copy>(
        values: &[T],
        is_null: impl Fn(usize) -> bool,
        write: impl Fn(&mut String, T),
    ) -> Result<NDArray> {
        let mut cells = StringsBuilder::with_capacity(values.len(), 8 * values.len());
        for (row, &value) in values.iter().enumerate() {
            cells.push_with(|cell| (!is_null(row)).then(|| write(cell, value)));
        }
        Ok(cells.finish()?)
    }
    fn float(cell: &mut String, value: impl std::fmt::Debug) {
        let _ = write!(cell, "{value:?}");
        cell.truncate(cell.strip_suffix(".0").unwrap_or(cell).len());
    }
    match values.dtype() {
        DType::F64 => each(&values.values::<f64>()?, is_null, float),
        dtype if dtype.is_float() => each(&values.cast(DType::F32)?.values::<f32>()?, is_null, float),
        DType::U64 => each(&values.values::<u64>()?, is_null, |cell, value| {
            cell.push_str(itoa::Buffer::new().format(value));
        }),
        _ => each(&values.cast(DType::I64)?.values::<i64>()?, is_null, |cell, value| {
            cell.push_str(itoa::Buffer::new().format(value));
        }),
    }
}

/// Digits and one scale if those give each float back in `dtype`, or else the floats.
fn as_decimals(floats: Vec<f64>, dtype: DType) -> Result<Vec<NDArray>> {
    let is_narrow = dtype != DType::F64;
    let is_missed = move |float: f64, back: f64| {
        let back = if is_narrow { f64::from(back as f32) } else { back };
        (back != float) & !float.is_nan() | (float.abs() >= 1e6 * (1u64 << 31) as f64)
    };
    let gives = |float: f64, scale: i16| {
        !is_missed(float, floats::nearest(&floats::round(&[float], &[scale]), &[scale])[0])
    };
    let (mut least, mut probe) = (0, floats.iter().copied().find(|float| !float.is_nan()).unwrap_or(0.0));
    while let Some(scale) = (least..=MOST_DECIMALS).find(|&scale| gives(probe, scale)) {
        let digits = floats::round(&floats, &[scale]);
        let misses = simd::zip(&floats, &floats::nearest(&digits, &[scale]), is_missed);
        match memchr::memchr(1, bytemuck::cast_slice(&misses)) {
            Some(row) => (least, probe) = (scale + 1, floats[row]),
            None => return Ok(vec![NDArray::from_vec(digits), NDArray::from([scale])]),
        }
    }
    Ok(vec![NDArray::from_vec(floats).cast(if is_narrow { DType::F32 } else { dtype })?])
}
