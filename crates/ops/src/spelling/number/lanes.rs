//! Vectors that hold a 64-bit word of each of four cells.

use fearless_simd::prelude::*;
use fearless_simd::{i64x4, u8x32, u64x4};

pub(super) const LANES: usize = 4;

/// A 1 in every byte.
pub(super) const ONES: u64 = u64::MAX / 0xff;

/// Each lane's lowest byte in all of its bytes.
#[inline(always)]
pub(super) fn spread_low_byte<S: Simd>(lanes: i64x4<S>) -> u8x32<S> {
    let sources = u64x4::from_slice(lanes.simd, &[0, 8 * ONES, 0, 8 * ONES]);
    lanes.bitcast::<u8x32<S>>().swizzle_dyn_within_blocks(sources.bitcast::<u8x32<S>>())
}

/// The sum of each lane's bytes, if it is below 256.
#[inline(always)]
pub(super) fn sum_bytes<S: Simd>(bytes: u8x32<S>) -> i64x4<S> {
    let mut sum: u64x4<S> = bytes.bitcast();
    for bits in [8, 16, 32] {
        sum += sum << bits;
    }
    (sum >> 56).cast_signed()
}
