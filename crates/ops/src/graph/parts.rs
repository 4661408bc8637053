//! Looking into a graph, and new graphs from its parts.

use pourback_core::DType;

use super::state::State;
use super::wiring::End;
use super::{Graph, Step};
use crate::tanks::Cast;
use crate::{AnyTank, Error, Kept, Result, Tank};

/// What one list of a residual is for.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Holding<'a> {
    /// A value that nothing restores.
    Value,
    /// What this tank kept.
    Kept(&'a AnyTank),
    /// Where an estimate missed.
    Corrections,
}

impl Graph {
    /// The name and the tank of each node, in running order.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &AnyTank)> {
        self.0.wiring.nodes.iter().map(|node| (node.name.as_str(), &node.tank))
    }

    /// The names of the tanks that lead to each open tap through their first slots.
    pub fn paths(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        let wiring = &self.0.wiring;
        let source = |tube: &super::TubeId| match wiring.tubes[tube.0].0 {
            super::Source::Output { node, .. } => Some(&wiring.nodes[node]),
            _ => None,
        };
        wiring.open(super::Side::Taps).map(move |tap| {
            let back = std::iter::successors(source(&tap.tube), |node| source(node.inputs.first()?));
            let mut tanks: Vec<_> = back.map(|node| node.tank.name()).collect();
            tanks.reverse();
            (tap.name.as_str(), tanks)
        })
    }

    /// What each list of a residual is for.
    pub(crate) fn holdings(&self) -> impl Iterator<Item = Holding<'_>> {
        self.0.steps.iter().map(|step| match *step {
            Step::Load(_) => Holding::Value,
            Step::Estimate { node, .. } => Holding::Kept(&self.0.wiring.nodes[node].tank),
            Step::Plugs(_) | Step::Correct(_) => Holding::Corrections,
        })
    }

    /// Whether a residual says nothing about single rows, so that it serves any choice of them.
    pub(crate) fn serves_any_rows(&self, residual: &[Kept]) -> bool {
        self.holdings().zip(residual).all(|(holding, kept)| match holding {
            // Their codes for single cells come after the lists of spellings and of blanks.
            Holding::Kept(AnyTank::ParseNumber(_) | AnyTank::ParseDatetime(_)) => kept.len() <= 2,
            Holding::Kept(AnyTank::DecimalToFloat(_)) => kept.iter().all(|scale| scale.len() == 1),
            _ => kept.is_empty(),
        })
    }

    /// All that follows the node `name`, whose outputs become the funnels. With a `dtype` they are first cast from that.
    pub(crate) fn after(&self, name: &str, dtype: Option<DType>) -> Result<Self> {
        let (wiring, mut state) = (&self.0.wiring, State::default());
        let unknown = || Error::unknown("node", name, self.nodes().map(|(name, _)| name));
        let start = wiring.nodes.iter().position(|node| node.name == name).ok_or_else(unknown)?;
        let mut tubes = vec![None; wiring.tubes.len()];
        for (port, &old) in wiring.nodes[start].outputs.iter().enumerate() {
            let (ty, own) = (wiring.ty(old), wiring.ty(old).array()?.0);
            let mut tube = state.funnel(
                wiring.nodes[start].tube_name(port),
                ty.with_dtype(dtype.unwrap_or(own))?,
                None,
            )?;
            if dtype.is_some() {
                let mut cast = state.node(None, Cast::to(own).into());
                cast.inputs.push(tube);
                tube = state.insert(cast)?[0];
            }
            tubes[old.0] = Some(tube);
        }
        for old in &wiring.nodes[start + 1..] {
            let mut node = state.node(Some(old.name.clone()), old.tank.clone());
            for &input in &old.inputs {
                node.inputs.push(match wiring.constant(input) {
                    Some(value) => state.constant(value.clone())?,
                    None => tubes[input.0].ok_or(Error::ForeignTube)?,
                });
            }
            old.outputs.iter().zip(state.insert(node)?).for_each(|(old, new)| tubes[old.0] = Some(new));
        }
        for tap in &wiring.taps {
            state.wiring.taps.push(End { tube: tubes[tap.tube.0].ok_or(Error::ForeignTube)?, ..tap.clone() });
        }
        Self::new(state.wiring)
    }

    /// The same graph with other parameters, which must leave every type as it is.
    pub(crate) fn with_parameters(&self, change: impl Fn(&mut AnyTank)) -> Result<Self> {
        let mut wiring = self.0.wiring.clone();
        wiring.nodes.iter_mut().for_each(|node| change(&mut node.tank));
        Self::new(wiring)
    }
}
