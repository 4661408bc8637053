//! Outputs that the test vectors do not cover, against values or plain loops.

use pourback_core::{DType, NAT, NDArray, TimeUnit};
use pourback_ops::conformance::awkward;
use pourback_ops::tanks::*;
use pourback_ops::{Result, Value};

use crate::{alone, array, assert_close, floats, normal, residual_len, run, strs, target};

fn numeric_dtypes() -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(|dtype| dtype.is_integer() || dtype.is_float())
}

#[test]
fn arithmetic_and_casts_are_exact_on_every_pair_of_types_and_shapes() -> Result<()> {
    let shapes: [(&[usize], &[usize]); 5] =
        [(&[13, 13], &[13, 1]), (&[], &[13]), (&[13, 1], &[13]), (&[0, 3], &[3]), (&[4, 1], &[0])];
    for (a_dtype, b_dtype) in numeric_dtypes().flat_map(|a| numeric_dtypes().map(move |b| (a, b))) {
        for (a_shape, b_shape) in shapes {
            let inputs = [awkward(a_dtype, a_shape)?, awkward(b_dtype, b_shape)?];
            let divides_floats = a_dtype.promote(b_dtype)?.is_float().then_some(Arithmetic::Div);
            for operation in
                [Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul].into_iter().chain(divides_floats)
            {
                run(operation, &inputs);
            }
        }
    }
    for (from, to) in DType::ALL.into_iter().flat_map(|from| DType::ALL.map(|to| (from, to))) {
        let a = awkward(from, &[13])?;
        if let (Ok(cast), false) = (a.cast(to), to == DType::Str) {
            assert_eq!(target(Cast::to(to), &[a]), cast);
        }
    }
    Ok(())
}

#[test]
fn integer_division_floors_in_every_type() -> Result<()> {
    for dtype in numeric_dtypes().filter(|dtype| dtype.is_integer()) {
        let wide =
            |array: &NDArray| {
                Vec::from_iter(array.to_words().unwrap().values().unwrap().iter().map(|&word: &i64| {
                    if dtype == DType::U64 { i128::from(word as u64) } else { word.into() }
                }))
            };
        let (a, b) = (awkward(dtype, &[13, 1])?, awkward(dtype, &[8])?);
        let floored = |a: i128, b: i128| (a / b - i128::from(a % b != 0 && (a < 0) != (b < 0))) as i64;
        let wanted = wide(&a).into_iter().flat_map(|a| wide(&b).into_iter().map(move |b| floored(a, b)));
        assert_eq!(target(Arithmetic::Div, &[a.clone(), b.clone()]), array(wanted, &[13, 8]).cast(dtype)?);
    }
    Ok(())
}

#[test]
fn comparisons_are_exact_where_promotion_is_not() {
    let (signed, unsigned) = (
        NDArray::from([i64::MAX, -1, i64::MAX - 1]),
        NDArray::from([i64::MAX as u64, u64::MAX, i64::MAX as u64]),
    );
    assert_eq!(
        target(Compare::Less, &[signed.clone(), unsigned.clone()]),
        NDArray::from([false, true, true])
    );
    assert_eq!(target(IsIn, &[signed, unsigned]), NDArray::from([true, false, false]));
    let (hours, day) = (
        NDArray::from_ticks(vec![23, 24, NAT], TimeUnit::Hour),
        NDArray::from_ticks(vec![1, NAT], TimeUnit::Day),
    );
    assert_eq!(
        target(Compare::LessEqual, &[hours.clone(), day.take(0, None).unwrap()]),
        NDArray::from([true, true, false])
    );
    assert_eq!(target(IsIn, &[hours, day]), NDArray::from([false, true, false]));
    assert_eq!(
        target(Compare::Greater, &[strs(&["é", "Z", ""]), strs(&["z"])]),
        NDArray::from([true, false, false])
    );
}

#[test]
fn isin_agrees_with_equals_for_sets_of_any_size() -> Result<()> {
    let a =
        NDArray::concatenate(&[awkward(DType::F64, &[13])?, array((0..5_000).map(f64::from), &[5_000])], 0)?;
    for len in [0, 3, 13, 2_000] {
        let b = a.take_rows(&Vec::from_iter((0..len).map(|at| (5 + at * at) % a.len())))?;
        let (members, values) = (floats(&b), floats(&a));
        assert_eq!(
            target(IsIn, &[a.clone(), b]),
            array(values.iter().map(|value| members.contains(value)), a.shape())
        );
    }
    Ok(())
}

#[test]
fn log_and_exp_are_within_one_unit_in_the_last_place() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut inputs = floats(&awkward(DType::F64, &[13])?);
    inputs.extend([709.78, 709.79, -745.1, -745.2, -720.0, 1.0]);
    (0..30_000).for_each(|_| {
        inputs.extend([
            f64::from_bits(random.u64(..)),
            1500.0 * random.f64() - 750.0,
            3.0 * random.f64() - 1.0,
        ]);
    });
    for (tank, reference) in [(Exponential::Log, libm::log as fn(f64) -> f64), (Exponential::Exp, libm::exp)]
    {
        for dtype in [DType::F64, DType::F32, DType::F16] {
            let x = NDArray::from_vec(inputs.clone()).cast(dtype)?;
            let (got, wanted) =
                (target(tank, &[&x]), array(floats(&x).into_iter().map(reference), x.shape()).cast(dtype)?);
            let (words, wanted_words) =
                (got.to_words()?.into_vec::<i64>()?, wanted.to_words()?.into_vec::<i64>()?);
            for (at, (got, wanted)) in floats(&got).into_iter().zip(floats(&wanted)).enumerate() {
                assert!(
                    words[at].abs_diff(wanted_words[at]) <= 1 || (got.is_nan() && wanted.is_nan()),
                    "{tank:?} of {}: {got}",
                    inputs[at]
                );
            }
        }
    }
    assert_eq!(target(Exponential::Log, &[NDArray::from([1, 0])]), NDArray::from([0.0, f64::NEG_INFINITY]));
    Ok(())
}

#[test]
fn clip_and_bucketize_keep_to_their_bounds_both_ways() -> Result<()> {
    assert_eq!(
        target(Clip::between(-0.5, f64::INFINITY), &[NDArray::from([-3, i64::MAX - 1])]),
        NDArray::from([0, i64::MAX - 1])
    );
    assert!(alone(Clip::between(0.2, 0.8), &[NDArray::from([1])]).is_err());
    let x = NDArray::from([-9.0, 0.0, 0.5, 10.0, f64::INFINITY, f64::NAN]);
    assert_eq!(target(Bucketize::new([0.0, 10.0]), &[&x]), NDArray::from([0i64, 1, 1, 2, 2, 2]));
    assert_eq!(
        target(Bucketize { right: true, ..Bucketize::new([0.0, 10.0]) }, &[x]),
        NDArray::from([0i64, 0, 1, 1, 2, 2])
    );
    for (dtype, right) in [(DType::F32, true), (DType::I32, true), (DType::I32, false)] {
        let (tank, buckets) =
            (Bucketize { right, boundaries: vec![-3.0, -2.0, 0.5, 9.0] }, NDArray::from([0i64, 1, 2, 3, 4]));
        let decoded = alone(tank.clone(), &[buckets.cast(dtype)?])?.decode(&buckets)?[0].array()?.clone();
        assert_eq!(target(tank, &[decoded]), buckets);
    }
    Ok(())
}

#[test]
fn datetimes_are_counted_in_the_finest_unit() {
    let count = |ticks: &[i64], unit, tank| run(tank, &[NDArray::from_ticks(ticks.into(), unit)]);
    let from_noon = DatetimeToNum::seconds_from(12, TimeUnit::Hour).per(1, TimeUnit::Day);
    let poured = count(&[2, 0, NAT], TimeUnit::Day, from_noon);
    assert_eq!((&poured.taps[0], residual_len(&poured)), (&NDArray::from([1.5, -0.5, f64::NAN]).into(), 0));
    let quarters = DatetimeToNum::seconds_from(31, TimeUnit::Day).per(3, TimeUnit::Month);
    assert_eq!(
        count(&[0, 1], TimeUnit::Year, quarters).taps,
        [NDArray::from([-1.0 / 3.0, 11.0 / 3.0]).into()]
    );
    assert!(alone(quarters, &[NDArray::from_ticks(vec![0], TimeUnit::Day)]).is_err());
    // The distance is beyond `i64`.
    let far = count(&[i64::MAX], TimeUnit::Second, DatetimeToNum::seconds_from(NAT + 1, TimeUnit::Second));
    assert_eq!(far.taps, [NDArray::from([2f64.powi(64)]).into()]);
}

#[test]
fn reductions_agree_with_plain_loops_on_every_choice_of_axes() -> Result<()> {
    for shape in [[3, 5, 7], [1, 70_000, 1], [2, 9_000, 9], [3, 70, 5_000], [900, 2, 40]] {
        let x = normal(&shape, 1);
        let values = floats(&x);
        for axes in [&[0][..], &[1], &[-1], &[0, 2], &[1, 2], &[]] {
            let goes = |axis: isize| axes.is_empty() || axes.contains(&axis) || axes.contains(&(axis - 3));
            let left = [0, 1, 2].map(|axis| if goes(axis) { 1 } else { shape[axis as usize] });
            let mut groups = vec![Vec::new(); left.iter().product()];
            for (at, &value) in values.iter().enumerate() {
                let index = [at / shape[2] / shape[1], at / shape[2] % shape[1], at % shape[2]];
                groups[(0..3).fold(0, |place, axis| place * left[axis] + index[axis] % left[axis])]
                    .push(value);
            }
            let check = |statistic, of: fn(&[f64]) -> f64| {
                let got = alone(Reduce::new(statistic, axes), &[&x]).unwrap().pour(&x).unwrap();
                assert_close(
                    got.taps[0].array().unwrap(),
                    &Vec::from_iter(groups.iter().map(|group| of(group))),
                    1e-11,
                );
            };
            check(Statistic::Sum, |group| group.iter().sum());
            check(Statistic::Max, |group| group.iter().copied().fold(f64::MIN, f64::max));
            check(Statistic::Std, |group| {
                let mean = group.iter().sum::<f64>() / group.len() as f64;
                (group.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / group.len() as f64).sqrt()
            });
        }
    }
    Ok(())
}

#[test]
fn reductions_have_numpys_types_and_empty_results() {
    let of = |statistic, a: NDArray| target(Reduce::new(statistic, &[]), &[a]);
    assert_eq!(of(Statistic::Sum, NDArray::from([200u8, 100])), NDArray::scalar(300u64));
    assert_eq!(of(Statistic::Sum, NDArray::from([true, true])), NDArray::scalar(2i64));
    assert_eq!(of(Statistic::Min, NDArray::from([true, true])), NDArray::scalar(true));
    assert_eq!(of(Statistic::Mean, NDArray::from([1f32, 2.0])), NDArray::scalar(1.5f32));
    assert_eq!(of(Statistic::All, NDArray::from([f64::NAN, 1.0])), NDArray::scalar(true));
    assert_eq!(of(Statistic::Any, NDArray::from([-0.0, 0.0])), NDArray::scalar(false));
    assert_eq!(of(Statistic::Max, NDArray::from_ticks(vec![5, NAT, 7], TimeUnit::Day)).get(&[]), Ok(NAT));
    let none = || array::<f64>([], &[0, 2]);
    assert_eq!(
        (of(Statistic::Sum, none()), of(Statistic::All, none())),
        (NDArray::scalar(0.0), NDArray::scalar(true))
    );
    assert!(
        floats(&of(Statistic::Mean, none()))[0].is_nan()
            && alone(Reduce::new(Statistic::Min, &[0]), &[none()]).is_err()
    );
}

#[test]
fn sort_is_stable_with_nan_last() -> Result<()> {
    let x = NDArray::from([[f64::NAN, 1.0], [0.0, -2.0], [-0.0, f64::NEG_INFINITY]]);
    assert_eq!(
        target(Sort { axis: 0 }, &[x]),
        NDArray::from([[0.0, f64::NEG_INFINITY], [-0.0, -2.0], [f64::NAN, 1.0]])
    );
    assert_eq!(target(Sort { axis: -1 }, &[strs(&["é", "b", ""])]), strs(&["", "b", "é"]));
    assert_eq!(residual_len(&run(Sort { axis: 0 }, &[NDArray::from([1, 1, 2])])), 0);
    let mut random = fastrand::Rng::with_seed(2);
    let draws: [fn(&mut fastrand::Rng) -> i64; 4] = [
        |r| r.i64(..),
        |r| r.i64(-3..3),
        |r| r.i64(..) >> r.u32(..64),
        |r| (r.i64(0..2) << 62) + r.i64(0..999),
    ];
    for (draw, [lanes, len]) in draws
        .into_iter()
        .flat_map(|draw| [[1, 150_000], [3, 256], [70, 257], [400, 3]].map(|shape| (draw, shape)))
    {
        let mut values = Vec::from_iter((0..lanes * len).map(|_| draw(&mut random)));
        let sorted = target(Sort { axis: 1 }, &[array(values.clone(), &[lanes, len])]);
        values.chunks_mut(len).for_each(<[i64]>::sort_unstable);
        assert!(sorted == array(values, &[lanes, len]));
    }
    Ok(())
}

#[test]
fn elements_move_as_in_numpy() -> Result<()> {
    let cube = array(0..24i32, &[2, 3, 4]);
    let picks = NDArray::from([[2i8, -3]]);
    assert_eq!(target(Take { axis: 1 }, &[cube.clone(), picks.clone()]), cube.take(picks, Some(1))?);
    assert_eq!(target(RollAxis { axis: 0, start: 2 }, &[&cube]), cube.rollaxis(0, 2)?);
    assert_eq!(target(Transpose { axes: vec![-1, 0, -2] }, &[&cube]), cube.permute_axes(&[2, 0, 1])?);
    assert_eq!(target(Tile { reps: vec![0, 2] }, &[&cube]).shape(), [2, 0, 8]);
    assert_eq!(
        target(BroadcastTo { shape: vec![2, -1, 2] }, &[NDArray::from([[7]])]),
        array([7; 4], &[2, 1, 2])
    );
    assert_eq!(target(Difference { axis: 1 }, &[cube]), array([4i32; 16], &[2, 2, 4]));
    assert_eq!(
        target(Difference { axis: 0 }, &[NDArray::from_ticks(vec![5, 3], TimeUnit::Day)]),
        NDArray::from([-2i64])
    );
    run(Difference { axis: 0 }, &[awkward(DType::F32, &[40, 3])?]);
    Ok(())
}

#[test]
fn pad_keeps_only_what_it_cuts_off() {
    let inputs = [
        strs(&["a", "b", "c", "d", "e", "f"]),
        NDArray::from([0u8, 3, 3, 4, 6]),
        strs(&["-"]).reshape(&[]).unwrap(),
    ];
    let poured = run(Pad { width: Some(2) }, &inputs);
    let padded = strs(&["a", "b", "-", "-", "d", "-", "e", "f"]).reshape(&[4, 2]).unwrap();
    assert_eq!(poured.taps, [padded.into(), NDArray::from([2i64, 0, 1, 2]).into()]);
    assert_eq!(poured.residual[0][0], strs(&["c"]));
    let whole = run(Pad::default(), &inputs);
    assert_eq!((whole.taps[0].array().unwrap().shape(), residual_len(&whole)), (&[4, 3][..], 1));
}

#[test]
fn pack_keeps_cells_past_the_length_and_marks_no_end_for_an_empty_row() {
    let a = NDArray::from([[1.0, 2.0], [9.0, f64::NAN], [3.0, 8.0]]);
    for default in [0.0, -f64::NAN] {
        let poured =
            run(Pack { max_group: 1 }, &[a.clone(), NDArray::from([2, 0, 1]), NDArray::scalar(default)]);
        assert_eq!(poured.taps[0], NDArray::from([[1.0, 2.0], [default; 2], [3.0, default]]).into());
        assert_eq!(poured.taps[1], NDArray::from([[false, true], [false, false], [true, false]]).into());
    }
}

#[test]
fn linear_is_a_matrix_product() -> Result<()> {
    for (rows, inputs, outputs) in [(7, 3, 11), (1, 17, 8), (0, 2, 2)] {
        let (x, matrix, mean) =
            (normal(&[rows, inputs], 1), normal(&[inputs, outputs], 2), normal(&[inputs], 3));
        let [a, w, m] = [&x, &matrix, &mean].map(floats);
        let sum = |at: usize| {
            (0..inputs).map(|k| (a[at / outputs * inputs + k] - m[k]) * w[k * outputs + at % outputs]).sum()
        };
        let got = target(Linear::new(&matrix)?.centered_on(&mean)?, &[x]);
        assert_close(&got, &Vec::from_iter((0..rows * outputs).map(sum)), 1e-14);
    }
    Ok(())
}

#[test]
fn random_choice_follows_its_probabilities_and_its_seed() {
    let draw = |p: Option<Vec<f64>>, a: NDArray, seed: i64| {
        target(RandomChoice { shape: vec![20_000], p }, &[a, NDArray::scalar(seed)])
    };
    let shares = |draws: NDArray| {
        array(
            (0..3).map(|choice| {
                floats(&draws).iter().filter(|&&draw| draw == f64::from(choice)).count() as f64 / 2e4
            }),
            &[3],
        )
    };
    assert_close(&shares(draw(None, NDArray::scalar(3), 1)), &[1.0 / 3.0; 3], 0.015);
    assert_close(
        &shares(draw(Some(vec![0.2, 0.0, 0.8]), NDArray::from([2.0, 1.0, 0.0]), 1)),
        &[0.8, 0.0, 0.2],
        0.015,
    );
    assert_ne!(draw(None, NDArray::scalar(3), 1), draw(None, NDArray::scalar(3), 2));
}

#[test]
fn random_replace_favours_no_position_and_differs_between_batches() -> Result<()> {
    let pour = |prob, max_replace, first: i64| {
        let a = array([first, 2, 0, 3, 4].repeat(8_000), &[8_000, 5]);
        run(
            RandomReplace { prob, max_replace },
            &[a, NDArray::scalar(-1), NDArray::from([0]), NDArray::scalar(7)],
        )
        .taps
    };
    let shares = |taps: &[Value]| {
        target(
            Reduce::new(Statistic::Mean, &[0]),
            &[target(Compare::Less, &[taps[0].array().unwrap().clone(), NDArray::scalar(0)])],
        )
    };
    assert_close(&shares(&pour(0.15, None, 1)), &[0.15, 0.15, 0.0, 0.15, 0.15], 0.015);
    assert_close(&shares(&pour(1.0, Some(1), 1)), &[0.25, 0.25, 0.0, 0.25, 0.25], 0.015);
    assert_ne!(pour(0.5, None, 1)[1], pour(0.5, None, 9)[1]);
    let all = pour(1.0, Some(5), 1);
    assert_eq!(
        (all[1].array()?.take(0, Some(0))?, all[2].array()?.take(0, Some(0))?),
        (NDArray::from([0i64, 1, 3, 4, -1]), NDArray::from([1i64, 2, 3, 4, 0]))
    );
    Ok(())
}

#[test]
fn cat_to_index_takes_any_one_to_one_map() {
    let cats = NDArray::from([[1.5, -f64::NAN], [-0.0, 4.0]]);
    assert_eq!(
        target(CatToIndex::new(NDArray::from([0.0, f64::NAN, 1.5])), &[cats]),
        NDArray::from([[2i64, 1], [0, -1]])
    );
    let scattered = CatToIndex::from_map(NDArray::from([10i64, 20]), vec![70, 5]);
    assert_eq!(target(scattered, &[NDArray::from([20u8, 3, 10])]), NDArray::from([5i64, -1, 70]));
    assert!(alone(CatToIndex::from_map(strs(&["a", "b"]), vec![1, 1]), &[strs(&["a"])]).is_err());
    assert!(alone(CatToIndex::new(NDArray::from([300i64])), &[NDArray::from([44u8])]).is_err());
}

#[test]
fn cat_to_index_tells_apart_strings_that_share_a_start() {
    let names: Vec<String> =
        (0..3_000).map(|n| format!("{}{}", "a".repeat(n % 30), "\0".repeat(n / 30))).collect();
    assert_eq!(target(CatToIndex::new(strs(&names)), &[strs(&names)]), array(0..3_000i64, &[3_000]));
}

#[test]
fn one_hots_decode_from_scores() -> Result<()> {
    let graph = alone(OneHot::new(3), &[NDArray::from([0i32; 3])])?;
    let scores = NDArray::from([[0.1f32, 0.7, 0.2], [-3.0, f32::NAN, -1.0], [0.0; 3]]);
    assert_eq!(graph.decode(scores)?, [NDArray::from([1i32, 2, -1]).into()]);
    Ok(())
}

#[test]
fn a_difference_beside_nat_is_nat() {
    let times = NDArray::from_ticks(vec![5, NAT, -7, 3], TimeUnit::Second);
    assert_eq!(target(Difference { axis: 0 }, &[times]), NDArray::from([NAT, NAT, 10]));
}

#[test]
fn integer_bounds_are_not_rounded() -> Result<()> {
    const LONG: i64 = 1_700_000_000_000_000_001;
    let clip: Clip = serde_json::from_str(&format!(r#"{{"min": -0.5, "max": {LONG}}}"#))?;
    assert_eq!(target(clip, &[NDArray::from([-3, LONG, LONG + 1])]), NDArray::from([0, LONG, LONG]));
    Ok(())
}

#[test]
fn signed_logs_are_accurate_from_the_tiniest_number_to_the_largest() {
    let sizes = (-1_074..1_024).map(|power| 1.37 * 2f64.powf(f64::from(power)));
    let values = Vec::from_iter(sizes.flat_map(|size| [size, -size]));
    let logs = floats(&target(Exponential::SignedLog, &[NDArray::from_vec(values.clone())]));
    for (value, log) in values.into_iter().zip(logs) {
        assert!(log.to_bits().abs_diff(value.abs().ln_1p().copysign(value).to_bits()) <= 2, "{value}");
    }
}

#[test]
fn a_value_that_quantiles_share_gets_the_middle_of_their_ranks() {
    let (tank, values) =
        (Quantile { quantiles: vec![0.0, 1.0, 1.0, 3.0, 7.0] }, [-1.0, 0.5, 1.0, 2.0, 7.0, f64::NAN]);
    assert_eq!(
        target(tank, &[NDArray::from(values)]),
        NDArray::from([0.0, 0.125, 0.375, 0.625, 1.0, f64::NAN])
    );
}
