//! What is gathered from a column that is read as it stands, and whether that makes it a category.

use std::cell::LazyCell;

use pourback_core::{NDArray, Strings, simd};
use serde::{Deserialize, Serialize};

use super::census::Census;
use super::sketch::Sketch;
use super::{Keyed, Kind, Options, Purpose};
use crate::Result;
use crate::interner::Tally;
use crate::spelling::words;

/// The first cells of a block, or more of a very long one, show whether counting the rest is likely to be of use.
const PROBE: usize = 256;
const DOCUMENT_BYTES: usize = 256;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Texts {
    pub distinct: Distinct,
    /// Spaces between the words of all cells.
    spaces: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Distinct {
    /// Every cell, missing ones too.
    Counted(Tally),
    /// Some block looked like identifiers or prose, which are not worth the memory.
    Estimated(Sketch),
    /// Counting was given up at the limit.
    TooMany(Sketch),
}

impl Texts {
    /// If it counts the cells, it also gives the place of each among the distinct ones.
    pub fn survey(cells: &Strings<'_>, always_count: bool, census: &mut Census) -> (Self, Vec<usize>) {
        let (probe, rest) = cells.spans().split_at(PROBE.max(cells.len() / 32).min(cells.len()));
        let (mut tally, mut keys) = (Tally::default(), Vec::with_capacity(cells.len()));
        tally.add_all(cells.text(), probe, &mut keys);
        // A block of documents has too few rows to tell by, and counting them would hold them all.
        let are_documents = LazyCell::new(|| cells.byte_len() > DOCUMENT_BYTES * cells.len());
        if !always_count && 2 * tally.len() > probe.len() && (!rest.is_empty() || *are_documents) {
            let values = tally.iter().filter(|(cell, _)| !words::is_missing(cell));
            let (count, spaces) =
                (values.clone().map(|(_, count)| count).sum(), count_spaces(values.clone()));
            // So few cells nearly all differ even in a category of some thousands, so be stricter here.
            let distinct = values.count() as u64;
            if distinct + 2 >= count || carried_kind(distinct, count, spaces) == Some(Kind::Text) {
                let sketch = Sketch::of(cells.iter());
                let (count, spaces) = (cells.len() as u64, count_spaces(cells.iter().map(|cell| (cell, 1))));
                let empty = cells.iter().filter(|cell| words::is_missing(cell)).count() as u64;
                if carried_kind(sketch.estimate(), count - empty, spaces).is_some() || *are_documents {
                    cells.iter().for_each(|cell| _ = census.add(cell, 1));
                    return (Self { distinct: Distinct::Estimated(sketch), spaces }, Vec::new());
                }
            }
        }
        tally.add_all(cells.text(), rest, &mut keys);
        (Self::of_tally(tally, census), keys)
    }

    /// The cells of a block, given the `keys` from its survey, if that counted them.
    pub fn keyed(&self, keys: &[usize]) -> Result<Option<Keyed>> {
        let Distinct::Counted(tally) = &self.distinct else { return Ok(None) };
        Ok(Some(Keyed {
            distinct: tally.to_array()?,
            keys: NDArray::from_vec(simd::map(keys, |key| key as i64)),
        }))
    }

    pub fn of_tally(tally: Tally, census: &mut Census) -> Self {
        tally.iter().for_each(|(cell, count)| _ = census.add(cell, count));
        Self { spaces: count_spaces(tally.iter()), distinct: Distinct::Counted(tally) }
    }

    pub fn merge(&mut self, other: Self, options: &Options) {
        self.spaces += other.spaces;
        if let (Distinct::Counted(ours), Distinct::Counted(theirs)) = (&mut self.distinct, &other.distinct) {
            ours.merge(theirs);
            if ours.len() > options.distinct_limit() + words::MISSING.len() {
                self.distinct = Distinct::TooMany(self.distinct.sketch());
            }
            return;
        }
        let too_many =
            [&self.distinct, &other.distinct].iter().any(|part| matches!(part, Distinct::TooMany(_)));
        let mut sketch = self.distinct.sketch();
        sketch.merge(&other.distinct.sketch());
        self.distinct = if too_many { Distinct::TooMany(sketch) } else { Distinct::Estimated(sketch) };
    }

    /// The kind of a column that is carried by its nature or by choice. `None` for a category or a boolean.
    pub fn carried_kind(&self, values: u64, options: &Options) -> Option<Kind> {
        match options.kind {
            Some(kind @ (Kind::Text | Kind::Identifier)) => Some(kind),
            Some(_) => None,
            None if values == 0 => Some(Kind::Text),
            None if options.purpose == Purpose::Target => None,
            None => carried_kind(self.distinct.values(), values, self.spaces)
                .filter(|&kind| kind == Kind::Text || options.purpose != Purpose::Feature),
        }
    }

    /// Whether there are surely more distinct values than may be counted.
    pub fn has_too_many(&self, options: &Options) -> bool {
        let limit = options.distinct_limit() as u64;
        match self.distinct {
            Distinct::Counted(_) => self.distinct.values() > limit,
            Distinct::Estimated(_) => self.distinct.values() > limit.saturating_add(limit / 8),
            Distinct::TooMany(_) => true,
        }
    }

    /// The kind of a column that is carried because it has too many values.
    pub fn overflow_kind(&self, values: u64) -> Kind {
        if is_prose(values, self.spaces) { Kind::Text } else { Kind::Identifier }
    }
}

impl Distinct {
    /// How many distinct cells are not missing.
    fn values(&self) -> u64 {
        match self {
            Self::Counted(tally) => {
                tally.iter().filter(|(cell, _)| !words::is_missing(cell.trim())).count() as u64
            }
            Self::Estimated(sketch) | Self::TooMany(sketch) => sketch.estimate(),
        }
    }

    pub fn sketch(&self) -> Sketch {
        match self {
            Self::Counted(tally) => Sketch::of(tally.iter().map(|(cell, _)| cell)),
            Self::Estimated(sketch) | Self::TooMany(sketch) => sketch.clone(),
        }
    }
}

/// Only the start of a cell is looked at: that is enough to tell prose.
fn count_spaces<'a>(cells: impl Iterator<Item = (&'a str, u64)>) -> u64 {
    let spaces = |cell: &str| {
        let words = cell.as_bytes().trim_ascii();
        words[..words.len().min(128)].iter().fold(0u8, |spaces, &byte| spaces + u8::from(byte == b' '))
    };
    cells.map(|(cell, count)| u64::from(spaces(cell)) * count).sum()
}

/// Three words a cell or more.
fn is_prose(values: u64, spaces: u64) -> bool {
    spaces >= 2 * values
}

fn carried_kind(distinct: u64, values: u64, spaces: u64) -> Option<Kind> {
    /// So few values may all differ by chance.
    const FEWEST_IDENTIFIERS: u64 = 5;
    let many_sentences = spaces >= 7 * values && distinct > 1_000;
    if is_prose(values, spaces) && (2 * distinct > values || many_sentences) {
        Some(Kind::Text)
    } else {
        (values >= FEWEST_IDENTIFIERS && 10 * distinct >= 9 * values).then_some(Kind::Identifier)
    }
}
