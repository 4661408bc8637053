//! The tokens of the runs that have been seen, shared by all threads.
//!
//! Nothing is changed once it is written. A thread reserves room, fills it, and then publishes the entry in a slot, so
//! readers need no lock. With a cache for each thread, each would tokenize every word, and together they would
//! overflow the processor's own caches.

mod key;
mod known;
mod memo;

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, fence};

use bytemuck::{Pod, Zeroable};
use foldhash::fast::RandomState;
use pourback_core::memory::{self, Table};
use pourback_core::{Span, simd};

pub(super) use self::key::Key;
use self::key::{KEY_BYTES, hash_of, short_key, words_of};
pub(super) use self::known::Known;
use self::known::{INLINE, LONG, count_to_copy};
pub(super) use self::memo::Memo;
use crate::residual::Marked;
use crate::{Result, Token};

/// The longest run that is cached.
const LONGEST_RUN: usize = u8::MAX as usize;

/// Memory is touched only as it is used: at most 2 MB of slots, 8 MB of entries and 8 MB of details.
const SLOTS: usize = 1 << 19;
const ENTRIES: usize = 1 << 18;
const DETAILS: usize = 1 << 20;

/// A token of a cached run.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Detail {
    marked: Marked,
    start: u8,
    end: u8,
    word: u16,
}

/// A key and what is known. With a greater alignment, the allocator would write all the zeros at once.
#[derive(Debug, Zeroable)]
struct Entry([AtomicU64; 4]);

impl Entry {
    #[inline(always)]
    fn has(&self, key: &Key) -> bool {
        self.0[0].load(Relaxed) == key.bits[0] && self.0[1].load(Relaxed) == key.bits[1]
    }
}

/// An open-addressed table of the numbers of entries. Common words come early, so their entries lie close together.
#[derive(Debug)]
pub(super) struct Cache {
    /// 0, or the number of an entry with the high bits of its hash.
    slots: Table<AtomicU32, SLOTS>,
    /// The first is never used.
    entries: Table<Entry, ENTRIES>,
    details: Table<AtomicU64, DETAILS>,
    hasher: RandomState,
    seeds: [u64; 2],
    used: Used,
}

/// Apart from the fields that every lookup reads.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Used {
    entries: AtomicUsize,
    details: AtomicUsize,
}

impl Cache {
    pub fn new() -> Result<Self> {
        let (hasher, used) = (RandomState::default(), Used::default());
        let seeds = [0, 1].map(|place: u8| hasher.hash_one(place));
        Ok(Self { slots: Table::new()?, entries: Table::new()?, details: Table::new()?, hasher, seeds, used })
    }

    /// Works out the key of each run between `bounds`, and has its entry fetched meanwhile. One word in six is too
    /// rare to be in a core's own cache.
    #[inline(never)]
    pub fn prepare(&self, text: &[u8], bounds: &[u32], keys: &mut [Key]) {
        let (seeds, slots, entries, mut start) = (self.seeds, &*self.slots, &*self.entries, bounds[0]);
        simd::avx2_or_baseline(
            #[inline(always)]
            move || {
                for (&end, key) in bounds[1..].iter().zip(&mut *keys) {
                    let (at, len) = (start as usize, end.wrapping_sub(start) as usize);
                    let bits = match len {
                        ..=KEY_BYTES => short_key(text, at, len),
                        _ => [(len as u64) << 8, self.long_hash(&text[at..][..len.min(LONGEST_RUN)])],
                    };
                    let place = hash_of(bits, seeds) % SLOTS;
                    memory::prefetch(std::ptr::from_ref(&slots[place]).cast());
                    (*key, start) = (Key { bits, guess: place as u32 }, end);
                }
                // In a loop this short, many more loads are in flight.
                for Key { guess, .. } in keys {
                    *guess = slots[*guess as usize % SLOTS].load(Relaxed) % ENTRIES as u32;
                    memory::prefetch(std::ptr::from_ref(&entries[*guess as usize]).cast());
                }
            },
        );
        // From here on, the entries that those slots name are seen whole.
        fence(Acquire);
    }

    #[cold]
    #[inline(never)]
    fn long_hash(&self, run: &[u8]) -> u64 {
        self.hasher.hash_one(run)
    }

    #[inline(always)]
    fn find(&self, entries: &[Entry; ENTRIES], key: &Key) -> Option<Known> {
        let guess = &entries[key.guess as usize % ENTRIES];
        let entry = if guess.has(key) { guess } else { self.search(key)? };
        Some(Known([entry.0[2].load(Relaxed), entry.0[3].load(Relaxed)]))
    }

    /// The slots that a hash may be in, in order.
    fn slots_of(&self, hash: usize) -> impl Iterator<Item = &AtomicU32> {
        (hash % SLOTS..).map(|place| &self.slots[place % SLOTS])
    }

    #[cold]
    fn search(&self, key: &Key) -> Option<&Entry> {
        let hash = hash_of(key.bits, self.seeds);
        let slots = self.slots_of(hash).map(|slot| slot.load(Acquire) as usize).take_while(|&slot| slot != 0);
        slots
            .filter(|slot| slot ^ hash < ENTRIES)
            .map(|slot| &self.entries[slot % ENTRIES])
            .find(|entry| entry.has(key))
    }

    /// Writes the tokens of runs for as long as they are short, known, of few tokens and, if marks matter, regular.
    /// Gives the number of runs and of tokens. `out` needs room for four tokens a run.
    #[inline(never)]
    pub fn copy_known(&self, keys: &[Key], needs_marks: bool, out: &mut [Marked]) -> (usize, usize) {
        let (entries, checked, mut written) = (&*self.entries, count_to_copy(needs_marks), 0);
        for (runs, key) in keys.iter().enumerate() {
            let Some(known) = self.find(entries, key).filter(|known| known.about(checked) <= INLINE) else {
                return (runs, written);
            };
            let room = bytemuck::cast_slice_mut::<_, u32>(&mut out[written..written + INLINE + 1]);
            for (pair, word) in room.as_chunks_mut().0.iter_mut().zip(known.0) {
                *pair = [word as u32, (word >> 32) as u32];
            }
            written += known.about(checked);
        }
        (keys.len(), written)
    }

    /// The token of a run and its span there, if it is short, known, of one token and, if marks matter, regular.
    #[inline(always)]
    pub fn only_token(&self, key: &Key, needs_marks: bool) -> Option<(Marked, [u32; 2])> {
        let known =
            self.find(&self.entries, key).filter(|known| known.about(count_to_copy(needs_marks)) == 1)?;
        let [token, start, end] = known.inline();
        Some((bytemuck::cast(token), [start, end]))
    }

    /// What is known of any run.
    #[inline(always)]
    pub fn get(&self, key: &Key, run: &[u8]) -> Option<Known> {
        self.find(&self.entries, key).filter(|known| {
            let text = || self.details[known.details().end..].iter();
            known.about(LONG) == 0
                || words_of(run).zip(text()).all(|(own, stored)| own == stored.load(Relaxed))
        })
    }

    /// The tokens of a run, each with its mark.
    #[inline(always)]
    pub fn tokens(&self, known: Known) -> impl Iterator<Item = (Marked, Token)> + Clone {
        let details = &self.details[known.details()];
        details.iter().map(|detail| {
            let Detail { marked, start, end, word } = bytemuck::cast(detail.load(Relaxed));
            (
                marked,
                Token {
                    id: marked.id(),
                    span: Span { start: start.into(), end: end.into() },
                    word: word.into(),
                },
            )
        })
    }

    /// Whether it takes no more.
    pub fn is_full(&self) -> bool {
        self.used.entries.load(Relaxed) >= ENTRIES || self.used.details.load(Relaxed) > DETAILS
    }
}
