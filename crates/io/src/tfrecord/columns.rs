//! Lists of values to arrays.

use std::collections::{BTreeMap, HashMap};

use pourback_core::{DType, NDArray, shape_len};

use super::read::{Block, Lists, Run};
use super::{Kind, SHAPE_SUFFIX, floats};
use crate::pieces::{self, Piece};
use crate::{Contents, Entry, LazyArray, Result, Source};

/// Each feature's lists, block by block.
#[derive(Default)]
pub(super) struct Columns {
    rows: usize,
    features: BTreeMap<String, Vec<Lists>>,
    /// The place of each name in the order in which the file first has them.
    order: HashMap<String, usize>,
}

impl Columns {
    pub fn add(&mut self, block: Block) {
        for mut lists in block.features {
            lists.runs.iter_mut().for_each(|run| run.first += self.rows);
            if !self.order.contains_key(&lists.name) {
                self.order.insert(lists.name.clone(), self.order.len());
            }
            self.features.entry(std::mem::take(&mut lists.name)).or_default().push(lists);
        }
        self.rows += block.rows;
    }

    pub fn finish(mut self, source: &Source) -> Result<Contents> {
        let mut contents = Contents::default();
        // A name sorts before its shape's.
        while let Some((name, blocks)) = self.features.pop_first() {
            let shape_name = name.clone() + SHAPE_SUFFIX;
            let shape =
                self.features.get(&shape_name).and_then(|shapes| row_shape(shapes, &blocks, self.rows));
            match entry(name.clone(), blocks, shape.as_deref(), self.rows, source) {
                Ok(entry) => contents.entries.push(entry),
                Err(cause) => contents.unreadable.push((name, cause)),
            }
            if shape.is_some() {
                self.features.remove(&shape_name);
            }
        }
        contents.entries.sort_by_cached_key(|entry| self.order[&entry.name]);
        Ok(contents)
    }
}

fn runs(blocks: &[Lists]) -> impl Iterator<Item = &Run> + Clone {
    blocks.iter().flat_map(|lists| &lists.runs)
}

/// The number of values in each row, if that is the same for all.
fn common_count(blocks: &[Lists], rows: usize) -> Option<usize> {
    let count = runs(blocks).next()?.count;
    (runs(blocks).filter(|run| run.count == count).map(|run| run.rows).sum::<usize>() == rows)
        .then_some(count)
}

/// The shape that `shapes` gives every row of `values`, if it does. `None` stands for a ragged axis.
fn row_shape(shapes: &[Lists], values: &[Lists], rows: usize) -> Option<Vec<Option<usize>>> {
    let rank = common_count(shapes, rows).filter(|rank| (2..pourback_core::MAX_RANK).contains(rank))?;
    let shape = shapes[0].integers.get(..rank)?;
    let repeats = |lists: &Lists| {
        lists.integers.len() == lists.len() && lists.integers.chunks(rank).all(|each| each == shape)
    };
    let is_ragged = shape[0] == -1;
    let fixed = shape[usize::from(is_ragged)..]
        .iter()
        .map(|&extent| extent.try_into().ok())
        .collect::<Option<Vec<_>>>()?;
    let run = shape_len(&fixed).ok()?;
    let fits = match is_ragged {
        true => run > 0 && runs(values).all(|each| each.count.is_multiple_of(run)),
        false => common_count(values, rows) == Some(run),
    };
    let is_text = values.iter().all(|lists| strings(lists).is_ok());
    (fits && is_text && shapes.iter().all(repeats))
        .then(|| shape.iter().map(|&extent| extent.try_into().ok()).collect())
}

fn entry(
    name: String,
    blocks: Vec<Lists>,
    shape: Option<&[Option<usize>]>,
    rows: usize,
    source: &Source,
) -> Result<Entry> {
    let kind = kind(&blocks, source)?;
    let texts = if kind == Kind::Bytes { blocks.iter().map(strings).collect() } else { Ok(Vec::new()) };
    let Ok(texts) = texts else { return binary(name, blocks, rows, source) };

    let (count, total) = (common_count(&blocks, rows), blocks.iter().map(Lists::len).sum::<usize>());
    let fixed: Vec<_> = shape.into_iter().flatten().flatten().copied().collect();
    let run = fixed.iter().product::<usize>();
    let ragged = || {
        let runs = runs(&blocks).map(|each| Run { count: each.count / run, ..*each }).collect();
        Ok::<_, crate::Error>(([&[total / run], &fixed[..]].concat(), Some(row_splits(runs, rows)?)))
    };
    let (shape, row_splits) = match (shape, count) {
        (Some([None, ..]), _) | (None, None) => ragged()?,
        (Some(_), _) | (None, Some(1)) => ([&[rows], &fixed[..]].concat(), None),
        (None, Some(count)) => (vec![rows, count], None),
    };
    let values = match kind {
        Kind::Floats => floats::join(blocks.into_iter().map(|lists| lists.floats), &shape),
        Kind::Integers => {
            let pieces = blocks.into_iter().map(|lists| NDArray::from_vec(lists.integers));
            pieces::join(DType::I64, &shape, pieces.map(Piece::Loaded))
        }
        Kind::Bytes => pieces::join(DType::Str, &shape, texts.into_iter().map(Piece::Loaded)),
    };
    Ok(Entry { row_splits, ..Entry::lazy(name, values?) })
}

/// The kind of all values. An empty list of another kind does no harm.
fn kind(blocks: &[Lists], source: &Source) -> Result<Kind> {
    let mut found = None;
    for lists in blocks {
        let counts = [
            (Kind::Bytes, lists.lengths.len()),
            (Kind::Floats, lists.floats.len()),
            (Kind::Integers, lists.integers.len()),
        ];
        if counts.iter().any(|&(kind, count)| count > 0 && *found.get_or_insert(kind) != kind) {
            return Err(
                source.error(lists.offset, "from here on, examples give it values of different types")
            );
        }
    }
    Ok(found.or(blocks.iter().find_map(|lists| lists.kind)).unwrap_or(Kind::Floats))
}

fn strings(lists: &Lists) -> Result<NDArray> {
    let mut rest = &lists.bytes[..];
    Ok(NDArray::from_code_units(
        lists.lengths.iter().map(|&len| rest.split_off(..len).expect("the lengths add up")),
    )?)
}

fn binary(name: String, blocks: Vec<Lists>, rows: usize, source: &Source) -> Result<Entry> {
    if let Some(lists) = blocks.iter().find(|lists| lists.runs.iter().any(|run| run.count > 1)) {
        return Err(source.error(
            lists.offset,
            "several strings of bytes in one example are supported only if they are UTF-8",
        ));
    }
    let filled_rows =
        runs(&blocks).filter(|run| run.count == 1).flat_map(|run| run.first..run.first + run.rows);
    let lengths = blocks.iter().flat_map(|lists| &lists.lengths);
    let runs = filled_rows.zip(lengths).map(|(first, &count)| Run { first, rows: 1, count }).collect();
    let pieces: Vec<_> =
        blocks.into_iter().map(|lists| Piece::Loaded(NDArray::from_vec(lists.bytes))).collect();
    let mut entry =
        Entry::lazy(name, pieces::join(DType::U8, &[pieces.iter().map(Piece::len).sum()], pieces)?);
    (entry.row_splits, entry.labels.binary) = (Some(row_splits(runs, rows)?), true);
    Ok(entry)
}

/// Put off, because a file may have many features that few of its examples have.
fn row_splits(runs: Vec<Run>, rows: usize) -> Result<LazyArray> {
    LazyArray::deferred(DType::I64, &[rows + 1], move |_| {
        let mut splits = vec![0; rows + 1];
        runs.iter().for_each(|run| splits[run.first + 1..][..run.rows].fill(run.count as i64));
        (0..rows).for_each(|row| splits[row + 1] += splits[row]);
        Ok(NDArray::from_vec(splits))
    })
}
