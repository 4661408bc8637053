//! Pours new rows with a fit, in one pass.

use std::path::Path;

use pourback_core::{Backend, DType, pipeline};
use pourback_ops::fit::{Census, Column, Conventions, Form, Parsed, Reading, Remark};

use super::blocks::Raw;
use super::files::Files;
use super::matching::Expected;
use super::notes::Notes;
use super::source::{Lines, Source};
use super::spill::Position;
use super::write::{Ledger, Pourer};
use super::{PourOptions, Summary};
use crate::corpus::{self, columns::Tokenized};
use crate::error::At;
use crate::mapping::{Description, Mapping, Served, ServedColumn};
use crate::store::{Staged, Store};
use crate::{Error, ErrorKind, Fit, Result, TableSource};

/// How each column of a file is read, and what was assumed for that.
type Readings = Vec<(Reading, Option<Remark>)>;

pub(super) fn pour(
    input: &TableSource,
    fit: &Fit,
    output: Option<&Path>,
    options: &PourOptions,
    backend: &dyn Backend,
) -> Result<(Store, Summary)> {
    if fit.tokenizer.is_some()
        && fit.tokenizer != options.tokenizer.as_ref().map(corpus::fingerprint).transpose()?
    {
        let given = if options.tokenizer.is_some() {
            "another tokenizer, or other options for it"
        } else {
            "a tokenizer"
        };
        return Err(Error::usage(format!(
            "the fit was made with {given}. Give --tokenizer as it was given then"
        )));
    }
    let server = Server { fit, table: input, output, options, backend };
    // The first block shows how numbers and dates are written. Rarely a later one shows otherwise.
    match server.attempt(None)? {
        Ok(poured) => Ok(poured),
        Err(readings) => {
            server.attempt(Some(readings))?.map_err(|_| ErrorKind::ChangedMeanwhile).at(input.name())
        }
    }
}

#[derive(Clone, Copy)]
struct Server<'a> {
    fit: &'a Fit,
    table: &'a TableSource,
    output: Option<&'a Path>,
    options: &'a PourOptions,
    backend: &'a dyn Backend,
}

impl Server<'_> {
    /// Writes the folder, or else gives the readings that the whole file calls for.
    fn attempt(&self, known: Option<Readings>) -> Result<Result<(Store, Summary), Readings>> {
        let (Self { fit, table, output, options, .. }, input) = (*self, self.table.name());
        let stamps = table.stamps();
        let (source, mut blocks) = Source::open(table, options, Some(&self.expected()), self.backend)?;
        let matched = self.matched(&source).at(input)?;
        let readings =
            known.map_or_else(|| self.first_readings(&source, &matched, blocks.first()), Ok).at(input)?;
        let column = |((name, &fitted), (reading, _)): ((&String, _), &(Reading, _))| ServedColumn {
            name: name.clone(),
            fitted,
            reading: reading.code(),
        };
        let columns: Vec<_> = source.head.names.iter().zip(&matched).zip(&readings).map(column).collect();
        let mut mapping = Mapping::new(fit, Some(&columns), source.typed.as_ref())?;
        mapping.tokenized = Tokenized::of(&mapping, options.tokenizer.as_ref())?;

        let staged = Staged::create(output, options.force, stamps)?;
        let output = &*staged.path.clone();
        let pourer = Pourer::new(&mapping, None, std::slice::from_ref(&source), options);
        let mut ledger =
            Ledger::new(&pourer, Some(Files::create(&staged, &mapping, options, blocks.rows()).at(output)?));
        let (mut censuses, mut all_lines, mut numbers) =
            (vec![Census::default(); matched.len()], Lines::default(), 0..);
        let read = || Ok(blocks.next_with(&options.progress, "pouring")?.zip(numbers.next()));
        let work = |(raw, block): (Raw, u64)| {
            let (mut censuses, mut lines) = (Vec::with_capacity(readings.len()), Lines::default());
            let poured = pourer.pour(Position { block, ..Position::default() }, true, |visit| {
                let rest;
                (rest, lines) = source.split(raw, &mut |column, values, nulls| {
                    let (parsed, census) = match values.dtype() {
                        DType::Str => Parsed::read_with_census(&values, readings[column].0, &mapping.na)?,
                        _ => (Parsed::typed(&values, nulls, &mapping.na)?, Census::default()),
                    };
                    censuses.push(census);
                    visit(column, parsed)
                })?;
                Ok(rest)
            })?;
            Ok((poured, censuses, lines))
        };
        pipeline(self.backend, read, work, |(poured, later, lines)| {
            censuses.iter_mut().zip(&later).for_each(|(census, later)| census.merge(later));
            all_lines.add(lines);
            ledger.add(poured).at(output)
        })
        .at(input)?;

        let settled = self.settle(&source, &matched, &censuses);
        if let Some(column) = (0..settled.len())
            .find(|&column| !censuses[column].is_indifferent(settled[column].0, readings[column].0))
        {
            let flag = if let Reading::Number(_) = settled[column].0 { "--decimal" } else { "--date-order" };
            return match source.is_file {
                true => Ok(Err(settled)),
                false => {
                    Err(ErrorKind::LateEvidence { column: source.head.names[column].clone(), flag }).at(input)
                }
            };
        }

        let mut notes = Notes::default();
        notes.add_lines(&source, &all_lines, false);
        notes.add_unmatched(&source, &matched, "carried");
        settled
            .iter()
            .zip(&mapping.columns)
            .enumerate()
            .for_each(|(index, ((_, remark), column))| notes.add_remarks(index, column, remark.as_slice()));
        notes.add_outcome(&mapping, &ledger, true);
        notes.add_tokenized(&mapping, options.tokenizer.is_some());
        let in_fitted_bins = |index: usize, _: &Column, values: &[f64]| {
            matched[index]
                .and_then(|fitted| fit.profiles.get(fitted))
                .map(|fitted| fitted.of(values))
                .unwrap_or_default()
        };
        let served = Served {
            csv: source.style(&all_lines),
            columns,
            profiles: ledger.sample()?.profiles(&mapping, in_fitted_bins)?,
        };
        let description = Description { served: Some(served), ..source.description()? };
        let report = ledger.finish(fit, description, &source.head.text, source.bytes()).at(output)?;
        Ok(Ok((staged.commit()?, notes.into_summary(report))))
    }

    fn expected(&self) -> Expected {
        let (columns, is_feature) = (self.fit.columns.iter(), |column: &Column| {
            matches!(column.form(), Form::Numbers | Form::OneHots | Form::Ids)
                || (column.is_prose() && self.options.tokenizer.is_some())
        });
        Expected {
            names: columns.clone().map(|column| column.name.clone()).collect(),
            has_header: self.fit.csv.header,
            needed: columns.map(is_feature).collect(),
            targets: self.fit.targets.clone(),
        }
    }

    /// The fit's place for each column. Of several targets, either all or none are poured.
    fn matched(&self, source: &Source) -> Result<Vec<Option<usize>>> {
        let mut matched = self.expected().find_in(&source.head)?;
        if self.fit.targets.iter().any(|&target| !matched.contains(&Some(target))) {
            matched
                .iter_mut()
                .for_each(|fitted| _ = fitted.take_if(|fitted| self.fit.targets.contains(fitted)));
        }
        Ok(matched)
    }

    fn first_readings(
        &self,
        source: &Source,
        matched: &[Option<usize>],
        first: Option<Raw>,
    ) -> Result<Readings> {
        let mut censuses = vec![Census::default(); matched.len()];
        let mut look = |column: usize, cells: pourback_core::NDArray, _: Option<&[bool]>| {
            if let Some(fitted) = matched[column].filter(|_| cells.dtype() == DType::Str) {
                censuses[column] = Parsed::read_with_census(
                    &cells,
                    self.fit.columns[fitted].reading(),
                    &self.fit.na_values,
                )?
                .1;
            }
            Ok(())
        };
        first.map(|first| source.split(first, &mut look)).transpose()?;
        Ok(self.settle(source, matched, &censuses))
    }

    fn settle(&self, source: &Source, matched: &[Option<usize>], censuses: &[Census]) -> Readings {
        let conventions =
            Conventions::new(self.options.decimal, self.options.date_order, source.head.dialect.delimiter)
                .agreed_by(censuses.iter());
        let is_like_fit = source.head.dialect.delimiter == self.fit.csv.dialect().delimiter;
        let settle = |(fitted, census): (&Option<usize>, _)| {
            fitted.map_or((Reading::Text, None), |fitted| {
                conventions.settle(&self.fit.columns[fitted], census, is_like_fit)
            })
        };
        matched.iter().zip(censuses).map(settle).collect()
    }
}
