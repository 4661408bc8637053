//! Plans the way back: which estimates run, what is stored, and where corrections go.
//!
//! A residual has one entry for each step, so these rules are part of the saved graph's version.

use std::collections::BTreeSet;

use super::wiring::Node;
use super::{Few, Side, TubeId, Wiring};
use crate::{Fidelity, Role, Value, WayBack};

/// A tube's value on the way back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Variable {
    pub tube: TubeId,
    /// Whether it may differ from what was poured.
    pub is_estimate: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Step {
    /// Nothing restores this tube, so the residual holds its value.
    Load(TubeId),
    /// Estimates each plugged tap, unless it is already known.
    Plugs(Few<Option<Variable>>),
    /// Runs a node's estimate from `outputs`. It sets each restored slot, unless that is already known.
    Estimate { node: usize, outputs: Few<Variable>, sets: Few<Option<Variable>> },
    /// Makes an estimated tube exact.
    Correct(TubeId),
}

impl Variable {
    pub fn exact(tube: TubeId) -> Self {
        Self { tube, is_estimate: false }
    }

    pub fn estimate(tube: TubeId) -> Self {
        Self { tube, is_estimate: true }
    }
}

pub(super) fn way_back(wiring: &Wiring, constants: &[Option<Value>], ways_back: &[WayBack]) -> Vec<Step> {
    let planner = Planner { wiring, ways_back };
    planner.add_corrections(planner.prune(planner.schedule(constants)))
}

pub(super) fn inputs_with<'a>(
    node: &'a Node,
    way_back: &'a WayBack,
    wanted: Role,
) -> impl Iterator<Item = TubeId> + 'a {
    node.inputs.iter().zip(&way_back.roles).filter(move |&(_, &role)| role == wanted).map(|(&tube, _)| tube)
}

struct Planner<'a> {
    wiring: &'a Wiring,
    ways_back: &'a [WayBack],
}

impl Planner<'_> {
    fn inputs(&self, node: usize, role: Role) -> impl Iterator<Item = TubeId> {
        inputs_with(&self.wiring.nodes[node], &self.ways_back[node], role)
    }

    fn goals(&self) -> impl Iterator<Item = TubeId> {
        self.wiring.open(Side::Funnels).map(|funnel| funnel.tube)
    }

    /// The outputs that a node's estimate reads.
    fn outputs(&self, node: usize, known: &[bool]) -> impl Iterator<Item = TubeId> {
        let outputs = &self.wiring.nodes[node].outputs;
        let copy =
            self.ways_back[node].from_any_tube.then(|| outputs.iter().find(|tube| known[tube.0])).flatten();
        outputs.iter().map(move |tube| *copy.unwrap_or(tube))
    }

    /// Works back from the taps, and stores a value only when no estimate can run without it.
    fn schedule(&self, constants: &[Option<Value>]) -> Vec<Step> {
        let wiring = self.wiring;
        let mut progress = Progress {
            wiring,
            known: constants.iter().map(Option::is_some).collect(),
            reached: BTreeSet::new(),
        };
        wiring.open(Side::Taps).for_each(|tap| _ = progress.learn(tap.tube));
        let plugged = wiring.taps.iter().filter(|tap| tap.plug.is_some());
        let mut steps = vec![Step::Plugs(plugged.map(|tap| progress.learn(tap.tube)).collect())];
        let mut goals = self.goals();
        loop {
            let Progress { known, reached, .. } = &mut progress;
            let unknown = |tube: &TubeId| !known[tube.0];
            reached.retain(|&node| self.inputs(node, Role::Restored).any(|tube| unknown(&tube)));
            let lacks = |&node: &usize| {
                self.outputs(node, known).chain(self.inputs(node, Role::Passed)).find(unknown)
            };
            let mut ready = reached.iter().rev().filter(|node| lacks(node).is_none());
            // Where two branches could restore a value, one that needs no corrections is cheaper.
            let sure = ready.clone().find(|&&node| self.ways_back[node].fidelity != Fidelity::Approximate);
            if let Some(&node) = sure.or_else(|| ready.next()) {
                let outputs = self.outputs(node, known).map(Variable::exact).collect();
                let sets = self.inputs(node, Role::Restored).map(|tube| progress.learn(tube)).collect();
                steps.push(Step::Estimate { node, outputs, sets });
                continue;
            }
            let Some(tube) = reached.iter().rev().find_map(lacks).or_else(|| goals.find(unknown)) else {
                return steps;
            };
            progress.learn(tube);
            steps.push(Step::Load(tube));
        }
    }

    /// Drops the steps that lead to no funnel.
    fn prune(&self, steps: Vec<Step>) -> Vec<Step> {
        let mut needed = vec![false; self.wiring.tubes.len()];
        self.goals().for_each(|tube| needed[tube.0] = true);
        let is_needed = |mut step: Step| {
            let (sets, reads) = match &mut step {
                Step::Load(tube) | Step::Correct(tube) => return needed[tube.0].then_some(step),
                Step::Plugs(sets) => (sets, Vec::new()),
                Step::Estimate { node, outputs, sets } => (
                    sets,
                    outputs
                        .iter()
                        .map(|output| output.tube)
                        .chain(self.inputs(*node, Role::Passed))
                        .collect(),
                ),
            };
            sets.iter_mut().for_each(|set| *set = set.filter(|set| needed[set.tube.0]));
            let is_needed = sets.iter().any(Option::is_some);
            reads.into_iter().for_each(|tube| needed[tube.0] |= is_needed);
            is_needed.then_some(step)
        };
        let mut steps: Vec<Step> = steps.into_iter().rev().filter_map(is_needed).collect();
        steps.reverse();
        steps
    }

    /// Corrects each estimated value as late as possible: where something relies on its exact bits.
    fn add_corrections(&self, steps: Vec<Step>) -> Vec<Step> {
        let (mut estimated, mut plan) = (vec![false; self.wiring.tubes.len()], Vec::new());
        for mut step in steps {
            let (sets, is_estimate) = match &mut step {
                Step::Load(_) | Step::Correct(_) => (&mut [][..], false),
                Step::Plugs(sets) => {
                    // A plug may not even have the right shape, so nothing builds on it before it is corrected.
                    sets.iter_mut().flatten().for_each(|set| set.is_estimate = true);
                    let corrections: Vec<_> =
                        sets.iter().flatten().map(|set| Step::Correct(set.tube)).collect();
                    plan.extend([step].into_iter().chain(corrections));
                    continue;
                }
                Step::Estimate { node, outputs, sets } => {
                    let fidelity = self.ways_back[*node].fidelity;
                    let strict =
                        outputs.iter().map(|output| output.tube).filter(|_| fidelity == Fidelity::Exact);
                    let must_be_exact = strict.chain(self.inputs(*node, Role::Passed));
                    plan.extend(
                        must_be_exact
                            .filter(|tube| std::mem::take(&mut estimated[tube.0]))
                            .map(Step::Correct),
                    );
                    outputs.iter_mut().for_each(|output| output.is_estimate = estimated[output.tube.0]);
                    (
                        &mut sets[..],
                        fidelity == Fidelity::Approximate || outputs.iter().any(|output| output.is_estimate),
                    )
                }
            };
            for set in sets.iter_mut().flatten() {
                (set.is_estimate, estimated[set.tube.0]) = (is_estimate, is_estimate);
            }
            plan.push(step);
        }
        plan.extend(self.goals().filter(|tube| estimated[tube.0]).map(Step::Correct));
        plan
    }
}

struct Progress<'a> {
    wiring: &'a Wiring,
    known: Vec<bool>,
    /// The nodes of which some output is known.
    reached: BTreeSet<usize>,
}

impl Progress<'_> {
    /// The tube as a variable to set, unless it was known.
    fn learn(&mut self, tube: TubeId) -> Option<Variable> {
        if let super::Source::Output { node, .. } = self.wiring.tubes[tube.0].0 {
            self.reached.insert(node);
        }
        (!std::mem::replace(&mut self.known[tube.0], true)).then_some(Variable::exact(tube))
    }
}
