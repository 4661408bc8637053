use pourback_io::deepjetcore::quicklz::{MAX_LEN, compress, decompress};
use proptest::prelude::*;

/// Decodes a chunk a byte at a time, and names the first rule for writers that it breaks. DeepJetCore's own
/// decoder would give wrong data or crash.
pub fn check(chunk: &[u8]) -> Result<Vec<u8>, &'static str> {
    let rule = |holds: bool, name| if holds { Ok(()) } else { Err(name) };
    let number = |at: usize, size: usize| {
        let bytes = chunk.get(at..at + size).ok_or("the chunk is whole")?;
        Ok::<_, &str>(bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    rule(matches!(chunk[0], 0x6c..=0x6f), "the flags are DeepJetCore's")?;
    let size = if chunk[0] & 2 == 0 { 1 } else { 4 };
    let (n, mut at, mut out) = (number(1 + size, size)?, 1 + 2 * size, Vec::new());
    rule((1..=MAX_LEN).contains(&n) && number(1, size)? == chunk.len(), "5: the lengths fit their header")?;
    if chunk[0] & 1 == 0 {
        return rule(chunk.len() == at + n, "a stored chunk has its bytes").map(|()| chunk[at..].to_vec());
    }
    while out.len() < n {
        let control = number(at, 4)?;
        rule(control >> 31 == 1, "4: bit 31 is set")?;
        at += 4;
        for is_match in (0..31).map(|bit| control >> bit & 1 == 1) {
            if out.len() == n {
                rule(!is_match, "unused bits are 0")?;
                continue;
            }
            let first = number(at, 1)?;
            let (size, len, distance) = match first & 3 {
                _ if !is_match => {
                    out.push(first as u8);
                    at += 1;
                    continue;
                }
                0 => (1, 3, first >> 2),
                1 => (2, 3, number(at, 2)? >> 2),
                2 => (2, 3 + (first >> 2 & 15), number(at, 2)? >> 6),
                _ if first >> 2 & 31 != 0 => (3, 2 + (first >> 2 & 31), number(at, 3)? >> 7),
                _ => (4, 3 + (number(at, 4)? >> 7 & 255), number(at, 4)? >> 15),
            };
            rule((3..=out.len()).contains(&distance), "1: the distance is from 3 to the start")?;
            rule(out.len() + 11 <= n, "2: no match starts in the tail")?;
            rule(out.len() + len + 4 <= n, "3: the last four bytes are literals")?;
            (0..len).for_each(|_| out.push(out[out.len() - distance]));
            at += size;
        }
    }
    rule(at == chunk.len(), "nothing follows the tokens").map(|()| out)
}

/// A chunk of `before` literals, a match in its longest form, and `after` literals.
fn one_match(before: u8, len: u32, distance: u32, after: u8) -> Vec<u8> {
    let (control, token) = (1u32 << 31 | 1 << before, distance << 15 | (len - 3) << 7 | 3);
    let mut chunk = vec![0x6d, 11 + before + after, before + len as u8 + after];
    chunk.extend(
        control.to_le_bytes().into_iter().chain(0..before).chain(token.to_le_bytes()).chain(0..after),
    );
    chunk
}

#[test]
fn the_checker_finds_each_broken_rule() {
    let broken = |chunk: Vec<u8>| check(&chunk).unwrap_err().chars().next().unwrap();
    let changed = |at: usize, byte: u8| {
        let mut chunk = one_match(3, 7, 3, 4);
        chunk[at] = byte;
        chunk
    };
    assert_eq!(check(&one_match(3, 7, 3, 4)).unwrap(), [0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 0, 1, 2, 3]);
    let chunks = [one_match(3, 7, 2, 4), one_match(3, 7, 4, 4), one_match(3, 6, 3, 4), one_match(3, 8, 3, 3)];
    assert_eq!(chunks.map(broken), ['1', '1', '2', '3']);
    assert_eq!([changed(6, 0), changed(2, 0), changed(1, 99)].map(broken), ['4', '5', '5']);
}

#[test]
fn every_overlap_is_decoded() {
    for (distance, len) in
        (1..=20).flat_map(|distance| [3, 15, 31, 32, 33, 64, 200].map(|len| (distance, len)))
    {
        let mut expected: Vec<u8> = (0..20).collect();
        (0..len).for_each(|_| expected.push(expected[expected.len() - distance]));
        assert_eq!(decompress(&one_match(20, len, distance as u32, 0)).unwrap(), expected);
    }
    assert!(decompress(&one_match(3, 7, 4, 4)).is_err() && decompress(&one_match(3, 7, 0, 4)).is_err());
}

#[test]
fn the_padding_after_a_single_scalar_is_ignored() {
    assert_eq!(decompress(&[0x6d, 12, 4, 0, 0, 0, 0x80, 1, 2, 3, 4, 0xaa]).unwrap(), [1, 2, 3, 4]);
}

fn assert_round_trip(bytes: &[u8]) {
    let chunk = compress(bytes).unwrap();
    assert_eq!(check(&chunk).as_deref(), Ok(bytes));
    assert_eq!(decompress(&chunk).as_deref(), Ok(bytes));
    assert!(chunk.len() <= bytes.len() + 9);
}

#[test]
fn runs_of_every_short_length_keep_the_rules() {
    for (len, period) in (1..600).flat_map(|len| [1, 2, 3, 4, 7, 33].map(|period| (len, period))) {
        assert_round_trip(&(0..len).map(|at| (at % period) as u8).collect::<Vec<_>>());
    }
    assert_eq!(compress(&[]), None);
}

#[test]
fn repeats_at_the_edge_of_each_reach_keep_the_rules() {
    let mut rng = fastrand::Rng::with_seed(1);
    for distance in [63, 64, 1_023, 1_024, 16_383, 16_384, 131_071, 131_072] {
        for len in [3, 4, 18, 19, 33, 34, 258, 259] {
            let mut bytes = vec![0; distance + len + 40];
            rng.fill(&mut bytes[10..10 + len.min(distance)]);
            bytes.copy_within(10..10 + len, 10 + distance);
            assert_round_trip(&bytes);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_mixture_of_noise_and_repeats_keeps_the_rules(seed: u64, pieces in 1..300, alphabet in 1..=255u8) {
        let (mut rng, mut bytes) = (fastrand::Rng::with_seed(seed), vec![0]);
        for _ in 0..pieces {
            let (len, distance, repeats) = (rng.usize(1..400) >> rng.u32(0..7), rng.usize(1..=bytes.len()), rng.bool());
            (0..len).for_each(|_| bytes.push(if repeats { bytes[bytes.len() - distance] } else { rng.u8(0..=alphabet) }));
        }
        assert_round_trip(&bytes);

        // Damage may go unnoticed, since there is no checksum, but it must not panic.
        let mut chunk = compress(&bytes).unwrap();
        let at = rng.usize(..chunk.len());
        chunk[at] = rng.u8(..);
        prop_assert!(decompress(&chunk).map_or_else(|damage| damage.offset <= chunk.len(), |out| out.len() < 65 * chunk.len()));
    }
}
