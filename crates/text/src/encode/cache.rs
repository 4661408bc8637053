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
    /// has a zero byte and its hash, and an empty slot only zeros.
    key: u128,
    /// The first tokens of a short run, or where the text of a long one is. They are copied with `about`.
    inline: [Marked; INLINE],
    /// The number of tokens in the low byte, then `IRREGULAR`, then where the tokens are.
    about: u32,
}

const COUNT: u32 = 0xff;
/// Its marks are not enough to give the run back.
const IRREGULAR: u32 = 1 << 8;
const PLACE_SHIFT: u32 = 9;

impl Entry {
    pub fn is_regular(self) -> bool {
        self.about & IRREGULAR == 0
    }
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
fn short_key(text: &[u8], start: usize, len: usize) -> u128 {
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
    !bytes & MASKS[len]
}

impl Cache {
    /// The slot that has `key`, or else the empty one where it belongs.
    #[inline(always)]
    fn slot_of(&self, key: u128) -> usize {
        let mut slot = self.hasher.hash_one(key) as usize;
        loop {
            slot &= self.slots.len() - 1;
            if self.slots[slot].key == key || self.slots[slot].key == 0 {
                return slot;
            }
            slot += 1;
        }
    }

    /// Writes the tokens of the runs between `bounds` for as long as they are short, known, of few tokens and, if
    /// marks matter, regular. Gives the number of runs and of tokens. `out` needs room for four tokens a run.
    #[inline(never)]
    pub fn copy_known(
        &self,
        text: &[u8],
        bounds: &[u32],
        needs_marks: bool,
        out: &mut [Marked],
    ) -> (usize, usize) {
        let checked = if needs_marks { COUNT | IRREGULAR } else { COUNT };
        let (mut runs, mut written) = (0, 0);
        for pair in bounds.windows(2) {
            let (start, len) = (pair[0] as usize, pair[1].wrapping_sub(pair[0]) as usize);
            if len > KEY_BYTES {
                break;
            }
            let key = short_key(text, start, len);
            let entry = &self.slots[self.slot_of(key)];
            let count = (entry.about & checked) as usize;
            if entry.key != key || count > INLINE {
                break;
            }
            let [_, tokens]: &[[Marked; INLINE + 1]; 2] = bytemuck::cast_ref(entry);
            out[written..written + INLINE + 1].copy_from_slice(tokens);
            (runs, written) = (runs + 1, written + count);
        }
        (runs, written)
    }

    #[inline(always)]
    fn key_of(&self, text: &[u8], run: Span) -> u128 {
        match run.len() {
            len @ ..=KEY_BYTES => short_key(text, run.start as usize, len),
            len => u128::from(self.hasher.hash_one(&text[run.range()])) << 64 | (len as u128) << 8,
        }
    }

    /// The entry of a run of at most [`LONGEST_RUN`] bytes.
    #[inline(always)]
    pub fn get(&self, text: &[u8], run: Span) -> Option<Entry> {
        let key = self.key_of(text, run);
        let entry = self.slots[self.slot_of(key)];
        let is_same = || self.long_runs[entry.inline[0].id() as usize..].starts_with(&text[run.range()]);
        (entry.key == key && (run.len() <= KEY_BYTES || is_same())).then_some(entry)
    }

    #[inline(always)]
    pub fn tokens(&self, entry: Entry) -> &[Cached] {
        &self.tokens[(entry.about >> PLACE_SHIFT) as usize..][..(entry.about & COUNT) as usize]
    }

    /// Remembers the tokens of a run of at most [`LONGEST_RUN`] bytes, unless they are too many.
    pub fn insert(
        &mut self,
        text: &[u8],
        run: Span,
        tokens: &[Token],
        vocabulary: &Vocabulary,
    ) -> Result<Option<Entry>> {
        if tokens.len() > COUNT as usize || tokens.iter().any(|token| token.word > u8::MAX.into()) {
            return Ok(None);
        }
        self.make_room()?;
        let (bytes, place, mut speller) = (&text[run.range()], self.tokens.len() as u32, Speller::default());
        let mut inline = [Marked::default(); INLINE];
        for (index, &token) in tokens.iter().enumerate() {
            let (marked, Span { start, end }) = (speller.mark(token, bytes, vocabulary)?, token.span);
            inline.get_mut(index).into_iter().for_each(|inline| *inline = marked);
            self.tokens.push(Cached { marked, start: start as u8, end: end as u8, word: token.word as u8 });
        }
        if bytes.len() > KEY_BYTES {
            inline[0] = Marked::unmarked(self.long_runs.len() as u32);
            self.long_runs.extend_from_slice(bytes);
        }
        let irregular = if speller.needs_nothing(bytes.len()) { 0 } else { IRREGULAR };
        let about = place << PLACE_SHIFT | irregular | tokens.len() as u32;
        let entry = Entry { key: self.key_of(text, run), inline, about };
        self.put(entry);
        self.used += 1;
        Ok(Some(entry))
    }

    fn put(&mut self, entry: Entry) {
        let slot = self.slot_of(entry.key);
        self.slots[slot] = entry;
    }

    fn make_room(&mut self) -> Result<()> {
        let slots = self.slots.len();
        if slots < MOST_SLOTS && 4 * self.used > slots {
            let old = std::mem::replace(&mut self.slots, memory::zeroed(8 * slots)?);
            old.into_iter().filter(|entry| entry.key != 0).for_each(|entry| self.put(entry));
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
