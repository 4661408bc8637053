//! From lines of text to a folder of token ids, and back.

mod bert;
mod blocks;
pub(crate) mod columns;
mod decode;
mod folder;
mod spans;
mod stored;
mod tokenize;
mod vocabulary;
mod write;

use std::ops::Range;

use pourback_core::DType;
use pourback_io::text::Encoding;
use pourback_text::Specials;
use serde::{Deserialize, Serialize};

pub use self::bert::bert;
pub use self::folder::TextFolder;
pub use self::tokenize::{TokenizeOptions, tokenize};
pub(crate) use self::vocabulary::fingerprint;
pub(crate) use self::write::TensorFile;
use crate::Progress;

/// What holds for any text that is poured.
#[derive(Debug, Clone, Default)]
pub struct TextOptions {
    /// The encoding of the text.
    pub encoding: Encoding,
    /// Whether a poured folder that is in the way is replaced.
    pub force: bool,
    /// Who hears how far it has come.
    pub progress: Progress,
}

/// How the tokens of a folder are laid out.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextLayout {
    /// One line after another.
    Ragged,
    /// In overlapping windows.
    Windows {
        /// The length of each, with its special tokens.
        max_len: usize,
        /// How many tokens each shares with the one before.
        stride: usize,
    },
    /// In examples for BERT.
    Bert(pourback_text::bert::Recipe),
}

/// One tensor of a folder of text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TextTensor {
    /// The name of its file, without `.npy`.
    pub name: String,
    /// The type of its elements.
    pub dtype: DType,
    /// Its shape.
    pub shape: Vec<usize>,
}

impl TextTensor {
    /// One that has no rows yet.
    fn new(name: &str, dtype: DType, row_shape: &[usize]) -> Self {
        Self { name: name.into(), dtype, shape: [&[0], row_shape].concat() }
    }

    fn file_name(&self) -> String {
        format!("{}.npy", self.name)
    }
}

/// A description of a folder of text. As JSON, it is what `pourback inspect --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TextReport {
    /// The number of lines.
    pub rows: u64,
    /// The number of tokens in them, without the special ones around each.
    pub tokens: u64,
    /// The size of the file that was poured, or of its content if it was compressed.
    pub source_bytes: u64,
    /// The size of `residual.bin`.
    pub residual_bytes: u64,
    /// The number of ids that there are.
    pub vocabulary_size: usize,
    /// How the tokens are laid out.
    pub layout: TextLayout,
    /// The name of each label that the tokens or a model's predictions may have.
    pub labels: Vec<String>,
    /// The tensors.
    pub tensors: Vec<TextTensor>,
}

/// What pouring a text did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TextSummary {
    /// The folder's sizes and tensors.
    pub report: TextReport,
    /// What is probably not as the user meant it.
    pub warnings: Vec<String>,
}

/// Where the tokens of the rows that have these `ends` are, without the special ones around each.
fn inner_rows<'a>(ends: &'a [i64], specials: &Specials) -> impl Iterator<Item = Range<usize>> + Clone + 'a {
    let (before, after) = (specials.before.len(), specials.after.len());
    [0].iter().chain(ends).zip(ends).map(move |(&start, &end)| {
        (start as usize).saturating_add(before)..(end as usize).saturating_sub(after)
    })
}
