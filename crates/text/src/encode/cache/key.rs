//! Runs as keys of a fixed size.

/// The longest run that is its own key.
pub(super) const KEY_BYTES: usize = 16;

/// What a run is looked up by.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::encode) struct Key {
    /// The inverted bytes of a short run. UTF-8 has no 0xff, so the zeros after them give its length. A long run has a
    /// zero byte, its length and its hash.
    pub(super) bits: [u64; 2],
    /// The number of the entry in the first slot that its hash gives.
    pub(super) guess: u32,
}

/// The bits of the key of the `len` bytes at `start`, which are at most [`KEY_BYTES`].
#[inline(always)]
pub(super) fn short_key(text: &[u8], start: usize, len: usize) -> [u64; 2] {
    static MASKS: [u128; KEY_BYTES + 1] = {
        let (mut masks, mut len) = ([0; _], 1);
        while len <= KEY_BYTES {
            masks[len] = u128::MAX >> (8 * (KEY_BYTES - len));
            len += 1;
        }
        masks
    };
    #[cold]
    fn at_the_end(rest: &[u8]) -> u128 {
        rest.iter().rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte))
    }
    let bytes = match text.get(start..start + KEY_BYTES).and_then(<[u8]>::first_chunk) {
        Some(&bytes) => u128::from_le_bytes(bytes),
        None => at_the_end(&text[start..]),
    };
    let bits = !bytes & MASKS[len];
    [bits as u64, (bits >> 64) as u64]
}

/// One multiplication, by seeds that the text cannot know.
#[inline(always)]
pub(super) fn hash_of(bits: [u64; 2], seeds: [u64; 2]) -> usize {
    let product = u128::from(bits[0] ^ seeds[0]) * u128::from(bits[1] ^ seeds[1]);
    (product as u64 ^ (product >> 64) as u64) as u32 as usize
}

/// A long run in words, of which the last overlaps the one before.
pub(super) fn words_of(run: &[u8]) -> impl Iterator<Item = u64> {
    run.as_chunks().0.iter().chain(run.last_chunk()).map(|&bytes| u64::from_le_bytes(bytes))
}
