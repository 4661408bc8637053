//! One graph from two.

use super::builder::finish;
use super::state::State;
use super::wiring::End;
use super::{Graph, Key, Side, Source, TubeId, Wiring};
use crate::error::ensure;
use crate::{Error, Result};

impl Graph {
    /// Joins copies of two graphs with different names, under `name`. Each of the `joints` is a tap of this graph
    /// and the funnel of `second` that it is to feed.
    pub fn combine(
        &self,
        second: &Self,
        joints: impl IntoIterator<Item = (impl Into<Key>, impl Into<Key>)>,
        name: &str,
    ) -> Result<Self> {
        let (first, second) = (&self.0.wiring, &second.0.wiring);
        ensure(first.name != second.name, "graphs need different names to be combined")?;
        // A function looks for values in the name spaces around its own, where those of a nameless graph would be.
        let is_exposed = |own: &Wiring, other: &Wiring| {
            let mut plugs = own.funnels.iter().chain(&own.taps).flat_map(|end| &end.plug);
            other.name.is_empty() && plugs.any(|plug| plug.function_name().is_some())
        };
        ensure(
            !is_exposed(first, second) && !is_exposed(second, first),
            "a graph that is plugged with functions can only be combined with one that has a name",
        )?;
        let mut state = super::GraphBuilder::new(name).0.into_inner();
        let (mut joined_taps, mut fed) = (vec![false; first.taps.len()], vec![None; second.funnels.len()]);
        let tubes = state.copy(first, &vec![None; first.funnels.len()])?;
        for (tap, funnel) in joints {
            let tap = first.find(Side::Taps, &tap.into())?;
            let funnel = second.find(Side::Funnels, &funnel.into())?;
            let (tube, end) = (first.taps[tap].tube, &second.funnels[funnel]);
            if !first.ty(tube).overlaps(second.ty(end.tube)) {
                return Err(Side::Funnels.blame(end, Error::wrong_type(second.ty(end.tube), first.ty(tube))));
            }
            if fed[funnel].replace(tubes[tube.0]).is_some() {
                return Err(Side::Funnels.blame(end, Error::GivenTwice));
            }
            joined_taps[tap] = true;
        }
        let left = first.taps.iter().zip(joined_taps).filter(|&(_, is_joined)| !is_joined);
        state.copy_taps(left.map(|(tap, _)| tap), &tubes);
        let tubes = state.copy(second, &fed)?;
        state.copy_taps(second.taps.iter(), &tubes);
        finish(state.wiring)
    }

    /// As [`combine`](Self::combine), but it consumes both graphs.
    pub fn merge(
        self,
        second: Self,
        joints: impl IntoIterator<Item = (impl Into<Key>, impl Into<Key>)>,
        name: &str,
    ) -> Result<Self> {
        self.combine(&second, joints, name)
    }
}

impl State {
    /// Adds the nodes of a graph, and its funnels unless they are `fed`. Gives what became of each tube.
    fn copy(&mut self, wiring: &Wiring, fed: &[Option<TubeId>]) -> Result<Vec<TubeId>> {
        let mut tubes = vec![TubeId(0); wiring.tubes.len()];
        for (End { name, tube, plug }, fed) in wiring.funnels.iter().zip(fed) {
            tubes[tube.0] = fed
                .map_or_else(|| self.funnel(self.named(name), wiring.ty(*tube).clone(), plug.clone()), Ok)?;
        }
        for (tube, (source, _)) in tubes.iter_mut().zip(&wiring.tubes) {
            if let Source::Constant(value) = source {
                *tube = self.constant(value.clone())?;
            }
        }
        for old in &wiring.nodes {
            let mut node = self.node(Some(self.named(&old.name)), old.tank.clone());
            node.inputs = old.inputs.iter().map(|tube| tubes[tube.0]).collect();
            old.outputs.iter().zip(self.insert(node)?).for_each(|(old, new)| tubes[old.0] = new);
        }
        Ok(tubes)
    }

    fn copy_taps<'a>(&mut self, taps: impl Iterator<Item = &'a End>, tubes: &[TubeId]) {
        for End { name, tube, plug } in taps {
            self.wiring.taps.push(End { name: self.named(name), tube: tubes[tube.0], plug: plug.clone() });
        }
    }
}
