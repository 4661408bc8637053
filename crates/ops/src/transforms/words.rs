//! The words of one language: how they are cut out, made alike and numbered.

use std::cmp::Reverse;

use pourback_core::{DType, NDArray};

use super::array;
use crate::error::ensure;
use crate::interner::Tally;
use crate::kernels::lookup::Lookup;
use crate::tanks::{AnyTokenizer, CatToIndex, Lemmatizer, Missing};
use crate::{Result, Tube};

pub(super) const UNKNOWN: &str = "[UNK]";
const UNKNOWN_INDEX: i64 = 0;
const PADDING_INDEX: i64 = -1;

/// What is done to each token before it is looked up, in this order. The default is nothing.
#[derive(Debug, Clone, Default)]
pub struct WordForm {
    /// Whether it is put in lower case.
    pub lower_case: bool,
    /// Whether it is put in Unicode's NFKC.
    pub half_width: bool,
    /// What gives its lemma.
    pub lemmatizer: Option<Lemmatizer>,
}

impl WordForm {
    pub(super) fn wire<'g>(&self, tokens: Tube<'g>) -> Tube<'g> {
        let tokens = if self.lower_case { tokens.lower_case() } else { tokens };
        let tokens = if self.half_width { tokens.half_width() } else { tokens };
        self.lemmatizer.clone().map_or(tokens, |lemmatizer| tokens.lemmatize(lemmatizer))
    }
}

/// A vocabulary and its tokenizer, which cuts at white space unless it is [changed](Self::split_by).
#[derive(Debug, Clone)]
pub struct Words {
    pub(super) tokenizer: AnyTokenizer,
    pub(super) detokenizer: String,
    vocabulary: Vocabulary,
}

#[derive(Debug, Clone)]
enum Vocabulary {
    Given(NDArray),
    Learned { max_size: usize, counts: Tally },
}

impl Words {
    /// A vector of distinct words, which stays as it is. The first stands for unknown words.
    pub fn given(index_to_word: NDArray) -> Self {
        Self::of(Vocabulary::Given(index_to_word))
    }

    pub(super) fn unfitted(mut self) -> Self {
        if let Vocabulary::Learned { counts, .. } = &mut self.vocabulary {
            *counts = Tally::default();
        }
        self
    }

    /// `[UNK]` and then the commonest words by code point, at most `max_vocab_size` in all.
    ///
    /// Of words that are as common, the first by code point wins. Tokens that a pour would cut off count too.
    pub fn commonest(max_vocab_size: usize) -> Self {
        Self::of(Vocabulary::Learned { max_size: max_vocab_size, counts: Tally::default() })
    }

    fn of(vocabulary: Vocabulary) -> Self {
        Self { tokenizer: AnyTokenizer::WhiteSpace, detokenizer: " ".into(), vocabulary }
    }

    /// The same with another tokenizer, and with what the way back puts between its tokens.
    pub fn split_by(self, tokenizer: AnyTokenizer, detokenizer: &str) -> Self {
        Self { tokenizer, detokenizer: detokenizer.into(), ..self }
    }

    /// Every token of strings that are known, as a pour would look it up.
    pub(super) fn tokens(&self, strings: Tube<'_>, form: &WordForm) -> Result<NDArray> {
        let [tokens, _] = strings.flat_tokenize(strings, self.tokenizer.clone(), &self.detokenizer);
        array(form.wire(tokens))
    }

    pub(super) fn count(&mut self, tokens: &NDArray) -> Result<()> {
        if let Vocabulary::Learned { counts, .. } = &mut self.vocabulary {
            let tokens = tokens.strings()?;
            counts.add_all(tokens.text(), tokens.spans(), &mut Vec::new());
        }
        Ok(())
    }

    pub(super) fn index_to_word(&self) -> Result<NDArray> {
        match &self.vocabulary {
            Vocabulary::Given(words) => {
                let is_sound = words.dtype() == DType::Str && words.rank() == 1 && !words.is_empty();
                ensure(is_sound, "a vocabulary is a vector of strings, with one for unknown words first")?;
                ensure(!Lookup::new(words, 0)?.has_repeats, "the words of the vocabulary are not distinct")?;
                Ok(words.clone())
            }
            Vocabulary::Learned { max_size, counts } => {
                ensure(*max_size > 0, "max_vocab_size must leave room for [UNK]")?;
                // These two have their indices already, and an empty token cannot be told from padding.
                let mut words =
                    Vec::from_iter(counts.iter().filter(|&(word, _)| !matches!(word, UNKNOWN | "")));
                words.sort_unstable_by_key(|&(word, count)| (Reverse(count), word));
                words.truncate(max_size - 1);
                words.sort_unstable();
                Ok(NDArray::from_strs([UNKNOWN].into_iter().chain(words.into_iter().map(|(word, _)| word)))?)
            }
        }
    }

    /// The first word is the tank's missing value, so that its index decodes to that word and not to padding.
    pub(super) fn look_up(&self) -> Result<CatToIndex> {
        let words = self.index_to_word()?;
        let words = words.strings()?;
        let padding = words.iter().all(|word| !word.is_empty()).then_some(("", PADDING_INDEX));
        let (known, indices): (Vec<_>, _) = words.iter().zip(0..).skip(1).chain(padding).unzip();
        Ok(CatToIndex::from_map(NDArray::from_strs(known)?, indices)
            .numbered(DType::I64, 0, UNKNOWN_INDEX)
            .with_missing(Missing { index: UNKNOWN_INDEX, words: vec![words.at(0).into()] }))
    }
}
