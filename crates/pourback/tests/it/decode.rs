use std::assert_matches;

use pourback::{DType, DecodeOptions, Decoded, ErrorKind, Fit, PourOptions, Result, Serial};
use pourback_core::NDArray;

use crate::{Poured, hard_table};

fn decode(poured: &Poured, options: &DecodeOptions) -> Result<(String, Decoded)> {
    let mut text = Vec::new();
    let decoded = Fit::open(&poured.folder().join("fit.json"))?.decode(options, &mut text, &Serial)?;
    Ok((String::from_utf8(text).unwrap(), decoded))
}

fn numbers(poured: &Poured, values: &[f64], width: usize) -> DecodeOptions {
    let matrix = NDArray::from_vec(values.to_vec()).reshape(&[values.len() / width, width]).unwrap();
    DecodeOptions { numbers: Some(poured.save("numbers.npy", &matrix)), ..DecodeOptions::default() }
}

#[test]
fn a_folders_own_tensors_give_its_ordinary_cells() {
    let text = "town;amount;booked;paid\r\n\"a;b\";1.234,50;31.01.2024;yes\r\nGraz;NA;01.02.2024;no\r\n;-7,25;;yes\r\nGraz;12,00;03.03.2024;\r\n";
    let poured = Poured::new(text);
    std::fs::remove_file(poured.folder().join("residual.bin")).unwrap();
    let [numbers, missing, categories] =
        ["numbers.npy", "missing.npy", "categories.npy"].map(|name| Some(poured.folder().join(name).into()));
    let (decoded, counts) =
        decode(&poured, &DecodeOptions { numbers, missing, categories, ..DecodeOptions::default() }).unwrap();
    assert_eq!((&*decoded, counts.marked_missing, counts.out_of_range), (text, 4, 0));
}

#[test]
fn model_output_is_written_in_each_columns_own_spelling() {
    let poured = Poured::new(hard_table("orders-train"));
    let options = numbers(&poured, &[0.0, 0.1, 0.7, 0.0, 9.0, -9.0, -3.0, f64::INFINITY], 4);
    let (text, counts) = decode(&poured, &options).unwrap();
    assert_eq!(text, "placed,items,gift,total\n2024-04-23,5,true,66.70\n2026-04-17,-25,false,\n");
    assert_eq!((counts.not_finite, counts.out_of_range), (1, 3));
    let (text, _) = decode(&poured, &DecodeOptions { clip: true, ..options }).unwrap();
    assert!(text.ends_with("\n2024-09-09,1,false,\n"), "{text}");
}

#[test]
fn no_finite_value_gives_a_cell_that_does_not_parse() {
    for name in [
        "orders-train",
        "float-extremes",
        "time-zones",
        "number-spellings",
        "day-month-order",
        "semicolon-decimal-comma",
    ] {
        let poured = Poured::new(hard_table(name));
        let width = poured.tensor("numbers.npy").shape()[1];
        let values =
            [f64::MAX, f64::MIN, 1e30, -1e19, 5e-324, 0.3, 1.0].map(|value| vec![value; width]).concat();
        let (text, _) = decode(&poured, &numbers(&poured, &values, width)).unwrap();
        let kinds = poured
            .summary
            .report
            .columns
            .iter()
            .filter(|column| column.tensor == Some(pourback::Tensor::Numbers));
        let kinds = kinds.map(|column| (pourback::ColumnRef(column.name.clone()), column.kind)).collect();
        let again = Poured::with(&text, &PourOptions { kinds, ..PourOptions::default() }).unwrap();
        assert!(again.summary.report.columns.iter().all(|column| column.missing == 0), "{text}");
    }
}

#[test]
fn scientific_notation_keeps_its_number_of_digits() {
    let poured = Poured::with(
        "x\n1.25e-05\n-3.10e+02\n7.00e+00\n",
        &PourOptions { scale: pourback::Scale::None, ..PourOptions::default() },
    )
    .unwrap();
    let (text, _) = decode(&poured, &numbers(&poured, &[123_456.0, -9.999e-20, 0.0], 1)).unwrap();
    assert_eq!(text, "x\n1.23e+05\n-1.00e-19\n0.00e+00\n");
}

#[test]
fn decimals_are_those_of_the_finest_cell_but_not_of_float_noise() {
    let unscaled = PourOptions { scale: pourback::Scale::None, ..PourOptions::default() };
    for (cells, expected) in [
        ("0\n0\n0\n0.7402761526096951", "0.123456789"),
        ("1\n0.5\n4.01e-06", "0.12345679"),
        ("2\n7\n13.100000000000001", "0.1"),
    ] {
        let poured = Poured::with(format!("x\n{cells}\n"), &unscaled).unwrap();
        assert_eq!(
            decode(&poured, &numbers(&poured, &[0.123_456_789], 1)).unwrap().0,
            format!("x\n{expected}\n")
        );
    }
}

#[test]
fn ids_may_be_floats_and_may_name_nothing() {
    let poured = Poured::new(hard_table("orders-train"));
    let ids = NDArray::from_vec(vec![2.4f32, 3.6, 0.0, 1.0, 99.0, -5.0, f32::NAN]);
    let (text, counts) = decode(
        &poured,
        &DecodeOptions { categories: Some(poured.save("ids.npy", &ids)), ..DecodeOptions::default() },
    )
    .unwrap();
    assert_eq!(text, format!("channel\nweb\nshop\n{}", "\"\"\n".repeat(5)));
    assert_eq!((counts.marked_missing, counts.unknown_ids), (1, 4));
}

#[test]
fn bf16_is_read_from_its_bits() {
    let poured =
        Poured::with("n\n3\n5\n8\n", &PourOptions { dtype: DType::BF16, ..PourOptions::default() }).unwrap();
    let options = DecodeOptions {
        numbers: Some(poured.folder().join("numbers.npy").into()),
        ..DecodeOptions::default()
    };
    assert_eq!(
        (poured.tensor("numbers.npy").dtype(), &*decode(&poured, &options).unwrap().0),
        (DType::U16, "n\n3\n5\n8\n")
    );
}

#[test]
fn tensors_of_the_wrong_shape_are_refused() {
    let poured = Poured::new(hard_table("orders-train"));
    let other_rows = DecodeOptions {
        categories: Some(poured.folder().join("categories.npy").into()),
        ..numbers(&poured, &[0.0; 4], 4)
    };
    assert_matches!(decode(&poured, &other_rows).unwrap_err().kind(), ErrorKind::WrongTensor { .. });
    assert_matches!(
        decode(&poured, &numbers(&poured, &[0.0; 3], 3)).unwrap_err().kind(),
        ErrorKind::WrongTensor { .. }
    );
}
