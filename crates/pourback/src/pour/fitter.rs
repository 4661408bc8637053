//! From complete surveys to fitted columns.

use pourback_core::{Backend, Mask, simd, try_map};
use pourback_ops::fit::{Column, Fitted, Form, Measure, Options, Purpose, Scale};

use super::notes::Notes;
use super::replay::{Replay, Replayed};
use super::split::{Splitter, TRAIN};
use super::survey::Surveyor;
use crate::{Error, ErrorKind, Result};

/// A second look at each column that needs one.
pub(super) type Measures = Vec<Option<Measure>>;

pub(super) fn merge_measures(measures: &mut Measures, later: Measures) {
    for (measure, later) in measures.iter_mut().zip(later) {
        match (measure, later) {
            (Some(measure), Some(later)) => measure.merge(later),
            (measure @ None, later) => *measure = later,
            (Some(_), None) => {}
        }
    }
}

pub(super) struct Fitter<'a> {
    pub surveyor: &'a Surveyor,
    pub names: &'a [String],
    pub targets: &'a [usize],
    pub splitter: Option<&'a Splitter<'a>>,
}

impl Fitter<'_> {
    fn finish(&self, column: usize, options: &Options, measure: Option<&Measure>) -> Result<Fitted> {
        Ok(self.surveyor.surveys[column].finish(
            &self.names[column],
            options,
            &self.surveyor.conventions,
            measure,
        )?)
    }

    /// `scale` is that of the columns that were given none of their own.
    pub fn fit(
        &self,
        measures: &Measures,
        scale: Scale,
        notes: &mut Notes,
        backend: &dyn Backend,
    ) -> Result<Vec<Column>> {
        let options = &self.surveyor.columns;
        let finish = |column: usize| self.finish(column, &options[column], measures[column].as_ref());
        let note = |(column, (fitted, options)): (usize, (Fitted, &Options))| {
            notes.add_fitted(column, &fitted, options.scale != scale && options.purpose != Purpose::Target);
            fitted.column
        };
        Ok(try_map(backend, 0..options.len(), finish)?
            .into_iter()
            .zip(options)
            .enumerate()
            .map(note)
            .collect())
    }

    /// The targets as all rows would fit them, which is enough to tell the rows that have none.
    pub fn rough_targets(&self) -> Result<Vec<Column>> {
        let rough = |&target: &usize| {
            let column = self
                .finish(
                    target,
                    &Options { scale: Scale::Standard, ..self.surveyor.columns[target].clone() },
                    None,
                )?
                .column;
            match column.form() {
                Form::Carried => {
                    Err(ErrorKind::NoTarget { column: column.name, reason: column.reason }.into())
                }
                Form::Classes if self.targets.len() > 1 => Err(Error::usage(format!(
                    "several targets must all be numbers, and {:?} has classes. If those are numbers, give --kind",
                    column.name
                ))),
                _ => Ok(column),
            }
        };
        self.targets.iter().map(rough).collect()
    }

    /// Which columns need a second look.
    pub fn needs(&self) -> Vec<bool> {
        let columns = self.surveyor.surveys.iter().zip(&self.surveyor.columns);
        columns.map(|(survey, options)| survey.needs_measure(options, self.splitter.is_some())).collect()
    }

    /// That look, at the training rows alone, and how many rows it read.
    pub fn measures(&self, replay: &Replay<'_>, backend: &dyn Backend) -> Result<(Measures, u64)> {
        let (surveys, options) = (&self.surveyor.surveys, &self.surveyor.columns);
        let (targets, is_needed) = (self.rough_targets()?, self.needs());
        let measure = |block: Replayed<'_>| {
            let (first_row, (columns, rows)) = (block.position.first_row, block.columns(surveys.len())?);
            let mut training = None;
            if let Some(splitter) = self.splitter {
                let tap = |(&place, target): (&usize, &Column)| {
                    let (block, na) =
                        (columns[place].clone().ok_or(pourback_ops::Error::NotGiven)?, &options[place].na);
                    Ok::<_, Error>(
                        target.pour(&block.reread(target.reading(), na)?, na)?.taps[0].array()?.clone(),
                    )
                };
                let taps = self.targets.iter().zip(&targets).map(tap).collect::<Result<Vec<_>>>()?;
                let key = splitter.key.and_then(|(column, _)| columns[column].clone());
                let parts = splitter.parts(first_row..first_row + rows as u64, key, &taps)?;
                training = Some(Mask::from(&simd::map(&parts, |part| part == TRAIN)[..]));
            }
            let each = columns.into_iter().enumerate().map(|(column, block)| {
                let measure = |block| surveys[column].measure(block, training.as_ref(), &options[column]);
                block.filter(|_| is_needed[column]).map(measure).transpose()
            });
            Ok((each.collect::<Result<Measures, _>>()?, rows as u64))
        };
        let (mut measures, mut all_rows) =
            (Measures::from_iter(is_needed.iter().map(|is_needed| is_needed.then(Measure::default))), 0);
        if is_needed.contains(&true) {
            replay.pass("measuring", backend, measure, |(later, rows)| {
                merge_measures(&mut measures, later);
                all_rows += rows;
                Ok(())
            })?;
        }
        Ok((measures, all_rows))
    }
}
