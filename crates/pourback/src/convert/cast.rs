//! The casts that a user asks for. They may round, but never wrap a value into another.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pourback_core::{Backend, DType, NDArray, Order, Ragged, Slice, dispatch};
use pourback_io::{Abilities, Contents, Entry, LazyArray};

use super::{Converted, select};
use crate::{Error, Result};

/// One array's cast.
pub(super) struct Cast {
    name: String,
    from: DType,
    to: DType,
    /// The values that were not just rounded as a float is to a shorter one. Writing the array counts them.
    changed: AtomicUsize,
}

#[derive(PartialEq)]
enum Kind {
    Float,
    Integer,
    Datetime,
    Other(DType),
}

fn kind(dtype: DType) -> Kind {
    match dtype {
        DType::DateTime(_) => Kind::Datetime,
        _ if dtype.is_float() => Kind::Float,
        _ if dtype.is_integer() => Kind::Integer,
        _ => Kind::Other(dtype),
    }
}

/// Follows the rules of [`ConvertOptions::casts`](super::ConvertOptions::casts).
pub(super) fn apply(
    contents: &mut Contents,
    casts: &[(Option<String>, DType)],
    can: Abilities,
    converted: &mut Converted,
    backend: &dyn Backend,
) -> Result<Vec<Arc<Cast>>> {
    let known = select::names(contents);
    casts
        .iter()
        .flat_map(|(name, _)| name)
        .try_for_each(|name| select::check_known(name, &known, "--cast"))?;
    let has_floats = contents.entries.iter().any(|entry| entry.values.dtype().is_float());
    let is_alone = contents.entries.len() == 1;
    let target = |entry: &Entry| {
        let from = entry.values.dtype();
        // Where several casts suit an array, the last counts.
        let named =
            casts.iter().rfind(|(name, _)| name.as_ref() == Some(&entry.name)).map(|&(_, dtype)| dtype);
        let unnamed = || casts.iter().rev().filter(|(name, _)| name.is_none()).map(|&(_, dtype)| dtype);
        let may_be_float = from.is_number() && (!has_floats || can.dtype_for(from).is_none());
        let of_its_kind = unnamed().find(|&to| kind(to) == kind(from));
        let general = of_its_kind.or(unnamed().find(|to| is_alone || (to.is_float() && may_be_float)));
        named.or(general.filter(|_| !entry.labels.binary))
    };
    if !casts.is_empty() && contents.entries.iter().all(|entry| target(entry).is_none()) {
        converted
            .warnings
            .push("--cast found no array of its kind. To cast another, give --cast NAME=TYPE".into());
    }

    let mut applied = Vec::new();
    for entry in &mut contents.entries {
        let (name, from) = (entry.name.clone(), entry.values.dtype());
        let Some(to) = target(entry).filter(|&to| to != from) else { continue };
        converted.notes.push(format!("{name:?} is cast from {from} to {to}"));
        if (from, to) == (DType::Str, DType::U8)
            && entry.row_splits.is_none()
            && entry.values.shape().len() == 1
        {
            to_bytes(entry, backend)?;
            continue;
        }
        if NDArray::shapeless(from).cast(to).is_err() {
            return Err(Error::usage(format!("{name:?} is {from}, which cannot be cast to {to}")));
        }
        let cast = Arc::new(Cast { name, from, to, changed: AtomicUsize::new(0) });
        applied.push(cast.clone());
        // A null row must not count as a changed value, nor fail as a NaN that no integer holds.
        entry.values = with_nulls_as(0.0, entry)?.map(to, move |block| cast.block(&block));
        entry.values = with_nulls_as(f64::NAN, entry)?;
        entry.labels.binary = false;
        entry.labels.time_zone.take_if(|_| to.is_number());
    }
    Ok(applied)
}

/// Makes a ragged array of the UTF-8 of each string. Raw bytes in a TFRecord can happen to be valid text.
fn to_bytes(entry: &mut Entry, backend: &dyn Backend) -> Result<()> {
    let texts = entry.values.load(backend)?;
    let strings = texts.strings()?;
    let bytes = NDArray::from_vec(strings.iter().flat_map(str::bytes).collect());
    let ragged = Entry::new("", Ragged::from_row_lengths(bytes, strings.iter().map(str::len))?);
    (entry.values, entry.row_splits, entry.labels.binary) = (ragged.values, ragged.row_splits, true);
    Ok(())
}

/// The values of an array, with `blank` in its null rows if it is of floats.
fn with_nulls_as(blank: f64, entry: &Entry) -> pourback_io::Result<LazyArray> {
    let (values, dtype) = (entry.values.clone(), entry.values.dtype());
    let Some(missing) = entry.missing.clone().filter(|_| dtype.is_float() && entry.row_splits.is_none())
    else {
        return Ok(values);
    };
    LazyArray::deferred(dtype, entry.values.shape(), move |backend| {
        let (mut rows, missing) = (values.load(backend)?, missing.load(backend)?.into_vec::<bool>()?);
        let one_row = [&[1], &rows.shape()[1..]].concat();
        rows.append(&NDArray::full(NDArray::scalar(blank).cast(dtype)?, &one_row, Order::C)?)?;
        let places: Vec<_> =
            (0..missing.len()).map(|row| if missing[row] { missing.len() } else { row }).collect();
        Ok(rows.take_rows(&places)?)
    })
}

impl Cast {
    pub fn warning(&self) -> Option<String> {
        let (Self { name, from, to, .. }, count) = (self, self.changed.load(Ordering::Relaxed));
        let how = if from.is_float() && to.is_float() { "infinite" } else { "different" };
        (count > 0).then(|| format!("the cast to {to} made {count} of the values of {name:?} {how}"))
    }

    fn block(&self, block: &NDArray) -> pourback_io::Result<NDArray> {
        let (from, to, cast) = (self.from, self.to, block.cast(self.to)?);
        if to.stored_as().is_integer()
            && let Some(place) = first_outside(block, to.stored_as())?
        {
            let cause = format!("it has the value {}", block.slice(&[Slice::Index(place as isize)])?);
            return Err(pourback_io::Error::cannot_hold(to.name(), &self.name, cause));
        }
        let changed = match (from.is_float(), to.is_float()) {
            (true, true) => differing(block, &cast, |before, after| before.is_finite() != after.is_finite())?,
            (true, false) => differing(block, &cast, |before, after| before != after)?,
            _ => {
                let (before, back) = (block.to_words()?, cast.cast(from)?.to_words()?);
                before
                    .values::<i64>()?
                    .iter()
                    .zip(&*back.values::<i64>()?)
                    .filter(|(before, back)| before != back)
                    .count()
            }
        };
        self.changed.fetch_add(changed, Ordering::Relaxed);
        Ok(cast)
    }
}

fn differing(
    before: &NDArray,
    after: &NDArray,
    differ: impl Fn(f64, f64) -> bool,
) -> pourback_core::Result<usize> {
    let (before, after) = (before.cast(DType::F64)?, after.cast(DType::F64)?);
    Ok(before
        .values()?
        .iter()
        .zip(&*after.values()?)
        .filter(|&(&before, &after)| differ(before, after))
        .count())
}

/// The place of the first value whose whole part an integer type does not have.
fn first_outside(values: &NDArray, to: DType) -> pourback_core::Result<Option<usize>> {
    let range: pourback_core::Result<_> =
        dispatch!(integer, to, T => Ok(i128::from(T::MIN)..=i128::from(T::MAX)));
    let range = range?;
    Ok(match values.dtype() {
        DType::U64 => values.values()?.iter().position(|&value: &u64| !range.contains(&value.into())),
        dtype if dtype.is_float() => {
            // The limits are powers of two, which floats have exactly.
            let range = *range.start() as f64..(range.end() + 1) as f64;
            values.cast(DType::F64)?.values()?.iter().position(|value: &f64| !range.contains(&value.trunc()))
        }
        _ => values.to_words()?.values()?.iter().position(|&value: &i64| !range.contains(&value.into())),
    })
}
