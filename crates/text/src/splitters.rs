//! Tokenizers without a vocabulary, whose tokens are whole words and slices of the text.

use pourback_core::Span;
use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use crate::{Error, Result, Token, Tokenizer};

/// Appends a token for each of the `slices` of `text`.
fn push<'a>(text: &'a str, slices: impl Iterator<Item = &'a str>, tokens: &mut Vec<Token>) -> Result<()> {
    tokens.extend(slices.zip(0..).map(|(slice, word)| {
        let start = slice.as_ptr().addr() - text.as_ptr().addr();
        Token { id: 0, span: Span::new(start..start + slice.len()), word }
    }));
    Ok(())
}

/// The runs between white space.
#[derive(Debug, Clone, Copy, Default)]
pub struct WhiteSpace;

impl Tokenizer for WhiteSpace {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        push(text, text.split_whitespace(), tokens)
    }
}

/// Each code point.
#[derive(Debug, Clone, Copy, Default)]
pub struct Characters;

impl Tokenizer for Characters {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        push(text, text.split_inclusive(|_| true), tokens)
    }
}

/// The words and the punctuation between the word boundaries of Unicode Standard Annex #29.
#[derive(Debug, Clone, Copy, Default)]
pub struct UnicodeWords;

impl Tokenizer for UnicodeWords {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        push(text, text.split_word_bounds().filter(|word| !word.trim_start().is_empty()), tokens)
    }
}

/// What lies between the occurrences of a string.
#[derive(Debug, Clone)]
pub struct Separator {
    /// The string.
    pub separator: String,
    /// Whether two in a row have an empty token between them.
    pub keeps_empty: bool,
}

impl Tokenizer for Separator {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        push(text, text.split(&self.separator).filter(|piece| self.keeps_empty || !piece.is_empty()), tokens)
    }
}

/// The matches of a regular expression, apart from empty ones.
#[derive(Debug, Clone)]
pub struct Pattern(Regex);

impl Pattern {
    /// Compiles a pattern in the syntax of the `regex` crate.
    pub fn new(pattern: &str) -> Result<Self> {
        Regex::new(pattern).map(Self).map_err(|error| Error::Parameter(error.to_string()))
    }

    /// The pattern as it was given.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl Tokenizer for Pattern {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        push(
            text,
            self.0.find_iter(text).filter(|found| !found.is_empty()).map(|found| found.as_str()),
            tokens,
        )
    }
}
