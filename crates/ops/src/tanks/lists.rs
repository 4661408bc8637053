use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::Slice;
use serde::{Deserialize, Serialize};

use super::numbered;
use crate::value::only;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Value, Values, WayBack};

/// A list of its inputs. Giving a slot several tubes adds one.
///
/// Nothing is kept.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct TubeList {
    /// How many inputs.
    pub num: usize,
}

impl Tank for TubeList {
    fn name(&self) -> &str {
        "tube_list"
    }

    fn ports(&self) -> Ports {
        Ports::slots(numbered(self.num))
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        Ok(vec![Type::List(inputs.iter().copied().cloned().collect())])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Faithful, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        only(Value::list(forth.inputs.iter().copied().cloned()))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        Ok(back.outputs[0].items().cloned().collect())
    }
}

/// The items at `places`. Those that are not among them are kept.
fn unpack(forth: Forth<'_>, places: &[usize]) -> Result<Values> {
    let items: Vec<_> = forth.inputs[0].items().collect();
    let mut is_taken = vec![false; items.len()];
    places.iter().for_each(|&place| is_taken[place] = true);
    forth.kept.extend(
        items.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken).flat_map(|(item, _)| item.leaves()),
    );
    Ok(places.iter().map(|&place| items[place].clone()).collect())
}

fn repack(back: Back<'_>, places: &[usize]) -> Result<Values> {
    let (ty, mut kept) = (back.input_types[0], back.kept.unwrap_or_default().iter().cloned());
    let mut taken = vec![None; ty.items().count()];
    places.iter().zip(back.outputs).for_each(|(&place, &output)| taken[place] = Some(output.clone()));
    let items = taken
        .into_iter()
        .zip(ty.items())
        .map(|(taken, ty)| taken.or_else(|| Value::from_leaves(ty, &mut kept)));
    only(Value::from_items(ty, items.collect::<Option<_>>().ok_or(Error::NeedsResidual)?))
}

/// The first items of a list, each in a tube of its own.
///
/// The other items are kept.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct IterList {
    /// How many items.
    pub num_entries: usize,
}

impl Tank for IterList {
    fn name(&self) -> &str {
        "iter_list"
    }

    fn ports(&self) -> Ports {
        Ports::default().tubes(numbered(self.num_entries))
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        match inputs[0] {
            Type::List(items) if items.len() >= self.num_entries => Ok(items[..self.num_entries].into()),
            other => Err(Error::slot("a", format!("a list of {} or more", self.num_entries), other)),
        }
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        unpack(forth, &Vec::from_iter(0..self.num_entries))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        repack(back, &Vec::from_iter(0..self.num_entries))
    }
}

/// Some entries of a map, each in a tube that is named after its key.
///
/// The other entries are kept.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct IterDict {
    /// The keys.
    pub keys: Vec<String>,
}

impl IterDict {
    fn places(&self, map: &Type) -> Result<Vec<usize>> {
        let missing = |key: &String| Error::slot("a", format!("a map with the key {key:?}"), map);
        let Type::Map(entries) = map else { return Err(Error::slot("a", "a map", map)) };
        let places: foldhash::HashMap<_, _> = entries.iter().map(|(key, _)| key).zip(0..).collect();
        self.keys.iter().map(|key| places.get(key).copied().ok_or_else(|| missing(key))).collect()
    }
}

impl Tank for IterDict {
    fn name(&self) -> &str {
        "iter_dict"
    }

    fn ports(&self) -> Ports {
        Ports::default().tubes(self.keys.clone())
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let items: Vec<_> = inputs[0].items().collect();
        Ok(self.places(inputs[0])?.into_iter().map(|place| items[place].clone()).collect())
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let places = self.places(forth.input_types[0])?;
        unpack(forth, &places)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        repack(back, &self.places(back.input_types[0])?)
    }
}

/// An entry of a map, an item of a list, or a row of an array.
///
/// The input passes through.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct GetItem {
    /// A key, or a position that counts from the end if it is negative.
    pub key: Item,
}

/// A position or a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a position or a name")]
pub enum Item {
    /// Counted from 0, or from the end if it is negative.
    Position(isize),
    /// A key of a map.
    Name(String),
}

impl From<isize> for Item {
    fn from(position: isize) -> Self {
        Self::Position(position)
    }
}

impl From<&str> for Item {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl std::fmt::Display for Item {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Position(position) => position.fmt(f),
            Self::Name(name) => write!(f, "{name:?}"),
        }
    }
}

impl Item {
    /// Its place among the items of a list or a map.
    pub(crate) fn place(&self, ty: &Type) -> Option<usize> {
        match (self, ty) {
            (&Self::Position(position), _) => pourback_core::axis_of(position, ty.items().count()).ok(),
            (Self::Name(name), Type::Map(entries)) => entries.iter().position(|(key, _)| key == name),
            _ => None,
        }
    }
}

impl Tank for GetItem {
    fn name(&self) -> &str {
        "getitem"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let item = match (&self.key, inputs[0].array()) {
            (&Item::Position(row), Ok((dtype, [rows, shape @ ..]))) => rows
                .is_none_or(|rows| pourback_core::axis_of(row, rows).is_ok())
                .then(|| Type::new(dtype, shape.iter().copied())),
            _ => self.key.place(inputs[0]).and_then(|place| inputs[0].items().nth(place).cloned()),
        };
        Ok(vec![
            item.ok_or_else(|| Error::slot("a", format!("something with an item {}", self.key), inputs[0]))?,
        ])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        if let (&Item::Position(row), Value::Array(array)) = (&self.key, forth.inputs[0]) {
            return only(array.slice(&[Slice::from(row)])?.into());
        }
        Ok(self
            .key
            .place(forth.input_types[0])
            .and_then(|place| forth.inputs[0].items().nth(place).cloned())
            .into_iter()
            .collect())
    }
}
