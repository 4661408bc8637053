use pourback_core::{DType, NDArray};

use super::norm::pool;
use super::{Intake, Norm, Transform, array, matrix};
use crate::fit::Moments;
use crate::{Result, Tube, Type, Value};

/// Numbers. The tap `nans` marks NaN, and `nums` has the numbers with NaN filled and then normalised.
///
/// Infinities are left out of the fit too, and are poured as they are.
#[derive(Debug, Clone)]
pub struct Num {
    intake: Intake,
    norm: Norm,
    fill: f64,
    dtype: Option<DType>,
    moments: Vec<Moments>,
}

impl Num {
    /// A transform that fills with 0, and does not normalise.
    pub fn new(name: &str) -> Self {
        Self { intake: Intake::new(name), norm: Norm::default(), fill: 0.0, dtype: None, moments: Vec::new() }
    }

    /// The same with a normalisation. What was fitted is forgotten.
    pub fn normalised(self, norm: Norm) -> Self {
        Self { norm, intake: Intake::new(&self.intake.name), moments: Vec::new(), ..self }
    }

    /// The same with another number in place of NaN.
    pub fn filled_with(self, fill: f64) -> Self {
        Self { fill, ..self }
    }

    /// The same with `nums` of another type than the input's floats, or than `f64` for integers.
    pub fn with_dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }
}

impl Transform for Num {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        let moments = self.intake.read(batch, |batch| {
            let numbers = matrix(batch)?;
            numbers.ty()?.require("array", "numbers", DType::is_number)?;
            self.norm.measure(&array(numbers)?)
        })?;
        pool(&mut self.moments, moments);
        Ok(())
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, array: Tube<'_>) -> Result<()> {
        self.intake.ty()?;
        let numbers = matrix(array)?;
        let (nans, dtype) = (numbers.isnan().tap("nans"), numbers.ty()?.array()?.0);
        let (filled, dtype) =
            if dtype.is_float() { (numbers.replace(nans, self.fill), dtype) } else { (numbers, DType::F64) };
        tap_as(self.norm.fit_moments(&self.moments).wire(filled)?, self.dtype.unwrap_or(dtype), "nums")
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        self.intake.ty().and_then(|_| self.norm.fit_moments(&self.moments).named())
    }
}

pub(super) fn tap_as(tube: Tube<'_>, dtype: DType, name: &str) -> Result<()> {
    if tube.ty()?.array()?.0 == dtype { tube } else { tube.cast(dtype) }.tap(name).ty().map(drop)
}
