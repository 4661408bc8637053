//! Lossless tokenization.

pub mod diff;
mod error;
mod splitters;
mod tokenizer;

pub use error::{Error, Result};
pub use splitters::{Characters, Pattern, Separator, UnicodeWords, WhiteSpace};
pub use tokenizer::{Token, Tokenizer};
