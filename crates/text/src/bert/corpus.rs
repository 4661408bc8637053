//! A block of a corpus as documents of sentences of tokens.

use std::ops::Range;

use super::Documents;
use crate::vocabulary::Piece;
use crate::{Encoded, Encoder, LineBlock, Result, Vocabulary, Want, sentences};

/// A sentence that has tokens, or a part of one that was too long.
#[derive(Debug)]
pub(super) struct Sentence {
    /// Its first token.
    start: usize,
    line: u64,
    /// Its place among the documents.
    pub document: usize,
}

#[derive(Debug)]
pub(super) struct Corpus {
    pub encoded: Encoded,
    pub sentences: Vec<Sentence>,
    pub documents: Vec<Range<usize>>,
    /// Whether the last document may go on in the next block.
    pub is_cut_off: bool,
}

impl Corpus {
    /// No sentence has more than `longest` tokens.
    pub fn new(block: &LineBlock, documents: Documents, longest: usize, encoder: &Encoder) -> Result<Self> {
        // For each text, its line and a number that only its document has.
        let (mut texts, mut places, mut blank_lines) = (Vec::new(), Vec::new(), 0);
        for (mut text, line) in block.lines()?.zip(block.first_line..) {
            if text.as_str().trim_start().is_empty() {
                (text, blank_lines) = (text.as_ending(), blank_lines + 1);
            } else if documents == Documents::Lines {
                let mut lengths = sentences(text.as_str()).map(str::len).peekable();
                // The last sentence keeps the line end.
                while let Some(len) = lengths.next().filter(|_| lengths.peek().is_some()) {
                    let (sentence, rest) = text.split_at(len);
                    texts.push(sentence);
                    text = rest;
                }
            }
            texts.push(text);
            places
                .resize(texts.len(), (line, if documents == Documents::Lines { line } else { blank_lines }));
        }
        let encoded =
            encoder.encode_block(texts, Want { specials: false, offsets: false, residual: true })?;

        let (mut sentences, mut ranges, mut current) = (Vec::new(), Vec::<Range<usize>>::new(), None);
        for (mut tokens, &(line, document)) in
            encoded.rows().zip(&places).filter(|(tokens, _)| !tokens.is_empty())
        {
            if current.replace(document) != Some(document) {
                ranges.push(sentences.len()..sentences.len());
            }
            let document = ranges.len() - 1;
            while !tokens.is_empty() {
                sentences.push(Sentence { start: tokens.start, line, document });
                tokens.start += first_part(&encoded.ids[tokens.clone()], longest, encoder.vocabulary());
            }
            ranges[document].end = sentences.len();
        }
        let is_cut_off = documents == Documents::BlankLines && !block.is_last && current == Some(blank_lines);
        Ok(Self { encoded, sentences, documents: ranges, is_cut_off })
    }

    pub fn tokens(&self, sentences: Range<usize>) -> Range<usize> {
        let start_of =
            |sentence: usize| self.sentences.get(sentence).map_or(self.encoded.ids.len(), |own| own.start);
        start_of(sentences.start)..start_of(sentences.end)
    }

    pub fn ids(&self, sentences: Range<usize>) -> &[u32] {
        &self.encoded.ids[self.tokens(sentences)]
    }

    /// The first and the last line of some sentences, or −1.
    pub fn lines(&self, sentences: Range<usize>) -> [i64; 2] {
        let sentences = &self.sentences[sentences];
        [sentences.first(), sentences.last()].map(|sentence| sentence.map_or(-1, |own| own.line as i64))
    }
}

/// The length of the first of about equal parts of at most `longest` tokens, which if possible ends with a word.
fn first_part(ids: &[u32], longest: usize, vocabulary: &Vocabulary) -> usize {
    if ids.len() <= longest {
        return ids.len();
    }
    let share = ids.len().div_ceil(ids.len().div_ceil(longest));
    let starts_word = |&at: &usize| vocabulary.piece(ids[at]).is_ok_and(Piece::starts_word);
    (share..=longest).chain((1..share).rev()).find(starts_word).unwrap_or(share)
}
