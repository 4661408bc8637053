//! Finds edits greedily: skips what is equal, and then looks for the nearest place where the strings agree again.
//!
//! A search takes time in proportion to the text that it gets past, so the whole is about linear.

use super::Edit;

/// How many bytes of either string a small edit may take.
const NEARBY: usize = 16;

/// How many equal bytes end a large edit. Short matches are common by chance, and would lead astray for good. So
/// they are tried only in the gap before a long one, where small edits may be too dense for anything longer.
const ANCHORS: &[usize] = &[32, 8];

/// The most places of the source that a window indexes. Its table stays in cache.
const MOST_SAMPLES: usize = 1 << 13;

/// A number of bytes of the source, and one of the target. Both end between characters.
type Skip = (usize, usize);

/// Calls `found` with each edit from `source` to `target`, in order. Equal strings have none.
///
/// The edits are small where the changes are, but not always the smallest. The time is about linear in the lengths.
pub fn for_each_edit<'a>(source: &str, target: &'a str, mut found: impl FnMut(Edit<'a>)) {
    compare(0, source, target, ANCHORS, &mut found);
}

/// `at` is where this part of the source starts in the whole.
fn compare<'a>(
    mut at: usize,
    mut source: &str,
    mut target: &'a str,
    anchors: &[usize],
    found: &mut dyn FnMut(Edit<'a>),
) {
    let mut same = common_prefix(source, target);
    let suffix = common_suffix(&source[same..], &target[same..]);
    (source, target) = (&source[..source.len() - suffix], &target[..target.len() - suffix]);
    loop {
        (at, source, target) = (at + same, &source[same..], &target[same..]);
        if source.is_empty() && target.is_empty() {
            return;
        }
        let (all, near) = ((source.len(), target.len()), nearby(source, target));
        let level = anchors.iter().position(|&anchor| near.is_none() && anchor <= all.0.min(all.1));
        let far = level.and_then(|level| far(source, target, anchors[level]));
        let (old, new) = near.or(far).unwrap_or(all);
        match level {
            Some(level) => compare(at, &source[..old], &target[..new], &anchors[level + 1..], found),
            None => found(Edit { range: at..at + old, text: target[..new].into() }),
        }
        (at, source, target) = (at + old, &source[old..], &target[new..]);
        same = common_prefix(source, target);
    }
}

/// The bytes of the characters with which both start.
fn common_prefix(a: &str, b: &str) -> usize {
    let (ours, theirs) = (a.as_bytes(), b.as_bytes());
    let words = ours.as_chunks::<8>().0.iter().zip(theirs.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    let rest = ours[whole..].iter().zip(&theirs[whole..]).take_while(|(a, b)| a == b).count();
    a.floor_char_boundary(whole + rest)
}

/// The bytes of the characters with which both end.
fn common_suffix(a: &str, b: &str) -> usize {
    let same = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    a.len() - a.ceil_char_boundary(a.len() - same)
}

/// The smallest edit after which a few bytes agree. A larger one has more rivals, and so needs more of them.
fn nearby(source: &str, target: &str) -> Option<Skip> {
    let (ours, theirs) = (source.as_bytes(), target.as_bytes());
    for size in 1..=NEARBY.min(ours.len().max(theirs.len())) {
        let (mut best, mut longest) = (None, (1 + size / 2).min(5));
        let mut try_skip = |old: usize, new: usize| {
            // The byte that would make the match the longest so far rules most out.
            if ours.get(old + longest).is_some_and(|byte| theirs.get(new + longest) == Some(byte))
                && let (Some(ours), Some(theirs)) = (source.get(old..), target.get(new..))
            {
                let same = common_prefix(&ours[..ours.floor_char_boundary(NEARBY)], theirs);
                if same > longest {
                    (best, longest) = (Some((old, new)), same);
                }
            }
        };
        try_skip(size, size);
        for other in 0..size {
            try_skip(size, other);
            try_skip(other, size);
        }
        if best.is_some() {
            return best;
        }
    }
    None
}

/// An edit after which `anchor` bytes agree, from ever larger windows. Both strings have at least that many.
fn far(source: &str, target: &str, anchor: usize) -> Option<Skip> {
    let mut window = 4 * NEARBY;
    loop {
        let [ours, theirs] = [source, target].map(|text| &text.as_bytes()[..text.len().min(window + anchor)]);
        if let Some((old, new)) = nearest_anchor(ours, theirs, anchor) {
            let within_character = source.ceil_char_boundary(old) - old;
            return Some((old + within_character, new + within_character));
        }
        if (ours.len(), theirs.len()) == (source.len(), target.len()) {
            return None;
        }
        window *= 2;
    }
}

/// The places of `anchor` equal bytes, of which the later is the earliest. Of a long source it sees only samples.
fn nearest_anchor(source: &[u8], target: &[u8], anchor: usize) -> Option<(usize, usize)> {
    let places = source.len() - anchor + 1;
    let step = places.div_ceil(MOST_SAMPLES);
    let mut table = vec![(0u32, 0u32); 2 * places.min(MOST_SAMPLES).next_power_of_two()];
    let mask = table.len() - 1;
    let slot_and_tag = |bytes: &[u8]| {
        let word = |bytes: Option<&[u8; 8]>| bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes));
        let mixed = word(bytes.first_chunk()).wrapping_add(word(bytes.last_chunk()).rotate_left(29));
        let hash = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((hash >> 48) as usize & mask, (hash >> 16) as u32)
    };
    // Backwards, so that the earliest place keeps a slot.
    for sample in (0..places.div_ceil(step)).rev() {
        let (slot, tag) = slot_and_tag(&source[sample * step..][..anchor]);
        table[slot] = (tag, sample as u32);
    }
    let (mut best, mut size) = (None, usize::MAX);
    for (new, bytes) in target.windows(anchor).enumerate() {
        if new > size {
            break;
        }
        let is_at = |old: usize| {
            source.get(old..old + anchor).is_some_and(|ours| ours[..8] == bytes[..8] && ours == bytes)
        };
        // A change of case keeps the length, and the table may know only an earlier place of the same words.
        if is_at(new) {
            return Some((new, new));
        }
        let (slot, tag) = slot_and_tag(bytes);
        let old = table[slot].1 as usize * step;
        if table[slot].0 == tag && old.max(new) < size && is_at(old) {
            (best, size) = (Some((old, new)), old.max(new));
        }
    }
    best
}
