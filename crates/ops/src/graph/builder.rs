//! Adding funnels and tanks, and naming them.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use pourback_core::{DType, MAX_RANK, NDArray};

use super::wiring::{End, Node};
use super::{Graph, Plug, Source, Tube, TubeId, Wiring};
use crate::error::ensure;
use crate::{AnyTank, Error, MAX_PORTS, Registry, Result, Tank, Type, Value};

/// The deepest that lists and maps nest. JSON takes three levels for each map, and is read to 128.
const MAX_DEPTH: usize = 32;

/// Builds a [`Graph`], checking each tank's inputs as it is added.
///
/// So that [`Tube`]s can be used like numbers, nothing here fails on the spot: the first mistake is what
/// [`build`](Self::build) gives.
#[derive(Debug, Default)]
pub struct GraphBuilder(pub(super) RefCell<State>);

#[derive(Debug, Default)]
pub(super) struct State {
    pub wiring: Wiring,
    /// For each tube, its value if that is known already.
    pub values: Vec<Option<Value>>,
    pub mistake: Option<Error>,
    /// What each new name starts with.
    pub prefix: String,
    node_names: HashSet<String>,
    /// For each stem of default names, a number below which none is free.
    lowest_free: HashMap<String, usize>,
}

/// What can go into a slot.
#[derive(Debug, Clone)]
pub enum Input<'g> {
    /// The output of another tank, or a funnel.
    Tube(Tube<'g>),
    /// A value that is the same in every pour, and is saved with the graph.
    Constant(Value),
    /// A Rust number. As with Python's in NumPy, it takes the dtype of the first slot if that is of its kind.
    Number(NDArray),
    /// A new funnel, named after the slot.
    Funnel(Type),
    /// These, joined by a `tube_list` tank.
    List(Vec<Input<'g>>),
}

macro_rules! inputs {
    ($($ty:ty: $value:ident => $input:expr;)*) => {$(
        impl<'g> From<$ty> for Input<'g> {
            fn from($value: $ty) -> Self { $input }
        }
    )*};
}

inputs! {
    Tube<'g>: tube => Self::Tube(tube);
    Value: value => Self::Constant(value);
    NDArray: array => Self::Constant(array.into());
    &NDArray: array => Self::Constant(array.into());
    Type: ty => Self::Funnel(ty);
    f64: number => Self::Number(NDArray::scalar(number));
    i64: number => Self::Number(NDArray::scalar(number));
    i32: number => i64::from(number).into();
    bool: flag => NDArray::scalar(flag).into();
    &str: text => NDArray::from_strs([text]).and_then(|text| text.reshape(&[])).expect("a literal is under 4 GiB").into();
}

impl<'g, T: Into<Self>> From<Vec<T>> for Input<'g> {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<'g, const N: usize> From<[Tube<'g>; N]> for Input<'g> {
    fn from(tubes: [Tube<'g>; N]) -> Self {
        Vec::from(tubes).into()
    }
}

impl GraphBuilder {
    /// A builder of a graph whose `name` is the outermost name space.
    pub fn new(name: &str) -> Self {
        let prefix = if name.is_empty() { String::new() } else { format!("{name}/") };
        Self(
            State { wiring: Wiring { name: name.into(), ..Wiring::default() }, prefix, ..State::default() }
                .into(),
        )
    }

    /// Adds an input.
    pub fn funnel(&self, name: &str, ty: Type) -> Tube<'_> {
        self.tube(|state| state.funnel(state.named(name), ty, None))
    }

    /// Adds an input for batches like `sample`, with any number of rows. Each tank that is then added with
    /// all its inputs known pours at once, and [`Tube::value`] shows the result.
    pub fn funnel_like(&self, name: &str, sample: impl Into<Value>) -> Tube<'_> {
        let sample = sample.into();
        self.tube(|state| {
            let tube = state.funnel(state.named(name), Type::like(&sample), None)?;
            state.wiring.ty(tube).check(&sample)?;
            state.values[tube.0] = Some(sample);
            Ok(tube)
        })
    }

    /// Adds an input that is plugged with a constant, which can later be changed or removed by its name.
    pub fn plugged(&self, name: &str, value: impl Into<Value>) -> Tube<'_> {
        let value = value.into();
        self.tube(|state| state.funnel(state.named(name), Type::of(&value), Some(value.into())))
    }

    /// Adds a value that is the same in every pour.
    pub fn constant(&self, value: impl Into<Value>) -> Tube<'_> {
        self.tube(|state| state.constant(value.into()))
    }

    /// Adds a tank that has one tube, with an input in each of its slots.
    pub fn add<'g>(
        &'g self,
        tank: impl Into<AnyTank>,
        inputs: impl IntoIterator<Item: Into<Input<'g>>>,
    ) -> Tube<'g> {
        let [tube] = self.add_many(tank, inputs);
        tube
    }

    /// Adds a tank that has `N` tubes.
    pub fn add_many<'g, const N: usize>(
        &'g self,
        tank: impl Into<AnyTank>,
        inputs: impl IntoIterator<Item: Into<Input<'g>>>,
    ) -> [Tube<'g>; N] {
        let was_sound = self.0.borrow().mistake.is_none();
        let tubes = self.add_all(tank, inputs);
        let instead = if was_sound { Tube::at_fault(self) } else { Tube::broken(self) };
        self.attempt(|state| {
            let node = state.wiring.nodes.last().expect("it was just added");
            Error::check_count("tubes", N, tubes.len()).map_err(|cause| node.blame(cause))
        });
        std::array::from_fn(|port| tubes.get(port).copied().unwrap_or(instead))
    }

    /// Adds a tank, and gives all its tubes. After a mistake there are none.
    pub fn add_all<'g>(
        &'g self,
        tank: impl Into<AnyTank>,
        inputs: impl IntoIterator<Item: Into<Input<'g>>>,
    ) -> Vec<Tube<'g>> {
        let (tank, inputs) = (tank.into(), inputs.into_iter().map(Into::into).collect());
        let tubes = self.attempt(|state| state.add(None, tank, inputs, self));
        tubes.into_iter().flatten().map(|id| Tube { builder: self, id }).collect()
    }

    /// Puts `name/` before the name of all that `build` adds. Name spaces nest.
    pub fn name_space<T>(&self, name: &str, build: impl FnOnce() -> T) -> T {
        let inner = self.0.borrow().named(name) + "/";
        let outer = std::mem::replace(&mut self.0.borrow_mut().prefix, inner);
        let built = build();
        self.0.borrow_mut().prefix = outer;
        built
    }

    /// Plans the way back. Each tube that is neither used nor tapped becomes a tap, such as `Add_0/tubes/target`.
    pub fn build(&self) -> Result<Graph> {
        let state = self.0.borrow();
        state.mistake.clone().map_or_else(|| finish(state.wiring.clone()), Err)
    }

    /// Does nothing after the first mistake.
    pub(super) fn attempt<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Option<T> {
        let mut state = self.0.borrow_mut();
        if state.mistake.is_some() {
            return None;
        }
        change(&mut state).map_err(|mistake| state.mistake = Some(mistake)).ok()
    }

    fn tube(&self, add: impl FnOnce(&mut State) -> Result<TubeId>) -> Tube<'_> {
        self.attempt(add).map_or(Tube::broken(self), |id| Tube { builder: self, id })
    }
}

/// Taps what is left over.
pub(super) fn finish(mut wiring: Wiring) -> Result<Graph> {
    let mut used = vec![false; wiring.tubes.len()];
    wiring.nodes.iter().flat_map(|node| &node.inputs).for_each(|tube| used[tube.0] = true);
    wiring.taps.iter().for_each(|tap| used[tap.tube.0] = true);
    for node in &wiring.nodes {
        let unused = node.outputs.iter().enumerate().filter(|(_, tube)| !used[tube.0]);
        wiring.taps.extend(unused.map(|(port, &tube)| End { name: node.tube_name(port), tube, plug: None }));
    }
    Graph::new(wiring)
}

impl State {
    pub fn named(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    pub fn funnel(&mut self, name: String, ty: Type, plug: Option<Plug>) -> Result<TubeId> {
        let value = plug.as_ref().and_then(Plug::constant).cloned();
        let end = End { name, tube: TubeId(self.values.len()), plug };
        self.tube(Source::Funnel(self.wiring.funnels.len()), ty, value)
            .map_err(|cause| super::Side::Funnels.blame(&end, cause))?;
        self.wiring.funnels.push(end);
        Ok(TubeId(self.values.len() - 1))
    }

    pub fn constant(&mut self, value: Value) -> Result<TubeId> {
        self.tube(Source::Constant(value.clone()), Type::of(&value), Some(value))
    }

    fn tube(&mut self, source: Source, ty: Type, value: Option<Value>) -> Result<TubeId> {
        check_limits(&ty, 0, &mut 0)?;
        value.iter().try_for_each(|value| ty.check(value))?;
        self.values.push(value);
        Ok(self.wiring.add_tube(source, ty))
    }

    /// `Add_0`, with the lowest number that is free.
    fn default_name(&mut self, tank: &str) -> String {
        let capitalised = |word: &str| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
        };
        let stem = self.named(&tank.split('_').map(capitalised).collect::<String>());
        let number = self.lowest_free.entry(stem.clone()).or_default();
        while self.node_names.contains(&format!("{stem}_{number}")) {
            *number += 1;
        }
        format!("{stem}_{number}")
    }

    pub fn rename(&mut self, node: usize, name: String) -> Result<()> {
        let old = std::mem::replace(&mut self.wiring.nodes[node].name, name.clone());
        self.node_names.remove(&old);
        old.rsplit_once('_').and_then(|(stem, _)| self.lowest_free.remove(stem));
        // A funnel that was named after a slot follows its node.
        for &input in &self.wiring.nodes[node].inputs {
            if let Source::Funnel(funnel) = self.wiring.tubes[input.0].0
                && let Some(slot) = self.wiring.funnels[funnel]
                    .name
                    .strip_prefix(&old)
                    .filter(|rest| rest.starts_with("/slots/"))
            {
                self.wiring.funnels[funnel].name = [&name, slot].concat();
            }
        }
        if self.node_names.insert(name.clone()) { Ok(()) } else { Err(Error::DuplicateName(name)) }
    }

    /// Adds a node for whatever `inputs` stand for. Its `name` must have its prefix already.
    pub fn add(
        &mut self,
        name: Option<String>,
        tank: AnyTank,
        inputs: Vec<Input<'_>>,
        builder: &GraphBuilder,
    ) -> Result<Vec<TubeId>> {
        let mut node = self.node(name, tank);
        let dtype = inputs.iter().find_map(|input| match input {
            Input::Tube(tube) if std::ptr::eq(tube.builder, builder) => {
                self.wiring.ty(tube.id).array().ok().map(|ty| ty.0)
            }
            Input::Constant(Value::Array(array)) => Some(array.dtype()),
            Input::Funnel(ty) => ty.array().ok().map(|ty| ty.0),
            _ => None,
        });
        Error::check_count("inputs", node.ports.slots.len(), inputs.len())
            .map_err(|cause| node.blame(cause))?;
        for (slot, input) in inputs.into_iter().enumerate() {
            let tube = match input {
                Input::Tube(tube) if std::ptr::eq(tube.builder, builder) => Ok(tube.id),
                Input::Tube(_) => Err(Error::ForeignTube),
                Input::Constant(value) => self.constant(value),
                Input::Number(number) => adapt(number, dtype, &node.ports.slots[slot])
                    .and_then(|number| self.constant(number.into())),
                Input::Funnel(ty) => self.funnel(node.slot_name(slot), ty, None),
                Input::List(items) => self
                    .add(None, crate::tanks::TubeList { num: items.len() }.into(), items, builder)
                    .map(|tubes| tubes[0]),
            };
            node.inputs.push(tube.map_err(|cause| node.blame(cause))?);
        }
        self.insert(node)
    }

    /// A node that is yet to get its inputs. Its name is taken from now on.
    pub fn node(&mut self, name: Option<String>, tank: AnyTank) -> Node {
        let name = name.unwrap_or_else(|| self.default_name(tank.name()));
        self.node_names.insert(name.clone());
        Node { name, ports: tank.ports(), tank, inputs: Vec::new(), outputs: Vec::new() }
    }

    /// Checks a node, gives it its tubes, and pours it if its inputs are known.
    pub fn insert(&mut self, mut node: Node) -> Result<Vec<TubeId>> {
        let mut add_tubes = || {
            ensure(
                node.ports.slots.len().max(node.ports.tubes.len()) <= MAX_PORTS,
                "a tank has at most 100,000 slots or tubes",
            )?;
            let is_impostor = matches!(node.tank, AnyTank::Custom(_))
                && Registry::builtin().find(node.tank.name()).is_some();
            ensure(!is_impostor, "a built-in tank has that name")?;
            Error::check_count("inputs", node.ports.slots.len(), node.inputs.len())?;
            let types =
                node.tank.infer(&node.inputs.iter().map(|&tube| self.wiring.ty(tube)).collect::<Vec<_>>())?;
            Error::check_count("types", node.ports.tubes.len(), types.len())?;
            let node = self.wiring.nodes.len();
            types
                .into_iter()
                .enumerate()
                .map(|(port, ty)| self.tube(Source::Output { node, port }, ty, None))
                .collect::<Result<_>>()
        };
        node.outputs = add_tubes().map_err(|cause| node.blame(cause))?;
        if let Some(inputs) =
            node.inputs.iter().map(|tube| self.values[tube.0].as_ref()).collect::<Option<Vec<_>>>()
        {
            let outputs = self.wiring.evaluate(&node, &inputs)?;
            node.outputs.iter().zip(outputs).for_each(|(tube, value)| self.values[tube.0] = Some(value));
        }
        let outputs = node.outputs.clone();
        self.wiring.nodes.push(node);
        Ok(outputs)
    }
}

/// A literal in the dtype beside it, unless that is of a lower kind.
fn adapt(number: NDArray, beside: Option<DType>, slot: &str) -> Result<NDArray> {
    match beside {
        Some(dtype) if dtype.is_float() => Ok(number.cast(dtype)?),
        Some(dtype) if dtype.is_integer() && number.dtype().is_integer() => {
            let narrow = number.cast(dtype)?;
            let fits =
                narrow.cast(DType::F64)? == number.cast(DType::F64)? && narrow.cast(DType::I64)? == number;
            if fits {
                Ok(narrow)
            } else {
                Err(Error::slot(slot, format!("a number that {dtype} holds"), number))
            }
        }
        _ => Ok(number),
    }
}

fn check_limits(ty: &Type, depth: usize, parts: &mut usize) -> Result<()> {
    *parts += usize::from(depth > 0);
    ensure(*parts <= MAX_PORTS, "a value has at most 100,000 parts")?;
    ensure(depth <= MAX_DEPTH, "lists and maps nest at most 32 deep")?;
    match ty {
        Type::Array { shape, .. } if shape.len() > MAX_RANK => {
            Err(pourback_core::Error::Rank(shape.len()).into())
        }
        Type::Map(entries) => {
            let mut keys = HashSet::default();
            entries.iter().try_for_each(|(key, item)| match keys.insert(key) {
                true => check_limits(item, depth + 1, parts),
                false => Err(Error::DuplicateName(key.clone())),
            })
        }
        _ => ty.items().try_for_each(|item| check_limits(item, depth + 1, parts)),
    }
}
