use std::assert_matches;

use pourback_core::{DType, NDArray, Order};
use pourback_ops::{Error, Graph, GraphBuilder, Known, Plug, Registry, Result, Type};

use crate::graphs::standardiser;
use crate::{residual_len, round_trip};

#[test]
fn constants_are_plugs_that_can_be_asked_for_changed_and_removed() -> Result<()> {
    let (graph, x) = (standardiser("net")?, NDArray::from([[3.0, 6.0]]));
    let poured = graph.pour(&x)?;
    let back = graph.pump(&poured.taps, &poured.residual)?;
    assert_eq!(back.len(), 1);
    assert_eq!(
        (back.get("mean")?, back.get(("Div_0", "b"))?),
        (NDArray::from([1.0, 2.0]).into(), NDArray::scalar(4.0).into())
    );

    let changed = graph.plug_funnel("mean", NDArray::from([3.0, 2.0]))?;
    assert_eq!(round_trip(&changed, &[&x]).taps["y"], NDArray::from([[0f32, 1.0]]));
    let open = graph.unplug_funnel(("Div_0", "b"))?;
    assert_eq!(open.funnels().last().map(|(name, _)| name), Some("net/Div_0/slots/b"));
    assert_eq!(round_trip(&open, &[x, NDArray::scalar(2.0)]).taps["y"], NDArray::from([[1f32, 2.0]]));
    assert!(graph.plug_funnel("mean", NDArray::from([3.0])).is_err());
    Ok(())
}

#[test]
fn a_function_is_saved_by_its_name() -> Result<()> {
    let first_row =
        Plug::function("first_row", |known: &Known<'_>| Ok(known.array("x")?.take(0, Some(0))?.into()));
    let (graph, x) = (
        standardiser("net")?.plug_funnel("mean", first_row.clone())?,
        NDArray::from([[3.0, 6.1], [7.0, 6.1]]),
    );
    let poured = graph.pour(&x)?;
    assert_eq!(poured.taps["y"], NDArray::from([[0f32, 0.0], [1.0, 0.0]]));

    let (json, mut registry) = (graph.to_json()?, Registry::default());
    assert!(
        Graph::from_json(&json, &registry)
            .unwrap_err()
            .to_string()
            .contains("\"first_row\" is not registered")
    );
    registry.add_function(first_row)?;
    let back = Graph::from_json(&json, &registry)?.pump(&poured.taps, &poured.residual)?;
    assert_eq!((&back["x"], back.get("mean")?), (&x, NDArray::from([3.0, 6.1]).into()));
    Ok(())
}

#[test]
fn a_plugged_tap_is_left_out_and_pump_is_exact_whatever_the_plug_gives() -> Result<()> {
    let builder = GraphBuilder::default();
    let x = builder.funnel("x", Type::vector(DType::F64));
    x.replace(x.isnan().tap("nans"), 0.0).tap("nums");
    let none = Plug::function("none", |known| {
        Ok(NDArray::zeros(DType::Bool, known.array("nums")?.shape(), Order::C)?.into())
    });
    let (open, whole, holed) = (builder.build()?, NDArray::from([1.0, 2.0]), NDArray::from([1.0, f64::NAN]));
    let graph = open.plug_tap("nans", none)?;
    assert_eq!(residual_len(&graph.pour(&whole)?), 0);
    assert_eq!(graph.decode(&whole)?["x"], whole);

    for graph in [graph, open.plug_tap("nans", NDArray::from([true; 5]))?] {
        let poured = graph.pour(&holed)?;
        assert_eq!((poured.taps.len(), poured.taps.get("nans")?), (1, NDArray::from([false, true]).into()));
        assert_eq!(graph.pump(&poured.taps, &poured.residual)?["x"], holed);
        let both = poured
            .taps
            .named()
            .map(|(name, value)| (name, value.clone()))
            .chain([("nans", poured.taps.get("nans")?)]);
        let refusal = graph.pump(Vec::from_iter(both), &poured.residual);
        assert_matches!(refusal, Err(Error::AtEnd { cause, .. }) if *cause == Error::Plugged);
        assert_eq!(graph.unplug_tap("nans")?.to_json(), open.to_json());
    }
    Ok(())
}

#[test]
fn a_function_never_reads_the_graph_that_it_was_combined_with() -> Result<()> {
    let product = |name| {
        let builder = GraphBuilder::new(name);
        let [x, k] = ["x", "k"].map(|name| builder.funnel(name, Type::vector(DType::F64)));
        (x * k).tap("y");
        builder.build()
    };
    let square = product("b")?.plug_funnel("k", Plug::function("same", |known| known.get("x").cloned()))?;
    let refusal = product("")?.combine(&square, [("y", "x")], "c").unwrap_err();
    assert!(refusal.to_string().contains("one that has a name"), "{refusal}");
    let combined = product("a")?.combine(&square, [("y", "x")], "c")?;
    assert!(combined.pour([NDArray::from([1.0]), NDArray::from([2.0])]).is_err());
    Ok(())
}
