//! The arguments of the commands for text.

use std::path::PathBuf;

use clap::Args;
use pourback::Encoding;
use pourback::text::bert::{Documents, Recipe};

use super::tables::{encoding, one_of};

const TOKENIZER: &str = "Tokenizer";
const TEXT: &str = "For a folder of text";

#[derive(Debug, Args)]
pub struct TokenizerArgs {
    /// A tokenizer.json, a vocab.txt, a folder with either, or the name of a model on the Hugging Face Hub
    #[arg(long, value_name = "TOKENIZER", help_heading = TOKENIZER)]
    pub tokenizer: Option<PathBuf>,
    /// The vocab.txt is that of an uncased model
    #[arg(long, requires = "tokenizer", help_heading = TOKENIZER)]
    pub lowercase: bool,
    /// The vocab.txt is that of a cased model
    #[arg(long, requires = "tokenizer", conflicts_with = "lowercase", help_heading = TOKENIZER)]
    pub cased: bool,
    /// Read names such as [SEP] in the text as special tokens, and not as text
    #[arg(long, requires = "tokenizer", help_heading = TOKENIZER)]
    pub parse_special: bool,
    /// Pass over the truncation and padding that the tokenizer.json sets
    #[arg(long, requires = "tokenizer", help_heading = TOKENIZER)]
    pub whole_texts: bool,
}

#[derive(Debug, Args)]
pub struct Lines {
    /// A text, which may be compressed with gzip or zstd. - is standard input
    pub input: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "FOLDER")]
    pub output: PathBuf,
    /// Replace the folder if pourback wrote it
    #[arg(long)]
    pub force: bool,
    /// The encoding of the text: utf-8 (the default), utf-16, or one of single bytes such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<Encoding>,
    #[command(flatten)]
    pub tokenizer: TokenizerArgs,
}

#[derive(Debug, Args)]
#[command(mut_arg("tokenizer", |arg| arg.required(true)))]
pub struct Tokenize {
    #[command(flatten)]
    pub lines: Lines,
    /// Write each token's start and end in its line, and the number of its word
    #[arg(long)]
    pub offsets: bool,
    /// Cut lines into padded windows of so many tokens, with the special ones
    #[arg(long, value_name = "N")]
    pub max_len: Option<usize>,
    /// How many tokens a window shares with the one before
    #[arg(long, value_name = "N", default_value_t = 0, requires = "max_len")]
    pub stride: usize,
    /// Label the tokens by JSON lines of "line", "start", "end" and "label", which count from 0. Implies --offsets
    #[arg(long, value_name = "FILE")]
    pub spans: Option<PathBuf>,
    /// The labels in the order of their ids, as O,B-PER,I-PER [default: those of the model, or of the spans]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub label_names: Option<Vec<String>>,
}

#[derive(Debug, Args)]
#[command(mut_arg("tokenizer", |arg| arg.required(true)))]
pub struct Bert {
    #[command(flatten)]
    pub lines: Lines,
    /// The length of an example, with its special tokens
    #[arg(long, value_name = "N", default_value_t = Recipe::default().max_len)]
    max_len: usize,
    /// Another seed gives other pairs and masks
    #[arg(long, value_name = "N", default_value_t = Recipe::default().seed)]
    seed: u64,
    /// What parts documents: blank lines, with a sentence a line; or lines, which are split into sentences
    #[arg(long, value_name = "HOW", default_value = "blank-lines", value_parser = one_of([("blank-lines", Documents::BlankLines), ("lines", Documents::Lines)]))]
    documents: Documents,
    /// The share of tokens to predict
    #[arg(long, value_name = "P", default_value_t = Recipe::default().mlm_probability)]
    mlm_probability: f64,
    /// Predict the pieces of a word together
    #[arg(long)]
    whole_word: bool,
    /// Use the corpus so many times, with other draws
    #[arg(long, value_name = "N", default_value_t = Recipe::default().dupe_factor)]
    dupe_factor: usize,
    /// Pack single runs of sentences, and no pairs
    #[arg(long)]
    no_nsp: bool,
    /// Mask nothing, for a trainer that masks as it goes
    #[arg(long, conflicts_with_all = ["mlm_probability", "whole_word"])]
    no_mask: bool,
}

impl Bert {
    pub fn recipe(&self) -> Recipe {
        let Self { max_len, seed, documents, whole_word, dupe_factor, .. } = *self;
        let mlm_probability = if self.no_mask { 0.0 } else { self.mlm_probability };
        Recipe {
            max_len,
            seed,
            documents,
            next_sentence: !self.no_nsp,
            mlm_probability,
            whole_word,
            dupe_factor,
        }
    }
}

/// The options of `decode` that only a table has.
const FOR_TABLES: [&str; 7] = ["numbers", "categories", "missing", "target", "rows", "decimals", "clip"];

#[derive(Debug, Args)]
#[group(skip)]
pub struct DecodeText {
    /// A .npy of ids, or with a score for each id, to write as a line for each row
    #[arg(long, value_name = "FILE", group = "tensors", conflicts_with_all = FOR_TABLES, help_heading = TEXT)]
    pub ids: Option<PathBuf>,
    /// Where the rows of a vector of ids start [default: the folder's, if it has as many ids]
    #[arg(long, value_name = "FILE", requires = "ids", help_heading = TEXT)]
    pub row_splits: Option<PathBuf>,
    /// A .npy with a label for each of the folder's ids, or a score for each label, to write as JSON lines of spans
    #[arg(long, value_name = "FILE", group = "tensors", conflicts_with_all = FOR_TABLES, conflicts_with = "ids", help_heading = TEXT)]
    pub labels: Option<PathBuf>,
    /// The labels in the order of their ids, as O,B-PER,I-PER [default: the folder's]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "labels", help_heading = TEXT)]
    pub label_names: Option<Vec<String>>,
}
