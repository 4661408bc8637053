//! From the arrays of a file to the funnels of a graph, and back.

use pourback_core::{Backend, NDArray, Order};
use pourback_io::{Contents, Entry, Labels, LazyArray};
use pourback_ops::{Graph, Value};
use serde::{Deserialize, Serialize};

use super::{from_leaves, leaf_names, short_name};
use crate::residual::damaged;
use crate::{ErrorKind, Result, stored};

/// An array of the input file.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Input {
    name: String,
    labels: Labels,
    is_fortran: bool,
    /// Its values, its row splits and its nulls, as far as it has those.
    parts: [Option<Part>; 3],
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Part {
    /// Its place among the arrays of the funnels.
    leaf: usize,
    checksum: u64,
}

/// What the file holds, and a value for each funnel.
pub(super) fn read(
    graph: &Graph,
    contents: Contents,
    backend: &dyn Backend,
) -> Result<(Vec<Input>, Vec<Value>)> {
    if let Some((name, cause)) = contents.unreadable.into_iter().next() {
        return Err(ErrorKind::Unreadable(crate::Unreadable { name, error: cause.to_string() }).into());
    }
    if let Some(skipped) = contents.skipped.into_iter().next() {
        return Err(ErrorKind::NotForFunnels(format!("pump could not give back {skipped}")).into());
    }
    let names = leaf_names(graph.funnels());
    let funnels = || {
        pourback_io::first_names(&Vec::from_iter(names.iter().map(|name| short_name(graph, name).to_owned())))
    };
    let mut leaves: Vec<Option<NDArray>> = vec![None; names.len()];
    let mut feed = |entry: &Entry| {
        let is_alone = entry.name.is_empty() && names.len() == 1;
        let leaf = names.iter().position(|name| *name == entry.name || is_alone);
        let leaf = leaf.or_else(|| names.iter().position(|name| short_name(graph, name) == entry.name));
        let leaf = leaf.filter(|&leaf| leaves[leaf].is_none()).ok_or_else(|| {
            ErrorKind::NotForFunnels(format!(
                "the graph has no funnel for the array {:?}. It takes {}",
                entry.name,
                funnels()
            ))
        })?;
        let array = leaves[leaf].insert(entry.values.load(backend)?);
        Ok::<_, crate::Error>(Part { leaf, checksum: stored::checksum_of(array, backend)? })
    };
    let mut inputs = Vec::new();
    for entry in contents.entries {
        let [splits, nulls] = entry.parts().map(|part| part.as_ref().map(&mut feed).transpose());
        let (parts, is_fortran) = ([Some(feed(&entry)?), splits?, nulls?], entry.values.order() == Order::F);
        inputs.push(Input { name: entry.name, labels: entry.labels, is_fortran, parts });
    }
    if let Some((name, _)) = names.iter().zip(&leaves).find(|(_, leaf)| leaf.is_none()) {
        return Err(ErrorKind::NotForFunnels(format!(
            "it has no array for the funnel {:?}",
            short_name(graph, name)
        ))
        .into());
    }
    Ok((inputs, from_leaves(graph.funnels(), leaves.into_iter().flatten())?))
}

/// The place and the checksum of each array of the funnels.
pub(super) fn fingerprint(inputs: &[Input]) -> Vec<(usize, u64)> {
    let mut parts: Vec<_> = inputs
        .iter()
        .flat_map(|input| input.parts)
        .flatten()
        .map(|part| (part.leaf, part.checksum))
        .collect();
    parts.sort_unstable();
    parts
}

/// The arrays of the file again, once each has been checked.
pub(super) fn restore(inputs: &[Input], funnels: &[Value], backend: &dyn Backend) -> Result<Contents> {
    let leaves: Vec<_> = funnels.iter().flat_map(Value::leaves).collect();
    let entry = |input: &Input| {
        let checked = |Part { leaf, checksum }| match leaves.get(leaf) {
            Some(array) if stored::checksum_of(array, backend)? == checksum => Ok(LazyArray::from(
                array.to_order_on(if input.is_fortran { Order::F } else { Order::C }, backend)?,
            )),
            _ => Err(damaged("the arrays that it gives do not match their checksums")),
        };
        let [values, splits, nulls] = input.parts.map(|part| part.map(checked).transpose());
        let mut entry = Entry::lazy(&*input.name, values?.ok_or_else(|| damaged("an array has no values"))?);
        (entry.row_splits, entry.missing, entry.labels) = (splits?, nulls?, input.labels.clone());
        Ok(entry)
    };
    inputs.iter().map(entry).collect()
}
