//! Files of arrays. An input is a byte that chooses one of a family of formats, and then the file.

use std::io::Cursor;

use pourback::{DType, Registry, Serial};
use pourback_core::{AnyArray, NDArray, Ragged};
use pourback_io::deepjetcore::quicklz::{compress, decompress};
use pourback_io::{Contents, Entry, Format};

use crate::{Outcome, choose, graphs::small_array, settings, tables};

pub const DEEPJETCORE: &[&str] = &["djcsa", "djctd"];
pub const ND4J: &[&str] = &["fb", "fb-big-endian", "samediff", "nd4j-stream", "dl4j-zip"];
pub const NUMPY: &[&str] = &["npy", "npz", "npz-compressed", "safetensors"];
pub const TFRECORD: &[&str] = &["tfrecord"];

/// A file of each format with each dtype that it takes: dense, in Fortran order, and ragged.
pub fn seeds(family: &[&str]) -> Vec<Vec<u8>> {
    let (formats, mut seeds) = (Registry::default(), Vec::new());
    for ((choice, name), dtype) in
        (0..).zip(family).flat_map(|format| DType::ALL.map(|dtype| (format, dtype)))
    {
        let (format, array) = (formats.find(name).unwrap(), small_array(dtype, &[3, 2], 0).unwrap());
        let ragged = Ragged::new(array.clone(), vec![0, 1, 1, 3]).unwrap();
        for array in [AnyArray::from(array.transpose()), array.into(), ragged.into()] {
            let other = format.abilities().many.then(|| Entry::new("y", NDArray::from([0.5f32, 1.0, 2.0])));
            let file = write(format, [Entry::new("x", array)].into_iter().chain(other).collect());
            seeds.extend(file.map(|file| [vec![choice], file].concat()));
        }
    }
    seeds
}

fn write(format: &dyn Format, contents: Contents) -> pourback_io::Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    format.write(contents, &mut file, &Serial).map(|_| file.into_inner())
}

fn read(format: &dyn Format, file: &[u8]) -> pourback_io::Result<(Contents, Vec<AnyArray>)> {
    let mut contents = format.read(&file.to_vec().into(), &Serial)?;
    contents.join_pairs(&Serial)?;
    let arrays = contents.entries.iter().map(|entry| entry.load(&Serial)).collect::<Result<_, _>>()?;
    Ok((contents, arrays))
}

/// What was read from a file is refused by its format's writer, or else read again from what that writes.
pub fn file(family: &[&str], input: &[u8]) -> Outcome {
    let (([choice], file), formats) = (settings(input)?, Registry::default());
    let format = formats.find(choose(choice, family)).unwrap();
    let (contents, arrays) = read(format, file)?;
    let mut again = Cursor::new(Vec::new());
    let notes = format.write(contents, &mut again, &Serial)?;
    let (_, back) = read(format, again.get_ref()).unwrap();
    // A format may sort its arrays. TFRecord cannot tell a ragged array whose rows are all as long from a matrix.
    let is_same = |own: &AnyArray, other: &AnyArray| match (own, other) {
        (AnyArray::Ragged(own), AnyArray::Dense(other)) if family == TFRECORD => {
            *own.values() == other.clone().flatten().unwrap()
        }
        _ => own == other,
    };
    let is_back = |own| back.iter().any(|other| is_same(own, other));
    assert!(!notes.is_empty() || arrays.iter().all(is_back), "{arrays:?} became {back:?}");
    Ok(())
}

/// As [`file`], with the checksums of each record made good.
pub fn tfrecord(input: &[u8]) -> Outcome {
    let masked =
        |bytes: &[u8]| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    let mut input = input.to_vec();
    let mut rest = input.get_mut(1..).unwrap_or_default();
    while let (Some(length), Some(check)) = (rest.split_off_mut(..8), rest.split_off_mut(..4)) {
        check.copy_from_slice(&masked(length));
        let Some(record) = rest.split_off_mut(..u64::from_le_bytes(length.try_into()?) as usize) else {
            break;
        };
        let Some(check) = rest.split_off_mut(..4) else { break };
        check.copy_from_slice(&masked(record));
    }
    file(TFRECORD, &input)
}

pub fn quicklz_seeds() -> Vec<Vec<u8>> {
    tables::hard_tables().filter_map(|table| compress(&table)).collect()
}

/// Any bytes come back from being compressed, and as a chunk they decompress or are refused.
pub fn quicklz(input: &[u8]) -> Outcome {
    if let Some(chunk) = compress(input) {
        assert_eq!(decompress(&chunk).unwrap(), input);
    }
    let bytes = decompress(input).map_err(|damage| damage.cause)?;
    assert!(compress(&bytes).is_none_or(|chunk| decompress(&chunk).unwrap() == bytes));
    Ok(())
}
