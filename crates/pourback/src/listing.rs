//! What a file of arrays holds.

use std::collections::BTreeMap;
use std::path::Path;

use pourback_core::{Backend, DType, NDArray};
use pourback_io::{Entry, Labels, Registry};
use serde::Serialize;

use crate::{Result, arrays};

const FIRST_VALUES: usize = 6;

/// A description of a file of arrays. As JSON, it is what `pourback inspect --json` prints.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The name of the format.
    pub format: String,
    /// The arrays that can be read, in the order of the file.
    pub arrays: Vec<ArrayListing>,
    /// Those that cannot.
    pub unreadable: Vec<Unreadable>,
    /// Free text that belongs to the whole file.
    pub metadata: BTreeMap<String, String>,
    /// What else the file has.
    pub skipped: Vec<String>,
}

/// One array of a [`Listing`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ArrayListing {
    /// The name, which is empty in a format without names.
    pub name: String,
    /// The element type.
    pub dtype: DType,
    /// The extent of each axis. A ragged one has none.
    pub shape: Vec<Option<usize>>,
    /// The number of values.
    pub size: usize,
    /// The number of rows that are null.
    pub missing: usize,
    /// Feature names and the like.
    #[serde(flatten)]
    pub labels: Labels,
    /// The first few values, in row-major order.
    #[serde(skip)]
    pub first: NDArray,
}

/// An array that is damaged or not supported.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Unreadable {
    /// The name.
    pub name: String,
    /// The file, the byte offset and the cause.
    pub error: String,
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.error)?;
        if self.name.is_empty() { Ok(()) } else { write!(f, " (in the array {:?})", self.name) }
    }
}

impl Listing {
    /// Describes the file at `path`, and checks all of it that its format can check.
    ///
    /// `format` is the name of one in the registry, in place of what the extension says.
    pub fn read(
        path: &Path,
        format: Option<&str>,
        registry: &Registry,
        backend: &dyn Backend,
    ) -> Result<Self> {
        let (format, contents) = arrays::read_file(path, format, registry, backend)?;
        let (mut arrays, mut unreadable) = (Vec::new(), contents.unreadable);
        for entry in contents.entries {
            match describe(&entry, backend) {
                Ok(array) => arrays.push(array),
                Err(cause) => unreadable.push((entry.name, cause)),
            }
        }
        let unreadable = unreadable
            .into_iter()
            .map(|(name, cause)| Unreadable { name, error: cause.to_string() })
            .collect();
        Ok(Self {
            format: format.name().into(),
            arrays,
            unreadable,
            metadata: contents.metadata,
            skipped: contents.skipped,
        })
    }
}

fn describe(entry: &Entry, backend: &dyn Backend) -> pourback_io::Result<ArrayListing> {
    let mut shape: Vec<_> = entry.values.shape().iter().copied().map(Some).collect();
    if entry.row_splits.is_some() {
        shape.splice(..1, [entry.rows(), None]);
    }
    let mask = entry.missing.as_ref().map(|mask| mask.load(backend)).transpose()?;
    let missing =
        mask.map(NDArray::into_vec).transpose()?.unwrap_or_default().into_iter().filter(|&null: &bool| null);
    // A copy, so that the whole array can be freed.
    let first = entry.values.first(FIRST_VALUES, backend)?.copy(pourback_core::Order::C)?;
    let (dtype, size) = (entry.values.dtype(), entry.values.len());
    Ok(ArrayListing {
        name: entry.name.clone(),
        dtype,
        shape,
        size,
        missing: missing.count(),
        labels: entry.labels.clone(),
        first,
    })
}
