//! From a table to a poured folder.
//!
//! The file is read once. To fit it, that pass parses each block, surveys it, and spills the parsed values beside the
//! output. The spill holds the exact cells, so the later passes need nothing else: those that `learn` needs, and the one
//! that runs the fitted graphs. With a fit at hand, only that last one is left, and it runs on the file itself.
//! A table in memory needs no spill either: each pass reads it again.

mod blocks;
mod delimiter;
mod draw;
mod files;
mod fitter;
mod footer;
mod grid;
mod header;
mod leaks;
mod learn;
mod matching;
mod notes;
mod options;
mod parts;
mod replay;
mod sample;
mod serve;
mod source;
mod spill;
mod split;
mod state;
mod survey;
mod titles;
#[cfg(feature = "arrow")]
mod transformer;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pourback_core::Backend;

use self::learn::Learner;
pub use self::options::{ColumnRef, Header, PourOptions};
pub(crate) use self::parts::FILE_NAMES as SPLIT_FILES;
pub use self::split::{Split, SplitBy};
pub use self::state::FitState;
#[cfg(feature = "arrow")]
pub use self::transformer::Transformer;
use crate::error::At;
use crate::store::{NewFile, Staged, Store};
use crate::{Error, Fit, Folder, Report, Result, TableSource};

/// The most columns that a table may have.
pub const MAX_COLUMNS: usize = 100_000;

/// What a pour or a fit did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The rows, sizes and columns.
    pub report: Report,
    /// What was set aside or merged, and what the target is.
    pub notes: Vec<String>,
    /// Guesses that may be wrong, values that the tensors do not show, and signs of a leak.
    pub warnings: Vec<String>,
}

/// Pours the table `input` into the folder `output`, with the fit that `options` names or else with its own.
///
/// The folder appears whole or not at all, and its bytes do not depend on the backend.
pub fn pour(
    input: impl Into<TableSource>,
    output: &Path,
    options: &PourOptions,
    backend: &dyn Backend,
) -> Result<Summary> {
    Ok(pour_into(&input.into(), Some(output), options, backend)?.2)
}

/// As [`pour`], into a folder that is held in memory until it is [saved](Folder::save). Nothing is written to disk.
pub fn pour_in_memory(
    input: impl Into<TableSource>,
    options: &PourOptions,
    backend: &dyn Backend,
) -> Result<(Folder, Summary)> {
    let (store, fit, summary) = pour_into(&input.into(), None, options, backend)?;
    Ok((Folder::in_store(store, Some(&fit))?, summary))
}

fn pour_into(
    input: &TableSource,
    output: Option<&Path>,
    options: &PourOptions,
    backend: &dyn Backend,
) -> Result<(Store, Arc<Fit>, Summary)> {
    options.check()?;
    if let Some(fit) = &options.fit {
        return serve::pour(input, fit, output, options, backend)
            .map(|(store, summary)| (store, fit.clone(), summary));
    }
    let stamps = input.stamps();
    let (learner, staged) =
        (Learner::open(input, options, backend)?, Staged::create(output, options.force, stamps)?);
    let scratch = (!input.is_in_memory()).then(|| staged.scratch_file()).transpose().at(&staged.path)?;
    let (fit, summary) = learner.learn(&[], scratch, Some(&staged), &staged.path, backend)?;
    Ok((staged.commit()?, fit.into(), summary))
}

impl Fit {
    /// Fits the rows of some tables together, as [`pour`] would if they were one. Columns match by name.
    ///
    /// The folder `scratch` needs room for about the size of the inputs.
    pub fn learn(
        inputs: &[PathBuf],
        options: &PourOptions,
        scratch: &Path,
        backend: &dyn Backend,
    ) -> Result<(Self, Summary)> {
        options.check()?;
        let (first, others) = inputs
            .split_first()
            .filter(|_| options.fit.is_none())
            .ok_or_else(|| Error::usage("a fit needs tables, and no other fit"))?;
        let first = first.into();
        let (learner, file) =
            (Learner::open(&first, options, backend)?, tempfile::tempfile_in(scratch).at(scratch)?);
        learner.learn(others, Some(NewFile::Disk(file)), None, scratch, backend)
    }
}
