//! Choosing arrays by name, and giving them other names.

use pourback_core::Backend;
use pourback_io::{Abilities, Contents, Entry, MISSING_SUFFIX, ROW_SPLITS_SUFFIX};

use crate::{Error, Result};

/// Keeps the arrays of the given names, if any are given.
///
/// An array comes with its row splits and its nulls, unless the output has room for only one of the three.
/// They can also be chosen on their own.
pub(super) fn only(
    contents: &mut Contents,
    names: &[String],
    can: Abilities,
    backend: &dyn Backend,
) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let (mut kept, mut known) = (Vec::new(), Vec::new());
    for mut entry in std::mem::take(&mut contents.entries) {
        let parts = [(ROW_SPLITS_SUFFIX, &entry.row_splits), (MISSING_SUFFIX, &entry.missing)];
        let parts = parts.map(|(suffix, part)| Some(Entry::lazy(entry.name.clone() + suffix, part.clone()?)));
        known.extend([&entry].into_iter().chain(parts.iter().flatten()).map(|entry| entry.name.clone()));
        if !names.contains(&entry.name) {
            kept.extend(parts.into_iter().flatten().filter(|part| names.contains(&part.name)));
            continue;
        }
        if !can.many {
            let lacks_splits = !can.ragged && entry.as_dense(backend)?.is_none();
            let dropped = [entry.row_splits.take_if(|_| lacks_splits), entry.missing.take_if(|_| !can.nulls)];
            for part in parts.into_iter().zip(dropped).filter_map(|(part, dropped)| dropped.and(part)) {
                match names.contains(&part.name) {
                    true => kept.push(part),
                    false => contents.skipped.push(format!("{:?}", part.name)),
                }
            }
        }
        kept.push(entry);
    }
    known.extend(contents.unreadable.iter().map(|(name, _)| name.clone()));
    names.iter().try_for_each(|name| check_known(name, &known, "--only"))?;
    contents.entries = kept;
    contents.unreadable.retain(|(name, _)| names.contains(name));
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
