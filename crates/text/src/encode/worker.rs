//! Encodes a block of texts on one thread.

use std::sync::Arc;

use pourback_core::{Span, simd};

use super::cache::{Cache, Key, LONGEST_RUN, Room};
use super::runs::{Bounds, MOST_RUNS, Runs};
use super::{Encoded, Encoder, Text, Want};
use crate::error::ensure;
use crate::residual::{Marked, Speller};
use crate::{Cuts, Residual, Result, Token, Vocabulary};

/// Buffers are kept between blocks up to this many tokens.
const KEPT_TOKENS: usize = 1 << 19;

/// What a thread keeps from one block to the next.
#[derive(Debug)]
pub(super) struct Scratch {
    /// The encoder's, as it was when this thread last looked.
    cache: Option<(Arc<Cache>, Room)>,
    bounds: Box<Bounds>,
    keys: Box<[Key; MOST_RUNS]>,
    marked: Vec<Marked>,
    tokens: Vec<Token>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            cache: None,
            bounds: Box::new([0; _]),
            keys: Box::new([Key::default(); _]),
            marked: Vec::new(),
            tokens: Vec::new(),
        }
    }
}

/// The tokens of a block so far.
struct Draft<'a> {
    vocabulary: &'a Vocabulary,
    want: Want,
    /// The first `len` are tokens, and the rest is room.
    marked: &'a mut Vec<Marked>,
    len: usize,
    speller: Speller,
    /// The number of words of the current text so far.
    words: u32,
    encoded: Encoded,
}

impl Scratch {
    pub fn encode(
        &mut self,
        texts: &mut dyn Iterator<Item = Text<'_>>,
        want: Want,
        encoder: &Encoder,
    ) -> Result<Encoded> {
        let Self { cache, bounds, keys, marked, tokens } = self;
        let (vocabulary, cuts) = (encoder.vocabulary(), encoder.tokenizer.cuts());
        let specials = vocabulary.specials();
        let (before, after) =
            if want.specials { (&specials.before[..], &specials.after[..]) } else { Default::default() };
        let encoded = Encoded::empty(want);
        let mut draft =
            Draft { vocabulary, want, marked, len: 0, speller: Speller::default(), words: 0, encoded };
        let (cache, room) = match cache {
            Some(cache) => cache,
            None => cache.insert((encoder.cache()?, Room::default())),
        };
        for text in texts {
            ensure(text.len <= i32::MAX as usize, "a text must be shorter than 2 GiB")?;
            draft.push_specials(before);
            let (first, mut runs) = (draft.encoded.offsets.len(), Runs::new(text, cuts));
            while let Some(bounds) = runs.next_batch(bounds) {
                let (keys, mut done) = (&mut keys[..bounds.len() - 1], 0);

                cache.prepare(text.padded.as_bytes(), bounds, keys);
                loop {
                    done += draft.copy_known(cache, &keys[done..], &bounds[done..]);
                    let Some(key) = keys.get(done) else { break };
                    let run = Span { start: bounds[done], end: bounds[done + 1] };
                    let is_cached = cuts != Cuts::Nowhere && run.len() <= LONGEST_RUN;
                    if !draft.push_run(
                        text,
                        run,
                        is_cached.then_some((&**cache, key, &mut *room)),
                        tokens,
                        encoder,
                    )? && is_cached
                        && cache.is_full()
                    {
                        (*cache, *room) = (encoder.cache()?, Room::default());
                        cache.prepare(text.padded.as_bytes(), bounds, keys);
                    }
                    done += 1;
                }
            }
            if want.offsets {
                count_code_points(&mut draft.encoded.offsets[first..], text.as_str());
            }
            if want.residual {
                draft.speller.end_text(text.with_ending());
            }
            draft.push_specials(after);
            draft.encoded.row_splits.push(draft.len);
            (draft.words, draft.speller.covered) = (0, 0);
        }
        let Draft { marked, len, speller, mut encoded, .. } = draft;
        if want.residual {
            let rows =
                encoded.row_splits.windows(2).map(|row| &marked[row[0] + before.len()..row[1] - after.len()]);
            encoded.residuals.push(Residual::new(rows, speller));
        }
        encoded.ids = simd::map(&marked[..len], Marked::id);
        if marked.len().max(tokens.capacity()) > KEPT_TOKENS {
            (*marked, *tokens) = Default::default();
        }
        Ok(encoded)
    }
}

impl Draft<'_> {
    #[inline(always)]
    fn room(&mut self, tokens: usize) -> &mut [Marked] {
        const STEP: usize = 256;
        if self.marked.len() < self.len + tokens {
            self.marked.resize(self.len + tokens + STEP, Marked::default());
        }
        &mut self.marked[self.len..]
    }

    #[inline(always)]
    fn push(&mut self, marked: Marked) {
        self.room(1)[0] = marked;
        self.len += 1;
    }

    #[inline(always)]
    fn push_specials(&mut self, ids: &[u32]) {
        for &id in ids {
            self.push(Marked::unmarked(id));
            if self.want.offsets {
                self.encoded.offsets.push([0, 0]);
                self.encoded.word_ids.push(Encoded::NO_WORD);
            }
        }
    }

    /// Appends the tokens of runs for as long as they need no more than a copy, and gives the number of runs.
    #[inline(always)]
    fn copy_known(&mut self, cache: &Cache, keys: &[Key], bounds: &[u32]) -> usize {
        if !self.is_up_to(bounds[0]) {
            return 0;
        }
        let needs_marks = self.want.residual;
        let (runs, tokens) = match self.want.offsets {
            true => self.copy_with_offsets(cache, keys, bounds),
            false => cache.copy_known(keys, needs_marks, self.room(4 * keys.len())),
        };
        (self.len, self.speller.covered) = (self.len + tokens, bounds[runs] as usize);
        runs
    }

    #[inline(never)]
    fn copy_with_offsets(&mut self, cache: &Cache, keys: &[Key], bounds: &[u32]) -> (usize, usize) {
        self.room(keys.len());
        let mut count = 0;
        for ((key, &run), out) in keys.iter().zip(bounds).zip(&mut self.marked[self.len..]) {
            let Some((marked, span)) = cache.only_token(key, self.want.residual) else { break };
            (*out, count) = (marked, count + 1);
            self.encoded.offsets.push(span.map(|offset| run + offset));
        }
        self.encoded.word_ids.extend(self.words as i32..self.words as i32 + count as i32);
        self.words += count as u32;
        (count, count)
    }

    /// Whether the cached marks of a run at `start` hold here: no text before it is still to be accounted for.
    #[inline(always)]
    fn is_up_to(&self, start: u32) -> bool {
        !self.want.residual || self.speller.covered == start as usize
    }

    /// Appends the tokens of any run, and says whether the cache now has them.
    #[inline(always)]
    fn push_run(
        &mut self,
        text: Text<'_>,
        run: Span,
        mut cache: Option<(&Cache, &Key, &mut Room)>,
        tokens: &mut Vec<Token>,
        encoder: &Encoder,
    ) -> Result<bool> {
        let bytes = &text.padded.as_bytes()[run.range()];
        let mut known = cache.as_ref().and_then(|(cache, key, _)| cache.get(key, bytes));
        if known.is_none() {
            tokens.clear();
            encoder.tokenizer.tokenize(&text.padded[run.range()], tokens)?;
            if let Some((cache, key, room)) = &mut cache {
                known = cache.insert(key, bytes, tokens, room, self.vocabulary)?;
            }
        }
        let Some(((cache, ..), known)) = cache.zip(known) else {
            return self.push_tokens(tokens.iter().copied(), text, run).map(|()| false);
        };
        let (cached, tokens) = (cache.tokens(known), cache.tokens(known).map(|(_, token)| token));
        if self.want.residual && !(known.is_regular() && self.is_up_to(run.start)) {
            return self.push_tokens(tokens, text, run).map(|()| true);
        }
        cached.for_each(|(marked, _)| self.push(marked));
        self.speller.covered = run.end as usize;
        self.push_offsets(tokens, run);
        Ok(true)
    }

    /// Marks the tokens of a run afresh.
    fn push_tokens(
        &mut self,
        tokens: impl Iterator<Item = Token> + Clone,
        text: Text<'_>,
        run: Span,
    ) -> Result<()> {
        for token in tokens.clone() {
            let span = Span { start: run.start + token.span.start, end: run.start + token.span.end };
            let marked =
                self.speller.mark(Token { span, ..token }, text.as_str().as_bytes(), self.vocabulary)?;
            self.push(marked);
        }
        self.push_offsets(tokens, run);
        Ok(())
    }

    #[inline(always)]
    fn push_offsets(&mut self, tokens: impl Iterator<Item = Token>, run: Span) {
        if self.want.offsets {
            let first_word = self.words;
            for Token { span, word, .. } in tokens {
                self.encoded.offsets.push([run.start + span.start, run.start + span.end]);
                self.encoded.word_ids.push((first_word + word) as i32);
                self.words = first_word + word + 1;
            }
        }
    }
}

/// Turns offsets in bytes, which mostly rise, into offsets in code points.
fn count_code_points(offsets: &mut [[u32; 2]], text: &str) {
    if text.is_ascii() {
        return;
    }
    let starts_in = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte as i8 >= -0x40).count() as u32;
    let (mut at, mut count) = (0, 0);
    for offset in offsets.as_flattened_mut() {
        let next = (*offset as usize).min(text.len());
        match next >= at {
            true => count += starts_in(&text.as_bytes()[at..next]),
            false => count -= starts_in(&text.as_bytes()[next..at]),
        }
        (at, *offset) = (next, count);
    }
}
