//! One fit for several files.

use std::assert_matches;
use std::fs;

use pourback::{ErrorKind, Fit, Folder, Kind, PourOptions, Result, Serial, Tensor};
use pourback_core::NDArray;

use crate::{Poured, contents, hard_table, named};

impl Poured {
    pub fn serve(&self, text: impl AsRef<[u8]>) -> Result<Self> {
        Self::with(
            text,
            &PourOptions { fit: Some(self.fit()), block_bytes: Some(64), ..PourOptions::default() },
        )
    }

    fn tensors(&self) -> Vec<(String, Vec<u8>)> {
        contents(&self.folder()).into_iter().filter(|(name, _)| name.ends_with(".npy")).collect()
    }
}

fn with_target(text: impl AsRef<[u8]>, target: &str) -> Poured {
    Poured::with(text, &PourOptions { targets: named(&[target]), ..PourOptions::default() }).unwrap()
}

#[test]
fn orders_are_served_in_the_layout_of_their_fit() -> Result<()> {
    let train = with_target(hard_table("orders-train"), "total");
    let served = train.serve(hard_table("orders-serve"))?;
    assert_eq!(contents(&served.folder())["fit.json"], contents(&train.folder())["fit.json"]);
    assert!(!served.folder().join("target.npy").exists());
    assert_eq!(served.tensor("categories.npy"), NDArray::from([[1], [2], [1], [0]]));
    assert_eq!((served.summary.report.columns[0].unseen, served.summary.report.columns[0].missing), (2, 1));

    let fit = Fit::open(&served.folder())?;
    assert_eq!(fit.feature_names(Tensor::Numbers), ["placed", "items", "gift"]);
    let (items, own) = (served.values(2), fit.columns()[3].statistics.unwrap());
    assert_eq!(
        [items[0], items[2]].map(|scaled| ((scaled * own.std + own.mean) * 10.0).round()),
        [5_000.0, 25.0]
    );
    assert_eq!(format!("{:?}", served.values(4)), "[0.0, NaN, 1.0, 1.0]");
    Ok(())
}

const CLEAN: &str =
    "kg,day,via,paid\n1.250,01/02/2024,web,yes\n2.500,01/03/2024,shop,no\n3.5,01/13/2024,web,yes\n";

#[test]
fn a_file_saved_another_way_gives_the_same_tensors() -> Result<()> {
    let train = Poured::new(CLEAN);
    for text in [
        "Stock\n\n PAID ;Via;note;DAY;kg\r\nTRUE;WEB;a;02/01/2024;1,250\r\nn;shop ;b;03/01/2024;2,500\r\n1;Web;c;13/01/2024;3,5\r\n",
        "1.25,2024-01-02,web,yes\n2.5,2024-01-03,shop,no\n3.5,2024-01-13,web,yes\n",
    ] {
        assert_eq!(train.serve(text)?.tensors(), train.tensors(), "{text}");
    }
    Ok(())
}

#[test]
fn the_fit_settles_what_a_file_leaves_open_unless_a_late_row_does() -> Result<()> {
    let (train, rows) =
        (Poured::new(CLEAN), "kg,day,via,paid\n".to_owned() + &"1,01/03/2024,web,no\n".repeat(400));
    let open = train.serve(&rows)?;
    assert_eq!((open.values(1)[0], open.summary.warnings.len()), (train.values(1)[1], 0));
    let settled = train.serve(rows + "1,13/01/2024,web,no\n")?;
    assert_eq!(settled.values(1)[400], train.values(1)[2]);
    assert!(settled.values(1)[0] > 5.0);
    Ok(())
}

#[test]
fn a_cell_that_does_not_fit_is_missing_or_with_strict_an_error() -> Result<()> {
    let train = Poured::new("n,flag,note\n1,0,a\n2,1,a\n");
    let text = "n,flag,note\n1,1,\"two\nlines\"\n\nNA,2,a\nmany,0,a\n";
    let served = train.serve(text)?;
    assert_eq!(format!("{:?}", [served.values(0), served.values(1)]), "[[-1.0, NaN, NaN], [1.0, NaN, 0.0]]");
    assert!(served.summary.warnings[0].contains("1 cell counts as missing, such as \"many\""));
    let strict =
        Poured::with(text, &PourOptions { fit: Some(train.fit()), strict: true, ..PourOptions::default() });
    assert!(strict.unwrap_err().to_string().contains("line 5, column \"flag\": \"2\" is not a boolean"));
    Ok(())
}

#[test]
fn lacking_and_repeated_columns_are_named() {
    let train = Poured::new(CLEAN);
    let refusal = |text: &str| train.serve(text).unwrap_err();
    assert!(
        matches!(refusal("via,kg\nweb,1\n").kind(), ErrorKind::MissingColumns(names) if names == &["day", "paid"])
    );
    assert!(
        matches!(refusal("kg,day,via,paid,kg\n1,,web,no,2\n").kind(), ErrorKind::RepeatedColumn(name) if name == "kg")
    );
    assert_matches!(refusal("1,2\n3,4\n").kind(), ErrorKind::UnnamedColumns { found: 2, expected: 4 });
}

#[test]
fn several_files_are_fitted_as_one() -> Result<()> {
    let whole = with_target("x,y\n1,a\n2,b\n6,c\n7,a\n", "y");
    let inputs = ["a.csv", "b.csv"].map(|name| whole.scratch.path().join(name));
    fs::write(&inputs[0], "x,y\n1,a\n2,b\n")?;
    fs::write(&inputs[1], "Y;more;X\nc;0;6\na;0;7\n")?;
    let options = PourOptions { targets: named(&["y"]), ..PourOptions::default() };
    let (fit, summary) = Fit::learn(&inputs, &options, whole.scratch.path(), &Serial)?;
    assert_eq!((fit.to_json()?, summary.report.rows), (Fit::open(&whole.folder())?.to_json()?, 4));
    Ok(())
}

#[test]
fn the_page_shows_drift_and_keeps_text_as_text() -> Result<()> {
    let table = |shift: usize| {
        let row = |row: usize| format!("{},<script>{},secret{row}\n", shift + row % 50, row % 2);
        "\"<img src=x>\",kind,id\n".to_owned() + &(0..200).map(row).collect::<String>()
    };
    let served = Poured::new(table(0)).serve(table(25))?;
    let drifts = Vec::from_iter(served.summary.report.columns.iter().map(|column| column.drift));
    assert!(
        drifts[0].is_some_and(|drift| (0.45..0.55).contains(&drift)) && drifts[1..] == [Some(0.0), None],
        "{drifts:?}"
    );
    let page = Folder::open(&served.folder())?.page(&Serial)?;
    assert!(
        page.contains("&lt;img src=x&gt;")
            && page.contains("&lt;script&gt;1")
            && page.contains("carried values")
    );
    assert!(!["<img", "<script", "secret"].iter().any(|text| page.contains(text)));
    Ok(())
}

#[test]
fn the_other_columns_outweigh_a_fit_that_has_no_opinion() -> Result<()> {
    let train = Poured::new("n,p,day\n1200,1.5,01/02/2024\n35000,2.5,01/13/2024\n");
    let served = train.serve("n;p;day\n1.200;1,5;02.01.2024\n")?;
    assert_eq!(
        [0, 1, 2].map(|column| served.values(column)[0]),
        [0, 1, 2].map(|column| train.values(column)[0])
    );
    Ok(())
}

#[test]
fn codes_that_became_floats_keep_their_ids() -> Result<()> {
    let options =
        PourOptions { kinds: vec![(named(&["code"]).remove(0), Kind::Category)], ..PourOptions::default() };
    let train = Poured::with("code\n7\n12\n", &options)?;
    assert_eq!(train.serve("code\n7.0\n12.0\n")?.tensors(), train.tensors());
    Ok(())
}

#[test]
fn files_with_different_marks_are_not_fitted_together() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let paths = ["a.csv", "b.csv"].map(|name| scratch.path().join(name));
    fs::write(&paths[0], "n,m\n1.5,1\n2.5,2\n")?;
    fs::write(&paths[1], "n;m\n3,5;1\n4,5;2\n")?;
    let error = Fit::learn(&paths, &PourOptions::default(), scratch.path(), &Serial).unwrap_err();
    assert_matches!(error.kind(), ErrorKind::UnlikeFiles { column, .. } if column == "n", "{error}");
    Ok(())
}

#[test]
fn a_prediction_takes_the_decimal_mark_of_its_rows() -> Result<()> {
    let train = with_target("x,y\n1.5,10.25\n2.5,20.75\n", "y");
    let served = train.serve("x;z\n1,5;a\n2,5;b\n")?;
    let options = pourback::DecodeOptions {
        target: Some(train.folder().join("target.npy").into()),
        ..Default::default()
    };
    assert_eq!(
        crate::editing::decode(&served, &options, pourback::Rows::All)?.0,
        "x;z;y\n1,5;a;10,25\n2,5;b;20,75\n"
    );
    Ok(())
}

#[test]
fn a_feature_that_is_there_only_for_one_class_is_named() {
    let row =
        |row: u32| if row.is_multiple_of(4) { format!("{},yes\n", row * 7 % 13) } else { ",no\n".into() };
    let train = with_target("left,gone\n".to_owned() + &(0..60).map(row).collect::<String>(), "gone");
    assert!(train.summary.warnings.iter().any(|warning| warning.contains("\"left\" alone explains 100%")));
}
