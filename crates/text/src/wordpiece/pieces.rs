//! Finds the longest piece that a word starts with.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::Vocabulary;

const GROUPS: usize = 1 << 12;

/// The pieces that start words, or those that continue them.
///
/// A trie takes ten times as long to build, and behind the encoder's cache few words get here.
#[derive(Debug)]
pub(super) struct Pieces {
    ids: HashTable<u32>,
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
        let (mut ids, hasher) = (HashTable::with_capacity(own().count()), RandomState::default());
        let (mut lengths, mut longest) = (Box::new([0; GROUPS]), 0);
        for (id, piece) in own() {
            let is_same = |&other: &u32| text_of(other, vocabulary) == piece.text;
            // Of two lines of a `vocab.txt` that are the same, the later counts.
            ids.entry(hash(piece.text, &hasher), is_same, |&id| hash(text_of(id, vocabulary), &hasher))
                .insert(id);
            if let Some(start) = piece.text.first_chunk() {
                lengths[group_of(start)] |= length_bit(piece.text.len());
            }
            longest = piece.text.len().max(longest);
        }
        Self { ids, hasher, lengths, longest }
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
            let prefix = &word[..len];
            if let Some(&id) =
                self.ids.find(hash(prefix, &self.hasher), |&id| text_of(id, vocabulary) == prefix)
            {
                return Some((id, len));
            }
            len -= 1;
        }
    }
}

#[inline(always)]
fn text_of(id: u32, vocabulary: &Vocabulary) -> &[u8] {
    vocabulary.piece(id).map_or(&[], |piece| piece.text)
}

/// Without the length that `Hash` puts before a slice.
#[inline(always)]
fn hash(text: &[u8], hasher: &RandomState) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write(text);
    hasher.finish()
}
