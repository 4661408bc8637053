use pourback_core::{Auto, DType, NDArray, Serial};
use pourback_ops::tanks::*;
use pourback_ops::{Error, Graph, GraphBuilder, Input, Key, Result, Type, Value};

use crate::{normal, round_trip, strs};

pub fn standardiser(name: &str) -> Result<Graph> {
    let builder = GraphBuilder::new(name);
    let x = builder.funnel("x", Type::rows(DType::F64, [2]));
    ((x - builder.plugged("mean", NDArray::from([1.0, 2.0]))) / 4.0).cast(DType::F32).tap("y");
    builder.build()
}

fn names<'a>(ends: impl Iterator<Item = (&'a str, &'a Type)>) -> Vec<&'a str> {
    ends.map(|(name, _)| name).collect()
}

#[test]
fn what_is_left_unconnected_becomes_a_funnel_or_a_tap() -> Result<()> {
    let (builder, ty) = (GraphBuilder::new("net"), Type::vector(DType::I64));
    let sum = builder.add(Arithmetic::Add, [ty.clone(), ty]);
    let inner = builder.name_space("outer", || builder.name_space("inner", || sum + 1));
    // The lowest free number is taken again.
    _ = (sum + 2).named("plus two") + 3;
    let graph = builder.build()?;
    assert_eq!(names(graph.funnels()), ["net/Add_0/slots/a", "net/Add_0/slots/b"]);
    assert_eq!(names(graph.taps()), ["net/outer/inner/Add_0/tubes/target", "net/Add_1/tubes/target"]);

    let inputs = [
        (Key::from(("Add_0", "b")), NDArray::from([10i64])),
        ("net/Add_0/slots/a".into(), NDArray::from([1i64])),
    ];
    let poured = graph.pour(inputs)?;
    assert_eq!(poured.taps[inner], NDArray::from([12i64]));
    assert_eq!(poured.taps.get(("net/Add_1", "target"))?, NDArray::from([16i64]).into());
    assert_eq!(graph.pump(&poured.taps, &poured.residual)?["Add_0/slots/b"], NDArray::from([10i64]));
    Ok(())
}

#[test]
fn a_number_takes_the_type_beside_it_as_in_numpy() -> Result<()> {
    let builder = GraphBuilder::default();
    let (single, byte) =
        (builder.funnel("f", Type::vector(DType::F32)), builder.funnel("b", Type::vector(DType::U8)));
    let tubes = [single * 0.1, 1 - single, byte + 255, byte / 2.0, single * NDArray::scalar(0.1)];
    assert_eq!(
        tubes.map(|tube| tube.ty().unwrap().to_string()),
        ["f32[?]", "f32[?]", "u8[?]", "f64[?]", "f64[?]"]
    );
    Ok(())
}

#[test]
fn a_tank_pours_at_once_if_its_inputs_are_known() -> Result<()> {
    let builder = GraphBuilder::default();
    let x = builder.funnel_like("x", NDArray::from([[1.0, 2.0], [3.0, 6.0]]));
    assert_eq!((x - x.mean(&[0])).value()?, NDArray::from([[-1.0, -2.0], [1.0, 2.0]]).into());
    assert_eq!((x + Type::scalar(DType::F64)).value(), Err(Error::NotGiven));
    // The sample is no default.
    assert!(builder.build()?.pour([("Add_0/slots/b", NDArray::scalar(1.0))]).is_err());
    Ok(())
}

#[test]
fn a_run_gives_the_same_bits_as_its_tanks_one_by_one() -> Result<()> {
    let builder = GraphBuilder::default();
    let (x, w) =
        (builder.funnel_like("x", normal(&[9_000, 33], 1)), builder.funnel_like("w", normal(&[9_000, 1], 2)));
    let y = ((x * w + normal(&[33], 3)).exp() / (x - 0.5)).cast(DType::F32).tap("y");
    let flags = (y * 2.0).greater(w).tap("flags");
    let poured = round_trip(&builder.build()?, &[x.value()?, w.value()?]);
    assert!(poured.taps == [y.value()?, flags.value()?]);
    Ok(())
}

#[test]
fn extents_that_vary_may_broadcast_or_differ_between_branches() -> Result<()> {
    let builder = GraphBuilder::default();
    let [a, b, c] = ["a", "b", "c"].map(|name| builder.funnel(name, Type::vector(DType::F64)));
    ((a * 0.3 + b) / 7.0).tap("sum");
    (c / 3.0).tap("apart");
    for lengths in [[5, 5, 5], [1, 5, 5], [5, 1, 2], [1, 0, 3], [0, 1, 0]] {
        round_trip(&builder.build()?, &lengths.map(|len| normal(&[len], len as u64)));
    }
    Ok(())
}

#[test]
fn decode_takes_floats_of_any_width_and_says_when_it_needs_the_residual() -> Result<()> {
    assert_eq!(standardiser("")?.decode(NDArray::from([[0.5, 1.0]]))?["x"], NDArray::from([[3.0, 6.0]]));
    let flatten = crate::alone(Flatten, &[NDArray::from([[0.5f32]])])?;
    assert_eq!(flatten.decode(NDArray::from([0.25]))?, [NDArray::from([[0.25f32]]).into()]);

    let graph = crate::alone(IsMissing::IsNan, &[NDArray::scalar(1.0)])?;
    assert_eq!(graph.decode(NDArray::scalar(true)), Err(Error::NeedsResidual));
    assert_eq!(graph.pump(NDArray::scalar(true), &[]), Err(Error::WrongResidual));
    Ok(())
}

#[test]
fn many_batches_keep_their_order_and_fail_alone() -> Result<()> {
    let graph = standardiser("")?;
    let batches: Vec<_> =
        (0..7).map(|seed| normal(&[seed, 2 + usize::from(seed == 4)], seed as u64)).collect();
    for group in [0, 1, 3, 100] {
        let poured: Vec<_> = graph.pour_many(&batches, group, &Auto).collect();
        assert_eq!(poured, Vec::from_iter(batches.iter().map(|batch| graph.pour_on(batch, &Serial))));
        let back = graph
            .pump_many(poured.into_iter().flatten(), group, &Auto)
            .map(|back| back.unwrap()["x"].clone());
        assert_eq!(Vec::from_iter(back), [&batches[..4], &batches[5..]].concat());
    }
    Ok(())
}

#[test]
fn combined_graphs_run_as_one_and_leave_their_parts_alone() -> Result<()> {
    let builder = GraphBuilder::new("second");
    let z = builder.funnel("z", Type::rows(DType::F32, [2]));
    (z * builder.funnel("gain", Type::scalar(DType::F32))).tap("out");
    let (first, second) = (standardiser("first")?, builder.build()?);
    let both = first.combine(&second, [("y", z)], "both")?;
    assert_eq!(
        (names(both.funnels()), names(both.taps())),
        (vec!["both/first/x", "both/second/gain"], vec!["both/second/out"])
    );
    let poured = round_trip(&both, &[NDArray::from([[3.0, 6.1]]), NDArray::scalar(2f32)]);
    assert_eq!(poured.taps["second/out"], NDArray::from([[1.0f32, 2.05]]));
    assert_eq!(names(first.taps()), ["first/y"]);
    assert_eq!(first.merge(second, [("y", "z")], "both")?.to_json(), both.to_json());
    Ok(())
}

#[test]
fn mistakes_name_the_tank_and_the_slot() -> Result<()> {
    fn mistake(wire: impl for<'g> FnOnce(&'g GraphBuilder, pourback_ops::Tube<'g>)) -> Error {
        let builder = GraphBuilder::default();
        wire(&builder, builder.funnel("x", Type::rows(DType::U8, [2])));
        builder.build().unwrap_err()
    }
    let other = Box::leak(Box::new(GraphBuilder::default())).constant(NDArray::scalar(1u8));
    let graph = standardiser("net")?;
    let open = GraphBuilder::default();
    let [a, b] = ["a", "b"].map(|name| open.funnel(name, Type::vector(DType::I32)));
    (a + 1).with(Arithmetic::Div, b).named("ratio");
    let (open, x) = (open.build()?, NDArray::from([[1.0, 2.0]]));
    let errors = [
        mistake(|_, x| _ = (x / NDArray::from([1.0; 3])).named("scale").exp()),
        mistake(|_, x| _ = x + strs(&["1"])),
        mistake(|_, x| _ = x + 256),
        mistake(|builder, x| _ = builder.add(Arithmetic::Add, [x])),
        mistake(|builder, x| _ = builder.add(Twin, [x])),
        mistake(|builder, x| _ = builder.add(Arithmetic::Add, [Input::Tube(x), Input::Tube(other)])),
        mistake(|_, x| _ = x.remove(x)),
        mistake(|_, x| _ = x.sum(&[2])),
        mistake(|builder, x| _ = builder.add(Concatenate { axis: 0 }, [[x, x.flatten()]])),
        mistake(|builder, x| _ = builder.add_all(CloneMany { num: usize::MAX }, [x])),
        mistake(|builder, x| _ = (0..40).fold(x, |x, _| builder.add(TubeList { num: 2 }, [x, x]))),
        mistake(|_, x| _ = x.tap("y").exp().tap("y")),
        mistake(|_, x| _ = x.exp().named("f").log().named("f")),
        graph.pour(NDArray::from([1.0])).unwrap_err(),
        graph.pour(NDArray::shapeless(DType::F64)).unwrap_err(),
        graph.pour([("z", &x)]).unwrap_err(),
        graph.pour([("x", &x), ("net/x", &x)]).unwrap_err(),
        graph.pour([("x", &x), ("mean", &x)]).unwrap_err(),
        graph.pour([("x", &x), ("Div_0/slots/b", &x)]).unwrap_err(),
        graph.pour(Vec::<Value>::new()).unwrap_err(),
        open.pour([NDArray::from([1, 2]), NDArray::from([1, 2, 3])]).unwrap_err(),
        open.pour([NDArray::from([1, 2]), NDArray::from([1, 0])]).unwrap_err(),
        graph.combine(&graph, [("y", "x")], "twice").unwrap_err(),
        graph.combine(&open, [("y", "a")], "both").unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
    Ok(())
}

#[test]
fn a_graph_prints_as_mermaid_with_its_names_as_text() -> Result<()> {
    let builder = GraphBuilder::default();
    let x = builder.funnel("x\"]) --> <b>\n\u{1b}", Type::vector(DType::F32));
    let [finite, _] =
        builder.add_many(MakeFinite, [(x - builder.plugged("mean", NDArray::scalar(1f32))) / 2.5]);
    finite.tap("y");
    insta::assert_snapshot!(builder.build()?);
    Ok(())
}
