use pourback_core::{DType, NDArray, Number, bf16, f16};

/// Checks every finite value of a half type, and both sides of the tie above each.
fn check_half<T: Number>(
    from_bits: fn(u16) -> T,
    to_bits: fn(T) -> u16,
    reference: fn(T) -> f64,
    infinity: u16,
) {
    for bits in 0..infinity {
        let value: f64 = from_bits(bits).convert();
        assert_eq!(value, reference(from_bits(bits)));
        let step = if bits + 1 == infinity {
            value - reference(from_bits(bits - 1))
        } else {
            reference(from_bits(bits + 1)) - value
        };
        let tie = value + step / 2.0;
        for (wide, expected) in
            [(value, bits), (tie.next_down(), bits), (tie, bits + bits % 2), (tie.next_up(), bits + 1)]
        {
            assert_eq!(to_bits(wide.convert()), expected, "{wide:e}");
            assert_eq!(to_bits((-wide).convert()), expected | 0x8000, "{:e}", -wide);
        }
    }
    assert_eq!(to_bits(f64::MAX.convert()), infinity);
    assert_eq!(from_bits(infinity).convert::<f64>(), f64::INFINITY);
    assert!(f64::NAN.convert::<T>().convert::<f64>().is_nan());
}

#[test]
fn half_floats_round_once_to_the_nearest_even() {
    check_half(f16::from_bits, f16::to_bits, f16::to_f64, 0x7c00);
    check_half(bf16::from_bits, bf16::to_bits, bf16::to_f64, 0x7f80);
}

#[test]
fn floats_truncate_and_saturate_and_integers_wrap() {
    let floats = NDArray::from_vec(vec![2.9, -2.9, 1e9, f64::NAN, -0.0]);
    assert_eq!(floats.cast(DType::I8).unwrap(), NDArray::from_vec(vec![2i8, -2, 127, 0, 0]));
    assert_eq!(floats.cast(DType::Bool).unwrap(), NDArray::from_vec(vec![true, true, true, true, false]));
    assert_eq!(NDArray::scalar(-1i32).cast(DType::U8).unwrap(), NDArray::scalar(255u8));
}

#[test]
fn promotion_is_numpys() {
    use DType::*;
    let cases = [
        (Bool, I8, I8),
        (U8, I8, I16),
        (U32, I16, I64),
        (U64, I8, F64),
        (U16, U32, U32),
        (I8, F16, F16),
        (I16, F16, F32),
        (I32, F32, F64),
        (I64, F64, F64),
        (F16, BF16, F32),
        (Bool, F16, F16),
    ];
    for (a, b, common) in cases {
        assert_eq!((a.promote(b), b.promote(a)), (Ok(common), Ok(common)), "{a} with {b}");
    }
    assert!(Str.promote(F32).is_err());
}

#[test]
fn every_cast_between_primitives_is_rusts_own() {
    macro_rules! check {
        ($values:expr => $($to:ty),*) => {$({
            let expected = NDArray::from_vec($values.iter().map(|&value| value as $to).collect());
            assert_eq!(NDArray::from($values.clone()).cast(expected.dtype()).unwrap(), expected);
        })*};
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let powers = (-2..66).map(|power| 2f64.powi(power)).chain([0.0, f64::MAX, f64::INFINITY, f64::NAN]);
    let near =
        |x: f64| [x, x.next_up(), x.next_down(), x - 0.5, x - 1.0, x + 1.0, x * (1.0 - 2f64.powi(-24))];
    let mut doubles: Vec<f64> = powers.flat_map(near).flat_map(|x| [x, -x]).collect();
    doubles.extend((0..5_000).map(|_| (rng.f64() - 0.5) * 2f64.powi(rng.i32(0..70))));
    let singles: Vec<f32> = doubles.iter().map(|&x| x as f32).collect();
    check!(doubles => i8, i16, i32, i64, u8, u16, u32, u64);
    check!(singles => i8, i16, i32, i64, u8, u16, u32, u64);

    let ties = (25..64)
        .flat_map(|power| [0, 1, u64::MAX].map(|off| (1u64 << power | 1 << (power - 24)).wrapping_add(off)));
    let words: Vec<u64> = ties.chain((0..5_000).map(|_| rng.u64(..) >> rng.u32(..64))).collect();
    check!(words => f32, f64, i8);
}

#[test]
fn a_datetime_out_of_reach_is_an_error() {
    use pourback_core::{Error, TimeUnit};

    let nanos = DType::DateTime(TimeUnit::Nanosecond);
    for (tick, unit) in
        [(300, TimeUnit::Year), (i64::MAX, TimeUnit::Month), (-10_000_000_000, TimeUnit::Second)]
    {
        assert_eq!(NDArray::from_ticks(vec![0, tick], unit).cast(nanos), Err(Error::OutOfReach(nanos)));
    }
}
