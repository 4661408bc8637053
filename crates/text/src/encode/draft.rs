//! The tokens of a block of texts, as they are collected.

use pourback_core::{Span, simd};

use super::cache::{Cache, Key, Known};
use super::{Encoded, Text, Want};
use crate::residual::{Marked, Speller};
use crate::{Residual, Result, Token, Vocabulary};

pub(super) struct Draft<'a> {
    vocabulary: &'a Vocabulary,
    want: Want,
    /// The special tokens that go around each text.
    before: &'a [u32],
    after: &'a [u32],
    /// The first `len` are tokens, and the rest is room.
    marked: Vec<Marked>,
    len: usize,
    speller: Speller,
    /// The number of words of the current text so far.
    words: u32,
    encoded: Encoded,
}

impl<'a> Draft<'a> {
    /// `marked` is a buffer to use again.
    pub fn new(vocabulary: &'a Vocabulary, want: Want, marked: Vec<Marked>) -> Self {
        let specials = vocabulary.specials();
        let (before, after) =
            if want.specials { (&specials.before[..], &specials.after[..]) } else { Default::default() };
        let (speller, encoded) = (Speller::default(), Encoded::empty(want));
        Self { vocabulary, want, before, after, marked, len: 0, speller, words: 0, encoded }
    }

    #[inline(always)]
    pub fn start_text(&mut self) {
        (self.words, self.speller.covered) = (0, 0);
        self.push_specials(self.before);
    }

    #[inline(always)]
    pub fn end_text(&mut self, text: Text<'_>) {
        if self.want.offsets {
            let first = self.encoded.row_splits[self.encoded.len()];
            count_code_points(&mut self.encoded.offsets[first..], text.as_str());
        }
        if self.want.residual {
            self.speller.end_text(text.with_ending());
        }
        self.push_specials(self.after);
        self.encoded.row_splits.push(self.len);
    }

    /// The tokens, and the buffer.
    pub fn finish(self) -> (Encoded, Vec<Marked>) {
        let Self { vocabulary, marked, len, speller, mut encoded, .. } = self;
        if self.want.residual {
            let residual =
                Residual::new(encoded.inner_rows(vocabulary.specials()).map(|row| &marked[row]), speller);
            encoded.residuals.push(residual);
        }
        encoded.ids = simd::map(&marked[..len], Marked::id);
        (encoded, marked)
    }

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
    pub fn copy_known(&mut self, cache: &Cache, keys: &[Key], bounds: &[u32]) -> usize {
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

    #[inline(always)]
    pub fn push_known(&mut self, cache: &Cache, known: Known, text: Text<'_>, run: Span) -> Result<()> {
        let (cached, tokens) = (cache.tokens(known), cache.tokens(known).map(|(_, token)| token));
        if self.want.residual && !(known.is_regular() && self.is_up_to(run.start)) {
            return self.push_tokens(tokens, text, run);
        }
        cached.for_each(|(marked, _)| self.push(marked));
        self.speller.covered = run.end as usize;
        self.push_offsets(tokens, run);
        Ok(())
    }

    /// Marks the tokens of a run afresh. As in the cache, what follows the run has no say.
    pub fn push_tokens(
        &mut self,
        tokens: impl Iterator<Item = Token> + Clone,
        text: Text<'_>,
        run: Span,
    ) -> Result<()> {
        for token in tokens.clone() {
            let span = Span { start: run.start + token.span.start, end: run.start + token.span.end };
            let marked = self.speller.mark(
                Token { span, ..token },
                &text.padded.as_bytes()[..run.end as usize],
                self.vocabulary,
            )?;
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
