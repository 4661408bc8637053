//! The arrays of a SameDiff graph, or of the result of running one.

use std::io::Write;

use pourback_core::Backend;

use super::IntPair;
use super::builder::Field;
use super::flat_array::{self, Encoder};
use super::tables::{FlatBuffer, Table};
use crate::{ByteOrder, Contents, Entry, LazyArray, Result, Source};

const VARIABLES: usize = 1;
const NODES: usize = 2;
const UPDATER_STATE: usize = 8;

/// A variable of a graph.
#[derive(Debug)]
#[non_exhaustive]
pub struct Variable {
    /// Any text. It is not safe as a path.
    pub name: String,
    /// The node that gives it, and which of that node's outputs it is.
    pub id: IntPair,
    /// Its values, which placeholders and intermediate results lack, or why they cannot be read.
    pub array: Option<Result<LazyArray>>,
}

/// Every variable of a FlatGraph or a FlatResult, whether it has values or not.
pub fn variables(source: &Source) -> Result<Vec<Variable>> {
    FlatBuffer::new(source).root()?.tables(VARIABLES)?.iter().map(variable).collect()
}

fn variable(table: &Table<'_>) -> Result<Variable> {
    // In 2018 there was no dtype in slot 2, so the array came a slot earlier.
    let slot = if table.slots() <= 5 && !table.has(2) && table.has(3) { 3 } else { 4 };
    Ok(Variable {
        name: table.string(1)?,
        id: table.table(0)?.as_ref().map(IntPair::from_table).transpose()?.unwrap_or_default(),
        array: table.table(slot)?.as_ref().map(flat_array::read),
    })
}

/// The arrays of the variables, then the constants of scalar operations, then those of the updater.
pub(super) fn read(root: &Table<'_>) -> Result<Contents> {
    if !root.has(VARIABLES) {
        return Err(root.error(VARIABLES, "it is neither a FlatArray nor a graph with variables"));
    }
    let mut contents = Contents::default();
    for table in root.tables(VARIABLES)? {
        let Variable { name, array, .. } = variable(&table)?;
        array.into_iter().for_each(|array| contents.add(name.clone(), array));
    }
    let nodes = root.tables(NODES)?;
    for node in &nodes {
        if let Some(scalar) = node.table(18)? {
            contents.add(format!("{}:scalar", node.string(1)?), flat_array::read(&scalar));
        }
    }
    for state in root.tables(UPDATER_STATE)? {
        for (key, array) in state.strings(1)?.iter().zip(state.tables(2)?) {
            contents.add(format!("{}:updater:{key}", state.string(0)?), flat_array::read(&array));
        }
    }
    contents.skipped.extend((!nodes.is_empty()).then(|| "the operations of the graph".into()));
    Ok(contents)
}

/// Writes a graph that has a variable for each array, and no nodes.
pub(super) fn write(
    entries: &[Entry],
    order: ByteOrder,
    sink: &mut (dyn Write + Send),
    backend: &dyn Backend,
) -> Result<()> {
    const ANY_DEVICE: [u8; 4] = (-1i32).to_le_bytes();
    let (mut encoder, root) = Encoder::new(order);
    let graph = encoder.builder.table(root, [Field::Absent, Field::Link, Field::Link]);
    encoder.builder.links(graph[NODES], 0);
    let variables = encoder.builder.links(graph[VARIABLES], entries.len());
    for ((entry, link), node) in entries.iter().zip(variables).zip(1..) {
        // Only floats can be trained, so anything else is a constant.
        let kind = [u8::from(!entry.values.dtype().is_float())];
        let (link_to, scalar) = (Field::Link, Field::Scalar);
        let fields =
            [link_to, link_to, scalar(&[0]), Field::Absent, link_to, scalar(&ANY_DEVICE), scalar(&kind)];
        let [id, name, dtype, _, array, ..] = encoder.builder.table(link, fields);
        IntPair(node, 0).build(&mut encoder.builder, id);
        encoder.builder.string(name, &entry.name);
        let code = encoder.array(array, &entry.values, backend)?.code;
        encoder.builder.set_byte(dtype, code);
    }
    encoder.write(entries, sink, backend)
}
