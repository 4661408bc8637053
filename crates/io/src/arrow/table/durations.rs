//! Between Arrow's durations and times of day, and seconds. A fit then holds for a column in any unit.

use arrow_array::ArrayRef;
use arrow_schema::{DataType, TimeUnit};
use pourback_core::{DType, NDArray, Result, simd};

use crate::arrow::from_columns::shared;

/// The ticks of a type.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    per_second: f64,
    least: i64,
    most: i64,
    dtype: DType,
}

impl Clock {
    pub fn of(own: &DataType) -> Option<Self> {
        let (DataType::Time32(unit) | DataType::Time64(unit) | DataType::Duration(unit)) = own else {
            return None;
        };
        let per_second: i64 = match unit {
            TimeUnit::Second => 1,
            TimeUnit::Millisecond => 1_000,
            TimeUnit::Microsecond => 1_000_000,
            TimeUnit::Nanosecond => 1_000_000_000,
        };
        // NumPy takes the least `i64` for a missing duration.
        let (least, most) = if let DataType::Duration(_) = own {
            (-i64::MAX, i64::MAX)
        } else {
            (0, 86_400 * per_second - 1)
        };
        let dtype = if let DataType::Time32(_) = own { DType::I32 } else { DType::I64 };
        Some(Self { per_second: per_second as f64, least, most, dtype })
    }

    fn ticks_of(self, column: &ArrayRef) -> Result<NDArray> {
        if self.dtype == DType::I32 {
            shared::<i32>(column).cast(DType::I64)
        } else {
            Ok(shared::<i64>(column))
        }
    }

    fn to_seconds(self, ticks: i64) -> f64 {
        ticks as f64 / self.per_second
    }

    fn to_ticks(self, seconds: f64) -> i64 {
        ((seconds * self.per_second).round_ties_even() as i64).clamp(self.least, self.most)
    }

    pub fn seconds(self, column: &ArrayRef) -> Result<NDArray> {
        Ok(NDArray::from_vec(simd::map(&self.ticks_of(column)?.values()?, move |ticks| {
            self.to_seconds(ticks)
        })))
    }

    /// Whether the seconds of a column give its ticks back.
    pub fn is_exact_for(self, column: &ArrayRef) -> Result<bool> {
        let ticks = self.ticks_of(column)?;
        let ticks = ticks.values::<i64>()?;
        let is_lost = |row: usize| self.to_ticks(self.to_seconds(ticks[row])) != ticks[row];
        Ok(!(0..ticks.len()).any(|row| is_lost(row) && column.is_valid(row)))
    }

    /// Rounds and saturates. Where the seconds are still those of the `old` ticks, those stay.
    pub fn ticks(self, seconds: &[f64], old: Option<&ArrayRef>) -> Result<NDArray> {
        let mut ticks = simd::map(seconds, move |seconds| self.to_ticks(seconds));
        if let Some(old) = old {
            for ((new, &old), &seconds) in ticks.iter_mut().zip(&*self.ticks_of(old)?.values()?).zip(seconds)
            {
                *new = if self.to_seconds(old) == seconds { old } else { *new };
            }
        }
        NDArray::from_vec(ticks).cast(self.dtype)
    }
}
