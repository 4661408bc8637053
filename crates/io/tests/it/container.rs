use std::assert_matches;

use pourback_io::container::{Frame, Reader, Writer};
use pourback_io::{Error, Result};

const PAYLOADS: [&[u8]; 2] = [b"first", b"other"];

fn written() -> Vec<u8> {
    let mut writer = Writer::new(Vec::new()).unwrap();
    PAYLOADS.iter().for_each(|payload| writer.write(&Frame::new(payload.to_vec())).unwrap());
    writer.finish().unwrap()
}

fn read(bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut reader = Reader::new(bytes)?;
    std::iter::from_fn(|| reader.read().transpose()).map(|frame| frame?.into_payload()).collect()
}

#[test]
fn every_flipped_bit_is_noticed() {
    assert_eq!(read(&written()).unwrap(), PAYLOADS);
    for bit in 0..8 * written().len() {
        let mut bytes = written();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(read(&bytes).is_err(), "bit {bit}");
    }
}

#[test]
fn frames_that_change_places_are_noticed() {
    let mut bytes = written();
    bytes[12..].rotate_left(12 + PAYLOADS[0].len());
    assert_matches!(read(&bytes), Err(Error::Damaged(_)));
}

#[test]
fn a_later_version_is_named() {
    assert_matches!(read(b"POURBACK\x02\0\0\0"), Err(Error::NewerFormat(2)));
}
