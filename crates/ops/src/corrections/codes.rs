//! The differences of one group of elements, in a few bits each.
//!
//! ```text
//! group  = 0 | parts:u8 width:u8 sparse | 255 (128 + width):u8 dense
//! sparse = mask:u64* nibble* medium:i8* large*
//! ```
//!
//! Each bit of `parts` says that 64 elements have a mask, and each bit of a mask that an element has a
//! nibble. That is the difference itself, or 8 for the next medium one, or 0 for the next large one, which
//! takes `width` bytes. Of `n` nibbles, byte `i` has number `i` below and number `i + ceil(n / 2)` above. A
//! dense group has `width` bytes for each element.

use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i16x16, i32x8, i64x4, mask8x32, u8x32};

use pourback_core::simd::ones;

use super::Nans;

pub(super) const GROUP: usize = pourback_core::formula::BLOCK_MULTIPLE;
const LANES: usize = 32;
const PART: usize = 64;
const DENSE: u8 = 128;
const MEDIUM_NIBBLE: i8 = 8;
/// Stands for a large difference among bytes. The other end of `i8` is large too, being where they saturate.
const LARGE: i8 = i8::MIN;

/// A signed integer as wide as an element.
pub(crate) trait Word:
    Pod + Ord + Into<i64> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    fn wrap(wide: i64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn saturate<S: Simd>(simd: S, words: &[Self; LANES]) -> i8x32<S>;
}

macro_rules! words {
    ($($ty:ty: |$simd:ident, $words:ident| $saturate:expr;)*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn wrap(wide: i64) -> Self { wide as Self }
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)]
            fn saturate<S: Simd>($simd: S, $words: &[Self; LANES]) -> i8x32<S> { $saturate }
        }
    )*};
}

words! {
    i8: |simd, words| i8x32::from_slice(simd, words);
    i16: |simd, words| i16x16::from_slice(simd, &words[..16]).saturating_narrow(i16x16::from_slice(simd, &words[16..]));
    i32: |simd, words| from_i32(simd, &words[..16]).saturating_narrow(from_i32(simd, &words[16..]));
    i64: |simd, words| from_i64(simd, &words[..16]).saturating_narrow(from_i64(simd, &words[16..]));
}

#[inline(always)]
fn from_i32<S: Simd>(simd: S, words: &[i32]) -> i16x16<S> {
    i32x8::from_slice(simd, &words[..8]).saturating_narrow(i32x8::from_slice(simd, &words[8..]))
}

#[inline(always)]
fn from_i64<S: Simd>(simd: S, words: &[i64]) -> i16x16<S> {
    let low = i64x4::from_slice(simd, &words[..4]).saturating_narrow(i64x4::from_slice(simd, &words[4..8]));
    let high =
        i64x4::from_slice(simd, &words[8..12]).saturating_narrow(i64x4::from_slice(simd, &words[12..]));
    low.saturating_narrow(high)
}

/// Room for the stages of one group. Vectors are stored whole, so each has slack at its end.
#[repr(C, align(64))]
pub(super) struct Scratch {
    differences: [i64; GROUP],
    /// A saturated difference for each element.
    bytes: [i8; GROUP],
    /// Those that are not zero.
    misses: [i8; GROUP + PART],
    nibbles: [i8; GROUP + PART],
    codes: [u8; 8 * GROUP + 2 * PART],
}

impl Default for Scratch {
    #[inline]
    fn default() -> Self {
        let (misses, nibbles) = ([0; _], [0; _]);
        Self { differences: [0; _], bytes: [0; _], misses, nibbles, codes: [0; _] }
    }
}

/// The codes of a group, or nothing if it has no miss.
#[inline(always)]
pub(super) fn write<'s, S: Simd, W: Word>(
    simd: S,
    estimates: &[W],
    truths: &[W],
    nans: Nans,
    scratch: &'s mut Scratch,
) -> &'s [u8] {
    let Scratch { differences, bytes, misses, nibbles, codes } = scratch;
    let (len, padded) = (truths.len(), truths.len().next_multiple_of(PART));
    let differences = &mut bytemuck::cast_slice_mut::<_, W>(differences)[..padded];
    let width = subtract(estimates, truths, nans, differences);
    if width == 0 {
        return &[];
    }

    let (mut beyond_nibble, mut large) = (0, [0u32; GROUP / LANES]);
    for ((words, bytes), large) in
        differences.as_chunks().0.iter().zip(bytes.as_chunks_mut().0).zip(&mut large)
    {
        let saturated = W::saturate(simd, words);
        saturated.store_array(bytes);
        let size = saturated.unsigned_abs();
        beyond_nibble += size.simd_ge(MEDIUM_NIBBLE as u8).to_bitmask().count_ones() as usize;
        *large = size.simd_ge(i8::MAX as u8).to_bitmask() as u32;
    }
    let large_count: usize = large.iter().map(|mask| mask.count_ones() as usize).sum();
    if 4 * if width == 1 { beyond_nibble } else { large_count } > 3 * len {
        codes[..2].copy_from_slice(&[u8::MAX, DENSE + width as u8]);
        narrow(&differences[..len], width, &mut codes[2..]);
        return &codes[..2 + len * width];
    }

    let (mut parts, mut end, mut count) = (0, 2, 0);
    for (part, bytes) in bytes[..padded].as_chunks::<PART>().0.iter().enumerate() {
        let (low, high) =
            (i8x32::from_slice(simd, &bytes[..LANES]), i8x32::from_slice(simd, &bytes[LANES..]));
        let mask = append(low, low.simd_ne(0), misses, &mut count)
            | append(high, high.simd_ne(0), misses, &mut count) << LANES;
        codes[end..][..8].copy_from_slice(&mask.to_le_bytes());
        (parts, end) = (parts | u8::from(mask != 0) << part, end + 8 * usize::from(mask != 0));
    }
    codes[..2].copy_from_slice(&[parts, width as u8]);
    // The zeros give the nibble that pads an odd count.
    i8x32::splat(simd, 0).store_slice(&mut misses[count..][..LANES]);

    let (codes, half): (&mut [i8], _) = (bytemuck::cast_slice_mut(codes), count.div_ceil(2));
    let mut mediums = 0;
    for at in (0..count + 1).step_by(LANES) {
        let miss = i8x32::from_slice(simd, &misses[at..][..LANES]);
        let size = miss.unsigned_abs();
        let (is_small, is_large) = (size.simd_lt(MEDIUM_NIBBLE as u8), size.simd_ge(i8::MAX as u8));
        let escape = is_large.select(i8x32::splat(simd, 0), i8x32::splat(simd, MEDIUM_NIBBLE));
        is_small.select(miss & 15, escape).store_slice(&mut nibbles[at..][..LANES]);
        // Those that were read already leave room for the medium ones.
        append(miss, !(is_small | is_large), misses, &mut mediums);
    }
    for at in (0..half).step_by(LANES) {
        let low = i8x32::from_slice(simd, &nibbles[at..][..LANES]);
        (low | i8x32::from_slice(simd, &nibbles[half + at..][..LANES]) << 4)
            .store_slice(&mut codes[end + at..][..LANES]);
    }
    end += half;
    for at in (0..mediums).step_by(LANES) {
        codes[end + at..][..LANES].copy_from_slice(&misses[at..][..LANES]);
    }
    end += mediums;

    let codes: &mut [u8] = bytemuck::cast_slice_mut(codes);
    if large_count > 0 {
        for (masks, words) in large.as_chunks::<2>().0.iter().zip(differences.as_chunks::<PART>().0) {
            for at in ones(u64::from(masks[0]) | u64::from(masks[1]) << LANES) {
                codes[end..][..8].copy_from_slice(&words[at].into().to_le_bytes());
                end += width;
            }
        }
    }
    &codes[..end]
}

/// Fills `differences`, with zeros after the last. Gives the bytes that the widest needs, or 0 if all are zero.
#[inline(always)]
fn subtract<W: Word>(estimates: &[W], truths: &[W], nans: Nans, differences: &mut [W]) -> usize {
    let mut changes = W::zeroed();
    for ((difference, &estimate), &truth) in differences.iter_mut().zip(estimates).zip(truths) {
        *difference = truth.minus(nans.settle(estimate));
        // A bit that differs from the one below it is needed for the sign or the size.
        changes = changes | (*difference ^ difference.plus(*difference));
    }
    if truths.len() < differences.len() {
        differences[truths.len()..].fill(W::zeroed());
    }
    let changes = changes.into() as u64 & u64::MAX >> (64 - 8 * size_of::<W>());
    (u64::BITS - changes.leading_zeros()).div_ceil(8) as usize
}

/// Adds the marked bytes after the first `count` of `output`, and gives the mask.
#[inline(always)]
fn append<S: Simd>(bytes: i8x32<S>, marked: mask8x32<S>, output: &mut [i8], count: &mut usize) -> u64 {
    bytes.compress(marked).store_slice(&mut output[*count..][..LANES]);
    let mask = marked.to_bitmask();
    *count += mask.count_ones() as usize;
    mask
}

#[inline(always)]
fn narrow<W: Word>(words: &[W], width: usize, codes: &mut [u8]) {
    #[inline(always)]
    fn each<W: Word, const WIDTH: usize>(words: &[W], codes: &mut [u8]) {
        for (bytes, &word) in codes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(words) {
            bytes.copy_from_slice(&word.into().to_le_bytes()[..WIDTH]);
        }
    }
    match width {
        1 => each::<W, 1>(words, codes),
        2 => each::<W, 2>(words, codes),
        4 => each::<W, 4>(words, codes),
        8 => each::<W, 8>(words, codes),
        _ => {
            for (at, &word) in words.iter().enumerate() {
                codes[at * width..][..8].copy_from_slice(&word.into().to_le_bytes());
            }
        }
    }
}

/// Corrects a group by the first codes of `stream`, and steps past them. `None` if they are malformed.
#[inline(always)]
pub(super) fn read<S: Simd, W: Word>(
    simd: S,
    stream: &mut &[u8],
    estimates: &mut [W],
    nans: Nans,
    scratch: &mut Scratch,
) -> Option<()> {
    let Scratch { bytes, misses, nibbles, codes, .. } = scratch;
    // Groups without a miss are left out at the end of a chunk.
    let parts = stream.split_off_first().copied().unwrap_or(0);
    if parts == 0 {
        if nans.magnitude != 0 {
            estimates.iter_mut().for_each(|word| *word = nans.settle(*word));
        }
        return Some(());
    }
    let (len, mode) = (estimates.len(), *stream.split_off_first()?);
    let width = Some(usize::from(mode & !DENSE)).filter(|width| (1..=size_of::<W>()).contains(width))?;
    // Whole vectors are read from beyond a group's own codes, so the last groups are copied to where that is safe.
    let padded: &[u8] = match stream.get(..codes.len()) {
        Some(enough) => enough,
        None => {
            codes[..stream.len()].copy_from_slice(stream);
            codes
        }
    };
    if mode >= DENSE {
        widen_onto(padded, width, estimates, nans);
        return stream.split_off(..len * width).map(drop);
    }

    let (mut masks, mut end, mut count) = ([0u64; GROUP / PART], 0, 0);
    for (part, mask) in masks.iter_mut().enumerate() {
        let is_there = parts >> part & 1;
        *mask = u64::from_le_bytes(*padded[end..].first_chunk()?) * u64::from(is_there);
        (end, count) = (end + 8 * usize::from(is_there), count + mask.count_ones() as usize);
    }
    let half = count.div_ceil(2);
    let nibbles: &mut [u8] = bytemuck::cast_slice_mut(nibbles);
    for at in (0..half).step_by(LANES) {
        (u8x32::from_slice(simd, &padded[end + at..][..LANES]) & 15).store_slice(&mut nibbles[at..][..LANES]);
    }
    for at in (0..half).step_by(LANES) {
        (u8x32::from_slice(simd, &padded[end + at..][..LANES]) >> 4)
            .store_slice(&mut nibbles[half + at..][..LANES]);
    }
    u8x32::splat(simd, 1).store_slice(&mut nibbles[count..][..LANES]);
    end += half;

    let (signed, nibbles): (&[i8], &[i8]) = (bytemuck::cast_slice(padded), bytemuck::cast_slice(nibbles));
    let mut has_large = false;
    for at in (0..count).step_by(LANES) {
        let nibble = i8x32::from_slice(simd, &nibbles[at..][..LANES]);
        let (is_medium, is_large) = (nibble.simd_eq(MEDIUM_NIBBLE), nibble.simd_eq(0));
        let medium = i8x32::from_slice(simd, &signed[end..][..LANES]).expand(is_medium);
        let other = is_large.select(i8x32::splat(simd, LARGE), (nibble ^ 8) - 8);
        is_medium.select(medium, other).store_slice(&mut misses[at..][..LANES]);
        end += is_medium.to_bitmask().count_ones() as usize;
        has_large |= is_large.any_true();
    }

    let mut next = 0;
    for (at, bytes) in bytes[..len.next_multiple_of(PART)].as_chunks_mut().0.iter_mut().enumerate() {
        let mask = masks[at / 2] >> (at % 2 * LANES) & u64::from(u32::MAX);
        i8x32::from_slice(simd, &misses[next..][..LANES])
            .expand(mask8x32::from_bitmask(simd, mask))
            .store_array(bytes);
        next += mask.count_ones() as usize;
    }
    for (word, &byte) in estimates.iter_mut().zip(&*bytes) {
        *word = nans.settle(*word).plus(W::wrap(byte.into()));
    }
    if has_large {
        for (bytes, words) in bytes.as_chunks::<PART>().0.iter().zip(estimates.chunks_mut(PART)) {
            let mask = fearless_simd::i8x64::from_slice(simd, bytes).simd_eq(LARGE).to_bitmask();
            for at in ones(mask) {
                let difference = widen(*padded.get(end..)?.first_chunk()?, width).wrapping_sub(LARGE.into());
                let word = words.get_mut(at)?;
                (*word, end) = (word.plus(W::wrap(difference)), end + width);
            }
        }
    }
    stream.split_off(..end).map(drop)
}

/// The signed integer in the first `width` bytes.
#[inline(always)]
fn widen(bytes: [u8; 8], width: usize) -> i64 {
    i64::from_le_bytes(bytes) << (64 - 8 * width) >> (64 - 8 * width)
}

#[inline(always)]
fn widen_onto<W: Word>(codes: &[u8], width: usize, estimates: &mut [W], nans: Nans) {
    #[inline(always)]
    fn each<W: Word, N: Word, const WIDTH: usize>(codes: &[u8], estimates: &mut [W], nans: Nans) {
        for (word, bytes) in estimates.iter_mut().zip(codes.as_chunks::<WIDTH>().0) {
            *word = nans.settle(*word).plus(W::wrap(bytemuck::pod_read_unaligned::<N>(bytes).into()));
        }
    }
    match width {
        1 => each::<W, i8, 1>(codes, estimates, nans),
        2 => each::<W, i16, 2>(codes, estimates, nans),
        4 => each::<W, i32, 4>(codes, estimates, nans),
        8 => each::<W, i64, 8>(codes, estimates, nans),
        _ => {
            for (at, word) in estimates.iter_mut().enumerate() {
                let bytes = bytemuck::pod_read_unaligned(&codes[at * width..][..8]);
                *word = nans.settle(*word).plus(W::wrap(widen(bytes, width)));
            }
        }
    }
}
