//! Formulas, against one element at a time.

use pourback_core::formula::Formula;
use pourback_core::{DType, Error, NDArray, Result, Serial, ndindex, s};

use crate::{Backwards, counting};

#[test]
fn inputs_broadcast_in_any_layout() -> Result<()> {
    let mut formula = Formula::default();
    let [a, b] = [DType::I64; 2].map(|dtype| formula.input(dtype));
    let mixed = formula.zip(a, b, |a: i64, b: i64| 3 * a - b)?;
    let is_odd = formula.map(mixed, |value: i64| value & 1 == 1)?;
    for term in [is_odd, mixed, b] {
        formula.output(term);
    }

    for shape @ [rows, width] in [[0, 3], [2, 3], [601, 501], [9, 20_001]] {
        let reversed = counting(&shape).slice(s![..;-1, ..;-1])?;
        let smaller = [&[][..], &[width], &[rows, 1]].map(counting);
        for b in smaller.into_iter().chain([reversed, counting(&[width, rows]).transpose()]) {
            let (a, whole) = (counting(&shape), b.broadcast_to(&shape)?);
            let mixed = ndindex(&shape)?.map(|at| Ok(3 * a.get::<i64>(&at)? - whole.get::<i64>(&at)?));
            let mixed = mixed.collect::<Result<Vec<_>>>()?;
            let is_odd = NDArray::from_vec(mixed.iter().map(|value| value & 1 == 1).collect());
            let expected = [is_odd.reshape(&shape)?, NDArray::from_vec(mixed).reshape(&shape)?, whole];
            assert!(formula.run(&[&a, &b], &Backwards)?[..] == expected, "{shape:?} and {:?}", b.shape());
        }
    }
    Ok(())
}

#[test]
fn a_requirement_holds_to_the_last_element() -> Result<()> {
    let mut formula = Formula::default();
    let input = formula.input(DType::I64);
    formula.require(input, |value: i64| value < 300_000, "too large")?;
    assert!(formula.run(&[&counting(&[300_000])], &Backwards).is_ok());
    assert_eq!(formula.run(&[&counting(&[300_001])], &Backwards), Err(Error::Refused("too large")));
    let wrong = Error::WrongDType { expected: DType::I64, found: DType::F64 };
    assert_eq!(formula.run(&[&NDArray::from([0.5])], &Serial), Err(wrong));
    Ok(())
}
