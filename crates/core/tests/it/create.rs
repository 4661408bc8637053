use std::assert_matches;
use std::sync::Arc;

use pourback_core::{CowArray, DType, Encoding, Error, NDArray, Order, force_array, s};

#[test]
fn the_three_arrays_without_rows_differ() {
    let shapeless = NDArray::shapeless(DType::I32);
    let scalar = NDArray::zeros(DType::I32, &[], Order::C).unwrap();
    let zero_length = NDArray::from_vec(Vec::<i32>::new());
    let facts = |array: &NDArray| (array.rank(), array.len(), array.is_shapeless());
    assert_eq!([&shapeless, &scalar, &zero_length].map(facts), [(0, 0, true), (0, 1, false), (1, 0, false)]);
    assert!(shapeless != scalar && shapeless != zero_length && shapeless.get::<i32>(&[]).is_err());

    assert_eq!(shapeless.cast(DType::F16).unwrap(), NDArray::shapeless(DType::F16));
    assert_eq!(shapeless.copy(Order::F).unwrap().transpose(), shapeless);
    assert_eq!(shapeless.clone().flatten().unwrap(), zero_length);
    assert!(shapeless.broadcast_to(&[2]).is_err() && shapeless.take(0, None).is_err());
    assert!(shapeless.reshape(&[]).is_err());
}

#[test]
fn zeros_of_every_dtype_take_an_order() {
    for dtype in DType::ALL {
        let zeros = NDArray::zeros(dtype, &[2, 3], Order::F).unwrap();
        assert_eq!((zeros.dtype(), zeros.strides(), zeros.order()), (dtype, &[1, 2][..], Some(Order::F)));
        match zeros.strings() {
            Ok(strings) => assert!(strings.iter().eq([""; 6])),
            Err(_) => assert_eq!(zeros.to_bytes().unwrap(), vec![0; 6 * dtype.width()]),
        }
    }
}

#[test]
fn full_repeats_one_element_and_never_broadcasts() {
    let word = force_array("ha", None).unwrap();
    assert_eq!(NDArray::full(word, &[2], Order::C).unwrap(), NDArray::from_strs(["ha", "ha"]).unwrap());
    assert_eq!(NDArray::full([[7]], &[2], Order::C).unwrap(), NDArray::from([7, 7]));
    assert_eq!(
        NDArray::full([1, 2], &[2, 2], Order::C),
        Err(Error::WrongLength { len: 2, shape: vec![2, 2] })
    );
}

#[test]
fn borrowed_and_foreign_values_are_not_copied_until_written() {
    let values: Arc<[f32]> = [1.0, 2.0, 3.0, 4.0].into();
    let borrowed = CowArray::from_slice(&values, &[2, 2], Order::C).unwrap();
    for mut array in [borrowed.clone(), NDArray::from_owner(values.clone()).reshape(&[2, 2]).unwrap()] {
        assert_eq!(
            force_array(&array, Some(DType::F32)).unwrap().values().unwrap().as_ptr(),
            values.as_ptr()
        );
        array.set(&[1, 0], 9f32).unwrap();
        assert_eq!(array, NDArray::from([[1f32, 2.0], [9.0, 4.0]]));
    }
    assert!(CowArray::from_slice(&values, &[2, 3], Order::C).is_err());
    let kept = borrowed.to_shared().unwrap();
    drop(borrowed);
    drop(values);
    assert_eq!(kept, NDArray::from([[1f32, 2.0], [3.0, 4.0]]));
}

#[test]
fn a_broadcast_costs_nothing_until_written() {
    let row = NDArray::from([1, 2]);
    let vast = row.broadcast_to(&[1 << 58, 2]).unwrap();
    assert_eq!((vast.strides(), vast.get::<i32>(&[1 << 57, 1])), (&[0, 1][..], Ok(2)));
    assert_eq!(vast.copy(Order::C), Err(Error::OutOfMemory(1 << 61)));
    assert_eq!(row.broadcast_to(&[0, 1 << 62, 2]), Err(Error::TooLarge(vec![0, 1 << 62, 2])));

    let mut two = row.broadcast_to(&[2, 2]).unwrap();
    two.set(&[0, 0], 5).unwrap();
    assert_eq!((two, row), (NDArray::from([[5, 2], [1, 2]]), NDArray::from([1, 2])));
}

#[test]
fn strided_views_stay_within_their_buffer() {
    let buffer = NDArray::from([9, 0, 1, 2, 3, 4]).slice(s![1..]).unwrap();
    let views = buffer.strided_views(&[2, 2], &[-1, 2], &[1, 2]).unwrap();
    assert_eq!(views, [NDArray::from([[1, 3], [0, 2]]), NDArray::from([[2, 4], [1, 3]])]);
    for (strides, offset) in [(&[-1, 2][..], 0), (&[-1, 2], 3), (&[1], 0), (&[isize::MAX, isize::MAX], 0)] {
        assert_matches!(buffer.strided_views(&[2, 2], strides, &[offset]), Err(Error::Strides { .. }));
    }
}

#[test]
fn strings_keep_nuls_in_every_encoding() {
    let texts = NDArray::from_strs(["a\0", "", "é𝄞"]).unwrap();
    let strings = texts.strings().unwrap();
    assert_eq!(strings.code_units::<u16>().last().unwrap(), [0xe9, 0xd834, 0xdd1e]);
    let back = [
        NDArray::from_code_units(strings.code_units::<u8>()).unwrap(),
        NDArray::from_code_units(strings.code_units::<u16>()).unwrap(),
        NDArray::from_code_units(strings.code_units::<u32>()).unwrap(),
    ];
    assert!(back.iter().all(|array| *array == texts));
    assert_eq!(
        back.map(|array| array.encoding().unwrap()),
        [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32]
    );

    assert_eq!(NDArray::from_code_units([*b"a", [0xff]]), Err(Error::BadText { index: 1, bits: 8 }));
    assert_eq!(NDArray::from_code_units([[0xd834u16]]), Err(Error::BadText { index: 0, bits: 16 }));
    assert_eq!(NDArray::from_code_units([[0x11_0000u32]]), Err(Error::BadText { index: 0, bits: 32 }));
    assert!(NDArray::scalar(1).with_encoding(Encoding::Utf16).is_err());
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_shares_memory_both_ways() {
    use ndarray::{ArrayD, array};

    let owned = array![[1, 2, 3], [4, 5, 6]].reversed_axes();
    let (address, mut flipped) = (owned.as_ptr(), owned.view());
    flipped.invert_axis(ndarray::Axis(0));
    let borrowed = CowArray::try_from(flipped).unwrap();
    assert_eq!(borrowed, NDArray::from([[3, 6], [2, 5], [1, 4]]));
    assert_eq!(borrowed.as_ndarray::<i32>().unwrap().as_ptr(), flipped.as_ptr());
    assert_eq!(CowArray::try_from(owned.slice(ndarray::s![..;2, 1])).unwrap(), NDArray::from([4, 6]));
    drop(borrowed);

    let mut ours = NDArray::try_from(owned).unwrap();
    ours.as_ndarray_mut().unwrap()[[0, 1]] = 9;
    let repeated = ours.slice(s![..;-2, 1..]).unwrap().broadcast_to(&[2, 2]).unwrap();
    assert_eq!(repeated.as_ndarray::<i32>().unwrap(), array![[6, 6], [9, 9]].into_dyn());
    drop(repeated);
    let back = ArrayD::<i32>::try_from(ours).unwrap();
    assert_eq!((back.as_ptr(), back), (address, array![[1, 9], [2, 5], [3, 6]].into_dyn()));

    let cut = array![[1, 2, 3], [4, 5, 6]].slice_move(ndarray::s![1.., ..;-2]);
    assert_eq!(NDArray::try_from(cut).unwrap(), NDArray::from([[6, 4]]));
    assert_eq!(NDArray::shapeless(DType::I32).as_ndarray::<i32>().unwrap().shape(), [0]);
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_shares_memory_both_ways() {
    use nalgebra::{DMatrix, DVector};

    let matrix = DMatrix::from_row_slice(2, 3, &[1, 2, 3, 4, 5, 6]);
    let (address, row_major) = (matrix.as_ptr(), NDArray::from([[1, 2, 3], [4, 5, 6]]));
    assert_eq!(CowArray::from(&matrix), row_major);
    assert_eq!(row_major.as_nalgebra::<i32>().unwrap(), matrix);
    assert_eq!(DMatrix::<i32>::try_from(row_major.clone()).unwrap(), matrix);
    assert_eq!(
        row_major.slice(s![1.., ..;2]).unwrap().as_nalgebra::<i32>().unwrap(),
        DMatrix::from_row_slice(1, 2, &[4, 6])
    );
    assert_eq!(row_major.slice(s![.., 3..]).unwrap().as_nalgebra::<i32>().unwrap().shape(), (2, 0));
    for view in [row_major.slice(s![..;-1]), NDArray::scalar(1).broadcast_to(&[2])] {
        assert_eq!(view.unwrap().as_nalgebra::<i32>().err(), Some(Error::NeedsCopy));
    }
    for shape in [[0, 0], [0, 2], [2, 0]] {
        assert!(
            NDArray::zeros(DType::I32, &shape, Order::C).unwrap().as_nalgebra::<i32>().unwrap().is_empty()
        );
    }

    let back = DMatrix::<i32>::try_from(NDArray::from(matrix)).unwrap();
    assert_eq!(back.as_ptr(), address);
    assert_eq!(NDArray::from(DVector::from_vec(vec![1, 2])), NDArray::from([1, 2]));
}
