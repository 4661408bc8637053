//! The tokens of the runs that have been seen, shared by all threads.
//!
//! Nothing is changed once it is written. A thread reserves room, fills it, and then publishes the entry in a slot, so
//! readers need no lock. With a cache for each thread, each would tokenize every word, and together they would
//! overflow the processor's own caches.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, fence};

use bytemuck::{Pod, Zeroable};
use foldhash::fast::RandomState;
use pourback_core::memory::{self, Table};
use pourback_core::{Span, simd};

use crate::residual::{Marked, Speller};
use crate::{Result, Token, Vocabulary};

/// The longest run that is its own key, and the longest that is cached at all.
const KEY_BYTES: usize = 16;
pub(super) const LONGEST_RUN: usize = u8::MAX as usize;

/// The most tokens that an entry holds itself.
const INLINE: usize = 3;

/// Memory is touched only as it is used: at most 2 MB of slots, 8 MB of entries and 8 MB of details.
const SLOTS: usize = 1 << 19;
const ENTRIES: usize = 1 << 18;
const DETAILS: usize = 1 << 20;

/// What a run is looked up by.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Key {
    /// The inverted bytes of a short run. UTF-8 has no 0xff, so the zeros after them give its length. A long run has a
    /// zero byte, its length and its hash.
    bits: [u64; 2],
    /// The number of the entry in the first slot that its hash gives.
    guess: u32,
}

/// What is known of a run, as four numbers in two words. The first three are its first tokens, or else its only
/// token, with its start and its end. The last has the count of tokens, some flags, and where the details are.
#[derive(Debug, Clone, Copy)]
pub(super) struct Known([u64; 2]);

const COUNT: u32 = 0xff;
/// Its marks are not enough to give the run back.
const IRREGULAR: u32 = 1 << 8;
/// Its key is only a hash, so its details end with its text.
const LONG: u32 = 1 << 9;
const PLACE_SHIFT: u32 = 10;

impl Known {
    fn new([first, second, third]: [u32; INLINE], about: u32) -> Self {
        Self([[first, second], [third, about]].map(|[low, high]| u64::from(high) << 32 | u64::from(low)))
    }

    #[inline(always)]
    fn inline(self) -> [u32; INLINE] {
        [self.0[0] as u32, (self.0[0] >> 32) as u32, self.0[1] as u32]
    }

    #[inline(always)]
    fn about(self, bits: u32) -> usize {
        ((self.0[1] >> 32) as u32 & bits) as usize
    }

    #[inline(always)]
    pub fn is_regular(self) -> bool {
        self.about(IRREGULAR) == 0
    }

    /// Where its tokens are among the details.
    #[inline(always)]
    fn details(self) -> Range<usize> {
        let start = self.about(u32::MAX) >> PLACE_SHIFT;
        start..start + self.about(COUNT)
    }
}

/// The bits that give the number of tokens if a copy of them will do, and else a large number.
#[inline(always)]
fn count_to_copy(needs_marks: bool) -> u32 {
    if needs_marks { COUNT | LONG | IRREGULAR } else { COUNT | LONG }
}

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

/// The entries and the details of a cache that one thread has reserved. Threads that took turns would pass each
/// cache line back and forth.
#[derive(Debug, Default)]
pub(super) struct Room {
    entries: Range<usize>,
    details: Range<usize>,
}

/// The first of `len` places in `room`, which takes `step` more of those that are not `used` if it must.
#[inline(always)]
fn reserve(len: usize, room: &mut Range<usize>, used: &AtomicUsize, step: usize) -> usize {
    if room.len() < len {
        let start = used.fetch_add(step, Relaxed);
        *room = start..start + step;
    }
    room.start += len;
    room.start - len
}

/// The bits of the key of the `len` bytes at `start`, which are at most [`KEY_BYTES`].
#[inline(always)]
fn short_key(text: &[u8], start: usize, len: usize) -> [u64; 2] {
    static MASKS: [u128; KEY_BYTES + 1] = {
        let (mut masks, mut len) = ([0; _], 1);
        while len <= KEY_BYTES {
            masks[len] = u128::MAX >> (8 * (KEY_BYTES - len));
            len += 1;
        }
        masks
    };
    #[cold]
    fn at_the_end(rest: &[u8]) -> u128 {
        rest.iter().rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte))
    }
    let bytes = match text.get(start..start + KEY_BYTES).and_then(<[u8]>::first_chunk) {
        Some(&bytes) => u128::from_le_bytes(bytes),
        None => at_the_end(&text[start..]),
    };
    let bits = !bytes & MASKS[len];
    [bits as u64, (bits >> 64) as u64]
}

/// One multiplication, by seeds that the text cannot know.
#[inline(always)]
fn hash_of(bits: [u64; 2], seeds: [u64; 2]) -> usize {
    let product = u128::from(bits[0] ^ seeds[0]) * u128::from(bits[1] ^ seeds[1]);
    (product as u64 ^ (product >> 64) as u64) as u32 as usize
}

/// A long run in words, of which the last overlaps the one before.
fn words_of(run: &[u8]) -> impl Iterator<Item = u64> {
    run.as_chunks().0.iter().chain(run.last_chunk()).map(|&bytes| u64::from_le_bytes(bytes))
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

    /// What is known of a run of at most [`LONGEST_RUN`] bytes.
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

    /// Remembers the tokens of a run of at most [`LONGEST_RUN`] bytes, unless they are too many or it is full.
    pub fn insert(
        &self,
        key: &Key,
        run: &[u8],
        tokens: &[Token],
        room: &mut Room,
        vocabulary: &Vocabulary,
    ) -> Result<Option<Known>> {
        if tokens.len() > COUNT as usize || tokens.iter().any(|token| token.word > u16::MAX.into()) {
            return Ok(None);
        }
        let text_words = if run.len() > KEY_BYTES { run.len() / 8 + 1 } else { 0 };
        let number = reserve(1, &mut room.entries, &self.used.entries, 32) + 1;
        let place = reserve(tokens.len() + text_words, &mut room.details, &self.used.details, 512);
        let room = self.entries.get(number).zip(self.details.get(place..place + tokens.len() + text_words));
        let Some((entry, details)) = room else { return Ok(None) };

        let (mut speller, mut inline) = (Speller::default(), [0; INLINE]);
        for (index, (&token, detail)) in tokens.iter().zip(details).enumerate() {
            let (marked, Span { start, end }) = (speller.mark(token, run, vocabulary)?, token.span);
            match inline.get_mut(index..) {
                Some([first, second, third]) => {
                    [*first, *second, *third] = [bytemuck::cast(marked), start, end]
                }
                Some([later, ..]) => *later = bytemuck::cast(marked),
                _ => {}
            }
            detail.store(
                bytemuck::cast(Detail {
                    marked,
                    start: start as u8,
                    end: end as u8,
                    word: token.word as u16,
                }),
                Relaxed,
            );
        }
        details[tokens.len()..]
            .iter()
            .zip(words_of(run))
            .for_each(|(detail, word)| detail.store(word, Relaxed));
        let flags = if speller.needs_nothing(run.len()) { 0 } else { IRREGULAR }
            | if text_words > 0 { LONG } else { 0 };
        let known = Known::new(inline, (place as u32) << PLACE_SHIFT | flags | tokens.len() as u32);
        entry
            .0
            .iter()
            .zip([key.bits, known.0].as_flattened())
            .for_each(|(place, &word)| place.store(word, Relaxed));

        // Half the slots stay empty. If two threads publish one run, the second entry is merely never found.
        let hash = hash_of(key.bits, self.seeds);
        let slot = (hash / ENTRIES * ENTRIES + number) as u32;
        self.slots_of(hash).find(|empty| empty.compare_exchange(0, slot, Release, Relaxed).is_ok());
        Ok(Some(known))
    }
}
