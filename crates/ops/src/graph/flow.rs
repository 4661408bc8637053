//! The values that are known during one pass, and the tasks that add to them.

use std::borrow::Cow;

use pourback_core::{Backend, NDArray};
use smallvec::SmallVec;

use super::plan::Variable;
use super::program::{Action, Pass};
use super::{Few, Planned, Side, Step, TubeId, plug};
use crate::{Back, Error, Kept, Result, Role, Tank, Value, Values, corrections};

pub(super) struct Flow<'a> {
    graph: &'a Planned,
    pub backend: &'a dyn Backend,
    values: SmallVec<Option<Value>, 8>,
    /// What a pour has kept so far, or what a pump was given. Decoding has none.
    pub residual: Option<Cow<'a, [Kept]>>,
}

impl<'a> Flow<'a> {
    pub fn new(graph: &'a Planned, residual: Option<Cow<'a, [Kept]>>, backend: &'a dyn Backend) -> Self {
        let values = std::iter::repeat_with(|| None).take(2 * graph.wiring.tubes.len()).collect();
        Self { graph, backend, values, residual }
    }

    pub fn get(&self, variable: Variable) -> Result<&Value> {
        let constant = || self.graph.constants[variable.tube.0].as_ref();
        // Only a tank that gives too few estimates leaves a value unknown.
        self.values[variable.index()].as_ref().or_else(constant).ok_or(Error::NotGiven)
    }

    pub fn exact(&self, tube: TubeId) -> Result<&Value> {
        self.get(Variable::exact(tube))
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.values[variable.index()] = Some(value);
    }

    pub fn kept(&self, step: usize) -> Option<&[NDArray]> {
        self.residual.as_ref().map(|residual| &residual[step][..])
    }

    pub fn keep(&mut self, step: usize, kept: Kept) {
        if let Some(residual) = &mut self.residual {
            residual.to_mut()[step] = kept;
        }
    }

    /// The values of the ends that are not plugged.
    pub fn open(&self, side: Side) -> Result<Values> {
        self.graph.wiring.open(side).map(|end| self.exact(end.tube).cloned()).collect()
    }

    pub fn run(&mut self, pass: Pass) -> Result<()> {
        for stage in &self.graph.program(pass)?.stages {
            if stage.sweep.as_ref().and_then(|sweep| sweep.run(self)).is_none() {
                stage.actions.iter().try_for_each(|&action| self.perform(action))?;
            }
            stage.frees.iter().for_each(|variable| self.values[variable.index()] = None);
        }
        Ok(())
    }

    fn perform(&mut self, action: Action) -> Result<()> {
        let graph = self.graph;
        match action {
            Action::Forward { node: index, step } => {
                let node = &graph.wiring.nodes[index];
                let (outputs, kept) = {
                    let inputs =
                        node.inputs.iter().map(|&tube| self.exact(tube)).collect::<Result<Few<_>>>()?;
                    graph.wiring.forward(node, &inputs, &graph.ways_back[index].roles, self.backend)?
                };
                for (&tube, value) in node.outputs.iter().zip(outputs) {
                    self.set(Variable::exact(tube), value);
                }
                if let Some(step) = step {
                    self.keep(step, kept);
                }
            }
            Action::Store { step, tube } => self.keep(step, self.exact(tube)?.leaves()),
            Action::Record { step, tube, form } => {
                let estimate = self.get(Variable::estimate(tube))?;
                self.keep(step, corrections::record(estimate, self.exact(tube)?, form, self.backend)?);
            }
            Action::Back { step } => self.step_back(step)?,
        }
        Ok(())
    }

    fn step_back(&mut self, step: usize) -> Result<()> {
        let wiring = &self.graph.wiring;
        match &self.graph.steps[step] {
            &Step::Load(tube) => {
                let (ty, arrays) = (wiring.ty(tube), self.kept(step).ok_or(Error::NeedsResidual)?);
                let value =
                    Value::from_leaves(ty, &mut arrays.iter().cloned()).filter(|value| ty.admits(value));
                self.set(Variable::exact(tube), value.ok_or(Error::WrongResidual)?);
            }
            Step::Plugs(sets) => {
                self.set_all(sets, plug::values(wiring, Side::Taps, &self.open(Side::Taps)?)?);
            }
            Step::Estimate { node, outputs, sets } => {
                let restored = self.estimate(*node, outputs, step).and_then(|restored| {
                    Error::check_count("estimates", sets.len(), restored.len()).map(|()| restored)
                });
                self.set_all(sets, restored.map_err(|cause| wiring.nodes[*node].blame(cause))?);
            }
            &Step::Correct(tube) => {
                let estimate = self.values[Variable::estimate(tube).index()].take().ok_or(Error::NotGiven)?;
                let exact = match self.kept(step) {
                    Some(corrections) => corrections::apply(estimate, corrections, self.backend)?,
                    None => estimate,
                };
                self.set(Variable::exact(tube), exact);
            }
        }
        Ok(())
    }

    fn set_all(&mut self, sets: &[Option<Variable>], values: impl IntoIterator<Item = Value>) {
        for (&set, value) in sets.iter().zip(values) {
            if let Some(set) = set {
                self.set(set, value);
            }
        }
    }

    fn estimate(&self, node: usize, outputs: &[Variable], step: usize) -> Result<Values> {
        let (wiring, roles) = (&self.graph.wiring, &self.graph.ways_back[node].roles);
        let node = &wiring.nodes[node];
        let passed =
            |(&tube, &role): (&TubeId, &Role)| (role == Role::Passed).then(|| self.exact(tube)).transpose();
        node.tank.estimate(Back {
            outputs: &outputs.iter().map(|&output| self.get(output)).collect::<Result<Few<_>>>()?,
            passed: &node.inputs.iter().zip(roles).map(passed).collect::<Result<Few<_>>>()?,
            input_types: &node.inputs.iter().map(|&tube| wiring.ty(tube)).collect::<Few<_>>(),
            roles,
            kept: self.kept(step),
            backend: self.backend,
        })
    }
}
