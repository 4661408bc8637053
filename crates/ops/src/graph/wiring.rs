//! Which tube feeds which slot, and the names of both.

use pourback_core::{Auto, Backend};

use super::{Few, Plug};
use crate::{AnyTank, Error, Forth, Kept, Operand, Ports, Result, Role, Tank, Type, Value, Values};

/// A funnel, a constant or a tank's output, by its place in [`Wiring::tubes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct TubeId(pub usize);

#[derive(Debug, Clone, Default)]
pub(super) struct Wiring {
    pub name: String,
    pub tubes: Vec<(Source, Type)>,
    /// In an order in which they can run.
    pub nodes: Vec<Node>,
    pub funnels: Vec<End>,
    pub taps: Vec<End>,
}

#[derive(Debug, Clone)]
pub(super) enum Source {
    Funnel(usize),
    /// A plug without a name of its own.
    Constant(Value),
    Output {
        node: usize,
        port: usize,
    },
}

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub name: String,
    pub tank: AnyTank,
    pub ports: Ports,
    pub inputs: Few<TubeId>,
    pub outputs: Few<TubeId>,
}

/// A funnel or a tap.
#[derive(Debug, Clone)]
pub(super) struct End {
    pub name: String,
    pub tube: TubeId,
    pub plug: Option<Plug>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Funnels,
    Taps,
}

impl Side {
    pub fn noun(self) -> &'static str {
        ["funnel", "tap"][self as usize]
    }

    pub fn blame(self, end: &End, cause: Error) -> Error {
        Error::AtEnd { side: self.noun(), name: end.name.clone(), cause: cause.into() }
    }
}

impl Node {
    pub fn blame(&self, cause: Error) -> Error {
        Error::AtNode { node: self.name.clone(), tank: self.tank.name().into(), cause: cause.into() }
    }

    pub fn slot_name(&self, slot: usize) -> String {
        format!("{}/slots/{}", self.name, self.ports.slots[slot])
    }

    pub fn tube_name(&self, port: usize) -> String {
        format!("{}/tubes/{}", self.name, self.ports.tubes[port])
    }
}

impl Wiring {
    pub fn ty(&self, tube: TubeId) -> &Type {
        &self.tubes[tube.0].1
    }

    pub fn add_tube(&mut self, source: Source, ty: Type) -> TubeId {
        self.tubes.push((source, ty));
        TubeId(self.tubes.len() - 1)
    }

    pub fn ends(&self, side: Side) -> &[End] {
        if side == Side::Funnels { &self.funnels } else { &self.taps }
    }

    pub fn ends_mut(&mut self, side: Side) -> &mut Vec<End> {
        if side == Side::Funnels { &mut self.funnels } else { &mut self.taps }
    }

    /// The ends that are not plugged.
    pub fn open(&self, side: Side) -> impl Iterator<Item = &End> + Clone {
        self.ends(side).iter().filter(|end| end.plug.is_none())
    }

    /// The value of a funnel that is plugged with a constant.
    pub fn constant(&self, tube: TubeId) -> Option<&Value> {
        match &self.tubes[tube.0].0 {
            Source::Constant(value) => Some(value),
            Source::Funnel(funnel) => self.funnels[*funnel].plug.as_ref()?.constant(),
            Source::Output { .. } => None,
        }
    }

    /// A funnel's name, or `node.tube`. A node's only tube goes by the node's name.
    pub fn short_name(&self, tube: TubeId) -> Option<String> {
        Some(match self.tubes[tube.0].0 {
            Source::Funnel(funnel) => self.funnels[funnel].name.clone(),
            Source::Constant(_) => return None,
            Source::Output { node, port } => {
                match (&self.nodes[node].name, &self.nodes[node].ports.tubes[..]) {
                    (name, [_]) => name.clone(),
                    (name, tubes) => [name, ".", &tubes[port]].concat(),
                }
            }
        })
    }

    pub fn check_names(&self) -> Result<()> {
        let names = |ends: &[End]| ends.iter().map(|end| end.name.clone()).collect();
        check_distinct((0..self.tubes.len()).filter_map(|tube| self.short_name(TubeId(tube))).collect())?;
        check_distinct(self.nodes.iter().map(|node| node.name.clone()).collect())?;
        check_distinct(names(&self.taps))
    }

    /// Runs a node forward, and holds it to the types that it promised.
    pub fn forward(
        &self,
        node: &Node,
        inputs: &[&Value],
        roles: &[Role],
        backend: &dyn Backend,
    ) -> Result<(Values, Kept)> {
        let input_types: Few<_> = node.inputs.iter().map(|&tube| self.ty(tube)).collect();
        let mut kept = Kept::new();
        let outputs =
            node.tank.forward(Forth { inputs, input_types: &input_types, roles, kept: &mut kept, backend });
        let outputs = outputs.map_err(|cause| {
            // Extents that were open until now may break a rule, whose message names the slot.
            let types: Vec<_> = inputs.iter().map(|&input| Type::of(input)).collect();
            node.blame(node.tank.infer(&types.iter().collect::<Vec<_>>()).err().unwrap_or(cause))
        })?;
        Error::check_count("outputs", node.outputs.len(), outputs.len())
            .and_then(|()| {
                node.outputs.iter().zip(&outputs).try_for_each(|(&tube, value)| self.ty(tube).check(value))
            })
            .map_err(|cause| node.blame(cause))?;
        Ok((outputs, kept))
    }

    /// The outputs of a node, with no thought of the way back.
    pub fn evaluate(&self, node: &Node, inputs: &[&Value]) -> Result<Values> {
        let operands: Vec<_> =
            node.inputs.iter().map(|&tube| Operand { ty: self.ty(tube), is_constant: true }).collect();
        Ok(self.forward(node, inputs, &node.tank.way_back(&operands).roles, &Auto)?.0)
    }
}

fn check_distinct(mut names: Vec<String>) -> Result<()> {
    names.sort_unstable();
    match names.array_windows().find(|[first, second]| first == second) {
        Some([name, _]) => Err(Error::DuplicateName(name.clone())),
        None => Ok(()),
    }
}
