//! Tanks joined by tubes, and run both ways.

mod builder;
mod corrections;
mod plan;
mod run;
mod saved;

use pourback_core::NDArray;

pub use self::builder::GraphBuilder;
use self::plan::Step;
use crate::{AnyTank, Error, Kept, Tank, Type, Value, WayBack};

/// A handle on a value in a graph: a funnel, a constant or a tank's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tube(usize);

/// Tanks wired together, with a plan for the way back. Build one with a [`GraphBuilder`].
///
/// Inputs go into *funnels* and outputs come from *taps*, both in the order in which they were added. A
/// graph is saved and loaded through serde.
#[derive(Debug, Clone)]
pub struct Graph {
    wiring: Wiring,
    way_back: Vec<Step>,
}

/// The result of a pour.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Poured {
    /// A value for each tap.
    pub taps: Vec<Value>,
    /// What pump needs besides them: a list of arrays, often empty, for each step of the way back.
    pub residual: Vec<Kept>,
}

impl Graph {
    /// The name and type of each tap.
    pub fn taps(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.wiring.taps.iter().map(|(name, tube)| (name.as_str(), self.wiring.ty(*tube)))
    }

    /// How many lists of arrays a residual of this graph has.
    pub fn residual_len(&self) -> usize {
        self.way_back.len()
    }
}

#[derive(Debug, Clone, Default)]
struct Wiring {
    tubes: Vec<(Source, Type)>,
    /// In an order in which they can run.
    nodes: Vec<Node>,
    funnels: Vec<(String, Tube)>,
    taps: Vec<(String, Tube)>,
}

#[derive(Debug, Clone)]
enum Source {
    Funnel(usize),
    Constant(Box<Value>),
    Output { node: usize, port: usize },
}

#[derive(Debug, Clone)]
struct Node {
    name: String,
    tank: AnyTank,
    inputs: Vec<Tube>,
    outputs: Vec<Tube>,
    way_back: WayBack,
}

impl Wiring {
    fn ty(&self, tube: Tube) -> &Type {
        &self.tubes[tube.0].1
    }

    fn constant(&self, tube: Tube) -> Option<&Value> {
        if let Source::Constant(value) = &self.tubes[tube.0].0 { Some(value) } else { None }
    }

    fn constant_array(&self, tube: Tube) -> Option<&NDArray> {
        self.constant(tube)?.array().ok()
    }

    /// A funnel's name, or `node.tube`. A node's only tube goes by the node's name.
    fn name(&self, tube: Tube) -> String {
        match self.tubes[tube.0].0 {
            Source::Funnel(funnel) => self.funnels[funnel].0.clone(),
            Source::Constant(_) => "a constant".into(),
            Source::Output { node, port } => {
                match (&self.nodes[node].name, self.nodes[node].tank.ports().tubes) {
                    (name, [_]) => name.clone(),
                    (name, tubes) => [name, ".", tubes[port]].concat(),
                }
            }
        }
    }
}

fn at_node(name: &str, tank: &AnyTank, cause: Error) -> Error {
    Error::AtNode { node: name.into(), tank: tank.ports().tank, cause: Box::new(cause) }
}
