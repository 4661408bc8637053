use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use pourback_core::{DType, NDArray, Span};
use serde::{Deserialize, Serialize};

use super::remove::interleave;
use super::shaped;
use crate::interner::Interner;
use crate::value::arrays;
use crate::{Back, Error, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack, positions};

/// Looks each value up in a list of categories. Any NaN matches a NaN, and −0 matches 0.
///
/// Values that are not in the list are kept. So are those that match without being identical, with their
/// positions. Without them, an index that names no category is estimated as [`Missing`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CatToIndex {
    dtype: DType,
    first: i64,
    unknown: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    missing: Option<Missing>,
    categories: NDArray,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    aliases: BTreeMap<String, usize>,
    /// Each direction builds only what it needs, when it first runs.
    #[serde(skip)]
    lookup: OnceLock<Result<Arc<Lookup>>>,
    #[serde(skip)]
    entries: OnceLock<Box<Result<NDArray>>>,
}

/// How a column of strings says that a value is missing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Missing {
    /// The index of a missing value.
    pub index: i64,
    /// The strings that mean it. The first is the estimate, and there is at least one.
    pub words: Vec<String>,
}

impl CatToIndex {
    /// Numbers a vector of distinct `categories` from 0 as `i64`, with −1 for any other value.
    pub fn new(categories: NDArray) -> Self {
        let (aliases, lookup, entries) = (BTreeMap::new(), OnceLock::new(), OnceLock::new());
        Self { dtype: DType::I64, first: 0, unknown: -1, missing: None, categories, aliases, lookup, entries }
    }

    /// Numbers the categories from `first` as `dtype`, with `unknown` for any other value.
    pub fn numbered(self, dtype: DType, first: i64, unknown: i64) -> Self {
        Self { dtype, first, unknown, ..self }
    }

    /// Gives some strings an index of their own.
    pub fn with_missing(self, missing: Missing) -> Self {
        Self { missing: Some(missing), ..self }
    }

    /// Adds other spellings of strings, each with the place of its category in the list.
    pub fn with_aliases(self, aliases: BTreeMap<String, usize>) -> Self {
        Self { aliases, ..self }
    }

    fn missing_words(&self) -> &[String] {
        self.missing.as_ref().map_or(&[], |missing| &missing.words)
    }

    /// The categories, and then the usual missing word.
    fn entries(&self) -> Result<&NDArray> {
        let build = || match self.missing_words().first() {
            Some(word) => Ok(NDArray::from_strs(self.categories.strings()?.iter().chain([&**word]))?),
            None => Ok(self.categories.clone()),
        };
        (**self.entries.get_or_init(|| Box::new(build()))).as_ref().map_err(Error::clone)
    }

    /// The place in [`entries`](Self::entries) that an index names.
    #[inline]
    fn entry(&self, index: i64, categories: usize) -> Option<usize> {
        let place = usize::try_from(index.wrapping_sub(self.first)).ok().filter(|&place| place < categories);
        place.or_else(|| self.missing.as_ref().filter(|missing| missing.index == index).map(|_| categories))
    }

    fn build_lookup(&self) -> Result<Lookup> {
        let index = |place: usize| self.first + place as i64;
        let repeated = || Error::Parameter("the categories are not distinct".into());
        if self.categories.dtype() != DType::Str {
            let (keys, words) = (match_keys(&self.categories)?, self.categories.to_words()?);
            let known: foldhash::HashMap<_, _> =
                keys.into_iter().zip((0..).map(index).zip(words.values()?.iter().copied())).collect();
            return if known.len() == words.len() { Ok(Lookup::Numbers(known)) } else { Err(repeated()) };
        }
        let categories = self.categories.strings()?;
        let own = categories.iter().enumerate().map(|(place, name)| (name, (index(place), true)));
        let aliases = self.aliases.iter().map(|(alias, &place)| (&**alias, (index(place), false)));
        let missing = self.missing.iter().flat_map(|missing| {
            missing.words.iter().enumerate().map(|(place, word)| (&**word, (missing.index, place == 0)))
        });
        let (mut strings, mut matches) = (Interner::default(), Vec::new());
        for (string, found) in own.chain(aliases).chain(missing) {
            if strings.intern(string, Span::new(0..string.len())) < matches.len() {
                return Err(repeated());
            }
            matches.push(found);
        }
        Ok(Lookup::Strings(strings, matches))
    }
}

/// An index, and whether the value is identical to the entry that the index names.
type Match = (i64, bool);

#[derive(Debug)]
enum Lookup {
    Strings(Interner, Vec<Match>),
    /// From a key to the index and the category's own bits.
    Numbers(foldhash::HashMap<i64, (i64, i64)>),
}

/// Words that are equal where numbers match.
fn match_keys(numbers: &NDArray) -> Result<Vec<i64>> {
    if !numbers.dtype().is_float() {
        return Ok(numbers.to_words()?.values()?.into_owned());
    }
    let key = |&value: &f64| if value.is_nan() { -1 } else { (value + 0.0).to_bits() as i64 };
    Ok(numbers.cast(DType::F64)?.values()?.iter().map(key).collect())
}

impl Tank for CatToIndex {
    fn ports(&self) -> Ports {
        Ports { tank: "cat_to_index", slots: &["cats"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, len) = (self.categories.dtype(), self.categories.len());
        inputs[0].require("cats", dtype.name(), |found| found == dtype)?;
        let reserved = [self.unknown, self.missing.as_ref().map_or(self.unknown, |missing| missing.index)];
        let own = self.first..self.first.saturating_add(len as i64);
        let fits = |index: &i64| {
            self.dtype == DType::I64 || (self.dtype == DType::I32 && i32::try_from(*index).is_ok())
        };
        let problem = if self.categories.rank() != 1 {
            "the categories must be a vector"
        } else if !reserved.iter().chain([&own.start, &own.end]).all(fits) {
            "the indices must fit i32 or i64"
        } else if reserved.iter().any(|index| own.contains(index)) {
            "a reserved index is also that of a category"
        } else if self.aliases.values().any(|&place| place >= len) {
            "an alias names no category"
        } else if self.missing.is_some() && (dtype != DType::Str || self.missing_words().is_empty()) {
            "missing values need strings, and at least one word"
        } else {
            return Ok(vec![inputs[0].with_dtype(self.dtype)?]);
        };
        Err(Error::Parameter(problem.into()))
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::EXACT
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let cats = forth.input(0)?;
        let lookup =
            self.lookup.get_or_init(|| self.build_lookup().map(Arc::new)).as_deref().map_err(Error::clone)?;
        let mut differing = Vec::new();
        let mut note = |row: usize, found: Option<Match>| {
            let (index, identical) = found.unwrap_or((self.unknown, false));
            if !identical {
                differing.push(row);
            }
            index
        };
        let indices: Vec<i64> = match lookup {
            Lookup::Strings(known, matches) => {
                let cells = cats.strings()?;
                let (first, categories) = (self.first, self.categories.len());
                let (text, mut indices) = (cells.text(), vec![0; cells.len()]);
                for (row, (index, &span)) in indices.iter_mut().zip(cells.spans()).enumerate() {
                    *index = match known.find(text, span) {
                        Some(place) if place < categories => first + place as i64,
                        other => note(row, other.map(|id| matches[id])),
                    };
                }
                indices
            }
            Lookup::Numbers(known) => {
                let words = cats.to_words()?;
                let find =
                    |(key, word): (i64, &i64)| known.get(&key).map(|&(index, own)| (index, own == *word));
                let words = words.values()?;
                match_keys(cats)?
                    .into_iter()
                    .zip(&*words)
                    .map(find)
                    .enumerate()
                    .map(|(row, found)| note(row, found))
                    .collect()
            }
        };
        if !differing.is_empty() {
            forth.kept.push(cats.clone().reshape(&[cats.len()])?.take_rows(&differing)?);
            // An index that names nothing already says that its value was kept.
            differing.retain(|&row| self.entry(indices[row], self.categories.len()).is_some());
            forth.kept.extend((!differing.is_empty()).then(|| positions::to_gaps(&differing)));
        }
        arrays([shaped(indices, cats)?.cast(self.dtype)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, categories) = (back.output(0)?.cast(DType::I64)?, self.categories.len());
        let indices = target.values::<i64>()?;
        let entries = indices.iter().map(|&index| self.entry(index, categories));
        let cats = match back.kept {
            Some([values, gaps @ ..]) => {
                let mut entries: Vec<_> = entries.collect();
                for gaps in gaps {
                    positions::from_gaps(gaps, entries.len())?
                        .into_iter()
                        .for_each(|row| entries[row] = None);
                }
                let named =
                    self.entries()?.take_rows(&entries.iter().flatten().copied().collect::<Vec<_>>())?;
                interleave(&named, values, entries.iter().map(Option::is_some))?
            }
            _ if self.missing.is_none() && entries.clone().any(|entry| entry.is_none()) => {
                return Err(Error::NeedsResidual);
            }
            _ => self
                .entries()?
                .take_rows(&entries.map(|entry| entry.unwrap_or(categories)).collect::<Vec<_>>())?,
        };
        arrays([cats.reshape(target.shape())?])
    }
}
