//! What stands before or after a number, as one word, which is compared or copied without a loop.

use super::Style;

/// Up to eight bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Piece {
    /// The first byte is the lowest, and those past the end are zeros.
    pub word: u64,
    pub len: usize,
}

impl Piece {
    pub fn new(text: &[u8]) -> Option<Self> {
        let mut bytes = [0; 8];
        bytes.get_mut(..text.len())?.copy_from_slice(text);
        Some(Self { word: u64::from_le_bytes(bytes), len: text.len() })
    }

    /// Its bytes and then those of `next`, if they fit.
    pub fn then(self, next: Self) -> Option<Self> {
        let word = self.word | next.word.unbounded_shl(8 * self.len as u32);
        Some(Self { word, len: self.len + next.len }).filter(|both| both.len <= 8)
    }

    #[inline(always)]
    fn spare_bits(self) -> u32 {
        8 * (8 - self.len as u32)
    }

    /// The word that ends with its bytes.
    #[inline(always)]
    pub fn flush_right(self) -> u64 {
        self.word.unbounded_shl(self.spare_bits())
    }

    #[inline(always)]
    pub fn starts(self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(&first) => {
                u64::from_le_bytes(first) & u64::MAX.unbounded_shr(self.spare_bits()) == self.word
            }
            None => text.starts_with(&self.word.to_le_bytes()[..self.len]),
        }
    }

    #[inline(always)]
    pub fn ends(self, text: &[u8]) -> bool {
        match text.last_chunk() {
            Some(&last) => u64::from_le_bytes(last).unbounded_shr(self.spare_bits()) == self.word,
            None => text.ends_with(&self.word.to_le_bytes()[..self.len]),
        }
    }
}

impl Style {
    /// What stands before and after a number that is not negative, and one that is.
    pub(super) fn pieces(&self) -> Option<[[Piece; 2]; 2]> {
        let around = |is_negative| {
            let (prefix, suffix) = self.affixes(is_negative);
            Some([Piece::new(prefix.concat().as_bytes())?, Piece::new(suffix.as_bytes())?])
        };
        Some([around(false)?, around(true)?])
    }

    /// Whether its cells can be read and written many at a time.
    pub(super) fn is_quick(&self) -> bool {
        self.min_digits.is_none()
            && self.group.is_none_or(|separator| separator.is_ascii())
            && (self.group.is_none() || self.exponent.is_none())
            && self.pieces().is_some()
    }
}
