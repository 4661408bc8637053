//! Choosing arrays by name, and giving them other names.

use pourback_core::Backend;
use pourback_io::{Abilities, Contents};

use super::Converted;
use crate::{Error, Result};

/// Keeps the arrays of the given names, if any are given. Row splits and nulls come with their array, and can
/// be chosen without it.
pub(super) fn only(contents: &mut Contents, names: &[String]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let (mut kept, mut known) = (Vec::new(), Vec::new());
    for entry in std::mem::take(&mut contents.entries) {
        let parts = entry.parts();
        known.extend([&entry].into_iter().chain(parts.iter().flatten()).map(|entry| entry.name.clone()));
        match names.contains(&entry.name) {
            true => kept.push(entry),
            false => kept.extend(parts.into_iter().flatten().filter(|part| names.contains(&part.name))),
        }
    }
    known.extend(contents.unreadable.iter().map(|(name, _)| name.clone()));
    names.iter().try_for_each(|name| check_known(name, &known, "--only"))?;
    contents.entries = kept;
    contents.unreadable.retain(|(name, _)| names.contains(name));
    Ok(())
}

/// Where there is room for one array and a user has chosen it, drops the parts that would need another.
pub(super) fn trim(
    contents: &mut Contents,
    chosen: &[String],
    can: Abilities,
    backend: &dyn Backend,
) -> Result<()> {
    let ([entry], [_], false) = (&mut contents.entries[..], chosen, can.many) else { return Ok(()) };
    let [splits, mask] = entry.parts();
    if !can.nulls && (entry.row_splits.is_some() || !entry.values.dtype().is_float()) {
        contents.skipped.extend(entry.missing.take().and(mask).map(|mask| format!("{:?}", mask.name)));
    }
    if !can.ragged && entry.as_dense(backend)?.is_none() {
        contents
            .skipped
            .extend(entry.row_splits.take().and(splits).map(|splits| format!("{:?}", splits.name)));
    }
    Ok(())
}

pub(super) fn except(contents: &mut Contents, unwanted: &[String]) -> Result<()> {
    let known = names(contents);
    unwanted.iter().try_for_each(|name| check_known(name, &known, "--except"))?;
    contents.entries.retain(|entry| !unwanted.contains(&entry.name));
    contents.unreadable.retain(|(name, _)| !unwanted.contains(name));
    Ok(())
}

/// Makes ragged arrays with equally long rows dense if that is `wanted`, or else mentions those that become pairs.
pub(super) fn dense(
    contents: &mut Contents,
    wanted: bool,
    can: Abilities,
    converted: &mut Converted,
    backend: &dyn Backend,
) -> Result<()> {
    for entry in contents.entries.iter_mut().filter(|_| wanted || (can.many && !can.ragged)) {
        match entry.as_dense(backend)? {
            Some(dense) if wanted => {
                (entry.values, entry.row_splits, entry.labels.binary) = (dense, None, false);
            }
            Some(_) if entry.rows() > Some(1) => {
                converted.notes.push(format!(
                    "the rows of {:?} are equally long; --dense would store no row splits",
                    entry.name
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn rename(contents: &mut Contents, renames: &[(String, String)]) -> Result<()> {
    let before = names(contents);
    for (old, new) in renames {
        check_known(old, &before, "--rename")?;
        let named = contents.entries.iter_mut().zip(&before).filter(|(_, name)| *name == old);
        named.for_each(|(entry, _)| entry.name.clone_from(new));
    }
    let after = names(contents);
    match renames.iter().find(|(_, new)| after.iter().filter(|name| *name == new).count() > 1) {
        Some((_, new)) => Err(Error::usage(format!("--rename would give two arrays the name {new:?}"))),
        None => Ok(()),
    }
}

pub(super) fn names(contents: &Contents) -> Vec<String> {
    let unreadable = contents.unreadable.iter().map(|(name, _)| name);
    contents.entries.iter().map(|entry| &entry.name).chain(unreadable).cloned().collect()
}

pub(super) fn check_known(name: &String, known: &[String], flag: &str) -> Result<()> {
    let unknown = || format!("{flag} names {name:?}, but the arrays are {}", pourback_io::first_names(known));
    if known.contains(name) { Ok(()) } else { Err(Error::usage(unknown())) }
}
