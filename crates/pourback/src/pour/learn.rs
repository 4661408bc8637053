//! From tables to a fit, and through that fit to a folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use pourback_core::{Backend, DType, Mask, simd};
use pourback_ops::Graph;
use pourback_ops::fit::{Column, Conventions, Fitted, Form, Measure, Options, Purpose, Scale, Survey};

use super::files::Files;
use super::matching::Expected;
use super::notes::Notes;
use super::source::{Blocks, Source};
use super::spill::{self, Spill, Spilled};
use super::split::{Splitter, TRAIN};
use super::survey::{Part, Surveyor};
use super::write::{Ledger, Pourer};
use super::{PourOptions, Summary, leaks};
use crate::corpus::{self, columns::Tokenized};
use crate::error::At;
use crate::mapping::Mapping;
use crate::output::StagedFolder;
use crate::profile::Profile;
use crate::{Error, ErrorKind, Fit, Result};

/// A table whose options are known to name its columns.
pub(super) struct Learner<'a> {
    options: &'a PourOptions,
    source: Source,
    blocks: Blocks,
    columns: Vec<Options>,
    targets: Vec<usize>,
    split_key: Option<usize>,
}

impl<'a> Learner<'a> {
    pub fn open(input: &Path, options: &'a PourOptions, backend: &dyn Backend) -> Result<Self> {
        let (source, blocks) = Source::open(input, options, None, backend)?;
        let names = &source.head.names;
        let (mut columns, targets) = options.for_columns(names).at(input)?;
        for (index, column) in columns.iter_mut().enumerate() {
            // This is how pandas stores the numbers of the rows.
            let is_row_number =
                |dtype: DType| dtype.is_integer() && names[index].starts_with("__index_level_");
            if column.purpose == Purpose::Usual && source.dtype(index).is_none_or(is_row_number) {
                column.purpose = Purpose::Carried;
            }
        }
        let split_key = options
            .split
            .as_ref()
            .and_then(|split| split.key())
            .map(|key| key.find(names))
            .transpose()
            .at(input)?;
        Ok(Self { options, source, blocks, columns, targets, split_key })
    }

    /// Fits it together with `others`, and writes the folder if there is one. Faults of `scratch` are blamed on `output`.
    pub fn learn(
        self,
        others: &[PathBuf],
        scratch: File,
        folder: Option<&StagedFolder>,
        output: &Path,
        backend: &dyn Backend,
    ) -> Result<(Fit, Summary)> {
        let Self { options, source, blocks, columns, targets, split_key } = self;
        let (names, mut notes) = (source.head.names.clone(), Notes::default());
        let conventions =
            Conventions::new(options.decimal, options.date_order, source.head.dialect.delimiter);
        let mut surveyor = Surveyor {
            columns: &columns,
            conventions,
            surveys: vec![Survey::default(); names.len()],
            firm: vec![None; names.len()],
        };
        let mut spill = spill::Writer::new(scratch, output)?;

        let own = Vec::from_iter((0..names.len()).map(Some));
        let part = Part { source: &source, number: 0, columns: &own };
        let lines = surveyor.survey(part, blocks, &mut spill, &options.progress, backend).at(&source.path)?;
        notes.add_lines(&source, &lines, !others.is_empty());
        let (csv, mut sources) = (source.style(&lines), vec![source]);
        for path in others {
            let expected = Expected {
                names: names.clone(),
                has_header: csv.header,
                needed: vec![true; names.len()],
                targets: Vec::new(),
            };
            let (source, blocks) = Source::open(path, options, Some(&expected), backend)?;
            let matched = expected.find_in(&source.head).at(path)?;
            let part = Part { source: &source, number: sources.len(), columns: &matched };
            notes.add_lines(
                &source,
                &surveyor.survey(part, blocks, &mut spill, &options.progress, backend).at(path)?,
                true,
            );
            notes.add_unmatched(&source, &matched, "left out");
            sources.push(source);
        }
        let spill = spill.finish(&options.progress)?;

        let readings = surveyor.complete(&spill, backend).at(output)?;
        let key = split_key.map(|column| (column, readings[column]));
        let splitter = options
            .split
            .as_ref()
            .map(|split| Splitter::new(split, key, &options.na_values, &spill, backend))
            .transpose()?;
        let fitter = Fitter {
            surveyor: &surveyor,
            names: &names,
            targets: &targets,
            splitter: splitter.as_ref(),
            spill: &spill,
            backend,
        };
        let fitted = fitter.fit().at(&sources[0].path)?;
        fitted.iter().zip(&columns).enumerate().for_each(|(index, (fitted, own))| {
            notes.add_fitted(index, fitted, own.scale != options.scale && own.purpose != Purpose::Target);
        });
        let mut fit = Fit::new(
            fitted.into_iter().map(|fitted| fitted.column).collect(),
            targets.clone(),
            options,
            csv,
            sources[0].typed.clone(),
        )?;

        let mut mapping = Mapping::new(&fit, None, sources[0].typed.as_ref())?;
        mapping.tokenized = Tokenized::of(&mapping, options.tokenizer.as_ref())?;
        fit.tokenizer = mapping
            .tokenized
            .as_ref()
            .and(options.tokenizer.as_ref())
            .map(corpus::fingerprint)
            .transpose()?;
        if options.whiten {
            fit.whiten = Some(whitening(
                &Pourer::new(&mapping, splitter.as_ref(), &sources, options),
                &spill,
                backend,
            )?);
            mapping.whiten.clone_from(&fit.whiten);
        }
        let pourer = Pourer::new(&mapping, splitter.as_ref(), &sources, options);
        let files = folder.map(|folder| Files::create(folder, &mapping, options)).transpose().at(output)?;
        let mut ledger = Ledger::new(&pourer, files);
        let work =
            |block: Spilled<'_>| pourer.pour(block.position, folder.is_some(), |visit| block.each(visit));
        spill.pass("pouring", backend, work, |block| ledger.add(block)).at(output)?;
        if ledger.split.is_some_and(|[train, ..]| train == 0) {
            return Err(ErrorKind::NoTraining).at(&sources[0].path);
        }

        let sample = ledger.sample()?;
        fit.profiles = sample.profiles(&mapping, |_, column, values| Profile::new(column, values))?;
        notes.add_outcome(&mapping, &ledger, false);
        notes.add_tokenized(&mapping, options.tokenizer.is_some());
        notes.add_split(&mapping, &ledger, options.split.as_ref());
        notes.add_leaks(&mapping, &leaks::find(&mapping, &sample)?);
        let (description, bytes) = (sources[0].description(), sources.iter().map(Source::bytes).sum());
        let report =
            ledger.finish(&fit, &fit.to_json()?, description, &sources[0].head.text, bytes).at(output)?;
        Ok((fit, notes.into_summary(report)))
    }
}

struct Fitter<'a> {
    surveyor: &'a Surveyor<'a>,
    names: &'a [String],
    targets: &'a [usize],
    splitter: Option<&'a Splitter<'a>>,
    spill: &'a Spill,
    backend: &'a dyn Backend,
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

    fn fit(&self) -> Result<Vec<Fitted>> {
        let measures = self.measures(&self.rough_targets()?)?;
        let each = self.surveyor.columns.iter().zip(&measures).enumerate();
        each.map(|(column, (options, measure))| self.finish(column, options, measure.as_ref())).collect()
    }

    /// The targets as all rows would fit them, which is enough to tell the rows that have none.
    fn rough_targets(&self) -> Result<Vec<Column>> {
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

    /// A second look at the columns that need one, and at the training rows alone.
    fn measures(&self, targets: &[Column]) -> Result<Vec<Option<Measure>>> {
        let (surveys, options) = (&self.surveyor.surveys, self.surveyor.columns);
        let is_needed: Vec<_> = surveys
            .iter()
            .zip(options)
            .map(|(survey, options)| survey.needs_measure(options, self.splitter.is_some()))
            .collect();
        let mut measures: Vec<_> =
            is_needed.iter().map(|is_needed| is_needed.then(Measure::default)).collect();
        let measure = |block: Spilled<'_>| {
            let (first_row, (mut columns, rows)) =
                (block.position.first_row, block.columns(surveys.len(), |_| true)?);
            let mut training = None;
            if let Some(splitter) = self.splitter {
                let tap = |(&place, target): (&usize, &Column)| {
                    let (block, na) =
                        (columns[place].clone().ok_or(pourback_ops::Error::NotGiven)?, &options[place].na);
                    Ok::<_, Error>(
                        target.pour(&block.reread(target.reading(), na)?, na)?.taps[0].array()?.clone(),
                    )
                };
                let taps = self.targets.iter().zip(targets).map(tap).collect::<Result<Vec<_>>>()?;
                let key = splitter.key.and_then(|(column, _)| columns[column].clone());
                let parts = splitter.parts(first_row..first_row + rows as u64, key, &taps)?;
                training = Some(Mask::from(&simd::map(&parts, |part| part == TRAIN)[..]));
            }
            let needed = columns.iter_mut().enumerate().filter(|&(column, _)| is_needed[column]);
            let each = needed.filter_map(|(column, block)| {
                Some(surveys[column].measure(block.take()?, training.as_ref(), &options[column]))
            });
            Ok(each.collect::<Result<Vec<_>, _>>()?)
        };
        if is_needed.contains(&true) {
            self.spill.pass("measuring", self.backend, measure, |later| {
                measures.iter_mut().flatten().zip(later).for_each(|(measure, later)| measure.merge(later));
                Ok(())
            })?;
        }
        Ok(measures)
    }
}

/// The graph that makes the numbers of the training rows uncorrelated, each with variance 1.
#[cfg(feature = "nalgebra")]
fn whitening(pourer: &Pourer<'_>, spill: &Spill, backend: &dyn Backend) -> Result<Graph> {
    use pourback_ops::transforms::{Pca, Transform};
    use pourback_ops::{GraphBuilder, Type};

    /// The work grows with the square of the width, and the fit with that too.
    const MOST_FEATURES: usize = 1_000;
    let (placement, numbers) = (&pourer.mapping.placement, crate::Tensor::Numbers as usize);
    let (width, dtype) = (placement.widths[numbers], placement.dtypes[numbers]);
    if !(1..=MOST_FEATURES).contains(&width) {
        return Err(Error::usage(format!(
            "--whiten takes from 1 to {MOST_FEATURES} numeric features, and there are {width}"
        )));
    }
    let blank = Pca::new("whiten").whitened().rotated_back();
    let measure = |block: Spilled<'_>| {
        let (mut pca, mut poured) =
            (blank.clone(), pourer.tensors(block.position, |visit| block.each(visit))?);
        let mut rows = poured.matrices[numbers].take().ok_or(pourback_ops::Error::NotGiven)?;
        if let Some(parts) = &poured.parts {
            rows = Mask::from(&simd::map(parts, |part| part == TRAIN)[..])
                .select(&rows, &pourback_core::Serial)?;
        }
        pca.update(&rows.into())?;
        Ok(pca)
    };
    let mut pca = blank.clone();
    spill.pass("measuring covariances", backend, measure, |later| Ok(pca.merge(later)?))?;
    let (builder, limit) = (GraphBuilder::default(), dtype.max_finite().unwrap_or(f64::MAX));
    let whitened = builder.funnel("numbers", Type::rows(dtype, [width])).then(pca.tank()?).named("whiten");
    whitened.cast(dtype).named("narrow").clip(-limit, limit).named("finite").tap("numbers");
    Ok(builder.build()?)
}

#[cfg(not(feature = "nalgebra"))]
fn whitening(_: &Pourer<'_>, _: &Spill, _: &dyn Backend) -> Result<Graph> {
    Err(Error::usage("whitening needs the feature `nalgebra`"))
}
