use pourback_core::{AnyArray, Error, NDArray, Ragged};

fn pairs() -> Ragged {
    Ragged::new(NDArray::from([[1, 2], [3, 4], [5, 6]]), vec![0, 0, 2, 3]).unwrap()
}

#[test]
fn row_splits_are_checked_in_full() {
    for (splits, fault) in [
        (vec![], "there are none"),
        (vec![1, 9, 2, 4], "the first is 1"),
        (vec![0, 3], "the last is 3"),
        (vec![0, 9, 2, 4], "row 1 ends before it starts"),
    ] {
        let error = Ragged::new(NDArray::from([0; 4]), splits).unwrap_err();
        assert_eq!(error, Error::RowSplits { elements: 4, fault: fault.into() });
    }
}

#[test]
fn rows_are_sliced_taken_and_joined() {
    let ragged = pairs();
    assert_eq!(ragged.slice_rows(2..3).unwrap(), Ragged::new(NDArray::from([[5, 6]]), vec![0, 1]).unwrap());
    assert_eq!(ragged.slice_rows(3..3).unwrap().row_splits(), [0]);
    let rows = [2, 0, 1, 2].map(|row| ragged.row(row).unwrap());
    assert_eq!(ragged.take_rows(&[2, 0, 1, 2]).unwrap(), Ragged::from_rows(&rows).unwrap());
    assert!(
        ragged.slice_rows(2..4).is_err()
            && ragged.take_rows(&[3]).is_err()
            && ragged.row(usize::MAX).is_err()
    );

    let mut joined = ragged.slice_rows(0..2).unwrap();
    joined.append(&ragged.slice_rows(2..3).unwrap()).unwrap();
    assert_eq!(joined, ragged);
}

#[test]
fn set_checks_every_index() {
    let mut ragged = pairs();
    ragged.set(&[2, 0, 1], 9).unwrap();
    assert_eq!(ragged.values(), &NDArray::from([[1, 2], [3, 4], [5, 9]]));
    for index in [&[0, 0, 0][..], &[1, 2, 0], &[1, 0, 2], &[3, 0, 0], &[1, 0], &[1]] {
        assert!(ragged.set(index, 0).is_err(), "{index:?}");
    }
}

#[test]
fn a_refused_append_changes_nothing() {
    let mut array = AnyArray::from(pairs());
    let others = [NDArray::from([[1.0, 2.0]]), NDArray::from([[1, 2, 3]]), NDArray::from([1])];
    for other in others.map(|values| Ragged::new(values, vec![0, 1]).unwrap()) {
        assert!(array.append(&other.into()).is_err());
    }
    assert_eq!(array.append(&NDArray::from([[1, 2]]).into()), Err(Error::DenseAndRagged));
    assert_eq!(array, pairs().into());
}

#[test]
fn appending_seldom_moves_the_values() {
    let (mut numbers, mut words) = (NDArray::from([[0, 0]]), NDArray::from_strs(["0"]).unwrap());
    let (before, mut places) = (numbers.clone(), std::collections::HashSet::new());
    for row in 1..10_000 {
        numbers.append(&[[row, -row]].into()).unwrap();
        words.append(&NDArray::from_strs([row.to_string()]).unwrap()).unwrap();
        places.insert(numbers.values::<i32>().unwrap().as_ptr().addr());
        places.insert(words.strings().unwrap().text().as_ptr().addr());
    }
    assert!(places.len() < 50, "{} moves", places.len());
    assert_eq!((numbers.get(&[9_999, 1]), before.shape()), (Ok(-9_999), &[1, 2][..]));
    assert_eq!(words, NDArray::from_strs((0..10_000).map(|row| row.to_string())).unwrap());
}
