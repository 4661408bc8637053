//! Numbers distinct strings in order of appearance, and counts them.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use pourback_core::memory::prefetch;
use pourback_core::{NDArray, SharedText, Span};
use serde::{Deserialize, Serialize};

/// The longest string that is its own key.
const SHORT: usize = 15;

/// How many lookups are prepared together, in a set that is too large for the caches.
pub(crate) const BATCH: usize = 64;

/// A short string's bytes and length, or a longer one's hash and length. They hold for every set in the process.
type Key = [u64; 2];

/// A set of strings, each numbered by when it first came. Hashes never affect that order.
///
/// Looking up categories is a fifth of a pour. This sparse table of small numbers finds most strings in one
/// probe with half the instructions of a general hash map.
#[derive(Debug, Clone)]
pub(crate) struct Interner {
    /// A string's number plus one, or 0. The length is a power of two, and at least four times the strings.
    slots: Vec<u32>,
    keys: Vec<Key>,
    seeds: Key,
    hasher: RandomState,
    text: String,
    ends: Vec<usize>,
}

impl Default for Interner {
    fn default() -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        let hasher = HASHER.clone();
        let seeds = [hasher.hash_one(1), hasher.hash_one(2)];
        Self { slots: Vec::new(), keys: Vec::new(), seeds, hasher, text: String::new(), ends: Vec::new() }
    }
}

impl Interner {
    #[inline]
    pub fn at(&self, id: usize) -> &str {
        &self.text[id.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[id]]
    }

    /// The number of the string at `span` of `text`. Bytes beyond the span are read, and ignored.
    #[inline(always)]
    pub fn find(&self, text: &str, span: Span) -> Option<usize> {
        self.probe(self.key(text, span), text, span).ok()
    }

    /// Starts to fetch what looking up the first [`BATCH`] of some strings will read.
    #[inline(always)]
    pub fn expect(&self, text: &str, spans: &[Span]) {
        self.expect_keys(spans.iter().map(|&span| self.key(text, span)));
    }

    /// A lookup waits for a slot and then for a key, and branches on both, so lookups do not overlap by themselves.
    #[inline(always)]
    fn expect_keys(&self, keys: impl Iterator<Item = Key>) {
        const MOST_CACHED: usize = 1 << 13;
        if self.keys.len() <= MOST_CACHED {
            return;
        }
        let mut slots = [0; BATCH];
        for (slot, key) in slots.iter_mut().zip(keys) {
            *slot = self.first_slot(key);
            prefetch(self.slots[*slot..].as_ptr().cast());
        }
        for slot in slots {
            prefetch(self.keys[self.slots[slot].saturating_sub(1) as usize..].as_ptr().cast());
        }
    }

    /// The number of the string at `span` of `text`, which is the next free one if the string is new.
    #[inline(always)]
    pub fn intern(&mut self, text: &str, span: Span) -> usize {
        self.intern_as(self.key(text, span), text, span)
    }

    #[inline(always)]
    fn intern_as(&mut self, key: Key, text: &str, span: Span) -> usize {
        match self.probe(key, text, span) {
            Ok(id) => id,
            Err(slot) => self.insert(slot, key, &text[span.range()]),
        }
    }

    #[inline(always)]
    fn key(&self, text: &str, span: Span) -> Key {
        static MASKS: [u128; SHORT + 1] = {
            let (mut masks, mut len) = ([0; SHORT + 1], 0);
            while len <= SHORT {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        let window = match text
            .as_bytes()
            .get(span.start as usize..span.start as usize + 16)
            .map(<[u8; 16]>::try_from)
        {
            Some(Ok(window)) if span.len() <= SHORT => u128::from_le_bytes(window) & MASKS[span.len()],
            _ => self.unusual_window(&text.as_bytes()[span.range()]),
        };
        [window as u64, (window >> 64) as u64 | (span.len().min(SHORT + 1) as u64) << 56]
    }

    #[inline(never)]
    fn unusual_window(&self, bytes: &[u8]) -> u128 {
        let Some(words) = wide_words(bytes) else {
            return bytes.iter().rev().fold(0, |window, &byte| window << 8 | u128::from(byte));
        };
        // The hasher's own way with long strings is made for far longer ones than labels are.
        let mut hasher = self.hasher.build_hasher();
        words.for_each(|word| hasher.write_u128(word));
        u128::from(hasher.finish()) | (bytes.len() as u128) << 64
    }

    /// The string's number, or else the free slot where it belongs.
    #[inline(always)]
    fn probe(&self, key: Key, text: &str, span: Span) -> Result<usize, usize> {
        let mut slot = self.first_slot(key);
        loop {
            let id = self.slots.get(slot).map_or(usize::MAX, |&id| (id as usize).wrapping_sub(1));
            let Some(other) = self.keys.get(id) else { return Err(slot) };
            if other[0] == key[0] && other[1] == key[1] && (span.len() <= SHORT || self.is_at(id, text, span))
            {
                return Ok(id);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    /// For a long string of the same length.
    #[inline(never)]
    fn is_at(&self, id: usize, text: &str, span: Span) -> bool {
        let own = &self.text.as_bytes()[self.ends[id] - span.len()..][..span.len()];
        let both = wide_words(own).zip(wide_words(&text.as_bytes()[span.range()]));
        both.is_some_and(|(own, other)| own.zip(other).fold(0, |unlike, (a, b)| unlike | (a ^ b)) == 0)
    }

    #[inline(always)]
    fn first_slot(&self, key: Key) -> usize {
        let product = u128::from(key[0] ^ self.seeds[0]) * u128::from(key[1] ^ self.seeds[1]);
        let mixed = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 32) as usize & self.slots.len().wrapping_sub(1)
    }

    #[inline(never)]
    fn insert(&mut self, slot: usize, key: Key, string: &str) -> usize {
        self.keys.push(key);
        self.text.push_str(string);
        self.ends.push(self.text.len());
        if 4 * self.keys.len() <= self.slots.len() {
            self.slots[slot] = self.keys.len() as u32;
        } else {
            self.grow();
        }
        self.keys.len() - 1
    }

    fn grow(&mut self) {
        // Each block starts a table anew, so a small one grows in long strides.
        let len = self.slots.len();
        self.slots = vec![0; if len < 1 << 14 { (8 * len).max(32) } else { 2 * len }];
        for (id, &key) in (1..).zip(&self.keys) {
            let mut slot = self.first_slot(key);
            while self.slots[slot] != 0 {
                slot = (slot + 1) & (self.slots.len() - 1);
            }
            self.slots[slot] = id;
        }
    }
}

/// Words that cover a long string, of which the last may overlap the one before.
#[inline(always)]
fn wide_words(bytes: &[u8]) -> Option<impl Iterator<Item = u128>> {
    let last = bytes.len().checked_sub(16)?;
    let word = move |start: usize| bytes[start..].first_chunk().map_or(0, |&word| u128::from_le_bytes(word));
    Some((0..bytes.len().div_ceil(16)).map(move |index| word(last.min(16 * index))))
}

/// How often each string came.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    strings: Interner,
    counts: Vec<u64>,
}

impl Tally {
    /// The number of distinct strings.
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Counts the string at `span` of `text` and gives its number, unless it is new.
    #[inline(always)]
    pub fn add_if_known(&mut self, text: &str, span: Span) -> Option<usize> {
        self.strings.find(text, span).inspect(|&id| self.counts[id] += 1)
    }

    /// Counts the string at `span` of `text`, and gives its number.
    #[inline(always)]
    pub fn add(&mut self, text: &str, span: Span, count: u64) -> usize {
        let id = self.strings.intern(text, span);
        self.count(id, count);
        id
    }

    #[inline(always)]
    fn count(&mut self, id: usize, count: u64) {
        match self.counts.get_mut(id) {
            Some(total) => *total += count,
            None => self.counts.push(count),
        }
    }

    /// Counts each string, and appends their numbers to `ids`.
    #[inline(never)]
    pub fn add_all(&mut self, text: &str, spans: &[Span], ids: &mut Vec<usize>) {
        // Counting comes after, so that no lookup waits for the store before it.
        let start = ids.len();
        ids.extend(spans.iter().map(|&span| self.strings.intern(text, span)));
        self.counts.resize(self.strings.ends.len(), 0);
        ids[start..].iter().for_each(|&id| self.counts[id] += 1);
    }

    pub fn merge(&mut self, other: &Self) {
        let mut each = other.spans().zip(&other.counts);
        for keys in other.strings.keys.chunks(BATCH) {
            self.strings.expect_keys(keys.iter().copied());
            for (&key, (span, &count)) in keys.iter().zip(&mut each) {
                let id = self.strings.intern_as(key, &other.strings.text, span);
                self.count(id, count);
            }
        }
    }

    fn spans(&self) -> impl Iterator<Item = Span> {
        let mut start = 0;
        self.strings.ends.iter().map(move |&end| Span::new(std::mem::replace(&mut start, end)..end))
    }

    /// The strings, in order of appearance.
    pub fn to_array(&self) -> pourback_core::Result<NDArray> {
        NDArray::from_spans(SharedText::new(self.strings.text.clone())?, self.spans().collect())
    }

    /// Each string and its count, in order of appearance.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> + Clone {
        self.counts.iter().enumerate().map(|(id, &count)| (self.strings.at(id), count))
    }
}

impl Serialize for Tally {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Tally {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut tally = Self::default();
        for (string, count) in Vec::<(String, u64)>::deserialize(deserializer)? {
            tally.add(&string, Span::new(0..string.len()), count);
        }
        Ok(tally)
    }
}
