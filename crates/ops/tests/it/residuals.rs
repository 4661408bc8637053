//! How much is kept.

use std::assert_matches;

use pourback_core::{DType, NDArray};
use pourback_ops::tanks::*;
use pourback_ops::{Error, Graph, GraphBuilder, Poured, Result, Tube, Type};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{array, floats, normal, residual_len, round_trip, seeded, strs};

/// Pours `x` through what `wire` adds after it.
fn pour(x: &NDArray, wire: impl FnOnce(Tube<'_>) -> Tube<'_>) -> Poured {
    round_trip(&graph(x, wire), &[x])
}

fn graph(x: &NDArray, wire: impl FnOnce(Tube<'_>) -> Tube<'_>) -> Graph {
    let builder = GraphBuilder::default();
    wire(builder.funnel("x", Type::like(&x.into()))).tap("y");
    builder.build().unwrap()
}

fn bits_a_value(x: &NDArray, wire: impl FnOnce(Tube<'_>) -> Tube<'_>) -> f64 {
    8.0 * pour(x, wire).residual_bytes() as f64 / x.len() as f64
}

#[test]
fn integer_sums_keep_nothing() {
    let x = pourback_ops::conformance::awkward(DType::I64, &[100, 3]).unwrap();
    assert_eq!(residual_len(&pour(&x, |x| 7 - (x + NDArray::from([i64::MAX, -5, 0])))), 0);
    assert_eq!(residual_len(&pour(&x.cast(DType::U8).unwrap(), |x| x + NDArray::scalar(-300i16))), 0);
}

#[test]
fn standardising_takes_under_three_bits_a_value() {
    let (x, mean) = (normal(&[10_000, 32], 1), normal(&[32], 2));
    let std = array((0..32).map(|column| 1.0 + f64::from(column) / 31.7), &[32]);
    let bits = bits_a_value(&x, |x| (x - &mean) / &std);
    assert!(bits < 3.0, "{bits}");
}

#[test]
fn what_is_kept_is_about_what_was_lost() {
    let (x, whole) = (normal(&[10_000], 3), array(0..10_000i64, &[10_000]));
    assert!(bits_a_value(&x, |x| x.cast(DType::F32)) < 33.0, "29 bits are lost");
    assert!(bits_a_value(&whole, |x| x / 7) < 5.0, "remainders");
    assert!(bits_a_value(&x, |x| x.clip(-3.0, 3.0)) < 0.5, "one in 370 is clipped");
    assert_eq!(
        bits_a_value(&whole, |x| ((x - 4_000.5) / 77.7).cast(DType::F32)),
        0.0,
        "a run is corrected once"
    );
    assert_eq!(bits_a_value(&whole, |x| (x * 0.1).reshape(&[-1, 100]).transpose(&[]).log()), 0.0);
    assert!(bits_a_value(&x, |x| x.then(Difference { axis: 0 })) < 3.0, "errors do not add up");
}

#[test]
fn masks_and_lookups_keep_the_lost_values_alone() {
    let kept = |x: &NDArray, wire: fn(Tube<'_>) -> Tube<'_>| pour(x, wire).residual.concat();
    let (x, nans) = (NDArray::from([f64::NAN, 2.5, -f64::NAN]), NDArray::from([f64::NAN, -f64::NAN]));
    assert_eq!(kept(&x, |x| x.remove((!x.isnan()).tap("numbers"))), std::slice::from_ref(&nans));
    assert_eq!(kept(&x, |x| x.replace(x.isnan().tap("nans"), x.max(&[]))), [nans]);
    assert_eq!(kept(&x, |x| x.take(NDArray::from([2i64, 0, 1, 1]), 0)), []);
    let trees = strs(&["oak", "elm", "yew", "oak", ""]);
    assert_eq!(kept(&trees, |x| x.cat_to_index(strs(&["elm", "oak", "ash"]))), [strs(&["yew", ""])]);
    assert_eq!(kept(&NDArray::from([2i64, 7, 0, -1]), |x| x.one_hot(3)), [NDArray::from([7i64, -1])]);
}

#[test]
fn a_branch_that_needs_no_corrections_is_the_one_taken_back() {
    let x = normal(&[100], 4);
    assert_eq!(residual_len(&pour(&x, |x| (x.flatten().tap("as it is"), x.exp()).1)), 0);
    let twins = |x: Tube<'_>| {
        let [first, second] = x.builder().add_many(Twin, [x]);
        first.isnan().tap("nans");
        second.tap("second");
    };
    assert_eq!(residual_len(&pour(&x, |x| (twins(x), x.sum(&[])).1)), 0);
}

#[test]
fn damaged_corrections_are_refused_or_give_other_numbers_but_never_panic() -> Result<()> {
    let x = normal(&[700], 5);
    let graph = graph(&x, |x| (x - 30.3) / 0.7);
    let poured = graph.pour(&x)?;
    let (step, codes) = (poured.residual.len() - 1, poured.residual.concat()[0].values::<i8>()?.into_owned());
    let pump = |codes: Vec<i8>| {
        let mut residual = poured.residual.clone();
        residual[step] = vec![NDArray::from_vec(codes)];
        graph.pump(&poured.taps, &residual).map(|back| back["x"].len())
    };
    assert_eq!(pump(codes[..codes.len() - 1].into()), Err(Error::WrongResidual));
    assert_eq!(pump([&codes[..], &[1]].concat()), Err(Error::WrongResidual));
    for (at, flip) in (0..codes.len()).flat_map(|at| [(at, -1), (at, 8), (at, i8::MIN)]) {
        let mut codes = codes.clone();
        codes[at] ^= flip;
        assert_matches!(pump(codes), Ok(700) | Err(Error::WrongResidual));
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(300))]

    /// With a constant for an estimate, the corrections are the values themselves.
    #[test]
    fn corrections_of_any_size_and_density_come_back(stretches in vec((0..700usize, 0..=64u32, 0..=100u8), 1..5), seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut words = Vec::new();
        for (len, bits, percent) in stretches {
            let word = |_| if random.u8(..100) < percent { random.i64(..) >> 63.min(64 - random.u32(bits / 2..=bits)) } else { 0 };
            words.extend((0..len).map(word));
        }
        for dtype in [DType::I8, DType::U16, DType::F16, DType::F32, DType::I64, DType::F64] {
            let x = NDArray::from_words(&NDArray::from_vec(words.clone()), dtype).unwrap();
            prop_assert!(floats(&pour(&x, |x| x.clip(0.0, 0.0)).taps["y"]).iter().all(|&y| y == 0.0 || y.is_nan()));
        }
    }
}
