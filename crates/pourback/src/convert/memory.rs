//! Conversions of which one end is in memory.

use std::collections::HashSet;
use std::path::Path;

use pourback_core::Backend;
use pourback_io::{Abilities, Contents, Entry, Labels, Note, Registry};

use super::watched::Watched;
use super::{ConvertOptions, Converted, folder_arrays, prepare, write_arrays};
use crate::error::At;
use crate::{Progress, Result, arrays};

/// Memory holds whatever a file does.
const MEMORY: Abilities = Abilities {
    dtypes: |_| true,
    many: true,
    ragged: true,
    binary: true,
    nulls: true,
    shapeless: true,
    fortran: true,
    feature_names: true,
    metadata_bytes: usize::MAX,
};

impl ConvertOptions {
    /// As [`convert`](crate::convert()), but gives each array to `load`, and the rest of the contents back.
    ///
    /// The names differ. One is empty only if its array is all that the file has, without labels or metadata.
    pub fn read<T>(
        &self,
        input: &Path,
        registry: &Registry,
        progress: &Progress,
        backend: &dyn Backend,
        load: impl Fn(&Entry) -> pourback_io::Result<T>,
    ) -> Result<(Vec<T>, Contents, Converted)> {
        let mut contents = match input.is_dir() {
            true => folder_arrays(input, self, MEMORY, backend)?.0,
            false => arrays::read_file(input, self.from.as_deref(), registry, backend)?.1,
        };
        let is_by_name = !self.only.is_empty()
            || !self.renames.is_empty()
            || self.casts.iter().any(|(name, _)| name.is_some());
        if let [entry] = &mut contents.entries[..]
            && entry.name.is_empty()
            && (is_by_name || entry.labels != Labels::default() || !contents.metadata.is_empty())
        {
            entry.name = input.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        let mut converted = Converted::default();
        let casts = prepare(&mut contents, self, MEMORY, &mut converted, backend).at(input)?;
        if let Some((name, cause)) = contents.unreadable.drain(..).next() {
            return Err(pourback_io::Error::InArray { name, cause: cause.into() }).at(input);
        }
        converted.add_notes(contents.skipped.drain(..).map(Note::LeftOut).collect());
        converted.add_notes(tell_apart(&mut contents.entries));

        let total = contents.entries.len() as u64;
        let loaded = contents.entries.iter().zip(0..).map(|(entry, done)| {
            progress.report("read", done, Some(total))?;
            load(entry).at(input)
        });
        let loaded = loaded.collect::<Result<_>>()?;
        converted.warn_of(&casts);
        Ok((loaded, contents, converted))
    }

    /// As [`convert`](crate::convert()), from arrays that are at hand.
    pub fn write(
        &self,
        mut contents: Contents,
        output: &Path,
        registry: &Registry,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<Converted> {
        let format =
            arrays::format_of(registry, self.to.as_deref(), registry.to_write(output), output, "--to")?;
        let mut converted = Converted::default();
        let casts = prepare(&mut contents, self, format.abilities(), &mut converted, backend).at(output)?;
        let format = Watched { format, progress };
        converted.add_notes(write_arrays(contents, &format, output, self.force, &[], backend).at(output)?);
        converted.warn_of(&casts);
        Ok(converted)
    }
}

/// Numbers the names that repeat, and the empty ones among several, as a writer does.
fn tell_apart(entries: &mut [Entry]) -> Vec<Note> {
    let mut taken: HashSet<_> = entries.iter().map(|entry| entry.name.clone()).collect();
    let (mut seen, mut notes, is_alone) = (HashSet::new(), Vec::new(), entries.len() == 1);
    for (place, entry) in entries.iter_mut().enumerate() {
        if is_alone || (!entry.name.is_empty() && seen.insert(entry.name.clone())) {
            continue;
        }
        let stem = if entry.name.is_empty() { "arr" } else { &entry.name };
        let free = (place..).map(|number| format!("{stem}_{number}")).find(|name| taken.insert(name.clone()));
        let from = std::mem::replace(&mut entry.name, free.unwrap_or_default());
        notes.extend((!from.is_empty()).then(|| Note::Renamed { from, to: entry.name.clone() }));
    }
    notes
}
