use pourback_ops::fit::{Conventions, Counts, Fitted, Kind, Options, Parsed, Reading, Remark, Survey};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{round_trip, seeded, strs};

/// Fits as a pour does, in blocks of `rows`, and checks the round trip.
fn fit_with(cells: &[impl AsRef<str>], rows: usize, options: &Options) -> Fitted {
    let (conventions, blocks) = (Conventions::default(), cells.chunks(rows).map(strs).collect::<Vec<_>>());
    let merged = |survey_of: &dyn Fn(_) -> Survey| {
        blocks.iter().fold(Survey::default(), |mut all, block| {
            all.merge(survey_of(block), options);
            all
        })
    };
    let guess = Reading::guess(&blocks[0], options, &conventions).unwrap().unwrap_or(Reading::Text);
    let mut survey = merged(&|block| Survey::read(block, guess, &options.na).unwrap().1);
    let reading = survey.reading(options, &conventions);
    if !survey.is_complete(reading, options) {
        survey = merged(&|block| Survey::in_full(block, reading, &options.na).unwrap().1);
    }
    let fitted = survey.finish("x", options, &conventions, None).unwrap();
    round_trip(&fitted.column.graph, &[strs(cells)]);
    fitted
}

fn fit(cells: &[impl AsRef<str>]) -> Fitted {
    fit_with(cells, 500, &Options::default())
}

fn counts(cells: &[impl AsRef<str>], options: &Options) -> Counts {
    let column = fit_with(cells, 500, options).column;
    let block = Parsed::read(&strs(cells), column.reading(), &options.na).unwrap();
    column.count(&block, &column.pour(&block, &options.na).unwrap().taps, &options.na).unwrap()
}

fn generate(rows: usize, cell: impl Fn(usize) -> String) -> Vec<String> {
    (0..rows).map(cell).collect()
}

#[test]
fn strays_under_one_percent_leave_a_number_a_number() {
    let with_strays = |strays: usize| {
        generate(1_000, |row| if row < strays { "soon".into() } else { (row % 50).to_string() })
    };
    let counts = counts(&with_strays(9), &Options::default());
    assert_eq!(
        (fit(&with_strays(9)).column.kind, counts.unreadable, counts.misfit),
        (Kind::Number, 9, Some((0, "soon".into())))
    );
    assert_eq!(fit(&with_strays(10)).column.kind, Kind::Category);
    assert_eq!(fit(&["1", "2", "#DIV/0!", "-", "?", "3", "one"]).column.kind, Kind::Number);
}

#[test]
fn the_whole_column_decides_whatever_its_first_block_shows() {
    let after_a_block = |first: &'static str, later: fn(usize) -> String| {
        fit(&generate(60_000, |row| if row < 500 { first.into() } else { later(row) })).column
    };
    assert_eq!(after_a_block("pending", |row| row.to_string()).kind, Kind::Number);
    assert_eq!(after_a_block("7", |row| format!("k{}", row % 9)).distinct, Some(10));
    assert_eq!(after_a_block("", |row| format!("2024-01-{:02}", 1 + row % 28)).kind, Kind::Datetime);
    assert_eq!(after_a_block("1.000", |_| "2,5".into()).statistics.unwrap().max, 1_000.0);
    assert_eq!(after_a_block("01/02/1970", |_| "13/01/1970".into()).statistics.unwrap().max, 31.0 * 86_400.0);
    assert_eq!(
        after_a_block("1970-01-01 00:00:00", |_| "1970-01-01 00:00:00.25".into()).statistics.unwrap().max,
        0.25
    );
}

#[test]
fn values_that_only_repeat_far_apart_are_counted_exactly() {
    let column = fit(&generate(30_000, |row| format!("user{}", row % 7_001))).column;
    assert_eq!((column.kind, column.distinct), (Kind::Category, Some(7_001)));
    assert_eq!(fit(&generate(30_000, |row| format!("user{row}"))).column.kind, Kind::Identifier);
}

#[test]
fn rare_categories_share_an_id_and_too_many_are_carried() {
    let (cells, options) =
        (["a", "a", "b", "b", "c", "d"], Options { max_categories: 2, ..Options::default() });
    let few = fit_with(&cells, 2, &options).column;
    assert_eq!((few.distinct, few.cardinality, counts(&cells, &options).unseen), (Some(4), Some(4), 2));
    let many = fit_with(&generate(800_002, |row| format!("k{}", row / 2)), 50_000, &Options::default());
    assert_eq!((many.column.kind, many.remarks), (Kind::Identifier, vec![Remark::TooManyValues(400_000)]));
}

#[test]
fn postcodes_are_codes_even_if_few_start_with_zero() {
    assert_eq!(
        fit(&generate(1_000, |row| format!("{:05}", if row == 0 { 1_067 } else { 80_000 + row % 20 })))
            .column
            .kind,
        Kind::Category
    );
    assert_eq!(
        fit(&generate(1_000, |row| if row == 0 { "007".into() } else { row.to_string() })).column.kind,
        Kind::Number
    );
}

#[test]
fn short_codes_keep_their_case_unless_they_are_booleans() {
    let units = fit(&["mS", "MS", "mS", "Kilo", "KILO", "MS"]);
    assert_eq!(units.column.distinct, Some(3));
    assert!(units.remarks.contains(&Remark::KeptApart(vec![vec!["MS".into(), "mS".into()]])));
    assert_eq!(
        fit_with(&["Kilo", "KILO", "Kilo"], 9, &Options { exact: true, ..Options::default() })
            .column
            .distinct,
        Some(2)
    );
    let answers = ["YES", "NO", "no", "NA", "Yes"];
    assert_eq!(
        (fit(&answers).column.kind, counts(&answers, &Options::default()).missing),
        (Kind::Boolean, 1)
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn statistics_survive_any_magnitude_and_any_blocks(small in vec(-999..999i32, 2..200), power in -300..305i32, offset in 0..2i64, rows in 1..50usize) {
        let offset = offset * if power.abs() < 290 { 1_000_000 } else { 0 };
        let cells: Vec<String> = small.iter().map(|&n| format!("{}e{power}", i64::from(n) + offset)).collect();
        let statistics = fit_with(&cells, rows, &Options::default()).column.statistics.unwrap();
        let (unit, count) = (format!("1e{power}").parse::<f64>().unwrap(), small.len() as f64);
        let mean = small.iter().map(|&n| f64::from(n)).sum::<f64>() / count;
        let std = (small.iter().map(|&n| (f64::from(n) - mean).powi(2)).sum::<f64>() / count).sqrt();
        prop_assert!((statistics.mean / unit - offset as f64 - mean).abs() < 1e-8, "{:?}", statistics);
        prop_assert!((statistics.std / unit - std).abs() < 1e-8, "{:?}", statistics);
    }
}
