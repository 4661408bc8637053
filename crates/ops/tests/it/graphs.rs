use pourback_core::{DType, NDArray};
use pourback_ops::tanks::*;
use pourback_ops::{Error, Graph, GraphBuilder, Result, Type, Value};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{residual_len, round_trip, seeded};

fn standardiser() -> Result<Graph> {
    let mut builder = GraphBuilder::default();
    let (digits, scale) =
        (builder.funnel("digits", Type::vector(DType::I64)), builder.constant(NDArray::scalar(1i16)));
    let (mean, std) = (builder.constant(NDArray::scalar(41.7)), builder.constant(NDArray::scalar(3.3)));
    let [x] = builder.add("float", DecimalToFloat::with_decimals(1), &[digits, scale])?;
    let [x] = builder.add("center", Arithmetic::Sub, &[x, mean])?;
    let [x] = builder.add("scale", Arithmetic::Div, &[x, std])?;
    let [x] = builder.add("narrow", Cast::to(DType::F32), &[x])?;
    builder.tap("y", x);
    builder.build()
}

#[test]
fn a_run_is_corrected_only_at_its_start() -> Result<()> {
    let (graph, digits) = (standardiser()?, NDArray::from_vec((0..1_000i64).collect()));
    let poured = round_trip(&graph, std::slice::from_ref(&digits));
    assert_eq!(residual_len(&poured), 1, "the scale, although the cast alone loses 29 bits a value");
    assert_eq!(graph.decode(poured.taps)?, [digits.into()]);
    Ok(())
}

#[test]
fn an_input_that_another_branch_restores_is_not_stored() -> Result<()> {
    let mut builder = GraphBuilder::default();
    let x = builder.funnel("x", Type::vector(DType::F64));
    let [nans] = builder.add("nans", IsNan, &[x])?;
    let [only_nans] = builder.add("remove", Remove, &[x, nans])?;
    builder.tap("nans", nans);
    builder.tap("only_nans", only_nans);
    let poured = round_trip(&builder.build()?, &[NDArray::from_vec(vec![f64::NAN, 2.5, -f64::NAN])]);
    assert_eq!(poured.residual.concat(), [NDArray::from_vec(vec![2.5])]);
    Ok(())
}

#[test]
fn decode_says_when_it_needs_the_residual() -> Result<()> {
    let graph = crate::alone(IsNan, &[NDArray::scalar(1.0)])?;
    assert_eq!(graph.decode(vec![NDArray::scalar(true).into()]), Err(Error::NeedsResidual));
    assert_eq!(graph.pump(vec![NDArray::scalar(true).into()], &[]), Err(Error::WrongResidual));
    Ok(())
}

#[test]
fn mistakes_name_the_node_and_the_slot() -> Result<()> {
    let mut builder = GraphBuilder::default();
    let a = builder.funnel("a", Type::Array { dtype: DType::F32, shape: vec![None, Some(2)] });
    let (three, text) =
        (builder.constant(NDArray::from_vec(vec![1.0; 3])), builder.funnel("text", Type::vector(DType::Str)));
    let mut errors = vec![
        builder.add::<1>("scale", Arithmetic::Div, &[a, three]).unwrap_err(),
        builder.add::<1>("sum", Arithmetic::Add, &[text, a]).unwrap_err(),
        builder.add::<1>("sum", Arithmetic::Add, &[a]).unwrap_err(),
        standardiser()?.pour(vec![Value::from(NDArray::scalar(1.0))]).unwrap_err(),
    ];
    builder.add::<1>("unused", IsNan, &[a])?;
    errors.push(builder.build().unwrap_err());
    insta::assert_snapshot!(errors.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"));
    Ok(())
}

#[test]
fn a_later_version_is_refused() -> Result<()> {
    let json = serde_json::to_string(&standardiser()?).unwrap().replace("\"version\":1", "\"version\":2");
    assert!(serde_json::from_str::<Graph>(&json).unwrap_err().to_string().contains("needs a newer pourback"));
    Ok(())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn random_graphs_pump_back(steps in vec((0..7u8, any::<usize>(), any::<usize>(), any::<bool>()), 1..14), bits in vec(any::<u64>(), 12)) {
        let mut builder = GraphBuilder::default();
        let ty = Type::Array { dtype: DType::F64, shape: vec![Some(6)] };
        let mut tubes = vec![builder.funnel("x", ty.clone()), builder.funnel("y", ty), builder.constant(NDArray::scalar(0.1))];
        let mut tapped = vec![false; 3];
        for (index, &(kind, a, b, tap)) in steps.iter().enumerate() {
            let (name, a, b) = (index.to_string(), a % tubes.len(), b % tubes.len());
            let [tube] = match kind {
                0..4 => builder.add(&name, [Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul, Arithmetic::Div][usize::from(kind)], &[tubes[a], tubes[b]]),
                4 => builder.add(&name, Cast::to(DType::F32), &[tubes[a]]),
                5 => builder.add(&name, Clip { min: -1.0, max: 1.0 }, &[tubes[a]]),
                _ => {
                    let [nans] = builder.add(&format!("{name} nans"), IsNan, &[tubes[a]]).unwrap();
                    builder.add(&name, Cast::to(DType::F16), &[nans])
                }
            }.unwrap();
            tapped[a] &= tap;
            tubes.push(tube);
            tapped.push(true);
        }
        for (index, &tube) in tubes.iter().enumerate().filter(|&(index, _)| tapped[index]) {
            builder.tap(&index.to_string(), tube);
        }
        let inputs = bits.chunks(6).map(|bits| NDArray::from_vec(bits.iter().map(|&bits| f64::from_bits(bits | bits >> 1)).collect()));
        round_trip(&builder.build().unwrap(), &inputs.collect::<Vec<_>>());
    }
}
