//! The checks that every tank must pass, built in or not.
//!
//! A tank's [example](Entry::example) is run on each type that it accepts, with NaN payloads, signed zeros,
//! subnormals and the extremes of integers, in empty, scalar, broadcast, strided and large arrays. Each time:
//!
//! - the outputs have the inferred types, and the same bits on every backend and in every layout;
//! - a saved and loaded copy of the graph pumps every bit back;
//! - decoding gives values of the input's type, or says that it needs the residual.
//!
//! A tank with an estimate must also keep less than a copy of what it restores.

use pourback_core::{Auto, Backend, DType, NDArray, Order, Serial, Slice, TimeUnit, s};

use crate::value::byte_len;
use crate::{
    Entry, Error, Example, Graph, GraphBuilder, Input, Operand, Poured, Registry, Result, Role, Tank, Type,
    Value,
};

/// How a tank failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{tank} on {input}: {fault}")]
pub struct Failure {
    /// The tank's name.
    pub tank: String,
    /// What it was given.
    pub input: String,
    /// What went wrong.
    pub fault: String,
}

/// Checks one tank of a registry on the built-in backends and on `backends`. Gives the number of cases that ran.
pub fn check(entry: &Entry, registry: &Registry, backends: &[&dyn Backend]) -> Result<usize, Failure> {
    let suite = Suite { entry, registry, backends: [&[&Serial as &dyn Backend, &Auto], backends].concat() };
    let (mut cases, mut is_first) = (0, true);
    let failure = |input: &str, fault: Error| Failure {
        tank: entry.name.clone(),
        input: input.into(),
        fault: fault.to_string(),
    };
    // The first that a tank accepts is also tried at full size.
    let usual = [DType::F64, DType::I64, DType::DateTime(TimeUnit::Second)];
    for dtype in usual.into_iter().chain(DType::ALL.into_iter().filter(|dtype| !usual.contains(dtype))) {
        let before = cases;
        for (layout, a) in probes(dtype).map_err(|fault| failure(dtype.name(), fault))? {
            cases += suite
                .run(&a)
                .map_err(|fault| failure(&format!("{layout} {}", Type::of(&a.into())), fault))?;
        }
        if cases > before && std::mem::take(&mut is_first) {
            cases += suite
                .run_large(dtype)
                .map_err(|fault| failure(&format!("a large array of {dtype}"), fault))?;
        }
    }
    if cases == 0 { Err(failure("anything", fault("it accepts no input"))) } else { Ok(cases) }
}

/// The values of a dtype that are the most likely to be lost, over and over.
pub fn awkward(dtype: DType, shape: &[usize]) -> Result<NDArray> {
    let len = shape.iter().product();
    let few = match dtype {
        DType::Str => NDArray::from_strs([
            "1.50",
            "",
            "é\0",
            "NA",
            "2021-03-04",
            "-0",
            "a string of over 16 bytes",
            " ",
            "𝄞",
            "1e400",
            "1.50",
        ])?,
        _ => {
            let top = i64::MIN >> (64 - 8 * dtype.width());
            let bits =
                |value: f64| Ok::<i64, Error>(NDArray::scalar(value).cast(dtype)?.to_words()?.get(&[])?);
            let (infinity, nan, usual) = if dtype.is_float() {
                (bits(f64::INFINITY)?, bits(f64::NAN)?, bits(2.7)?)
            } else {
                (9, 2, 5)
            };
            let words = [
                usual,
                top,
                1,
                -1,
                !top,
                infinity,
                infinity + 5,
                infinity - 1,
                0,
                nan,
                top | infinity,
                top + 1,
                top | usual,
            ];
            NDArray::from_words(&NDArray::from(words), dtype)?
        }
    };
    Ok(few.take_rows(&Vec::from_iter((0..few.len()).cycle().take(len)))?.reshape(shape)?)
}

fn probes(dtype: DType) -> Result<Vec<(&'static str, NDArray)>> {
    let shapes: [&[usize]; 8] = [&[], &[0], &[2, 0], &[0, 2, 3], &[1], &[13], &[4, 5], &[2, 3, 7]];
    let mut probes = shapes
        .into_iter()
        .map(|shape| Ok(("a plain", awkward(dtype, shape)?)))
        .collect::<Result<Vec<_>>>()?;
    probes.extend([
        ("a transposed", awkward(dtype, &[5, 4])?.transpose()),
        ("a strided", awkward(dtype, &[7, 11])?.slice(s![..;-2, Slice::from(1..);3])?),
        ("a broadcast", awkward(dtype, &[13, 1])?.broadcast_to(&[2, 13, 3])?),
    ]);
    Ok(probes)
}

fn fault(what: &str) -> Error {
    Error::Parameter(what.into())
}

fn expect(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(fault(otherwise)) }
}

/// How much of the inputs is known when the graph is built.
#[derive(Clone, Copy, PartialEq)]
enum Knowledge {
    Shapes,
    Ranks,
    /// The first input's shape, and all of the others.
    Constants,
}

struct Suite<'a> {
    entry: &'a Entry,
    registry: &'a Registry,
    backends: Vec<&'a dyn Backend>,
}

impl Suite<'_> {
    /// The number of cases, which is 0 if the tank refuses the type.
    fn run(&self, a: &NDArray) -> Result<usize> {
        let Ok(example) = self.entry.example(a) else { return Ok(0) };
        if build(&example, Knowledge::Shapes).is_err() {
            return Ok(0);
        }
        let each =
            [Knowledge::Shapes, Knowledge::Ranks, Knowledge::Constants].map(|known| build(&example, known));
        each.into_iter()
            .flatten()
            .try_fold(0, |cases, graph| self.run_graph(&graph, &example).map(|_| cases + 1))
    }

    /// Enough for several threads: ordinary values, and then awkward ones.
    fn run_large(&self, dtype: DType) -> Result<usize> {
        const SHAPE: [usize; 2] = [20_011, 15];
        let hashes = (0..SHAPE.iter().product::<usize>() as i64).map(|at| at * 7_919 % 9_973 % 997);
        let ordinary = match dtype {
            DType::Str => NDArray::from_strs(hashes.map(|hash| hash.to_string()))?,
            _ if dtype.is_float() => {
                NDArray::from_vec(hashes.map(|hash| 1.0 + hash as f64 / 300.0).collect()).cast(dtype)?
            }
            _ => NDArray::from_vec(hashes.map(|hash| hash % 5).collect()).cast(dtype)?,
        };
        let mut cases = 0;
        for (a, is_ordinary) in [(ordinary.reshape(&SHAPE)?, true), (awkward(dtype, &SHAPE)?, false)] {
            let Ok(example) = self.entry.example(&a) else { continue };
            let Ok(graph) = build(&example, Knowledge::Shapes) else { continue };
            let poured = self.run_graph(&graph, &example)?;
            let types: Vec<_> = example.inputs.iter().map(Type::of).collect();
            let operands: Vec<_> = types.iter().map(|ty| Operand { ty, is_constant: false }).collect();
            let has_estimate = example.tank.way_back(&operands).roles.contains(&Role::Restored);
            let all_inputs: usize =
                example.inputs.iter().flat_map(Value::leaves).map(|leaf| byte_len(&leaf)).sum();
            expect(
                !(is_ordinary && has_estimate) || poured.residual_bytes() < all_inputs,
                "it keeps as much as a copy of its inputs",
            )?;
            cases += 1;
        }
        Ok(cases)
    }

    fn run_graph(&self, graph: &Graph, example: &Example) -> Result<Poured> {
        let inputs = &example.inputs[..graph.funnels().count()];
        let loaded = Graph::from_json(&graph.to_json()?, self.registry)?;
        let poured = graph.pour_on(inputs, &Serial)?;
        for (tap, (_, ty)) in poured.taps.iter().zip(graph.taps()) {
            ty.check(tap)?;
        }
        let copies: Vec<_> = inputs.iter().map(contiguous).collect::<Result<_>>()?;
        for &backend in &self.backends {
            expect(
                loaded.pour_on(&copies[..], backend)? == poured,
                "another backend or layout, or a loaded copy, gives other bits",
            )?;
            expect(
                loaded.pump_on(&poured.taps, &poured.residual, backend)? == inputs,
                "pump gives other bits than were poured",
            )?;
        }
        match loaded.decode(&poured.taps) {
            Err(Error::AtNode { cause, .. }) if *cause == Error::NeedsResidual => Ok(poured),
            Ok(_) | Err(Error::NeedsResidual) => Ok(poured),
            Err(error) => Err(error),
        }
    }
}

fn build(example: &Example, known: Knowledge) -> Result<Graph> {
    fn open(ty: Type) -> Type {
        match ty {
            Type::Array { dtype, shape } => Type::Array { dtype, shape: vec![None; shape.len()] },
            Type::List(items) => Type::List(items.into_iter().map(open).collect()),
            Type::Map(entries) => Type::Map(entries.into_iter().map(|(key, ty)| (key, open(ty))).collect()),
        }
    }
    let input = |(slot, value): (usize, &Value)| match known {
        Knowledge::Constants if slot > 0 => Input::Constant(value.clone()),
        Knowledge::Ranks => Input::Funnel(open(Type::of(value))),
        _ => Input::Funnel(Type::of(value)),
    };
    let builder = GraphBuilder::default();
    builder.add_all(example.tank.clone(), example.inputs.iter().enumerate().map(input));
    builder.build()
}

fn contiguous(value: &Value) -> Result<Value> {
    let leaves = value.leaves().iter().map(|leaf| leaf.copy(Order::C)).collect::<Result<Vec<_>, _>>()?;
    Value::from_leaves(&Type::of(value), &mut leaves.into_iter()).ok_or(Error::NotGiven)
}
