//! Pour, pump and decode.

use smallvec::SmallVec;

use super::{Graph, Node, Poured, Step, Tube, Wiring, at_node, corrections};
use crate::{Back, Error, Fidelity, Forth, Kept, Result, Role, Tank, Type, Value, Values};

type Few<T> = SmallVec<[T; 4]>;

impl Graph {
    /// Runs forward, from a value for each funnel.
    pub fn pour(&self, inputs: Vec<Value>) -> Result<Poured> {
        let mut flow = Flow::new(&self.wiring);
        flow.fill("inputs", &self.wiring.funnels, inputs, Type::admits)?;
        self.pour_on(flow, Vec::new())
    }

    /// Pours on from the outputs of the first tank and what it kept, for a caller that has already run it.
    ///
    /// That tank must be exact, and the only one that the funnels feed.
    pub fn pour_after_first(&self, outputs: Vec<Value>, kept: Kept) -> Result<Poured> {
        let first = self.wiring.nodes.first().map_or(&[][..], |node| &node.outputs);
        Error::check_count("outputs", first.len(), outputs.len())?;
        let mut flow = Flow::new(&self.wiring);
        first.iter().zip(outputs).for_each(|(tube, value)| flow.values[tube.0] = Some(value));
        self.pour_on(flow, vec![kept])
    }

    /// Runs back, from a value for each tap and their residual, to the exact inputs.
    pub fn pump(&self, taps: Vec<Value>, residual: &[Kept]) -> Result<Vec<Value>> {
        if residual.len() != self.way_back.len() {
            return Err(Error::WrongResidual);
        }
        let mut flow = Flow::new(&self.wiring);
        flow.fill("taps", &self.wiring.taps, taps, Type::admits)?;
        self.run_back(flow, Some(residual))
    }

    /// Runs back without a residual, to the nearest valid inputs. A float tap takes floats of any width.
    pub fn decode(&self, taps: Vec<Value>) -> Result<Vec<Value>> {
        let admits = |ty: &Type, value: &Value| match (ty.array(), value.array()) {
            (Ok((dtype, _)), Ok(array)) if dtype.is_float() && array.dtype().is_float() => {
                ty.with_dtype(array.dtype()).is_ok_and(|ty| ty.admits(value))
            }
            _ => ty.admits(value),
        };
        let mut flow = Flow::new(&self.wiring);
        flow.fill("taps", &self.wiring.taps, taps, admits)?;
        self.run_back(flow, None)
    }

    /// Runs the nodes that have kept nothing yet, then rehearses the way back to see where it misses.
    fn pour_on(&self, mut truth: Flow<'_>, mut kept: Vec<Kept>) -> Result<Poured> {
        for node in &self.wiring.nodes[kept.len()..] {
            let (outputs, node_kept) = truth.forward(node)?;
            node.outputs.iter().zip(outputs).for_each(|(tube, value)| truth.values[tube.0] = Some(value));
            kept.push(node_kept);
        }

        let mut estimates = Flow::new(&self.wiring);
        let mut rehearse = |step: &Step| match step {
            Step::Load(tube) => {
                let mut arrays = Vec::new();
                truth.get(*tube)?.flatten(&mut arrays);
                Ok(arrays)
            }
            Step::Estimate { node: index, sets } => {
                let (node, kept) = (&self.wiring.nodes[*index], std::mem::take(&mut kept[*index]));
                if node.way_back.fidelity == Fidelity::Approximate {
                    let restored = estimate(&self.wiring, node, Some(&kept), |tube| {
                        estimates.values[tube.0].as_ref().map_or_else(|| truth.get(tube), Ok)
                    })?;
                    estimates.set(sets, restored);
                }
                Ok(kept)
            }
            Step::Correct(tube) => {
                corrections::record(&estimates.take(*tube)?.into_array()?, truth.get(*tube)?.array()?)
            }
        };
        let residual = self.way_back.iter().map(&mut rehearse).collect::<Result<_>>()?;
        Ok(Poured { taps: truth.read(&self.wiring.taps)?, residual })
    }

    fn run_back(&self, mut flow: Flow<'_>, residual: Option<&[Kept]>) -> Result<Vec<Value>> {
        for (index, step) in self.way_back.iter().enumerate() {
            match (step, residual.map(|residual| &residual[index][..])) {
                (Step::Load(_), None) => return Err(Error::NeedsResidual),
                (Step::Load(tube), Some(arrays)) => {
                    let ty = self.wiring.ty(*tube);
                    let value = Value::unflatten(ty, &mut arrays.iter()).filter(|value| ty.admits(value));
                    flow.values[tube.0] = Some(value.ok_or(Error::WrongResidual)?);
                }
                (Step::Estimate { node, sets }, kept) => {
                    let restored =
                        estimate(&self.wiring, &self.wiring.nodes[*node], kept, |tube| flow.get(tube))?;
                    flow.set(sets, restored);
                }
                (Step::Correct(_), None) => {}
                (Step::Correct(tube), Some(arrays)) => {
                    flow.values[tube.0] =
                        Some(corrections::apply(flow.take(*tube)?.into_array()?, arrays)?.into());
                }
            }
        }
        flow.read(&self.wiring.funnels)
    }
}

fn estimate<'a>(
    wiring: &Wiring,
    node: &Node,
    kept: Option<&[pourback_core::NDArray]>,
    get: impl Fn(Tube) -> Result<&'a Value>,
) -> Result<Values> {
    let passed = |(&tube, &role): (&Tube, &Role)| (role == Role::Passed).then(|| get(tube)).transpose();
    let back = Back {
        outputs: &node.outputs.iter().map(|&tube| get(tube)).collect::<Result<Few<_>>>()?,
        passed: &node.inputs.iter().zip(node.way_back.roles).map(passed).collect::<Result<Few<_>>>()?,
        input_types: &node.inputs.iter().map(|&tube| wiring.ty(tube)).collect::<Few<_>>(),
        kept,
    };
    node.tank.estimate(back).map_err(|cause| at_node(&node.name, &node.tank, cause))
}

/// The values that are known during one pass.
struct Flow<'a> {
    wiring: &'a Wiring,
    values: Vec<Option<Value>>,
}

impl<'a> Flow<'a> {
    fn new(wiring: &'a Wiring) -> Self {
        Self { wiring, values: wiring.tubes.iter().map(|_| None).collect() }
    }

    fn fill(
        &mut self,
        what: &'static str,
        ends: &[(String, Tube)],
        values: Vec<Value>,
        admits: impl Fn(&Type, &Value) -> bool,
    ) -> Result<()> {
        Error::check_count(what, ends.len(), values.len())?;
        for ((name, tube), value) in ends.iter().zip(values) {
            if !admits(self.wiring.ty(*tube), &value) {
                return Err(Error::slot(name, self.wiring.ty(*tube), Type::of(&value)));
            }
            self.values[tube.0] = Some(value);
        }
        Ok(())
    }

    fn get(&self, tube: Tube) -> Result<&Value> {
        self.values[tube.0].as_ref().or_else(|| self.wiring.constant(tube)).ok_or_else(|| self.unknown(tube))
    }

    fn take(&mut self, tube: Tube) -> Result<Value> {
        self.values[tube.0].take().ok_or_else(|| self.unknown(tube))
    }

    fn unknown(&self, tube: Tube) -> Error {
        Error::UnknownTube(self.wiring.name(tube))
    }

    fn set(&mut self, tubes: &[Option<Tube>], values: Values) {
        for (tube, value) in tubes.iter().zip(values) {
            if let Some(tube) = tube {
                self.values[tube.0] = Some(value);
            }
        }
    }

    fn read(&self, ends: &[(String, Tube)]) -> Result<Vec<Value>> {
        ends.iter().map(|&(_, tube)| self.get(tube).cloned()).collect()
    }

    fn forward(&self, node: &Node) -> Result<(Values, Kept)> {
        let inputs = node.inputs.iter().map(|&tube| self.get(tube)).collect::<Result<Few<_>>>()?;
        let mut kept = Vec::new();
        let outputs =
            node.tank.forward(Forth { inputs: &inputs, roles: node.way_back.roles, kept: &mut kept });
        Ok((outputs.map_err(|cause| at_node(&node.name, &node.tank, cause))?, kept))
    }
}
