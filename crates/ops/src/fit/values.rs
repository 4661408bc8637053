//! From the cells of a fitted column to typed values, for the formats that have types.

use pourback_core::{DType, NAT, NDArray, Order, TimeUnit, simd};

use super::categories::truth_of;
use super::{Column, Kind, Parsed, Reading};
use crate::spelling::{DateOrder, DecimalMark, MissingWords};
use crate::tanks::Precision;
use crate::{AnyTank, Result};

impl Column {
    /// The type that suits what it decodes to.
    pub fn dtype(&self) -> DType {
        let is_whole = |(_, tank): (_, &AnyTank)| matches!(tank, AnyTank::DecimalToFloat(float) if float.precision == Precision::Decimals(0));
        match (self.kind, self.reading()) {
            (Kind::Boolean, _) if self.graph.taps().next().is_some() => DType::Bool,
            (_, Reading::Number(_)) if self.graph.nodes().any(is_whole) => DType::I64,
            (_, Reading::Number(_)) => DType::F64,
            // Parquet has no seconds.
            (_, Reading::Datetime(_, unit)) => DType::DateTime(unit.max(TimeUnit::Millisecond)),
            (_, Reading::Text) => DType::Str,
        }
    }

    /// The value of each cell as `dtype`, saturating, and which cells have none.
    pub fn values_of(
        &self,
        cells: &NDArray,
        dtype: DType,
        na: &MissingWords,
    ) -> Result<(NDArray, Vec<bool>)> {
        let (strings, reading) = (cells.strings()?, self.reading());
        let number =
            if let Reading::Number(_) = reading { reading } else { Reading::Number(DecimalMark::Point) };
        let (values, nulls): (NDArray, Vec<bool>) = match dtype {
            DType::Str => {
                let is_null = |cell: &str| {
                    self.lookup().map_or_else(|| na.contains(cell), |lookup| lookup.is_missing(cell))
                };
                return Ok((cells.clone(), strings.iter().map(is_null).collect()));
            }
            DType::DateTime(unit) => {
                let order =
                    if let Reading::Datetime(order, _) = reading { order } else { DateOrder::DayFirst };
                let ticks = Parsed::read(cells, Reading::Datetime(order, unit.max(TimeUnit::Second)), na)?
                    .outputs
                    .swap_remove(0);
                let nulls = simd::map(&ticks.values()?, |ticks: i64| ticks == NAT);
                (ticks, nulls)
            }
            _ if reading == Reading::Text && (dtype == DType::Bool || self.kind == Kind::Boolean) => {
                let truths: Vec<_> = strings.iter().map(truth_of).collect();
                (
                    NDArray::from_vec(simd::map(&truths, |truth| truth == Some(true))),
                    simd::map(&truths, |truth| truth.is_none()),
                )
            }
            _ => {
                let floats = Parsed::read(cells, number, na)?.floats()?.into_vec::<f64>()?;
                let nulls = simd::map(&floats, f64::is_nan);
                (
                    if dtype.is_integer() { whole(&floats, cells, dtype)? } else { within(&floats, dtype) },
                    nulls,
                )
            }
        };
        let blanks = NDArray::zeros(dtype, &[], Order::C)?
            .broadcast_to(&[nulls.iter().filter(|&&is_null| is_null).count()])?;
        Ok((
            pourback_core::Mask::from(&nulls[..]).overwrite(
                &blanks,
                &values.cast(dtype)?,
                &pourback_core::Serial,
            )?,
            nulls,
        ))
    }
}

fn within(floats: &[f64], dtype: DType) -> NDArray {
    let limit = dtype.max_finite().unwrap_or(f64::MAX);
    NDArray::from_vec(simd::map(floats, move |float| float.clamp(-limit, limit)))
}

/// Codes too long for a float are read from their cells.
fn whole(floats: &[f64], cells: &NDArray, dtype: DType) -> Result<NDArray> {
    let mut words = NDArray::from_vec(simd::map(floats, f64::round_ties_even))
        .cast(dtype)?
        .to_words()?
        .into_vec::<i64>()?;
    let (cells, fitting) = (
        cells.strings()?,
        if dtype == DType::U64 { 0..=i128::from(u64::MAX) } else { i64::MIN.into()..=i64::MAX.into() },
    );
    for row in (0..floats.len()).filter(|&row| dtype.width() == 8 && floats[row].abs() >= (1u64 << 53) as f64)
    {
        words[row] = cells
            .at(row)
            .trim()
            .parse()
            .ok()
            .filter(|code| fitting.contains(code))
            .map_or(words[row], |code: i128| code as i64);
    }
    Ok(NDArray::from_words(&NDArray::from_vec(words), dtype)?)
}
