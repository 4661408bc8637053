//! Tokens to bytes. Every distance and length is checked.

use super::{Damage, GROUP};

/// Literals and short matches are copied this many bytes at a time, whatever their length.
const WIDE: usize = 32;
/// A control word of which only the end mark is left.
const SPENT: u32 = 1;

/// Fills `out` from the tokens that start at `at`.
pub(super) fn tokens(chunk: &[u8], mut at: usize, out: &mut [u8]) -> Result<(), Damage> {
    let cut_short = Damage { offset: chunk.len(), cause: "the chunk ends before its bytes are complete" };
    let (mut done, mut control) = (0, SPENT);
    while done < out.len() {
        if control == SPENT {
            control = u32::from_le_bytes(*chunk[at..].first_chunk().ok_or(cut_short)?);
            if control >> GROUP == 0 {
                return Err(Damage { offset: at, cause: "a control word lacks its top bit" });
            }
            at += 4;
        }

        let (literals, left) = (control.trailing_zeros() as usize, out.len() - done);
        match (chunk[at..].first_chunk::<WIDE>(), out[done..].first_chunk_mut::<WIDE>()) {
            (Some(wide), Some(room)) => *room = *wide,
            _ if literals >= left => {
                return copy_exactly(&chunk[at..], &mut out[done..]).ok_or(cut_short);
            }
            _ => copy_exactly(&chunk[at..], &mut out[done..done + literals]).ok_or(cut_short)?,
        }
        (at, done, control) = (at + literals, done + literals, control >> literals);
        if control == SPENT {
            continue;
        }

        let word = chunk[at..]
            .first_chunk()
            .map_or_else(|| last_word(&chunk[at..]), |word| u32::from_le_bytes(*word));
        let (size, len, distance) = read_match(word);
        if size > chunk.len() - at {
            return Err(cut_short);
        }
        if distance.wrapping_sub(1) >= done || len > out.len() - done {
            return Err(Damage { offset: at, cause: "a match reaches outside its chunk" });
        }
        copy_match(out, done, distance, len);
        (at, done, control) = (at + size, done + len, control >> 1);
    }
    Ok(())
}

/// Out of line, or the compiler would join it with the copy of fixed size into one call.
#[cold]
#[inline(never)]
fn copy_exactly(literals: &[u8], out: &mut [u8]) -> Option<()> {
    literals.get(..out.len()).map(|literals| out.copy_from_slice(literals))
}

#[cold]
fn last_word(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
}

/// The size of the match in the low bytes of `word`, its length and its distance.
#[inline(always)]
fn read_match(word: u32) -> (usize, usize, usize) {
    // The forms come in no order that a branch could guess. Each has a size in bytes, the place, mask and
    // base of its length, and the place of its distance.
    const FORMS: [[u8; 5]; 5] =
        [[1, 0, 0, 3, 2], [2, 0, 0, 3, 2], [2, 2, 15, 3, 6], [3, 2, 31, 2, 7], [4, 7, 255, 3, 15]];
    let [size, len_at, len_mask, len_base, distance_at] =
        FORMS[(word & 3) as usize + usize::from(word & 0x7f == 3)].map(u32::from);
    let word = word & u32::MAX >> (32 - 8 * size);
    (size as usize, (len_base + (word >> len_at & len_mask)) as usize, (word >> distance_at) as usize)
}

#[inline(always)]
fn copy_match(out: &mut [u8], to: usize, distance: usize, len: usize) {
    let from = to - distance;
    if len + WIDE > out.len() - to {
        return (0..len).for_each(|offset| out[to + offset] = out[from + offset]);
    }
    let (mut wide, mut step) = (load(out, from), WIDE);
    if distance == 4 {
        // One value over and over, as in padding.
        wide = bytemuck::cast([[wide[0], wide[1], wide[2], wide[3]]; WIDE / 4]);
    } else if distance < len.min(WIDE) {
        (distance..WIDE).for_each(|offset| wide[offset] = wide[offset - distance]);
        step -= WIDE % distance;
    }
    out[to..][..WIDE].copy_from_slice(&wide);
    let mut done = step;
    while done < len {
        if distance >= WIDE {
            wide = load(out, from + done);
        }
        out[to + done..][..WIDE].copy_from_slice(&wide);
        done += step;
    }
}

#[inline(always)]
fn load(bytes: &[u8], at: usize) -> [u8; WIDE] {
    *bytes[at..].first_chunk().expect("there is room after the match")
}
