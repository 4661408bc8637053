//! The casts that a user asks for. They may round, but never wrap a value into another.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pourback_core::{DType, NDArray, dispatch, simd};
use pourback_io::{Abilities, Contents, Entry};

use super::select;
use crate::{Error, Result};

/// How many finite values of an array became infinite. It is known once the array is written.
pub(super) struct Overflows {
    name: String,
    to: DType,
    count: Arc<AtomicUsize>,
}

impl Overflows {
    pub fn warning(&self) -> Option<String> {
        let (Self { name, to, .. }, count) = (self, self.count.load(Ordering::Relaxed));
        (count > 0).then(|| format!("{name:?} has values too large for {to}, and {count} became infinite"))
    }
}

pub(super) fn apply(
    contents: &mut Contents,
    casts: &[(Option<String>, DType)],
    can: Abilities,
    notes: &mut Vec<String>,
) -> Result<Vec<Overflows>> {
    let known = select::names(contents);
    casts
        .iter()
        .flat_map(|(name, _)| name)
        .try_for_each(|name| select::check_known(name, &known, "--cast"))?;
    let general: Vec<_> =
        casts.iter().filter(|(name, _)| name.is_none()).map(|&(_, dtype)| dtype).rev().collect();
    let general_for = |entry: &Entry| {
        let from = entry.values.dtype();
        let of_its_kind = general.iter().find(|&&to| kind(to) == kind(from));
        let needed = general.iter().find(|&&to| can.dtype_for(from).is_none() && can_cast(from, to));
        of_its_kind.or(needed).copied().filter(|_| !entry.labels.binary)
    };
    let is_for_all = contents.entries.iter().all(|entry| general_for(entry).is_none());
    let mut overflows = Vec::new();
    for entry in &mut contents.entries {
        let (from, name) = (entry.values.dtype(), entry.name.clone());
        let named = casts.iter().rfind(|(of, _)| of.as_ref() == Some(&name)).map(|&(_, dtype)| dtype);
        let for_all =
            general.first().copied().filter(|&to| is_for_all && from.is_number() && can_cast(from, to));
        let Some(to) = named.or(general_for(entry)).or(for_all).filter(|&to| to != from) else { continue };
        if !can_cast(from, to) {
            return Err(Error::usage(format!("{name:?} is {from}, which cannot be cast to {to}")));
        }
        notes.push(format!("{name:?} is cast from {from} to {to}"));
        let count = Arc::new(AtomicUsize::new(0));
        overflows.push(Overflows { name: name.clone(), to, count: count.clone() });
        entry.values = entry.values.map(to, move |block| checked(&block, to, &name, &count));
        entry.labels.binary = false;
        entry.labels.time_zone.take_if(|_| to.is_number());
    }
    Ok(overflows)
}

fn kind(dtype: DType) -> [bool; 4] {
    [dtype.is_float(), dtype.is_integer(), dtype.is_number(), dtype == DType::Str]
}

fn can_cast(from: DType, to: DType) -> bool {
    NDArray::shapeless(from).cast(to).is_ok()
}

fn checked(block: &NDArray, to: DType, name: &str, overflows: &AtomicUsize) -> pourback_io::Result<NDArray> {
    let cast = block.cast(to)?;
    if to.is_float() {
        let after = infinities(&cast)?;
        overflows.fetch_add(if after > 0 { after - infinities(block)? } else { 0 }, Ordering::Relaxed);
    } else if to.stored_as().is_integer()
        && let Some(place) = first_outside(block, to.stored_as())?
    {
        let value = block.slice(&[pourback_core::Slice::Index(place as isize)])?;
        return Err(pourback_io::Error::cannot_hold(to.name(), name, format!("it has the value {value}")));
    }
    Ok(cast)
}

fn infinities(values: &NDArray) -> pourback_core::Result<usize> {
    let values = values.cast(DType::F64)?;
    Ok(simd::fold(&values.values()?, 0, |count, value: f64| count + usize::from(value.is_infinite())))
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
