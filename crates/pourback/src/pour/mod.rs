//! From a table to a poured folder.
//!
//! The file is read once. To fit it, that pass parses each block, surveys it, and spills the parsed values beside the
//! output. The spill holds the exact cells, so the later passes need nothing else: those that `learn` needs, and the one
//! that runs the fitted graphs. With a fit at hand, only that last one is left, and it runs on the file itself.

mod delimiter;
mod draw;
mod files;
mod footer;
mod grid;
mod header;
mod leaks;
mod learn;
mod matching;
mod notes;
mod options;
mod sample;
mod serve;
mod source;
mod spill;
mod split;
mod survey;
mod titles;
mod write;

use std::path::{Path, PathBuf};

use pourback_core::Backend;

use self::learn::Learner;
pub use self::options::{ColumnRef, Header, PourOptions};
pub(crate) use self::split::FILE_NAMES as SPLIT_FILES;
pub use self::split::{Split, SplitBy};
use crate::error::At;
use crate::output::StagedFolder;
use crate::{Error, Fit, Report, Result};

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
/// The input is CSV, which may be compressed, or Parquet or Arrow, and `-` is standard input. The folder appears whole or
/// not at all, and its bytes do not depend on the backend.
pub fn pour(input: &Path, output: &Path, options: &PourOptions, backend: &dyn Backend) -> Result<Summary> {
    options.check()?;
    if let Some(fit) = &options.fit {
        return serve::pour(input, fit, output, options, backend);
    }
    let learner = Learner::open(input, options, backend)?;
    let staged = StagedFolder::create(output, options.force).at(output)?;
    let scratch = staged.scratch_file().at(output)?;
    let (_, summary) = learner.learn(&[], scratch, Some(&staged), output, backend)?;
    staged.commit().at(output)?;
    Ok(summary)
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
        Learner::open(first, options, backend)?.learn(
            others,
            tempfile::tempfile_in(scratch).at(scratch)?,
            None,
            scratch,
            backend,
        )
    }
}
