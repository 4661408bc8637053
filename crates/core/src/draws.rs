//! Seeded random numbers.

/// A `SplitMix64` stream, of which any draw can be had without those before it. So threads change nothing.
#[derive(Debug, Clone, Copy)]
pub struct Draws(u64);

impl Draws {
    /// The stream of this seed, which is the same on every machine.
    pub fn new(seed: u64) -> Self {
        Self(Self(seed).at(0))
    }

    /// The draw at `index`.
    #[inline(always)]
    pub fn at(self, index: usize) -> u64 {
        let mut word = self.0.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    }

    /// The same, from 0 up to but not including 1.
    #[inline(always)]
    pub fn fraction(self, index: usize) -> f64 {
        f64::from_bits(1f64.to_bits() | self.at(index) >> 12) - 1.0
    }

    /// The same, from 0 up to but not including `limit`.
    #[inline(always)]
    pub fn below(self, index: usize, limit: u64) -> u64 {
        ((u128::from(self.at(index)) * u128::from(limit)) >> 64) as u64
    }
}
