//! Numbers distinct strings in order of appearance, and counts them.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use pourback_core::Span;
use serde::{Deserialize, Serialize};

/// The longest string that is its own key.
const SHORT: usize = 15;

/// A short string's bytes and length, or a longer one's hash.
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
        let hasher = RandomState::default();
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

    /// The number of the string at `span` of `text`, which is the next free one if the string is new.
    #[inline(always)]
    pub fn intern(&mut self, text: &str, span: Span) -> usize {
        let key = self.key(text, span);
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
        if bytes.len() > SHORT {
            return self.hasher.hash_one(bytes).into();
        }
        bytes.iter().rev().fold(0, |window, &byte| window << 8 | u128::from(byte))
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

    #[inline(never)]
    fn is_at(&self, id: usize, text: &str, span: Span) -> bool {
        self.at(id) == &text[span.range()]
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
        match self.counts.get_mut(id) {
            Some(total) => *total += count,
            None => self.counts.push(count),
        }
        id
    }

    #[inline(never)]
    pub fn add_all(&mut self, text: &str, spans: &[Span]) {
        let mut ids = [0; 256];
        for spans in spans.chunks(ids.len()) {
            // Counting comes after, so that no lookup waits for the store before it.
            for (id, &span) in ids.iter_mut().zip(spans) {
                *id = self.strings.intern(text, span);
            }
            self.counts.resize(self.strings.ends.len(), 0);
            for &id in &ids[..spans.len()] {
                self.counts[id] += 1;
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let mut start = 0;
        for (&end, &count) in other.strings.ends.iter().zip(&other.counts) {
            self.add(&other.strings.text, Span::new(start..end), count);
            start = end;
        }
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
