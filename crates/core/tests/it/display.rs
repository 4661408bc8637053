use pourback_core::{DType, NAT, NDArray, Order, Ragged, TimeUnit};

#[test]
fn arrays_print_readably() {
    let counting = |len: usize| NDArray::linspace(0.0, len as f64 - 1.0, len, DType::I32).unwrap();
    let floats = NDArray::from([0.1, -2.5e-7, 65504.0, f64::NAN, f64::NEG_INFINITY]);
    let ticks = |unit| NDArray::from_ticks(vec![-1, 600, NAT], unit);
    let ragged = Ragged::new(counting(6).reshape(&[3, 2]).unwrap(), vec![0, 0, 2, 3]).unwrap();
    let shown = [
        format!("{:?}", counting(12).reshape(&[2, 2, 3]).unwrap()),
        counting(5_000).reshape(&[50, 100]).unwrap().to_string(),
        counting(40).to_string(),
        format!("{floats}\n{floats:.2}\n{}", floats.cast(DType::F16).unwrap()),
        [TimeUnit::Month, TimeUnit::Day, TimeUnit::Millisecond]
            .map(|unit| ticks(unit).to_string())
            .join("\n"),
        NDArray::from_strs(["a b", "\u{1b}[0m\n", "é"]).unwrap().to_string(),
        format!("{:?} {:?} {:?}", NDArray::scalar(true), NDArray::shapeless(DType::F32), counting(0)),
        ragged.to_string(),
    ];
    insta::assert_snapshot!(shown.join("\n\n"));
}

#[test]
fn printing_is_bounded_unless_asked() {
    let deep = NDArray::scalar(0u8).broadcast_to(&[2; 32]).unwrap();
    assert_eq!(deep.to_string().matches('0').count(), 1_000);
    let long = NDArray::zeros(DType::U8, &[2_000], Order::C).unwrap();
    assert_eq!(
        (long.to_string(), format!("{long:#}").matches('0').count()),
        ("[0 0 0 ... 0 0 0]".into(), 2_000)
    );
}
