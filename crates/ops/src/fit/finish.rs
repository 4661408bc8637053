//! Turns a complete survey into a fitted column.

use super::categories::{FIRST_ID, Group, Vocabulary};
use super::quantities::{Dates, Numbers};
use super::survey::Gathered;
use super::texts::{Distinct, Texts};
use super::{Column, Conventions, Counts, Fitted, Kind, Options, Reading, Remark, Scale, Statistics, Survey};
use super::{Scaling, graphs};
use crate::spelling::{DateOrder, DecimalMark, NumberSpelling};
use crate::tanks::{DatetimeToNum, ParseDatetime, ParseNumber};
use crate::{Error, Graph, Result};

impl Survey {
    /// Decides the column's kind and builds its graph. The survey must be [complete](Self::is_complete).
    pub fn finish(&self, name: &str, options: &Options, conventions: &Conventions) -> Result<Fitted> {
        let mut fitted = match &self.gathered {
            Gathered::Nothing => self.carried(Kind::Text, None),
            Gathered::Numbers(Reading::Number(mark), numbers) => {
                self.numbers(numbers, *mark, options, conventions)
            }
            Gathered::Dates(Reading::Datetime(order, _), dates) => {
                self.dates(dates, *order, options, conventions)
            }
            Gathered::Texts(texts) => self.texts(texts, options),
            _ => Err(incomplete()),
        }?;
        fitted.column.name = name.into();
        if fitted.reading == Reading::Text && options.kind.is_none() {
            fitted.remarks.extend(self.census.near_miss(conventions));
        }
        Ok(fitted)
    }

    fn numbers(
        &self,
        numbers: &Numbers,
        mark: DecimalMark,
        options: &Options,
        conventions: &Conventions,
    ) -> Result<Fitted> {
        let statistics = numbers.moments.statistics();
        let usual = numbers.usage.spelling().unwrap_or(NumberSpelling::plain(mark, 0));
        let parse = ParseNumber { usual, missing: numbers.usage.missing_word() };
        let column = if numbers.binary && statistics.min < statistics.max && options.kind.is_none() {
            numeric(Kind::Boolean, statistics, [0.0, 1.0], graphs::boolean_from_digits(parse, options)?)
        } else {
            let scaling = Scaling::new(&statistics, options.scale)?;
            let precision = numbers.precision(&parse.usual);
            let graph = graphs::number(parse, precision, &scaling, options)?;
            numeric(Kind::Number, statistics, scaling.range(&statistics)?, graph)
        };
        let assumed = self.census.mark(conventions).1.then_some(Remark::AssumedMark(mark));
        Ok(self.quantities(column, Reading::Number(mark), numbers.usage.stray.clone(), assumed))
    }

    fn dates(
        &self,
        dates: &Dates,
        order: DateOrder,
        options: &Options,
        conventions: &Conventions,
    ) -> Result<Fitted> {
        let epoch = DatetimeToNum { zero: 0, ..dates.clock };
        let since_epoch = dates.moments.shifted(epoch.seconds(&[dates.clock.zero])[0]).statistics();
        let (clock, statistics) = match options.scale {
            Scale::None => (epoch, since_epoch),
            _ => (dates.clock, dates.moments.statistics()),
        };
        let (usual, missing) = (dates.usage.spelling().unwrap_or_default(), dates.usage.missing_word());
        let scaling = Scaling::new(&statistics, options.scale)?;
        let graph = graphs::datetime(
            ParseDatetime { order, unit: clock.unit, usual, missing },
            clock,
            &scaling,
            options,
        )?;
        let column = numeric(Kind::Datetime, since_epoch, scaling.range(&statistics)?, graph);
        let assumed = self.census.order(conventions).1.then_some(Remark::AssumedOrder(order));
        Ok(self.quantities(column, Reading::Datetime(order, clock.unit), dates.usage.stray.clone(), assumed))
    }

    fn quantities(
        &self,
        column: Column,
        reading: Reading,
        stray: Option<String>,
        assumed: Option<Remark>,
    ) -> Fitted {
        let missing = self.census.cells - column.statistics.map_or(0, |statistics| statistics.count);
        let infinite = self.census.numbers.infinite;
        let counts =
            Counts { missing, infinite, unreadable: missing - self.census.missing - infinite, unseen: 0 };
        Fitted {
            column,
            reading,
            counts,
            remarks: stray.map(Remark::Unreadable).into_iter().chain(assumed).collect(),
        }
    }

    fn texts(&self, texts: &Texts, options: &Options) -> Result<Fitted> {
        if let Some(kind) = texts.carried_kind(self.values(), options) {
            return self.carried(kind, (self.values() == 0).then_some(Remark::Empty));
        }
        if texts.has_too_many(options) {
            return self.carried(
                texts.overflow_kind(self.values()),
                Some(Remark::TooManyValues(options.distinct_limit())),
            );
        }
        let Distinct::Counted(tally) = &texts.distinct else { return Err(incomplete()) };
        let vocabulary = Vocabulary::new(tally, options.exact);
        match options.kind {
            Some(Kind::Boolean) => self.boolean(&vocabulary, options),
            None if vocabulary.is_boolean() => self.boolean(&vocabulary, options),
            _ => category(&vocabulary, options),
        }
    }

    fn boolean(&self, vocabulary: &Vocabulary<'_>, options: &Options) -> Result<Fitted> {
        let truths = vocabulary.truths();
        let [no, yes] = truths.each_ref().map(Group::count);
        let statistics = Statistics::of_flags(yes, no + yes);
        let graph = graphs::boolean_from_words(vocabulary.to_digits(&truths)?, options)?;
        let missing = self.census.cells - statistics.count;
        let is_stray = |&cell: &&str| truths.iter().flat_map(Group::spellings).all(|word| word != cell);
        let stray = vocabulary.groups.iter().flat_map(Group::spellings).find(is_stray);
        Ok(Fitted {
            column: numeric(Kind::Boolean, statistics, [0.0, 1.0], graph),
            reading: Reading::Text,
            counts: Counts { missing, unreadable: missing - vocabulary.missing.count(), ..Counts::default() },
            remarks: stray.map(|cell| Remark::Unreadable(cell.into())).into_iter().collect(),
        })
    }

    fn carried(&self, kind: Kind, remark: Option<Remark>) -> Result<Fitted> {
        let counts = Counts { missing: self.census.missing, ..Counts::default() };
        Ok(Fitted {
            column: plain(kind, graphs::carried()?),
            reading: Reading::Text,
            counts,
            remarks: Vec::from_iter(remark),
        })
    }
}

fn category(vocabulary: &Vocabulary<'_>, options: &Options) -> Result<Fitted> {
    let distinct = vocabulary.groups.len();
    let kept = distinct.min(options.max_categories);
    let graph = graphs::category(vocabulary.to_ids(kept)?)?;
    let unseen = vocabulary.groups[kept..].iter().map(Group::count).sum();
    let merged = Some(vocabulary.merged()).filter(|groups| !groups.is_empty());
    let apart = (!options.exact).then(|| vocabulary.kept_apart()).filter(|groups| !groups.is_empty());
    Ok(Fitted {
        column: Column {
            distinct: Some(distinct),
            cardinality: Some(FIRST_ID + kept),
            ..plain(Kind::Category, graph)
        },
        reading: Reading::Text,
        counts: Counts { missing: vocabulary.missing.count(), unseen, ..Counts::default() },
        remarks: merged.map(Remark::Merged).into_iter().chain(apart.map(Remark::KeptApart)).collect(),
    })
}

fn plain(kind: Kind, graph: Graph) -> Column {
    Column {
        name: String::new(),
        kind,
        statistics: None,
        range: None,
        distinct: None,
        cardinality: None,
        graph,
    }
}

fn numeric(kind: Kind, statistics: Statistics, range: [f64; 2], graph: Graph) -> Column {
    Column { statistics: Some(statistics), range: Some(range), ..plain(kind, graph) }
}

fn incomplete() -> Error {
    Error::Parameter("the column must be surveyed again, in full and in one reading".into())
}
