//! Lossless tokenization: the ids of Hugging Face's tokenizers, their offsets, and the exact text back.
//!
//! ```
//! use std::sync::Arc;
//! use pourback_text::{Encoder, Normalizer, Want, WordPiece};
//!
//! // `Encoder::open` reads a tokenizer.json or a vocab.txt instead.
//! let names = ["[UNK]", "[CLS]", "[SEP]", "the", "cafe", "##s", "!"];
//! let encoder = Encoder::new(Arc::new(WordPiece::bert(&names, Normalizer::bert(true))?))?;
//!
//! let encoded = encoder.encode("The  CAFÉS! ☕", Want::ALL)?;
//! assert_eq!(encoded.ids, [1, 3, 4, 5, 6, 0, 2]);
//! assert_eq!(encoded.offsets[2..4], [[5, 9], [9, 10]]);
//! assert_eq!(encoded.pump(encoder.vocabulary())?, ["The  CAFÉS! ☕"]);
//! assert_eq!(encoder.vocabulary().decode(&encoded.ids)?, "the cafes! [UNK]");
//! # Ok::<(), pourback_text::Error>(())
//! ```
//!
//! A [`Tokenizer`] cuts text into tokens, and an [`Encoder`] runs one in bulk. The way back needs only its
//! [`Vocabulary`] and a [`Residual`]. [`Windows`], [`labels`] and [`bert`] make a model's inputs of the tokens.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `rayon` (default) | Threads |
//! | `tokenizers` | Any `tokenizer.json` that is not BERT's, through the `tokenizers` crate |
//! | `hub` | Tokenizers by the name of their model on the Hugging Face Hub |

mod alignment;
pub mod bert;
pub mod diff;
mod encode;
mod error;
pub mod labels;
mod lines;
mod load;
mod residual;
mod sentences;
mod splitters;
mod tokenizer;
mod vocabulary;
mod windows;
mod wordpiece;

pub use encode::{Encoded, Encoder, Text, Want};
pub use error::{Error, Result};
pub use lines::{BLOCK_BYTES, LineBlock, LineReader, MAX_LINE_BYTES};
pub use load::{LoadOptions, Source};
/// The crate `pourback-core`, which has the backends.
pub use pourback_core as arrays;
pub use residual::{Residual, Restored};
pub use sentences::sentences;
pub use splitters::{Characters, Pattern, Separator, UnicodeWords, WhiteSpace};
pub use tokenizer::{Cuts, Token, Tokenizer};
pub use vocabulary::{Conventions, Specials, Style, Vocabulary};
pub use windows::{Windowed, Windows};
pub use wordpiece::{Normalizer, WordPiece};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/text.md")]
struct Manual;
