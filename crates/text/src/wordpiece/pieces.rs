//! Finds the longest piece that a word starts with.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;

use crate::Vocabulary;
use crate::vocabulary::Piece;

const GROUPS: usize = 1 << 12;

const IDS: u32 = Vocabulary::MAX_LEN as u32;
const EMPTY: u32 = 0;

/// The pieces that start words, or those that continue them.
///
/// A trie takes ten times as long to build, and behind the encoder's cache few words get here.
#[derive(Debug)]
pub(super) struct Pieces {
    /// An open-addressed table of ids, each with some bits of its hash above it. Most misses read only one line of it.
    slots: Vec<u32>,
    hasher: RandomState,
    /// For each group of pieces that start alike, a bit for each length that one has. The last bit is for any longer.
    lengths: Box<[u64; GROUPS]>,
    longest: usize,
}

/// The group of the pieces that start with these three bytes.
#[inline(always)]
fn group_of(&[a, b, c]: &[u8; 3]) -> usize {
    (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> (u32::BITS - GROUPS.ilog2())) as usize
}

#[inline(always)]
fn length_bit(len: usize) -> u64 {
    1 << len.min(63)
}

impl Pieces {
    pub fn new(vocabulary: &Vocabulary, start_words: bool) -> Self {
        let own = || (0..).zip(vocabulary.pieces()).filter(|(_, piece)| piece.is_spaced == start_words);
        let slots = vec![EMPTY; (2 * own().count() + 1).next_power_of_two()];
        let mut pieces =
            Self { slots, hasher: RandomState::default(), lengths: Box::new([0; _]), longest: 0 };
        for (id, Piece { text, .. }) in own() {
            // Of two lines of a `vocab.txt` that are the same, the later counts.
            let (place, tag) = pieces.place_of(text, vocabulary);
            pieces.slots[place] = tag | id;
            if let Some(start) = text.first_chunk() {
                pieces.lengths[group_of(start)] |= length_bit(text.len());
            }
            pieces.longest = text.len().max(pieces.longest);
        }
        pieces
    }

    /// The slot that has this text or else is empty, and what a slot for it has besides the id.
    #[inline(always)]
    fn place_of(&self, text: &[u8], vocabulary: &Vocabulary) -> (usize, u32) {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(text);
        let (mut place, tag) = (hasher.finish() as usize, (hasher.finish() >> 32) as u32 & !(IDS - 1) | IDS);
        loop {
            place &= self.slots.len() - 1;
            let slot = self.slots[place];
            if slot == EMPTY
                || (slot ^ tag < IDS && vocabulary.piece(slot % IDS).is_ok_and(|piece| piece.text == text))
            {
                return (place, tag);
            }
            place += 1;
        }
    }

    /// The id and the length of the longest piece that `word` starts with.
    #[inline]
    pub fn longest_prefix(&self, word: &[u8], vocabulary: &Vocabulary) -> Option<(u32, usize)> {
        const SHORT: u64 = 0b110;
        let lengths = SHORT | word.first_chunk().map_or(0, |start| self.lengths[group_of(start)]);
        let mut len = word.len().min(self.longest);
        loop {
            // On to the longest that some piece of the group has.
            let left = lengths & (length_bit(len) | (length_bit(len) - 1));
            len -= len.min(63) - left.checked_ilog2()? as usize;
            match self.slots[self.place_of(&word[..len], vocabulary).0] {
                EMPTY => len -= 1,
                slot => return Some((slot % IDS, len)),
            }
        }
    }
}
