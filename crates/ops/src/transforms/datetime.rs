use pourback_core::{DType, NDArray, TimeUnit};

use super::norm::pool;
use super::num::tap_as;
use super::{Intake, Norm, Transform, array, matrix};
use crate::fit::Moments;
use crate::tanks::DatetimeToNum;
use crate::{Result, Tube, Type, Value};

/// How datetimes become numbers. The default counts days since 1970, and puts the start of 1970 in place of NaT.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    /// The datetime that gives 0, as ticks since 1970 and their unit.
    pub zero: (i64, TimeUnit),
    /// The span that gives 1, as a number of some unit.
    pub period: (i64, TimeUnit),
    /// The datetime in place of NaT.
    pub fill: (i64, TimeUnit),
}

impl Default for Clock {
    fn default() -> Self {
        Self { zero: (0, TimeUnit::Day), period: (1, TimeUnit::Day), fill: (0, TimeUnit::Day) }
    }
}

pub(super) fn instant((ticks, unit): (i64, TimeUnit)) -> Result<NDArray> {
    Ok(NDArray::from_ticks(vec![ticks], unit).reshape(&[])?)
}

impl Clock {
    /// NaT gives NaN.
    pub(super) fn numbers(self, datetimes: Tube<'_>) -> Tube<'_> {
        datetimes
            .then(DatetimeToNum::seconds_from(self.zero.0, self.zero.1).per(self.period.0, self.period.1))
    }

    /// Taps `nats`, and gives the numbers with NaT filled.
    pub(super) fn filled(self, datetimes: Tube<'_>) -> Result<Tube<'_>> {
        Ok(self.numbers(datetimes.replace(datetimes.isnat().tap("nats"), instant(self.fill)?)))
    }
}

/// Datetimes. The tap `nats` marks NaT, and `nums` has them filled, counted on a [`Clock`] and then normalised.
#[derive(Debug, Clone)]
pub struct DateTime {
    intake: Intake,
    clock: Clock,
    norm: Norm,
    dtype: DType,
    moments: Vec<Moments>,
}

impl DateTime {
    /// A transform to `f64` that does not normalise.
    pub fn new(name: &str, clock: Clock) -> Self {
        Self {
            intake: Intake::new(name),
            clock,
            norm: Norm::default(),
            dtype: DType::F64,
            moments: Vec::new(),
        }
    }

    /// The same with a normalisation. What was fitted is forgotten.
    pub fn normalised(self, norm: Norm) -> Self {
        Self { norm, intake: Intake::new(&self.intake.name), moments: Vec::new(), ..self }
    }

    /// The same with `nums` of another type.
    pub fn with_dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }
}

impl Transform for DateTime {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        let moments = self
            .intake
            .read(batch, |batch| self.norm.measure(&array(self.clock.numbers(matrix(batch)?))?))?;
        pool(&mut self.moments, moments);
        Ok(())
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, array: Tube<'_>) -> Result<()> {
        self.intake.ty()?;
        tap_as(
            self.norm.fit_moments(&self.moments).wire(self.clock.filled(matrix(array)?)?)?,
            self.dtype,
            "nums",
        )
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        self.intake.ty().and_then(|_| self.norm.fit_moments(&self.moments).named())
    }
}
