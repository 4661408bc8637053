//! Folds the middle axis of an array of three, in an order that no backend or CPU changes.

use pourback_core::{Backend, for_each, simd};

use crate::Result;

/// About how many values one task folds.
const TASK: usize = 1 << 16;
/// Neighbouring values go to this many accumulators in turn, which are merged at the end.
const LANES: usize = 32;
/// Rows that are shorter than this are taken several at a time.
const WIDE: usize = 256;

/// The extents of the three axes.
#[derive(Clone, Copy)]
pub(crate) struct Folding<'a> {
    pub outer: usize,
    pub count: usize,
    pub inner: usize,
    pub backend: &'a dyn Backend,
}

impl Folding<'_> {
    /// A result for each place of the outer and inner axes. Merging `empty` into one must change nothing.
    pub fn fold<T: Copy + Sync, A: Copy + Send + Sync>(
        self,
        values: &[T],
        empty: A,
        step: impl Fn(A, T) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> Result<Vec<A>> {
        self.fold_with(
            values,
            &vec![(); self.outer * self.inner],
            empty,
            move |folded, value, ()| step(folded, value),
            merge,
        )
    }

    /// As [`fold`](Self::fold), with something of its `own` for each result.
    pub fn fold_with<T: Copy + Sync, C: Copy + Sync, A: Copy + Send + Sync>(
        self,
        values: &[T],
        own: &[C],
        empty: A,
        step: impl Fn(A, T, C) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> Result<Vec<A>> {
        let Self { outer, count, inner, backend } = self;
        // The middle axis is cut into pieces, and wide rows into strips.
        let (rows, strip) = ((TASK / inner.max(1)).max(64), inner.clamp(1, TASK / 16));
        let pieces = count.div_ceil(rows).max(1);
        let mut partial =
            pourback_core::memory::filled(outer * pieces * inner, 1, backend, &|range, slots| {
                slots.extend(range.map(|_| empty));
            })?;
        let task = strip * (TASK / (strip * count.clamp(1, rows))).max(1);
        let kernel = Kernel { empty, step, merge };
        let backend = if size_of_val(values) < 2 << 20 { &pourback_core::Serial } else { backend };
        for_each(backend, partial.chunks_mut(task).enumerate(), |(index, mut results)| {
            let (piece, mut column) = (index * task / inner, index * task % inner);
            let (mut matrix, mut row) = (piece / pieces, piece % pieces * rows);
            simd::avx2_or_baseline(
                #[inline(always)]
                || {
                    while let Some(now) = results
                        .split_off_mut(..results.len().min(inner - column))
                        .filter(|now| !now.is_empty())
                    {
                        let values =
                            &values[(matrix * count + row) * inner..][..rows.min(count - row) * inner];
                        kernel.piece(
                            values,
                            inner,
                            column,
                            &own[matrix * inner + column..][..now.len()],
                            now,
                        );
                        column = 0;
                        (matrix, row) =
                            if row + rows < count { (matrix, row + rows) } else { (matrix + 1, 0) };
                    }
                },
            );
        });
        if pieces == 1 || inner == 0 {
            return Ok(partial);
        }
        let mut results = Vec::with_capacity(outer * inner);
        for matrix in partial.chunks_exact(pieces * inner) {
            let start = results.len();
            results.extend_from_slice(&matrix[..inner]);
            matrix
                .chunks_exact(inner)
                .skip(1)
                .for_each(|piece| kernel.merge_into(&mut results[start..], piece));
        }
        Ok(results)
    }
}

struct Kernel<A, S, M> {
    empty: A,
    step: S,
    merge: M,
}

impl<A: Copy, S, M: Fn(A, A) -> A> Kernel<A, S, M> {
    /// Folds rows of `inner` values into `results`, which are for the columns from `column` on.
    #[inline(always)]
    fn piece<T: Copy, C: Copy>(&self, values: &[T], inner: usize, column: usize, own: &[C], results: &mut [A])
    where
        S: Fn(A, T, C) -> A,
    {
        if inner == 1 {
            return results[0] = self.line(values, own[0]);
        }
        let together = WIDE / inner;
        if together < 2 || values.len() < 4 * WIDE {
            return values.chunks_exact(inner).for_each(|row| self.step_each(results, &row[column..], own));
        }
        let (mut wide, own) = ([self.empty; WIDE], own.repeat(together));
        for rows in values.chunks(own.len()) {
            self.step_each(&mut wide, rows, &own);
        }
        wide[..own.len()].chunks_exact(inner).for_each(|row| self.merge_into(results, row));
    }

    #[inline(always)]
    fn line<T: Copy, C: Copy>(&self, values: &[T], own: C) -> A
    where
        S: Fn(A, T, C) -> A,
    {
        let (whole, rest) = values.as_chunks::<LANES>();
        let mut folded = self.empty;
        if !whole.is_empty() {
            let mut lanes = [self.empty; LANES];
            for chunk in whole {
                for lane in 0..LANES {
                    lanes[lane] = (self.step)(lanes[lane], chunk[lane], own);
                }
            }
            for half in [16, 8, 4, 2, 1] {
                for lane in 0..half {
                    lanes[lane] = (self.merge)(lanes[lane], lanes[lane + half]);
                }
            }
            folded = lanes[0];
        }
        rest.iter().fold(folded, |folded, &value| (self.step)(folded, value, own))
    }

    #[inline(always)]
    fn step_each<T: Copy, C: Copy>(&self, results: &mut [A], values: &[T], own: &[C])
    where
        S: Fn(A, T, C) -> A,
    {
        for ((result, &value), &own) in results.iter_mut().zip(values).zip(own) {
            *result = (self.step)(*result, value, own);
        }
    }

    #[inline(always)]
    fn merge_into(&self, results: &mut [A], others: &[A]) {
        results.iter_mut().zip(others).for_each(|(result, &other)| *result = (self.merge)(*result, other));
    }
}
