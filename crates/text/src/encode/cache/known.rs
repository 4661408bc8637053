//! What an entry holds besides its key.

use std::ops::Range;

/// The most tokens that an entry holds itself.
pub(super) const INLINE: usize = 3;

/// What is known of a run, as four numbers in two words. The first three are its first tokens, or else its only
/// token, with its start and its end. The last has the count of tokens, some flags, and where the details are.
#[derive(Debug, Clone, Copy)]
pub(in crate::encode) struct Known(pub(super) [u64; 2]);

pub(super) const COUNT: u32 = 0xff;
/// Its marks are not enough to give the run back.
pub(super) const IRREGULAR: u32 = 1 << 8;
/// Its key is only a hash, so its details end with its text.
pub(super) const LONG: u32 = 1 << 9;
pub(super) const PLACE_SHIFT: u32 = 10;

impl Known {
    pub(super) fn new([first, second, third]: [u32; INLINE], about: u32) -> Self {
        Self([[first, second], [third, about]].map(|[low, high]| u64::from(high) << 32 | u64::from(low)))
    }

    #[inline(always)]
    pub(super) fn inline(self) -> [u32; INLINE] {
        [self.0[0] as u32, (self.0[0] >> 32) as u32, self.0[1] as u32]
    }

    #[inline(always)]
    pub(super) fn about(self, bits: u32) -> usize {
        ((self.0[1] >> 32) as u32 & bits) as usize
    }

    #[inline(always)]
    pub fn is_regular(self) -> bool {
        self.about(IRREGULAR) == 0
    }

    /// Where its tokens are among the details.
    #[inline(always)]
    pub(super) fn details(self) -> Range<usize> {
        let start = self.about(u32::MAX) >> PLACE_SHIFT;
        start..start + self.about(COUNT)
    }
}

/// The bits that give the number of tokens if a copy of them will do, and else a large number.
#[inline(always)]
pub(super) fn count_to_copy(needs_marks: bool) -> u32 {
    if needs_marks { COUNT | LONG | IRREGULAR } else { COUNT | LONG }
}
