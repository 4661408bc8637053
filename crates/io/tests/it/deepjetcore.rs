use std::io::Write;

use pourback_core::{AnyArray, Auto, DType, NDArray, Order, Ragged, Serial};
use pourback_io::deepjetcore::{Group, Input, SimpleArray, TrainData};
use pourback_io::{Error, Source};

/// Elements of two values each, counted from `first`.
pub fn ragged(first: i32, splits: &[i64]) -> SimpleArray {
    let values = NDArray::from_vec((first..).take(2 * splits[splits.len() - 1] as usize).collect());
    let ragged = Ragged::new(values.reshape(&[splits[splits.len() - 1] as usize, 2]).unwrap(), splits.into());
    named("hits", SimpleArray::new(ragged.unwrap()).unwrap())
}

pub fn dense(values: &[f32]) -> SimpleArray {
    SimpleArray::new(NDArray::from_vec(values.into())).unwrap()
}

fn named(name: &str, mut array: SimpleArray) -> SimpleArray {
    (array.name, array.feature_names) = (name.into(), vec!["x".into(), "η".into()]);
    array
}

pub fn data(features: SimpleArray, truth: SimpleArray) -> TrainData {
    let mut data = TrainData::default();
    assert_eq!([data.store(Group::Features, features), data.store(Group::Truth, truth)], [0, 0]);
    data
}

fn bytes_of(array: &SimpleArray) -> Vec<u8> {
    let mut file = Vec::new();
    array.write(&mut file, &Auto).unwrap();
    file
}

fn read(file: Vec<u8>) -> Result<SimpleArray, Error> {
    SimpleArray::read(&file.into(), &Auto)
}

fn count(count: u64) -> Vec<u8> {
    count.to_le_bytes().into()
}

/// A block of one chunk that is not compressed.
fn block(version: f32, content: &[u8]) -> Vec<u8> {
    let len = content.len() as u8;
    let chunk = [&[0x6c, len + 3, len], content].concat();
    [version.to_le_bytes().into(), vec![1], count(chunk.len() as u64), count(len.into()), chunk].concat()
}

fn old_file(size: u64, shape: &[i32], splits: u64, blocks: Vec<u8>) -> Vec<u8> {
    let (version, extents) = (2f32.to_le_bytes().repeat(2), bytemuck::cast_slice(shape).into());
    [version, count(size), count(shape.len() as u64), extents, count(splits), blocks].concat()
}

#[test]
fn a_file_is_laid_out_as_deepjetcore_lays_it_out() {
    let mut array = SimpleArray::new(NDArray::from([7])).unwrap();
    (array.name, array.feature_names) = ("ab".into(), vec!["c".into()]);
    let start = [
        2.1f32.to_le_bytes().repeat(2),
        vec![1, 0, 0, 0],
        count(2),
        b"ab".into(),
        count(1),
        count(1),
        b"c".into(),
    ];
    let rest = [count(1), count(1), vec![1, 0, 0, 0], count(0), block(2.1, &[7, 0, 0, 0])];
    assert_eq!(bytes_of(&array), [start.concat(), rest.concat()].concat());

    let empty = bytes_of(&dense(&[]));
    assert!(empty.ends_with(&[2.1f32.to_le_bytes().into(), vec![0], count(0)].concat()));
}

#[test]
fn version_2_0_and_the_empty_block_without_a_length_are_read() {
    let splits = |splits: &[i64]| block(2.0, bytemuck::cast_slice(splits));
    let file = old_file(1, &[2, -1], 3, [splits(&[0, 0, 1]), block(2.0, &1.5f32.to_le_bytes())].concat());
    assert_eq!(read(file).unwrap(), SimpleArray::from_pair([1.5f32].into(), &[0, 0, 1].into()).unwrap());

    let file =
        old_file(0, &[1, 0, 2], 2, [splits(&[0, 0]), 2f32.to_le_bytes().into(), vec![1], count(0)].concat());
    let array = read(file).unwrap();
    assert_eq!((array.is_ragged(), array.shape(), array.size()), (true, vec![1, 0, 2], 0));

    let wrong = old_file(1, &[3, -1], 4, [splits(&[0, 9, 0, 1]), block(2.0, &[0; 4])].concat());
    assert_eq!(
        read(wrong).unwrap_err().to_string(),
        "byte 40: row splits must rise from 0 to 1, but row 1 ends before it starts"
    );
}

#[test]
fn a_large_array_is_cut_into_chunks_that_keep_the_rules() {
    let values = NDArray::from_vec((0..700_001).map(|at| if at % 50 < 25 { at } else { 0 }).collect());
    let (array, mut serial) = (SimpleArray::new(values.clone()).unwrap(), Vec::new());
    array.write(&mut serial, &Serial).unwrap();
    assert_eq!(serial, bytes_of(&array));

    let (chunks, table) = (usize::from(serial[60]), &serial[61..]);
    let mut rest = &table[8 * chunks + 8..];
    let lengths = table.as_chunks().0[..chunks].iter().map(|&len| u64::from_le_bytes(len) as usize);
    let content: Vec<_> =
        lengths.flat_map(|len| crate::quicklz::check(rest.split_off(..len).unwrap()).unwrap()).collect();
    assert!(chunks > 1 && rest.is_empty() && content == *values.to_bytes().unwrap());
    assert_eq!(read(serial).unwrap(), array);
}

#[test]
fn scalars_blanks_and_empty_rows_come_back() {
    let no_rows = SimpleArray::new(NDArray::zeros(DType::I32, &[0, 3], Order::C).unwrap()).unwrap();
    let transposed = SimpleArray::new(NDArray::from([[1, 2], [3, 4]]).transpose()).unwrap();
    let scalar = SimpleArray::new(NDArray::scalar(1f32)).unwrap();
    for array in [SimpleArray::default(), scalar, no_rows, transposed, ragged(0, &[0]), ragged(0, &[0, 0, 0])]
    {
        assert_eq!(read(bytes_of(&array)).unwrap(), array);
    }
    assert!(SimpleArray::new(NDArray::scalar(1f64)).is_err());
    assert!(SimpleArray::new(NDArray::scalar(1).broadcast_to(&[1 << 31]).unwrap()).is_err());
}

#[test]
fn split_slice_and_shuffle_keep_labels_and_rebase_splits() {
    let whole = ragged(0, &[0, 2, 2, 5]);
    assert_eq!((whole.shape(), whole.size()), (vec![3, -5, 2], 10));
    let mut rest = whole.clone();
    assert_eq!(rest.split(0).unwrap(), ragged(0, &[0]));
    assert_eq!((rest.split(1).unwrap(), &rest), (ragged(0, &[0, 2]), &ragged(4, &[0, 0, 3])));
    assert!(rest.split(3).is_err());
    assert_eq!(rest.split(2).unwrap(), whole.slice(1..3).unwrap());
    assert!(
        rest.is_blank() && rest.name.is_empty() && rest.feature_names.is_empty() && rest.split(0).is_err()
    );

    assert_eq!(whole.shuffle(&[1, 2]).unwrap(), ragged(4, &[0, 0, 3]));
    let backwards = std::ops::Range { start: 2, end: 1 };
    assert!(
        whole.shuffle(&[3]).is_err()
            && whole.slice(0..4).is_err()
            && dense(&[1.0, 2.0]).slice(backwards).is_err()
    );
}

#[test]
fn append_keeps_the_receivers_labels() {
    let mut array = named("mine", SimpleArray::default());
    array.append(&ragged(0, &[0, 2])).unwrap();
    array.append(&ragged(4, &[0, 0, 3])).unwrap();
    assert_eq!(array, named("mine", ragged(0, &[0, 2, 2, 5])));
    assert!(array.append(&SimpleArray::default()).is_err() && array.append(&dense(&[1.0])).is_err());
}

#[test]
fn values_are_set_and_compared_as_numbers() {
    let mut array = dense(&[0.0, 1.0]);
    assert!(array == dense(&[-0.0, 1.0]) && array != named("a", array.clone()) && !array.has_nan_or_inf());
    array.set(&[1], f32::NAN).unwrap();
    assert!(array != array.clone() && array.has_nan_or_inf() && dense(&[f32::INFINITY]).has_nan_or_inf());
    assert!(
        array.set(&[2], 0f32).is_err()
            && array.set(&[0], 0).is_err()
            && !ragged(-1, &[0, 1]).has_nan_or_inf()
    );

    let mut hits = ragged(0, &[0, 1, 2]);
    hits.set(&[1, 0, 1], 9).unwrap();
    assert_eq!(hits.take().array().values(), &NDArray::from([[0, 1], [2, 9]]));
    assert!(hits.is_blank());
}

#[test]
fn padded_row_splits_never_lose_one() {
    let padded = |splits: &[i64]| ragged(0, splits).to_pair(true).ok().map(|(_, splits)| splits);
    assert_eq!(padded(&[0, 2, 6]), Some(vec![0, 2, 6, 0, 0, 3]));
    assert_eq!(padded(&[0, 2, 4]), Some(vec![0, 2, 4, 3]));
    assert_eq!(padded(&[0, 1]), Some(vec![0, 1, 2]));
    assert_eq!([padded(&[0, 1, 2, 3]), padded(&[0, 0, 0, 0, 2])], [None, None]);
    assert_eq!(dense(&[1.0]).to_pair(true).unwrap(), (NDArray::from([1f32]), vec![]));
    assert_eq!(ragged(0, &[0, 0]).to_pair(false).unwrap().0.shape(), [0, 2]);
}

#[test]
fn train_data_acts_on_every_array_or_on_none() {
    let whole = data(ragged(0, &[0, 2, 2, 5]), dense(&[1.0, 2.0, 3.0]));
    let mut rest = whole.clone();
    let first = rest.split(1).unwrap();
    assert_eq!((&first, rest.rows()), (&data(ragged(0, &[0, 2]), dense(&[1.0])), 2));

    let mut joined = TrainData::default();
    [&first, &TrainData::default(), &rest].into_iter().for_each(|part| joined.append(part).unwrap());
    assert_eq!(joined, whole);
    assert!(joined.append(&data(ragged(0, &[0, 1]), ragged(0, &[0, 1]))).is_err());
    rest.store(Group::Weights, dense(&[1.0]));
    assert!(joined.append(&rest).is_err() && rest.split(2).is_err());
    assert_eq!((&joined, rest.rows()), (&whole, 2));

    joined.truncate(2).unwrap();
    joined.skim(1).unwrap();
    assert_eq!(joined, whole.shuffle(&[1]).unwrap());
    assert_eq!(joined.group(Group::Truth)[0].array(), &AnyArray::from(NDArray::from([2f32])));
}

#[test]
fn exports_line_up_with_their_inputs_even_without_elements() {
    let mut data = data(ragged(0, &[0, 0]), dense(&[1.0]));
    data.store(Group::Features, dense(&[2.0]));
    let input = |name: &str, dtype, shape: &[usize]| Input { name: name.into(), dtype, shape: shape.into() };
    let inputs = [
        input("hits", DType::I32, &[2]),
        input("hits_rowsplits", DType::I64, &[1]),
        input("1", DType::F32, &[]),
    ];
    assert_eq!(data.inputs(Group::Features), inputs);
    assert_eq!(
        data.export(Group::Features, false).unwrap()[1..],
        [NDArray::from([[0i64], [0]]), NDArray::from([2f32])]
    );
}

#[test]
fn records_that_are_appended_to_a_file_are_read_as_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let add = |data: TrainData| {
        data.write(&mut std::fs::File::options().append(true).open(&file).unwrap(), &Auto).unwrap();
    };
    let source = || Source::open(&file).unwrap();
    add(TrainData::default());
    add(data(ragged(0, &[0, 2]), dense(&[1.0])));
    add(data(named("later", ragged(4, &[0, 0, 3])), dense(&[2.0, 3.0])));
    let whole = data(ragged(0, &[0, 2, 2, 5]), dense(&[1.0, 2.0, 3.0]));
    assert_eq!(TrainData::read(&source(), &Auto).unwrap(), whole);
    assert_eq!(
        TrainData::read_metadata(&source()).unwrap(),
        (3, Group::ALL.map(|group| whole.inputs(group)))
    );

    let len = source().len();
    add(data(dense(&[1.0]), dense(&[1.0])));
    assert!(
        matches!(TrainData::read(&source(), &Auto), Err(Error::Unreadable { offset, .. }) if offset == len)
    );
    file.as_file().set_len(len).unwrap();
    std::fs::File::options().append(true).open(&file).unwrap().write_all(b"x").unwrap();
    assert!(TrainData::read(&source(), &Auto).is_err());
}
