//! BERT's tokenizer.

mod characters;
mod normalizer;
mod pieces;

use std::cell::RefCell;

use pourback_core::Span;

use self::characters::Traits;
pub use self::normalizer::Normalizer;
use self::pieces::Pieces;
use crate::{Cuts, Error, Result, Specials, Style, Token, Tokenizer, Vocabulary};

/// Normalises a text, cuts it into words at white space and punctuation, and each word greedily into the longest
/// pieces of a vocabulary. A word that does not come out even, or is too long, is one unknown token.
#[derive(Debug)]
pub struct WordPiece {
    vocabulary: Vocabulary,
    normalizer: Normalizer,
    unknown: u32,
    longest_word: usize,
    first_pieces: Pieces,
    later_pieces: Pieces,
}

/// The word that is being read.
#[derive(Default)]
struct Word {
    text: String,
    /// Where each byte came from.
    origins: Vec<Span>,
    characters: usize,
    /// Where its last character ends, even if the word is too long to be kept.
    end: u32,
    number: u32,
}

impl WordPiece {
    /// What the name of a piece starts with if it continues a word.
    pub const PREFIX: &str = "##";
    /// The most characters in a word of BERT's.
    const LONGEST_WORD: usize = 100;

    /// The tokenizer of a BERT model with these names, among which are `[UNK]`, `[CLS]` and `[SEP]`.
    pub fn bert(names: &[impl AsRef<str>], normalizer: Normalizer) -> Result<Self> {
        Self::with_special_names(names, ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"], &[], normalizer)
    }

    /// The same with other names for those three, for `[PAD]` and `[MASK]`, and with `more` special tokens.
    pub(crate) fn with_special_names(
        names: &[impl AsRef<str>],
        special_names: [&str; 5],
        more: &[u32],
        normalizer: Normalizer,
    ) -> Result<Self> {
        let ids = special_names
            .map(|wanted| names.iter().rposition(|name| name.as_ref() == wanted).map(|id| id as u32));
        let required = |place: usize| {
            ids[place]
                .ok_or_else(|| Error::BadTokenizer(format!("it has no token {:?}", special_names[place])))
        };
        let (unknown, first, separator) = (required(0)?, required(1)?, required(2)?);
        let all = ids.iter().flatten().chain(more).copied().collect();
        let specials = Specials { all, pad: ids[3], mask: ids[4], ..Specials::bert(first, separator) };
        Self::new(names, specials, unknown, Self::LONGEST_WORD, normalizer)
    }

    /// A tokenizer in which the id of each name is its place.
    pub fn new(
        names: &[impl AsRef<str>],
        mut specials: Specials,
        unknown: u32,
        longest_word: usize,
        normalizer: Normalizer,
    ) -> Result<Self> {
        specials.all.push(unknown);
        specials.all.sort_unstable();
        specials.all.dedup();
        let vocabulary = Vocabulary::new(names, Style::Prefix(Self::PREFIX.into()), specials)?;
        let [first_pieces, later_pieces] =
            [true, false].map(|start_words| Pieces::new(&vocabulary, start_words));
        Ok(Self { vocabulary, normalizer, unknown, longest_word, first_pieces, later_pieces })
    }

    #[inline(always)]
    fn extend(&self, word: &mut Word, character: char, origin: Span) {
        if word.characters <= self.longest_word {
            word.text.push(character);
            // Copies of a fixed size need no call.
            word.origins.extend([origin; 4]);
            word.origins.truncate(word.text.len());
        }
        (word.characters, word.end) = (word.characters + 1, origin.end);
    }

    /// Appends the tokens of the word, if it has begun, and starts the next.
    #[inline]
    fn finish(&self, word: &mut Word, tokens: &mut Vec<Token>) {
        let Some(first_origin) = word.origins.first() else { return };
        let (first, mut at, mut pieces) = (tokens.len(), 0, &self.first_pieces);
        while at < word.text.len()
            && word.characters <= self.longest_word
            && let Some((id, len)) = pieces.longest_prefix(&word.text.as_bytes()[at..], &self.vocabulary)
        {
            let span = Span { start: word.origins[at].start, end: word.origins[at + len - 1].end };
            tokens.push(Token { id, span, word: word.number });
            (at, pieces) = (at + len, &self.later_pieces);
        }
        if at < word.text.len() {
            tokens.truncate(first);
            let span = Span { start: first_origin.start, end: word.end };
            tokens.push(Token { id: self.unknown, span, word: word.number });
        }
        word.text.clear();
        word.origins.clear();
        (word.characters, word.number) = (0, word.number + 1);
    }
}

impl Tokenizer for WordPiece {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        thread_local! {
            // The encoder calls this for single words, which take less time than an allocation.
            static WORD: RefCell<Word> = RefCell::default();
        }
        WORD.with_borrow_mut(|word| {
            word.number = 0;
            self.normalizer.normalize(text, &mut |character, traits, origin| {
                if !traits.has(Traits::WHITE_SPACE | Traits::PUNCTUATION) {
                    return self.extend(word, character, origin);
                }
                self.finish(word, tokens);
                if traits.has(Traits::PUNCTUATION) {
                    self.extend(word, character, origin);
                    self.finish(word, tokens);
                }
            });
            self.finish(word, tokens);
        });
        Ok(())
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn cuts(&self) -> Cuts {
        Cuts::AroundPunctuation { ideographs: self.normalizer.handle_chinese_chars }
    }
}
