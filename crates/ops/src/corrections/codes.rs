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
use fearless_simd::{f32x8, f64x4, i8x16, i8x32, i16x16, i16x32, i32x8, i32x16, i64x8,  mask8x32, u8x32};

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
    /// `a - b` where that is well within `i8`, and elsewhere one of its ends.
    fn small_differences<S: Simd>(simd: S, a: &[Self; LANES], b: &[Self; LANES]) -> i8x32<S>;
    /// Whether any is NaN, as a float of this width. It may err towards true.
    fn may_be_nan<S: Simd>(simd: S, words: &[Self; LANES]) -> bool;
}

macro_rules! words {
    ($($ty:ty: |$simd:ident, $a:ident, $b:ident| $differences:expr, $may_be_nan:expr;)*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn wrap(wide: i64) -> Self { wide as Self }
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)]
            fn small_differences<S: Simd>($simd: S, $a: &[Self; LANES], $b: &[Self; LANES]) -> i8x32<S> { $differences }
            #[inline(always)]
            #[allow(unused_variables, reason = "narrow words are not looked at")]
            fn may_be_nan<S: Simd>($simd: S, $a: &[Self; LANES]) -> bool { $may_be_nan }
        }
    )*};
}

words! {
    i8: |simd, a, b| i8x32::from_slice(simd, a) - i8x32::from_slice(simd, b), false;
    i16: |simd, a, b| narrowed(i16x32::from_slice(simd, a) - i16x32::from_slice(simd, b)), true;
    i32: |simd, a, b| of_i32(simd, &a[..16], &b[..16]).saturating_narrow(of_i32(simd, &a[16..], &b[16..])),
        has_nan::<S, f32x8<S>>(simd, bytemuck::cast_slice(a));
    i64: |simd, a, b| of_i64(simd, &a[..16], &b[..16]).saturating_narrow(of_i64(simd, &a[16..], &b[16..])),
        has_nan::<S, f64x4<S>>(simd, bytemuck::cast_slice(a));
}

#[inline(always)]
fn narrowed<S: Simd>(words: i16x32<S>) -> i8x32<S> {
    let (low, high) = words.split();
    low.saturating_narrow(high)
}

#[inline(always)]
fn of_i32<S: Simd>(simd: S, a: &[i32], b: &[i32]) -> i16x16<S> {
    let (low, high) = (i32x16::from_slice(simd, a) - i32x16::from_slice(simd, b)).split();
    low.saturating_narrow(high)
}

#[inline(always)]
fn of_i64<S: Simd>(simd: S, a: &[i64], b: &[i64]) -> i16x16<S> {
    halved(simd, &a[..8], &b[..8]).saturating_narrow(halved(simd, &a[8..], &b[8..]))
}

/// Saturating each half of an `i64` by itself keeps a small one as it is and a large one large, in one instruction.
#[inline(always)]
fn halved<S: Simd>(simd: S, a: &[i64], b: &[i64]) -> i32x8<S> {
    let (low, high) = (i64x8::from_slice(simd, a) - i64x8::from_slice(simd, b)).bitcast::<i32x16<S>>().split();
    low.saturating_narrow(high).bitcast()
}

#[inline(always)]
fn has_nan<S: Simd, V: SimdFloat<S>>(simd: S, floats: &[V::Element]) -> bool {
    let mut any = V::Mask::splat(simd, false);
    for floats in floats.chunks_exact(V::LEN) {
        any |= V::from_slice(simd, floats).is_nan();
    }
    any.any_true()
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

/// Room for the stages of one group. Vectors are stored whole, so each has slack at its end.
#[repr(C, align(64))]
pub(super) struct Scratch {
    /// The estimates if they had to be changed, and later the large differences.
words: [i64; GROUP],
    /// A saturated difference for each element.
    bytes: [i8; GROUP],
    /// Those that are not zero.
    misses: [i8; GROUP + PART],
    nibbles: [i8; GROUP + PART],
    codes: [u8; 8 * GROUP + 2 * PART],
}

impl Scratch {
    pub const fn new() -> Self {
        Self { words: [0; _], bytes: [0; _], misses: [0; _], nibbles: [0; _], codes: [0; _] }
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
        let size = fearless_simd::i8x64::from_slice(simd, bytes).unsigned_abs();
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
fn saturate<S: Simd, W: Word>(simd: S, estimates: &[W], truths: &[W], nans: Nans, bytes: &mut [i8]) -> (bool, bool) {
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

/// Evaluates `$body` with `WIDTH` as a constant, so that loops over such bytes are unrolled or vectorised.
macro_rules! with_width {
    ($width:expr, $body:expr) => { with_width!($width, $body, 1 2 3 4 5 6 7) };
    ($width:expr, $body:expr, $($each:literal)*) => {
        match $width {
            $($each => { const WIDTH: usize = $each; $body })*
            _ => { const WIDTH: usize = 8; $body }
        }
    };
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
                (0..8).for_each(|at| codes[at * WIDTH..][..8].copy_from_slice(&eight[at].into().to_le_bytes()));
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

/// Puts the first bytes in the places that `mask` marks, with zeros between them.
#[inline(always)]
fn expand<S: Simd>(simd: S, bytes: i8x16<S>, mask: u16) -> i8x16<S> {
    /// For each mask of eight places, which byte goes to each. One of 128 or more is none.
    static SOURCES: [u64; 256] = {
        let (mut sources, mut at) = ([0; 256], 0);
        while at < 256 * 8 {
            let (mask, place) = (at / 8, at % 8);
            let source = if mask >> place & 1 == 1 { (mask as u8 & ((1 << place) - 1)).count_ones() } else { 128 };
            sources[mask] |= (source as u64) << (8 * place);
            at += 1;
        }
        sources
    };
    let [low, high] = mask.to_le_bytes();
    let sources = [SOURCES[usize::from(low)], SOURCES[usize::from(high)] + u64::from(low.count_ones()) * 0x0101_0101_0101_0101];
    bytes.swizzle_dyn_precise(fearless_simd::u64x2::load_array(simd, sources).to_bytes())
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
                let wide: [i64; 8] = std::array::from_fn(|at| widen(bytemuck::pod_read_unaligned(&codes[at * WIDTH..][..8]), WIDTH));
                eight.iter_mut().zip(wide).for_each(|(word, wide)| *word = word.plus(W::wrap(wide)));
            }
        }
    }
}
