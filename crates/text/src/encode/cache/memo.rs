//! Adds to the cache.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};

use pourback_core::Span;

use super::key::{KEY_BYTES, hash_of, words_of};
use super::known::{COUNT, INLINE, IRREGULAR, LONG, PLACE_SHIFT};
use super::{Cache, Detail, ENTRIES, Key, Known, LONGEST_RUN};
use crate::residual::Speller;
use crate::{Result, Token, Vocabulary};

/// A cache, and the entries and details in it that one thread has reserved. Threads that took turns would pass
/// each cache line back and forth.
#[derive(Debug)]
pub(in crate::encode) struct Memo {
    pub cache: Arc<Cache>,
    /// Whether a run has found no room.
    pub is_full: bool,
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

impl Memo {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self { cache, is_full: false, entries: 0..0, details: 0..0 }
    }

    /// Remembers the tokens of a run, unless it is too long, they are too many, or the cache is full.
    pub fn insert(
        &mut self,
        key: &Key,
        run: &[u8],
        tokens: &[Token],
        vocabulary: &Vocabulary,
    ) -> Result<Option<Known>> {
        let cache = &*self.cache;
        if run.len() > LONGEST_RUN
            || tokens.len() > COUNT as usize
            || tokens.iter().any(|token| token.word > u16::MAX.into())
        {
            return Ok(None);
        }
        let text_words = if run.len() > KEY_BYTES { run.len() / 8 + 1 } else { 0 };
        let number = reserve(1, &mut self.entries, &cache.used.entries, 32) + 1;
        let place = reserve(tokens.len() + text_words, &mut self.details, &cache.used.details, 512);
        let room = cache.entries.get(number).zip(cache.details.get(place..place + tokens.len() + text_words));
        let Some((entry, details)) = room else {
            self.is_full = true;
            return Ok(None);
        };

        let (mut speller, mut inline) = (Speller::default(), [0; INLINE]);
        for (index, (&token, detail)) in tokens.iter().zip(details).enumerate() {
            let (marked, Span { start, end }) = (speller.mark(token, run, vocabulary)?, token.span);
            match inline.get_mut(index..) {
                Some([first, second, third]) => {
                    [*first, *second, *third] = [bytemuck::cast(marked), start, end];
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
        let hash = hash_of(key.bits, cache.seeds);
        let slot = (hash / ENTRIES * ENTRIES + number) as u32;
        cache.slots_of(hash).find(|empty| empty.compare_exchange(0, slot, Release, Relaxed).is_ok());
        Ok(Some(known))
    }
}
