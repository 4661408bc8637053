//! Saved graphs.

use pourback::DType;
use pourback::ops::{Example, Graph, GraphBuilder, Registry, Type, Value};
use pourback_core::NDArray;

use crate::{Outcome, in_repository, read};

/// Small numbers, which also serve as indices, or odd strings.
pub fn small_array(dtype: DType, shape: &[usize], seed: u64) -> pourback_core::Result<NDArray> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let places = 0..pourback_core::shape_len(shape)?;
    let strings = ["", "1.50", "2021-03-04", "Two red boats", "Ｎｏ ５ İ"];
    let flat = match dtype {
        DType::Str => NDArray::from_strs(places.map(|_| rng.choice(strings).unwrap()).collect::<Vec<_>>())?,
        DType::DateTime(unit) => NDArray::from_ticks(places.map(|_| rng.i64(-9..99)).collect(), unit),
        _ => NDArray::from_vec(places.map(|_| rng.u8(..3)).collect()).cast(dtype)?,
    };
    flat.reshape(shape)
}

/// Each tank alone, and a graph of many.
pub fn seeds() -> Vec<Vec<u8>> {
    let alone = |Example { tank, inputs }| {
        let builder = GraphBuilder::default();
        builder.add_all(tank, inputs.iter().map(Type::like));
        Some(builder.build().ok()?.to_json().ok()?.into_bytes())
    };
    let mut seeds = vec![read(in_repository("examples/standardise.json"))];
    for dtype in [DType::F64, DType::I64, DType::Bool, DType::Str, DType::ALL[DType::ALL.len() - 2]] {
        let array = small_array(dtype, &[3, 2], 0).unwrap();
        seeds.extend(
            Registry::builtin().entries().iter().filter_map(|entry| alone(entry.example(&array).ok()?)),
        );
    }
    seeds
}

/// A graph that loads is saved as one that loads too, and what it pours comes back.
pub fn graph(json: &[u8]) -> Outcome {
    const MOST_ELEMENTS: usize = 1_000;
    let graph = Graph::from_json(str::from_utf8(json)?, Registry::builtin())?;
    let saved = Graph::from_json(&graph.to_json().unwrap(), Registry::builtin()).unwrap();
    let seed = pourback_io::checksum(json);
    let leaf = |(_, ty): (String, &Type)| {
        let (dtype, extents) = ty.array().ok()?;
        let shape = Vec::from_iter(extents.iter().map(|extent| extent.unwrap_or(seed as usize % 5)));
        pourback_core::shape_len(&shape).ok().filter(|&len| len <= MOST_ELEMENTS)?;
        small_array(dtype, &shape, seed).ok()
    };
    let input =
        |(_, ty): (&str, &Type)| Value::from_leaves(ty, &mut ty.leaves("").into_iter().map_while(leaf));
    let inputs: Vec<Value> =
        graph.funnels().map(input).collect::<Option<_>>().ok_or("an input is too large")?;
    let poured = graph.pour(&inputs[..])?;
    assert_eq!(saved.pump(&poured.taps, &poured.residual).unwrap(), inputs);
    graph.decode(&poured.taps).ok();
    Ok(())
}
