//! Pour, pump and decode.

use std::borrow::Cow;

use pourback_core::{Auto, Backend, DType, try_map};

use super::flow::Flow;
use super::plan::Variable;
use super::{Ends, Feed, Graph, Pass, Side, Step, plug};
use crate::value::byte_len;
use crate::{Error, Kept, Result, Value, Values};

/// The result of a pour.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Poured {
    /// A value for each tap.
    pub taps: Ends,
    /// What pump needs besides them: a list of arrays, often empty, for each step of the way back.
    pub residual: Vec<Kept>,
}

impl Poured {
    /// The size of the residual as it is, before any compression.
    pub fn residual_bytes(&self) -> usize {
        self.residual.iter().flatten().map(byte_len).sum()
    }
}

/// Large arrays are worked on by every core. Each method has a twin that runs on a [`Backend`] of your choice.
impl Graph {
    /// Runs forward, from a value for each funnel.
    pub fn pour(&self, inputs: impl Into<Feed>) -> Result<Poured> {
        self.pour_on(inputs.into(), &Auto)
    }

    /// Runs back, from a value for each tap and their residual, to the exact inputs.
    pub fn pump(&self, taps: impl Into<Feed>, residual: &[Kept]) -> Result<Ends> {
        self.pump_on(taps.into(), residual, &Auto)
    }

    /// Runs back without a residual, to the nearest valid inputs. A float tap takes floats of any width.
    pub fn decode(&self, taps: impl Into<Feed>) -> Result<Ends> {
        self.decode_on(taps.into(), &Auto)
    }

    /// As [`pour`](Self::pour), on the given backend.
    pub fn pour_on(&self, inputs: impl Into<Feed>, backend: &dyn Backend) -> Result<Poured> {
        self.pour_feed(inputs.into(), backend)
    }

    /// As [`pump`](Self::pump), on the given backend.
    pub fn pump_on(&self, taps: impl Into<Feed>, residual: &[Kept], backend: &dyn Backend) -> Result<Ends> {
        self.run_back(taps.into(), Some(residual), backend)
    }

    /// As [`decode`](Self::decode), on the given backend.
    pub fn decode_on(&self, taps: impl Into<Feed>, backend: &dyn Backend) -> Result<Ends> {
        self.run_back(taps.into(), None, backend)
    }

    /// Pours many batches, `group` of them side by side at a time. The results keep their order.
    pub fn pour_many<'a>(
        &'a self,
        batches: impl IntoIterator<Item: Into<Feed> + 'a, IntoIter: 'a>,
        group: usize,
        backend: &'a dyn Backend,
    ) -> impl Iterator<Item = Result<Poured>> + 'a {
        in_groups(batches.into_iter().map(Into::into), group, backend, |feed, backend| {
            self.pour_feed(feed, backend)
        })
    }

    /// Pumps many batches, as [`pour_many`](Self::pour_many) pours them.
    pub fn pump_many<'a>(
        &'a self,
        batches: impl IntoIterator<Item = Poured, IntoIter: 'a>,
        group: usize,
        backend: &'a dyn Backend,
    ) -> impl Iterator<Item = Result<Ends>> + 'a {
        in_groups(batches.into_iter(), group, backend, |poured, backend| {
            self.pump_on(poured.taps, &poured.residual, backend)
        })
    }

    /// Pours, and leaves corrections for a compressor.
    pub(crate) fn pour_plain(&self, inputs: Vec<Value>) -> Result<Poured> {
        let mut flow = self.forward_flow(&Auto);
        self.fill(&mut flow, Side::Funnels, inputs.into(), |expected, found| expected == found)?;
        self.finish_pour(flow, Pass::PourPlain)
    }

    /// The taps of a pour, for which no residual is wanted.
    pub(crate) fn forward(&self, inputs: Vec<Value>) -> Result<Ends> {
        let mut flow = Flow::new(&self.0, None, &Auto);
        self.fill(&mut flow, Side::Funnels, inputs.into(), |expected, found| expected == found)?;
        Ok(self.finish_pour(flow, Pass::Forward)?.taps)
    }

    /// Pours on from the outputs of the first tank and what it kept, and leaves corrections for a compressor.
    ///
    /// That tank must be exact, and the only one that the funnels feed.
    pub(crate) fn pour_after_first(&self, outputs: Vec<Value>, kept: Kept) -> Result<Poured> {
        let first = self.0.wiring.nodes.first().map_or(&[][..], |node| &node.outputs);
        Error::check_count("outputs", first.len(), outputs.len())?;
        let mut flow = self.forward_flow(&Auto);
        first.iter().zip(outputs).for_each(|(&tube, value)| flow.set(Variable::exact(tube), value));
        let step = self.0.steps.iter().position(|step| matches!(step, Step::Estimate { node: 0, .. }));
        flow.keep(step.ok_or(Error::WrongResidual)?, kept);
        self.finish_pour(flow, Pass::PourAfterFirst)
    }

    fn forward_flow<'a>(&'a self, backend: &'a dyn Backend) -> Flow<'a> {
        Flow::new(&self.0, Some(Cow::Owned(vec![Kept::new(); self.residual_len()])), backend)
    }

    fn pour_feed(&self, inputs: Feed, backend: &dyn Backend) -> Result<Poured> {
        let (wiring, mut flow) = (&self.0.wiring, self.forward_flow(backend));
        self.fill(&mut flow, Side::Funnels, inputs, |expected, found| expected == found)?;
        let plugged = wiring.funnels.iter().filter_map(|end| Some((end.tube, end.plug.as_ref()?)));
        if plugged.clone().any(|(_, plug)| plug.constant().is_none()) {
            let values = plug::values(wiring, Side::Funnels, &flow.open(Side::Funnels)?)?;
            plugged.zip(values).for_each(|((tube, _), value)| flow.set(Variable::exact(tube), value));
        }
        self.finish_pour(flow, Pass::Pour)
    }

    fn finish_pour(&self, mut flow: Flow<'_>, pass: Pass) -> Result<Poured> {
        flow.run(pass)?;
        let plugged = self.0.wiring.taps.iter().filter(|tap| tap.plug.is_some());
        let plugged = plugged.map(|tap| flow.exact(tap.tube).cloned()).collect::<Result<_>>()?;
        let taps = Ends { graph: self.clone(), side: Side::Taps, open: flow.open(Side::Taps)?, plugged };
        Ok(Poured { taps, residual: flow.residual.unwrap_or_default().into_owned() })
    }

    fn run_back(&self, taps: Feed, residual: Option<&[Kept]>, backend: &dyn Backend) -> Result<Ends> {
        if residual.is_some_and(|residual| residual.len() != self.residual_len()) {
            return Err(Error::WrongResidual);
        }
        let mut flow = Flow::new(&self.0, residual.map(Cow::Borrowed), backend);
        let fits = |expected: DType, found: DType| {
            expected == found || (residual.is_none() && expected.is_float() && found.is_float())
        };
        self.fill(&mut flow, Side::Taps, taps, fits)?;
        flow.run(Pass::Pump)?;
        let mut open: Values = flow.open(Side::Funnels)?;
        for (end, value) in self.0.wiring.open(Side::Funnels).zip(&mut open) {
            let ty = self.0.wiring.ty(end.tube);
            if !ty.admits(value) {
                *value = match residual {
                    Some(_) => return Err(Side::Funnels.blame(end, ty.mismatch(value))),
                    None => in_own_floats(value, ty).ok_or(Error::NeedsResidual)?,
                };
            }
        }
        Ok(Ends { graph: self.clone(), side: Side::Funnels, open, plugged: Vec::new() })
    }

    fn fill(
        &self,
        flow: &mut Flow<'_>,
        side: Side,
        feed: Feed,
        fits: impl Fn(DType, DType) -> bool,
    ) -> Result<()> {
        let wiring = &self.0.wiring;
        for (end, value) in wiring.open(side).zip(feed.arrange(wiring, side)?) {
            if !wiring.ty(end.tube).admits_if(&value, &fits) {
                return Err(side.blame(end, wiring.ty(end.tube).mismatch(&value)));
            }
            flow.set(Variable::exact(end.tube), value);
        }
        Ok(())
    }
}

/// A decoded value in the floats of `ty`, since tanks that only move elements leave them in the model's.
fn in_own_floats(value: &Value, ty: &crate::Type) -> Option<Value> {
    let types = ty.leaves("");
    let mut leaves = value
        .leaves()
        .into_iter()
        .zip(&types)
        .map_while(|(leaf, (_, ty))| leaf.cast(ty.array().ok()?.0).ok());
    Value::from_leaves(ty, &mut leaves).filter(|value| ty.admits(value))
}

fn in_groups<'a, T: Send + 'a, U: Send + 'a>(
    mut items: impl Iterator<Item = T> + 'a,
    group: usize,
    backend: &'a dyn Backend,
    work: impl Fn(T, &dyn Backend) -> U + Sync + 'a,
) -> impl Iterator<Item = U> + 'a {
    let next_group = move || {
        let items: Vec<_> = items.by_ref().take(group.max(1)).collect();
        let results = match items.len() {
            0 => return None,
            // One batch alone can use the whole backend.
            1 => Ok(items.into_iter().map(|item| work(item, backend)).collect()),
            _ => try_map(backend, items.into_iter(), |item| Ok::<_, !>(work(item, &pourback_core::Serial))),
        };
        results.ok()
    };
    std::iter::from_fn(next_group).flatten()
}
