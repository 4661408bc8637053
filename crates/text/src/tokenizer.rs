//! What every tokenizer does.

use std::fmt::Debug;

use pourback_core::Span;

use crate::{Result, Vocabulary};

/// One token of a text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Token {
    /// Its number in the tokenizer's vocabulary, or 0 if that has none.
    pub id: u32,
    /// The bytes of the text that it stands for.
    pub span: Span,
    /// The word that it is a piece of, counted from 0.
    pub word: u32,
}

/// Where a text can be cut so that the tokens of its parts, one after another, are those of the whole.
///
/// An [`Encoder`](crate::Encoder) tokenizes each distinct part once, which is where its speed comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cuts {
    /// Nowhere.
    Nowhere,
    /// Before a space that follows a letter, a digit or ASCII punctuation.
    BeforeSpace,
    /// Before ASCII white space, and on both sides of ASCII punctuation.
    AroundPunctuation {
        /// On both sides of the CJK ideographs from U+4E00 to U+9FFF too.
        ideographs: bool,
    },
}

/// Cuts text into tokens. `examples/tokenizer.rs` plugs one in from outside.
///
/// A tokenizer may drop or change whatever it likes: an [`Encoder`](crate::Encoder) keeps the difference.
pub trait Tokenizer: Debug + Send + Sync {
    /// Appends the tokens of `text`, in order. Their spans start and end between characters.
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()>;

    /// What its ids stand for, if it gives any.
    fn vocabulary(&self) -> Option<&Vocabulary> {
        None
    }

    /// Where its tokens do not depend on what comes before or after.
    fn cuts(&self) -> Cuts {
        Cuts::Nowhere
    }

    /// A token of `text` as a string: its name in the vocabulary, or else the text that it stands for.
    fn name<'a>(&'a self, token: Token, text: &'a str) -> &'a str {
        let name = self.vocabulary().and_then(|vocabulary| vocabulary.name(token.id));
        name.unwrap_or_else(|| &text[token.span.range()])
    }
}
