//! Tests of the public interface.

mod conformance;
mod dates;
mod fit;
mod graphs;
mod numbers;
mod plugs;
mod random_graphs;
mod residuals;
mod saving;
mod shortcuts;
mod tanks;
mod text_tanks;
mod text_transforms;
mod transforms;

use pourback_core::{NDArray, Number};
use pourback_ops::{AnyTank, Graph, GraphBuilder, Poured, Registry, Type, Value};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A graph of one tank, with a funnel for each of `inputs` and a tap for each tube.
fn alone(tank: impl Into<AnyTank>, inputs: &[impl Into<Value> + Clone]) -> pourback_ops::Result<Graph> {
    let builder = GraphBuilder::default();
    builder.add_all(tank, inputs.iter().map(|input| Type::of(&input.clone().into())));
    builder.build()
}

/// Pours, and checks that a saved and loaded copy of the graph pumps every bit back.
fn round_trip(graph: &Graph, inputs: &[impl Into<Value> + Clone]) -> Poured {
    let inputs: Vec<Value> = inputs.iter().cloned().map(Into::into).collect();
    let poured = graph.pour(&inputs[..]).unwrap();
    let loaded = Graph::from_json(&graph.to_json().unwrap(), Registry::builtin()).unwrap();
    assert_eq!(loaded.pump(&poured.taps, &poured.residual).unwrap(), inputs);
    poured
}

/// The round trip of one tank.
fn run(tank: impl Into<AnyTank>, inputs: &[impl Into<Value> + Clone]) -> Poured {
    round_trip(&alone(tank, inputs).unwrap(), inputs)
}

/// The first output of one tank, after a round trip.
fn target(tank: impl Into<AnyTank>, inputs: &[impl Into<Value> + Clone]) -> NDArray {
    run(tank, inputs).taps[0].array().unwrap().clone()
}

/// How many elements a residual holds.
fn residual_len(poured: &Poured) -> usize {
    poured.residual.iter().flatten().map(NDArray::len).sum()
}

fn array<T: Number>(values: impl IntoIterator<Item = T>, shape: &[usize]) -> NDArray {
    NDArray::from_vec(values.into_iter().collect()).reshape(shape).unwrap()
}

fn floats(array: &NDArray) -> Vec<f64> {
    array.cast(pourback_core::DType::F64).unwrap().into_vec().unwrap()
}

/// Draws from the standard normal distribution.
fn normal(shape: &[usize], seed: u64) -> NDArray {
    let mut random = fastrand::Rng::with_seed(seed);
    let draw = |_| (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
    array((0..shape.iter().product::<usize>()).map(draw), shape)
}

#[track_caller]
fn assert_close(got: &NDArray, wanted: &[f64], tolerance: f64) {
    let is_close = |(got, wanted): (&f64, &f64)| (got - wanted).abs() <= tolerance * wanted.abs().max(1.0);
    assert!(
        got.len() == wanted.len() && floats(got).iter().zip(wanted).all(is_close),
        "{got} is not {wanted:?}"
    );
}

fn strs(cells: &[impl AsRef<str>]) -> NDArray {
    NDArray::from_strs(cells).unwrap()
}

fn texts(value: &Value) -> Vec<String> {
    value.array().unwrap().strings().unwrap().iter().map(String::from).collect()
}
