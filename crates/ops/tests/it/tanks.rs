use pourback_core::{DType, NAT, NDArray, Number, TimeUnit};
use pourback_ops::tanks::*;
use pourback_ops::{AnyTank, Error, Poured, Value};

use crate::{alone, residual_len, round_trip, strs, texts};

fn array<T: Number>(values: &[T], shape: &[usize]) -> NDArray {
    NDArray::from_vec(values.to_vec()).reshape(shape).unwrap()
}

fn run(tank: impl Into<AnyTank>, inputs: &[NDArray]) -> Poured {
    round_trip(&alone(tank, inputs).unwrap(), inputs)
}

fn numeric_dtypes() -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(|dtype| dtype.is_integer() || dtype.is_float())
}

/// Extremes of every width: signed zeros, subnormals, infinities, NaNs with payloads, the ends of integers.
fn awkward(dtype: DType, shape: &[usize]) -> NDArray {
    let top = 1i64 << (8 * dtype.width() - 1);
    let infinity = if dtype.is_float() {
        NDArray::scalar(f64::INFINITY).cast(dtype).unwrap().to_words().unwrap().values().unwrap()[0]
    } else {
        9
    };
    let words = [
        3,
        top,
        1,
        -1,
        top.wrapping_sub(1),
        infinity,
        infinity + 5,
        infinity - 1,
        0,
        infinity / 2,
        top | infinity,
    ];
    let words = words.into_iter().cycle().take(shape.iter().product()).collect();
    NDArray::from_words(&NDArray::from_vec(words), dtype).unwrap().reshape(shape).unwrap()
}

#[test]
fn add_broadcasts_and_promotes() {
    let poured =
        run(Arithmetic::Add, &[array(&[7i64, -7, 0, 12, 5, -9], &[2, 3]), array(&[2i64, 2, -4], &[3])]);
    assert_eq!(poured.taps, [array(&[9i64, -5, -4, 14, 7, -13], &[2, 3]).into()]);
    assert_eq!(residual_len(&poured), 3, "only the smaller operand is stored");

    let poured = run(Arithmetic::Add, &[NDArray::scalar(3i64), array(&[0.5, -2.25], &[2])]);
    assert_eq!(poured.taps, [array(&[3.5, 0.75], &[2]).into()]);
    assert_eq!(residual_len(&poured), 1);
}

#[test]
fn integer_division_floors_and_refuses_zero() {
    let poured = run(Arithmetic::Div, &[array(&[-7i32, 7, i32::MIN], &[3]), array(&[2i32, -2, -1], &[3])]);
    assert_eq!(poured.taps, [array(&[-4i32, -4, i32::MIN], &[3]).into()]);
    let inputs = [NDArray::scalar(1u8), NDArray::scalar(0u8)];
    let error = alone(Arithmetic::Div, &inputs).unwrap().pour(inputs.map(Value::from).into()).unwrap_err();
    assert!(matches!(error, Error::AtNode { cause, .. } if *cause == Error::DivisionByZero));
}

#[test]
fn arithmetic_is_exact_on_every_pair_of_types_and_shapes() {
    let shapes: [(&[usize], &[usize]); 6] = [
        (&[11, 11], &[11, 1]),
        (&[], &[11]),
        (&[11, 1], &[11]),
        (&[0, 3], &[3]),
        (&[4, 1], &[0]),
        (&[], &[]),
    ];
    for (a_dtype, b_dtype) in numeric_dtypes().flat_map(|a| numeric_dtypes().map(move |b| (a, b))) {
        for (a_shape, b_shape) in shapes {
            let inputs = [awkward(a_dtype, a_shape), awkward(b_dtype, b_shape)];
            let divides_floats = a_dtype.promote(b_dtype).unwrap().is_float().then_some(Arithmetic::Div);
            for operation in
                [Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul].into_iter().chain(divides_floats)
            {
                run(operation, &inputs);
            }
        }
        run(Cast::to(b_dtype), &[awkward(a_dtype, &[3, 4]).transpose()]);
    }
}

#[test]
fn element_wise_tanks_are_exact_on_awkward_values() {
    for dtype in numeric_dtypes().filter(|dtype| dtype.is_float()) {
        run(Clip { min: -1.0, max: 2.0 }, &[awkward(dtype, &[11])]);
        let finite =
            run(MakeFinite, &[awkward(dtype, &[11])]).taps[0].array().unwrap().cast(DType::F64).unwrap();
        assert!(finite.values::<f64>().unwrap().iter().all(|value| value.is_finite()));
    }
    run(DecimalToFloat::with_decimals(2), &[awkward(DType::I64, &[11]), awkward(DType::I16, &[11])]);
    let unit = TimeUnit::Nanosecond;
    run(DatetimeToNum { unit, zero: i64::MAX, step: 7 }, &[awkward(DType::DateTime(unit), &[11])]);
}

#[test]
fn datetimes_become_seconds() {
    let (unit, zero) = (TimeUnit::Millisecond, 1_000);
    let poured =
        run(DatetimeToNum { unit, zero, step: 500 }, &[NDArray::from_ticks(vec![2_500, 0, NAT], unit)]);
    assert_eq!(poured.taps, [array(&[1.5, -1.0, f64::NAN], &[3]).into()]);
    assert_eq!(residual_len(&poured), 0);
}

#[test]
fn isnan_alone_stores_its_input() {
    let poured = run(IsNan, &[array(&[f64::NAN, f64::INFINITY, 0.0], &[3])]);
    assert_eq!(poured.taps, [array(&[true, false, false], &[3]).into()]);
    assert_eq!(residual_len(&poured), 3);
    assert_eq!(run(IsNan, &[NDArray::scalar(3i64)]).taps, [NDArray::scalar(false).into()]);
}

#[test]
fn split_keeps_nothing() {
    let matrix = array(&[3i64, -1, 4, 1, 5, -9], &[2, 3]);
    let poured = run(Split { cuts: Cuts::At(vec![2, 3]), axis: -1 }, std::slice::from_ref(&matrix));
    let pieces = [array(&[3i64, -1, 1, 5], &[2, 2]), array(&[4i64, -9], &[2, 1]), array::<i64>(&[], &[2, 0])];
    assert_eq!(poured.taps, [Value::List(pieces.map(Value::from).into())]);
    assert_eq!(residual_len(&poured), 0);

    let poured = run(Split { cuts: Cuts::Equal(2), axis: 0 }, &[strs(&["a", "b", "c", "d"])]);
    assert_eq!(poured.taps, [Value::List(vec![strs(&["a", "b"]).into(), strs(&["c", "d"]).into()])]);
    assert!(alone(Split { cuts: Cuts::Equal(2), axis: 1 }, &[matrix]).is_err());
}

#[test]
fn remove_keeps_what_the_mask_marks() {
    let matrix = array(&[3i64, -1, 4, 1, 5, -9], &[2, 3]);
    let poured = run(Remove, &[matrix.clone(), array(&[false, true], &[2])]);
    assert_eq!(poured.taps, [array(&[1i64, 5, -9], &[1, 3]).into()]);
    let poured = run(Remove, &[matrix, array(&[true, false, true, true, true, false], &[2, 3])]);
    assert_eq!(poured.taps, [array(&[3i64, 4, 1, 5], &[4]).into()]);
    assert_eq!(texts(&run(Remove, &[strs(&["é", "b"]), array(&[false, false], &[2])]).taps[0]), [""; 0]);
}

#[test]
fn cat_to_index_keeps_only_what_it_cannot_name() {
    let poured =
        run(CatToIndex::new(strs(&["elm", "oak", "ash"])), &[strs(&["oak", "elm", "yew", "oak", ""])]);
    assert_eq!(poured.taps, [array(&[1i64, 0, -1, 1, -1], &[5]).into()]);
    assert_eq!(poured.residual.concat(), [strs(&["yew", ""])]);

    let cats = array(&[1.5, -f64::NAN, -0.0, 4.0], &[2, 2]);
    let poured = run(CatToIndex::new(array(&[0.0, f64::NAN, 1.5], &[3])), &[cats]);
    assert_eq!(poured.taps, [array(&[2i64, 1, 0, -1], &[2, 2]).into()]);
    run(CatToIndex::new(array::<i32>(&[], &[0])), &[array(&[5i32], &[1])]);
}

#[test]
fn cat_to_index_tells_apart_strings_that_share_a_start() {
    let names: Vec<String> =
        (0..3_000).map(|n| format!("{}{}", "a".repeat(n % 30), "\0".repeat(n / 30))).collect();
    let poured = run(CatToIndex::new(strs(&names)), &[strs(&names)]);
    assert_eq!(poured.taps, [NDArray::from_vec((0..3_000i64).collect()).into()]);
}
