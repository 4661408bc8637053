//! Picking rows by a mask, and putting them back.

use std::ops::{Not, Range};

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::buffer::{Buffer, Data, Word, with_buffer};
use crate::layout::{Axes, Layout};
use crate::memory::{Fresh, LEAST_TASK_BYTES, Slots};
use crate::simd::ones;
use crate::{Backend, CowArray, Error, NDArray, Order, Result, for_each, simd, try_map, vectorized};

/// The rows in one word of a mask.
const WORD: usize = 64;

/// A bit for each row of an array.
///
/// ```
/// use pourback_core::{Auto, Mask, NDArray};
///
/// let (x, mask) = (NDArray::from([5, 6, 7]), Mask::from(&[true, false, true][..]));
/// let (marked, others) = (mask.select(&x, &Auto)?, (!&mask).select(&x, &Auto)?);
/// assert_eq!(marked, NDArray::from([5, 7]));
/// assert_eq!(mask.merge(&marked, &others, &Auto)?, x);
/// # Ok::<(), pourback_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mask {
    /// The bits beyond `len` are clear.
    words: Vec<u64>,
    len: usize,
}

impl From<&[bool]> for Mask {
    fn from(flags: &[bool]) -> Self {
        let (whole, rest) = bytemuck::cast_slice::<_, u8>(flags).as_chunks::<WORD>();
        let mut words = vec![0; flags.len().div_ceil(WORD)];
        vectorized!(simd => for (word, flags) in words.iter_mut().zip(whole) {
            *word = u8x64::from_slice(simd, flags).simd_eq(1).to_bitmask();
        });
        if let Some(last) = words.get_mut(whole.len()) {
            *last = rest.iter().rev().fold(0, |word, &flag| word << 1 | u64::from(flag));
        }
        Self { words, len: flags.len() }
    }
}

impl Not for &Mask {
    type Output = Mask;

    fn not(self) -> Mask {
        let mut words = simd::map(&self.words, u64::not);
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (self.len.wrapping_neg() % WORD);
        }
        Mask { words, len: self.len }
    }
}

impl Mask {
    /// A mask of `len` rows that marks those in the given ranges, which must lie within it.
    pub fn from_ranges(len: usize, ranges: impl IntoIterator<Item = Range<usize>>) -> Result<Self> {
        let mut words: Vec<u64> = crate::memory::zeroed(len.div_ceil(WORD))?;
        for range in ranges {
            crate::slice::check_range(&range, len)?;
            let Range { mut start, end } = range;
            while start < end {
                let count = (WORD - start % WORD).min(end - start);
                words[start / WORD] |= u64::MAX >> (WORD - count) << (start % WORD);
                start += count;
            }
        }
        Ok(Self { words, len })
    }

    /// A mask of `len` rows that marks the given ones, which may come in any order.
    pub fn from_rows(len: usize, rows: &[usize], backend: &dyn Backend) -> Result<Self> {
        crate::take::check_rows(rows, len)?;
        let mark = |rows: &[usize]| {
            let mut words: Vec<u64> = crate::memory::zeroed(len.div_ceil(WORD))?;
            // Eight are read before any is written, since a read may have to wait for the writes before it.
            let (eights, rest) = rows.as_chunks::<8>();
            let mut mark = |row: usize| words[row / WORD] |= 1 << (row % WORD);
            eights.iter().for_each(|&eight| (0..8).for_each(|at| mark(eight[at])));
            rest.iter().copied().for_each(mark);
            Ok::<_, Error>(words)
        };
        let least = (LEAST_TASK_BYTES / size_of::<usize>()).max(len / WORD);
        if rows.len() < 2 * least {
            return Ok(Self { words: mark(rows)?, len });
        }
        let each =
            try_map(backend, rows.chunks(rows.len().div_ceil(backend.workers().max(1)).max(least)), mark)?;
        Ok(Self {
            words: each.into_iter().reduce(|a, b| simd::zip(&a, &b, |a, b| a | b)).unwrap_or_default(),
            len,
        })
    }

    /// How many rows are marked.
    pub fn count(&self) -> usize {
        count(&self.words)
    }

    /// The marked rows, in order.
    pub fn marked(&self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(at, &word)| ones(word).map(move |bit| at * WORD + bit))
    }

    /// The marked rows of `array`.
    pub fn select(&self, array: &CowArray<'_>, backend: &dyn Backend) -> Result<NDArray> {
        Error::check_count("rows", self.len, array.extent(0)?)?;
        let (layout, run) = with_rows(array, self.count())?;
        if layout.shape[0] == self.len {
            return array.to_shared();
        }
        let data = with_buffer!(&array.0.data, buffer => self.select_words(buffer, array, run, layout.len, backend)?);
        Ok(array.with_data(data, layout))
    }

    /// The marked rows of `array`, and the others.
    pub fn divide(&self, array: &CowArray<'_>, backend: &dyn Backend) -> Result<[NDArray; 2]> {
        Ok([self.select(array, backend)?, (!self).select(array, backend)?])
    }

    /// The rows of `marked` in the marked places, and those of `others` in the rest.
    pub fn merge(&self, marked: &NDArray, others: &NDArray, backend: &dyn Backend) -> Result<NDArray> {
        Error::check_count("unmarked rows", self.len - self.count(), others.extent(0)?)?;
        self.combine(marked, others, backend)
    }

    /// `array` with the rows of `marked` in place of its marked ones.
    pub fn overwrite(&self, marked: &NDArray, array: &NDArray, backend: &dyn Backend) -> Result<NDArray> {
        Error::check_count("rows", self.len, array.extent(0)?)?;
        self.combine(marked, array, backend)
    }

    /// `others` has either the unmarked rows or all.
    fn combine(&self, marked: &NDArray, others: &NDArray, backend: &dyn Backend) -> Result<NDArray> {
        Error::check_count("marked rows", self.count(), marked.extent(0)?)?;
        if marked.dtype() != others.dtype() {
            return Err(Error::WrongDType { expected: others.dtype(), found: marked.dtype() });
        }
        if marked.shape()[1..] != others.shape()[1..] {
            return Err(Error::Join(marked.shape().to_vec(), others.shape().to_vec()));
        }
        if marked.shape()[0] == self.len {
            return Ok(marked.clone());
        }
        let (layout, run) = with_rows(marked, self.len)?;
        let parts = others.sharing_text_with(marked)?;
        let data =
            with_buffer!(&parts[0].0.data, buffer => self.combine_words(buffer, &parts, run, backend)?);
        Ok(parts[0].with_data(data, layout))
    }

    fn select_words<W: Word>(
        &self,
        _: &Buffer<'_, W>,
        array: &CowArray<'_>,
        run: usize,
        len: usize,
        backend: &dyn Backend,
    ) -> Result<Data<'static>> {
        let source = array.words::<W>(backend)?;
        self.in_parts(
            run,
            len,
            |part| part.marked,
            backend,
            |part, slots| {
                for (&word, rows) in part.words.iter().zip(source[part.first * run..].chunks(WORD * run)) {
                    match (word, run) {
                        (u64::MAX, _) => slots.copy(rows),
                        (_, 1) => slots.extend(ones(word).map(|row| rows[row])),
                        _ => slots.copy_each(ones(word).map(|row| &rows[row * run..][..run])),
                    }
                }
            },
        )
    }

    fn combine_words<W: Word>(
        &self,
        _: &Buffer<'_, W>,
        parts: &[NDArray],
        run: usize,
        backend: &dyn Backend,
    ) -> Result<Data<'static>> {
        let (others, marked) = (parts[0].words::<W>(backend)?, parts[1].words::<W>(backend)?);
        let has_all = others.len() == self.len * run;
        self.in_parts(
            run,
            self.len * run,
            |part| part.rows,
            backend,
            |part, slots| {
                let mut marked = &marked[part.marked_before * run..];
                let mut others = &others[(part.first - if has_all { 0 } else { part.marked_before }) * run..];
                for (at, &word) in part.words.iter().enumerate() {
                    let rows = WORD.min(part.rows - at * WORD);
                    // The room is written first with whatever is at hand, and then set right.
                    match others.get(..rows * run) {
                        Some(some) => slots.copy(some),
                        None => slots.extend((0..rows * run).map(|_| W::default())),
                    }
                    let output = slots.last_mut(rows * run);
                    if has_all || word == 0 {
                        others = &others[rows * run..];
                    } else {
                        others = spread(others, !word & u64::MAX >> (WORD - rows), run, output);
                    }
                    marked = spread(marked, word, run, output);
                }
            },
        )
    }

    /// `len` words, of which `write` gives `run` for each of the `rows_of` a part.
    fn in_parts<W: Word>(
        &self,
        run: usize,
        len: usize,
        rows_of: impl Fn(&Part<'_>) -> usize,
        backend: &dyn Backend,
        write: impl Fn(&Part<'_>, &mut Slots<'_, W>) + Sync,
    ) -> Result<Data<'static>> {
        let mut fresh = Fresh::new(len)?;
        if len > 0 {
            let (mut all, mut marked_before) = (fresh.slots(), 0);
            let size = (LEAST_TASK_BYTES / size_of::<W>() / run).div_ceil(WORD).max(1);
            let parts = self.words.chunks(size).enumerate().map(|(index, words)| {
                let (first, marked) = (index * size * WORD, count(words));
                let part =
                    Part { words, first, rows: (size * WORD).min(self.len - first), marked, marked_before };
                marked_before += marked;
                (all.split_off(rows_of(&part) * run), part)
            });
            let parts: smallvec::SmallVec<_, 1> = parts.collect();
            for_each(backend, parts.into_iter(), |(mut slots, part)| write(&part, &mut slots));
        }
        Ok(fresh.finish().into())
    }
}

/// The rows of one task.
struct Part<'a> {
    words: &'a [u64],
    first: usize,
    rows: usize,
    marked: usize,
    marked_before: usize,
}

/// The layout of an array like this with another number of rows, and the elements in a row.
fn with_rows(array: &CowArray<'_>, rows: usize) -> Result<(Layout, usize)> {
    let mut shape = Axes::from(array.shape());
    shape[0] = rows;
    Ok((Layout::dense(&shape, Order::C)?, shape[1..].iter().product()))
}

/// Copies the first rows of `source` to the rows of `output` that `word` marks, and gives the rest.
#[inline(always)]
fn spread<'s, W: Copy>(source: &'s [W], word: u64, run: usize, output: &mut [W]) -> &'s [W] {
    let (now, later) = source.split_at(word.count_ones() as usize * run);
    match (word, run) {
        (u64::MAX, _) => output.copy_from_slice(now),
        (_, 1) => ones(word).zip(now).for_each(|(row, &value)| output[row] = value),
        _ => {
            for (row, values) in ones(word).zip(now.chunks_exact(run)) {
                output[row * run..][..run].copy_from_slice(values);
            }
        }
    }
    later
}

fn count(words: &[u64]) -> usize {
    simd::fold(words, 0, |count, word| count + word.count_ones() as usize)
}
