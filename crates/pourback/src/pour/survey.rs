//! The passes that find out what the columns hold.

use std::path::PathBuf;

use pourback_core::{Backend, DType, pipeline};
use pourback_io::container::Frame;
use pourback_ops::fit::{Census, Conventions, Options, Parsed, Purpose, Reading, Survey};

use super::source::{Blocks, Lines, Raw, Source};
use super::spill::{self, BlockPacker, Spill, Spilled};
use crate::{ErrorKind, Progress, Result};

pub(super) struct Surveyor<'a> {
    pub columns: &'a [Options],
    pub conventions: Conventions,
    pub surveys: Vec<Survey>,
    /// For each column, the first file that left no doubt about how it is read.
    pub firm: Vec<Option<(Reading, PathBuf)>>,
}

/// A block that is ready for the spill.
struct Surveyed {
    frame: Frame,
    rows: usize,
    surveys: Vec<(usize, Survey)>,
    lines: Lines,
}

/// One file, and for each of its columns the table's.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub source: &'a Source,
    pub number: usize,
    pub columns: &'a [Option<usize>],
}

impl Surveyor<'_> {
    /// Reads a file: parses and surveys each block, and spills it.
    pub fn survey(
        &mut self,
        part: Part<'_>,
        mut blocks: Blocks,
        spill: &mut spill::Writer<'_>,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<Lines> {
        let (mut surveys, mut all_lines) = (std::mem::take(&mut self.surveys), Lines::default());
        let (guesses, mut censuses) =
            (self.guess(part, blocks.first())?, vec![Census::default(); surveys.len()]);
        let merge = |Surveyed { frame, rows, surveys: block_surveys, lines }| {
            for (column, later) in block_surveys {
                censuses[column].merge(later.census());
                surveys[column].merge(later, &self.columns[column]);
            }
            all_lines.add(lines);
            spill.write(&frame, rows, part.number)
        };
        pipeline(
            backend,
            || blocks.next_with(progress, "reading"),
            |raw| self.survey_block(part, raw, &guesses),
            merge,
        )?;
        self.surveys = surveys;
        self.compare_with_earlier(part, &censuses)?;
        Ok(all_lines)
    }

    /// A column has one reading, so files that call for two are refused.
    fn compare_with_earlier(
        &mut self,
        Part { source, columns, .. }: Part<'_>,
        censuses: &[Census],
    ) -> Result<()> {
        let mut conventions = self.conventions.agreed_by(censuses.iter());
        conventions.delimiter = source.head.dialect.delimiter;
        let is_used = |&column: &usize| self.columns[column].purpose != Purpose::Carried;
        for (name, column) in source.head.names.iter().zip(columns) {
            let Some(column) = column.filter(is_used) else { continue };
            let Some(own) = conventions.firm_reading(&censuses[column]) else { continue };
            let (earlier, other) = self.firm[column].get_or_insert_with(|| (own, source.path.clone()));
            if earlier.is_like(own) && *earlier != own {
                let what =
                    if let Reading::Number(_) = own { "decimal mark" } else { "order of day and month" };
                return Err(
                    ErrorKind::UnlikeFiles { column: name.clone(), what, other: other.clone() }.into()
                );
            }
        }
        Ok(())
    }

    fn guess(&self, part: Part<'_>, first: Option<Raw>) -> Result<Vec<Option<Reading>>> {
        let mut guesses = vec![None; self.columns.len()];
        let Some(first) = first else { return Ok(guesses) };
        part.source.split(first, &mut |own, cells, _| {
            if let Some(column) = part.columns[own].filter(|_| cells.dtype() == DType::Str) {
                guesses[column] = Reading::guess(&cells, &self.columns[column], &self.conventions)?;
            }
            Ok(())
        })?;
        Ok(guesses)
    }

    fn survey_block(&self, part: Part<'_>, raw: Raw, guesses: &[Option<Reading>]) -> Result<Surveyed> {
        let (mut packer, mut surveys) =
            (BlockPacker::new(raw.parsed_bytes()), Vec::with_capacity(guesses.len()));
        let (rest, lines) = part.source.split(raw, &mut |own, values, nulls| {
            let Some(column) = part.columns[own] else { return Ok(()) };
            let options = &self.columns[column];
            let (parsed, survey) = if values.dtype() == DType::Str {
                let guess = guesses[column].map_or_else(
                    || Reading::guess(&values, options, &self.conventions),
                    |guess| Ok(Some(guess)),
                )?;
                Survey::read(&values, guess.unwrap_or(Reading::Text), &options.na)?
            } else {
                let parsed = Parsed::typed(&values, nulls, &options.na)?;
                let survey = Survey::of_typed(&parsed, &options.na)?;
                (parsed, survey)
            };
            surveys.push((column, survey));
            packer.column(column, &parsed)
        })?;
        Ok(Surveyed { frame: packer.finish(&rest)?, rows: rest.rows, surveys, lines })
    }

    /// Surveys again the columns whose blocks were not all read as the whole calls for, and gives the reading of each.
    pub fn complete(&mut self, spill: &Spill, backend: &dyn Backend) -> Result<Vec<Reading>> {
        self.conventions = self.conventions.agreed_by(self.surveys.iter().map(Survey::census));
        let (mut readings, mut is_redone) = (Vec::new(), Vec::new());
        for (survey, options) in self.surveys.iter_mut().zip(self.columns) {
            let reading = survey.reading(options, &self.conventions);
            readings.push(reading);
            is_redone.push(!survey.is_complete(reading, options));
            if !survey.is_complete(reading, options) {
                *survey = Survey::default();
            }
        }
        if is_redone.contains(&true) {
            let again = |block: Spilled<'_>| {
                let mut surveys = Vec::new();
                block.each(&mut |column, parsed| {
                    if is_redone[column] {
                        surveys.push((
                            column,
                            Survey::in_full(&parsed.cells()?, readings[column], &self.columns[column].na)?,
                        ));
                    }
                    Ok(())
                })?;
                Ok(surveys)
            };
            spill.pass("reading again", backend, again, |block: Vec<(usize, Survey)>| {
                block
                    .into_iter()
                    .for_each(|(column, later)| self.surveys[column].merge(later, &self.columns[column]));
                Ok(())
            })?;
        }
        Ok(readings)
    }
}
