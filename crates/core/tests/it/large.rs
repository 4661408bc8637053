//! Arrays large enough for tiles and for several tasks, against one element at a time.

use pourback_core::{Backend, DType, NDArray, Order, OutOfRange, ndindex, s};

use crate::{Backwards, counting};

fn assert_each(array: &NDArray, expected: impl Fn(&[usize]) -> i64) {
    let (values, indices) = (array.values::<i64>().unwrap(), ndindex(array.shape()).unwrap());
    assert!(values.iter().copied().eq(indices.map(|index| expected(&index))), "{:?}", array.shape());
}

#[test]
fn copies_of_views() {
    let cube = counting(&[37, 131, 67]);
    let permuted =
        [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].map(|axes| cube.permute_axes(&axes));
    let sliced = [s![..;-1, .., ..;2], s![.., 1.., ..;-1], s![.., .., ..;-2], s![..;-1, 3.., 1..-1]]
        .map(|s| cube.slice(s));
    let narrow = [[3, 70_001], [70_001, 3], [17, 9_001]].map(|shape| Ok(counting(&shape).transpose()));
    let repeated = [counting(&[131, 1]).broadcast_to(&[9, 131, 200])];
    for view in permuted.into_iter().chain(sliced).chain(narrow).chain(repeated).map(Result::unwrap) {
        for order in [Order::C, Order::F] {
            let copy = view.copy_on(order, &Backwards).unwrap();
            assert_eq!(copy.order(), Some(order));
            assert!(ndindex(view.shape()).unwrap().all(|at| copy.get::<i64>(&at) == view.get(&at)));
        }
    }
}

#[test]
fn tiles_of_every_width() {
    let matrix = counting(&[301, 77]);
    for dtype in [DType::Bool, DType::U8, DType::I16, DType::F32] {
        let narrow = matrix.cast(dtype).unwrap().transpose().copy(Order::C).unwrap();
        assert_eq!(narrow, matrix.transpose().copy(Order::C).unwrap().cast(dtype).unwrap());
    }
}

#[test]
fn takes_along_each_axis() {
    let cube = counting(&[41, 53, 59]);
    let places: Vec<i64> = (0..151).map(|place| place * 29 % 41).collect();
    for axis in 0..3 {
        let taken = cube.take_on(&places[..].into(), Some(axis as isize), OutOfRange::Raise, &Backwards);
        assert_each(&taken.unwrap(), |index| {
            let mut index = index.to_vec();
            index[axis] = places[index[axis]] as usize;
            cube.get(&index).unwrap()
        });
    }
}

#[test]
fn takes_rows_of_every_short_length() {
    for (rows, len) in (2..70).map(|len| (3, len)).chain([(9_000, 17), (5_000, 40)]) {
        let (matrix, places) = (counting(&[rows, len]), Vec::from_iter((0..100).map(|at| at * 7_919 % rows)));
        assert_each(&matrix.take_rows(&places).unwrap(), |at| (places[at[0]] * len + at[1]) as i64);
    }
}

#[test]
fn joins_and_casts() {
    let cube = counting(&[41, 103, 59]);
    for axis in 0..3 {
        let parts =
            [0..7, 7..7, 7..40, 40..cube.shape()[axis]].map(|range| cube.slice_axis(axis, range).unwrap());
        assert_eq!(NDArray::concatenate_on(&parts, axis as isize, &Backwards).unwrap(), cube);
    }
    assert_each(&cube.cast_on(DType::F64, &Backwards).unwrap().cast(DType::I64).unwrap(), |at| {
        cube.get(at).unwrap()
    });
    assert_each(&NDArray::linspace(0.0, 300_000.0, 300_001, DType::I64).unwrap(), |at| at[0] as i64);
}

#[test]
#[should_panic = "left part of the work undone"]
fn a_backend_that_skips_tasks_exposes_no_memory() {
    struct Lazy;
    impl Backend for Lazy {
        fn workers(&self) -> usize {
            2
        }
        fn run(&self, _: usize, task: &(dyn Fn(usize) + Sync)) {
            task(0);
        }
    }
    let _ = counting(&[1 << 19]).copy_on(Order::C, &Lazy);
}
