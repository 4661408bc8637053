//! The tokens of the runs that a thread has seen.

use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use foldhash::fast::RandomState;
use pourback_core::{Span, memory};

use crate::residual::{Marked, Speller};
use crate::{Result, Token, Vocabulary};

/// The longest run that is its own key, and the longest that is cached at all.
const KEY_BYTES: usize = 16;
pub(super) const LONGEST_RUN: usize = u8::MAX as usize;

/// The most tokens that an entry holds itself.
const INLINE: usize = 3;

/// A cache starts small, for those who encode one sentence, and is emptied when the largest is full.
const FEWEST_SLOTS: usize = 1 << 9;
const MOST_SLOTS: usize = 1 << 18;
const MOST_TOKENS: usize = 1 << 19;
const MOST_LONG_BYTES: usize = 2 << 20;

/// What is known of a run. Half a cache line.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Entry {
    /// The inverted bytes of a short run. UTF-8 has no 0xff, so the zeros after them give its length. A long run
    /// has a zero byte, its length and its hash, and an empty slot only zeros.
    key: [u64; 2],
    /// The first tokens of a short run, or where the text of a long one is. They are copied with `about`.
    /// After a token that is alone come its start and its end.
    inline: [u32; INLINE],
    /// The number of tokens in the low byte, then some flags, then where the tokens are.
    about: u32,
}

const COUNT: u32 = 0xff;
/// Its marks are not enough to give the run back.
const IRREGULAR: u32 = 1 << 8;
/// Its key is only a hash.
const LONG: u32 = 1 << 9;
const PLACE_SHIFT: u32 = 10;

impl Entry {
    pub fn is_regular(self) -> bool {
        self.about & IRREGULAR == 0
    }
}

/// What a run is looked up by.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Key {
    /// As in an [`Entry`].
    bits: [u64; 2],
    hash: usize,
}

/// A token of a cached run.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cached {
    pub marked: Marked,
    start: u8,
    end: u8,
    word: u8,
}

impl Cached {
    #[inline(always)]
    pub fn token(self) -> Token {
        let span = Span { start: self.start.into(), end: self.end.into() };
        Token { id: self.marked.id(), span, word: self.word.into() }
    }
}

/// An open-addressed table. Common words come early, and so lie in the first slot that is tried.
#[derive(Debug)]
pub(super) struct Cache {
    slots: Vec<Entry>,
    used: usize,
    hasher: RandomState,
    tokens: Vec<Cached>,
    long_runs: Vec<u8>,
}

impl Default for Cache {
    fn default() -> Self {
        let slots = bytemuck::zeroed_vec(FEWEST_SLOTS);
        Self { slots, used: 0, hasher: RandomState::default(), tokens: Vec::new(), long_runs: Vec::new() }
    }
}

/// The key of the `len` bytes at `start`, which are at most [`KEY_BYTES`].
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
    bytemuck::cast(!bytes & MASKS[len])
}

#[inline(never)]
fn long_key(run: &[u8], hasher: &RandomState) -> [u64; 2] {
    [(run.len() as u64) << 8, hasher.hash_one(&run[..run.len().min(LONGEST_RUN)])]
}

#[inline(always)]
fn hash_of(bits: [u64; 2], hasher: &RandomState) -> usize {
    hasher.hash_one(bytemuck::cast::<_, u128>(bits)) as usize
}

/// The bits of `about` that are at most a small count if a copy will do.
#[inline(always)]
fn checked_bits(needs_marks: bool) -> u32 {
    if needs_marks { COUNT | LONG | IRREGULAR } else { COUNT | LONG }
}

/// The entry that has `key`, or else the empty slot where it belongs.
#[inline(always)]
fn find<'a>(slots: &'a [Entry], key: &Key) -> Result<&'a Entry, usize> {
    let mut slot = key.hash;
    loop {
        slot &= slots.len() - 1;
        match slots[slot].key {
            [first, second] if first == key.bits[0] && second == key.bits[1] => return Ok(&slots[slot]),
            [0, _] => return Err(slot),
            _ => slot += 1,
        }
    }
}

impl Cache {
    /// Works out the key of each run between `bounds`, and has its slot fetched meanwhile.
    ///
    /// One word in eight is too rare to be in a core's own cache. Looking each up as it comes takes twice as long.
    #[inline(never)]
    pub fn prepare(&self, text: &[u8], bounds: &[u32], keys: &mut [Key]) {
        let (hasher, slots) = (self.hasher.clone(), &self.slots[..]);
        for (pair, key) in bounds.windows(2).zip(keys) {
            let (start, len) = (pair[0] as usize, pair[1].wrapping_sub(pair[0]) as usize);
            let bits = if len <= KEY_BYTES {
                short_key(text, start, len)
            } else {
                long_key(&text[start..][..len], &hasher)
            };
            *key = Key { bits, hash: hash_of(bits, &hasher) };
            memory::prefetch(slots.as_ptr().wrapping_add(key.hash & (slots.len() - 1)).cast());
        }
    }

    /// Writes the tokens of runs for as long as they are short, known, of few tokens and, if marks matter, regular.
    /// Gives the number of runs and of tokens. `out` needs room for four tokens a run.
    #[inline(never)]
    pub fn copy_known(&self, keys: &[Key], needs_marks: bool, out: &mut [Marked]) -> (usize, usize) {
        let (checked, slots, mut written) = (checked_bits(needs_marks), &self.slots[..], 0);
        for (runs, key) in keys.iter().enumerate() {
            let Ok(entry) = find(slots, key) else { return (runs, written) };
            let count = (entry.about & checked) as usize;
            if count > INLINE {
                return (runs, written);
            }
            let [_, tokens]: &[[Marked; INLINE + 1]; 2] = bytemuck::cast_ref(entry);
            out[written..written + INLINE + 1].copy_from_slice(tokens);
            written += count;
        }
        (keys.len(), written)
    }

    /// The token of a run and its span there, if it is short, known, of one token and, if marks matter, regular.
    #[inline(always)]
    pub fn only_token(&self, key: &Key, needs_marks: bool) -> Option<(Marked, [u32; 2])> {
        let &Entry { inline: [token, start, end], about, .. } = find(&self.slots, key).ok()?;
        (about & checked_bits(needs_marks) == 1).then_some((bytemuck::cast(token), [start, end]))
    }

    /// The entry of a run of at most [`LONGEST_RUN`] bytes.
    #[inline(always)]
    pub fn get(&self, key: &Key, run: &[u8]) -> Option<Entry> {
        let entry = *find(&self.slots, key).ok()?;
        (entry.about & LONG == 0 || self.long_runs[entry.inline[0] as usize..].starts_with(run))
            .then_some(entry)
    }

    #[inline(always)]
    pub fn tokens(&self, entry: Entry) -> &[Cached] {
        &self.tokens[(entry.about >> PLACE_SHIFT) as usize..][..(entry.about & COUNT) as usize]
    }

    /// Remembers the tokens of a run of at most [`LONGEST_RUN`] bytes, unless they are too many.
    pub fn insert(
        &mut self,
        key: &Key,
        bytes: &[u8],
        tokens: &[Token],
        vocabulary: &Vocabulary,
    ) -> Result<Option<Entry>> {
        if tokens.len() > COUNT as usize || tokens.iter().any(|token| token.word > u8::MAX.into()) {
            return Ok(None);
        }
        self.make_room()?;
        let (place, mut speller) = (self.tokens.len() as u32, Speller::default());
        let mut inline = [0; INLINE];
        for (index, &token) in tokens.iter().enumerate() {
            let (marked, Span { start, end }) = (speller.mark(token, bytes, vocabulary)?, token.span);
            inline.get_mut(index).into_iter().for_each(|inline| *inline = bytemuck::cast(marked));
            self.tokens.push(Cached { marked, start: start as u8, end: end as u8, word: token.word as u8 });
        }
        let mut about = place << PLACE_SHIFT | tokens.len() as u32;
        about |= if speller.needs_nothing(bytes.len()) { 0 } else { IRREGULAR };
        if bytes.len() > KEY_BYTES {
            (inline[0], about) = (self.long_runs.len() as u32, about | LONG);
            self.long_runs.extend_from_slice(bytes);
        } else if let [only] = tokens {
            (inline[1], inline[2]) = (only.span.start, only.span.end);
        }
        let entry = Entry { key: key.bits, inline, about };
        self.put(key, entry);
        self.used += 1;
        Ok(Some(entry))
    }

    /// Of two long runs with one key, the first keeps the slot.
    fn put(&mut self, key: &Key, entry: Entry) {
        if let Err(slot) = find(&self.slots, key) {
            self.slots[slot] = entry;
        }
    }

    fn make_room(&mut self) -> Result<()> {
        let slots = self.slots.len();
        if slots < MOST_SLOTS && 4 * self.used > slots {
            let old = std::mem::replace(&mut self.slots, memory::zeroed(8 * slots)?);
            for entry in old.into_iter().filter(|entry| entry.key[0] != 0) {
                self.put(&Key { bits: entry.key, hash: hash_of(entry.key, &self.hasher) }, entry);
            }
        }
        if 3 * self.used > 2 * MOST_SLOTS
            || self.tokens.len() > MOST_TOKENS
            || self.long_runs.len() >= MOST_LONG_BYTES
        {
            self.slots.fill(Entry::zeroed());
            self.tokens.clear();
            self.long_runs.clear();
            self.used = 0;
        }
        Ok(())
    }
}
