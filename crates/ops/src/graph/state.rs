//! The wiring so far, and the checks that each addition passes.

use foldhash::{HashMap, HashSet};
use pourback_core::MAX_RANK;

use super::input::adapt;
use super::wiring::{End, Node};
use super::{Few, GraphBuilder, Input, Plug, Side, Source, TubeId, Wiring};
use crate::error::ensure;
use crate::{AnyTank, Error, MAX_PORTS, Registry, Result, Tank, Type, Value};

/// The deepest that lists and maps nest. JSON takes three levels for each map, and is read to 128.
const MAX_DEPTH: usize = 32;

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

impl State {
    pub fn new(name: &str) -> Self {
        let prefix = if name.is_empty() { String::new() } else { format!("{name}/") };
        Self { wiring: Wiring { name: name.into(), ..Wiring::default() }, prefix, ..Self::default() }
    }

    pub fn named(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    /// The full name for a new node.
    pub fn unused_name(&self, name: &str) -> Result<String> {
        let name = self.named(name);
        if self.node_names.contains(&name) { Err(Error::DuplicateName(name)) } else { Ok(name) }
    }

    /// How many tubes, nodes, funnels and taps there are, unless there is a mistake.
    pub fn sizes(&self) -> Result<[usize; 4]> {
        let Wiring { tubes, nodes, funnels, taps, .. } = &self.wiring;
        self.mistake.clone().map_or(Ok([tubes.len(), nodes.len(), funnels.len(), taps.len()]), Err)
    }

    /// Forgets what was added since it had these [`sizes`](Self::sizes).
    pub fn truncate(&mut self, [tubes, nodes, funnels, taps]: [usize; 4]) {
        self.values.truncate(tubes);
        self.wiring.tubes.truncate(tubes);
        self.wiring.nodes.truncate(nodes);
        self.wiring.funnels.truncate(funnels);
        self.wiring.taps.truncate(taps);
        self.node_names = self.wiring.nodes.iter().map(|node| node.name.clone()).collect();
        self.lowest_free.clear();
    }

    pub fn funnel(&mut self, name: String, ty: Type, plug: Option<Plug>) -> Result<TubeId> {
        let value = plug.as_ref().and_then(Plug::constant).cloned();
        let end = End { name, tube: TubeId(self.values.len()), plug };
        self.tube(Source::Funnel(self.wiring.funnels.len()), ty, value)
            .map_err(|cause| Side::Funnels.blame(&end, cause))?;
        self.wiring.funnels.push(end);
        Ok(TubeId(self.values.len() - 1))
    }

    pub fn constant(&mut self, value: Value) -> Result<TubeId> {
        self.tube(Source::Constant(value.clone()), Type::of(&value), Some(value))
    }

    fn tube(&mut self, source: Source, ty: Type, value: Option<Value>) -> Result<TubeId> {
        check_limits(&ty, 0, &mut 0)?;
        if let Some(value) = &value {
            ty.check(value)?;
        }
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
        if self.node_names.contains(&name) && self.wiring.nodes[node].name != name {
            return Err(Error::DuplicateName(name));
        }
        let old = std::mem::replace(&mut self.wiring.nodes[node].name, name.clone());
        self.node_names.remove(&old);
        if let Some((stem, _)) = old.rsplit_once('_') {
            self.lowest_free.remove(stem);
        }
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
        self.node_names.insert(name);
        Ok(())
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
        Node { name, ports: tank.ports(), tank, inputs: Few::new(), outputs: Few::new() }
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
        let outputs = node.outputs.to_vec();
        self.wiring.nodes.push(node);
        Ok(outputs)
    }
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    ensure(depth <= MAX_DEPTH, "lists and maps nest at most 32 deep")
}

fn check_limits(ty: &Type, depth: usize, parts: &mut usize) -> Result<()> {
    *parts += usize::from(depth > 0);
    ensure(*parts <= MAX_PORTS, "a value has at most 100,000 parts")?;
    check_depth(depth)?;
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
