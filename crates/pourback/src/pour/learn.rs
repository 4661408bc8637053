//! From tables to a fit, and through that fit to a folder.

use std::path::{Path, PathBuf};

use pourback_core::Backend;
use pourback_ops::Graph;

use super::blocks::Blocks;
use super::files::Files;
use super::fitter::Fitter;
use super::matching::Expected;
use super::notes::Notes;
use super::replay::{Replay, Replayed};
use super::source::Source;
use super::split::Splitter;
use super::survey::{Part, Surveyor};
use super::write::{Ledger, Pourer};
use super::{PourOptions, Summary, leaks, spill};
use crate::corpus::{self, columns::Tokenized};
use crate::error::At;
use crate::mapping::Mapping;
use crate::profile::Profile;
use crate::store::{NewFile, Staged};
use crate::{Error, ErrorKind, Fit, Result, TableSource};

/// A table whose options are known to name its columns.
pub(super) struct Learner<'a> {
    table: &'a TableSource,
    options: &'a PourOptions,
    source: Source,
    blocks: Blocks,
    surveyor: Surveyor,
    targets: Vec<usize>,
    split_key: Option<usize>,
}

impl<'a> Learner<'a> {
    pub fn open(table: &'a TableSource, options: &'a PourOptions, backend: &dyn Backend) -> Result<Self> {
        let (source, blocks) = Source::open(table, options, None, backend)?;
        let (surveyor, targets) = Surveyor::new(&source, options)?;
        let split_key = options.split.as_ref().and_then(|split| split.key());
        let split_key = split_key.map(|key| key.find(&source.head.names)).transpose().at(&source.path)?;
        Ok(Self { table, options, source, blocks, surveyor, targets, split_key })
    }

    /// Fits it together with `others`, and writes the folder if there is one. Faults of `scratch` are blamed on `output`.
    ///
    /// Without a scratch file there are no others, and the table is read again for each pass.
    pub fn learn(
        self,
        others: &[PathBuf],
        scratch: Option<NewFile>,
        folder: Option<&Staged>,
        output: &Path,
        backend: &dyn Backend,
    ) -> Result<(Fit, Summary)> {
        let Self { table, options, source, blocks, mut surveyor, targets, split_key } = self;
        let (names, mut notes) = (source.head.names.clone(), Notes::default());
        let mut spill = scratch.map(|file| spill::Writer::new(file, output)).transpose()?;

        let blocks = blocks.for_survey(table)?;
        let part = Part { source: &source, number: 0, columns: &source.places_among(None)? };
        let lines =
            surveyor.survey(part, blocks, spill.as_mut(), &options.progress, backend).at(&source.path)?;
        notes.add_lines(&source, &lines, !others.is_empty());
        let (csv, mut sources) = (source.style(&lines), vec![source]);
        let expected = Expected {
            names: names.clone(),
            has_header: csv.header,
            needed: vec![true; names.len()],
            targets: Vec::new(),
        };
        for path in others {
            let (source, blocks) = Source::open(&path.into(), options, Some(&expected), backend)?;
            let matched = source.places_among(Some(&expected))?;
            let part = Part { source: &source, number: sources.len(), columns: &matched };
            notes.add_lines(
                &source,
                &surveyor.survey(part, blocks, spill.as_mut(), &options.progress, backend).at(path)?,
                true,
            );
            notes.add_unmatched(&source, &matched, "left out");
            sources.push(source);
        }
        let replay = match spill {
            Some(spill) => Replay::Spill(spill.finish(&options.progress)?),
            None => Replay::Reread { table, options, expected: None },
        };

        let key = split_key.map(|column| (column, surveyor.reading(column)));
        surveyor.survey_again(&surveyor.readings_to_redo(), &replay, backend).at(output)?;
        let splitter = options
            .split
            .as_ref()
            .map(|split| Splitter::new(split, key, &options.na_values, &replay, backend))
            .transpose()?;
        let fitter =
            Fitter { surveyor: &surveyor, names: &names, targets: &targets, splitter: splitter.as_ref() };
        let columns = (fitter.measures(&replay, backend))
            .and_then(|(measures, _)| fitter.fit(&measures, options.scale, &mut notes, backend))
            .at(&sources[0].path)?;
        let mut fit = Fit::new(columns, targets.clone(), options, csv, sources[0].typed.clone())?;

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
                &replay,
                backend,
            )?);
            mapping.whiten.clone_from(&fit.whiten);
        }
        let pourer = Pourer::new(&mapping, splitter.as_ref(), &sources, options);
        let files = folder
            .map(|folder| Files::create(folder, &mapping, options, Some(lines.rows)))
            .transpose()
            .at(output)?;
        let mut ledger = Ledger::new(&pourer, files);
        let work =
            |block: Replayed<'_>| pourer.pour(block.position, folder.is_some(), |visit| block.each(visit));
        replay.pass("pouring", backend, work, |block| ledger.add(block)).at(output)?;
        if ledger.split.is_some_and(|[train, ..]| train == 0) {
            return Err(ErrorKind::NoTraining).at(&sources[0].path);
        }

        let sample = ledger.sample()?;
        fit.profiles = sample.profiles(&mapping, |_, column, values| Profile::new(column, values))?;
        notes.add_outcome(&mapping, &ledger, false);
        notes.add_tokenized(&mapping, options.tokenizer.is_some());
        notes.add_split(&mapping, &ledger, options.split.as_ref());
        notes.add_leaks(&mapping, &leaks::find(&mapping, &sample)?);
        let (description, bytes) = (sources[0].description()?, sources.iter().map(Source::bytes).sum());
        let report = ledger.finish(&fit, description, &sources[0].head.text, bytes).at(output)?;
        Ok((fit, notes.into_summary(report)))
    }
}

/// The graph that makes the numbers of the training rows uncorrelated, each with variance 1.
#[cfg(feature = "nalgebra")]
fn whitening(pourer: &Pourer<'_>, replay: &Replay<'_>, backend: &dyn Backend) -> Result<Graph> {
    use pourback_core::{Mask, simd};
    use pourback_ops::transforms::{Pca, Transform};
    use pourback_ops::{GraphBuilder, Type};

    use super::split::TRAIN;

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
    let measure = |block: Replayed<'_>| {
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
    replay.pass("measuring covariances", backend, measure, |later| Ok(pca.merge(later)?))?;
    let (builder, limit) = (GraphBuilder::default(), dtype.max_finite().unwrap_or(f64::MAX));
    let whitened = builder.funnel("numbers", Type::rows(dtype, [width])).then(pca.tank()?).named("whiten");
    whitened.cast(dtype).named("narrow").clip(-limit, limit).named("finite").tap("numbers");
    Ok(builder.build()?)
}

#[cfg(not(feature = "nalgebra"))]
fn whitening(_: &Pourer<'_>, _: &Replay<'_>, _: &dyn Backend) -> Result<Graph> {
    Err(Error::usage("whitening needs the feature `nalgebra`"))
}
