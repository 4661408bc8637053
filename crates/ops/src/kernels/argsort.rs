//! The order of unsigned keys.

use pourback_core::{Backend, for_each, simd};

/// Below this many keys, one thread sorts them.
const LEAST_SHARED: usize = 1 << 16;

/// Fills `order` with `first` plus the place of each key, from the least key to the greatest. Ties keep their order.
pub(crate) fn argsort(keys: &[u64], first: usize, order: &mut [u64], backend: &dyn Backend) {
    // Sorting plain words is several times faster than sorting pairs, so each place goes below its key's high bits.
    let place_bits = usize::BITS - keys.len().leading_zeros();
    let (least, greatest) =
        simd::fold(keys, (u64::MAX, 0), |(least, greatest), key| (least.min(key), greatest.max(key)));
    let (shift, places) = ((greatest - least).leading_zeros().min(63), (1u64 << place_bits) - 1);
    (0..)
        .zip(keys)
        .zip(&mut *order)
        .for_each(|((place, key), word)| *word = (key - least) << shift & !places | place);

    let mut parts = vec![&mut *order];
    while parts.len() < backend.workers() && parts[0].len() >= LEAST_SHARED {
        parts = parts.into_iter().flat_map(halves).collect();
    }
    for_each(backend, parts.into_iter(), <[u64]>::sort_unstable);

    if shift < place_bits {
        let ties = order.chunk_by_mut(|a, b| a ^ b <= places).filter(|tie| tie.len() > 1);
        ties.for_each(|tie| tie.sort_by_key(|word| keys[(word & places) as usize]));
    }
    order.iter_mut().for_each(|word| *word = first as u64 + (*word & places));
}

fn halves(words: &mut [u64]) -> [&mut [u64]; 2] {
    let middle = words.len() / 2;
    words.select_nth_unstable(middle);
    words.split_at_mut(middle).into()
}
