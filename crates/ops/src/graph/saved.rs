//! A graph as data. Loading builds it anew, so a saved graph is checked like any other.

use std::borrow::Cow;

use pourback_core::NDArray;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Graph, GraphBuilder, Tube, Wiring};
use crate::{AnyTank, Error, Result, Type};

/// Stands for every tank's estimate and for the rules that plan the way back.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SavedGraph<'a> {
    version: u32,
    funnels: Vec<(Cow<'a, str>, Cow<'a, Type>)>,
    nodes: Vec<SavedNode<'a>>,
    taps: Vec<(Cow<'a, str>, Input<'a>)>,
}

#[derive(Serialize, Deserialize)]
struct SavedNode<'a> {
    name: Cow<'a, str>,
    tank: Cow<'a, AnyTank>,
    inputs: Vec<Input<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Input<'a> {
    Tube(String),
    Constant(Cow<'a, NDArray>),
}

impl<'a> SavedGraph<'a> {
    fn new(wiring: &'a Wiring) -> Self {
        let input = |&tube: &Tube| match wiring.constant_array(tube) {
            Some(array) => Input::Constant(Cow::Borrowed(array)),
            None => Input::Tube(wiring.name(tube)),
        };
        let nodes = wiring.nodes.iter().map(|node| SavedNode {
            name: Cow::from(&node.name),
            tank: Cow::Borrowed(&node.tank),
            inputs: node.inputs.iter().map(input).collect(),
        });
        Self {
            version: VERSION,
            funnels: wiring
                .funnels
                .iter()
                .map(|(name, tube)| (name.into(), Cow::Borrowed(wiring.ty(*tube))))
                .collect(),
            nodes: nodes.collect(),
            taps: wiring.taps.iter().map(|(name, tube)| (name.into(), input(tube))).collect(),
        }
    }

    fn build(self) -> Result<Graph> {
        if self.version > VERSION {
            return Err(Error::NewerGraph(self.version));
        }
        let mut builder = GraphBuilder::default();
        let mut tubes = foldhash::HashMap::default();
        for (name, ty) in self.funnels {
            tubes.insert(name.to_string(), builder.funnel(&name, ty.into_owned()));
        }
        let connect = |builder: &mut GraphBuilder, tubes: &foldhash::HashMap<String, Tube>, input| match input
        {
            Input::Tube(name) => tubes.get(&name).copied().ok_or(Error::UnknownTube(name)),
            Input::Constant(array) => Ok(builder.constant(array.into_owned())),
        };
        for node in self.nodes {
            let inputs = node
                .inputs
                .into_iter()
                .map(|input| connect(&mut builder, &tubes, input))
                .collect::<Result<_>>()?;
            let outputs = builder.add_node(node.name.into(), node.tank.into_owned(), inputs)?.to_vec();
            tubes.extend(outputs.into_iter().map(|tube| (builder.wiring.name(tube), tube)));
        }
        for (name, input) in self.taps {
            let tube = connect(&mut builder, &tubes, input)?;
            builder.tap(&name, tube);
        }
        builder.build()
    }
}

impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SavedGraph::new(&self.wiring).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SavedGraph::deserialize(deserializer)?.build().map_err(serde::de::Error::custom)
    }
}
