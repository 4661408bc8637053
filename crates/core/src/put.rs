//! Putting elements at given positions.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use crate::buffer::{Data, Word, with_buffer};
use crate::copy::row_major;
use crate::layout::{Axes, Layout};
use crate::memory::{Fresh, LEAST_TASK_BYTES};
use crate::take::check_rows;
use crate::{Backend, CowArray, Error, NDArray, Order, Result, for_each, simd, vectorized};

/// Each part reads all the positions, so more parts than this gain nothing.
const MOST_PARTS: usize = 8;

impl CowArray<'_> {
    /// The inverse of [`take_rows`](Self::take_rows): `len` rows, of which row `rows[i]` is this array's row `i`.
    ///
    /// Where a row is named twice, the later wins. Rows that are not named are zeros.
    pub fn put_rows(&self, rows: &[usize], len: usize, backend: &dyn Backend) -> Result<NDArray> {
        Error::check_count("rows", rows.len(), self.extent(0)?)?;
        let mut shape = Axes::from(self.shape());
        shape[0] = len;
        let (layout, run) = (Layout::dense(&shape, Order::C)?, shape[1..].iter().product());
        let data = with_buffer!(&self.0.data, buffer => {
            let words = &*row_major(buffer.as_slice(), &self.0.layout, backend)?;
            Data::from(match run {
                1 => scatter(rows, len, 1, backend, |from, to, part| part[to] = words[from]),
                _ => scatter(rows, len, run, backend, |from, to, part| {
                    part[to * run..][..run].copy_from_slice(&words[from * run..][..run]);
                }),
            }?)
        });
        Ok(self.with_data(data, layout))
    }
}

/// `len` rows of `run` zeros, and then `put` of each place in `rows`, a row within a part, and that part.
fn scatter<W: Word>(
    rows: &[usize],
    len: usize,
    run: usize,
    backend: &dyn Backend,
    put: impl Fn(usize, usize, &mut [W]) + Sync,
) -> Result<Vec<W>> {
    check_rows(rows, len)?;
    let work = rows.len().saturating_mul(size_of::<usize>().max(run * size_of::<W>()));
    let parts = if work < 2 * LEAST_TASK_BYTES { 1 } else { backend.workers().clamp(1, MOST_PARTS) };
    let (mut fresh, step) = (Fresh::new(len * run)?, len.div_ceil(parts).max(1));
    let mut all = fresh.slots();
    let parts = (0..len).step_by(step).map(move |first| (first, step.min(len - first)));
    for_each(
        backend,
        parts.map(move |(first, count)| (first, count, all.split_off(count * run))),
        |(first, count, mut slots)| {
            slots.extend((0..count * run).map(|_| W::default()));
            let part = slots.last_mut(count * run);
            vectorized!(simd => for (start, rows) in (0..).step_by(64).zip(rows.chunks(64)) {
                simd::ones(within(simd, rows, first, count)).for_each(|at| put(start + at, rows[at] - first, part));
            });
        },
    );
    Ok(fresh.finish())
}

/// A bit for each of up to 64 rows, which is set if it is one of the `count` from `first` on.
#[inline(always)]
fn within<S: Simd>(simd: S, rows: &[usize], first: usize, count: usize) -> u64 {
    match bytemuck::try_cast_slice::<_, u64>(rows) {
        Ok(rows) if rows.len() == 64 => {
            let mut mask = 0;
            for (at, eight) in rows.as_chunks().0.iter().enumerate() {
                mask |=
                    (u64x8::load_array_ref(simd, eight) - first as u64).simd_lt(count as u64).to_bitmask()
                        << (8 * at);
            }
            mask
        }
        _ => rows.iter().rev().fold(0, |mask, row| mask << 1 | u64::from(row.wrapping_sub(first) < count)),
    }
}
