//! What the options of a pour do to its tensors.

use pourback::{
    ColumnRef, Encoding, Fit, Folder, MissingWords, PourOptions, PumpOptions, Result, Serial, Split, SplitBy,
    TableFormat, Tensor,
};
use pourback_core::NDArray;

use crate::{Poured, contents, named};

/// A day for each ten rows, a late value of `via`, and a target that is missing in every seventh row.
fn visits(rows: usize) -> String {
    let row = |row: usize| {
        let (via, y) = (
            if row < rows * 9 / 10 { ["web", "shop"][row % 2] } else { "app" },
            (!row.is_multiple_of(7)).then(|| (row * row % 31).to_string()),
        );
        format!("{},u{},{row},{via},{}\n", 1_000 + row / 10, row % 50, y.unwrap_or_default())
    };
    "day,user,x,via,y\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

fn split(rows: usize, by: SplitBy, seed: u64, block_bytes: usize) -> (Poured, [Vec<i64>; 3]) {
    let split = Some(Split { shares: [0.6, 0.2, 0.2], by, seed });
    let options = PourOptions {
        targets: named(&["y"]),
        split,
        block_bytes: Some(block_bytes),
        ..PourOptions::default()
    };
    let poured = Poured::with(visits(rows), &options).unwrap();
    let parts = ["train", "valid", "test"]
        .map(|part| poured.tensor(&format!("{part}_rows.npy")).into_vec::<i64>().unwrap());
    let mut all = parts.concat();
    all.sort_unstable();
    assert!(
        parts.iter().all(|rows| rows.is_sorted())
            && all.into_iter().eq((0..rows as i64).filter(|row| row % 7 > 0))
    );
    (poured, parts)
}

#[test]
fn a_random_split_depends_only_on_the_seed_and_the_row() {
    let [train, valid, _] = split(5_000, SplitBy::Row, 1, 999).1;
    assert!((2_450..2_700).contains(&train.len()) && (780..940).contains(&valid.len()));
    assert!(train.starts_with(&split(2_000, SplitBy::Row, 1, 50_000).1[0]));
    assert_ne!(train, split(5_000, SplitBy::Row, 2, 999).1[0]);
}

#[test]
fn no_group_is_divided() {
    let users = split(1_000, SplitBy::Group(ColumnRef("user".into())), 1, 999)
        .1
        .map(|rows| Vec::from_iter(rows.iter().map(|row| row % 50)));
    assert!((0..50).all(|user| users.iter().filter(|part| part.contains(&user)).count() == 1));
}

#[test]
fn the_fit_knows_only_the_earliest_rows() -> Result<()> {
    let (poured, [train, valid, test]) = split(1_000, SplitBy::Time(ColumnRef("day".into())), 0, 999);
    assert_eq!([train[train.len() - 1], valid[0], valid[valid.len() - 1], test[0]], [599, 600, 799, 800]);
    let x = Fit::open(&poured.folder())?.columns()[2].statistics.unwrap();
    assert_eq!((x.count, x.max), (train.len() as u64, 599.0));
    assert!((x.mean - train.iter().sum::<i64>() as f64 / train.len() as f64).abs() < 1e-9);
    assert_eq!((poured.summary.report.columns[3].unseen, poured.values(3)[999]), (100, 1.0));
    assert!(!String::from_utf8_lossy(&contents(&poured.folder())["fit.json"]).contains("app"));
    Ok(())
}

#[test]
fn leaks_are_named_and_honest_features_are_not() -> Result<()> {
    let row = |row: i64| {
        let (y, noise) = (row * 37 % 101, row * row % 89);
        let (label, later) = if row % 10 == 0 {
            Default::default()
        } else {
            (["low", "high"][usize::from(y > 70)], noise.to_string())
        };
        format!("{noise},{y},{},{later},{label}\n", ["p", "q", "r"][y as usize / 36])
    };
    let text = "noise,score,grade,later,y\n".to_owned() + &(0..600).map(row).collect::<String>();
    let warnings = Poured::with(text, &PourOptions { targets: named(&["y"]), ..PourOptions::default() })?
        .summary
        .warnings;
    assert_eq!(
        Vec::from_iter(warnings.iter().filter_map(|warning| Some(warning.split_once("--carry ")?.1))),
        ["score", "grade", "later"]
    );
    Ok(())
}

#[test]
fn one_hots_tell_unseen_from_missing_and_have_names_of_their_own() -> Result<()> {
    let options = PourOptions { one_hot: true, nan: true, min_frequency: 2, ..PourOptions::default() };
    let poured = Poured::with("size,size_S\nS,1\nL,2\nS,2\nXL,1\n,1\nL,2\n", &options)?;
    assert_eq!(Fit::open(&poured.folder())?.feature_names(Tensor::Numbers), ["size_L", "size_S_2", "size_S"]);
    let nan = f32::NAN;
    assert_eq!(
        poured.tensor("numbers.npy").slice_axis(0, 2..5)?,
        NDArray::from([[0.0, 1.0, 1.0], [0.0, 0.0, -1.0], [nan, nan, -1.0]])
    );
    assert_eq!((poured.summary.report.columns[0].missing, poured.summary.report.columns[0].unseen), (1, 1));
    Ok(())
}

#[test]
fn further_missing_words_hold_in_every_kind_and_when_serving() -> Result<()> {
    let na_values = MissingWords(["-999", "1900-01-01", "unknown"].map(String::from).into());
    let text =
        "n,day,via\n1.5,2024-01-01,web\n-999.0,1900-01-01,unknown\n2.5,2024-01-03,web\n-999,unknown,-999\n";
    let poured = Poured::with(text, &PourOptions { na_values, ..PourOptions::default() })?;
    for poured in [&poured, &poured.serve(text)?] {
        let values = [0, 1, 2].map(|column| poured.values(column));
        assert_eq!(
            format!("{values:?}"),
            "[[-1.0, NaN, 1.0, NaN], [-1.0, NaN, 1.0, NaN], [2.0, 0.0, 2.0, 0.0]]"
        );
        assert_eq!(poured.summary.warnings, [""; 0]);
    }
    Ok(())
}

#[test]
fn targets_keep_their_order_and_carried_values_stay_out_of_the_fit() -> Result<()> {
    let options =
        PourOptions { targets: named(&["b", "a"]), features: named(&["#3"]), ..PourOptions::default() };
    let poured = Poured::with("a,b,c,wage,who\n1,9,5,51234,ann\n3,7,6,51234,ann\n", &options)?;
    assert_eq!(
        (poured.tensor("target.npy"), poured.tensor("numbers.npy").shape()),
        (NDArray::from([[1f32, -1.0], [-1.0, 1.0]]), &[2, 1][..])
    );
    let fit = String::from_utf8(contents(&poured.folder())["fit.json"].clone()).unwrap();
    assert!(!fit.contains("51234") && !fit.contains("ann"));
    Ok(())
}

#[test]
fn encoded_and_compressed_text_comes_back() -> Result<()> {
    let text = "town;°C\nKöln;1\nGraz;2\nKöln;4\n";
    let plain = Poured::new(text);
    let utf16 =
        |order: fn(u16) -> [u8; 2]| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(order));
    for (name, bytes) in [
        ("latin-1", text.chars().map(|c| c as u8).collect()),
        ("utf-16", utf16(u16::to_le_bytes)),
        ("UTF-16", utf16(u16::to_be_bytes)),
    ] {
        let poured = Poured::with(
            bytes,
            &PourOptions { encoding: Encoding::named(name).unwrap(), ..PourOptions::default() },
        )?;
        assert_eq!(contents(&poured.folder())["fit.json"], contents(&plain.folder())["fit.json"]);
    }
    assert_eq!(Encoding::named("shift_jis"), None);

    for format in [TableFormat::CsvGzip, TableFormat::CsvZstd] {
        let (packed, again) =
            (plain.scratch.path().join("packed"), plain.scratch.path().join(format!("{format:?}")));
        let options = PumpOptions { format: Some(format), ..PumpOptions::default() };
        Folder::open(&plain.folder())?.pump_with(&options, std::fs::File::create(&packed)?, &Serial)?;
        assert!(str::from_utf8(&std::fs::read(&packed)?).is_err());
        pourback::pour(&packed, &again, &PourOptions::default(), &Serial)?;
        assert_eq!(contents(&again), contents(&plain.folder()));
    }
    Ok(())
}
