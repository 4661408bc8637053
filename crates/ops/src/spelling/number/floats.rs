//! Between columns of decimals and of floats. A `scale` has one element for all, or one for each.
//!
//! Each way has a loop without branches for ordinary numbers, which marks the few that need more care.

use pourback_core::simd;

use super::{Decimal, NO_NUMBER};

/// The powers of ten that `f64` holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
    1e19, 1e20, 1e21, 1e22,
];

/// Below this, integers and floats convert by an addition, which every CPU has in vector form.
const SMALL: i64 = 1 << 51;
/// Its last place is worth 1, so the low bits of its sum with a small number are that number, rounded.
const SHIFTER: f64 = (3 * SMALL) as f64;

const WORD: f64 = (1u64 << 32) as f64;

/// The floats that parsing the numbers' text would give, and NaN for [`NO_NUMBER`].
pub(crate) fn nearest(digits: &[i64], scale: &[i16]) -> Vec<f64> {
    let is_large =
        |digits: i64| (digits.wrapping_add(SMALL) as u64 >= 2 * SMALL as u64) & (digits != NO_NUMBER);
    let all_small = simd::fold(digits, 0, |any, digits| any | u64::from(is_large(digits))) == 0;
    // Both operands are exact, so the one division rounds correctly.
    let small = |digits: i64, power: f64| or_nan(digits, small_float(digits) / power);
    if let (&[scale], true) = (scale, all_small)
        && let Some(&power) = POWERS.get(scale as usize)
    {
        return match scale {
            0 => simd::map(digits, |digits| or_nan(digits, small_float(digits))),
            _ => simd::map(digits, move |digits| small(digits, power)),
        };
    }

    // Up to 20 decimals, a quotient that is not exactly between two floats is farther from there than the
    // error of `long_quotient`. Dividing by zero leaves the rest not finite.
    let powers = powers(scale, digits.len(), if all_small { &POWERS } else { &POWERS[..=20] }, 0.0);
    let mut floats = match all_small {
        true => simd::zip(digits, &powers, small),
        false => simd::zip(digits, &powers, |digits, power| or_nan(digits, long_quotient(digits, power))),
    };
    if simd::fold(&powers, 0, |any, power| any | u64::from(power == 0.0)) != 0 {
        for (row, float) in floats.iter_mut().enumerate().filter(|(_, float)| !float.is_finite()) {
            let (digits, scale) = (digits[row], scale[row.min(scale.len() - 1)]);
            *float = match POWERS.get(scale.wrapping_neg() as usize) {
                _ if digits == NO_NUMBER => f64::NAN,
                Some(power) if !is_large(digits) => small_float(digits) * power,
                _ => Decimal { digits, scale }.to_f64(),
            };
        }
    }
    floats
}

/// The nearest digits at the given scale, saturating, and [`NO_NUMBER`] for NaN. The same bits on any CPU.
pub(crate) fn round(floats: &[f64], scale: &[i16]) -> Vec<i64> {
    const UNDONE: i64 = i64::MAX;
    let quickly = |float: f64, power: f64| {
        // Taking a multiple of 2^32 away is exact, and leaves a small number to round.
        let shifted = float * power;
        let upper = shifted / WORD + SHIFTER;
        let lower = shifted - (upper - SHIFTER) * WORD + SHIFTER;
        let rounded =
            (upper.to_bits() << 32).wrapping_add(lower.to_bits().wrapping_sub(SHIFTER.to_bits())) as i64;
        let other = if float.is_nan() { NO_NUMBER } else { UNDONE };
        if shifted.abs() < i64::MAX as f64 { rounded } else { other }
    };
    let mut digits = match *scale {
        [scale] => {
            let power = POWERS.get(scale as usize).copied().unwrap_or(f64::NAN);
            simd::map(floats, move |float| quickly(float, power))
        }
        _ => simd::zip(floats, &powers(scale, floats.len(), &POWERS, f64::NAN), quickly),
    };
    if simd::fold(&digits, 0, |any, digits| any | u64::from(digits == UNDONE)) != 0 {
        for (row, digits) in digits.iter_mut().enumerate().filter(|(_, digits)| **digits == UNDONE) {
            *digits = shift(floats[row], scale[row.min(scale.len() - 1)]).round_ties_even() as i64;
        }
    }
    digits
}

/// Whether [`round_small`] takes it, and it is exact as an integer.
#[inline(always)]
pub(crate) fn is_small(float: f64) -> bool {
    float.abs() < SMALL as f64
}

/// The nearest whole number, ties to even, with instructions that every CPU has in vector form.
#[inline(always)]
pub(crate) fn round_small(float: f64) -> f64 {
    (float + SHIFTER) - SHIFTER
}

fn powers(scale: &[i16], len: usize, table: &[f64], otherwise: f64) -> Vec<f64> {
    let mut padded = [otherwise; 32];
    padded[..table.len()].copy_from_slice(table);
    let power = |scale: i16| padded[usize::from((scale as u16).min(31))];
    // A vector gather is slower than this plain loop.
    if let [scale] = *scale { vec![power(scale); len] } else { scale.iter().copied().map(power).collect() }
}

#[inline(always)]
fn or_nan(digits: i64, float: f64) -> f64 {
    f64::from_bits(if digits == NO_NUMBER { f64::NAN.to_bits() } else { float.to_bits() })
}

#[inline(always)]
pub(crate) fn small_float(small: i64) -> f64 {
    f64::from_bits(SHIFTER.to_bits().wrapping_add(small as u64)) - SHIFTER
}

/// `digits / power`, for more digits than `f64` holds.
#[inline(always)]
fn long_quotient(digits: i64, power: f64) -> f64 {
    let (upper, lower) = (small_float(digits >> 32) * WORD, small_float(digits & 0xffff_ffff));
    let rounded = upper + lower;
    // What rounding lost is exact, and so is the remainder of a rounded quotient.
    let (lost, quotient) = ((upper - rounded) + lower, rounded / power);
    quotient + ((-quotient).mul_add(power, rounded) + lost) / power
}

/// `float` × 10<sup>`scale`</sup>.
fn shift(mut float: f64, scale: i16) -> f64 {
    let mut left = usize::from(scale.unsigned_abs());
    while left > 0 {
        let step = left.min(POWERS.len() - 1);
        float = if scale < 0 { float / POWERS[step] } else { float * POWERS[step] };
        left -= step;
    }
    float
}
