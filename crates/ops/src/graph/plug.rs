//! Constants and functions that stand in for the caller at a funnel or a tap.

use std::fmt;
use std::sync::Arc;

use pourback_core::NDArray;

use super::wiring::End;
use super::{Graph, Key, Side, Source, Wiring};
use crate::{Error, Result, Value};

/// What gives the value of a funnel in a pour, or of a tap in a pump, so that the caller does not.
#[derive(Clone)]
pub struct Plug(pub(super) Kind);

type Function = dyn Fn(&Known<'_>) -> Result<Value> + Send + Sync;

#[derive(Clone)]
pub(super) enum Kind {
    Constant(Value),
    Function(String, Arc<Function>),
}

/// The values that the caller gave, and those of the plugs before this one.
#[derive(Debug)]
pub struct Known<'a> {
    side: Side,
    /// The name of the end that is being filled.
    own: &'a str,
    names: &'a [&'a str],
    values: &'a [Value],
}

impl Known<'_> {
    /// The value of this name, in the plug's own name space or else the nearest one around it.
    pub fn get(&self, name: &str) -> Result<&Value> {
        let spaces = self.own.rmatch_indices('/').map(|(slash, _)| &self.own[..=slash]).chain([""]);
        let within = |space| self.names.iter().position(|known| known.strip_prefix(space) == Some(name));
        let place = spaces.into_iter().find_map(within);
        Ok(&self.values
            [place.ok_or_else(|| Error::unknown(self.side.noun(), name, self.names.iter().copied()))?])
    }

    /// The array of this name.
    pub fn array(&self, name: &str) -> Result<&NDArray> {
        self.get(name)?.array()
    }
}

impl Plug {
    /// A function, which must give the same bits for the same values. A saved graph holds only its `name`, so
    /// it is [added](crate::Registry::add_function) to the registry that loads the graph.
    pub fn function(
        name: &str,
        function: impl Fn(&Known<'_>) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        Self(Kind::Function(name.into(), Arc::new(function)))
    }

    pub(super) fn constant(&self) -> Option<&Value> {
        if let Kind::Constant(value) = &self.0 { Some(value) } else { None }
    }

    pub(crate) fn function_name(&self) -> Option<&str> {
        if let Kind::Function(name, _) = &self.0 { Some(name) } else { None }
    }
}

impl<T: Into<Value>> From<T> for Plug {
    fn from(constant: T) -> Self {
        Self(Kind::Constant(constant.into()))
    }
}

impl fmt::Debug for Plug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Constant(value) => f.debug_tuple("Constant").field(value).finish(),
            Kind::Function(name, _) => f.debug_tuple("Function").field(name).finish(),
        }
    }
}

/// The value of each plugged end, given those of the open ones.
pub(super) fn values(wiring: &Wiring, side: Side, open: &[Value]) -> Result<Vec<Value>> {
    let (mut names, mut values) = (Vec::from_iter(wiring.open(side).map(|end| &*end.name)), open.to_vec());
    for end in wiring.ends(side) {
        let value = match &end.plug {
            None => continue,
            Some(Plug(Kind::Constant(value))) => Ok(value.clone()),
            Some(Plug(Kind::Function(_, function))) => {
                function(&Known { side, own: &end.name, names: &names, values: &values })
            }
        };
        let checked = value.and_then(|value| wiring.ty(end.tube).check(&value).map(|()| value));
        values.push(checked.map_err(|cause| side.blame(end, cause))?);
        names.push(&end.name);
    }
    Ok(values.split_off(open.len()))
}

/// Changing a plug changes the plan of the way back, so each of these gives a new graph with residuals of its own.
impl Graph {
    /// The same graph with a funnel plugged. A constant argument is a plug too, named after its slot.
    pub fn plug_funnel(&self, key: impl Into<Key>, plug: impl Into<Plug>) -> Result<Self> {
        self.replug(Side::Funnels, &key.into(), Some(plug.into()))
    }

    /// The same graph with a tap plugged. The residual holds where the plug differs from what was poured.
    pub fn plug_tap(&self, key: impl Into<Key>, plug: impl Into<Plug>) -> Result<Self> {
        self.replug(Side::Taps, &key.into(), Some(plug.into()))
    }

    /// The same graph with a funnel open.
    pub fn unplug_funnel(&self, key: impl Into<Key>) -> Result<Self> {
        self.replug(Side::Funnels, &key.into(), None)
    }

    /// The same graph with a tap open.
    pub fn unplug_tap(&self, key: impl Into<Key>) -> Result<Self> {
        self.replug(Side::Taps, &key.into(), None)
    }

    fn replug(&self, side: Side, key: &Key, plug: Option<Plug>) -> Result<Self> {
        let mut wiring = self.0.wiring.clone();
        if let Some((node, slot)) = wiring.port(side, key).filter(|_| side == Side::Funnels) {
            let (name, tube) = (wiring.nodes[node].slot_name(slot), wiring.nodes[node].inputs[slot]);
            if let source @ Source::Constant(_) = &mut wiring.tubes[tube.0].0 {
                *source = Source::Funnel(wiring.funnels.len());
                wiring.funnels.push(End { name, tube, plug: None });
            }
        }
        let place = wiring.find(side, key)?;
        wiring.ends_mut(side)[place].plug = plug;
        wiring.check_plug(side, place)?;
        Self::new(wiring)
    }
}

impl Wiring {
    pub(super) fn check_plug(&self, side: Side, place: usize) -> Result<()> {
        let end = &self.ends(side)[place];
        let constant = end.plug.as_ref().and_then(Plug::constant);
        constant
            .map_or(Ok(()), |value| self.ty(end.tube).check(value))
            .map_err(|cause| side.blame(end, cause))
    }
}
