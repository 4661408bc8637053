//! The rows of a table once more, for the passes after the first.

use pourback_core::{Backend, DType, NDArray, pipeline};
use pourback_ops::fit::Parsed;

use super::PourOptions;
use super::blocks::Raw;
use super::matching::Expected;
use super::source::{Rest, Source};
use super::spill::{self, Position, Spill};
use super::survey::Part;
use crate::error::At;
use crate::{Result, TableSource};

pub(super) enum Replay<'a> {
    /// What the first pass kept.
    Spill(Spill),
    /// A table that is read anew. Without `expected` columns, it has its own.
    Reread { table: &'a TableSource, options: &'a PourOptions, expected: Option<&'a Expected> },
}

/// A block of a [`Replay`].
pub(super) struct Replayed<'a> {
    pub position: Position,
    content: Content<'a>,
}

enum Content<'a> {
    Packed(Vec<u8>),
    Raw(Raw, Part<'a>, &'a PourOptions),
}

impl Replayed<'_> {
    pub fn each(self, visit: &mut dyn FnMut(usize, Parsed) -> Result<()>) -> Result<Rest> {
        let (raw, part, options) = match self.content {
            Content::Packed(bytes) => return spill::unpack(&bytes, visit),
            Content::Raw(raw, part, options) => (raw, part, options),
        };
        let split = part.source.split(raw, &mut |own, values, nulls| match part.columns[own] {
            Some(column) => visit(column, parse(values, nulls, options)?),
            None => Ok(()),
        });
        Ok(split?.0)
    }

    /// Visits the columns that have something in `wanted`, with that, and gives the number of rows.
    pub fn each_of<T: Copy>(
        self,
        wanted: &[Option<T>],
        mut visit: impl FnMut(usize, Parsed, T) -> Result<()>,
    ) -> Result<usize> {
        // Only a typed block can leave its other columns unread.
        #[cfg(feature = "arrow")]
        if let Content::Raw(Raw::Typed(batch, _), part, options) = &self.content {
            for (own, column) in part.columns.iter().enumerate() {
                let Some((column, with)) = column.and_then(|column| Some((column, wanted[column]?))) else {
                    continue;
                };
                let series = batch.values(own)?;
                visit(column, parse(series.values.clone(), series.nulls()?.as_deref(), options)?, with)?;
            }
            return Ok(batch.rows());
        }
        let visit = &mut |column, parsed| {
            wanted.get(column).copied().flatten().map_or(Ok(()), |with| visit(column, parsed, with))
        };
        Ok(self.each(visit)?.rows)
    }

    /// Each column in its place among so many, and the number of rows.
    pub fn columns(self, width: usize) -> Result<(Vec<Option<Parsed>>, usize)> {
        let mut columns = vec![None; width];
        let rest = self.each(&mut |column, parsed| {
            columns[column] = Some(parsed);
            Ok(())
        })?;
        Ok((columns, rest.rows))
    }
}

fn parse(values: NDArray, nulls: Option<&[bool]>, options: &PourOptions) -> Result<Parsed> {
    Ok(match values.dtype() {
        DType::Str => Parsed::text(values),
        _ => Parsed::typed(&values, nulls, &options.na_values)?,
    })
}

impl Replay<'_> {
    /// Runs `work` on every block in parallel, and gives the results to `sink` in order.
    pub fn pass<T: Send>(
        &self,
        name: &'static str,
        backend: &dyn Backend,
        work: impl Fn(Replayed<'_>) -> Result<T> + Sync,
        sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let (table, options, expected) = match *self {
            Self::Spill(ref spill) => {
                let work = |position, bytes| work(Replayed { position, content: Content::Packed(bytes) });
                return spill.pass(name, backend, work, sink);
            }
            Self::Reread { table, options, expected } => (table, options, expected),
        };
        let (source, mut blocks) = Source::open(table, options, expected, backend)?;
        let columns = source.places_among(expected)?;
        let (part, mut numbers) = (Part { source: &source, number: 0, columns: &columns }, 0..);
        let read = || Ok(blocks.next_with(&options.progress, name)?.zip(numbers.next()));
        let work = |(raw, block): (Raw, u64)| {
            let position = Position { block, first_row: raw.first_row(), input: 0 };
            work(Replayed { position, content: Content::Raw(raw, part, options) })
        };
        pipeline(backend, read, work, sink).at(&source.path)
    }
}
