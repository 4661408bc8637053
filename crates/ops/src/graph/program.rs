//! The order in which a pour or a pump does its work, and when each value can be freed.

use super::fuse::Sweep;
use super::plan::{Variable, inputs_with};
use super::{Few, Planned, Side, Step, TubeId};
use crate::corrections::Form;
use crate::{Result, Role};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    Pour,
    /// A pour with [plain](Form::Plain) corrections.
    PourPlain,
    /// The same, when the caller has run the first tank.
    PourAfterFirst,
    /// The nodes alone, with no residual.
    Forward,
    /// Decoding is a pump without corrections.
    Pump,
}

impl Pass {
    pub const COUNT: usize = 5;
}

/// One piece of work. A `step` is a place in the way back, and so in the residual.
#[derive(Debug, Clone, Copy)]
pub(super) enum Action {
    /// Runs a node, and files what it keeps under the step of its estimate.
    Forward {
        node: usize,
        step: Option<usize>,
    },
    Store {
        step: usize,
        tube: TubeId,
    },
    Record {
        step: usize,
        tube: TubeId,
        form: Form,
    },
    /// Takes a step of the way back.
    Back {
        step: usize,
    },
}

#[derive(Debug, Clone)]
pub(super) struct Task {
    pub action: Action,
    pub reads: Vec<Variable>,
    pub writes: Vec<Variable>,
}

/// Tasks that run together.
#[derive(Debug)]
pub(super) struct Stage {
    pub actions: Few<Action>,
    /// The same work in one pass, for inputs that allow it.
    pub sweep: Option<Box<Sweep>>,
    /// What nothing later reads.
    pub frees: Few<Variable>,
}

#[derive(Debug)]
pub(super) struct Program {
    pub stages: Vec<Stage>,
}

impl Variable {
    /// Its place among twice as many variables as there are tubes.
    pub fn index(self) -> usize {
        2 * self.tube.0 + usize::from(self.is_estimate)
    }
}

impl Program {
    pub fn new(graph: &Planned, pass: Pass) -> Result<Self> {
        let (tasks, results) = match pass {
            Pass::Pump => ((0..graph.steps.len()).map(|step| back(graph, step)).collect(), Side::Funnels),
            _ => (pour(graph, pass), Side::Taps),
        };
        let mut last_use = vec![0; 2 * graph.wiring.tubes.len()];
        for (place, task) in tasks.iter().enumerate() {
            task.reads.iter().chain(&task.writes).for_each(|variable| last_use[variable.index()] = place);
        }
        graph
            .wiring
            .ends(results)
            .iter()
            .for_each(|end| last_use[Variable::exact(end.tube).index()] = usize::MAX);

        let (mut stages, mut end) = (Vec::new(), 0);
        while end < tasks.len() {
            let (start, joined) = (end, Sweep::joinable(graph, &tasks[end..]));
            end += joined.max(1);
            let tasks = &tasks[start..end];
            let is_used_later = |variable: Variable| last_use[variable.index()] >= end;
            let sweep =
                (joined > 0).then(|| Sweep::new(graph, tasks, is_used_later).map(Box::new)).transpose()?;
            let used = tasks.iter().flat_map(|task| task.reads.iter().chain(&task.writes)).copied();
            stages.push(Stage {
                actions: tasks.iter().map(|task| task.action).collect(),
                sweep,
                frees: used.filter(|&used| !is_used_later(used)).collect(),
            });
        }
        Ok(Self { stages })
    }
}

fn exact<'a>(tubes: impl IntoIterator<Item = &'a TubeId>) -> Vec<Variable> {
    tubes.into_iter().copied().map(Variable::exact).collect()
}

fn back(graph: &Planned, step: usize) -> Task {
    let set = |sets: &[Option<Variable>]| sets.iter().flatten().copied().collect();
    let (reads, writes) = match &graph.steps[step] {
        Step::Load(tube) => (Vec::new(), exact([tube])),
        Step::Plugs(sets) => (exact(graph.wiring.open(Side::Taps).map(|tap| &tap.tube)), set(sets)),
        Step::Estimate { node, outputs, sets } => {
            let passed = inputs_with(&graph.wiring.nodes[*node], &graph.ways_back[*node], Role::Passed);
            (outputs.iter().copied().chain(passed.map(Variable::exact)).collect(), set(sets))
        }
        Step::Correct(tube) => (vec![Variable::estimate(*tube)], exact([tube])),
    };
    Task { action: Action::Back { step }, reads, writes }
}

/// Each node, and then as much of a rehearsal of the way back as that allows, while the values are at hand.
fn pour(graph: &Planned, pass: Pass) -> Vec<Task> {
    let (wiring, form) = (&graph.wiring, if pass == Pass::Pour { Form::Packed } else { Form::Plain });
    // How many nodes must have run before each variable is known, and the tasks that can follow so many.
    let mut after = vec![0; 2 * wiring.tubes.len()];
    let mut rehearsal = vec![Vec::new(); wiring.nodes.len() + 1];
    for (done, node) in (1..).zip(&wiring.nodes) {
        node.outputs.iter().for_each(|&tube| after[Variable::exact(tube).index()] = done);
    }
    let mut step_of = vec![None; wiring.nodes.len()];
    for (step, planned) in graph.steps.iter().enumerate() {
        if let Step::Estimate { node, .. } = *planned {
            step_of[node] = Some(step);
        }
        let task = match *planned {
            Step::Load(tube) => {
                Task { action: Action::Store { step, tube }, reads: exact([&tube]), writes: Vec::new() }
            }
            Step::Correct(tube) => Task {
                action: Action::Record { step, tube, form },
                reads: vec![Variable::estimate(tube), Variable::exact(tube)],
                writes: Vec::new(),
            },
            _ => back(graph, step),
        };
        if pass != Pass::Forward && task.writes.iter().all(|variable| variable.is_estimate) {
            let done = task.reads.iter().map(|variable| after[variable.index()]).max().unwrap_or(0);
            task.writes.iter().for_each(|variable| after[variable.index()] = done);
            rehearsal[done].push(task);
        }
    }

    let mut tasks = std::mem::take(&mut rehearsal[0]);
    for (index, (node, then)) in wiring.nodes.iter().zip(rehearsal.drain(1..)).enumerate() {
        let is_done = (pass == Pass::PourAfterFirst && index == 0)
            || node.inputs.iter().all(|tube| graph.constants[tube.0].is_some());
        let action = Action::Forward { node: index, step: step_of[index] };
        tasks.extend((!is_done).then(|| Task {
            action,
            reads: exact(&node.inputs),
            writes: exact(&node.outputs),
        }));
        tasks.extend(then);
    }
    tasks
}
