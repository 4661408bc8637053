//! The quick ways through a fit give what the plain ones do.

use pourback_ops::fit::{Conventions, Kind, Options, Parsed, Reading, Survey};
use pourback_ops::spelling::{DecimalMark, MissingWords};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{seeded, strs};

fn census(cells: &[String], reading: Reading, na: &[&str]) -> Value {
    let na = MissingWords(na.iter().map(|&word| word.into()).collect());
    let mut census = json!(Survey::read(&strs(cells), reading, &na).unwrap().1.census());
    census["na"].take();
    census
}

/// With a word of its own for missing values, every cell is looked at in full.
fn plain_census(cells: &[String]) -> Value {
    census(cells, Reading::Text, &["never written"])
}

/// Mostly in one style, with a few cells that come close to it.
fn styled_numbers() -> impl Strategy<Value = Vec<String>> {
    let usual = prop_oneof![
        Just("-?[1-9][0-9]{0,2}(,[0-9]{3}){0,5}"),
        Just("-?\\$[1-9][0-9]{0,2}(,[0-9]{3}){0,2}\\.[0-9]{2,3}"),
        Just("\\$-?[1-9][0-9]{0,2}(,[0-9]{3})?"),
        Just("[-+][1-9][0-9]{0,2}('[0-9]{3}){0,2}(\\.[0-9])? €"),
        Just("[-+][0-9]\\.[0-9]{3}"),
    ];
    let near = "[-+$]{0,2}[0-9]{0,4}([,'][0-9]{2,4}){0,2}(\\.[0-9,]{0,4})?( €)?";
    usual.prop_flat_map(move |usual| vec(prop_oneof![9 => usual, 1 => near], 1..150))
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_quick_look_at_a_cell_finds_its_class(
        cells in vec("[0-9]{0,17}|[ 0-9:{é€Я-]{1,5}|(?i)(na|n/a|nan|nat|null|inf|infinity|nag|mar|march|marsh) {0,3}(2021)?", 1..20),
    ) {
        prop_assert_eq!(census(&cells, Reading::Text, &[]), plain_census(&cells));
    }

    #[test]
    fn numbers_in_one_style_say_together_what_each_says_alone(cells in styled_numbers()) {
        prop_assert_eq!(census(&cells, Reading::Number(DecimalMark::Point), &[]), plain_census(&cells));
    }

    #[test]
    fn distinct_cells_pour_as_all_the_rows_would(
        cells in prop_oneof![Just("yes|no|"), Just("elm|oak|Elm |NA|"), Just("a label of the same length [ab]{2} that goes on")].prop_flat_map(|cell| vec(cell, 30..90)),
        one_hot: bool,
    ) {
        let options = Options { one_hot, kind: Some(Kind::Category), ..Options::default() };
        let (keyed, survey) = Survey::read(&strs(&cells), Reading::Text, &options.na).unwrap();
        prop_assert_eq!(Parsed::of_keyed(keyed.keyed.clone().unwrap()).unwrap().cells().unwrap(), strs(&cells));
        let column = survey.finish("x", &options, &Conventions::default(), None).unwrap().column;
        let [quick, plain] = [keyed, Parsed::text(strs(&cells))].map(|block| column.pour(&block, &options.na).unwrap());
        prop_assert_eq!((quick.taps, quick.residual), (plain.taps, plain.residual));
    }
}
