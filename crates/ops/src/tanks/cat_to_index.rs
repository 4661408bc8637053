use documented::{Documented, DocumentedFieldsOpt};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pourback_core::{Backend, DType, Mask, NAT, NDArray, OutOfRange, Span, Strings, memory};
use serde::{Deserialize, Serialize};

use super::shaped;
use crate::element_wise::evaluate;
use crate::error::ensure;
use crate::interner::Interner;
use crate::kernels::lookup::{ABSENT, Lookup};
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack, positions};

/// Looks each value up in a list of categories. Any NaN matches a NaN, and −0 matches 0.
///
/// Values that are not in the list are kept. So are those that match without being identical, with their
/// positions. Without them, an index that names no category is estimated as missing: NaN, NaT, an empty string
/// or the first word of `missing`. Integers have no such value, so decoding it is an error.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct CatToIndex {
    /// The type of the indices: `i64` (default) or `i32`.
    #[serde(default = "default_dtype")]
    dtype: DType,
    /// The index of the first category. Default 0.
    #[serde(default)]
    first: i64,
    /// The index of any other value. Default −1.
    #[serde(default = "default_unknown")]
    unknown: i64,
    /// Optional: the `words` that mean a missing string, and their `index`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    missing: Option<Missing>,
    /// A vector of distinct values.
    categories: NDArray,
    /// Optional: a distinct index for each category, in place of counting from `first`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    indices: Option<Vec<i64>>,
    /// Optional: other spellings of strings, each with the place of its category.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    aliases: BTreeMap<String, usize>,
    // Each direction builds only what it needs, when it first runs.
    #[serde(skip)]
    finder: OnceLock<Result<Arc<Finder>>>,
    #[serde(skip)]
    entries: OnceLock<Box<Result<NDArray>>>,
}

const fn default_dtype() -> DType {
    DType::I64
}

const fn default_unknown() -> i64 {
    ABSENT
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
        let (aliases, finder, entries) = (BTreeMap::new(), OnceLock::new(), OnceLock::new());
        let (dtype, unknown) = (default_dtype(), default_unknown());
        Self { dtype, first: 0, unknown, missing: None, categories, indices: None, aliases, finder, entries }
    }

    /// Gives each of the `categories` its own of the distinct `indices`.
    pub fn from_map(categories: NDArray, indices: Vec<i64>) -> Self {
        Self { indices: Some(indices), ..Self::new(categories) }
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

    pub(super) fn index_dtype(&self) -> DType {
        self.dtype
    }

    fn missing_words(&self) -> &[String] {
        self.missing.as_ref().map_or(&[], |missing| &missing.words)
    }

    /// Whether the index of an unknown value names an entry, so that it does not say that the value was kept.
    fn unknown_is_missing(&self) -> bool {
        self.missing.as_ref().is_some_and(|missing| missing.index == self.unknown)
    }

    fn index(&self, place: usize) -> i64 {
        self.indices.as_ref().map_or_else(|| self.first + place as i64, |indices| indices[place])
    }

    /// The categories as `dtype`, and then what stands for any other value.
    fn entries(&self, dtype: DType) -> Result<NDArray> {
        let build = || match self.categories.dtype() {
            DType::Str => {
                let last = self.missing_words().first().map_or("", |word| word);
                Ok(NDArray::from_strs(self.categories.strings()?.iter().chain([last]))?)
            }
            _ => Ok(self.categories.clone()),
        };
        let entries = (**self.entries.get_or_init(|| Box::new(build()))).clone()?;
        let last = match dtype {
            DType::Str => return Ok(entries),
            DType::DateTime(unit) => NDArray::from_ticks(vec![NAT], unit),
            _ => NDArray::from([if dtype.is_float() { f64::NAN } else { 0.0 }]).cast(dtype)?,
        };
        Ok(NDArray::concatenate(&[entries.cast(dtype)?, last], 0)?)
    }

    /// The place in [`entries`](Self::entries) that each index names.
    fn places(&self, indices: &NDArray, backend: &dyn Backend) -> Result<NDArray> {
        let (first, others) = (self.first, self.categories.len() as u64);
        let place = move |place: i64| (place as u64).min(others).cast_signed();
        match &self.indices {
            Some(own) => Lookup::new(&NDArray::from_vec(own.clone()), indices.len())?.find(
                &indices.cast(DType::I64)?,
                backend,
                place,
            ),
            None => evaluate(&[indices], backend, |formula, terms| {
                Ok(formula.map(terms[0], move |index: i64| place(index.wrapping_sub(first)))?)
            }),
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
        Ok(Finder::Strings(strings, matches))
    }

    /// The indices of strings, and the rows that match without being identical.
    fn find_strings(
        &self,
        cells: &Strings<'_>,
        known: &Interner,
        matches: &[Match],
        backend: &dyn Backend,
    ) -> Result<(Vec<i64>, Vec<usize>)> {
        let counted = if self.indices.is_none() { self.categories.len() } else { 0 };
        let (text, first, inexact) = (cells.text(), self.first, Mutex::new(Vec::new()));
        let mut indices = memory::zeroed(cells.len())?;
        memory::in_parts(&mut indices, 1, backend, |start, indices| {
            let mut rows = Vec::new();
            for (row, (index, &span)) in (start..).zip(indices.iter_mut().zip(&cells.spans()[start..])) {
                *index = match known.find(text, span) {
                    Some(place) if place < counted => first + place as i64,
                    Some(id) => {
                        rows.extend((!matches[id].1).then_some(row));
                        matches[id].0
                    }
                    None => {
                        rows.extend(self.unknown_is_missing().then_some(row));
                        self.unknown
                    }
                };
            }
            inexact.lock().unwrap_or_else(PoisonError::into_inner).append(&mut rows);
        });
        let mut inexact = inexact.into_inner().unwrap_or_else(PoisonError::into_inner);
        inexact.sort_unstable();
        Ok((indices, inexact))
    }

    /// The same for numbers and datetimes.
    fn find_numbers(
        &self,
        cats: &NDArray,
        lookup: &Lookup,
        backend: &dyn Backend,
    ) -> Result<(NDArray, Vec<usize>)> {
        let (first, unknown, own) = (self.first, self.unknown, self.indices.clone());
        let keys = cats.cast_on(self.categories.dtype(), backend)?;
        let indices = lookup.find(&keys, backend, move |place| match &own {
            None => std::hint::select_unpredictable(place == ABSENT, unknown, first.wrapping_add(place)),
            Some(own) => own.get(place as usize).copied().unwrap_or(unknown),
        })?;
        // Only these have twins: the other zero, and the other NaNs.
        let has_twins = cats.dtype().is_float()
            && self
                .categories
                .cast(DType::F64)?
                .values::<f64>()?
                .iter()
                .any(|&value| value == 0.0 || value.is_nan());
        if !has_twins {
            return Ok((indices, Vec::new()));
        }
        let named = self.entries(cats.dtype())?.take_on(
            &self.places(&indices, backend)?,
            None,
            OutOfRange::Raise,
            backend,
        )?;
        let is_inexact =
            evaluate(&[&named.to_words()?, &cats.to_words()?, &indices], backend, |formula, terms| {
                let differs = formula.zip(terms[0], terms[1], |named: i64, own: i64| named != own)?;
                Ok(formula
                    .zip(differs, terms[2], move |differs: bool, index: i64| differs & (index != unknown))?)
            })?;
        Ok((indices, Mask::from(&*is_inexact.values()?).marked().collect()))
    }

    /// The rows whose index says that their value was kept, and the `inexact` ones.
    fn kept_rows(&self, indices: &NDArray, inexact: &[usize], backend: &dyn Backend) -> Result<Mask> {
        let (unknown, says_so) = (self.unknown, !self.unknown_is_missing());
        let is_unknown = evaluate(&[indices], backend, |formula, terms| {
            Ok(formula.map(terms[0], move |index: i64| says_so & (index == unknown))?)
        })?;
        let mut flags = is_unknown.into_vec::<bool>()?;
        inexact.iter().for_each(|&row| flags[row] = true);
        Ok(Mask::from(&flags[..]))
    }

    fn check(&self, cats: DType) -> Result<()> {
        let len = self.categories.len();
        let reserved = [self.unknown, self.missing.as_ref().map_or(self.unknown, |missing| missing.index)];
        let fits = |index: i64| {
            self.dtype == DType::I64 || (self.dtype == DType::I32 && i32::try_from(index).is_ok())
        };
        ensure(self.categories.rank() == 1, "the categories must be a vector")?;
        let ends = [Some(self.first), self.first.checked_add(len as i64)];
        ensure(
            ends.into_iter().chain(reserved.map(Some)).all(|index| index.is_some_and(fits)),
            "the indices must fit i32 or i64",
        )?;
        let mut is_taken = reserved.iter().any(|index| (self.first..self.first + len as i64).contains(index));
        if let Some(indices) = &self.indices {
            let distinct: foldhash::HashSet<_> = indices.iter().collect();
            ensure(distinct.len() == len && indices.len() == len, "each category needs an index of its own")?;
            ensure(indices.iter().copied().all(fits), "the indices must fit i32 or i64")?;
            is_taken = reserved.iter().any(|index| distinct.contains(index));
        }
        ensure(!is_taken, "a reserved index is also that of a category")?;
        ensure(self.aliases.values().all(|&place| place < len), "an alias names no category")?;
        ensure(
            self.missing.is_none() || (cats == DType::Str && !self.missing_words().is_empty()),
            "missing values need strings, and at least one word",
        )
    }
}

/// An index, and whether the value is identical to the entry that the index names.
type Match = (i64, bool);

#[derive(Debug)]
enum Finder {
    Strings(Interner, Vec<Match>),
    Numbers(Lookup),
}

impl Tank for CatToIndex {
    fn name(&self) -> &str {
        "cat_to_index"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["cats"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let own = self.categories.dtype();
        // Narrower values will do, if each has an exact twin among the categories' dtype and the other way round.
        let fits = |dtype: DType| {
            let is_wide_enough =
                dtype.promote(own) == Ok(own) && dtype.is_float() == own.is_float() && dtype.is_number();
            dtype == own
                || (is_wide_enough
                    && self.categories.cast(dtype).and_then(|narrow| narrow.cast(own)).as_ref()
                        == Ok(&self.categories))
        };
        self.check(inputs[0].require("cats", &format!("{own}, as the categories are"), fits)?.0)?;
        Ok(vec![inputs[0].with_dtype(self.dtype)?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (cats, backend) = (forth.dense(0)?, forth.backend);
        let finder =
            self.finder.get_or_init(|| self.build_finder().map(Arc::new)).as_deref().map_err(Error::clone)?;
        let (indices, inexact) = match finder {
            Finder::Numbers(lookup) => self.find_numbers(&cats, lookup, backend)?,
            Finder::Strings(known, matches) => {
                let (indices, inexact) = self.find_strings(&cats.strings()?, known, matches, backend)?;
                (shaped(indices, &cats)?, inexact)
            }
        };
        let kept = self.kept_rows(&indices, &inexact, backend)?;
        if kept.count() > 0 {
            forth.kept.push(kept.select(&cats.flatten()?, backend)?);
            forth.kept.extend((!inexact.is_empty()).then(|| positions::to_gaps(inexact)));
        }
        arrays([indices.cast_on(self.dtype, backend)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, backend) = (back.output(0)?, back.backend);
        let places = self.places(target, backend)?;
        let dtype = back.input_type(0)?.0;
        let has_no_blank = dtype.is_number() && !dtype.is_float();
        if back.kept.is_none() && has_no_blank && places.values()?.contains(&(self.categories.len() as i64)) {
            return Err(Error::NeedsResidual);
        }
        let named = self.entries(dtype)?.take_on(&places, None, OutOfRange::Raise, backend)?;
        let Some(values) = back.kept(0) else { return arrays([named]) };
        let inexact = back.kept(1).map(|gaps| positions::from_gaps(gaps, target.len())).transpose()?;
        let kept = self.kept_rows(target, &inexact.unwrap_or_default(), backend)?;
        arrays([kept.overwrite(values, &named.flatten()?, backend)?.reshape(target.shape())?])
    }
}
