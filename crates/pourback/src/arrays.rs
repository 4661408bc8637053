//! Finding the arrays at a path: a file in any known format, or the tensors of a poured folder.

use std::path::Path;

use pourback_core::Backend;
use pourback_io::{Contents, Entry, Format, Registry, Source};

use crate::error::At;
use crate::{Error, Folder, Result};

/// The format that `name` gives or, without one, the `usual` one for `path`. `flag` is how a user gives a name.
pub(crate) fn format_of<'r>(
    registry: &'r Registry,
    name: Option<&str>,
    usual: Option<&'r dyn Format>,
    path: &Path,
    flag: &str,
) -> Result<&'r dyn Format> {
    let known = || registry.formats().map(Format::name).collect::<Vec<_>>().join(", ");
    match name {
        Some(name) => registry
            .find(name)
            .ok_or_else(|| Error::usage(format!("{flag} {name:?} is none of the formats: {}", known()))),
        None => usual.ok_or_else(|| {
            let tables = if names_a_table(path) {
                ". Tables go through `pourback pour` and `pourback pump`"
            } else {
                ""
            };
            Error::usage(format!(
                "its name says no format of arrays. Give {flag} with one of: {}{tables}",
                known()
            ))
            .at(path)
        }),
    }
}

pub(crate) fn names_a_table(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["csv", "tsv"].iter().any(|table| end.eq_ignore_ascii_case(table)))
}

/// Lists the arrays of a file, and gives its format.
pub(crate) fn read_file<'r>(
    path: &Path,
    format: Option<&str>,
    registry: &'r Registry,
    backend: &dyn Backend,
) -> Result<(&'r dyn Format, Contents)> {
    let source = Source::open(path)?;
    let format = format_of(registry, format, registry.to_read(path), path, "--from")?;
    Ok((format, format.read(&source, backend).at(path)?))
}

impl Folder {
    /// The tensors, with the names of their columns as feature names. They are read when they are wanted.
    pub fn tensors(&self) -> Result<Contents> {
        let entry = |(tensor, file): (crate::Tensor, crate::tensors::NpyFile)| {
            let dtype = self.mapping.placement.dtypes[tensor as usize];
            let mut entry = Entry::lazy(
                tensor.name(),
                file.array().map(dtype, move |stored| Ok(stored.reinterpret(dtype)?)),
            );
            entry.labels.feature_names = self.fit.feature_names(tensor).into();
            entry
        };
        let texts = self.open_texts()?.into_iter().flat_map(|texts| texts.files);
        let texts = texts.map(|(file, name)| Entry::lazy(name, file.array().clone()));
        Ok(self.open_tensors()?.into_iter().map(entry).chain(texts).collect())
    }
}
