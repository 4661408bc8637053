//! Count, mean, spread and range, which merge without overflow or cancellation.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use pourback_core::{simd, vectorized};
use serde::{Deserialize, Serialize};

use super::Statistics;

/// Sums run in this many lanes on every CPU, so that they round the same way everywhere.
const LANES: usize = 8;

/// Values beyond this factor from 1 would overflow or vanish when squared, and are measured in other units.
const EXTREME: f64 = 1e100;
/// 2^600.
const LARGE_UNIT: f64 = f64::from_bits((1023 + 600) << 52);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Moments {
    count: u64,
    #[serde(with = "bits")]
    min: f64,
    #[serde(with = "bits")]
    max: f64,
    /// A power of two, in which the next three are measured.
    unit: f64,
    #[serde(with = "bits")]
    mean: f64,
    /// What rounding took from the mean. Without it, a spread far below the mean would depend on the order of merging.
    #[serde(with = "bits")]
    rest: f64,
    /// The sum of squared distances from the mean.
    #[serde(with = "bits")]
    squares: f64,
}

/// JSON has no infinities.
mod bits {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(float: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(float.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        u64::deserialize(deserializer).map(f64::from_bits)
    }
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            count: 0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            unit: 1.0,
            mean: 0.0,
            rest: 0.0,
            squares: 0.0,
        }
    }
}

impl Moments {
    /// The moments of the values that are not NaN.
    pub fn of(values: &[f64]) -> Self {
        let moments = vectorized!(simd => Self::measure(simd, values));
        let unit = match moments.min.abs().max(moments.max.abs()) {
            _ if moments.count == 0 => return Self::default(),
            size if size > EXTREME => LARGE_UNIT,
            size if size < 1.0 / EXTREME => 1.0 / LARGE_UNIT,
            _ => return moments,
        };
        let scaled = simd::map(values, move |value| value / unit);
        Self { min: moments.min, max: moments.max, unit, ..vectorized!(simd => Self::measure(simd, &scaled)) }
    }

    #[inline(always)]
    fn measure<S: Simd>(simd: S, values: &[f64]) -> Self {
        let (whole, rest) = values.as_chunks::<LANES>();
        let mut last = [f64::NAN; LANES];
        last[..rest.len()].copy_from_slice(rest);
        let parts = [whole, std::slice::from_ref(&last)];
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let total = |lanes: f64x8<S>| lanes.as_slice().iter().sum::<f64>();

        let (mut count, mut sum) = (zero, zero);
        let (mut min, mut max) = (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, f64::NEG_INFINITY));
        for part in parts {
            for chunk in part {
                let value = f64x8::from_slice(simd, chunk);
                let present = value.simd_eq(value);
                count += present.select(one, zero);
                sum += present.select(value, zero);
                min = value.simd_lt(min).select(value, min);
                max = value.simd_gt(max).select(value, max);
            }
        }
        let (count, rough_mean) = (total(count), total(sum) / total(count));

        let (mut error, mut squares) = (zero, zero);
        for part in parts {
            for chunk in part {
                let value = f64x8::from_slice(simd, chunk);
                let distance = value.simd_eq(value).select(value - rough_mean, zero);
                error += distance;
                squares += distance * distance;
            }
        }
        let error = total(error) / count;
        let (mean, rest) = exact_sum(rough_mean, error);
        Self {
            count: count as u64,
            min: min.as_slice().iter().copied().fold(f64::INFINITY, f64::min),
            max: max.as_slice().iter().copied().fold(f64::NEG_INFINITY, f64::max),
            unit: 1.0,
            mean,
            rest,
            squares: (total(squares) - error * error * count).max(0.0),
        }
    }

    pub fn merge(&mut self, other: Self) {
        if self.count == 0 || other.count == 0 {
            return *self = if self.count == 0 { other } else { *self };
        }
        let unit = self.unit.max(other.unit);
        let (a, b) = (self.in_unit(unit), other.in_unit(unit));
        let (count, distance) = (a.count + b.count, (b.mean - a.mean) + (b.rest - a.rest));
        let share = b.count as f64 / count as f64;
        let (mean, rest) = exact_sum(a.mean, a.rest + distance * share);
        *self = Self {
            count,
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            unit,
            mean,
            rest,
            squares: a.squares + b.squares + distance * distance * share * a.count as f64,
        };
    }

    /// The moments of the same values plus `offset`, which must not be extreme.
    pub fn shifted(self, offset: f64) -> Self {
        let plain = self.in_unit(1.0);
        let (mean, lost) = exact_sum(plain.mean, offset);
        Self { min: plain.min + offset, max: plain.max + offset, mean, rest: plain.rest + lost, ..plain }
    }

    /// The moments of the same values over `divisor`, which must be positive and not extreme.
    pub fn divided_by(self, divisor: f64) -> Self {
        let (min, max, mean) = (self.min / divisor, self.max / divisor, self.mean / divisor);
        // The remainder of a rounded quotient is exact.
        let rest = ((-mean).mul_add(divisor, self.mean) + self.rest) / divisor;
        Self { min, max, mean, rest, squares: self.squares / divisor / divisor, ..self }
    }

    fn in_unit(self, unit: f64) -> Self {
        let ratio = self.unit / unit;
        Self {
            unit,
            mean: self.mean * ratio,
            rest: self.rest * ratio,
            squares: self.squares * ratio * ratio,
            ..self
        }
    }

    /// All zeros if there were no values.
    pub fn statistics(&self) -> Statistics {
        let Self { count, min, max, unit, .. } = *self;
        if min >= max {
            let value = if count == 0 { 0.0 } else { min };
            return Statistics { count, mean: value, std: 0.0, min: value, max: value };
        }
        let std = ((self.squares / count as f64).sqrt() * unit).min(f64::MAX);
        Statistics { count, mean: ((self.mean + self.rest) * unit).clamp(min, max), std, min, max }
    }
}

/// The rounded sum, and what it lacks.
fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let taken = sum - a;
    (sum, (a - (sum - taken)) + (b - taken))
}
