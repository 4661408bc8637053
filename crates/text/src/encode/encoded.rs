//! The tokens of some texts.

use std::ops::Range;

use pourback_core::{Auto, Backend, memory, pipeline, string_from_utf8};

use crate::error::ensure;
use crate::{Error, Residual, Result, Specials, Vocabulary, Want};

/// The tokens of some texts, one text after another.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoded {
    /// The id of each token.
    pub ids: Vec<u32>,
    /// Where the tokens of each text start, and where those of the last end.
    pub row_splits: Vec<usize>,
    /// If wanted, the start and end of each token in code points of its text, or zeros for a special token.
    pub offsets: Vec<[u32; 2]>,
    /// With offsets, the word of its text that each token is a piece of, or [`NO_WORD`](Self::NO_WORD).
    pub word_ids: Vec<i32>,
    /// If wanted, what the ids lose: one for each block of texts.
    pub residuals: Vec<Residual>,
    /// What it has.
    pub want: Want,
}

impl Encoded {
    /// The word id of special tokens and of padding.
    pub const NO_WORD: i32 = -1;

    pub(super) fn empty(want: Want) -> Self {
        let mut row_splits = Vec::with_capacity(2);
        row_splits.push(0);
        Self {
            ids: Vec::new(),
            row_splits,
            offsets: Vec::new(),
            word_ids: Vec::new(),
            residuals: Vec::new(),
            want,
        }
    }

    /// The number of texts.
    pub fn len(&self) -> usize {
        self.row_splits.len() - 1
    }

    /// Whether there are no texts.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where the tokens of each text are.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.row_splits.array_windows().map(|&[start, end]| start..end)
    }

    /// The texts, exactly as they were.
    pub fn pump(&self, vocabulary: &Vocabulary) -> Result<Vec<String>> {
        self.pump_on(vocabulary, &Auto)
    }

    /// As [`pump`](Self::pump), on a backend.
    pub fn pump_on(&self, vocabulary: &Vocabulary, backend: &dyn Backend) -> Result<Vec<String>> {
        ensure(self.want.residual, "the texts were encoded without a residual")?;
        let (mut rows, mut residuals) = (self.inner_rows(vocabulary.specials()), self.residuals.iter());
        let mut texts = Vec::with_capacity(self.len());
        let next_block = || {
            let Some(residual) = residuals.next() else { return Ok(None) };
            let ids = rows.by_ref().take(residual.rows()).map(|row| self.ids.get(row));
            Ok(Some((residual, ids.collect::<Option<Vec<_>>>().ok_or(Error::WrongResidual)?)))
        };
        let restore = |(residual, ids): (&Residual, Vec<&[u32]>)| {
            let restored = residual.restore(ids.into_iter(), vocabulary)?;
            let text =
                |row| string_from_utf8(Vec::from(&restored.bytes[row])).map_err(|_| Error::WrongResidual);
            restored.rows().map(text).collect::<Result<Vec<_>>>()
        };
        pipeline(backend, next_block, restore, |block| {
            texts.extend(block);
            Ok(())
        })?;
        Ok(texts)
    }

    /// Where the tokens of each text are, without any special ones around them.
    pub(crate) fn inner_rows(
        &self,
        specials: &Specials,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        let (before, after) =
            if self.want.specials { (specials.before.len(), specials.after.len()) } else { (0, 0) };
        self.rows().map(move |row| row.start + before..row.end.saturating_sub(after))
    }

    pub(super) fn append(&mut self, block: Self) -> Result<()> {
        if self.is_empty() {
            *self = block;
            return Ok(());
        }
        let start = self.ids.len();
        self.row_splits.extend(block.row_splits[1..].iter().map(|split| start + split));
        memory::append(&mut self.ids, &block.ids)?;
        memory::append(&mut self.offsets, &block.offsets)?;
        memory::append(&mut self.word_ids, &block.word_ids)?;
        self.residuals.extend(block.residuals);
        Ok(())
    }

    /// Puts the special tokens around its only text, which has offsets.
    pub(super) fn into_framed_row(self, Specials { before, after, .. }: &Specials) -> Self {
        fn framed<T: Clone>(values: &[T], special: T, before: &[u32], after: &[u32]) -> Vec<T> {
            [&vec![special.clone(); before.len()], values, &vec![special; after.len()]].concat()
        }
        let ids = [before, &self.ids[..], after].concat();
        Self {
            row_splits: vec![0, ids.len()],
            ids,
            offsets: framed(&self.offsets, [0, 0], before, after),
            word_ids: framed(&self.word_ids, Self::NO_WORD, before, after),
            residuals: self.residuals,
            want: Want { specials: true, ..self.want },
        }
    }
}
