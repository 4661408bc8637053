//! Tanks joined by tubes, and run both ways.

mod builder;
mod combine;
mod ends;
mod flow;
mod fuse;
mod input;
mod mermaid;
mod parts;
mod plan;
mod plug;
mod program;
mod run;
mod saved;
mod state;
mod tube;
mod wiring;

use std::sync::{Arc, OnceLock};

pub use self::builder::GraphBuilder;
pub use self::ends::{Ends, Feed, Key};
pub use self::input::Input;
pub(crate) use self::parts::Holding;
use self::plan::Step;
pub use self::plug::{Known, Plug};
use self::program::{Pass, Program};
pub use self::run::Poured;
pub use self::tube::Tube;
use self::wiring::{Side, Source, TubeId, Wiring};
use crate::{Operand, Result, Tank, Type, Value, WayBack};

/// A short list that lies within its owner. A wide table runs thousands of graphs in turn, so each pointer that is
/// followed misses the cache.
type Few<T> = smallvec::SmallVec<T, 4>;

/// Tanks wired together, with a plan for the way back. Build one with a [`GraphBuilder`].
///
/// Inputs go into *funnels* and outputs come from *taps*. Clones are cheap, and runs share no state.
#[derive(Debug, Clone)]
pub struct Graph(Arc<Planned>);

#[derive(Debug)]
struct Planned {
    wiring: Wiring,
    /// For each tube, its value if that is the same in every pour.
    constants: Vec<Option<Value>>,
    /// For each node.
    ways_back: Vec<WayBack>,
    steps: Vec<Step>,
    /// Each is compiled when it first runs.
    programs: [OnceLock<Result<Program>>; Pass::COUNT],
}

impl Graph {
    /// The name that the graph was given, which may be empty.
    pub fn name(&self) -> &str {
        &self.0.wiring.name
    }

    /// The name and type of each funnel that takes a value, which a plugged one does not.
    pub fn funnels(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.open_ends(Side::Funnels)
    }

    /// The name and type of each tap that is not plugged.
    pub fn taps(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.open_ends(Side::Taps)
    }

    /// How many lists of arrays a residual of this graph has.
    pub fn residual_len(&self) -> usize {
        self.0.steps.len()
    }

    fn open_ends(&self, side: Side) -> impl Iterator<Item = (&str, &Type)> {
        let wiring = &self.0.wiring;
        wiring.open(side).map(|end| (end.name.as_str(), wiring.ty(end.tube)))
    }

    /// Computes what depends on constants alone, and plans the way back.
    fn new(wiring: Wiring) -> Result<Self> {
        wiring.check_names()?;
        let mut constants: Vec<_> =
            (0..wiring.tubes.len()).map(|tube| wiring.constant(TubeId(tube)).cloned()).collect();
        let mut ways_back = Vec::with_capacity(wiring.nodes.len());
        for node in &wiring.nodes {
            let operand =
                |tube: &TubeId| Operand { ty: wiring.ty(*tube), is_constant: constants[tube.0].is_some() };
            let way_back = node.tank.way_back(&node.inputs.iter().map(operand).collect::<Vec<_>>());
            crate::Error::check_count("roles", node.inputs.len(), way_back.roles.len())
                .map_err(|cause| node.blame(cause))?;
            if let Some(inputs) =
                node.inputs.iter().map(|tube| constants[tube.0].as_ref()).collect::<Option<Vec<_>>>()
            {
                let outputs = wiring.evaluate(node, &inputs)?;
                node.outputs.iter().zip(outputs).for_each(|(tube, value)| constants[tube.0] = Some(value));
            }
            ways_back.push(way_back);
        }
        let steps = plan::way_back(&wiring, &constants, &ways_back);
        Ok(Self(Arc::new(Planned { wiring, constants, ways_back, steps, programs: Default::default() })))
    }
}

impl Planned {
    fn program(&self, pass: Pass) -> Result<&Program> {
        self.programs[pass as usize].get_or_init(|| Program::new(self, pass)).as_ref().map_err(Clone::clone)
    }
}
