//! From values to indices.

use std::hint::select_unpredictable;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pourback_core::{Backend, DType, NDArray, Span, Strings, memory, simd};

use super::CatToIndex;
use crate::interner::{BATCH, Interner};
use crate::kernels::lookup::{ABSENT, Lookup};
use crate::spelling::words::meaning;
use crate::{Error, Result};

/// An index, and whether the value is identical to the entry that the index names.
type Match = (i64, bool);

#[derive(Debug)]
pub(super) enum Finder {
    Strings(Known),
    Numbers(Lookup),
}

#[derive(Debug, Default)]
pub(super) struct Known {
    strings: Interner,
    matches: Vec<Match>,
    /// The index for what each string means. It is made when the first string matches nothing as it stands.
    meanings: OnceLock<foldhash::HashMap<String, i64>>,
}

impl Known {
    #[cold]
    fn find_loosely(&self, cell: &str) -> Option<i64> {
        let meanings = self.meanings.get_or_init(|| {
            let each = self.matches.iter().enumerate().rev();
            each.map(|(id, &(index, _))| (meaning(self.strings.at(id)).into_owned(), index)).collect()
        });
        // One missing value makes floats of a column of integer codes, in pandas.
        let code = || cell.strip_suffix(".0").filter(|code| code.parse::<i64>().is_ok());
        meanings.get(&*meaning(cell)).or_else(|| meanings.get(code()?)).copied()
    }
}

impl CatToIndex {
    /// The index of each value, and the rows that match without being identical.
    pub(super) fn find(&self, cats: &NDArray, backend: &dyn Backend) -> Result<(Vec<i64>, Vec<usize>)> {
        let finder = self.finder.get_or_init(|| self.build_finder().map(Arc::new));
        match finder.as_deref().map_err(Error::clone)? {
            Finder::Numbers(lookup) => self.find_numbers(cats, lookup, backend),
            Finder::Strings(known) => self.find_strings(&cats.strings()?, known, backend),
        }
    }

    fn build_finder(&self) -> Result<Finder> {
        let repeated = || Error::Parameter("the categories are not distinct".into());
        if self.categories.dtype() != DType::Str {
            let lookup = Lookup::new(&self.categories, usize::MAX)?;
            return if lookup.has_repeats { Err(repeated()) } else { Ok(Finder::Numbers(lookup)) };
        }
        let categories = self.categories.strings()?;
        let own = categories.iter().enumerate().map(|(place, name)| (name, (self.index(place), true)));
        let aliases = self.aliases.iter().map(|(alias, &place)| (&**alias, (self.index(place), false)));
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
        Ok(Finder::Strings(Known { strings, matches, ..Known::default() }))
    }

    fn find_strings(
        &self,
        cells: &Strings<'_>,
        known: &Known,
        backend: &dyn Backend,
    ) -> Result<(Vec<i64>, Vec<usize>)> {
        let counted = if self.indices.is_none() { self.categories.len() } else { 0 };
        let (text, first, inexact) = (cells.text(), self.first, Mutex::new(Vec::new()));
        let mut indices = memory::zeroed(cells.len())?;
        memory::in_parts(&mut indices, 1, backend, |start, indices| {
            let mut rows = Vec::new();
            for (row, (index, &span)) in (start..).zip(indices.iter_mut().zip(&cells.spans()[start..])) {
                if (row - start).is_multiple_of(BATCH) {
                    known.strings.expect(text, &cells.spans()[row..]);
                }
                *index = match known.strings.find(text, span) {
                    Some(place) if place < counted => first + place as i64,
                    Some(id) => {
                        rows.extend((!known.matches[id].1).then_some(row));
                        known.matches[id].0
                    }
                    None => {
                        let found = self.loose.then(|| known.find_loosely(&text[span.range()])).flatten();
                        rows.extend((found.is_some() || self.unknown_is_missing()).then_some(row));
                        found.unwrap_or(self.unknown)
                    }
                };
            }
            inexact.lock().unwrap_or_else(PoisonError::into_inner).append(&mut rows);
        });
        let mut inexact = inexact.into_inner().unwrap_or_else(PoisonError::into_inner);
        inexact.sort_unstable();
        Ok((indices, inexact))
    }

    fn find_numbers(
        &self,
        cats: &NDArray,
        lookup: &Lookup,
        backend: &dyn Backend,
    ) -> Result<(Vec<i64>, Vec<usize>)> {
        let first = self.first;
        let unknown = self.unknown;
        let keys = cats.cast_on(self.categories.dtype(), backend)?;
        let indices = match &self.indices {
            None => lookup.find(&keys, backend, move |place| {
                select_unpredictable(place == ABSENT, unknown, first.wrapping_add(place))
            }),
            Some(own) => {
                lookup.find(&keys, backend, |place| own.get(place as usize).copied().unwrap_or(unknown))
            }
        }?;
        if !cats.dtype().is_float() || !self.may_have_twins_in(&keys)? {
            return Ok((indices, Vec::new()));
        }
        let (entries, words) = (self.entries()?.cast(cats.dtype())?.to_words()?, cats.to_words()?);
        let entries = &*entries.values::<i64>()?;
        let words = words.values::<i64>()?;
        let indices = NDArray::from_vec(indices);
        let named = self.places(&indices, backend, |place| entries[place])?;
        let indices = indices.into_vec::<i64>()?;
        let inexact =
            (0..words.len()).filter(|&row| (indices[row] != unknown) & (named[row] != words[row])).collect();
        Ok((indices, inexact))
    }

    /// Whether any of some floats could match a category without being identical: the other zero, or another NaN.
    fn may_have_twins_in(&self, floats: &NDArray) -> Result<bool> {
        let own = self.categories.cast(DType::F64)?.into_vec::<f64>()?;
        if own.iter().any(|value| value.is_nan()) {
            return Ok(true);
        }
        let Some(twin) = own.iter().find(|&&value| value == 0.0).map(|zero| (-zero).to_bits()) else {
            return Ok(false);
        };
        let is_twin = move |any: u64, value: f64| any | u64::from(value.to_bits() == twin);
        Ok(simd::fold(&floats.cast(DType::F64)?.values()?, 0, is_twin) != 0)
    }
}
