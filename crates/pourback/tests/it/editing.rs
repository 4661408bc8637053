//! Decoding into the rows of a folder.

use pourback::{DecodeOptions, Folder, PourOptions, Result, Rows, Serial};
use pourback_core::NDArray;
use pourback_io::npy;

use crate::{Poured, hard_table, named};

const TABLE: &str = "\u{feff}id,\"kg\",via,y\r\nk1,1.50,\"web\",no\r\n\r\nk2,+2.5,\"a,b\",yes\r\nk3,NA,WEB,no\r\nk4,4.00,web,\r\nk5,2.00,web,yes";

fn poured(change: impl FnOnce(&mut PourOptions)) -> Poured {
    let mut options = PourOptions {
        targets: named(&["y"]),
        scale: pourback::Scale::None,
        block_bytes: Some(30),
        ..PourOptions::default()
    };
    change(&mut options);
    Poured::with(TABLE, &options).unwrap()
}

/// The text, and which cells were decoded.
pub fn decode(poured: &Poured, options: &DecodeOptions, rows: Rows) -> Result<(String, NDArray)> {
    let (mut text, mut marks) = (Vec::new(), Vec::new());
    Folder::open(&poured.folder())?.decode(options, rows, &mut text, Some(&mut marks), &Serial)?;
    Ok((String::from_utf8(text).unwrap(), npy::Reader::new(&marks.into())?.array().load(&Serial)?))
}

#[test]
fn a_folders_own_tensors_change_nothing_under_any_option() -> Result<()> {
    let changes: [fn(&mut PourOptions); 4] = [
        |_| {},
        |o| (o.nan, o.one_hot) = (true, true),
        |o| (o.whiten, o.one_hot) = (true, true),
        |o| o.dtype = pourback::DType::BF16,
    ];
    for poured in changes.map(poured) {
        let own = |name| Some(poured.folder().join(name)).filter(|path| path.exists()).map(Into::into);
        for missing in [own("missing.npy"), None] {
            let (numbers, categories, target) =
                (own("numbers.npy"), own("categories.npy"), own("target.npy"));
            let (text, marks) = decode(
                &poured,
                &DecodeOptions { numbers, missing, categories, target, ..DecodeOptions::default() },
                Rows::All,
            )?;
            assert_eq!((&*text, marks), (TABLE, NDArray::from([[false; 4]; 5])));
        }
    }
    Ok(())
}

#[test]
fn a_changed_value_wins_and_is_marked() -> Result<()> {
    let poured = poured(|_| {});
    let options = DecodeOptions {
        numbers: Some(poured.save("n.npy", &NDArray::from([2.0, 7.126, 2.5, f64::NAN]))),
        categories: Some(poured.save("c.npy", &NDArray::from([3, 2, 2, 2]))),
        ..DecodeOptions::default()
    };
    let (text, marks) = decode(&poured, &options, Rows::Listed(vec![4, 2, 1, 4]))?;
    assert_eq!(
        text,
        "\u{feff}id,\"kg\",via,y\r\nk5,2.00,\"a,b\",yes\r\nk3,7.13,WEB,no\r\nk2,+2.5,\"web\",yes\r\nk5,NA,web,yes"
    );
    assert_eq!(
        marks.cast(pourback::DType::I32)?,
        NDArray::from([[0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0]])
    );
    Ok(())
}

#[test]
fn classes_come_from_scores_or_probabilities() -> Result<()> {
    let poured = poured(|_| {});
    let scores = NDArray::from([[0.5, 3.0], [9.0, -1.0], [f64::NAN; 2]]);
    for predictions in [scores, NDArray::from([0.8, 0.3, f64::NAN]), NDArray::from([1, 0, 2])] {
        let target = Some(poured.save("t.npy", &predictions));
        let options = DecodeOptions { target, target_names: vec!["a,b".into()], ..DecodeOptions::default() };
        let (text, _) = decode(&poured, &options, Rows::Listed(vec![0, 2, 3]))?;
        assert_eq!(
            text,
            "\u{feff}id,\"kg\",via,y,\"a,b\"\r\nk1,1.50,\"web\",no,yes\r\nk3,NA,WEB,no,no\r\nk4,4.00,web,,\r\n"
        );
    }
    Ok(())
}

#[test]
fn a_target_that_the_source_lacks_is_a_new_column() -> Result<()> {
    let options = PourOptions {
        targets: named(&["y"]),
        scales: vec![(named(&["y"]).remove(0), pourback::Scale::None)],
        ..PourOptions::default()
    };
    let served = Poured::with("x,y\n1000,1.50\n2,2.25\n", &options)?.serve("x\n1,500.5\n7\n")?;
    let options = DecodeOptions {
        target: Some(served.save("t.npy", &NDArray::from([1.0 / 3.0, 2.0]))),
        ..DecodeOptions::default()
    };
    assert_eq!(decode(&served, &options, Rows::All)?.0, "x,y\n\"1,500.5\",0.33\n7,2.00\n");
    assert_eq!(
        decode(&served, &DecodeOptions { decimals: Some(3), ..options }, Rows::Listed(vec![1, 1]))?.0,
        "x,y\n7,0.333\n7,2.000\n"
    );
    Ok(())
}

#[test]
fn no_finite_value_gives_an_invalid_cell_under_any_scale() -> Result<()> {
    use pourback::Scale::*;
    for (scale, whiten) in [(Robust, false), (Quantile, false), (Log, false), (MinMax, true)] {
        let options = PourOptions { scale, whiten, calendar: true, one_hot: true, ..PourOptions::default() };
        let poured = Poured::with(hard_table("orders-train"), &options)?;
        let width = poured.tensor("numbers.npy").shape()[1];
        let values = [f64::MAX, f64::MIN, 1e30, -700.0, 5e-324].map(|value| vec![value; width]).concat();
        let numbers = Some(poured.save("n.npy", &NDArray::from_vec(values).reshape(&[5, width])?));
        let (text, _) = decode(
            &poured,
            &DecodeOptions { numbers, ..DecodeOptions::default() },
            Rows::Listed(vec![0; 5]),
        )?;
        let again = poured.serve(&text)?;
        assert!(
            again.summary.report.columns.iter().all(|column| column.missing + column.unseen == 0),
            "{scale:?}: {text}"
        );
    }
    Ok(())
}
