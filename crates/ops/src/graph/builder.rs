//! Adding funnels and tanks, and naming them.

use std::cell::RefCell;

use super::state::State;
use super::wiring::End;
use super::{Graph, Input, Tube, TubeId, Wiring};
use crate::{AnyTank, Error, Result, Type, Value};

/// Builds a [`Graph`], checking each tank's inputs as it is added.
///
/// So that [`Tube`]s can be used like numbers, nothing here fails on the spot: the first mistake is what
/// [`build`](Self::build) gives.
#[derive(Debug, Default)]
pub struct GraphBuilder(pub(super) RefCell<State>);

impl GraphBuilder {
    /// A builder of a graph whose `name` is the outermost name space.
    pub fn new(name: &str) -> Self {
        Self(State::new(name).into())
    }

    /// Adds an input.
    pub fn funnel(&self, name: &str, ty: Type) -> Tube<'_> {
        self.tube(|state| state.funnel(state.named(name), ty, None))
    }

    /// Adds an input for batches like `sample`, with any number of rows. Each tank that is then added with
    /// all its inputs known pours at once, and [`Tube::value`] shows the result.
    pub fn funnel_like(&self, name: &str, sample: impl Into<Value>) -> Tube<'_> {
        let sample = sample.into();
        self.tube(|state| {
            let tube = state.funnel(state.named(name), Type::like(&sample), None)?;
            state.wiring.ty(tube).check(&sample)?;
            state.values[tube.0] = Some(sample);
            Ok(tube)
        })
    }

    /// Adds an input that is plugged with a constant, which can later be changed or removed by its name.
    pub fn plugged(&self, name: &str, value: impl Into<Value>) -> Tube<'_> {
        let value = value.into();
        self.tube(|state| state.funnel(state.named(name), Type::of(&value), Some(value.into())))
    }

    /// Adds a value that is the same in every pour.
    pub fn constant(&self, value: impl Into<Value>) -> Tube<'_> {
        self.tube(|state| state.constant(value.into()))
    }

    /// Adds a tank that has one tube, with an input in each of its slots.
    pub fn add<'g>(
        &'g self,
        tank: impl Into<AnyTank>,
        inputs: impl IntoIterator<Item: Into<Input<'g>>>,
    ) -> Tube<'g> {
        let [tube] = self.add_many(tank, inputs);
        tube
    }

    /// Adds a tank that has `N` tubes.
    pub fn add_many<'g, const N: usize>(
        &'g self,
        tank: impl Into<AnyTank>,
        inputs: impl IntoIterator<Item: Into<Input<'g>>>,
    ) -> [Tube<'g>; N] {
        let was_sound = self.0.borrow().mistake.is_none();
        let tubes = self.add_all(tank, inputs);
        let instead = if was_sound { Tube::at_fault(self) } else { Tube::broken(self) };
        self.attempt(|state| {
            let node = state.wiring.nodes.last().expect("it was just added");
            Error::check_count("tubes", N, tubes.len()).map_err(|cause| node.blame(cause))
        });
        std::array::from_fn(|port| tubes.get(port).copied().unwrap_or(instead))
    }

    /// Adds a tank, and gives all its tubes. After a mistake there are none.
    pub fn add_all<'g>(
        &'g self,
        tank: impl Into<AnyTank>,
        inputs: impl IntoIterator<Item: Into<Input<'g>>>,
    ) -> Vec<Tube<'g>> {
        self.add_named(tank.into(), inputs.into_iter().map(Into::into).collect(), None)
    }

    /// As [`add_all`](Self::add_all), under a `name` in place of one such as `Add_0`.
    pub fn add_named<'g>(
        &'g self,
        tank: AnyTank,
        inputs: Vec<Input<'g>>,
        name: Option<&str>,
    ) -> Vec<Tube<'g>> {
        let tubes = self.attempt(|state| {
            let name = name.map(|name| state.unused_name(name)).transpose()?;
            state.add(name, tank, inputs, self)
        });
        tubes.into_iter().flatten().map(|id| Tube { builder: self, id }).collect()
    }

    /// Puts `name/` before the name of all that `build` adds. Name spaces nest.
    pub fn name_space<T>(&self, name: &str, build: impl FnOnce() -> T) -> T {
        let inner = self.0.borrow().named(name) + "/";
        let outer = std::mem::replace(&mut self.0.borrow_mut().prefix, inner);
        let built = build();
        self.0.borrow_mut().prefix = outer;
        built
    }

    /// Plans the way back. Each tube that is neither used nor tapped becomes a tap, such as `Add_0/tubes/target`.
    pub fn build(&self) -> Result<Graph> {
        let state = self.0.borrow();
        state.mistake.clone().map_or_else(|| finish(state.wiring.clone()), Err)
    }

    /// Gives a mistake in `add` on the spot, and takes back all that `add` added, so that building can go on.
    ///
    /// A tank that was there before keeps any new name.
    pub fn checked<T>(&self, add: impl FnOnce() -> T) -> Result<T> {
        let before = self.0.borrow().sizes()?;
        let (added, mut state) = (add(), self.0.borrow_mut());
        let Some(mistake) = state.mistake.take() else { return Ok(added) };
        state.truncate(before);
        Err(mistake)
    }

    /// The tube that has this [`number`](Tube::number).
    pub fn tube_at(&self, number: usize) -> Option<Tube<'_>> {
        (number < self.0.borrow().values.len()).then_some(Tube { builder: self, id: TubeId(number) })
    }

    /// Does nothing after the first mistake.
    pub(super) fn attempt<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Option<T> {
        let mut state = self.0.borrow_mut();
        if state.mistake.is_some() {
            return None;
        }
        change(&mut state).map_err(|mistake| state.mistake = Some(mistake)).ok()
    }

    fn tube(&self, add: impl FnOnce(&mut State) -> Result<TubeId>) -> Tube<'_> {
        self.attempt(add).map_or(Tube::broken(self), |id| Tube { builder: self, id })
    }
}

/// Taps what is left over.
pub(super) fn finish(mut wiring: Wiring) -> Result<Graph> {
    let mut used = vec![false; wiring.tubes.len()];
    wiring.nodes.iter().flat_map(|node| &node.inputs).for_each(|tube| used[tube.0] = true);
    wiring.taps.iter().for_each(|tap| used[tap.tube.0] = true);
    for node in &wiring.nodes {
        let unused = node.outputs.iter().enumerate().filter(|(_, tube)| !used[tube.0]);
        wiring.taps.extend(unused.map(|(port, &tube)| End { name: node.tube_name(port), tube, plug: None }));
    }
    Graph::new(wiring)
}
