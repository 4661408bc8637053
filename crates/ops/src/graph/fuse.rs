//! Joins neighbouring element-wise tasks into one formula, which runs block by block in cache.

use pourback_core::formula::{Chunk, Formula, Term};
use pourback_core::{DType, NDArray};
use smallvec::SmallVec;

use super::flow::Flow;
use super::plan::Variable;
use super::program::{Action, Task};
use super::{Few, Planned, Step, TubeId};
use crate::corrections::{self, Corrector, Form, Recorder};
use crate::element_wise::restored;
use crate::{ElementWise, Error, Extent, Inverse, Result, Role, Tank};

/// More tasks than this would not fit in the cache together.
const MOST_TASKS: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Sweep {
    formula: Formula,
    inputs: Few<Input>,
    outputs: Few<Variable>,
    /// The steps whose estimates are among the tasks. They must have kept nothing.
    estimates: Few<usize>,
    /// The steps whose corrections are recorded, and for each an estimate and the truth.
    records: Vec<usize>,
    pairs: Vec<[Term; 2]>,
    /// A step, and the output that its corrections apply to.
    correction: Option<(usize, Term)>,
}

#[derive(Debug)]
struct Input {
    variable: Variable,
    /// Whether it must have the shape of the whole sweep, and not merely broadcast to that.
    must_be_whole: bool,
}

/// A task that a sweep can do.
struct Piece<'a> {
    shape: &'a [Extent],
    /// The one of its reads that has the shape of its result.
    lead: usize,
    work: Work<'a>,
}

enum Work<'a> {
    Forward(&'a dyn ElementWise),
    Estimate { tank: &'a dyn ElementWise, step: usize, roles: &'a [Role] },
    Record(usize),
    Correct(usize),
}

impl<'a> Piece<'a> {
    fn of(graph: &'a Planned, task: &Task) -> Option<Self> {
        let array = |tube: TubeId| graph.wiring.ty(tube).array().ok();
        let tank = |index: usize| {
            let (node, roles) = (&graph.wiring.nodes[index], &graph.ways_back[index].roles[..]);
            let (tank, (_, shape)) = (node.tank.as_element_wise()?, array(node.outputs[0])?);
            let is_whole = |&slot: &usize| array(node.inputs[slot]).is_some_and(|(_, own)| own == shape);
            let lead = restored(roles).or_else(|| (0..roles.len()).find(is_whole)).filter(is_whole)?;
            Some((tank, roles, shape, lead))
        };
        match task.action {
            Action::Forward { node, .. } => {
                tank(node).map(|(tank, _, shape, lead)| Self { shape, lead, work: Work::Forward(tank) })
            }
            Action::Record { step, tube, form: Form::Packed } => {
                let (_, shape) = array(tube).filter(|&(dtype, _)| dtype != DType::Str)?;
                Some(Self { shape, lead: 0, work: Work::Record(step) })
            }
            Action::Back { step } => match graph.steps[step] {
                Step::Estimate { node, .. } => tank(node).map(|(tank, roles, shape, _)| Self {
                    shape,
                    lead: 0,
                    work: Work::Estimate { tank, step, roles },
                }),
                Step::Correct(tube) => {
                    let (_, shape) =
                        array(tube).filter(|(dtype, _)| !matches!(dtype, DType::Str | DType::Bool))?;
                    Some(Self { shape, lead: 0, work: Work::Correct(step) })
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl Sweep {
    /// How many of the first tasks can be one sweep.
    pub fn joinable(graph: &Planned, tasks: &[Task]) -> usize {
        let (mut count, mut shape) = (0, None);
        for piece in tasks.iter().take(MOST_TASKS).map_while(|task| Piece::of(graph, task)) {
            if *shape.get_or_insert(piece.shape) != piece.shape {
                break;
            }
            // A block is corrected after all its terms are computed, so none can depend on that.
            if let Work::Correct(_) = piece.work {
                return if count == 0 { 0 } else { count + 1 };
            }
            count += 1;
        }
        count
    }

    pub fn new(graph: &Planned, tasks: &[Task], is_used_later: impl Fn(Variable) -> bool) -> Result<Self> {
        let (mut sweep, mut terms) = (Self::default(), Vec::<(Variable, Term)>::new());
        let dtype = |variable: Variable| Ok::<_, Error>(graph.wiring.ty(variable.tube).array()?.0);
        for (task, piece) in tasks.iter().filter_map(|task| Some((task, Piece::of(graph, task)?))) {
            let mut reads = Vec::new();
            for (place, &read) in task.reads.iter().enumerate() {
                if terms.iter().all(|&(known, _)| known != read) {
                    terms.push((read, sweep.formula.input(dtype(read)?)));
                    sweep.inputs.push(Input { variable: read, must_be_whole: false });
                }
                let must_be_whole = place == piece.lead || matches!(piece.work, Work::Record(_));
                if let Some(input) = sweep.inputs.iter_mut().find(|input| input.variable == read) {
                    input.must_be_whole |= must_be_whole;
                }
                reads.extend(terms.iter().filter(|&&(known, _)| known == read).map(|&(_, term)| term));
            }
            let result = match piece.work {
                Work::Forward(tank) => tank.formula(&mut sweep.formula, &reads)?,
                Work::Estimate { tank, step, roles } => {
                    sweep.estimates.push(step);
                    let mut others = reads[1..].iter().copied();
                    let passed: Vec<_> = roles
                        .iter()
                        .map(|&role| (role == Role::Passed).then(|| others.next()).flatten())
                        .collect();
                    Inverse { target: reads[0], passed: &passed, dtype: dtype(task.writes[0])? }
                        .of(tank, &mut sweep.formula)?
                }
                Work::Record(step) => {
                    sweep.records.push(step);
                    sweep.pairs.push([reads[0], reads[1]]);
                    continue;
                }
                Work::Correct(step) => {
                    sweep.correction = Some((step, sweep.formula.output(reads[0])));
                    sweep.outputs.push(task.writes[0]);
                    continue;
                }
            };
            terms.push((task.writes[0], result));
            if is_used_later(task.writes[0]) {
                sweep.formula.output(result);
                sweep.outputs.push(task.writes[0]);
            }
        }
        Ok(sweep)
    }

    /// Does the tasks, or nothing at all. They are then done one by one, which also tells whose fault an error is.
    pub fn run(&self, flow: &mut Flow<'_>) -> Option<()> {
        let inputs = self.inputs(flow)?;
        let corrections = self.correction.and_then(|(step, output)| Some((output, flow.kept(step)?)));
        let len =
            self.inputs.iter().position(|input| input.must_be_whole).map(|whole| inputs[whole].len())?;
        if corrections.is_some_and(|(_, corrections)| !corrections::are_packed(corrections, len))
            || self.estimates.iter().any(|&step| flow.kept(step).is_some_and(|kept| !kept.is_empty()))
        {
            return None;
        }
        let visit = |chunk: &mut Chunk<'_, '_>| match corrections {
            Some((output, corrections)) => {
                Corrector::correct(chunk, output, corrections).map(|()| SmallVec::new())
            }
            None => Recorder::record(chunk, &self.pairs),
        };
        let (outputs, mut chunks) = self.formula.run_with(&inputs, flow.backend, &visit).ok()?;
        drop(inputs);
        self.outputs.iter().zip(outputs).for_each(|(&variable, array)| flow.set(variable, array.into()));
        for (place, &step) in self.records.iter().enumerate() {
            let codes: SmallVec<_, 1> =
                chunks.iter_mut().map(|codes| std::mem::take(&mut codes[place])).collect();
            flow.keep(step, corrections::from_chunks(codes));
        }
        Some(())
    }

    /// The inputs, if each task would give a result of the same shape.
    fn inputs<'f>(&self, flow: &'f Flow<'_>) -> Option<Few<&'f NDArray>> {
        let arrays = self.inputs.iter().map(|input| flow.get(input.variable).ok()?.array().ok());
        let arrays: Few<_> = arrays.collect::<Option<_>>()?;
        let shape = arrays[self.inputs.iter().position(|input| input.must_be_whole)?].shape();
        let fits = |(array, &Input { must_be_whole, .. }): (&&NDArray, &Input)| {
            array.rank() <= shape.len()
                && (!must_be_whole || array.rank() == shape.len())
                && (array.shape().iter().rev().zip(shape.iter().rev()))
                    .all(|(&own, &all)| own == all || (own == 1 && !must_be_whole))
        };
        arrays.iter().zip(&self.inputs).all(fits).then_some(arrays)
    }
}
