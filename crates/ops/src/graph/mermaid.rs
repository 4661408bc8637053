//! A graph as a Mermaid flowchart.

use std::fmt::{self, Write};

use super::wiring::End;
use super::{Graph, Source, TubeId};
use crate::{Tank, Value};

/// The text of a Mermaid flowchart. Funnels and taps are rounded, and plugs are hexagons.
impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wiring = &self.0.wiring;
        let end = |End { name, tube, plug }: &End| {
            let (open, close) = if plug.is_some() { ("{{", "}}") } else { ("([", "])") };
            format!("{open}\"{}<br>{}\"{close}", Text(name), Text(wiring.ty(*tube)))
        };
        // Where an edge starts, and its label so far.
        let source = |tube: TubeId| match wiring.tubes[tube.0].0 {
            Source::Output { node, port } => {
                let tubes = &wiring.nodes[node].ports.tubes;
                (format!("n{node}"), (tubes.len() > 1).then(|| &*tubes[port]))
            }
            _ => (format!("v{}", tube.0), None),
        };
        let edge = |f: &mut fmt::Formatter<'_>, tube, slot: Option<&str>, to: String| match source(tube) {
            (from, None) if slot.is_none() => write!(f, "\n    {from} --> {to}"),
            (from, port) => write!(
                f,
                "\n    {from} -->|\"{}\"| {to}",
                Text(Vec::from_iter(port.into_iter().chain(slot)).join(" to "))
            ),
        };

        f.write_str("flowchart LR")?;
        for (tube, (source, ty)) in wiring.tubes.iter().enumerate() {
            match source {
                Source::Funnel(funnel) => write!(f, "\n    v{tube}{}", end(&wiring.funnels[*funnel]))?,
                Source::Constant(Value::Array(array)) if array.rank() == 0 => {
                    write!(f, "\n    v{tube}{{{{\"{}\"}}}}", Text(array))?;
                }
                Source::Constant(_) => write!(f, "\n    v{tube}{{{{\"{}\"}}}}", Text(ty))?,
                Source::Output { .. } => {}
            }
        }
        for (index, node) in wiring.nodes.iter().enumerate() {
            write!(f, "\n    n{index}[\"{}<br>{}\"]", Text(&node.name), Text(node.tank.name()))?;
            for (&tube, slot) in node.inputs.iter().zip(&node.ports.slots) {
                edge(f, tube, (node.inputs.len() > 1).then_some(slot), format!("n{index}"))?;
            }
        }
        let mut taps = wiring.taps.iter().enumerate();
        taps.try_for_each(|(index, tap)| edge(f, tap.tube, None, format!("t{index}{}", end(tap))))
    }
}

/// Text in a label, with whatever Mermaid, HTML or a terminal might act on written as a character's number.
struct Text<T>(T);

impl<T: fmt::Display> fmt::Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|c| {
            match c.is_alphanumeric() || " _/.,?[]()-+=".contains(c) {
                true => f.write_char(c),
                false => write!(f, "#{};", u32::from(c)),
            }
        })
    }
}
