//! From estimates and truths to codes.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i8x64, mask8x32};
use pourback_core::simd::ones;

use super::{DENSE, GROUP, LANES, MEDIUM_NIBBLE, PART, Scratch, Word, with_width};
use crate::corrections::Nans;

/// The codes of a group, or nothing if it has no miss.
#[inline(always)]
pub fn write<'s, S: Simd, W: Word>(
    simd: S,
    estimates: &[W],
    truths: &[W],
    nans: Nans,
    scratch: &'s mut Scratch,
) -> &'s [u8] {
    let Scratch { words, bytes, misses, nibbles, codes } = scratch;
    let (len, padded) = (truths.len(), truths.len().next_multiple_of(PART));
    let words = &mut bytemuck::cast_slice_mut::<_, W>(words)[..len];
    let (has_miss, has_nan) = saturate(simd, estimates, truths, nans, &mut bytes[..padded]);
    if !has_miss && !has_nan {
        return &[];
    }
    if has_nan {
        words.iter_mut().zip(estimates).for_each(|(word, &estimate)| *word = nans.settle(estimate));
        if !saturate(simd, words, truths, nans, &mut bytes[..padded]).0 {
            return &[];
        }
    }

    let (mut beyond_nibble, mut large) = (0, [0; GROUP / PART]);
    for (bytes, large) in bytes[..padded].as_chunks::<PART>().0.iter().zip(&mut large) {
        let size = i8x64::from_slice(simd, bytes).unsigned_abs();
        beyond_nibble += size.simd_ge(MEDIUM_NIBBLE as u8).to_bitmask().count_ones() as usize;
        *large = size.simd_ge(i8::MAX as u8).to_bitmask();
    }
    let large_count: usize = large.iter().map(|mask| mask.count_ones() as usize).sum();
    if 4 * if large_count == 0 { beyond_nibble } else { large_count } > 3 * len {
        let pairs = words.iter_mut().zip(estimates.iter().zip(truths));
        match has_nan {
            true => pairs.for_each(|(word, (_, truth))| *word = truth.minus(*word)),
            false => pairs.for_each(|(word, (&estimate, truth))| *word = truth.minus(estimate)),
        }
        let width = narrow(words, &mut codes[2..]);
        codes[..2].copy_from_slice(&[u8::MAX, DENSE + width as u8]);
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
    let mut width = 1;
    if large_count > 0 {
        let mut next = words.iter_mut();
        for (start, mask) in (0..).step_by(PART).zip(large) {
            for (at, word) in ones(mask).zip(&mut next) {
                *word = truths[start + at].minus(nans.settle(estimates[start + at]));
            }
        }
        width = narrow(&words[..large_count], &mut codes[end..]);
    }
    codes[..2].copy_from_slice(&[parts, width as u8]);
    &codes[..end + width * large_count]
}

/// Fills `bytes` with the small differences, and then zeros. Says if any is not zero, and if an estimate may be NaN.
#[inline(always)]
fn saturate<S: Simd, W: Word>(
    simd: S,
    estimates: &[W],
    truths: &[W],
    nans: Nans,
    bytes: &mut [i8],
) -> (bool, bool) {
    let (mut misses, mut has_nan) = (i8x32::splat(simd, 0), false);
    let ((estimates, last_estimates), (truths, last_truths)) = (estimates.as_chunks(), truths.as_chunks());
    for ((estimates, truths), bytes) in estimates.iter().zip(truths).zip(bytes.as_chunks_mut().0) {
        let differences = W::small_differences(simd, truths, estimates);
        (misses, has_nan) = (misses | differences, has_nan | W::may_be_nan(simd, estimates));
        differences.store_array(bytes);
    }
    let (rest, mut has_miss) = (&mut bytes[LANES * truths.len()..], misses.simd_ne(0).any_true());
    if !rest.is_empty() {
        rest.fill(0);
        for ((&estimate, &truth), byte) in last_estimates.iter().zip(last_truths).zip(rest) {
            *byte = truth.minus(nans.settle(estimate)).into().clamp(i8::MIN.into(), i8::MAX.into()) as i8;
            (has_miss, has_nan) = (has_miss | (*byte != 0), has_nan | (nans.settle(estimate) != estimate));
        }
    }
    (has_miss, has_nan && nans.magnitude != 0)
}

/// Adds the marked bytes after the first `count` of `output`, and gives the mask.
#[inline(always)]
fn append<S: Simd>(bytes: i8x32<S>, marked: mask8x32<S>, output: &mut [i8], count: &mut usize) -> u64 {
    bytes.compress(marked).store_slice(&mut output[*count..][..LANES]);
    let mask = marked.to_bitmask();
    *count += mask.count_ones() as usize;
    mask
}

/// Writes differences in as many bytes each as the widest needs, and gives that number.
#[inline(always)]
fn narrow<W: Word>(words: &[W], codes: &mut [u8]) -> usize {
    #[inline(always)]
    fn each<W: Word, const WIDTH: usize>(words: &[W], codes: &mut [u8]) {
        if WIDTH.is_power_of_two() {
            for (bytes, &word) in codes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(words) {
                bytes.copy_from_slice(&word.into().to_le_bytes()[..WIDTH]);
            }
        } else if WIDTH < size_of::<W>() {
            // Each is written whole, and the next overwrites its end.
            let (eights, rest) = words.as_chunks::<8>();
            for (at, eight) in eights.iter().enumerate() {
                let codes = &mut codes[8 * WIDTH * at..][..7 * WIDTH + 8];
                (0..8)
                    .for_each(|at| codes[at * WIDTH..][..8].copy_from_slice(&eight[at].into().to_le_bytes()));
            }
            for (at, &word) in (8 * eights.len()..).zip(rest) {
                codes[at * WIDTH..][..8].copy_from_slice(&word.into().to_le_bytes());
            }
        }
    }
    // A bit that differs from the one below it is needed for the sign or the size.
    let changes = words.iter().fold(W::zeroed(), |changes, &word| changes | (word ^ word.plus(word)));
    let width = (changes.into() as u64 & u64::MAX >> (64 - 8 * size_of::<W>()) | 1).ilog2() as usize / 8 + 1;
    with_width!(width, each::<W, WIDTH>(words, codes));
    width
}
