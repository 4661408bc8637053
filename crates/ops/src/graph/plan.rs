//! Plans the way back: which estimates run, what is stored, and where corrections go.
//!
//! A residual has one entry for each step, so these rules are part of the saved graph's version.

use super::{Node, Tube, Wiring};
use crate::{Fidelity, Role};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Step {
    /// Nothing restores this tube, so the residual holds its value.
    Load(Tube),
    /// Runs a node's estimate. For each restored slot, the tube to set, unless it is already known.
    Estimate { node: usize, sets: Vec<Option<Tube>> },
    /// Makes an estimated tube exact.
    Correct(Tube),
}

pub(super) fn way_back(wiring: &Wiring) -> Vec<Step> {
    add_corrections(wiring, prune(wiring, schedule(wiring)))
}

impl Node {
    fn inputs_with(&self, wanted: Role) -> impl Iterator<Item = Tube> {
        self.inputs
            .iter()
            .zip(self.way_back.roles)
            .filter(move |&(_, &role)| role == wanted)
            .map(|(&tube, _)| tube)
    }

    /// The tubes that the estimate reads.
    fn needs(&self) -> impl Iterator<Item = Tube> {
        self.outputs.iter().copied().chain(self.inputs_with(Role::Passed))
    }
}

/// Works back from the taps, and stores a value only when no estimate can run without it.
fn schedule(wiring: &Wiring) -> Vec<Step> {
    let mut known: Vec<bool> =
        (0..wiring.tubes.len()).map(|tube| wiring.constant(Tube(tube)).is_some()).collect();
    wiring.taps.iter().for_each(|(_, tube)| known[tube.0] = true);
    let mut steps = Vec::new();
    loop {
        let unknown = |tube: &Tube| !known[tube.0];
        let useful = wiring.nodes.iter().enumerate().rev().filter(|(_, node)| {
            node.inputs_with(Role::Restored).any(|tube| unknown(&tube)) && !node.outputs.iter().all(unknown)
        });
        let ready = useful.clone().find(|(_, node)| !node.needs().any(|tube| unknown(&tube)));
        if let Some((index, node)) = ready {
            let learn = |tube: Tube| (!std::mem::replace(&mut known[tube.0], true)).then_some(tube);
            steps.push(Step::Estimate {
                node: index,
                sets: node.inputs_with(Role::Restored).map(learn).collect(),
            });
            continue;
        }
        let blocking = useful.flat_map(|(_, node)| node.needs());
        let Some(tube) = blocking.chain(wiring.funnels.iter().map(|funnel| funnel.1)).find(unknown) else {
            return steps;
        };
        known[tube.0] = true;
        steps.push(Step::Load(tube));
    }
}

/// Drops the steps that lead to no funnel.
fn prune(wiring: &Wiring, steps: Vec<Step>) -> Vec<Step> {
    let mut needed = vec![false; wiring.tubes.len()];
    wiring.funnels.iter().for_each(|(_, tube)| needed[tube.0] = true);
    let is_needed = |step: &Step| match step {
        Step::Load(tube) | Step::Correct(tube) => needed[tube.0],
        Step::Estimate { node, sets } => {
            let is_needed = sets.iter().flatten().any(|tube| needed[tube.0]);
            wiring.nodes[*node].needs().for_each(|tube| needed[tube.0] |= is_needed);
            is_needed
        }
    };
    let mut steps: Vec<Step> = steps.into_iter().rev().filter(is_needed).collect();
    steps.reverse();
    steps
}

/// Corrects each estimated value as late as possible: where something relies on its exact bits.
fn add_corrections(wiring: &Wiring, steps: Vec<Step>) -> Vec<Step> {
    let mut estimated = vec![false; wiring.tubes.len()];
    let mut plan = Vec::new();
    for step in steps {
        if let Step::Estimate { node, sets } = &step {
            let node = &wiring.nodes[*node];
            let approximate = node.way_back.fidelity == Fidelity::Approximate;
            let must_be_exact = node.needs().skip(if approximate { node.outputs.len() } else { 0 });
            plan.extend(
                must_be_exact.filter(|tube| std::mem::take(&mut estimated[tube.0])).map(Step::Correct),
            );
            sets.iter().flatten().for_each(|tube| estimated[tube.0] = approximate);
        }
        plan.push(step);
    }
    plan.extend(
        wiring.funnels.iter().map(|funnel| funnel.1).filter(|tube| estimated[tube.0]).map(Step::Correct),
    );
    plan
}
