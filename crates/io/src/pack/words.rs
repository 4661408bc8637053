//! Encodings for a run of 64-bit words, whose length is stored elsewhere.

use pourback_core::{simd, vectorized};

use super::streams::{Content, StreamReader, StreamWriter};
use super::{Effort, MALFORMED};
use crate::Result;

/// One word, repeated.
const CONSTANT: u64 = 0;
/// Integers of 1, 2, 4 or 8 bytes. The least stands for `i64::MIN`, the usual mark of a missing value.
const NARROW: u64 = 1;
/// All the lowest bytes of the zigzagged words, then all the next ones: each plane has its own statistics.
const PLANES: u64 = 2;
/// Up to 256 words, and then one byte for each element.
const DICTIONARY: u64 = 3;

pub(super) fn write(streams: &mut StreamWriter, words: &[i64]) -> Result<()> {
    let Some(&first) = words.first() else { return Ok(()) };
    let (differences, magnitudes) = simd::fold(words, (0, 0), |(differ, size), word| {
        (differ | (word ^ first), size | word.wrapping_abs())
    });
    if differences == 0 {
        streams.number(CONSTANT);
        streams.number(zigzag(first));
        return Ok(());
    }
    if streams.effort == Effort::Fast {
        streams.number(NARROW);
        return match magnitudes & i64::MAX {
            ..0x80 => write_narrow::<1>(streams, words),
            0x80..0x8000 => write_narrow::<2>(streams, words),
            0x8000..0x8000_0000 => write_narrow::<4>(streams, words),
            _ => write_narrow::<8>(streams, words),
        };
    }
    let planes = simd::fold(words, 0, |all, word| all | zigzag(word)).bit_width().div_ceil(8);
    if let Some((entries, codes)) = (planes > 1).then(|| dictionary(words)).flatten() {
        streams.number(DICTIONARY);
        streams.number(entries.len() as u64);
        entries.into_iter().for_each(|entry| streams.number(zigzag(entry)));
        return streams.bytes(codes.len(), Content::Numbers, |out| out.copy_from_slice(&codes));
    }
    streams.number(PLANES);
    streams.number(planes.into());
    (0..planes).try_for_each(|plane| {
        streams.bytes(words.len(), Content::Numbers, |out| {
            vectorized!(for (byte, &word) in out.iter_mut().zip(words) {
                *byte = (zigzag(word) >> (8 * plane)) as u8;
            });
        })
    })
}

pub(super) fn read(streams: &mut StreamReader<'_>, len: usize) -> Result<Vec<i64>> {
    if len == 0 {
        return Ok(Vec::new());
    }
    match streams.number()? {
        CONSTANT => Ok(vec![unzigzag(streams.number()?); len]),
        NARROW => match streams.number()? {
            1 => read_narrow::<1>(streams, len),
            2 => read_narrow::<2>(streams, len),
            4 => read_narrow::<4>(streams, len),
            8 => read_narrow::<8>(streams, len),
            _ => Err(MALFORMED),
        },
        PLANES => {
            let mut words = vec![0u64; len];
            for plane in 0..streams.size(8)? {
                let bytes = streams.bytes(len)?;
                vectorized!(for (word, &byte) in words.iter_mut().zip(&*bytes) {
                    *word |= u64::from(byte) << (8 * plane);
                });
            }
            Ok(simd::map(&words, unzigzag))
        }
        DICTIONARY => {
            let mut entries = [0; 256];
            for entry in &mut entries[..streams.size(256)?] {
                *entry = unzigzag(streams.number()?);
            }
            Ok(streams.bytes(len)?.iter().map(|&code| entries[usize::from(code)]).collect())
        }
        _ => Err(MALFORMED),
    }
}

fn write_narrow<const WIDTH: usize>(streams: &mut StreamWriter, words: &[i64]) -> Result<()> {
    streams.number(WIDTH as u64);
    streams.bytes(words.len() * WIDTH, Content::Numbers, |out| {
        vectorized!(for (bytes, &word) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(words) {
            let word = if word == i64::MIN { i64::MIN >> (64 - 8 * WIDTH) } else { word };
            bytes.copy_from_slice(&word.to_le_bytes()[..WIDTH]);
        });
    })
}

fn read_narrow<const WIDTH: usize>(streams: &mut StreamReader<'_>, len: usize) -> Result<Vec<i64>> {
    Ok(simd::map(streams.bytes(len * WIDTH)?.as_chunks::<WIDTH>().0, |bytes| {
        let word = match bytes[..] {
            [a] => i8::from_le_bytes([a]).into(),
            [a, b] => i16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
            _ => bytemuck::pod_read_unaligned(&bytes),
        };
        if word == i64::MIN >> (64 - 8 * WIDTH) { i64::MIN } else { word }
    }))
}

/// The distinct words in order of appearance and each word's place among them, if they repeat enough.
fn dictionary(words: &[i64]) -> Option<(Vec<i64>, Vec<u8>)> {
    let mut places = foldhash::HashMap::<i64, u8>::with_capacity_and_hasher(100, Default::default());
    let (mut entries, mut codes) = (Vec::new(), Vec::with_capacity(words.len()));
    for &word in words {
        let code = match places.get(&word) {
            Some(&code) => code,
            // Give up early on words that hardly repeat.
            None if entries.len() > (words.len() / 4).min(32 + codes.len() / 2) => return None,
            None => {
                let code = u8::try_from(entries.len()).ok()?;
                places.insert(word, code);
                entries.push(word);
                code
            }
        };
        codes.push(code);
    }
    Some((entries, codes))
}

#[inline(always)]
fn zigzag(word: i64) -> u64 {
    ((word << 1) ^ (word >> 63)) as u64
}

#[inline(always)]
fn unzigzag(word: u64) -> i64 {
    (word >> 1) as i64 ^ -((word & 1) as i64)
}
