mod find;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::memory::mapped;
use pourback_core::{Backend, DType, Mask, NAT, NDArray, Number, OutOfRange, Strings};
use serde::{Deserialize, Serialize};

use self::find::Finder;
use super::shaped;
use crate::error::ensure;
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
    /// Whether strings also match without their outer white space, Unicode composition and, from three characters on, letter case, and `7.0` matches `7`. Default `false`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    loose: bool,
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
        Self {
            dtype,
            first: 0,
            unknown,
            missing: None,
            categories,
            indices: None,
            aliases,
            loose: false,
            finder,
            entries,
        }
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

    /// Lets strings match without their outer white space, Unicode composition and letter case.
    pub fn loosely(self) -> Self {
        Self { loose: true, ..self }
    }

    /// The vector of categories.
    pub fn categories(&self) -> &NDArray {
        &self.categories
    }

    pub(crate) fn is_missing(&self, cell: &str) -> bool {
        self.missing_words().iter().any(|word| word == cell)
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

    /// The categories, and then what stands for any other value.
    fn entries(&self) -> Result<&NDArray> {
        let build = || {
            let last = match self.categories.dtype() {
                DType::Str => {
                    // No index names the spaces. Strings near the end of a text are copied slowly.
                    let slack = " ".repeat(Strings::SLACK);
                    NDArray::from_strs([self.missing_words().first().map_or("", |word| word), &slack])?
                }
                DType::DateTime(unit) => NDArray::from_ticks(vec![NAT], unit),
                number => NDArray::from([f64::NAN]).cast(number)?,
            };
            Ok(NDArray::concatenate(&[self.categories.clone(), last], 0)?)
        };
        (**self.entries.get_or_init(|| Box::new(build()))).as_ref().map_err(Error::clone)
    }

    /// `finish` of the place in [`entries`](Self::entries) that each index names.
    fn places<T: Number>(
        &self,
        indices: &NDArray,
        backend: &dyn Backend,
        finish: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (first, others) = (self.first, self.categories.len() as u64);
        let place = move |place: i64| finish((place as u64).min(others) as usize);
        match &self.indices {
            Some(own) => {
                Lookup::new(&NDArray::from_vec(own.clone()), indices.len())?.find(indices, backend, place)
            }
            None => {
                Ok(mapped(&indices.values()?, backend, move |index: i64| place(index.wrapping_sub(first)))?)
            }
        }
    }

    /// The rows whose index says that their value was kept, and the `inexact` ones.
    fn kept_rows(&self, indices: &[i64], inexact: &[usize], backend: &dyn Backend) -> Result<Mask> {
        let (unknown, says_so) = (self.unknown, !self.unknown_is_missing());
        let mut flags = mapped(indices, backend, move |index| says_so & (index == unknown))?;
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
        let (indices, inexact) = self.find(&cats, backend)?;
        let kept = self.kept_rows(&indices, &inexact, backend)?;
        if kept.count() > 0 {
            forth.kept.push(kept.select(&cats.clone().flatten()?, backend)?);
            forth.kept.extend((!inexact.is_empty()).then(|| positions::to_gaps(inexact)));
        }
        arrays([shaped(indices, &cats)?.cast_on(self.dtype, backend)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let target = back.output(0)?.cast_on(DType::I64, back.backend)?;
        let (dtype, _) = back.input_type(0)?;
        let backend = back.backend;
        let (entries, others) = (self.entries()?.cast(dtype)?, self.categories.len());
        let has_no_blank = dtype.is_number() && !dtype.is_float();
        if back.kept.is_none()
            && has_no_blank
            && self.places(&target, backend, |place| place == others)?.contains(&true)
        {
            return Err(Error::NeedsResidual);
        }
        let inexact = back
            .kept(1)
            .map(|gaps| positions::from_gaps(gaps, target.len()))
            .transpose()?
            .unwrap_or_default();
        let kept = back
            .kept(0)
            .map(|values| Ok::<_, Error>((self.kept_rows(&target.values()?, &inexact, backend)?, values)))
            .transpose()?;
        if dtype == DType::Str {
            let places = NDArray::from_vec(self.places(&target, backend, |place| place as i64)?);
            let named = entries.take_on(&places, Some(0), OutOfRange::Raise, backend)?;
            let cats =
                kept.map_or(Ok(named.clone()), |(rows, values)| rows.overwrite(values, &named, backend))?;
            return arrays([cats.reshape(target.shape())?]);
        }
        // Numbers are looked up and set right in one array, which halves the time.
        let entries = entries.to_words()?;
        let entries = &*entries.values::<i64>()?;
        let mut words = self.places(&target, backend, move |place| entries[place])?;
        if let Some((rows, values)) = kept {
            Error::check_count("kept values", rows.count(), values.len())?;
            let (values, mut next) = (values.to_words()?.into_vec::<i64>()?, 0);
            rows.marked().for_each(|row| (words[row], next) = (values[next], next + 1));
        }
        arrays([NDArray::from_words(&shaped(words, &target)?, dtype)?])
    }
}
