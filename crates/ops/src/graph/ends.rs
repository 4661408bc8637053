//! Values for the funnels or the taps of a graph, and the keys that name them.

use std::ops::{Deref, Index};
use std::{fmt, iter};

use pourback_core::NDArray;

use super::{Graph, Side, Tube, TubeId, Wiring, plug};
use crate::{Error, Result, Value, Values};

/// Names a funnel or a tap: by its name, by its [`Tube`], or by a tank's name and one of its slots or tubes.
///
/// The graph's own name may be left off the front.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    name: String,
    port: Option<String>,
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        String::from(name).into()
    }
}

impl From<String> for Key {
    fn from(name: String) -> Self {
        Self { name, port: None }
    }
}

impl From<(&str, &str)> for Key {
    fn from((tank, port): (&str, &str)) -> Self {
        Self { name: tank.into(), port: Some(port.into()) }
    }
}

impl From<Tube<'_>> for Key {
    fn from(tube: Tube<'_>) -> Self {
        let wiring = &tube.builder.0.borrow().wiring;
        match wiring.tubes.get(tube.id.0) {
            Some(&(super::Source::Output { node, port }, _)) => wiring.nodes[node].tube_name(port).into(),
            Some(_) => wiring.short_name(tube.id).unwrap_or_default().into(),
            None => String::new().into(),
        }
    }
}

impl Wiring {
    /// Whether `name` is `full`, or `full` without the graph's name.
    fn is_called(&self, full: &str, name: &str) -> bool {
        full == name || full.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix('/')) == Some(name)
    }

    /// The node and the place of the slot, or of the tube, that a key names.
    pub(super) fn port(&self, side: Side, key: &Key) -> Option<(usize, usize)> {
        let middle = if side == Side::Funnels { "/slots/" } else { "/tubes/" };
        let (tank, port) =
            key.port.as_deref().map(|port| (&*key.name, port)).or_else(|| key.name.rsplit_once(middle))?;
        let node = self.nodes.iter().position(|node| self.is_called(&node.name, tank))?;
        let ports = &self.nodes[node].ports;
        let names = if side == Side::Funnels { &ports.slots } else { &ports.tubes };
        Some((node, names.iter().position(|name| name == port)?))
    }

    /// The place of the end that a key names.
    pub(super) fn find(&self, side: Side, key: &Key) -> Result<usize> {
        let (ends, plain) = (self.ends(side), key.port.is_none());
        let by_tube = || {
            let tube: TubeId = match self.port(side, key) {
                Some((node, slot)) if side == Side::Funnels => self.nodes[node].inputs[slot],
                Some((node, port)) => self.nodes[node].outputs[port],
                None => self.funnels.iter().find(|funnel| plain && funnel.name == key.name)?.tube,
            };
            ends.iter().position(|end| end.tube == tube)
        };
        (ends.iter().position(|end| plain && end.name == key.name))
            .or_else(|| ends.iter().position(|end| plain && self.is_called(&end.name, &key.name)))
            .or_else(by_tube)
            .ok_or_else(|| {
                let name = key.port.as_ref().map_or(key.name.clone(), |port| format!("{}.{port}", key.name));
                Error::unknown(side.noun(), &name, self.open(side).map(|end| &*end.name))
            })
    }
}

/// A value for each funnel, or each tap, that is not plugged.
///
/// It is made from one array, from values in the graph's order, from pairs of a [`Key`] and a value, or from
/// the [`Ends`] that a run gave.
#[derive(Debug, Clone)]
pub struct Feed {
    values: Values,
    /// Without keys, the values are in order.
    keys: Option<Vec<Key>>,
}

impl Feed {
    fn in_order(values: impl IntoIterator<Item: Into<Value>>) -> Self {
        Self { values: values.into_iter().map(Into::into).collect(), keys: None }
    }

    /// The values in the order of the open ends.
    pub(super) fn arrange(self, wiring: &Wiring, side: Side) -> Result<Values> {
        let Some(keys) = self.keys else {
            if let Some(end) = wiring.open(side).nth(self.values.len()) {
                return Err(side.blame(end, Error::NotGiven));
            }
            Error::check_count("values", wiring.open(side).count(), self.values.len())?;
            return Ok(self.values);
        };
        let ends = wiring.ends(side);
        let mut given: Vec<Option<Value>> = vec![None; ends.len()];
        for (key, value) in keys.iter().zip(self.values) {
            let place = wiring.find(side, key).map_err(|unknown| match wiring.port(side, key) {
                Some((node, slot))
                    if side == Side::Funnels
                        && wiring.constant(wiring.nodes[node].inputs[slot]).is_some() =>
                {
                    Error::AtEnd {
                        side: side.noun(),
                        name: wiring.nodes[node].slot_name(slot),
                        cause: Error::Plugged.into(),
                    }
                }
                _ => unknown,
            })?;
            match given[place].replace(value) {
                _ if ends[place].plug.is_some() => return Err(side.blame(&ends[place], Error::Plugged)),
                Some(_) => return Err(side.blame(&ends[place], Error::GivenTwice)),
                None => {}
            }
        }
        let open = iter::zip(ends, given).filter(|(end, _)| end.plug.is_none());
        open.map(|(end, value)| value.ok_or_else(|| side.blame(end, Error::NotGiven))).collect()
    }
}

impl<K: Into<Key>, V: Into<Value>> FromIterator<(K, V)> for Feed {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let (keys, values) = pairs.into_iter().map(|(key, value)| (key.into(), value.into())).unzip();
        Self { values, keys: Some(keys) }
    }
}

macro_rules! feeds {
    ($([$($generics:tt)*] $ty:ty: $given:ident => $feed:expr;)*) => {$(
        impl<$($generics)*> From<$ty> for Feed {
            fn from($given: $ty) -> Self { $feed }
        }
    )*};
}

feeds! {
    [] NDArray: array => Self::in_order([array]);
    [] &NDArray: array => Self::in_order([array]);
    [] Value: value => Self::in_order([value]);
    [] Vec<Value>: values => Self::in_order(values);
    [] &[Value]: values => Self::in_order(values.iter().cloned());
    [const N: usize] [NDArray; N]: arrays => Self::in_order(arrays);
    [K: Into<Key>, V: Into<Value>, const N: usize] [(K, V); N]: pairs => Self::from_iter(pairs);
    [K: Into<Key>, V: Into<Value>] Vec<(K, V)>: pairs => Self::from_iter(pairs);
    [] Ends: ends => Self { values: ends.open, keys: None };
    [] &Ends: ends => Self::from(&ends[..]);
}

/// The values at the taps after a pour, or at the funnels after a pump.
///
/// As a slice it has those that are not plugged, in order. `ends["name"]` is one array, and panics if there is
/// none; [`get`](Self::get) does not, and gives plugged ones too.
#[derive(Clone)]
pub struct Ends {
    pub(super) graph: Graph,
    pub(super) side: Side,
    pub(super) open: Values,
    /// What was poured to each plugged tap.
    pub(super) plugged: Vec<Value>,
}

/// The place of an end among those like it.
enum Place {
    Open(usize),
    Plugged(usize),
}

impl Ends {
    /// The value of a funnel or a tap, plugged or not.
    pub fn get(&self, key: impl Into<Key>) -> Result<Value> {
        let (wiring, key) = (&self.graph.0.wiring, key.into());
        if let Some((node, slot)) = wiring.port(Side::Funnels, &key).filter(|_| self.side == Side::Funnels)
            && let Some(constant) = wiring.constant(wiring.nodes[node].inputs[slot])
        {
            return Ok(constant.clone());
        }
        Ok(match (self.place(&key)?, self.side) {
            (Place::Open(place), _) => self.open[place].clone(),
            (Place::Plugged(place), Side::Taps) => self.plugged[place].clone(),
            (Place::Plugged(place), Side::Funnels) => {
                plug::values(wiring, self.side, &self.open)?.swap_remove(place)
            }
        })
    }

    /// The name and value of each that is not plugged.
    pub fn named(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.graph.open_ends(self.side).map(|(name, _)| name).zip(&self.open)
    }

    pub(crate) fn values_mut(&mut self) -> &mut [Value] {
        &mut self.open
    }

    fn place(&self, key: &Key) -> Result<Place> {
        let wiring = &self.graph.0.wiring;
        let (ends, place) = (wiring.ends(self.side), wiring.find(self.side, key)?);
        let plugged = ends[..place].iter().filter(|end| end.plug.is_some()).count();
        Ok(if ends[place].plug.is_some() { Place::Plugged(plugged) } else { Place::Open(place - plugged) })
    }

    fn array(&self, key: &Key) -> &NDArray {
        let array = self.place(key).and_then(|place| match place {
            Place::Open(place) => self.open[place].array(),
            Place::Plugged(_) => Err(Error::Plugged),
        });
        array.unwrap_or_else(|error| panic!("{error}"))
    }
}

macro_rules! indices {
    ($($ty:ty => $output:ty: |$ends:ident, $index:ident| $item:expr;)*) => {$(
        impl Index<$ty> for Ends {
            type Output = $output;
            fn index(&self, $index: $ty) -> &$output { let $ends = self; $item }
        }
    )*};
}

indices! {
    &str => NDArray: |ends, name| ends.array(&name.into());
    Tube<'_> => NDArray: |ends, tube| ends.array(&tube.into());
    usize => Value: |ends, place| &ends.open[place];
    std::ops::RangeFull => [Value]: |ends, all| &ends.open[all];
}

impl Deref for Ends {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.open
    }
}

impl IntoIterator for Ends {
    type Item = Value;
    type IntoIter = <Values as IntoIterator>::IntoIter;

    fn into_iter(self) -> Self::IntoIter {
        self.open.into_iter()
    }
}

impl AsRef<[Value]> for Ends {
    fn as_ref(&self) -> &[Value] {
        self
    }
}

impl<T: AsRef<[Value]>> PartialEq<T> for Ends {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl Eq for Ends {}

impl fmt::Debug for Ends {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.named()).finish()
    }
}
