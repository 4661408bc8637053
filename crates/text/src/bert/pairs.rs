//! Packs sentences into examples, so that each sentence is in one.

use std::ops::Range;

use super::Dice;
use super::corpus::Corpus;

/// How many sentences are drawn before a random one is given up on.
const TRIES: usize = 32;

/// The sentences of an example.
#[derive(Debug)]
pub(super) struct Pair {
    pub first: Range<usize>,
    pub second: Range<usize>,
    pub is_random: bool,
}

pub(super) struct Packer<'a> {
    /// For pairs, any two of its sentences fit in the room.
    pub corpus: &'a Corpus,
    /// How many tokens an example has room for.
    pub room: usize,
    pub next_sentence: bool,
}

impl Packer<'_> {
    pub fn pairs(&self, dice: &mut Dice) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for document in &self.corpus.documents {
            let mut next = document.start;
            while next < document.end {
                let pair = self.pair_at(next, document, dice);
                // The sentences that a random part displaces start the next example.
                next = if pair.is_random { pair.first.end } else { pair.first.end.max(pair.second.end) };
                pairs.push(pair);
            }
        }
        pairs
    }

    /// An example with the sentence `next`, and as many after it as fit.
    fn pair_at(&self, next: usize, document: &Range<usize>, dice: &mut Dice) -> Pair {
        let chunk = self.filling(next..document.end, self.room);
        if !self.next_sentence {
            return Pair { first: chunk, second: 0..0, is_random: false };
        }
        let cut = chunk.start + 1 + dice.below(chunk.len() - 1);
        let true_pair = match chunk.len() {
            // The last sentence of a document has none after it, but it does follow one.
            1 => (next > document.start).then(|| (next - 1..next, chunk.clone())),
            _ => Some((next..cut, cut..chunk.end)),
        };
        let is_next_unknown = self.corpus.is_cut_off && cut == self.corpus.sentences.len();
        let wants_random = true_pair.is_none() || (dice.below(2) == 1 && !is_next_unknown);
        match (wants_random.then(|| self.random_after(next..cut, dice)).flatten(), true_pair) {
            (Some(second), _) => Pair { first: next..cut, second, is_random: true },
            (None, Some((first, second))) => Pair { first, second, is_random: false },
            // Nothing follows this sentence, and there is no other to draw.
            (None, None) => Pair { first: chunk.clone(), second: chunk, is_random: true },
        }
    }

    /// The first of `sentences`, for as long as they have at most `room` tokens.
    fn filling(&self, Range { start, end }: Range<usize>, room: usize) -> Range<usize> {
        let fitting = (start + 1..=end).take_while(|&end| self.corpus.tokens(start..end).len() <= room);
        start..fitting.last().unwrap_or(start)
    }

    /// Sentences that fit beside `first`, from another document if there is one. None of them reads like the
    /// sentence that truly follows, wherever else in the corpus that is repeated.
    fn random_after(&self, first: Range<usize>, dice: &mut Dice) -> Option<Range<usize>> {
        let Corpus { sentences, documents, .. } = self.corpus;
        let own = &documents[sentences[first.start].document];
        let room = self.room - self.corpus.tokens(first.clone()).len();
        let true_next = self.corpus.ids(first.end..first.end + 1);
        let is_allowed = |&sentence: &usize| {
            !first.contains(&sentence) && self.corpus.ids(sentence..sentence + 1) != true_next
        };
        let elsewhere = sentences.len() - own.len();
        (0..TRIES).find_map(|_| {
            let start = match elsewhere {
                0 => dice.below(sentences.len()),
                _ => (own.end + dice.below(elsewhere)) % sentences.len(),
            };
            let drawn = self.filling(start..documents[sentences[start].document].end, room);
            let second = start..start + drawn.take_while(is_allowed).count();
            let (ids, truth) = (self.corpus.ids(second.clone()), self.corpus.ids(first.end..own.end));
            // Other sentences may add up to the same tokens, if they are cut at other places.
            let reads_the_same = !truth.is_empty() && (truth.starts_with(ids) || ids.starts_with(true_next));
            (!second.is_empty() && !reads_the_same).then_some(second)
        })
    }
}
