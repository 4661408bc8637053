//! A corpus to examples for pre-training BERT.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use pourback_core::{Backend, DType, NDArray};
use pourback_text::bert::{Documents, ExampleMaker, Recipe};
use pourback_text::{Encoder, LineBlock};

use super::stored::{Kept, names};
use super::write::{Job, Poured, as_i32};
use super::{TextLayout, TextOptions, TextSummary, TextTensor};
use crate::Result;

/// Among so many, chance leaves the share of random pairs near a half.
const MANY_EXAMPLES: usize = 80;

/// A corpus of so many lines or bytes is unlikely to be one document.
const MANY_LINES: u64 = 1000;
const MANY_BYTES: u64 = 100_000;

/// Makes examples of the corpus `input`, in the folder `output`.
///
/// The input may be compressed, and `-` is standard input. The folder appears whole or not at all, and its bytes do
/// not depend on the backend.
pub fn bert(
    input: &Path,
    output: &Path,
    encoder: &Encoder,
    recipe: Recipe,
    options: &TextOptions,
    backend: &dyn Backend,
) -> Result<TextSummary> {
    let maker = ExampleMaker::new(encoder.clone(), recipe)?;
    let (has_documents, random_pairs) = (AtomicBool::new(false), AtomicI64::new(0));
    let matrix = |name, dtype| TextTensor::new(name, dtype, &[recipe.max_len]);
    let mut tensors = vec![
        matrix(names::INPUT_IDS, DType::I32),
        matrix("token_type_ids", DType::I32),
        matrix("attention_mask", DType::I32),
        matrix(names::LABELS, DType::I64),
        TextTensor::new("example_rows", DType::I64, &[4]),
    ];
    tensors.extend(recipe.next_sentence.then(|| TextTensor::new("next_sentence_label", DType::I64, &[])));
    let pour = |block: &LineBlock, round| {
        let examples = maker.examples(block, round)?;
        has_documents.fetch_or(examples.ends_document, Ordering::Relaxed);
        random_pairs.fetch_add(examples.next_sentence_labels.iter().sum(), Ordering::Relaxed);
        let mut tensors = vec![
            as_i32(examples.input_ids)?,
            as_i32(examples.token_type_ids)?,
            as_i32(examples.attention_mask)?,
            NDArray::from_vec(examples.labels),
            NDArray::from_vec(examples.lines.into_flattened()),
        ];
        tensors.extend(recipe.next_sentence.then(|| NDArray::from_vec(examples.next_sentence_labels)));
        let kept = Kept { lengths: examples.lengths, runs: examples.runs, residual: examples.residual };
        Ok(Poured { tensors, tokens: kept.lengths.iter().sum(), kept })
    };
    let (vocabulary, layout, rounds) = (encoder.vocabulary(), TextLayout::Bert(recipe), recipe.dupe_factor);
    let job = Job { input, output, options, vocabulary, layout, labels: Vec::new(), tensors, rounds };
    let (report, mut warnings) = job.run(|reader| maker.next_block(reader), pour, |_| Ok(()), backend)?;

    let is_large = report.rows >= MANY_LINES || report.source_bytes >= MANY_BYTES;
    if recipe.documents == Documents::BlankLines && is_large && !has_documents.into_inner() {
        warnings.push(
            "the corpus has no blank line between its lines, so it is one document with a sentence a line. If each line is a document, give --documents lines"
                .into(),
        );
    }
    let (examples, random) = (report.tensors[0].shape[0], random_pairs.into_inner());
    if recipe.next_sentence
        && examples >= MANY_EXAMPLES
        && !(0.25..0.75).contains(&(random as f64 / examples as f64))
    {
        warnings.push(format!("{random} of {examples} pairs are random, since documents have single sentences or sentences repeat. To make no pairs, give --no-nsp"));
    }
    Ok(TextSummary { report, warnings })
}
