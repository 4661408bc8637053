//! Making strided elements contiguous.

use std::borrow::Cow;
use std::ops::Range;

use crate::buffer::{Data, Word, with_buffer};
use crate::layout::{Layout, Positions, Step, div_rem};
use crate::memory::{self, Slots};
use crate::{Auto, Backend, CowArray, NDArray, Order, Result, tiles};

impl CowArray<'_> {
    /// The same array with its elements contiguous in `order`. They are copied only if they are not yet.
    pub fn to_order(&self, order: Order) -> Result<Self> {
        self.to_order_on(order, &Auto)
    }

    /// As [`to_order`](Self::to_order), on the given backend.
    pub fn to_order_on(&self, order: Order, backend: &dyn Backend) -> Result<Self> {
        let layout = &self.0.layout;
        let fits = if order == Order::C { layout.is_row_major } else { layout.is_column_major() };
        if fits { Ok(self.clone()) } else { self.copy_on(order, backend) }
    }

    /// A contiguous copy in `order`, which keeps no larger array alive. Strings still share their text.
    pub fn copy(&self, order: Order) -> Result<NDArray> {
        self.copy_on(order, &Auto)
    }

    /// As [`copy`](Self::copy), on the given backend.
    pub fn copy_on(&self, order: Order, backend: &dyn Backend) -> Result<NDArray> {
        let layout = &self.0.layout;
        let walk = if order == Order::C { layout } else { &layout.reversed() };
        let data =
            with_buffer!(&self.0.data, buffer => Data::from(gather(buffer.as_slice(), walk, backend)?));
        let dense = if self.is_shapeless() { layout.clone() } else { Layout::dense(self.shape(), order)? };
        Ok(self.with_data(data, dense))
    }
}

#[inline]
pub(crate) fn row_major<'w, W: Word>(
    words: &'w [W],
    layout: &Layout,
    backend: &dyn Backend,
) -> Result<Cow<'w, [W]>> {
    match layout.is_row_major {
        true => Ok(Cow::Borrowed(&words[layout.offset..][..layout.len])),
        false => gather(words, layout, backend).map(Cow::Owned),
    }
}

fn gather<W: Word>(words: &[W], layout: &Layout, backend: &dyn Backend) -> Result<Vec<W>> {
    if layout.len == 0 {
        return Ok(Vec::new());
    }
    if layout.is_row_major {
        let words = &words[layout.offset..];
        return memory::filled(layout.len, 1, backend, &|range, slots| slots.copy(&words[range]));
    }
    let steps = layout.merged();
    if let Some(axis) = tiles::axis_to_tile::<W>(&steps) {
        return tiles::transpose(words, layout.offset, &steps, axis, backend);
    }
    memory::filled(layout.len, 1, backend, &|range, slots| {
        gather_range(words, layout.offset, &steps, range, slots);
    })
}

/// Copies a range of the elements of a walk, which has no extent of zero.
pub(crate) fn gather_range<W: Word>(
    words: &[W],
    offset: usize,
    steps: &[Step],
    range: Range<usize>,
    slots: &mut Slots<'_, W>,
) {
    let (&run, outer) = steps.split_last().unwrap_or((&Step { extent: 1, stride: 1 }, &[]));
    let (runs_before, mut skip) = div_rem(range.start, run.extent);
    let (mut starts, mut left) = (Positions::new(outer, offset, runs_before), range.len());
    while left > 0 {
        let count = left.min(run.extent - skip);
        copy_run(words, starts.advance(), run.stride, skip..skip + count, slots);
        (skip, left) = (0, left - count);
    }
}

/// Copies the elements at `start + i * stride` for each `i` of `places`, of which there is at least one.
#[inline(always)]
fn copy_run<W: Word>(
    words: &[W],
    start: usize,
    stride: isize,
    places: Range<usize>,
    slots: &mut Slots<'_, W>,
) {
    let at = |place: usize| start.wrapping_add_signed(place as isize * stride);
    let (first, last) = (at(places.start), at(places.end - 1));
    match stride {
        1 => slots.copy(&words[first..=last]),
        0 => repeat(words[start], places.len(), slots),
        -1 => reverse(&words[last..=first], slots),
        2.. if places.len() > 8 => every_nth(&words[first..=last], stride as usize, places.len(), slots),
        _ => slots.extend(places.map(|place| words[at(place)])),
    }
}

// These are functions of their own so that the compiler knows that source and destination do not overlap.

#[inline(never)]
fn repeat<W: Word>(word: W, count: usize, slots: &mut Slots<'_, W>) {
    slots.extend((0..count).map(move |_| word));
}

#[inline(never)]
fn reverse<W: Word>(words: &[W], slots: &mut Slots<'_, W>) {
    let (rest, fours) = words.as_rchunks::<4>();
    slots.extend_groups(fours.iter().rev().map(|&[a, b, c, d]| [d, c, b, a]));
    slots.extend(rest.iter().rev().copied());
}

#[inline(never)]
fn every_nth<W: Word>(words: &[W], stride: usize, count: usize, slots: &mut Slots<'_, W>) {
    // The last element may have no room after it, so it is never part of a whole chunk.
    let done = if stride == 2 {
        slots.extend(words.as_chunks::<2>().0.iter().map(|pair| pair[0]));
        count - 1
    } else {
        let fours = words.chunks_exact(4 * stride);
        slots.extend_groups(
            fours.map(move |four| [four[0], four[stride], four[2 * stride], four[3 * stride]]),
        );
        (count - 1) / 4 * 4
    };
    slots.extend((done..count).map(move |at| words[at * stride]));
}
