//! Lines to token ids, one line after another or in windows.

use std::path::{Path, PathBuf};

use pourback_core::{Backend, DType, NDArray};
use pourback_text::labels::{IGNORED, Tags};
use pourback_text::{BLOCK_BYTES, Encoder, LineBlock, Want, Windows};

use super::spans::Spans;
use super::stored::{Kept, names};
use super::write::{Job, Poured, as_i32, as_i64};
use super::{TextLayout, TextOptions, TextSummary, TextTensor};
use crate::{Error, Result};

/// About the most cells in the windows of a block.
const BLOCK_CELLS: usize = 1 << 18;

/// What [`tokenize`] writes besides ids.
#[derive(Debug, Clone, Default)]
pub struct TokenizeOptions {
    /// Whether each token gets its offsets and its word.
    pub offsets: bool,
    /// The length of the windows that lines are cut into, if they are.
    pub max_len: Option<usize>,
    /// How many tokens a window shares with the one before.
    pub stride: usize,
    /// A file of JSON lines with `line`, `start`, `end` and `label`, by which each token gets a label and offsets.
    pub spans: Option<PathBuf>,
    /// The labels in the order of their ids. The default is `O`, and then `B-` and `I-` for each that the spans have.
    pub labels: Option<Vec<String>>,
    /// The labels of the tokenizer's model. They come before that default, if they suit the spans.
    pub model_labels: Option<Vec<String>>,
    /// All else.
    pub text: TextOptions,
}

/// Tokenizes the lines of `input` into the folder `output`.
///
/// The input may be compressed, and `-` is standard input. The folder appears whole or not at all, and its bytes do
/// not depend on the backend.
pub fn tokenize(
    input: &Path,
    output: &Path,
    encoder: &Encoder,
    options: &TokenizeOptions,
    backend: &dyn Backend,
) -> Result<TextSummary> {
    let TokenizeOptions { max_len, stride, .. } = *options;
    if max_len.is_none() && stride > 0 {
        return Err(Error::usage("--stride needs --max-len"));
    }
    let windows =
        max_len.map(|len| Windows::new(len, stride, encoder.vocabulary().specials())).transpose()?;
    let [labels, model_labels] =
        [&options.labels, &options.model_labels].map(|names| names.clone().map(Tags::new));
    let spans = options
        .spans
        .as_deref()
        .map(|path| Spans::read(path, labels.clone(), model_labels.clone()))
        .transpose()?;
    let tags = spans.as_ref().map(|spans| spans.tags.clone()).or(labels).or(model_labels);
    let want =
        Want { specials: windows.is_none(), offsets: options.offsets || spans.is_some(), residual: true };
    let tokenizer = Tokenizer { encoder, want, windows, spans };
    let job = Job {
        input,
        output,
        options: &options.text,
        vocabulary: encoder.vocabulary(),
        layout: max_len.map_or(TextLayout::Ragged, |max_len| TextLayout::Windows { max_len, stride }),
        labels: tags.map(|tags| tags.names().into()).unwrap_or_default(),
        tensors: tokenizer.tensors(),
        rounds: 1,
    };
    let (bytes, lines) = tokenizer.block_size();
    let check = |lines| tokenizer.spans.iter().try_for_each(|spans| spans.check_lines(lines));
    let (report, mut warnings) =
        job.run(|reader| reader.next_block(bytes, lines), |block, _| tokenizer.pour(block), check, backend)?;
    warnings.extend(tokenizer.spans.and_then(Spans::warning));
    Ok(TextSummary { report, warnings })
}

struct Tokenizer<'a> {
    encoder: &'a Encoder,
    want: Want,
    windows: Option<Windows>,
    spans: Option<Spans>,
}

impl Tokenizer<'_> {
    /// In the order in which [`pour`](Self::pour) gives them.
    fn tensors(&self) -> Vec<TextTensor> {
        let row = Vec::from_iter(self.windows.as_ref().map(Windows::width));
        let mut tensors = match self.windows {
            None => vec![
                TextTensor::new(names::IDS, DType::I32, &[]),
                TextTensor::new(names::ROW_SPLITS, DType::I64, &[]),
            ],
            Some(_) => vec![
                TextTensor::new(names::INPUT_IDS, DType::I32, &row),
                TextTensor::new("attention_mask", DType::I32, &row),
                TextTensor::new("window_rows", DType::I64, &[]),
            ],
        };
        if self.want.offsets {
            tensors.push(TextTensor::new(names::OFFSETS, DType::I32, &[&row[..], &[2]].concat()));
            tensors.push(TextTensor::new(names::WORD_IDS, DType::I32, &row));
        }
        tensors.extend(self.spans.as_ref().map(|_| TextTensor::new(names::LABELS, DType::I64, &row)));
        tensors
    }

    /// Padding and overlap make windows much larger than their text.
    fn block_size(&self) -> (usize, usize) {
        let Some(windows) = &self.windows else { return (BLOCK_BYTES, BLOCK_BYTES / 8) };
        let cells_of_a_token = (windows.count(BLOCK_CELLS) * windows.width()).div_ceil(BLOCK_CELLS);
        (2 * BLOCK_BYTES / cells_of_a_token.max(2), BLOCK_CELLS / windows.width())
    }

    fn pour(&self, block: &LineBlock) -> Result<Poured> {
        let mut encoded = self.encoder.encode_block(block.lines()?, self.want)?;
        let mut labels = self.spans.as_ref().map(|spans| spans.label(block, &encoded)).transpose()?;
        let mut kept = Kept { residual: encoded.residuals.pop().unwrap_or_default(), ..Kept::default() };
        let specials = if self.want.specials { self.encoder.vocabulary().specials().around() } else { 0 };
        let tokens = encoded.ids.len() - specials * encoded.len();
        let (mut tensors, offsets, word_ids) = match &self.windows {
            None => (
                vec![as_i32(encoded.ids)?, as_i64(&encoded.row_splits[1..], 0)],
                encoded.offsets,
                encoded.word_ids,
            ),
            Some(windows) => {
                kept.lengths = encoded.rows().map(|row| row.len()).collect();
                let cut = windows.cut(&encoded)?;
                labels = labels.map(|labels| windows.spread(&labels, &encoded, IGNORED));
                let tensors = vec![
                    as_i32(cut.input_ids)?,
                    as_i32(cut.attention_mask)?,
                    as_i64(&cut.rows, block.first_line),
                ];
                (tensors, cut.offsets, cut.word_ids)
            }
        };
        if self.want.offsets {
            tensors.extend([as_i32(offsets.into_flattened())?, NDArray::from_vec(word_ids)]);
        }
        tensors.extend(labels.map(NDArray::from_vec));
        Ok(Poured { tensors, tokens, kept })
    }
}
