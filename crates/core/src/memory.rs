//! Fresh memory for results, which is where most of the time of a large copy goes.

#![allow(unsafe_code, reason = "each block gives what it was measured to save")]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Zeroable;

use crate::{Backend, Error, Result, for_each};

/// Waking a thread takes about as long as writing a tenth of this.
const LEAST_TASK_BYTES: usize = 512 << 10;

const HUGE_PAGE: usize = 2 << 20;

/// A vector of zeros. A large one costs nothing until it is touched.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))?;
    advise_huge_pages(&mut values);
    Ok(values)
}

/// A vector whose elements `write` gives, a range at a time. Ranges start at multiples of `unit`.
pub(crate) fn filled<T: Send>(
    len: usize,
    unit: usize,
    backend: &dyn Backend,
    write: &(dyn Fn(Range<usize>, &mut Slots<'_, T>) + Sync),
) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
    let room = &mut values.spare_capacity_mut()[..len];
    advise_huge_pages(room);
    let written = AtomicUsize::new(0);
    in_parts(room, unit, backend, |start, room| {
        let mut slots = Slots { room, written: 0 };
        write(start..start + slots.room.len(), &mut slots);
        written.fetch_add(slots.written, Ordering::Relaxed);
    });
    let written = written.into_inner();
    assert_eq!(written, len, "a kernel or the backend left part of the work undone");
    // SAFETY: the parts do not overlap, and each counts only slots that it wrote, each once. So all `len`
    // slots are written. Zeroing them first would make a copy of 10,000 elements half as slow again.
    unsafe { values.set_len(len) };
    Ok(values)
}

/// Calls `work` on parts of `output`, none of them empty, and tells it the multiple of `unit` where each starts.
#[inline]
pub(crate) fn in_parts<T: Send>(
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
pub(crate) struct Slots<'a, T> {
    room: &'a mut [MaybeUninit<T>],
    written: usize,
}

impl<T: Copy> Slots<'_, T> {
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

    #[inline(always)]
    pub fn copy(&mut self, values: &[T]) {
        self.room[self.written..][..values.len()].write_copy_of_slice(values);
        self.written += values.len();
    }

    /// As [`copy`](Self::copy) for each, with the count kept in a register.
    #[inline(always)]
    pub fn copy_each<'v>(&mut self, runs: impl Iterator<Item = &'v [T]>)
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
pub(crate) fn prefetch(address: *const u8) {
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
