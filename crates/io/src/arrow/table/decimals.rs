//! Between Arrow's decimals and floats.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, DecimalType};
use arrow_array::{ArrayRef, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::DataType;

/// Calls a generic function for the width of a decimal type, with its precision and scale first.
macro_rules! for_width {
    ($own:expr, $function:ident($($argument:expr),*)) => {
        match *$own {
            DataType::Decimal32(digits, scale) => Some($function::<Decimal32Type>(digits, scale, $($argument),*)),
            DataType::Decimal64(digits, scale) => Some($function::<Decimal64Type>(digits, scale, $($argument),*)),
            DataType::Decimal128(digits, scale) => Some($function::<Decimal128Type>(digits, scale, $($argument),*)),
            DataType::Decimal256(digits, scale) => Some($function::<Decimal256Type>(digits, scale, $($argument),*)),
            _ => None,
        }
    };
}

fn nearest(digits: impl ArrowNativeType + Display, scale: i8) -> f64 {
    match (digits.to_i64(), u32::try_from(scale)) {
        // Both are exact as floats, so the one division rounds correctly.
        (Some(small), Ok(scale @ ..=15)) if small.unsigned_abs() < 1 << 53 => {
            small as f64 / 10u64.pow(scale) as f64
        }
        _ => format!("{digits}e{}", -i16::from(scale)).parse().unwrap_or(f64::NAN),
    }
}

/// The nearest floats, if the column has decimals.
pub(super) fn to_floats(column: &ArrayRef) -> Option<Vec<f64>> {
    fn each<T: DecimalType<Native: Display>>(_: u8, scale: i8, column: &ArrayRef) -> Vec<f64> {
        column.as_primitive::<T>().values().iter().map(|&digits| nearest(digits, scale)).collect()
    }
    for_width!(column.data_type(), each(column))
}

/// Rounds and saturates. Where a float is still that of the `old` decimal, that stays with all its digits.
pub(super) fn from_floats(
    own: &DataType,
    floats: &[f64],
    nulls: Option<NullBuffer>,
    old: Option<&ArrayRef>,
) -> Option<ArrayRef> {
    fn each<T: DecimalType<Native: Display + FromStr>>(
        precision: u8,
        scale: i8,
        floats: &[f64],
        nulls: Option<NullBuffer>,
        old: Option<&ArrayRef>,
    ) -> ArrayRef {
        let old = old.and_then(|old| old.as_primitive_opt::<T>()).map_or(&[][..], |old| old.values());
        let rounded = |float: f64| {
            // The shortest digits, where they fit, have none of the noise of a binary fraction.
            let (size, decimals) = (float.abs() * 10f64.powi(scale.min(0).into()), scale.max(0) as usize);
            let shortest = size.to_string();
            let (whole, fraction) = shortest.split_once('.').unwrap_or((&shortest, ""));
            let digits = match fraction.len() <= decimals {
                true => format!("{whole}{fraction:0<decimals$}"),
                false => format!("{size:.decimals$}").replace('.', ""),
            };
            let fits = digits.trim_start_matches('0').len() <= precision.into();
            let digits = if fits { digits } else { "9".repeat(precision.into()) };
            format!("{}{digits}", if float < 0.0 { "-" } else { "" }).parse().unwrap_or_default()
        };
        let digits = floats.iter().enumerate().map(|(row, &float)| {
            old.get(row)
                .copied()
                .filter(|&old| nearest(old, scale) == float)
                .unwrap_or_else(|| rounded(float))
        });
        let column = PrimitiveArray::<T>::from_iter_values_with_nulls(digits, nulls);
        Arc::new(column.with_data_type(T::TYPE_CONSTRUCTOR(precision, scale)))
    }
    for_width!(own, each(floats, nulls, old))
}
