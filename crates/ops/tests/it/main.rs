//! Tests of the public interface.

mod dates;
mod fit;
mod graphs;
mod numbers;
mod tanks;

use pourback_core::NDArray;
use pourback_ops::{AnyTank, Graph, GraphBuilder, Poured, Tank, Type, Value};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A graph of one tank, with a funnel for each of `inputs` and a tap for each tube.
fn alone(tank: impl Into<AnyTank>, inputs: &[NDArray]) -> pourback_ops::Result<Graph> {
    let (tank, mut builder): (AnyTank, _) = (tank.into(), GraphBuilder::default());
    let ports = tank.ports();
    let funnel = |(slot, input): (&&str, &NDArray)| builder.funnel(slot, Type::of(&input.clone().into()));
    let funnels: Vec<_> = ports.slots.iter().zip(inputs).map(funnel).collect();
    let tubes = match ports.tubes.len() {
        1 => builder.add::<1>("tank", tank, &funnels)?.to_vec(),
        _ => builder.add::<2>("tank", tank, &funnels)?.to_vec(),
    };
    ports.tubes.iter().zip(tubes).for_each(|(name, tube)| builder.tap(name, tube));
    builder.build()
}

/// Pours, and checks that a saved and loaded copy of the graph pumps every bit back.
fn round_trip(graph: &Graph, inputs: &[NDArray]) -> Poured {
    let inputs: Vec<Value> = inputs.iter().cloned().map(Value::from).collect();
    let poured = graph.pour(inputs.clone()).unwrap();
    let loaded: Graph = serde_json::from_str(&serde_json::to_string(graph).unwrap()).unwrap();
    assert_eq!(loaded.pump(poured.taps.clone(), &poured.residual).unwrap(), inputs);
    poured
}

/// How many elements a residual holds.
fn residual_len(poured: &Poured) -> usize {
    poured.residual.iter().flatten().map(NDArray::len).sum()
}

fn strs(cells: &[impl AsRef<str>]) -> NDArray {
    NDArray::from_strs(cells).unwrap()
}

fn texts(value: &Value) -> Vec<String> {
    value.array().unwrap().strings().unwrap().iter().map(String::from).collect()
}
