//! Examples to pre-train BERT on: pairs of sentences, of which some tokens are masked.
//!
//! A corpus is worked in blocks of lines. Each block draws its random sentences from itself, and its draws depend
//! only on the seed and on its first line.

mod corpus;
mod masking;
mod pairs;

use std::io::Read;
use std::ops::Range;

use pourback_core::Draws;
use serde::{Deserialize, Serialize};

use self::corpus::Corpus;
use self::masking::Masker;
use self::pairs::{Packer, Pair};
use crate::error::ensure;
use crate::labels::IGNORED;
use crate::{Encoder, Error, LineBlock, LineReader, Residual, Result, Specials};

/// The size of a block, and how many cells its shortest documents may take up.
const BLOCK_BYTES: usize = 192 << 10;
const BLOCK_CELLS: usize = 256 << 10;
const FEWEST_DOCUMENTS: usize = 16;

/// The longest example, and the most uses of a corpus.
const MAX_LEN: usize = 1 << 16;
const MAX_DUPE_FACTOR: usize = 1000;

/// What a line of a corpus is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Documents {
    /// A sentence. Blank lines lie between documents.
    #[default]
    BlankLines,
    /// A document, which is split into [`sentences`](crate::sentences).
    Lines,
}

/// How examples are made. The default is as in the BERT paper, at a length of 128.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The length of an example, with its special tokens.
    pub max_len: usize,
    /// The same seed gives the same examples.
    pub seed: u64,
    /// What a line of the corpus is.
    pub documents: Documents,
    /// Whether examples are pairs, of which about half have a random second part.
    pub next_sentence: bool,
    /// The share of tokens to predict. Of those, 80% are masked and 10% replaced at random.
    pub mlm_probability: f64,
    /// Whether the pieces of a word are predicted together.
    pub whole_word: bool,
    /// How many rounds of examples each block is to give.
    pub dupe_factor: usize,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            max_len: 128,
            seed: 0,
            documents: Documents::default(),
            next_sentence: true,
            mlm_probability: 0.15,
            whole_word: false,
            dupe_factor: 1,
        }
    }
}

/// The examples of a block. Matrices have a row for each example, in row-major order.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Examples {
    /// Ids with special tokens, masks and padding.
    pub input_ids: Vec<u32>,
    /// Which part a token belongs to.
    pub token_type_ids: Vec<u32>,
    /// 0 for padding, and else 1.
    pub attention_mask: Vec<u32>,
    /// The true id where it is to be predicted, and else [`IGNORED`].
    pub labels: Vec<i64>,
    /// 1 if the second part is random. Empty unless examples are pairs.
    pub next_sentence_labels: Vec<i64>,
    /// The first and the last line of the first part, and those of the second or −1.
    pub lines: Vec<[i64; 4]>,
    /// Whether some document ends in the block, and not with the corpus.
    pub ends_document: bool,
    /// The number of tokens in each sentence.
    pub lengths: Vec<usize>,
    /// Where in the examples the block's tokens are, for [`unmask`]: for each run of them, how many cells lie
    /// between the last run and this, and its length.
    pub runs: Vec<[usize; 2]>,
    /// What the tokens lose of the sentences and the line ends.
    pub residual: Residual,
}

/// Makes examples by a recipe.
#[derive(Debug)]
pub struct ExampleMaker {
    encoder: Encoder,
    recipe: Recipe,
    masker: Masker,
    /// The special tokens between the parts of an example.
    between: Vec<u32>,
}

impl ExampleMaker {
    /// Checks the recipe against the tokenizer.
    pub fn new(encoder: Encoder, recipe: Recipe) -> Result<Self> {
        let (specials, most) = (encoder.vocabulary().specials(), MAX_DUPE_FACTOR);
        let between = if recipe.next_sentence { specials.between()?.to_vec() } else { Vec::new() };
        let least = specials.around() + between.len() + 2;
        let fits = (least..=MAX_LEN).contains(&recipe.max_len);
        ensure(fits, format_args!("the length of an example must be from {least} to {MAX_LEN}"))?;
        ensure(
            (1..=most).contains(&recipe.dupe_factor),
            format_args!("the dupe factor must be from 1 to {most}"),
        )?;
        Ok(Self { masker: Masker::new(encoder.vocabulary(), recipe)?, encoder, recipe, between })
    }

    /// The next block of a corpus, which if possible ends with a document. Its examples take a few megabytes.
    pub fn next_block(&self, reader: &mut LineReader<impl Read>) -> Result<Option<LineBlock>> {
        // Each document has an example, however short it is.
        let most = (BLOCK_CELLS / self.recipe.max_len).max(FEWEST_DOCUMENTS);
        if self.recipe.documents == Documents::Lines {
            return reader.next_block(BLOCK_BYTES, most);
        }
        reader.next_block_up_to(BLOCK_BYTES, |ahead| {
            let newlines = || memchr::memchr_iter(b'\n', ahead);
            let blank_ends = newlines()
                .zip(newlines().skip(1))
                .filter(|&(start, end)| ahead[start..end].trim_ascii().is_empty());
            let (count, (_, end)) = (1..).zip(blank_ends).take(most).last()?;
            (count == most || end >= BLOCK_BYTES / 2).then_some(end)
        })
    }

    /// The examples of a block, in the order of the corpus. Each `round` has other draws, and the first, 0, also has
    /// what gives the block back.
    pub fn examples(&self, block: &LineBlock, round: usize) -> Result<Examples> {
        let Recipe { max_len, seed, documents, next_sentence, .. } = self.recipe;
        let room = max_len - self.specials().around() - self.between.len();
        let corpus =
            Corpus::new(block, documents, if next_sentence { room / 2 } else { room }, &self.encoder)?;
        let mut dice = Dice::new(Draws::new(Draws::new(seed).at(round)).at(block.first_line as usize));
        let pairs = Packer { corpus: &corpus, room, next_sentence }.pairs(&mut dice);

        let cells = pairs.len() * max_len;
        let mut out = Examples {
            input_ids: matrix(self.specials().pad.unwrap_or_default(), cells),
            token_type_ids: matrix(0, cells),
            attention_mask: matrix(0, cells),
            labels: matrix(IGNORED, cells),
            ..Examples::default()
        };
        let (mut covered, mut last_cell) = (0, 0);
        for (pair, start) in pairs.iter().zip((0..).step_by(max_len)) {
            for (tokens, cell) in self.push(pair, start, &corpus, &mut out, &mut dice) {
                if round == 0 && tokens.start == covered && !tokens.is_empty() {
                    out.runs.push([cell - last_cell, tokens.len()]);
                    (covered, last_cell) = (tokens.end, cell + tokens.len());
                }
            }
        }
        if round > 0 {
            return Ok(out);
        }
        let Corpus { mut encoded, documents, is_cut_off, .. } = corpus;
        let ends_document = documents.len() > 1 || !(is_cut_off || block.is_last);
        let lengths = encoded.rows().map(|row| row.len()).collect();
        Ok(Examples { ends_document, lengths, residual: encoded.residuals.pop().unwrap_or_default(), ..out })
    }

    fn specials(&self) -> &Specials {
        self.encoder.vocabulary().specials()
    }

    /// Writes the example that starts at the cell `start`. Gives the tokens of each part, and its first cell.
    fn push(
        &self,
        pair: &Pair,
        start: usize,
        corpus: &Corpus,
        out: &mut Examples,
        dice: &mut Dice,
    ) -> [(Range<usize>, usize); 2] {
        let (Specials { before, after, second_type, .. }, ids) = (self.specials(), &corpus.encoded.ids);
        let [first, second] = [&pair.first, &pair.second].map(|sentences| corpus.tokens(sentences.clone()));
        let mut end = start;
        let [_, first_cell, _, second_cell, _] =
            [before, &ids[first.clone()], &self.between, &ids[second.clone()], after].map(|part| {
                out.input_ids[end..][..part.len()].copy_from_slice(part);
                end += part.len();
                end - part.len()
            });
        out.attention_mask[start..end].fill(1);
        if self.recipe.next_sentence {
            out.token_type_ids[second_cell..end].fill(*second_type);
            out.next_sentence_labels.push(pair.is_random.into());
        }
        self.masker.mask(&mut out.input_ids[start..end], &mut out.labels[start..end], dice);
        let ([a, b], [c, d]) = (corpus.lines(pair.first.clone()), corpus.lines(pair.second.clone()));
        out.lines.push([a, b, c, d]);
        [(first, first_cell), (second, second_cell)]
    }
}

/// Its room is one of few sizes, since an allocator holds on to memory for each size that it has seen.
fn matrix<T: Copy>(value: T, cells: usize) -> Vec<T> {
    let mut matrix = Vec::with_capacity(cells.next_power_of_two());
    matrix.resize(cells, value);
    matrix
}

/// The tokens of a block's sentences, from the [`Examples`]' fields of the same names.
pub fn unmask(input_ids: &[u32], labels: &[i64], runs: &[[usize; 2]]) -> Result<Vec<u32>> {
    let (mut ids, mut end) = (Vec::with_capacity(input_ids.len()), 0usize);
    for &[skipped, len] in runs {
        let start = end.saturating_add(skipped);
        end = start.saturating_add(len);
        let (shown, labels) =
            input_ids.get(start..end).zip(labels.get(start..end)).ok_or(Error::WrongResidual)?;
        ids.extend(
            shown
                .iter()
                .zip(labels)
                .map(|(&shown, &label)| if label == IGNORED { shown } else { label as u32 }),
        );
    }
    Ok(ids)
}

/// Draws, one after another.
struct Dice {
    draws: Draws,
    used: usize,
}

impl Dice {
    fn new(seed: u64) -> Self {
        Self { draws: Draws::new(seed), used: 0 }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.used += 1;
        self.draws.below(self.used, limit as u64) as usize
    }

    fn fraction(&mut self) -> f64 {
        self.used += 1;
        self.draws.fraction(self.used)
    }
}
