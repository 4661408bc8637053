//! Numbers distinct strings in order of appearance, and counts them.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use pourback_core::Span;

/// The longest string that is its own key.
const SHORT: usize = 15;

/// A short string's bytes and length, so that comparing two is two instructions. For a longer one, its hash.
type Key = [u64; 2];

/// A set of strings, each numbered by when it first came. Hashes never affect that order.
#[derive(Debug, Clone, Default)]
pub(crate) struct Interner {
    table: HashTable<(Key, u32)>,
    hasher: RandomState,
    text: String,
    ends: Vec<usize>,
}

impl Interner {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn at(&self, id: usize) -> &str {
        &self.text[id.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[id]]
    }

    /// The number of the string at `span` of `text`. Bytes beyond the span are read, and ignored.
    #[inline(always)]
    pub fn find(&self, text: &str, span: Span) -> Option<usize> {
        self.lookup(self.key(text, span), text, span)
    }

    /// The number of the string at `span` of `text`, which is the next free one if the string is new.
    #[inline(always)]
    pub fn intern(&mut self, text: &str, span: Span) -> usize {
        let key = self.key(text, span);
        self.lookup(key, text, span).unwrap_or_else(|| self.insert(key, &text[span.range()]))
    }

    #[inline(always)]
    fn key(&self, text: &str, span: Span) -> Key {
        let (bytes, len) = (&text.as_bytes()[span.start as usize..], span.len());
        if len > SHORT {
            return [self.hasher.hash_one(&bytes[..len]), u64::MAX];
        }
        let window = bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..len].copy_from_slice(&bytes[..len]);
            padded
        });
        const MASKS: [u128; SHORT + 1] = {
            let (mut masks, mut len) = ([0; SHORT + 1], 0);
            while len <= SHORT {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        let key = u128::from_le_bytes(window) & MASKS[len] | (len as u128) << (8 * SHORT);
        [key as u64, (key >> 64) as u64]
    }

    #[inline(always)]
    fn lookup(&self, key: Key, text: &str, span: Span) -> Option<usize> {
        let same = |&(other, id): &(Key, u32)| {
            (other[0] ^ key[0]) | (other[1] ^ key[1]) == 0
                && (span.len() <= SHORT || self.at(id as usize) == &text[span.range()])
        };
        self.table.find(hash(&self.hasher, key), same).map(|&(_, id)| id as usize)
    }

    fn insert(&mut self, key: Key, string: &str) -> usize {
        let id = self.len();
        self.table
            .insert_unique(hash(&self.hasher, key), (key, id as u32), |&(key, _)| hash(&self.hasher, key));
        self.text.push_str(string);
        self.ends.push(self.text.len());
        id
    }
}

#[inline(always)]
fn hash(hasher: &RandomState, [low, high]: Key) -> u64 {
    hasher.hash_one(u128::from(low) | u128::from(high) << 64)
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
