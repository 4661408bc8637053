//! The passes that find out what the columns hold.

use pourback_core::{Backend, DType, NDArray, pipeline};
use pourback_io::container::Frame;
use pourback_ops::fit::{Census, Conventions, Kind, Options, Parsed, Purpose, Reading, Survey};
use serde::{Deserialize, Serialize};

use super::PourOptions;
use super::blocks::{Blocks, Raw};
use super::replay::{Replay, Replayed};
use super::source::{Lines, Source};
use super::spill::{self, BlockPacker};
use crate::error::At;
use crate::{Error, ErrorKind, Progress, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Surveyor {
    pub columns: Vec<Options>,
    pub surveys: Vec<Survey>,
    /// With what the columns agree on so far.
    pub conventions: Conventions,
    /// For each column, the first file that left no doubt about how it is read.
    firm: Vec<Option<Firm>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Firm {
    reading: Reading,
    column: String,
    file: String,
}

struct Surveyed {
    /// For the spill, if there is one.
    frame: Option<Frame>,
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

impl Surveyor {
    /// One for the columns of a table, and the place of each target.
    pub fn new(source: &Source, options: &PourOptions) -> Result<(Self, Vec<usize>)> {
        let names = &source.head.names;
        let (mut columns, targets) = options.for_columns(names).at(&source.path)?;
        for (index, column) in columns.iter_mut().enumerate() {
            // This is how pandas stores the numbers of the rows.
            let is_row_number =
                |dtype: DType| dtype.is_integer() && names[index].starts_with("__index_level_");
            let is_wanted = matches!(column.purpose, Purpose::Feature | Purpose::Target)
                || column.kind.is_some_and(|kind| !matches!(kind, Kind::Text | Kind::Identifier));
            if is_wanted && source.dtype(index).is_none() {
                let name = &names[index];
                let message =
                    format!("column {name:?} has a type that no tensor can hold, so it can only be carried");
                return Err(Error::usage(message)).at(&source.path);
            }
            if column.purpose == Purpose::Usual && source.dtype(index).is_none_or(is_row_number) {
                column.purpose = Purpose::Carried;
            }
            if column.kind.is_none() && source.categorical.get(index) == Some(&true) {
                (column.kind, column.is_categorical) = (Some(Kind::Category), true);
            }
        }
        let conventions =
            Conventions::new(options.decimal, options.date_order, source.head.dialect.delimiter);
        Ok((Self::of_no_rows(columns, conventions), targets))
    }

    fn of_no_rows(columns: Vec<Options>, conventions: Conventions) -> Self {
        let (surveys, firm) = (vec![Survey::default(); columns.len()], vec![None; columns.len()]);
        Self { columns, surveys, conventions, firm }
    }

    /// The same as it was before it met any rows.
    pub fn blank(&self) -> Self {
        Self::of_no_rows(self.columns.clone(), self.conventions.agreed_by([].iter()))
    }

    /// Reads a file: parses and surveys each block, and spills it if there is a `spill`.
    pub fn survey(
        &mut self,
        part: Part<'_>,
        mut blocks: Blocks,
        mut spill: Option<&mut spill::Writer<'_>>,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<Lines> {
        let (mut own, mut all_lines, is_spilled) = (self.blank(), Lines::default(), spill.is_some());
        let (guesses, mut surveys) = (own.guess(part, blocks.first())?, std::mem::take(&mut own.surveys));
        let merge = |Surveyed { frame, surveys: block_surveys, lines }| {
            for (column, later) in block_surveys {
                surveys[column].merge(later, &self.columns[column]);
            }
            let rows = lines.rows as usize;
            all_lines.add(lines);
            spill.as_mut().zip(frame).map_or(Ok(()), |(spill, frame)| spill.write(&frame, rows, part.number))
        };
        let work = |raw| own.survey_block(part, raw, &guesses, is_spilled);
        pipeline(backend, || blocks.next_with(progress, "reading"), work, merge)?;
        own.surveys = surveys;
        own.find_firm_readings(part);
        self.merge(own).map(|()| all_lines)
    }

    fn find_firm_readings(&mut self, Part { source, columns, .. }: Part<'_>) {
        let mut conventions = self.conventions.agreed_by(self.censuses());
        conventions.delimiter = source.head.dialect.delimiter;
        let is_used = |&column: &usize| self.columns[column].purpose != Purpose::Carried;
        for (name, column) in source.head.names.iter().zip(columns) {
            let Some(column) = column.filter(is_used) else { continue };
            let firm =
                |reading| Firm { reading, column: name.clone(), file: source.path.to_string_lossy().into() };
            self.firm[column] = conventions.firm_reading(self.surveys[column].census()).map(firm);
        }
    }

    fn censuses(&self) -> impl Iterator<Item = &Census> + Clone {
        self.surveys.iter().map(Survey::census)
    }

    /// Adds what was found in later files. A column has one reading, so files that call for two are refused.
    pub fn merge(&mut self, later: Self) -> Result<()> {
        for (earlier, own) in
            self.firm.iter().zip(&later.firm).filter_map(|(earlier, own)| earlier.as_ref().zip(own.as_ref()))
        {
            if earlier.reading.is_like(own.reading) && earlier.reading != own.reading {
                let what = if let Reading::Number(_) = own.reading {
                    "decimal mark"
                } else {
                    "order of day and month"
                };
                let (column, other) = (own.column.clone(), earlier.file.clone().into());
                return Err(ErrorKind::UnlikeFiles { column, what, other }).at(own.file.as_ref());
            }
        }
        for (column, (survey, firm)) in later.surveys.into_iter().zip(later.firm).enumerate() {
            self.surveys[column].merge(survey, &self.columns[column]);
            self.firm[column] = self.firm[column].take().or(firm);
        }
        self.conventions = self.conventions.agreed_by(self.censuses());
        Ok(())
    }

    fn guess(&self, part: Part<'_>, first: Option<Raw>) -> Result<Vec<Option<Reading>>> {
        let mut guesses = vec![None; self.columns.len()];
        let Some(first) = first else { return Ok(guesses) };
        part.source.strings(first, &mut |own, cells, _| {
            if let Some(column) = part.columns[own] {
                guesses[column] = Reading::guess(&cells, &self.columns[column], &self.conventions)?;
            }
            Ok(())
        })?;
        Ok(guesses)
    }

    fn survey_block(
        &self,
        part: Part<'_>,
        raw: Raw,
        guesses: &[Option<Reading>],
        is_spilled: bool,
    ) -> Result<Surveyed> {
        #[cfg(feature = "arrow")]
        if let (Raw::Typed(batch, _), false) = (&raw, is_spilled) {
            return self.survey_batch(part, batch, guesses);
        }
        let (mut packer, mut surveys) =
            (is_spilled.then(|| BlockPacker::new(raw.parsed_bytes())), Vec::with_capacity(guesses.len()));
        // The last block is short, so a category of thousands would look like identifiers there, and have all read again.
        let is_last = matches!(&raw, Raw::Csv(block) if block.is_last);
        let read = if is_last { Survey::in_full } else { Survey::read };
        let (rest, lines) = part.source.split(raw, &mut |own, values, nulls| {
            let Some(column) = part.columns[own] else { return Ok(()) };
            let na = &self.columns[column].na;
            let (parsed, survey) = if values.dtype() == DType::Str {
                read(&values, self.likeliest(column, &values, guesses)?, na)?
            } else {
                let parsed = Parsed::typed(&values, nulls, na)?;
                Survey::of_typed(&parsed, na).map(|survey| (parsed, survey))?
            };
            surveys.push((column, survey));
            packer.iter_mut().try_for_each(|packer| packer.column(column, &parsed))
        })?;
        Ok(Surveyed { frame: packer.map(|packer| packer.finish(&rest)).transpose()?, surveys, lines })
    }

    /// Of a typed block that is not kept, which leaves out all that only gives it back.
    #[cfg(feature = "arrow")]
    fn survey_batch(
        &self,
        part: Part<'_>,
        batch: &pourback_io::arrow::table::Batch,
        guesses: &[Option<Reading>],
    ) -> Result<Surveyed> {
        let survey = |(own, column): (usize, usize)| {
            let is_text = guesses[column].is_none_or(|guess| guess == Reading::Text);
            let (series, keys) = match is_text.then(|| batch.keyed_values(own)).transpose()?.flatten() {
                Some((series, keys)) => (series, Some(keys)),
                None => (batch.values(own)?, None),
            };
            let (values, nulls, na) = (&series.values, series.nulls()?, &self.columns[column].na);
            let survey = match keys {
                Some(keys) => Survey::of_keys(values, nulls.as_deref(), &keys, na)?,
                None if values.dtype() == DType::Str => {
                    Survey::of_cells(values, self.likeliest(column, values, guesses)?, na)?
                }
                None => Survey::of_values(values, nulls.as_deref(), na)?,
            };
            Ok((column, survey))
        };
        let known = part.columns.iter().enumerate().filter_map(|(own, column)| Some((own, (*column)?)));
        let surveys = known.map(survey).collect::<Result<_>>()?;
        Ok(Surveyed { frame: None, surveys, lines: Lines::of_rows(batch.rows()) })
    }

    /// The reading that the first block called for, or else that these cells do.
    fn likeliest(&self, column: usize, cells: &NDArray, guesses: &[Option<Reading>]) -> Result<Reading> {
        Ok(match guesses[column] {
            Some(guess) => guess,
            None => Reading::guess(cells, &self.columns[column], &self.conventions)?.unwrap_or(Reading::Text),
        })
    }

    /// The reading that a column calls for, after the first pass.
    pub fn reading(&self, column: usize) -> Reading {
        self.surveys[column].reading(&self.columns[column], &self.conventions)
    }

    /// That of each column whose blocks were not all read so.
    pub fn readings_to_redo(&self) -> Vec<Option<Reading>> {
        let is_redone =
            |column: usize, reading| !self.surveys[column].is_complete(reading, &self.columns[column]);
        (0..self.columns.len())
            .map(|column| Some(self.reading(column)).filter(|&own| is_redone(column, own)))
            .collect()
    }

    /// Surveys anew the columns that have one of `readings`, and gives the number of rows that it read for that.
    pub fn survey_again(
        &mut self,
        readings: &[Option<Reading>],
        replay: &Replay<'_>,
        backend: &dyn Backend,
    ) -> Result<u64> {
        let (Self { columns, surveys, .. }, mut all_rows) = (self, 0);
        surveys
            .iter_mut()
            .zip(readings)
            .filter(|(_, own)| own.is_some())
            .for_each(|(survey, _)| *survey = Survey::default());
        let again = |block: Replayed<'_>| {
            let mut found = Vec::new();
            let rows = block.each_of(readings, |column, parsed, reading| {
                found.push((column, Survey::in_full(&parsed.cells()?, reading, &columns[column].na)?.1));
                Ok(())
            })?;
            Ok((found, rows as u64))
        };
        if readings.iter().any(Option::is_some) {
            replay.pass("reading again", backend, again, |(found, rows): (Vec<(usize, Survey)>, u64)| {
                found.into_iter().for_each(|(column, later)| surveys[column].merge(later, &columns[column]));
                all_rows += rows;
                Ok(())
            })?;
        }
        Ok(all_rows)
    }

    /// Adds what [`survey_again`](Self::survey_again) found in later files.
    pub fn merge_redone(&mut self, readings: &[Option<Reading>], later: Self) {
        for (column, survey) in
            later.surveys.into_iter().enumerate().filter(|&(column, _)| readings[column].is_some())
        {
            self.surveys[column].merge(survey, &self.columns[column]);
        }
    }
}
