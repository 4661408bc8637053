//! Values that already have a type, as those of Parquet do. They enter a column's graph after its first tank.
//!
//! What `kept` holds for them is the corrections that turn the parsed form into the values again.

use std::fmt::{NumBuffer, Write};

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
pub(super) const NUMBER: Reading = Reading::Number(DecimalMark::Point);

impl Parsed {
    /// Takes a vector of numbers, bools or datetimes, which has zeros wherever `nulls` says so.
    pub fn typed(values: &NDArray, nulls: Option<&[bool]>, na: &MissingWords) -> Result<Self> {
        let mut parsed = Self::typed_one_way(values, nulls, na)?;
        let may_differ = match parsed.reading {
            Reading::Text => false,
            Reading::Number(_) if na.is_empty() => {
                let is_odd = |float: f64| !float.is_finite() | (float.to_bits() == (-0f64).to_bits());
                values.dtype().is_float()
                    && simd::fold(&values.cast(DType::F64)?.values()?, 0, |any, float| {
                        any | u64::from(is_odd(float))
                    }) != 0
            }
            _ => true,
        };
        if may_differ {
            let estimate = parsed.estimate()?;
            if estimate != *values {
                parsed.kept = corrections::record_array(&estimate, values, Form::Plain, &Serial)?;
            }
        }
        Ok(parsed)
    }

    /// The same without the corrections.
    pub(super) fn typed_one_way(values: &NDArray, nulls: Option<&[bool]>, na: &MissingWords) -> Result<Self> {
        let dtype = values.dtype();
        let (reading, outputs) = match dtype {
            DType::Str => return Err(pourback_core::Error::Unsupported(dtype).into()),
            DType::Bool => (Reading::Text, vec![truths(&values.values()?, nulls)?]),
            DType::DateTime(own) => {
                let unit = own.max(TimeUnit::Second);
                let ticks = blanked(&values.cast(DType::DateTime(unit))?.values()?, nulls, NAT);
                (Reading::Datetime(DateOrder::DayFirst, unit), vec![NDArray::from_ticks(ticks, unit)])
            }
            _ if dtype.is_float() => {
                let mut floats = with_nans(values, nulls, na)?;
                if has_infinity(&floats.values()?) {
                    let finite = |float: f64| if float.is_finite() { float } else { f64::NAN };
                    floats = NDArray::from_vec(simd::map(&floats.values()?, finite));
                }
                (NUMBER, as_decimals(floats, dtype)?)
            }
            _ => match digits(values, nulls, na)? {
                Some(digits) => (NUMBER, vec![digits, NDArray::from([0i16])]),
                None => (Reading::Text, vec![written(values, |row| nulls.is_some_and(|nulls| nulls[row]))?]),
            },
        };
        Ok(Self { reading, outputs, kept: Vec::new(), dtype, keyed: None })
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

/// Floats as `f64`, with NaN for all that is missing. Without any, they are not copied.
pub(super) fn with_nans(floats: &NDArray, nulls: Option<&[bool]>, na: &MissingWords) -> Result<NDArray> {
    let mut floats = floats.cast(DType::F64)?;
    if nulls.is_some() {
        floats = NDArray::from_vec(blanked(&floats.values()?, nulls, f64::NAN));
    }
    for na in na.numbers() {
        floats = NDArray::from_vec(simd::map(
            &floats.values()?,
            move |float| if float == na { f64::NAN } else { float },
        ));
    }
    Ok(floats)
}

/// Integers as `f64` in one pass, with NaN for all that is missing and infinity for codes.
pub(super) fn whole_floats(integers: &NDArray, nulls: Option<&[bool]>, na: &MissingWords) -> Result<NDArray> {
    let (wide, least) = (integers.cast(DType::I64)?, least_quantity(integers.dtype()));
    let float = move |digits: i64| {
        if (digits < least) | (digits >= LEAST_CODE) { f64::INFINITY } else { floats::small_float(digits) }
    };
    let floats = match nulls {
        Some(nulls) => simd::zip(
            &wide.values()?,
            nulls,
            move |digits, is_null| if is_null { f64::NAN } else { float(digits) },
        ),
        None => simd::map(&wide.values()?, float),
    };
    with_nans(&NDArray::from_vec(floats), None, na)
}

/// A large `u64` wraps to below this.
fn least_quantity(dtype: DType) -> i64 {
    if dtype == DType::U64 { 0 } else { 1 - LEAST_CODE }
}

/// Integers as `i64` with [`NO_NUMBER`] for all that is missing, unless they are codes.
fn digits(integers: &NDArray, nulls: Option<&[bool]>, na: &MissingWords) -> Result<Option<NDArray>> {
    let (wide, least) = (integers.cast(DType::I64)?, least_quantity(integers.dtype()));
    let is_code = move |digits: i64| (digits < least) | (digits >= LEAST_CODE);
    if simd::fold(&wide.values()?, 0, move |any, digits| any | u64::from(is_code(digits))) != 0 {
        return Ok(None);
    }
    let mut digits = match nulls {
        Some(_) => NDArray::from_vec(blanked(&wide.values()?, nulls, NO_NUMBER)),
        None => wide,
    };
    for na in na.numbers() {
        let blank = move |digits: i64| if digits as f64 == na { NO_NUMBER } else { digits };
        digits = NDArray::from_vec(simd::map(&digits.values()?, blank));
    }
    Ok(Some(digits))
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

/// The [`truths`] of bools, for a column that was fitted to numbers.
pub(super) fn truths_as_digits(truths: &NDArray) -> Result<NDArray> {
    let digit = |truth: &str| match truth {
        "true" => "1",
        "false" => "0",
        _ => "",
    };
    Ok(NDArray::from_strs(truths.strings()?.iter().map(digit))?)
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
        cell.truncate(cell.trim_suffix(".0").len());
    }
    match values.dtype() {
        DType::F64 => each(&values.values::<f64>()?, is_null, float),
        dtype if dtype.is_float() => each(&values.cast(DType::F32)?.values::<f32>()?, is_null, float),
        DType::U64 => each(&values.values::<u64>()?, is_null, |cell, value| {
            cell.push_str(value.format_into(&mut NumBuffer::new()));
        }),
        _ => each(&values.cast(DType::I64)?.values::<i64>()?, is_null, |cell, value| {
            cell.push_str(value.format_into(&mut NumBuffer::new()));
        }),
    }
}

/// Digits and one scale if those give each float back in `dtype`, or else the floats.
fn as_decimals(floats: NDArray, dtype: DType) -> Result<Vec<NDArray>> {
    let found = short_decimals(&floats.values()?, dtype);
    Ok(match found {
        Some((digits, scale)) => {
            vec![NDArray::from_vec(floats::round(&digits, &[0])), NDArray::from([scale])]
        }
        None => vec![floats.cast(if dtype == DType::F64 { dtype } else { DType::F32 })?],
    })
}

/// The digits, as floats, at the least scale that gives each of some floats back in `dtype`. Infinities become NaN.
pub(super) fn short_decimals(floats: &[f64], dtype: DType) -> Option<(Vec<f64>, i16)> {
    const PROBES: usize = 32;
    let is_narrow = dtype != DType::F64;
    // An infinity marks a float that is missed.
    let digits_of = |floats: &[f64], scale: i16| {
        let power = f64::from(10u32.pow(scale as u32));
        simd::map(
            floats,
            #[inline(always)]
            move |float| {
                let digits = floats::round_small(float * power);
                let back = if is_narrow { f64::from((digits / power) as f32) } else { digits / power };
                let otherwise = if float.is_finite() { f64::INFINITY } else { f64::NAN };
                if (back == float) & floats::is_small(digits) { digits } else { otherwise }
            },
        )
    };
    let (mut least, mut probes) = (0, &floats[..floats.len().min(PROBES)]);
    loop {
        let scale = (least..=MOST_DECIMALS).find(|&scale| !has_infinity(&digits_of(probes, scale)))?;
        let digits = digits_of(floats, scale);
        if !has_infinity(&digits) {
            return Some((digits, scale));
        }
        let row = digits.iter().position(|digits| digits.is_infinite())?;
        (least, probes) = (scale + 1, &floats[row..=row]);
    }
}

pub(super) fn has_infinity(floats: &[f64]) -> bool {
    simd::fold(floats, 0, |any, float| any | u64::from(float.is_infinite())) != 0
}
