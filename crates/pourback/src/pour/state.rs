//! A fit that is made in parts: on many machines, or a batch at a time.

use pourback_core::{Backend, DType, NDArray};
use pourback_io::container::{self, Frame};
use pourback_io::pack::{Effort, Packer, Unpacker};
use pourback_io::text::Encoding;
use pourback_ops::fit::{Form, Purpose, Reading, Scale, Survey};
use pourback_ops::spelling::MissingWords;
use serde::{Deserialize, Serialize};

use super::fitter::{Fitter, Measures, merge_measures};
use super::matching::Expected;
use super::notes::Notes;
use super::replay::Replay;
use super::source::{Lines, Source};
use super::survey::{Part, Surveyor};
use super::{Header, PourOptions};
use crate::error::At;
use crate::fit::CsvStyle;
use crate::mapping::Typed;
use crate::{Error, ErrorKind, Fit, Progress, Result, TableSource};

/// What is known so far of the tables that are to be fitted together. It holds statistics and counts, and no rows.
///
/// Each round [scans](Self::scan) every table, anywhere, and [merges](Self::merge) the results in the order of the tables.
/// One round is usually enough. Kinds and categories are then those of [`Fit::learn`].
///
/// ```
/// use pourback::{FitState, PourOptions, Progress, Serial};
///
/// let scratch = tempfile::tempdir()?;
/// let [a, b] = ["a.csv", "b.csv"].map(|name| scratch.path().join(name));
/// std::fs::write(&a, "metres\n1\n2\n")?;
/// std::fs::write(&b, "metres\n6\n")?;
///
/// let mut state = FitState::new(&a, &PourOptions::default(), &Serial)?;
/// while !state.is_complete() {
///     let later = state.scan(&b, &Progress::default(), &Serial)?.to_bytes()?;
///     state = state.scan(&a, &Progress::default(), &Serial)?;
///     state.merge(FitState::from_bytes(&later)?)?;
/// }
/// let (fit, _warnings) = state.finish(&Serial)?;
/// assert_eq!(fit.columns()[0].statistics.map(|metres| metres.mean), Some(3.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FitState {
    plan: Plan,
    /// The last round that it has been through.
    round: Round,
    surveyor: Surveyor,
    measures: Measures,
    /// Of the first table.
    csv: CsvStyle,
    /// How many rows the first round met, and how many the last.
    rows: [u64; 2],
    notes: Notes,
}

/// What all parts of one fit have in common.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Plan {
    names: Vec<String>,
    targets: Vec<usize>,
    typed: Option<Typed>,
    dtype: DType,
    scale: Scale,
    na_values: MissingWords,
    encoding: String,
    delimiter: Option<u8>,
    header: Option<Header>,
    footer: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Round {
    None,
    Survey,
    /// With the reading of each column that was surveyed again.
    Again(Vec<Option<Reading>>),
    Measure,
}

/// A state is for the release that made it.
const RELEASE: &str = concat!("the state of a fit by pourback ", env!("CARGO_PKG_VERSION"));

impl FitState {
    /// A state that knows the options, the columns of the `first` table, and none of its rows.
    pub fn new(first: impl Into<TableSource>, options: &PourOptions, backend: &dyn Backend) -> Result<Self> {
        options.check()?;
        let refused = [
            ("--fit", options.fit.is_some()),
            ("--split", options.split.is_some()),
            ("--whiten", options.whiten),
            ("--strict", options.strict),
            ("--tokenizer", options.tokenizer.is_some()),
        ];
        if let Some((flag, _)) = refused.iter().find(|(_, is_given)| *is_given) {
            return Err(Error::usage(format!("a fit that is made in parts cannot have {flag}")));
        }
        let (source, _) = Source::open(&first.into(), options, None, backend)?;
        let (surveyor, targets) = Surveyor::new(&source, options)?;
        let PourOptions { dtype, scale, delimiter, header, footer, .. } = *options;
        let plan = Plan {
            names: source.head.names.clone(),
            targets,
            typed: source.typed.clone(),
            dtype,
            scale,
            na_values: options.na_values.clone(),
            encoding: options.encoding.name().into(),
            delimiter,
            header,
            footer,
        };
        let (measures, csv) = (vec![None; plan.names.len()], source.style(&Lines::default()));
        Ok(Self { plan, round: Round::None, surveyor, measures, csv, rows: [0; 2], notes: Notes::default() })
    }

    /// How many rows it has met in its last round.
    pub fn rows(&self) -> u64 {
        self.rows[1]
    }

    /// Whether it can be [finished](Self::finish). If not, the tables need another round.
    pub fn is_complete(&self) -> bool {
        self.next_round().is_none()
    }

    fn next_round(&self) -> Option<Round> {
        if self.round == Round::Survey {
            let again = self.surveyor.readings_to_redo();
            if again.iter().any(Option::is_some) {
                return Some(Round::Again(again));
            }
        }
        match self.round {
            Round::None => Some(Round::Survey),
            Round::Measure => None,
            _ => self.fitter().needs().contains(&true).then_some(Round::Measure),
        }
    }

    /// The next round, for one table. Its columns match by name.
    pub fn scan(
        &self,
        table: impl Into<TableSource>,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<Self> {
        let round = self
            .next_round()
            .ok_or_else(|| Error::usage("the state is complete, and needs no more scans"))?;
        let (table, options, expected) = (table.into(), self.options(progress), self.expected());
        let replay = Replay::Reread { table: &table, options: &options, expected: Some(&expected) };
        let mut part = Self { round: round.clone(), ..self.clone() };
        part.rows[1] = match round {
            Round::Again(readings) => part.surveyor.survey_again(&readings, &replay, backend)?,
            Round::Measure => {
                let rows;
                (part.measures, rows) = self.fitter().measures(&replay, backend)?;
                rows
            }
            _ => return self.survey(&table, &options, backend),
        };
        Ok(part)
    }

    /// The first round for a table, without anything that this state has learned.
    fn survey(&self, table: &TableSource, options: &PourOptions, backend: &dyn Backend) -> Result<Self> {
        let (expected, mut surveyor, mut notes) = (self.expected(), self.surveyor.blank(), Notes::default());
        let (source, blocks) = Source::open(table, options, Some(&expected), backend)?;
        let columns = source.places_among(Some(&expected))?;
        let part = Part { source: &source, number: 0, columns: &columns };
        let lines = surveyor
            .survey(part, blocks.for_survey(table)?, None, &options.progress, backend)
            .at(&source.path)?;
        notes.add_lines(&source, &lines, true);
        let (measures, csv) = (vec![None; self.measures.len()], source.style(&lines));
        Ok(Self {
            plan: self.plan.clone(),
            round: Round::Survey,
            surveyor,
            measures,
            csv,
            rows: [lines.rows; 2],
            notes,
        })
    }

    /// Adds what the same round found in later tables. Any grouping of the tables gives the same kinds and categories.
    pub fn merge(&mut self, later: Self) -> Result<()> {
        if (&self.plan, &self.round, &self.surveyor.columns)
            != (&later.plan, &later.round, &later.surveyor.columns)
        {
            return Err(Error::usage("states merge only if they were scanned from the same state"));
        }
        match &self.round {
            Round::None | Round::Survey => {
                self.surveyor.merge(later.surveyor)?;
                self.notes.append(later.notes);
                self.rows[0] += later.rows[0];
            }
            Round::Again(readings) => self.surveyor.merge_redone(readings, later.surveyor),
            Round::Measure => merge_measures(&mut self.measures, later.measures),
        }
        self.rows[1] += later.rows[1];
        Ok(())
    }

    /// A complete state that also knows the rows of `batch`, for when earlier ones cannot be scanned again.
    ///
    /// It fails if the batch would have a column read another way than before, as when words come after numbers.
    pub fn updated(
        &self,
        batch: impl Into<TableSource>,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<Self> {
        let (table, options, expected) = (batch.into(), self.options(progress), self.expected());
        let replay = Replay::Reread { table: &table, options: &options, expected: Some(&expected) };
        let (mut whole, mut part) = (self.clone(), self.survey(&table, &options, backend)?);
        let (columns, conventions) = (&self.surveyor.columns, part.surveyor.conventions);
        let readings = Vec::from_iter(columns.iter().enumerate().map(|(column, options)| {
            self.surveyor.surveys[column].reading_with(&part.surveyor.surveys[column], options, &conventions)
        }));
        let again =
            Vec::from_iter(
                readings.iter().zip(columns).zip(&part.surveyor.surveys).map(
                    |((&reading, options), survey)| (!survey.is_full(reading, options)).then_some(reading),
                ),
            );
        part.surveyor.survey_again(&again, &replay, backend)?;
        for (column, (options, &reading)) in columns.iter().zip(&readings).enumerate() {
            whole.surveyor.surveys[column].adapt_to(reading, options);
        }
        whole.surveyor.merge(part.surveyor)?;
        for (column, (options, &reading)) in columns.iter().zip(&readings).enumerate() {
            match &mut whole.surveyor.surveys[column] {
                survey if survey.is_complete(reading, options) => {}
                survey if options.purpose == Purpose::Carried => *survey = Survey::default(),
                _ => return Err(ErrorKind::UnlikeBatches(self.plan.names[column].clone()).into()),
            }
        }
        let (measures, _) = whole.fitter().measures(&replay, backend)?;
        merge_measures(&mut whole.measures, measures);
        Ok(Self { round: Round::Measure, rows: [self.rows[0] + part.rows[0]; 2], ..whole })
    }

    /// The fit, and the warnings that a pour would give about it. It has no histograms.
    pub fn finish(&self, backend: &dyn Backend) -> Result<(Fit, Vec<String>)> {
        if !self.is_complete() {
            return Err(Error::usage(
                "the state is not complete: scan each table with it, and merge the results",
            ));
        }
        if let [first, last] = self.rows
            && first != last
        {
            return Err(Error::usage(format!(
                "the first round met {first} rows and the last {last}. Each must scan the same tables, once"
            )));
        }
        let (Plan { targets, typed, scale, .. }, fitter, mut notes) =
            (&self.plan, self.fitter(), self.notes.clone());
        fitter.rough_targets()?;
        let (columns, options) =
            (fitter.fit(&self.measures, *scale, &mut notes, backend)?, self.options(&Progress::default()));
        Ok((Fit::new(columns, targets.clone(), &options, self.csv.clone(), typed.clone())?, notes.warnings))
    }

    /// Forgets the values of the columns that `fit` carries. Later batches can then not make those categories.
    pub fn forget_carried(&mut self, fit: &Fit) {
        let columns = self.surveyor.surveys.iter_mut().zip(&self.surveyor.columns).zip(&fit.columns);
        for ((survey, options), _) in columns.filter(|(_, column)| column.form() == Form::Carried) {
            match options.purpose {
                Purpose::Carried => *survey = Survey::default(),
                _ => survey.forget_strings(),
            }
        }
    }

    /// The state as compressed bytes with a checksum, which only this release reads.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(self).map_err(pourback_ops::Error::from)?;
        let (mut packer, mut file) = (Packer::new(Effort::Small, 0), container::Writer::new(Vec::new())?);
        packer.list(&[NDArray::from_vec(json)])?;
        [RELEASE.into(), packer.finish()?]
            .into_iter()
            .try_for_each(|payload| file.write(&Frame::new(payload)))?;
        Ok(file.finish()?)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (foreign, mut file) =
            (|| Error::usage(format!("it is not {RELEASE}")), container::Reader::new(bytes)?);
        let mut next = || Ok::<_, Error>(file.read()?.ok_or_else(foreign)?.into_payload()?);
        if next()? != RELEASE.as_bytes() {
            return Err(foreign());
        }
        let json = Unpacker::new(&next()?)?.list()?.pop().ok_or_else(foreign)?;
        serde_json::from_slice(&json.to_bytes()?).map_err(|_| foreign())
    }

    fn fitter(&self) -> Fitter<'_> {
        Fitter {
            surveyor: &self.surveyor,
            names: &self.plan.names,
            targets: &self.plan.targets,
            splitter: None,
        }
    }

    fn expected(&self) -> Expected {
        let is_needed = |options: &pourback_ops::fit::Options| options.purpose != Purpose::Carried;
        let needed = self.surveyor.columns.iter().map(is_needed).collect();
        Expected { names: self.plan.names.clone(), has_header: self.csv.header, needed, targets: Vec::new() }
    }

    /// Those that are not the columns' own.
    fn options(&self, progress: &Progress) -> PourOptions {
        let Plan { dtype, scale, delimiter, header, footer, .. } = self.plan;
        PourOptions {
            dtype,
            scale,
            na_values: self.plan.na_values.clone(),
            encoding: Encoding::named(&self.plan.encoding).unwrap_or_default(),
            delimiter,
            header,
            footer,
            progress: progress.clone(),
            ..PourOptions::default()
        }
    }
}
