//! What every tokenizer does.

use std::fmt::Debug;

use pourback_core::Span;

use crate::Result;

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

/// Cuts text into tokens.
pub trait Tokenizer: Debug + Send + Sync {
    /// Appends the tokens of `text`, in order. Their spans start and end between characters.
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()>;

    /// A token of `text` as a string: its name in the vocabulary, or else the text that it stands for.
    fn name<'a>(&'a self, token: Token, text: &'a str) -> &'a str {
        &text[token.span.range()]
    }
}
