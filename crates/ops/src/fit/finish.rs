//! Turns a complete survey into a fitted column.

use super::Reading;
use super::categories::{FIRST_ID, Group, Vocabulary};
use super::quantities::{Dates, Numbers};
use super::survey::Gathered;
use super::texts::{Distinct, Texts};
use super::{
    Column, Conventions, Fitted, Kind, Measure, Options, Purpose, Remark, Scale, Scaling, Statistics, Survey,
    graphs,
};
use crate::spelling::{DateOrder, DatePattern, DecimalMark, NumberSpelling};
use crate::tanks::{DatetimeToNum, ParseDatetime, ParseNumber};
use crate::{Error, Graph, Result};

/// Categories of up to so many values can be one-hots.
const MOST_ONE_HOTS: usize = 100;

impl Survey {
    /// Decides the column's kind and builds its graph. The survey must be [complete](Self::is_complete).
    ///
    /// Statistics and categories come from the `measure`, if it [needs one](Self::needs_measure).
    pub fn finish(
        &self,
        name: &str,
        options: &Options,
        conventions: &Conventions,
        measure: Option<&Measure>,
    ) -> Result<Fitted> {
        if options.purpose == Purpose::Carried {
            // Its kind is still of interest, but nothing about its values may reach the fit.
            let plain =
                Options { purpose: Purpose::Usual, scale: Scale::None, max_categories: 0, ..options.clone() };
            let kind = self.finish(name, &plain, conventions, None)?.column.kind;
            return Ok(Column::new(kind, Column::UNWANTED, graphs::carried()?).named(name).into());
        }
        let finisher = Finisher { survey: self, options, conventions, measure };
        let mut fitted = match &self.gathered {
            Gathered::Nothing => Ok(Column::new(Kind::Text, Column::EMPTY, graphs::carried()?).into()),
            Gathered::Numbers(Reading::Number(mark), numbers) => finisher.numbers(numbers, *mark),
            Gathered::Dates(Reading::Datetime(order, _), dates) => finisher.dates(dates, *order),
            Gathered::Texts(texts) => finisher.texts(texts),
            _ => Err(incomplete()),
        }?;
        fitted.column.name = name.into();
        if options.kind.is_some() {
            fitted.column.reason =
                if options.is_categorical { "its type is categorical" } else { "chosen with --kind" }.into();
        } else if fitted.column.reading() == Reading::Text {
            fitted.remarks.extend(self.census.near_miss(conventions));
        }
        Ok(fitted)
    }
}

struct Finisher<'a> {
    survey: &'a Survey,
    options: &'a Options,
    conventions: &'a Conventions,
    measure: Option<&'a Measure>,
}

impl Finisher<'_> {
    fn numbers(&self, numbers: &Numbers, mark: DecimalMark) -> Result<Fitted> {
        let (options, census) = (self.options, &self.survey.census);
        let (all, statistics) = (
            numbers.moments.statistics(),
            self.measure.map_or(numbers.moments, |measure| measure.moments).statistics(),
        );
        let usual = numbers.usage.spelling().unwrap_or(NumberSpelling::plain(mark, 0));
        let parse =
            ParseNumber { usual, missing: numbers.usage.missing_word(), also_missing: options.na.clone() };
        let column = if numbers.binary && all.min < all.max && options.kind.is_none() {
            self.boolean_column(
                "only 0 and 1",
                ["0", "1"],
                statistics,
                graphs::boolean_from_digits(parse, options)?,
            )
        } else {
            let (scaling, precision) =
                (Scaling::new(&statistics, options.scale, self.measure)?, numbers.precision(&parse.usual));
            let reason =
                if all.count == self.survey.values() { "all are numbers" } else { "nearly all are numbers" };
            Column::new(Kind::Number, reason, graphs::number(parse, precision, &scaling, options)?)
                .measured(statistics, scaling.range(&statistics)?)
        };
        Ok(Fitted {
            column,
            remarks: Vec::from_iter(census.mark(self.conventions).1.then_some(Remark::AssumedMark(mark))),
        })
    }

    fn dates(&self, dates: &Dates, order: DateOrder) -> Result<Fitted> {
        let (options, moments) =
            (self.options, self.measure.map_or(dates.moments, |measure| measure.moments));
        let epoch = DatetimeToNum { zero: 0, ..dates.clock };
        let since_epoch = moments.shifted(epoch.seconds(&[dates.clock.zero])[0]).statistics();
        let (clock, statistics) = match options.scale {
            Scale::None | Scale::Log => (epoch, since_epoch),
            _ => (dates.clock, moments.statistics()),
        };
        let parse = ParseDatetime {
            usual: dates.usage.spelling().unwrap_or_else(|| DatePattern::iso(clock.step, clock.unit)),
            missing: dates.usage.missing_word(),
            also_missing: options.na.clone(),
            ..ParseDatetime::new(order, clock.unit)
        };
        let scaling = Scaling::new(&statistics, options.scale, self.measure)?;
        let reason = if dates.moments.statistics().count == self.survey.values() {
            "all are dates"
        } else {
            "nearly all are dates"
        };
        let column = Column::new(Kind::Datetime, reason, graphs::datetime(parse, clock, &scaling, options)?);
        let assumed = self.survey.census.order(self.conventions).1.then_some(Remark::AssumedOrder(order));
        Ok(Fitted {
            column: column.measured(since_epoch, scaling.range(&statistics)?),
            remarks: Vec::from_iter(assumed),
        })
    }

    fn texts(&self, texts: &Texts) -> Result<Fitted> {
        let (options, values) = (self.options, self.survey.values());
        let carried = |kind, reason, remark: Option<Remark>| {
            Ok(Fitted {
                column: Column::new(kind, reason, graphs::carried()?),
                remarks: Vec::from_iter(remark),
            })
        };
        match texts.carried_kind(values, options) {
            Some(kind) if values == 0 => return carried(kind, Column::EMPTY, Some(Remark::Empty)),
            Some(Kind::Text) => return carried(Kind::Text, "sentences", None),
            Some(kind) => return carried(kind, "nearly all differ", None),
            None if texts.has_too_many(options) => {
                let remark = Remark::TooManyValues(options.distinct_limit());
                return carried(texts.overflow_kind(values), "too many values", Some(remark));
            }
            None => {}
        }
        let Distinct::Counted(tally) = &texts.distinct else { return Err(incomplete()) };
        let mut vocabulary = Vocabulary::new(tally, options);
        let is_boolean = options.kind.map_or_else(|| vocabulary.is_boolean(), |kind| kind == Kind::Boolean);
        self.measure.iter().for_each(|measure| vocabulary.recount(&measure.tally, is_boolean));
        if is_boolean { self.boolean(&vocabulary) } else { self.category(vocabulary) }
    }

    fn boolean(&self, vocabulary: &Vocabulary<'_>) -> Result<Fitted> {
        let truths = vocabulary.truths();
        let [no, yes] = truths.each_ref().map(Group::count);
        let graph = graphs::boolean_from_words(
            vocabulary.to_truths(&truths, graphs::no_truth(self.options))?,
            self.options,
        )?;
        Ok(self
            .boolean_column(
                "words for yes and no",
                Vocabulary::names_of(&truths),
                Statistics::of_flags(yes, no + yes),
                graph,
            )
            .into())
    }

    fn boolean_column(&self, reason: &str, names: [&str; 2], statistics: Statistics, graph: Graph) -> Column {
        let classes =
            if self.options.purpose == Purpose::Target { names.map(String::from).into() } else { Vec::new() };
        Column { classes, ..Column::new(Kind::Boolean, reason, graph).measured(statistics, [0.0, 1.0]) }
    }

    fn category(&self, mut vocabulary: Vocabulary<'_>) -> Result<Fitted> {
        let (options, distinct) = (self.options, vocabulary.groups.len());
        let reason = match self.survey.census.numbers.codes {
            0 => "values repeat",
            _ => "digits that are codes",
        };
        let column = if options.purpose == Purpose::Target {
            vocabulary.sort_as_classes();
            let graph = graphs::classes(vocabulary.to_classes(graphs::NO_CLASS)?)?;
            let classes = vocabulary.groups.iter().map(|group| group.name().into()).collect();
            Column { classes, ..Column::new(Kind::Category, reason, graph) }
        } else {
            let frequent = vocabulary.groups.partition_point(|group| group.count() >= options.min_frequency);
            let (kept, ids) = (
                frequent.min(options.max_categories),
                vocabulary.to_ids(frequent.min(options.max_categories))?,
            );
            let graph = match options.one_hot && (1..=MOST_ONE_HOTS).contains(&kept) {
                true => graphs::one_hots(ids, kept, options)?,
                false => graphs::category(ids)?,
            };
            Column { cardinality: Some(FIRST_ID + kept), ..Column::new(Kind::Category, reason, graph) }
        };
        let merged = Some(vocabulary.merged()).filter(|groups| !groups.is_empty());
        let apart = (!options.exact).then(|| vocabulary.kept_apart()).filter(|groups| !groups.is_empty());
        Ok(Fitted {
            column: Column { distinct: Some(distinct), ..column },
            remarks: merged.map(Remark::Merged).into_iter().chain(apart.map(Remark::KeptApart)).collect(),
        })
    }
}

fn incomplete() -> Error {
    Error::Parameter("the column must be surveyed again, in full and in one reading".into())
}
