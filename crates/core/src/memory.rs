//! Fresh memory for the results of kernels, which is where most of the time of a large copy goes.

#![allow(unsafe_code, reason = "each block gives what it was measured to save")]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Zeroable;

use crate::formula::{map_into, zip_into};
use crate::{Backend, Element, Error, Result, for_each};

/// Waking a thread takes about as long as writing a tenth of this.
pub(crate) const LEAST_TASK_BYTES: usize = 512 << 10;

const HUGE_PAGE: usize = 2 << 20;
pub(crate) const CACHE_LINE: usize = 64;

/// A vector of zeros. A large one costs nothing until it is touched.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))?;
    advise_huge_pages(&mut values);
    Ok(values)
}

/// A table of zeros that is read at random. It starts at a huge page, which spares translating most addresses.
#[derive(Debug)]
pub struct Table<T, const N: usize> {
    memory: Vec<T>,
    start: usize,
}

impl<T: Zeroable, const N: usize> Table<T, N> {
    /// A table that costs nothing until it is touched.
    pub fn new() -> Result<Self> {
        let slack = HUGE_PAGE / size_of::<T>();
        let memory: Vec<T> = zeroed(N + slack)?;
        Ok(Self { start: memory.as_ptr().align_offset(HUGE_PAGE).min(slack), memory })
    }
}

impl<T, const N: usize> std::ops::Deref for Table<T, N> {
    type Target = [T; N];

    #[inline(always)]
    fn deref(&self) -> &[T; N] {
        &self.memory[self.start..].as_chunks().0[0]
    }
}

/// An empty vector with room for `len` elements.
pub fn with_room<T>(len: usize) -> Result<Vec<T>> {
    Ok(Fresh::new(len)?.values)
}

/// Appends to a vector that may grow large. Room costs nothing until it is touched, so it is taken in long steps.
pub fn append<T: Copy>(values: &mut Vec<T>, more: &[T]) -> Result<()> {
    let len = values.len() + more.len();
    if len > values.capacity() {
        let step = if size_of_val(&values[..]) < 64 << 20 { 16 } else { 2 };
        let mut larger = with_room(step * len)?;
        larger.extend_from_slice(values);
        *values = larger;
    }
    values.extend_from_slice(more);
    Ok(())
}

/// A vector whose elements `write` gives, a range at a time. Ranges start at multiples of `unit`.
///
/// # Panics
///
/// If `write` leaves part of its range unwritten.
pub fn filled<T: Send>(
    len: usize,
    unit: usize,
    backend: &dyn Backend,
    write: &(dyn Fn(Range<usize>, &mut Slots<'_, T>) + Sync),
) -> Result<Vec<T>> {
    let mut fresh = Fresh::new(len)?;
    let (room, total) = (&mut fresh.values.spare_capacity_mut()[..len], &fresh.written);
    in_parts(room, unit, backend, |start, room| {
        write(start..start + room.len(), &mut Slots { room, written: 0, total });
    });
    Ok(fresh.finish())
}

/// `f` of each value, in vectorised loops on the backend.
#[inline]
pub fn mapped<A: Copy + Sync, B: Element>(
    values: &[A],
    backend: &dyn Backend,
    f: impl Fn(A) -> B + Sync,
) -> Result<Vec<B>> {
    let write = |range, slots: &mut Slots<'_, _>| map_into(&values[range], slots, &f);
    computed(values.len(), size_of::<A>() + size_of::<B>(), backend, &write).map(B::into_values)
}

/// As [`mapped`], for each pair of values of two slices that are equally long.
#[inline]
pub fn zipped<A: Copy + Sync, B: Copy + Sync, C: Element>(
    a: &[A],
    b: &[B],
    backend: &dyn Backend,
    f: impl Fn(A, B) -> C + Sync,
) -> Result<Vec<C>> {
    Error::check_count("values", a.len(), b.len())?;
    let write =
        |range: Range<usize>, slots: &mut Slots<'_, _>| zip_into(&a[range.clone()], &b[range], slots, &f);
    computed(a.len(), size_of::<A>() + size_of::<B>() + size_of::<C>(), backend, &write).map(C::into_values)
}

/// As [`filled`], for elements that each take the reading and writing of so many `bytes`.
pub fn computed<T: Copy + Send>(
    len: usize,
    bytes: usize,
    backend: &dyn Backend,
    write: &(dyn Fn(Range<usize>, &mut Slots<'_, T>) + Sync),
) -> Result<Vec<T>> {
    let (mut fresh, part) = (Fresh::new(len)?, (2 * LEAST_TASK_BYTES / bytes.max(1)).max(1));
    let mut all = fresh.slots();
    if len <= 2 * part {
        write(0..len, &mut all);
    } else {
        // Parts of a large output are large too, since threads that meet in a huge page both clear it.
        let part = part.max(len / (8 * backend.workers().max(1)));

        let ranges = (0..len).step_by(part).map(|start| start..len.min(start + part));
        for_each(backend, ranges.map(|range| (all.split_off(range.len()), range)), |(mut slots, range)| {
            write(range, &mut slots);
        });
    }
    drop(all);
    Ok(fresh.finish())
}

/// A vector that is yet to be written.
pub struct Fresh<T> {
    values: Vec<T>,
    len: usize,
    written: AtomicUsize,
}

impl<T> Fresh<T> {
    /// Room for `len` elements.
    #[inline]
    pub fn new(len: usize) -> Result<Self> {
        let mut values = Vec::new();
        values.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
        advise_huge_pages(&mut values.spare_capacity_mut()[..len]);
        Ok(Self::within(values, len))
    }

    /// The same in an empty vector that has the room.
    #[inline]
    pub(crate) fn within(values: Vec<T>, len: usize) -> Self {
        Self { values, len, written: AtomicUsize::new(0) }
    }

    /// All of its room. What was written before no longer counts.
    #[inline]
    pub fn slots(&mut self) -> Slots<'_, T> {
        *self.written.get_mut() = 0;
        Slots { room: &mut self.values.spare_capacity_mut()[..self.len], written: 0, total: &self.written }
    }

    /// The vector. It panics unless every slot was written.
    #[inline]
    pub fn finish(self) -> Vec<T> {
        let Self { mut values, len, written } = self;
        assert_eq!(written.into_inner(), len, "a kernel or the backend left part of the work undone");
        // SAFETY: the parts do not overlap, and each counts only slots that it wrote, each once. So all `len`
        // slots are written. Zeroing them first would make a copy of 10,000 elements half as slow again.
        unsafe { values.set_len(len) };
        values
    }
}

/// Calls `work` on parts of `output`, none of them empty, and tells it the multiple of `unit` where each starts.
#[inline]
pub fn in_parts<T: Send>(
    mut output: &mut [T],
    unit: usize,
    backend: &dyn Backend,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    let (len, least) = (output.len(), LEAST_TASK_BYTES / size_of::<T>());
    if (1..2 * least).contains(&len) {
        return work(0, output);
    }
    // Large parts first and small ones last, so that the threads finish together. Parts of a large output
    // end where huge pages do, because threads that meet in one both clear it.
    let (shares, mut parts) = (2 * backend.workers().max(1), Vec::new());
    let page = if size_of_val(output) >= 4 * HUGE_PAGE { HUGE_PAGE } else { size_of::<T>() };
    while !output.is_empty() {
        let (start, share) = (output.as_ptr().addr(), (output.len() / shares).max(least));
        let end = (start + share * size_of::<T>()).next_multiple_of(page);
        let size = ((end - start) / size_of::<T>()).next_multiple_of(unit).min(output.len());
        parts.push((
            len - output.len(),
            output.split_off_mut(..size).expect("the part is no larger than the rest"),
        ));
    }
    for_each(backend, parts.into_iter(), |(start, part)| work(start, part));
}

/// Room that is written from its start to its end.
pub struct Slots<'a, T> {
    room: &'a mut [MaybeUninit<T>],
    /// The slots before this one are written.
    written: usize,
    total: &'a AtomicUsize,
}

impl<T> Drop for Slots<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.written > 0 {
            self.total.fetch_add(self.written, Ordering::Relaxed);
        }
    }
}

impl<T: Copy> Slots<'_, T> {
    /// Gives away the first `len` slots, before any is written.
    #[inline]
    pub fn split_off(&mut self, len: usize) -> Self {
        assert_eq!(self.written, 0);
        Self { room: self.room.split_off_mut(..len).expect("there is room"), written: 0, total: self.total }
    }

    /// Gives up the slots before the first cache line, so that no vector straddles two.
    pub(crate) fn align(&mut self) {
        self.split_off(self.room.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE / size_of::<T>()));
    }

    /// Starts again, for room that is only scratch.
    #[inline(always)]
    pub(crate) fn rewind(&mut self) {
        self.written = 0;
    }

    /// The `len` values that were written last.
    #[inline(always)]
    pub(crate) fn last(&self, len: usize) -> &[T] {
        // SAFETY: these slots are written. Reading a block back from its place in the output spares a copy
        // from scratch, which makes an addition of a million elements a fifth slower.
        unsafe { self.room[..self.written][self.written - len..].assume_init_ref() }
    }

    /// The `len` values that were written last, to change.
    #[inline(always)]
    pub fn last_mut(&mut self, len: usize) -> &mut [T] {
        // SAFETY: as in `last`.
        unsafe { self.room[..self.written][self.written - len..].assume_init_mut() }
    }

    /// Writes the next values, as many as fit.
    #[inline(always)]
    pub fn extend(&mut self, values: impl Iterator<Item = T>) {
        let mut count = 0;
        for (slot, value) in self.room[self.written..].iter_mut().zip(values) {
            slot.write(value);
            count += 1;
        }
        self.written += count;
    }

    /// As [`extend`](Self::extend), for a loop that is unrolled by hand.
    #[inline(always)]
    pub fn extend_groups<const N: usize>(&mut self, groups: impl Iterator<Item = [T; N]>) {
        let mut count = 0;
        for (slots, group) in self.room[self.written..].as_chunks_mut::<N>().0.iter_mut().zip(groups) {
            (0..N).for_each(|at| _ = slots[at].write(group[at]));
            count += N;
        }
        self.written += count;
    }

    /// Writes all of `values`, for which there must be room.
    #[inline(always)]
    pub fn copy(&mut self, values: &[T]) {
        self.room[self.written..][..values.len()].write_copy_of_slice(values);
        self.written += values.len();
    }

    /// As [`copy`](Self::copy) for each, with the count kept in a register.
    #[inline(always)]
    pub(crate) fn copy_each<'v>(&mut self, runs: impl Iterator<Item = &'v [T]>)
    where
        T: 'v,
    {
        let (len, mut rest) = (self.room.len(), &mut self.room[self.written..]);
        for run in runs {
            rest.split_off_mut(..run.len()).expect("there is room").write_copy_of_slice(run);
        }
        self.written = len - rest.len();
    }
}

/// Starts to load a cache line that will be read soon.
#[inline(always)]
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(unused_variables, reason = "stable Rust has no prefetch there")
)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction, which cannot fault. It takes a quarter off taking rows.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

fn out_of_memory<T>(len: usize) -> Error {
    Error::OutOfMemory(len.saturating_mul(size_of::<T>()))
}

/// Most distributions give huge pages only to those who ask.
#[cfg(target_os = "linux")]
fn advise_huge_pages<T>(memory: &mut [T]) {
    let (start, bytes) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(memory));
    if bytes >= 2 * HUGE_PAGE {
        let skip = start.align_offset(HUGE_PAGE);
        // SAFETY: the range is aligned to pages and lies within `memory`, and this advice changes no contents.
        // If it is refused, nothing is lost. Without it a copy of 10 million elements is three times as slow.
        unsafe { libc::madvise(start.add(skip).cast(), bytes - skip, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_: &mut [T]) {}
