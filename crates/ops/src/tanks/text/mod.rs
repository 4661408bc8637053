//! Tanks that rewrite or cut text.
//!
//! Each makes a plain guess at its input from its output, and keeps the [`diffs`] from that guess. So no way back
//! runs a tokenizer, a stemmer or a user's function, or reads Unicode's tables, all of which may change.

mod diffs;
mod flat_tokenize;
mod functions;
mod lemmatizer;
mod rewrite;
mod tasks;
mod tokenize;
mod tokenizer;
mod tokens;

pub use flat_tokenize::FlatTokenize;
pub(crate) use functions::Functions;
pub use functions::Registered;
pub use lemmatizer::{Lemmatizer, Snowball};
pub use rewrite::{Lemmatize, Normalize, ReplaceSubstring};
pub use tokenize::{MultiTokenize, Tokenize};
pub use tokenizer::AnyTokenizer;
