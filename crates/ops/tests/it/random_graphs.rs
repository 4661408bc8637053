//! Graphs of up to 20 tanks from the whole catalogue, wired at random.

use fastrand::Rng;
use pourback_core::{DType, NDArray, TimeUnit};
use pourback_ops::conformance::awkward;
use pourback_ops::{Example, Graph, GraphBuilder, Input, Registry, Tank, Tube, Type, Value};

use crate::{normal, round_trip};

const DTYPES: [DType; 9] = {
    use DType::*;
    [F64, F64, F32, F16, I64, U8, Bool, Str, DateTime(TimeUnit::Millisecond)]
};

/// Whether a tank takes these inputs, with any number of rows.
fn accepts(Example { tank, inputs }: &Example, types: &[Type]) -> bool {
    let scratch = GraphBuilder::default();
    scratch.add_all(tank.clone(), types.iter().cloned());
    scratch.build().and_then(|graph| graph.pour(&inputs[..])).is_ok()
}

struct Draft<'g> {
    builder: &'g GraphBuilder,
    random: Rng,
    tubes: Vec<Tube<'g>>,
    inputs: Vec<Value>,
}

impl<'g> Draft<'g> {
    fn funnel(&mut self, value: Value) -> Tube<'g> {
        self.inputs.push(value.clone());
        self.tubes.push(self.builder.funnel_like(&format!("in{}", self.inputs.len()), value));
        self.tubes[self.tubes.len() - 1]
    }

    fn recent(&mut self) -> Tube<'g> {
        let back = self.random.usize(..self.tubes.len()).min(self.random.usize(..6));
        self.tubes[self.tubes.len() - 1 - back]
    }

    /// Adds a tank, unless the one that was drawn refuses what it was given.
    fn grow(&mut self) -> Option<String> {
        let entries = Registry::builtin().entries();
        // The element-wise ones come first, and are drawn more often so that they form runs.
        let among = if self.random.bool() { 8 } else { entries.len() };
        let (entry, main) = (&entries[self.random.usize(..among)], self.recent());
        let a = main.value().ok()?.into_array().ok().filter(|a| a.len() < 5_000 && a.rank() < 6)?;
        let mut example = entry.example(&a).ok().filter(|example| example.tank.name() != "print_val")?;
        let mut tubes = vec![None; example.inputs.len()];
        for (slot, (input, tube)) in example.inputs.iter_mut().zip(&mut tubes).enumerate() {
            *tube = if *input == Value::from(&a) {
                Some(main)
            } else {
                (slot > 0 && self.random.bool()).then(|| self.recent())
            };
            tube.iter().for_each(|tube| *input = tube.value().unwrap());
        }
        let are_funnels: Vec<_> = tubes.iter().map(|_| self.random.bool()).collect();
        let ty = |slot: usize| match (tubes[slot], are_funnels[slot]) {
            (Some(tube), _) => tube.ty().unwrap(),
            (_, true) => Type::like(&example.inputs[slot]),
            _ => Type::of(&example.inputs[slot]),
        };
        accepts(&example, &Vec::from_iter((0..tubes.len()).map(ty))).then_some(())?;
        let input = |(slot, value): (usize, Value)| match (tubes[slot], are_funnels[slot]) {
            (Some(tube), _) => Input::Tube(tube),
            (_, true) => self.funnel(value).into(),
            _ => value.into(),
        };
        let inputs: Vec<_> = example.inputs.into_iter().enumerate().map(input).collect();
        self.tubes.extend(self.builder.add_all(example.tank, inputs));
        if self.random.u8(..8) == 0 {
            self.recent().tap(&format!("out{}", self.tubes.len()));
        }
        Some(entry.name.clone())
    }
}

fn random_graph(seed: u64, used: &mut Vec<String>) -> (Graph, Vec<Value>) {
    let builder = GraphBuilder::default();
    let mut draft =
        Draft { builder: &builder, random: Rng::with_seed(seed), tubes: Vec::new(), inputs: Vec::new() };
    let shapes: [&[usize]; 7] = [&[4, 5], &[4, 5], &[5], &[4, 1], &[], &[0, 5], &[3, 4, 5]];
    for _ in 0..draft.random.usize(1..4) {
        let (dtype, shape) = (draft.random.choice(DTYPES).unwrap(), draft.random.choice(shapes).unwrap());
        let ordinary: Option<NDArray> = normal(shape, seed).cast(dtype).ok().filter(|_| draft.random.bool());
        draft.funnel(ordinary.unwrap_or_else(|| awkward(dtype, shape).unwrap()).into());
    }
    let tanks = draft.random.usize(1..=20);
    used.extend((0..1_000).filter_map(|_| draft.grow()).take(tanks));
    (builder.build().unwrap(), draft.inputs)
}

#[test]
fn random_graphs_pump_back_after_saving_and_loading() {
    let mut used = Vec::new();
    for seed in 0..std::env::var("POURBACK_GRAPHS").map_or(1_500, |count| count.parse().unwrap()) {
        let (graph, inputs) = random_graph(seed, &mut used);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let poured = round_trip(&graph, &inputs);
            // Decoding may be refused, but must not panic.
            _ = graph.decode(poured.taps);
        }));
        assert!(outcome.is_ok(), "seed {seed}: {}", graph.to_json().unwrap());
    }
    let unused = Registry::builtin().entries().iter().filter(|entry| !used.contains(&entry.name));
    assert_eq!(Vec::from_iter(unused.map(|entry| &entry.name)), ["print_val"]);
}
