use pourback_core::{DType, Error, NDArray, SharedText, Span, TimeUnit, broadcast_shapes};

fn counting(shape: &[usize]) -> NDArray {
    NDArray::from_vec((0..shape.iter().product::<usize>() as i32).collect()).reshape(shape).unwrap()
}

fn ints(array: &NDArray) -> Vec<i32> {
    array.values().unwrap().into()
}

#[test]
fn equality_is_of_bits() {
    assert_ne!(NDArray::scalar(0.0), NDArray::scalar(-0.0));
    assert_eq!(NDArray::scalar(f32::NAN), NDArray::scalar(f32::NAN));
    assert_ne!(NDArray::scalar(f32::NAN), NDArray::scalar(-f32::NAN));
    assert_ne!(NDArray::from_vec(vec![1i64]), NDArray::from_ticks(vec![1], TimeUnit::Second));
    assert_ne!(counting(&[2, 3]), counting(&[3, 2]));
}

#[test]
fn views_read_in_row_major_order() {
    let matrix = counting(&[2, 3]);
    assert_eq!(ints(&matrix.transpose()), [0, 3, 1, 4, 2, 5]);
    assert_eq!(ints(&matrix.transpose().reshape(&[6]).unwrap()), [0, 3, 1, 4, 2, 5]);
    assert_eq!(ints(&matrix.slice_axis(1, 1..3).unwrap()), [1, 2, 4, 5]);
    assert_eq!(ints(&matrix.take_rows(&[1, 1, 0]).unwrap()), [3, 4, 5, 3, 4, 5, 0, 1, 2]);
    assert_eq!(ints(&counting(&[2, 1]).broadcast_to(&[2, 3]).unwrap()), [0, 0, 0, 1, 1, 1]);
}

#[test]
fn writing_to_a_clone_leaves_the_original() {
    let original = counting(&[2, 2]);
    let mut changed = original.transpose();
    changed.values_mut::<i32>().unwrap()[1] = 9;
    assert_eq!((ints(&original), ints(&changed)), (vec![0, 1, 2, 3], vec![0, 9, 1, 3]));
}

#[test]
fn concatenation_undoes_slicing_on_every_axis() {
    let words = NDArray::from_strs((0..24).map(|n| format!("é{n}"))).unwrap().reshape(&[2, 3, 4]).unwrap();
    for array in [counting(&[2, 3, 4]), words] {
        for (axis, &extent) in array.shape().iter().enumerate() {
            let parts = [0..1, 1..1, 1..extent].map(|range| array.slice_axis(axis, range).unwrap());
            assert_eq!(NDArray::concatenate(&parts, axis as isize).unwrap(), array);
        }
    }
}

#[test]
fn columns_stack_and_unstack() {
    for (rows, width) in [(0, 3), (1, 1), (300, 8), (131, 19)] {
        let numbers = counting(&[rows, width]);
        let sparse = NDArray::from_vec(ints(&numbers).iter().map(|n| n % 57 == 1).collect());
        for matrix in [numbers, sparse.reshape(&[rows, width]).unwrap()] {
            let columns = matrix.to_columns().unwrap();
            let last = matrix.slice_axis(1, width - 1..width).unwrap().reshape(&[rows]).unwrap();
            assert_eq!(columns[width - 1], last);
            assert_eq!(NDArray::from_columns(&columns).unwrap(), matrix);
        }
    }
}

#[test]
fn misuse_is_an_error() {
    let matrix = counting(&[2, 3]);
    assert_eq!(matrix.clone().reshape(&[4]), Err(Error::WrongLength { len: 6, shape: vec![4] }));
    assert_eq!(counting(&[1]).reshape(&[1; 33]), Err(Error::Rank(33)));
    assert_eq!(matrix.take_rows(&[2]), Err(Error::Index { index: 2, len: 2 }));
    assert_eq!(matrix.slice_axis(2, 0..1), Err(Error::Axis { axis: 2, rank: 2 }));
    assert_eq!(broadcast_shapes(&[3], &[4, 2]), Err(Error::Broadcast(vec![3], vec![4, 2])));
    assert!(matrix.values::<f32>().is_err() && matrix.strings().is_err() && matrix.cast(DType::Str).is_err());
    for range in [0..1, 0..3, std::ops::Range { start: 2, end: 0 }] {
        let text = SharedText::new("é".into()).unwrap();
        assert_eq!(NDArray::from_spans(text, vec![Span::new(range)]), Err(Error::BadSpan));
    }
}

#[cfg(feature = "serde")]
#[test]
fn json_keeps_every_bit() {
    let words =
        NDArray::from_vec(vec![0, 1, -1, i64::MIN, i64::MAX, 0x7ff0 << 48 | 5, 0x7f80_0001, 0x7c01, 0x3555]);
    for dtype in DType::ALL {
        let array = match dtype {
            DType::Str => NDArray::from_strs(["", "0x1", "\"\n"]).unwrap(),
            _ => NDArray::from_words(&words, dtype).unwrap().reshape(&[3, 3]).unwrap(),
        };
        assert_eq!(serde_json::from_str::<NDArray>(&serde_json::to_string(&array).unwrap()).unwrap(), array);
    }
    for (dtype, beyond) in
        [("u8", "256"), ("u64", "-1"), ("i64", "18446744073709551615"), ("f32", r#""0x100000000""#)]
    {
        let json = format!(r#"{{"dtype": "{dtype}", "shape": [1], "data": [{beyond}]}}"#);
        assert!(serde_json::from_str::<NDArray>(&json).is_err(), "{json}");
    }
}

#[test]
fn vectors_and_matrices_are_written_side_by_side() -> pourback_core::Result<()> {
    for rows in [0, 1, 1_000] {
        let mut parts = counting(&[rows, 11]).to_columns()?;
        parts.insert(2, counting(&[rows, 3]));
        parts.insert(0, counting(&[rows, 0]));
        let mut matrix = pourback_core::memory::Fresh::<i32>::new(rows * 14)?;
        matrix.slots().side_by_side(&parts)?;
        let matrices =
            parts.iter().map(|part| part.clone().reshape(&[rows, *part.shape().get(1).unwrap_or(&1)]));
        assert_eq!(
            matrix.finish(),
            ints(&NDArray::concatenate(&matrices.collect::<Result<Vec<_>, _>>()?, 1)?)
        );
    }
    Ok(())
}
