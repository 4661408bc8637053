use std::f64::consts::TAU;

use pourback_core::{Auto, DType, NDArray, TimeUnit, try_map};

use super::datetime::instant;
use super::{Clock, Intake, Transform, array, columns};
use crate::error::ensure;
use crate::tanks::PhaseDecomp;
use crate::{Error, Result, Tube, Type, Value};

/// Two columns, of times and amplitudes. The fit finds the strongest whole frequencies over a window of time.
///
/// `nums` has each time's phase at those frequencies and `div` its whole turns. `amps` has the amplitudes as they
/// are, and `nats` marks NaT.
#[derive(Debug, Clone)]
pub struct Fourier {
    intake: Intake,
    clock: Clock,
    end: (i64, TimeUnit),
    frequencies: usize,
    top: usize,
    count: u64,
    /// For each frequency *k*, the sum of amplitude · exp(−2πi*kt*).
    sums: Vec<[f64; 2]>,
}

impl Fourier {
    /// A transform for the window from the clock's zero to `end`, with the frequencies from 0 below `frequencies`.
    pub fn new(name: &str, clock: Clock, end: (i64, TimeUnit), frequencies: usize) -> Self {
        Self {
            intake: Intake::new(name),
            clock,
            end,
            frequencies,
            top: frequencies,
            count: 0,
            sums: Vec::new(),
        }
    }

    /// The same with phases for only the `top` strongest frequencies.
    pub fn with_top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// The times and the amplitudes, and the number that the window's end gives.
    fn parts<'g>(clock: Clock, end: (i64, TimeUnit), batch: Tube<'g>) -> Result<([Tube<'g>; 2], f64)> {
        let pair = columns(batch)?.try_into().map_err(|all: Vec<_>| Error::Count {
            what: "columns",
            expected: 2,
            found: all.len(),
        })?;
        let scratch = crate::GraphBuilder::default();
        let window = array(clock.numbers(scratch.constant(instant(end)?)))?.get::<f64>(&[])?;
        ensure(window != 0.0 && window.is_finite(), "the window must end at another time than it starts")?;
        Ok((pair, window))
    }

    /// The frequencies from the strongest down, with the higher first on a tie, and their coefficients.
    fn spectrum(&self) -> Result<Vec<(f64, [f64; 2])>> {
        self.intake.ty()?;
        let mean = |(k, sums): (usize, &[f64; 2])| (k as f64, sums.map(|sum| sum / self.count.max(1) as f64));
        let mut spectrum: Vec<_> = self.sums.iter().enumerate().rev().map(mean).collect();
        spectrum.sort_by(|(_, a), (_, b)| libm::hypot(b[0], b[1]).total_cmp(&libm::hypot(a[0], a[1])));
        Ok(spectrum)
    }
}

impl Transform for Fourier {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        let [times, amplitudes] = self.intake.read(batch, |batch| {
            let ([times, amplitudes], window) = Self::parts(self.clock, self.end, batch)?;
            ensure(self.frequencies <= 1_000_000, "there are at most a million frequencies")?;
            amplitudes.ty()?.require("amps", "numbers", DType::is_number)?;
            let (times, amplitudes) =
                (array(self.clock.numbers(times) / window)?, array(amplitudes.cast(DType::F64))?);
            Error::check_count("amplitudes", times.len(), amplitudes.len())?;
            Ok([times, amplitudes])
        })?;
        let (times, amplitudes) = (times.values::<f64>()?, amplitudes.values::<f64>()?);
        let points: Vec<_> = times
            .iter()
            .zip(&*amplitudes)
            .filter(|(time, amplitude)| time.is_finite() && amplitude.is_finite())
            .collect();
        self.sums.resize(self.frequencies, [0.0; 2]);
        let sum = |k: usize| {
            let add = |[re, im]: [f64; 2], &(time, amplitude): &(&f64, &f64)| {
                let (sin, cos) = libm::sincos(TAU * (k as f64 * time).fract());
                [re + amplitude * cos, im - amplitude * sin]
            };
            Ok::<_, !>(points.iter().fold(self.sums[k], add))
        };
        let Ok(sums) = try_map(&Auto, 0..self.sums.len(), sum);
        (self.sums, self.count) = (sums, self.count + points.len() as u64);
        Ok(())
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, array: Tube<'_>) -> Result<()> {
        ensure(self.top <= self.frequencies, "there are fewer frequencies than top ones")?;
        let strongest = NDArray::from_vec(self.spectrum()?[..self.top].iter().map(|&(k, _)| k).collect());
        let builder = array.builder();
        let ([times, amplitudes], window) = Self::parts(self.clock, self.end, array)?;
        let [phases, turns] = builder
            .add_many(PhaseDecomp, [self.clock.filled(times)? / window, builder.plugged("w_k", strongest)]);
        phases.tap("nums");
        turns.tap("div");
        amplitudes.reshape(&[-1, 1]).tap("amps").ty().map(drop)
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        let spectrum = self.spectrum()?;
        let each = |name: &str, of: fn(&(f64, [f64; 2])) -> f64| {
            (name.into(), NDArray::from_vec(spectrum.iter().map(of).collect()))
        };
        Ok(vec![
            each("w_k", |line| line.0),
            each("X_k_re", |line| line.1[0]),
            each("X_k_im", |line| line.1[1]),
        ])
    }
}
