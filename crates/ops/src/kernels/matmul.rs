//! Products of rows with a matrix. Each sum runs in order and without fused operations, so its bits are portable.

use std::ops::Range;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use pourback_core::memory::{self, Slots};
use pourback_core::{Backend, NDArray, vectorized};

use crate::Result;

/// A tile of the result stays in registers while the sums run.
const ROWS: usize = 4;
const COLUMNS: usize = 8;

/// `(x - before) @ matrix + after`.
#[derive(Debug)]
pub(crate) struct Affine {
    before: Vec<f64>,
    /// The matrix in strips of columns, the last of which is padded.
    strips: Vec<Weights>,
    after: Vec<[f64; COLUMNS]>,
    outputs: usize,
}

/// One row of a strip, on one cache line.
#[derive(Debug)]
#[repr(align(64))]
struct Weights([f64; COLUMNS]);

impl Affine {
    pub fn new(before: Option<&NDArray>, matrix: &NDArray, after: Option<&NDArray>) -> Result<Self> {
        let (inputs, outputs, values) = (matrix.shape()[0], matrix.shape()[1], matrix.values::<f64>()?);
        let or_zeros = |vector: Option<&NDArray>, len| {
            vector.map_or(Ok(vec![0.0; len]), |vector| vector.clone().into_vec())
        };
        let strip = |row: &[f64], start: usize| {
            let padded = || std::array::from_fn(|column| row.get(start + column).copied().unwrap_or(0.0));
            row[start..].first_chunk().copied().unwrap_or_else(padded)
        };
        let (starts, after) = ((0..outputs).step_by(COLUMNS), or_zeros(after, outputs)?);
        let mut strips = Vec::with_capacity(starts.len() * inputs);
        for start in starts.clone() {
            strips.extend(values.chunks(outputs).map(|row| Weights(strip(row, start))));
        }
        Ok(Self {
            before: or_zeros(before, inputs)?,
            strips,
            after: starts.map(|start| strip(&after, start)).collect(),
            outputs,
        })
    }

    pub fn inputs(&self) -> usize {
        self.before.len()
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    pub fn apply(&self, values: &[f64], rows: usize, backend: &dyn Backend) -> Result<Vec<f64>> {
        let (inputs, outputs) = (self.inputs(), self.outputs);
        let fill = |range: Range<usize>, slots: &mut Slots<'_, f64>| {
            let (mut centered, mut tiles) =
                (vec![0.0; ROWS * inputs], vec![[0.0; COLUMNS]; ROWS * self.after.len()]);
            let rows = range.start / outputs..range.end / outputs;
            vectorized!(simd => for first in rows.clone().step_by(ROWS) {
                let count = ROWS.min(rows.end - first);
                for row in 0..count {
                    let own = &mut centered[row * inputs..][..inputs];
                    let values = &values[(first + row) * inputs..][..inputs];
                    for ((centered, value), before) in own.iter_mut().zip(values).zip(&self.before) {
                        *centered = value - before;
                    }
                }
                self.multiply(simd, &centered, &mut tiles);
                if outputs.is_multiple_of(COLUMNS) {
                    slots.extend_groups(tiles[..count * self.after.len()].iter().copied());
                } else {
                    let rows = tiles.chunks_exact(self.after.len()).take(count);
                    rows.for_each(|row| slots.copy(&row.as_flattened()[..outputs]));
                }
            });
        };
        Ok(memory::filled(pourback_core::shape_len(&[rows, outputs])?, ROWS * outputs, backend, &fill)?)
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, rows: &[f64], results: &mut [[f64; COLUMNS]]) {
        let (inputs, strips) = (self.inputs(), self.after.len());
        let (a, b, c, d) = (
            &rows[..inputs],
            &rows[inputs..][..inputs],
            &rows[2 * inputs..][..inputs],
            &rows[3 * inputs..][..inputs],
        );
        for (at, after) in self.after.iter().enumerate() {
            let (strip, mut sums) = (&self.strips[at * inputs..][..inputs], [f64x8::splat(simd, 0.0); ROWS]);
            for ((((weights, &a), &b), &c), &d) in strip.iter().zip(a).zip(b).zip(c).zip(d) {
                let weights = f64x8::load_array_ref(simd, &weights.0);
                sums = [
                    sums[0] + weights * a,
                    sums[1] + weights * b,
                    sums[2] + weights * c,
                    sums[3] + weights * d,
                ];
            }
            for (row, sum) in sums.into_iter().enumerate() {
                (sum + f64x8::load_array_ref(simd, after)).store_array(&mut results[row * strips + at]);
            }
        }
    }
}
