//! The order of unsigned keys.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use pourback_core::{Backend, for_each, vectorized};

/// Below this many keys, one thread sorts them.
const LEAST_SHARED: usize = 1 << 16;
/// Up to this many are ranked by comparing all with all, in vectors.
const MOST_RANKED: usize = 64;
/// For the most buckets of one pass, whose counts then fit the nearest caches.
const MOST_BUCKET_BITS: u32 = 14;
/// A bucket of up to this many is left to the last pass.
const MOST_LEFT: usize = 16;

/// Fills `order` with `first` plus the place of each key, from the least key to the greatest. Ties keep their order.
pub(crate) fn argsort(keys: &[u64], first: usize, order: &mut [u64], backend: &dyn Backend) {
    if keys.len() <= MOST_RANKED {
        return vectorized!(simd => rank(simd, keys, first, order));
    }
    // Sorting plain words is several times faster than sorting pairs, so each place goes below its key's high bits.
    let places = u64::MAX >> (keys.len() as u64).leading_zeros();
    let (least, greatest) = vectorized!(range(keys));
    let shift = (greatest - least).leading_zeros().min(63);
    let word = move |(place, &key): (u64, &u64)| (key - least) << shift & !places | place;
    let finish =
        |words: &mut [u64]| vectorized!(finish(words, keys, first, places, shift >= places.count_ones()));
    let mut words: Vec<u64> = (0..).zip(keys).map(word).collect();
    if keys.len() < LEAST_SHARED {
        sort(&mut words, order);
        return finish(order);
    }
    // The first pass is by the high bits of the keys alone, so that no tie is cut in two.
    let ends = distribute(&words, order, (0, u64::MAX), MOST_BUCKET_BITS);
    let (mut parts, mut rest, mut start) = (Vec::new(), (order, &mut words[..]), 0);
    for end in ends {
        if end - start >= LEAST_SHARED / 8 || (end == keys.len() && end > start) {
            parts.extend(rest.0.split_off_mut(..end - start).zip(rest.1.split_off_mut(..end - start)));
            start = end;
        }
    }
    for_each(backend, parts.into_iter(), |(part, spare)| {
        sort(part, spare);
        part.copy_from_slice(spare);
        finish(part);
    });
}

#[inline(always)]
fn range(words: &[u64]) -> (u64, u64) {
    words.iter().fold((u64::MAX, 0), |(least, greatest), &word| (least.min(word), greatest.max(word)))
}

/// Turns sorted words into places. Unless they hold the whole keys, those that tie are first put in order.
#[inline(always)]
fn finish(words: &mut [u64], keys: &[u64], first: usize, places: u64, is_whole: bool) {
    if !is_whole && words.iter().zip(&words[1..]).fold(false, |any, (a, b)| any | (a ^ b <= places)) {
        let ties = words.chunk_by_mut(|a, b| a ^ b <= places).filter(|tie| tie.len() > 1);
        ties.for_each(|tie| tie.sort_by_key(|word| keys[(word & places) as usize]));
    }
    words.iter_mut().for_each(|word| *word = first as u64 + (*word & places));
}

/// As [`argsort`], by counting for each key how many are below it. So few need only words of 31 bits.
#[inline(always)]
fn rank<S: Simd>(simd: S, keys: &[u64], first: usize, order: &mut [u64]) {
    const PLACES: u64 = MOST_RANKED as u64 - 1;
    let (least, greatest) = range(keys);
    let (shift, mut words, mut ranks) =
        ((greatest - least).leading_zeros().min(63), [0; MOST_RANKED], [0; MOST_RANKED]);
    for (place, (word, key)) in (0..).zip(words.iter_mut().zip(keys)) {
        *word = ((key - least) << shift >> 33 & !PLACES | place) as i32;
    }
    for (own, ranks) in
        words[..keys.len().next_multiple_of(16)].as_chunks().0.iter().zip(ranks.as_chunks_mut().0)
    {
        let (own, mut counts) = (i32x16::load_array_ref(simd, own), i32x16::splat(simd, 0));
        for &other in &words[..keys.len()] {
            // True is -1.
            counts -= own.simd_gt(other).to_vector();
        }
        counts.store_array(ranks);
    }
    words[..keys.len()].iter().zip(ranks).for_each(|(&word, rank)| order[rank as usize] = word as u64);
    finish(order, keys, first, PLACES, shift >= 33 + PLACES.count_ones());
}

/// Sorts distinct words into `sorted`, and leaves `words` in disorder.
fn sort(words: &mut [u64], sorted: &mut [u64]) {
    nearly_sort(words, sorted);
    // Each word is near its place by now, and most are in it.
    let mut greatest = 0;
    for next in 0..sorted.len() {
        let (word, mut place) = (sorted[next].min(greatest), next.saturating_sub(1));
        greatest = sorted[next].max(greatest);
        while place > 0 && sorted[place - 1] > word {
            sorted[place] = sorted[place - 1];
            place -= 1;
        }
        sorted[place] = word;
        sorted[next] = greatest;
    }
}

fn nearly_sort(words: &mut [u64], sorted: &mut [u64]) {
    let ends =
        distribute(words, sorted, vectorized!(range(words)), (words.len().ilog2() + 1).min(MOST_BUCKET_BITS));
    let mut start = 0;
    for end in ends {
        if end - start > MOST_LEFT {
            words[start..end].copy_from_slice(&sorted[start..end]);
            nearly_sort(&mut words[start..end], &mut sorted[start..end]);
        }
        start = end;
    }
}

/// Copies words into buckets that divide a range evenly, and gives where each ends.
fn distribute(words: &[u64], buckets: &mut [u64], (least, greatest): (u64, u64), bits: u32) -> Vec<usize> {
    let shift = (greatest - least).bit_width().saturating_sub(bits);
    let bucket = move |word: u64| ((word - least) >> shift) as usize;
    let mut next = vec![0; bucket(greatest) + 1];
    // Eight are read before any is written, since a read may have to wait for the writes before it.
    let (eights, rest) = words.as_chunks::<8>();
    for &eight in eights {
        (0..8).for_each(|at| next[bucket(eight[at])] += 1);
    }
    rest.iter().for_each(|&word| next[bucket(word)] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &eight in eights {
        let mut places = [0; 8];
        for (place, word) in places.iter_mut().zip(eight) {
            *place = next[bucket(word)];
            next[bucket(word)] = *place + 1;
        }
        (0..8).for_each(|at| buckets[places[at]] = eight[at]);
    }
    for &word in rest {
        buckets[next[bucket(word)]] = word;
        next[bucket(word)] += 1;
    }
    next
}
