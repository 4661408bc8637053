//! `checks/test_flatbuffers.py` holds the tables to the official FlatBuffers library.

use pourback_core::{Auto, DType, NDArray};
use pourback_io::nd4j::{IntPair, LongPair, Nd4j, variables};
use pourback_io::{ByteOrder, Entry};

use crate::formats::{read, write};

fn record(
    mode: &str,
    count: &[u8],
    name: &str,
    items: impl IntoIterator<Item = i64>,
    width: usize,
) -> Vec<u8> {
    let word = |word: &str| [&[0, word.len() as u8], word.as_bytes()].concat();
    let items = items.into_iter().flat_map(|item| item.to_be_bytes()[8 - width..].to_vec()).collect();
    [word(mode), count.into(), word(name), items].concat()
}

fn mixed(name: &str, items: &[i64], width: usize) -> Vec<u8> {
    record("MIXED_DATA_TYPES", &(items.len() as u64).to_be_bytes(), name, items.to_vec(), width)
}

fn stream(records: &[Vec<u8>]) -> Result<NDArray, String> {
    let arrays = read(&Nd4j::Stream, &records.concat().into()).map_err(|error| error.to_string())?;
    Ok(arrays[0].values().clone())
}

#[test]
fn a_stream_is_two_big_endian_records() {
    let (file, _) = write(&Nd4j::Stream, &[Entry::new("", NDArray::from([[1i16, -2]]))], &Auto).unwrap();
    assert_eq!(
        file,
        [mixed("LONG", &[2, 1, 2, 2, 1, 0x1_0000, 1, 99], 8), mixed("SHORT", &[1, -2], 2)].concat()
    );
}

#[test]
fn strides_and_not_the_letter_decide() {
    let shape = record("JAVACPP", &[0, 0, 0, 10], "INT", [3, 2, 2, 2, 1, 4, 2, 0, -1, 99], 4);
    let values = stream(&[shape, record("JAVACPP", &[0, 0, 0, 8], "INT", 0..8, 4)]).unwrap();
    assert_eq!(*values.values::<i32>().unwrap(), [0, 2, 4, 6, 1, 3, 5, 7]);
}

#[test]
fn scalars_and_empty_arrays_in_each_of_their_forms() {
    assert_eq!(
        stream(&[mixed("LONG", &[0, 0, 1, 0, 1, 99], 8), mixed("BOOL", &[7], 1)]),
        Ok(NDArray::scalar(true))
    );
    assert_eq!(stream(&[mixed("LONG", &[0, 0x2_0008, 1, 99], 8)]), Ok(NDArray::shapeless(DType::I32)));
    let compressed = stream(&[mixed("LONG", &[0, 0, 1, 99], 8), mixed("COMPRESSED", &[], 1)]);
    assert_eq!(compressed.unwrap_err(), "byte 92: the type \"COMPRESSED\" is not supported in a stream");
    assert_eq!(stream(&[b"SDNB".repeat(8)]).unwrap_err(), "byte 0: ND4J's SDNB container is not supported");
}

#[test]
fn counted_strings_are_read() {
    // A buffer of the same length is put in place of the one that was written.
    let entries = [Entry::new("", NDArray::from_strs(["12345678é", ""]).unwrap())];
    let (mut file, _) = write(&Nd4j::FlatBuffer(ByteOrder::Big), &entries, &Auto).unwrap();
    file.truncate(file.len() - 34);
    file.extend([2u64, 0, 0, 2].into_iter().flat_map(u64::to_be_bytes).chain("é".bytes()));
    assert_eq!(stream(&[file]), Ok(NDArray::from_strs(["", "é"]).unwrap()));
}

#[test]
fn pairs_and_the_ids_of_variables() {
    assert_eq!(IntPair::read(&IntPair(-1, i32::MAX).to_bytes().into()).unwrap(), IntPair(-1, i32::MAX));
    assert_eq!(LongPair::read(&LongPair(i64::MIN, 0).to_bytes().into()).unwrap(), LongPair(i64::MIN, 0));

    let entries = ["a/b:0", "c"].map(|name| Entry::new(name, NDArray::scalar(1u64)));
    let listed = variables(&write(&Nd4j::SameDiff, &entries, &Auto).unwrap().0.into()).unwrap();
    assert!(
        listed.iter().map(|each| (&*each.name, each.id)).eq([("a/b:0", IntPair(1, 0)), ("c", IntPair(2, 0))])
    );
}
