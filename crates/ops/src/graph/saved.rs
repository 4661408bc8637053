//! A graph as JSON. Loading builds it anew, so a saved graph is checked like any other.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::builder::finish;
use super::plug::Kind;
use super::state::{State, check_depth};
use super::wiring::End;
use super::{Graph, Plug, Side, TubeId, Wiring};
use crate::json::read;
use crate::tanks::TubeList;
use crate::{Error, Registry, Result, Type, Value};

/// Stands for every tank's estimate and for the rules that plan the way back.
const VERSION: u32 = 1;

/// `T` and `I` are a tank and an input. They are read as raw JSON, so that an error can name their node.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "T: Deserialize<'de>, I: Deserialize<'de>"))]
#[serde(expecting = "an object with a version, funnels, nodes and taps")]
struct Saved<'a, T, I> {
    version: u32,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    name: Cow<'a, str>,
    funnels: Vec<(Cow<'a, str>, Cow<'a, Type>)>,
    nodes: Vec<SavedNode<'a, T, I>>,
    #[serde(default)]
    taps: Vec<(Cow<'a, str>, I)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    funnel_plugs: Vec<(Cow<'a, str>, I)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tap_plugs: Vec<(Cow<'a, str>, I)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a node, with a name, a tank and inputs")]
struct SavedNode<'a, T, I> {
    name: Option<Cow<'a, str>>,
    tank: T,
    inputs: Vec<I>,
}

/// A constant, or the name of a tube or of a plug's function.
#[derive(Serialize)]
#[serde(untagged)]
enum Input<'a> {
    Name(String),
    Constant(Cow<'a, Value>),
}

impl Input<'_> {
    fn read(json: &RawValue) -> Result<Self> {
        match json.get().starts_with('"') {
            true => read(json).map(Self::Name),
            false => read(json).map(|value| Self::Constant(Cow::Owned(value))),
        }
    }
}

impl Graph {
    /// The tanks, links, names and plugs as JSON, with a line for each.
    pub fn to_json(&self) -> Result<String> {
        Ok(crate::json::to_string(self, 2)?)
    }

    /// Loads a graph whose own tanks and functions, if it has any, are in `registry`.
    pub fn from_json(json: &str, registry: &Registry) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let json = json.trim_start_matches('\u{feff}');
        match serde_json::from_str::<Saved<'_, &RawValue, &RawValue>>(json) {
            Ok(saved) => saved.build(registry),
            Err(error) => match serde_json::from_str(json) {
                Ok(Versioned { version }) if version > VERSION => Err(Error::NewerGraph(version)),
                _ => Err(error.into()),
            },
        }
    }
}

impl Saved<'_, &RawValue, &RawValue> {
    fn build(self, registry: &Registry) -> Result<Graph> {
        if self.version > VERSION {
            return Err(Error::NewerGraph(self.version));
        }
        let mut loader = Loader { state: State::default(), tubes: foldhash::HashMap::default() };
        loader.state.wiring.name = self.name.into();
        for (name, ty) in self.funnels {
            let tube = loader.state.funnel(name.into(), ty.into_owned(), None)?;
            loader.learn(tube)?;
        }
        for (place, SavedNode { name, tank, inputs }) in self.nodes.into_iter().enumerate() {
            let tank = registry.load(tank).map_err(|(tank, cause)| {
                let node = name.as_deref().map_or(format!("#{}", place + 1), String::from);
                Error::AtNode { node, tank, cause: cause.into() }
            })?;
            let mut node = loader.state.node(name.map(String::from), tank);
            let inputs = inputs.into_iter().map(|input| loader.connect(input, 0)).collect::<Result<_>>();
            node.inputs = inputs.map_err(|cause| node.blame(cause))?;
            loader.state.insert(node)?.into_iter().try_for_each(|tube| loader.learn(tube))?;
        }
        for (name, input) in self.taps {
            let mut tap = End { name: name.into(), tube: TubeId(0), plug: None };
            tap.tube = loader.connect(input, 0).map_err(|cause| Side::Taps.blame(&tap, cause))?;
            loader.state.wiring.taps.push(tap);
        }
        let mut wiring = loader.state.wiring;
        for (side, plugs) in [(Side::Funnels, self.funnel_plugs), (Side::Taps, self.tap_plugs)] {
            for (name, plug) in plugs {
                let place = wiring.find(side, &(*name).into())?;
                let plug = Input::read(plug).and_then(|plug| match plug {
                    Input::Name(function) => registry.function(&function).cloned(),
                    Input::Constant(value) => Ok(value.into_owned().into()),
                });
                wiring.ends_mut(side)[place].plug =
                    Some(plug.map_err(|cause| side.blame(&wiring.ends(side)[place], cause))?);
                wiring.check_plug(side, place)?;
            }
        }
        finish(wiring)
    }
}

struct Loader {
    state: State,
    tubes: foldhash::HashMap<String, TubeId>,
}

impl Loader {
    fn learn(&mut self, tube: TubeId) -> Result<()> {
        let name = self.state.wiring.short_name(tube).unwrap_or_default();
        self.tubes.insert(name.clone(), tube).map_or(Ok(()), |_| Err(Error::DuplicateName(name)))
    }

    /// The tube for an input that lies within `depth` lists.
    fn connect(&mut self, input: &RawValue, depth: usize) -> Result<TubeId> {
        // Raw JSON is read to any depth, and a list's type is checked only after its items.
        check_depth(depth)?;
        let items = input
            .get()
            .starts_with('[')
            .then(|| serde_json::from_str::<Vec<&RawValue>>(input.get()))
            .transpose()?;
        if let Some(items) = items.filter(|items| items.iter().any(|item| item.get().starts_with('"'))) {
            let mut list = self.state.node(None, TubeList { num: items.len() }.into());
            list.inputs =
                items.into_iter().map(|item| self.connect(item, depth + 1)).collect::<Result<_>>()?;
            return Ok(self.state.insert(list)?[0]);
        }
        match Input::read(input)? {
            Input::Constant(value) => self.state.constant(value.into_owned()),
            Input::Name(name) => self.tubes.get(&name).copied().ok_or_else(|| {
                let mut known: Vec<_> = self.tubes.iter().collect();
                known.sort_unstable_by_key(|(_, tube)| std::cmp::Reverse(tube.0));
                Error::unknown("earlier tube or funnel", &name, known.into_iter().map(|(name, _)| &**name))
            }),
        }
    }
}

impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let wiring: &Wiring = &self.0.wiring;
        let input = |&tube: &TubeId| match (wiring.short_name(tube), wiring.constant(tube)) {
            (None, Some(constant)) => Input::Constant(Cow::Borrowed(constant)),
            (name, _) => Input::Name(name.unwrap_or_default()),
        };
        let plugs = |side| {
            let plugs = wiring.ends(side).iter().filter_map(|end| match end.plug.as_ref()? {
                Plug(Kind::Constant(value)) => {
                    Some((Cow::from(&end.name), Input::Constant(Cow::Borrowed(value))))
                }
                Plug(Kind::Function(name, _)) => Some((Cow::from(&end.name), Input::Name(name.clone()))),
            });
            plugs.collect()
        };
        let nodes = wiring.nodes.iter().map(|node| SavedNode {
            name: Some(Cow::from(&node.name)),
            tank: &node.tank,
            inputs: node.inputs.iter().map(input).collect(),
        });
        let saved = Saved {
            version: VERSION,
            name: Cow::from(&wiring.name),
            funnels: wiring
                .funnels
                .iter()
                .map(|end| (Cow::from(&end.name), Cow::Borrowed(wiring.ty(end.tube))))
                .collect(),
            nodes: nodes.collect(),
            taps: wiring.taps.iter().map(|end| (Cow::from(&end.name), input(&end.tube))).collect(),
            funnel_plugs: plugs(Side::Funnels),
            tap_plugs: plugs(Side::Taps),
        };
        saved.serialize(serializer)
    }
}

/// From JSON only, and with the built-in tanks alone.
impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        Self::from_json(json.get(), Registry::builtin()).map_err(serde::de::Error::custom)
    }
}
