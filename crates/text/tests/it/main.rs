//! Tests of the public interface. `checks/test_text.py` holds the ids to Hugging Face's.

mod bert;
mod encode;
mod labels;
mod lines;
mod load;
mod windows;

use std::sync::Arc;

use pourback_text::{Encoder, Normalizer, WordPiece};

const HARD_LINES: &str = include_str!("../hard-lines.txt");

const UNKNOWN: u32 = 1;
const FIRST: u32 = 2;
const SEPARATOR: u32 = 3;
const MASK: u32 = 4;

/// The special tokens, some words, and each letter and digit alone and as a later piece.
fn names() -> Vec<String> {
    let words =
        "[PAD] [UNK] [CLS] [SEP] [MASK] the play ##ing cafe ##s internationalisation мост 中 . , ' [ ]";
    let letters = ('a'..='z')
        .chain('0'..='9')
        .chain('а'..='я')
        .flat_map(|letter| [letter.into(), format!("##{letter}")]);
    words.split(' ').map(String::from).chain(letters).collect()
}

fn encoder(lowercase: bool) -> Encoder {
    Encoder::new(Arc::new(WordPiece::bert(&names(), Normalizer::bert(lowercase)).unwrap())).unwrap()
}

fn spelled(ids: &[u32], encoder: &Encoder) -> String {
    Vec::from_iter(ids.iter().map(|&id| encoder.vocabulary().name(id).unwrap())).join(" ")
}
