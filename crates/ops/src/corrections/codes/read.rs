//! From estimates and codes to truths.

use fearless_simd::prelude::*;
use fearless_simd::{i8x16, i8x32, i8x64, u8x32, u64x2};
use pourback_core::simd::ones;

use super::{DENSE, GROUP, LANES, MEDIUM_NIBBLE, PART, Scratch, Word, with_width};
use crate::corrections::Nans;

/// Stands for a large difference among bytes. The other end of `i8` is large too, being where they saturate.
const LARGE: i8 = i8::MIN;

/// Corrects a group by the first codes of `stream`, and steps past them. `None` if they are malformed.
#[inline(always)]
pub fn read<S: Simd, W: Word>(
    simd: S,
    stream: &mut &[u8],
    estimates: &mut [W],
    nans: Nans,
    scratch: &mut Scratch,
) -> Option<()> {
    let Scratch { bytes, misses, nibbles, codes, .. } = scratch;
    // Groups without a miss are left out at the end of a chunk.
    let parts = stream.split_off_first().copied().unwrap_or(0);
    settle(simd, estimates, nans);
    if parts == 0 {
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
        with_width!(width, widen_onto::<W, WIDTH>(padded, estimates));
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
    for (bytes, mask) in bytes[..len.next_multiple_of(PART)].as_chunks_mut::<PART>().0.iter_mut().zip(masks) {
        for (quarter, bytes) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
            let mask = mask >> (16 * quarter) & 0xffff;
            expand(simd, i8x16::from_slice(simd, &misses[next..][..16]), mask as u16).store_array(bytes);
            next += mask.count_ones() as usize;
        }
    }
    for (word, &byte) in estimates.iter_mut().zip(&*bytes) {
        *word = word.plus(W::wrap(byte.into()));
    }
    if has_large {
        for (bytes, words) in bytes.as_chunks::<PART>().0.iter().zip(estimates.chunks_mut(PART)) {
            let mask = i8x64::from_slice(simd, bytes).simd_eq(LARGE).to_bitmask();
            for at in ones(mask) {
                let difference = widen(*padded.get(end..)?.first_chunk()?, width).wrapping_sub(LARGE.into());
                let word = words.get_mut(at)?;
                (*word, end) = (word.plus(W::wrap(difference)), end + width);
            }
        }
    }
    stream.split_off(..end).map(drop)
}

/// Puts the first bytes in the places that `mask` marks, with zeros between them.
#[inline(always)]
fn expand<S: Simd>(simd: S, bytes: i8x16<S>, mask: u16) -> i8x16<S> {
    /// For each mask of eight places, which byte goes to each. One of 128 or more is none.
    static SOURCES: [u64; 256] = {
        let (mut sources, mut at) = ([0; 256], 0);
        while at < 256 * 8 {
            let (mask, place) = (at / 8, at % 8);
            let source =
                if mask >> place & 1 == 1 { (mask as u8 & ((1 << place) - 1)).count_ones() } else { 128 };
            sources[mask] |= (source as u64) << (8 * place);
            at += 1;
        }
        sources
    };
    let [low, high] = mask.to_le_bytes();
    let sources = [
        SOURCES[usize::from(low)],
        SOURCES[usize::from(high)] + u64::from(low.count_ones()) * 0x0101_0101_0101_0101,
    ];
    bytes.swizzle_dyn_precise(u64x2::load_array(simd, sources).to_bytes())
}

/// The signed integer in the first `width` bytes.
#[inline(always)]
fn widen(bytes: [u8; 8], width: usize) -> i64 {
    i64::from_le_bytes(bytes) << (64 - 8 * width) >> (64 - 8 * width)
}

/// Adds a difference of `WIDTH` bytes to each estimate.
#[inline(always)]
fn widen_onto<W: Word, const WIDTH: usize>(codes: &[u8], estimates: &mut [W]) {
    #[inline(always)]
    fn each<W: Word, N: Word>(codes: &[u8], estimates: &mut [W]) {
        for (word, bytes) in estimates.iter_mut().zip(codes.chunks_exact(size_of::<N>())) {
            *word = word.plus(W::wrap(bytemuck::pod_read_unaligned::<N>(bytes).into()));
        }
    }
    match WIDTH {
        _ if WIDTH > size_of::<W>() => {}
        1 => each::<W, i8>(codes, estimates),
        2 => each::<W, i16>(codes, estimates),
        4 => each::<W, i32>(codes, estimates),
        8 => each::<W, i64>(codes, estimates),
        _ => {
            for (at, eight) in estimates.chunks_mut(8).enumerate() {
                let codes = &codes[8 * WIDTH * at..][..7 * WIDTH + 8];
                let wide: [i64; 8] = std::array::from_fn(|at| {
                    widen(bytemuck::pod_read_unaligned(&codes[at * WIDTH..][..8]), WIDTH)
                });
                eight.iter_mut().zip(wide).for_each(|(word, wide)| *word = word.plus(W::wrap(wide)));
            }
        }
    }
}

/// Makes every NaN the usual one. Most groups have none, which is quicker to see.
#[inline(always)]
fn settle<S: Simd, W: Word>(simd: S, words: &mut [W], nans: Nans) {
    if nans.magnitude == 0 {
        return;
    }
    let (whole, rest) = words.as_chunks::<LANES>();
    let mut is_needed = !rest.is_empty();
    for words in whole {
        is_needed |= W::may_be_nan(simd, words);
    }
    if is_needed {
        // Through `black_box`, every word is stored. Storing only those that change takes four times as long.
        let zero = std::hint::black_box(W::zeroed());
        words.iter_mut().for_each(|word| *word = nans.settle(*word).plus(zero));
    }
}
