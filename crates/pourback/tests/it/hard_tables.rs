//! The small tables in `tests/tables`, each of which isolates a way in which preparing a table goes wrong.

use pourback::Kind::*;
use pourback::{ColumnRef, DType, DateOrder, Fit, Kind, PourOptions, Scale, Tensor};

use crate::{Poured, fixture, hard_table};

const NAN: f64 = f64::NAN;
const DAY: f64 = 86_400.0;

fn unscaled() -> PourOptions {
    PourOptions { dtype: DType::F64, scale: Scale::None, ..PourOptions::default() }
}

/// Pours so that the tensors hold the cells' own values, and checks the kinds.
fn pour(name: &str, kinds: &[Kind]) -> Poured {
    let poured = Poured::with(hard_table(name), &unscaled()).unwrap();
    assert_eq!(poured.kinds(), kinds);
    poured
}

#[track_caller]
fn assert_values(found: &[f64], expected: &[f64]) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

/// The rows, from 1, whose value is `wanted`.
fn rows_with(values: &[f64], wanted: f64) -> Vec<usize> {
    (1..).zip(values).filter(|(_, value)| value.total_cmp(&wanted).is_eq()).map(|(row, _)| row).collect()
}

fn distinct(poured: &Poured) -> Vec<Option<usize>> {
    poured.summary.report.columns.iter().map(|column| column.distinct).collect()
}

#[test]
fn every_table_comes_back_with_every_dtype_and_scale() {
    let mut accepted = 0;
    for (name, text) in
        crate::contents(&fixture("tables")).into_iter().filter(|(name, _)| !name.starts_with("error-"))
    {
        for dtype in [DType::F32, DType::F64, DType::F16, DType::BF16] {
            for scale in [Scale::Standard, Scale::MinMax, Scale::None] {
                let poured =
                    Poured::with(&text, &PourOptions { dtype, scale, ..PourOptions::default() }).unwrap();
                if poured.folder().join("numbers.npy").exists() {
                    let numbers =
                        poured.tensor("numbers.npy").reinterpret(dtype).unwrap().cast(DType::F64).unwrap();
                    assert!(numbers.values::<f64>().unwrap().iter().all(|value| value.is_finite()), "{name}");
                }
            }
        }
        accepted += 1;
    }
    assert_eq!(accepted, 16);
}

#[test]
fn leading_zeros() {
    let poured = pour("leading-zeros", &[Identifier, Category, Number]);
    assert_eq!(distinct(&poured)[1], Some(3));
    assert_values(&poured.values(2)[..3], &[0.5, 0.25, 0.0]);
}

#[test]
fn na_is_a_value() {
    let poured = pour("na-is-a-value", &[Category, Number, Category]);
    assert_eq!(rows_with(&poured.values(0), 0.0), [6]);
    // `NA` and `ZA` tie, and go by code point.
    assert_eq!(rows_with(&poured.values(0), 2.0), [1, 4, 8, 11]);
    assert_eq!((rows_with(&poured.values(1), NAN), rows_with(&poured.values(1), 0.0)), (vec![2, 7], vec![4]));
    assert_eq!(rows_with(&poured.values(2), 2.0).len(), 5);
}

#[test]
fn big_integers() {
    let poured = pour("big-integers", &[Identifier, Identifier, Number]);
    assert_eq!(poured.summary.report.columns[1].missing, 3);
    assert_values(&poured.values(2)[..2], &[16_777_216.0, 16_777_217.0]);
}

#[test]
fn number_spellings() {
    let poured = pour("number-spellings", &[Number; 3]);
    assert_eq!(poured.values(1), [1.0, 1.0, 1.0, 1.0, 1.0, 1e3, 0.5, 5.0, -0.0, -0.0, 0.0025, 1e3]);
    assert_values(&poured.values(2)[..4], &[12.0, 7.0, 3.0, 40.0]);
}

#[test]
fn float_extremes() {
    let poured = pour("float-extremes", &[Number; 5]);
    assert_values(&poured.values(0)[1..3], &[0.1 + 0.2, 0.3]);
    assert_values(&poured.values(1)[..5], &[5e-324, f64::MIN_POSITIVE, 1e-46, f64::MAX, f64::MIN]);
    assert_eq!(rows_with(&poured.values(2), NAN), [2, 3, 4, 6, 7, 8]);

    let standard = Poured::new(hard_table("float-extremes"));
    for column in [1, 3, 4] {
        let values = standard.values(column);
        let (mean, squares) =
            (values.iter().sum::<f64>() / 12.0, values.iter().map(|value| value * value).sum::<f64>() / 12.0);
        assert!(mean.abs() < 1e-4 && (squares - 1.0).abs() < 1e-4, "{values:?}");
    }
    let narrow =
        Poured::with(hard_table("float-extremes"), &PourOptions { dtype: DType::F32, ..unscaled() }).unwrap();
    assert!(
        narrow
            .summary
            .warnings
            .iter()
            .any(|warning| warning.starts_with("column \"wide\": 4 values are beyond the tensor's type"))
    );
}

#[test]
fn day_month_order() {
    let poured = pour("day-month-order", &[Datetime; 4]);
    let (third_of_april, fourth_of_march) = (18_720.0 * DAY, 18_690.0 * DAY);
    assert_values(
        &[0, 1, 2].map(|column| poured.values(column)[0]),
        &[third_of_april, fourth_of_march, fourth_of_march],
    );
    let far = poured.values(3);
    assert_values(&[far[0], far[6], far[9], far[11]], &[-719_162.0 * DAY, 0.0, NAN, 2_932_896.0 * DAY]);
    assert!(
        matches!(&poured.summary.warnings[..], [only] if only.contains("undecidable") && only.contains("--date-order"))
    );

    let text = "when\n03/04/2021\n05/06/2021\n";
    let chosen =
        Poured::with(text, &PourOptions { date_order: Some(DateOrder::DayFirst), ..unscaled() }).unwrap();
    assert_eq!((chosen.values(0)[0], chosen.summary.warnings.len()), (third_of_april, 0));
}

#[test]
fn time_zones() {
    let seen_at = pour("time-zones", &[Datetime; 2]).values(0);
    assert_eq!(rows_with(&seen_at, 1_698_539_400.0), [1, 3, 4, 5, 6]);
    assert_values(&[seen_at[1], seen_at[9]], &[1_698_543_000.0, NAN]);
    let fine = Poured::with(hard_table("time-zones"), &PourOptions { scale: Scale::Standard, ..unscaled() })
        .unwrap()
        .values(1);
    assert!(fine[0] < fine[1] && fine[2] == fine[3]);
}

#[test]
fn booleans() {
    let poured = pour("booleans", &[Boolean, Boolean, Boolean, Category, Category]);
    assert_eq!(rows_with(&poured.values(0), 1.0), [1, 3, 5, 7, 9, 11]);
    assert_eq!([1.0, 0.0, NAN].map(|value| rows_with(&poured.values(1), value).len()), [5, 5, 2]);
    assert_values(&Poured::new(hard_table("booleans")).values(2)[..3], &[0.0, 1.0, 1.0]);
    assert_eq!(distinct(&poured)[3..], [Some(3), Some(3)]);
}

#[test]
fn missing_and_constant() {
    let poured = pour("missing-and-constant", &[Text, Number, Number, Number]);
    assert!(poured.summary.warnings[0].contains("never_filled"));
    assert_eq!(rows_with(&poured.values(1), NAN), [2, 3, 5, 6, 8, 10]);
    assert_eq!(rows_with(&poured.values(3), 0.0), [4]);
    assert_values(&Poured::new(hard_table("missing-and-constant")).values(2), &[0.0; 12]);
}

#[test]
fn quoting() {
    let poured = pour("quoting", &[Identifier, Text, Number]);
    let report = &poured.summary.report;
    assert_eq!(
        (report.rows, &*report.columns[0].name, &*report.columns[1].name),
        (10, "note_id", "note, free")
    );
    assert_eq!(poured.values(2)[1], 2.25);
}

#[test]
fn semicolon_decimal_comma() {
    let poured = pour("semicolon-decimal-comma", &[Category, Number, Datetime]);
    assert_values(
        &poured.values(1),
        &[1234.5, 0.99, 12.0, -7.25, 1e6, 845.1, NAN, 3.05, 19999.99, 250.0, 0.01, 64.4],
    );
    assert_eq!(poured.values(2)[1], 19_754.0 * DAY);
}

#[test]
fn late_surprise() {
    for block_bytes in [None, Some(64)] {
        let poured =
            Poured::with(hard_table("late-surprise"), &PourOptions { block_bytes, ..unscaled() }).unwrap();
        assert_eq!((poured.kinds(), distinct(&poured)[1]), (vec![Number, Category, Number], Some(4)));
        assert_values(
            &[poured.values(0)[149], poured.values(2)[144], poured.values(2)[145]],
            &[2.5, NAN, 4.75],
        );
    }
}

#[test]
fn lookalike_categories() {
    let poured = pour("lookalike-categories", &[Category; 3]);
    assert_eq!(distinct(&poured), [Some(2), Some(4), Some(4)]);
    // `<unk>`, `[UNK]`, `__missing__` and `other` tie.
    assert_values(&poured.values(1)[..4], &[2.0, 5.0, 3.0, 4.0]);
    let exact = PourOptions { exact: vec![ColumnRef("drink".into())], ..unscaled() };
    assert_eq!(distinct(&Poured::with(hard_table("lookalike-categories"), &exact).unwrap())[0], Some(6));
}

#[test]
fn odd_headers() {
    let poured = pour("odd-headers", &[Number, Number, Category, Number, Number]);
    let fit = Fit::open(&poured.folder()).unwrap();
    assert_eq!(fit.feature_names(Tensor::Numbers), ["column_1", "size", "size_S", "größe/cm"]);
    assert_eq!(fit.feature_names(Tensor::Categories), ["size_2"]);
    let choose = |column: &str| {
        Poured::with(
            hard_table("odd-headers"),
            &PourOptions { kinds: vec![(ColumnRef(column.into()), Text)], ..unscaled() },
        )
    };
    assert!(choose("size").unwrap_err().to_string().contains("ambiguous"));
    assert_eq!(choose("#3").unwrap().kinds()[2], Text);
}

#[test]
fn orders() {
    pour("orders-train", &[Identifier, Category, Datetime, Number, Boolean, Text, Number]);
    let minmax =
        Poured::with(hard_table("orders-train"), &PourOptions { scale: Scale::MinMax, ..unscaled() })
            .unwrap();
    assert_values(&[0, 1, 6].map(|row| minmax.values(3)[row]), &[0.0, 2.0 / 11.0, 1.0]);
}

#[test]
fn any_kind_may_be_forced_on_any_column() {
    for kind in Kind::ALL {
        let kinds = (1..=7).map(|position| (ColumnRef(format!("#{position}")), kind)).collect();
        assert_eq!(
            Poured::with(hard_table("orders-train"), &PourOptions { kinds, ..PourOptions::default() })
                .unwrap()
                .kinds(),
            [kind; 7]
        );
    }
}
