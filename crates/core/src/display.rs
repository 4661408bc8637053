//! Arrays as people read them: nested brackets, aligned columns, and only the edges of a large one.

use std::fmt;

use crate::{AnyArray, CowArray, DType, Number, Ragged, Result, Slice, bf16, f16};

/// An array with more elements is shown by its edges, unless the format has `#`.
const MOST_ELEMENTS: usize = 1_000;
const EDGE: usize = 3;
const LINE_WIDTH: usize = 100;

impl fmt::Display for CowArray<'_> {
    /// Writes the values much as NumPy does. A precision, as in `{:.2}`, applies to floats, and `{:#}` leaves
    /// nothing out. Strings are quoted, with control characters escaped.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Style::new(f, self.len()).node(self).map_err(|_| fmt::Error)?.write_all(f)
    }
}

impl fmt::Debug for CowArray<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}{}", self.dtype(), self.shape(), if self.rank() > 1 { '\n' } else { ' ' })?;
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Ragged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut style = Style::new(f, self.values().len().max(self.rows()));
        style
            .list(self.rows(), |style, row| style.node(&self.row(row)?))
            .map_err(|_| fmt::Error)?
            .write_all(f)
    }
}

impl fmt::Display for AnyArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dense(array) => array.fmt(f),
            Self::Ragged(ragged) => ragged.fmt(f),
        }
    }
}

struct Style {
    precision: Option<usize>,
    edges_only: bool,
    /// How many more elements may be shown. With many short axes, even the edges are too many.
    budget: usize,
}

impl Style {
    fn new(f: &fmt::Formatter<'_>, len: usize) -> Self {
        let edges_only = len > MOST_ELEMENTS && !f.alternate();
        Self {
            precision: f.precision(),
            edges_only,
            budget: if edges_only { MOST_ELEMENTS } else { usize::MAX },
        }
    }

    fn node(&mut self, array: &CowArray<'_>) -> Result<Node> {
        match array.shape() {
            _ if array.is_empty() => Ok(Node::List(Vec::new())),
            [] => {
                self.budget -= 1;
                self.element(array)
            }
            &[len, ..] => self.list(len, |style, at| style.node(&array.slice(&[Slice::Index(at as isize)])?)),
        }
    }

    fn list(&mut self, len: usize, item: impl Fn(&mut Self, usize) -> Result<Node>) -> Result<Node> {
        let (mut items, mut at) = (Vec::new(), 0);
        while at < len {
            let skip_to = match self.budget {
                0 => len,
                _ if self.edges_only && at == EDGE && len > 2 * EDGE => len - EDGE,
                _ => at,
            };
            items.push(if skip_to > at { Node::Gap } else { item(self, at)? });
            at = skip_to.max(at + 1);
        }
        Ok(Node::List(items))
    }

    fn element(&self, scalar: &CowArray<'_>) -> Result<Node> {
        let float = || scalar.cast(DType::F64)?.get::<f64>(&[]);
        Ok(Node::Number(match (scalar.dtype(), self.precision) {
            (DType::Str, _) => return Ok(Node::Text(format!("{:?}", scalar.strings()?.at(0)))),
            (DType::DateTime(unit), _) => unit.format(scalar.get(&[])?),
            (DType::Bool, _) => scalar.get::<bool>(&[])?.to_string(),
            (DType::U64, _) => scalar.get::<u64>(&[])?.to_string(),
            (dtype, Some(precision)) if dtype.is_float() => format!("{:.precision$}", float()?),
            (DType::F16, _) => shortest::<f16>(float()?),
            (DType::BF16, _) => shortest::<bf16>(float()?),
            (DType::F32, _) => format!("{:?}", scalar.get::<f32>(&[])?),
            (DType::F64, _) => format!("{:?}", float()?),
            _ => scalar.cast(DType::I64)?.get::<i64>(&[])?.to_string(),
        }))
    }
}

/// The fewest digits that still give this half float.
fn shortest<T: Number>(value: f64) -> String {
    let mut roundings = (0..5).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
    format!("{:?}", roundings.find(|rounded| rounded.convert::<T>() == value.convert()).unwrap_or(value))
}

enum Node {
    Number(String),
    Text(String),
    Gap,
    List(Vec<Node>),
}

impl Node {
    fn write_all(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0, self.widest())
    }

    fn widest(&self) -> usize {
        match self {
            Self::Number(text) => text.len(),
            Self::List(items) => items.iter().map(Self::widest).max().unwrap_or(0),
            Self::Text(_) | Self::Gap => 0,
        }
    }

    fn depth(&self) -> usize {
        if let Self::List(items) = self { 1 + items.first().map_or(0, Self::depth) } else { 0 }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize, width: usize) -> fmt::Result {
        let items = match self {
            Self::Number(text) => return write!(f, "{text:>width$}"),
            Self::Text(text) => return f.write_str(text),
            Self::Gap => return f.write_str("..."),
            Self::List(items) => items,
        };
        let (indent, depth) = (indent + 1, items.iter().map(Self::depth).max().unwrap_or(0));
        let mut column = indent;
        f.write_str("[")?;
        for (index, item) in items.iter().enumerate() {
            let len = if let Self::Text(text) = item { text.chars().count() } else { width };
            if index > 0 && (depth > 0 || column + len >= LINE_WIDTH) {
                write!(f, "{}{:indent$}", "\n".repeat(depth.clamp(1, 2)), "")?;
                column = indent;
            } else if index > 0 {
                f.write_str(" ")?;
            }
            item.write(f, indent, width)?;
            column += len + 1;
        }
        f.write_str("]")
    }
}
