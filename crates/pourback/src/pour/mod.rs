//! From a CSV file to a poured folder.
//!
//! The file is read once. That pass parses each block, surveys it, and spills the parsed values beside the
//! output. The spill holds the exact cells, so the later passes need nothing else: one to survey again any
//! column that was first read the wrong way, and one to run the fitted graphs.

mod delimiter;
mod footer;
mod grid;
mod header;
mod notes;
mod options;
mod sample;
mod spill;
mod survey;
mod titles;
mod write;

use std::fs::File;
use std::path::Path;

use pourback_core::Backend;
use pourback_io::csv::BlockReader;

use self::header::Head;
pub use self::options::{ColumnRef, Header, PourOptions};
use self::survey::Surveyor;
use crate::error::At;
use crate::fit::CsvStyle;
use crate::output::StagedFolder;
use crate::residual::Manifest;
use crate::{Fit, Report, Result};

/// The most columns that a table may have.
pub const MAX_COLUMNS: usize = 100_000;

/// What a pour did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The rows, sizes and columns.
    pub report: Report,
    /// What was set aside or merged.
    pub notes: Vec<String>,
    /// Guesses that may be wrong, and values that the tensors do not show.
    pub warnings: Vec<String>,
}

/// Infers the kind of each column of the CSV file `input`, fits it, and writes the folder `output`.
///
/// The folder appears whole or not at all, and its bytes do not depend on the backend.
pub fn pour(input: &Path, output: &Path, options: &PourOptions, backend: &dyn Backend) -> Result<Summary> {
    options.check()?;
    let mut blocks = BlockReader::new(File::open(input).at(input)?);
    let head = Head::read(&mut blocks, options).at(input)?;
    let surveyor = Surveyor::new(&head, options).at(input)?;
    let staged = StagedFolder::create(output, options.force).at(output)?;

    let mut spill = spill::Writer::new(staged.scratch_file().at(output)?, output)?;
    let (surveys, totals) = surveyor.survey(blocks, &mut spill, backend).at(input)?;
    let spill = spill.finish()?;
    let fitted = surveyor.finish(surveys, &spill, backend).at(output)?;

    let mut summary = notes::Notes::about_table(&head, &totals);
    fitted.iter().enumerate().for_each(|(index, fitted)| summary.add_column(index, fitted));
    let readings: Vec<_> = fitted.iter().map(|fitted| fitted.reading).collect();
    let (missing, unseen) = fitted.iter().map(|fitted| (fitted.counts.missing, fitted.counts.unseen)).unzip();
    let csv = CsvStyle::new(head.dialect, totals.usual_line_end(&head), head.has_header);
    let fit = Fit::new(
        fitted.into_iter().map(|fitted| fitted.column).collect(),
        options.dtype,
        options.scale,
        csv,
    )?;
    let json = fit.to_json()?;
    let manifest = Manifest {
        fit_checksum: pourback_io::checksum(&json),
        rows: totals.rows,
        blocks: totals.blocks,
        source_bytes: head.text.len() as u64 + totals.bytes,
        head: head.text.clone(),
        missing,
        unseen,
    };

    let written = write::folder(&staged, &fit, &json, &manifest, &readings, &spill, backend).at(output)?;
    staged.commit().at(output)?;
    summary.add_tensors(&fit, totals.rows, &written.saturated);
    let report = Report::new(&fit, &manifest, written.residual_bytes);
    Ok(Summary { report, notes: summary.notes, warnings: summary.warnings })
}
