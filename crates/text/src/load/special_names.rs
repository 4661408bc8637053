//! Reads the names of special tokens in a text as those tokens.

use std::sync::Arc;

use pourback_core::Span;
use regex::Regex;

use crate::{Error, Result, Token, Tokenizer, Vocabulary, WordPiece};

#[derive(Debug)]
struct SpecialNames {
    inner: WordPiece,
    pattern: Regex,
    ids: foldhash::HashMap<String, u32>,
}

/// The tokenizer, which if `parses` gives each of `special` for its name.
pub(super) fn parsing(parses: bool, inner: WordPiece, special: &[u32]) -> Result<Arc<dyn Tokenizer>> {
    let name_of = |&id: &u32| Some((inner.vocabulary()?.name(id)?.to_owned(), id));
    let mut named = Vec::from_iter(special.iter().filter_map(name_of).filter(|(name, _)| !name.is_empty()));
    if !parses || named.is_empty() {
        return Ok(Arc::new(inner));
    }
    // The first alternative that matches wins, and that should be the longest.
    named.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let pattern = Vec::from_iter(named.iter().map(|(name, _)| regex::escape(name))).join("|");
    let pattern = Regex::new(&pattern).map_err(|error| Error::BadTokenizer(error.to_string()))?;
    Ok(Arc::new(SpecialNames { inner, pattern, ids: named.into_iter().collect() }))
}

impl Tokenizer for SpecialNames {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        let (mut start, mut words) = (0, 0);
        for found in self.pattern.find_iter(text).map(Some).chain([None]) {
            let (first, shift) = (tokens.len(), start as u32);
            self.inner.tokenize(&text[start..found.map_or(text.len(), |found| found.start())], tokens)?;
            for token in &mut tokens[first..] {
                token.span = Span { start: token.span.start + shift, end: token.span.end + shift };
                token.word += words;
            }
            words = tokens[first..].last().map_or(words, |last| last.word + 1);
            if let Some(found) = found {
                tokens.push(Token {
                    id: self.ids[found.as_str()],
                    span: Span::new(found.range()),
                    word: words,
                });
                (start, words) = (found.end(), words + 1);
            }
        }
        Ok(())
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        self.inner.vocabulary()
    }

    fn cuts(&self) -> crate::Cuts {
        match self.ids.keys().any(|name| name.contains(' ')) {
            true => crate::Cuts::Nowhere,
            false => crate::Cuts::BeforeSpace,
        }
    }
}
