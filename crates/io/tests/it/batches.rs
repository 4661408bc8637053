use std::fs::File;

use pourback_core::Auto;
use pourback_io::Error;
use pourback_io::deepjetcore::{Batching, Generator, Group, TrainData};
use tempfile::TempDir;

use crate::deepjetcore::{data, dense, ragged};

fn splits(lengths: &[i64]) -> Vec<i64> {
    (0..=lengths.len()).map(|end| lengths[..end].iter().sum()).collect()
}

fn batching(size: usize) -> Batching {
    Batching { size, ..Batching::default() }
}

fn generator(files: &[TrainData], batching: Batching) -> (Result<Generator, Error>, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let write = |(at, data): (usize, &TrainData)| {
        let path = folder.path().join(format!("{at}.djctd"));
        data.write(&mut File::create(&path).unwrap(), &Auto).map(|()| path).unwrap()
    };
    (Generator::open(files.iter().enumerate().map(write), batching), folder)
}

/// The truth of each batch, which here numbers its rows.
fn rows(generator: &Generator) -> Vec<Vec<f32>> {
    let truth = |batch: TrainData| batch.export(Group::Truth, false).unwrap().remove(0).into_vec().unwrap();
    generator.batches(&Auto).map(Result::unwrap).map(truth).collect()
}

#[test]
fn rows_are_cut_where_deepjetcore_cuts_them() {
    let cut = |lengths: &[i64], batching: Batching| -> Vec<_> {
        batching
            .cut(&splits(lengths))
            .unwrap()
            .iter()
            .map(|cut| (cut.rows, cut.elements, cut.usable))
            .collect()
    };
    let (lenient, squared) =
        (Batching { skip_too_large: false, ..batching(5) }, Batching { squared: true, ..batching(10) });
    assert_eq!(
        cut(&[2, 3, 4, 1, 9, 2], batching(5)),
        [(2, 5, true), (2, 5, true), (1, 9, false), (1, 2, true)]
    );
    assert_eq!(cut(&[2, 3, 4, 1, 9, 2], lenient), [(2, 5, true), (2, 5, true), (1, 9, true), (1, 2, true)]);
    assert_eq!(
        cut(&[5, 0, 0, 7, 1], batching(5)),
        [(1, 5, true), (2, 0, false), (1, 7, false), (1, 1, true)]
    );
    assert_eq!(cut(&[0, 2, 0, 0], batching(5)), [(4, 2, true)]);
    assert_eq!(cut(&[2, 1, 4, 12, 3], squared), [(2, 3, true), (1, 4, true), (1, 12, false), (1, 3, true)]);
    assert!(
        batching(0).cut(&[0, 1]).is_err()
            && batching(5).cut(&[0]).is_err()
            && batching(5).cut(&[0, 2, 1]).is_err()
    );
}

#[test]
fn ragged_batches_span_files() {
    let files = [
        data(ragged(0, &splits(&[2, 3, 4])), dense(&[0.0, 1.0, 2.0])),
        data(ragged(0, &[0]), dense(&[])),
        data(ragged(18, &splits(&[1, 9, 2])), dense(&[3.0, 4.0, 5.0])),
    ];
    let (generator, _folder) = generator(&files, batching(5));
    let mut generator = generator.unwrap();
    assert_eq!((generator.rows(), generator.batches(&Auto).len()), (6, 3));
    assert_eq!(rows(&generator), [vec![0.0, 1.0], vec![2.0, 3.0], vec![5.0]]);
    assert_eq!(
        generator.batches(&Auto).nth(1).unwrap().unwrap(),
        data(ragged(10, &[0, 4, 5]), dense(&[2.0, 3.0]))
    );

    let mut orders = Vec::new();
    for seed in [1, 2, 3, 1] {
        generator.shuffle(seed).unwrap();
        assert!(generator.batches(&Auto).all(|batch| batch.unwrap().group(Group::Features)[0].size() <= 10));
        orders.push(rows(&generator).concat());
        let mut sorted = rows(&generator).concat();
        sorted.sort_by(f32::total_cmp);
        assert_eq!(sorted, [0.0, 1.0, 2.0, 3.0, 5.0]);
    }
    assert!(orders[0] == orders[3] && orders[0] != orders[1]);
}

#[test]
fn dense_batches_keep_a_short_last_one_and_follow_a_new_size() {
    let numbers = dense(&[0.0, 1.0, 2.0, 3.0, 4.0]);
    let mut generator = Generator::from_data(data(numbers.clone(), numbers), Batching::default()).unwrap();
    assert_eq!(rows(&generator), [vec![0.0, 1.0], vec![2.0, 3.0], vec![4.0]]);
    generator.set_batching(batching(4)).unwrap();
    assert_eq!(rows(&generator), [vec![0.0, 1.0, 2.0, 3.0], vec![4.0]]);
}

#[test]
fn every_file_is_checked() {
    let good = data(ragged(0, &[0, 1, 3]), ragged(0, &[0, 1, 3]));
    let (opened, _folder) =
        generator(&[good.clone(), data(ragged(0, &[0, 1, 3]), ragged(0, &[0, 2, 3]))], batching(5));
    assert!(
        opened.unwrap_err().to_string().contains("1.djctd: byte 0: the arrays do not all have the same rows")
    );

    let (opened, _folder) = generator(&[good.clone(), data(ragged(0, &[0, 1]), dense(&[1.0]))], batching(5));
    assert!(opened.unwrap_err().to_string().contains("1.djctd: byte 0: its arrays differ"));

    let (opened, folder) = generator(std::slice::from_ref(&good), batching(5));
    good.slice(0..1)
        .unwrap()
        .write(&mut File::create(folder.path().join("0.djctd")).unwrap(), &Auto)
        .unwrap();
    assert!(opened.unwrap().batches(&Auto).next().unwrap().unwrap_err().to_string().contains("has changed"));
}
