//! `exp` and `log` from basic operations alone, so that they vectorise and give the same bits everywhere.
//!
//! Both are within one unit in the last place. `TERMS` is how much of a series is summed: an `f32` needs fewer.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// ln 2 as a sum, whose first part has so many trailing zeros that its product with an exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this rounds to an integer, and leaves that in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

pub(crate) const EXP_TERMS: [usize; 2] = [8, 12];
pub(crate) const LOG_TERMS: [usize; 2] = [6, 10];

/// The even and the odd terms are summed apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const TERMS: usize>(coefficients: &[f64; TERMS], x: f64) -> f64 {
    let (square, mut even, mut odd) = (x * x, coefficients[TERMS - 2], coefficients[TERMS - 1]);
    let mut pair = TERMS / 2 - 1;
    while pair > 0 {
        pair -= 1;
        (even, odd) = (even * square + coefficients[2 * pair], odd * square + coefficients[2 * pair + 1]);
    }
    even + odd * x
}

#[inline(always)]
pub(crate) fn exp<const TERMS: usize>(x: f64) -> f64 {
    // 1/2!, 1/3!, ...
    let coefficients = const {
        let (mut coefficients, mut factorial, mut term) = ([0.0; TERMS], 1.0, 0);
        while term < TERMS {
            factorial *= (term + 2) as f64;
            coefficients[term] = 1.0 / factorial;
            term += 1;
        }
        coefficients
    };
    let raised = if x < -750.0 { -750.0 } else { x };
    let x = if raised > 750.0 { 750.0 } else { raised };
    let shifted = x * LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    let (high, low) = (x - power * LN_2_HIGH, power * LN_2_LOW);
    let rest = high - low;
    let scaled = 1.0 + (high + (rest * rest * polynomial(&coefficients, rest) - low));
    // In two steps, since the whole power of two may be beyond the range of `f64`.
    let biased = shifted.to_bits().wrapping_sub(ROUNDER.to_bits() - 2 * 1023);
    let half = biased >> 1;
    scaled * f64::from_bits(half << 52) * f64::from_bits((biased - half) << 52)
}

#[inline(always)]
pub(crate) fn log<const TERMS: usize>(x: f64) -> f64 {
    // 2/3, 2/5, ...
    let coefficients = const {
        let (mut coefficients, mut term) = ([0.0; TERMS], 0);
        while term < TERMS {
            coefficients[term] = 2.0 / (2 * term + 3) as f64;
            term += 1;
        }
        coefficients
    };
    let (normal, lift) = if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 54.0) } else { (x, 0.0) };
    // As 2^power (1 + f), with 1 + f between the square roots of 1/2 and 2.
    let moved = normal.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let power = f64::from_bits(ROUNDER.to_bits() | moved >> 52) - (ROUNDER + 1023.0) - lift;
    let f = f64::from_bits((moved & u64::MAX >> 12) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    // ln(1 + f) = 2 artanh(s), rearranged so that the largest term is `f` itself.
    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    let tail = s * s * polynomial(&coefficients, s * s);
    let finite = power * LN_2_HIGH + (f - (half_square - (s * (half_square + tail) + power * LN_2_LOW)));
    let positive = if x < f64::INFINITY { finite } else { x };
    let unsigned = if x == 0.0 { f64::NEG_INFINITY } else { positive };
    if x < 0.0 { f64::NAN } else { unsigned }
}

/// `sign(x) ln(1 + |x|)`.
#[inline(always)]
pub(crate) fn signed_log(x: f64) -> f64 {
    let sum = 1.0 + x.abs();
    // The second term is what rounding the sum lost.
    let finite = log::<{ LOG_TERMS[1] }>(sum) + (x.abs() - (sum - 1.0)) / sum;
    if sum < f64::INFINITY { finite.copysign(x) } else { x }
}

/// The inverse of [`signed_log`].
#[inline(always)]
pub(crate) fn signed_exp(y: f64) -> f64 {
    let size = y.abs();
    let series = size + size * size * (0.5 + size * (1.0 / 6.0 + size / 24.0));
    if size < 1e-3 { series } else { exp::<{ EXP_TERMS[1] }>(size) - 1.0 }.copysign(y)
}
