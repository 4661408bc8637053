//! Encodes a block of texts on one thread.

use pourback_core::Span;

use super::cache::{Key, Memo};
use super::draft::Draft;
use super::runs::{Bounds, MOST_RUNS, Runs};
use super::{Encoded, Encoder, Text, Want};
use crate::error::ensure;
use crate::residual::Marked;
use crate::{Cuts, Result, Token};

/// Buffers are kept between blocks up to this many tokens.
const KEPT_TOKENS: usize = 1 << 19;

/// What a thread keeps from one block to the next.
#[derive(Debug)]
pub(super) struct Worker {
    memo: Memo,
    bounds: Box<Bounds>,
    keys: Box<[Key; MOST_RUNS]>,
    marked: Vec<Marked>,
    tokens: Vec<Token>,
}

impl Worker {
    pub fn new(encoder: &Encoder) -> Result<Self> {
        let (bounds, keys) = (Box::new([0; _]), Box::new([Key::default(); _]));
        Ok(Self { memo: Memo::new(encoder.cache()?), bounds, keys, marked: Vec::new(), tokens: Vec::new() })
    }

    pub fn encode(
        &mut self,
        texts: &mut dyn Iterator<Item = Text<'_>>,
        want: Want,
        encoder: &Encoder,
    ) -> Result<Encoded> {
        let cuts = encoder.tokenizer.cuts();
        let mut draft = Draft::new(encoder.vocabulary(), want, std::mem::take(&mut self.marked));
        for text in texts {
            ensure(text.len <= i32::MAX as usize, "a text must be shorter than 2 GiB")?;
            draft.start_text();
            self.push_text(text, cuts, encoder, &mut draft)?;
            draft.end_text(text);
        }
        let encoded;
        (encoded, self.marked) = draft.finish();
        if self.marked.len().max(self.tokens.capacity()) > KEPT_TOKENS {
            (self.marked, self.tokens) = Default::default();
        }
        Ok(encoded)
    }

    #[inline(always)]
    fn push_text(
        &mut self,
        text: Text<'_>,
        cuts: Cuts,
        encoder: &Encoder,
        draft: &mut Draft<'_>,
    ) -> Result<()> {
        let (Self { memo, bounds, keys, tokens, .. }, mut runs) = (self, Runs::new(text, cuts));
        while let Some(bounds) = runs.next_batch(bounds) {
            if memo.is_full {
                *memo = Memo::new(encoder.cache()?);
            }
            let (keys, mut done) = (&mut keys[..bounds.len() - 1], 0);
            memo.cache.prepare(text.padded.as_bytes(), bounds, keys);
            loop {
                done += draft.copy_known(&memo.cache, &keys[done..], &bounds[done..]);
                let Some(key) = keys.get(done) else { break };
                let run = Span { start: bounds[done], end: bounds[done + 1] };
                let bytes = &text.padded.as_bytes()[run.range()];
                let mut known = memo.cache.get(key, bytes);
                if known.is_none() {
                    tokens.clear();
                    encoder.tokenizer.tokenize(&text.padded[run.range()], tokens)?;
                    known = if cuts == Cuts::Nowhere {
                        None
                    } else {
                        memo.insert(key, bytes, tokens, encoder.vocabulary())?
                    };
                }
                match known {
                    Some(known) => draft.push_known(&memo.cache, known, text, run)?,
                    None => draft.push_tokens(tokens.iter().copied(), text, run)?,
                }
                done += 1;
            }
        }
        Ok(())
    }
}
