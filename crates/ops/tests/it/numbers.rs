use pourback_core::{DType, NDArray};
use pourback_ops::spelling::{DecimalMark, NumberSpelling};
use pourback_ops::tanks::{DecimalToFloat, ParseNumber};
use pourback_ops::{Graph, GraphBuilder, Type};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{residual_len, round_trip, seeded, strs, texts};

fn to_floats(mark: DecimalMark, decimals: u8) -> Graph {
    let builder = GraphBuilder::default();
    let cells = builder.funnel("cells", Type::vector(DType::Str));
    let parse = ParseNumber {
        usual: NumberSpelling::plain(mark, decimals),
        missing: "NA".into(),
        ..ParseNumber::default()
    };
    let decimal: [_; 2] = builder.add_many(parse, [cells]);
    let floats = builder.add(DecimalToFloat::with_decimals(decimals.into()), decimal);
    floats.tap("floats");
    builder.build().unwrap()
}

/// The cells' values, after checking that they come back as written.
fn values(cells: &[impl AsRef<str>], mark: DecimalMark) -> Vec<f64> {
    round_trip(&to_floats(mark, 0), &[strs(cells)]).taps[0].array().unwrap().values().unwrap().into()
}

/// What the standard library makes of a cell, with NaN for what is not finite and no negative zero.
fn expected(cell: &str) -> f64 {
    // It knows of no minus after the decimals.
    let ends_negative = cell.strip_suffix('-').filter(|rest| rest.contains('.') && !rest.ends_with('.'));
    ends_negative
        .map_or(cell.trim().into(), |rest| format!("-{rest}"))
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_finite())
        .unwrap_or(f64::NAN)
        + 0.0
}

fn column() -> impl Strategy<Value = Vec<String>> {
    let alike = prop_oneof![
        Just("-?[0-9]{1,4}"),
        Just("-?[0-9]{1,5}\\.[0-9]{1,4}"),
        Just("-?[1-9][0-9]{0,9}\\.[0-9]{2}"),
        Just("-?[0-9]{1,3}\\.[0-9]{12,21}"),
        Just("-?0\\.0{0,12}[0-9]{1,12}"),
        Just("-?(92233720368547758[01][0-9]|9\\.2[0-9]{17}|[0-9]{14,25})"),
        Just("-?[0-9]\\.[0-9]{6}e[+-][0-4][0-9]"),
        Just("-?[1-9](\\.[0-9]{1,18})?E-?[0-9]{1,3}"),
        Just(" -?[0-9]{1,3}\\.[0-9] ?"),
    ];
    let odd = "[-+ ]?[0-9.]{0,9}([eE][-+]?[0-9]{0,4})?|NA|inf|é|-0|-0\\.0|[-/:.0-9]{1,24}";
    (alike, 0..4u32).prop_flat_map(move |(alike, oddness)| {
        vec(prop_oneof![12 => alike, oddness + 1 => if oddness == 0 { alike } else { odd }], 0..150)
    })
}

proptest! {
    #![proptest_config(seeded(1_500))]

    #[test]
    fn values_are_those_of_the_standard_library(cells in column()) {
        for (cell, value) in cells.iter().zip(values(&cells, DecimalMark::Point)) {
            prop_assert_eq!(format!("{:e}", value + 0.0), format!("{:e}", expected(cell)), "{:?}", cell);
        }
    }

    #[test]
    fn any_decoration_comes_back(
        cells in prop_oneof![Just("-?\\$[0-9]{1,3}\\.[0-9]{2}"), Just("\\$-?[0-9]{1,12},[0-9]"), Just("-?[0-9]{1,2}(,[0-9])? ?[%€]"), Just("[-+−$€ ]{0,3}[0-9]{1,3}([,.' ][0-9]{3}){0,3}([.,][0-9]{0,3})?[ %]?")].prop_flat_map(|cell| vec(cell, 0..90)),
        mark in prop_oneof![Just(DecimalMark::Point), Just(DecimalMark::Comma)],
    ) {
        values(&cells, mark);
    }

    #[test]
    fn a_cell_has_the_same_value_among_others_as_alone(
        cells in prop_oneof![
            Just(" {0,3}-?[0-9]{1,3}\\.[0-9]| *"),
            Just("( -|  )[1-9]\\.[0-9]{2}e[+-]0[0-9]"),
            Just("[0-9]{1,2}(\\.[0-9]{1,2}){0,1}-?"),
            Just(" {0,2}(\\(\\$[0-9]\\.[0-9]\\)|\\$[0-9]{1,2}\\.[0-9] ?|\\(-[0-9]\\))"),
            Just("\\(?[0-9]\\.[0-9]e-0[0-9]\\)?|[0-9]\\.[0-9]{1,3}"),
        ].prop_flat_map(|cell| vec(cell, 0..24)),
    ) {
        for (cell, value) in cells.iter().zip(values(&cells, DecimalMark::Point)) {
            prop_assert_eq!(value.to_string(), values(&[cell], DecimalMark::Point)[0].to_string(), "{:?}", cell);
        }
    }

    #[test]
    fn any_finite_float_decodes_to_a_number_near_it(bits in vec(prop_oneof![any::<u64>(), (-1e17..1e17f64).prop_map(f64::to_bits), (-9.0..9.0f64).prop_map(f64::to_bits)], 1..80), decimals in 0..25u8) {
        let floats: Vec<f64> = bits.into_iter().map(f64::from_bits).filter(|float| float.is_finite()).collect();
        let cells = to_floats(DecimalMark::Point, decimals).decode(NDArray::from_vec(floats.clone())).unwrap();
        for (cell, float) in texts(&cells[0]).iter().zip(floats) {
            prop_assert_eq!(cell.split_once('.').map_or(0, |(_, fraction)| fraction.len()), usize::from(decimals));
            prop_assert!((expected(cell) - float).abs() <= 0.5001 * 0.1f64.powi(decimals.into()) + float.abs() * 1e-15, "{} for {}", cell, float);
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn numbers_of_a_narrow_range_come_back(
        least in prop_oneof![-20..20i64, Just(-i64::MAX), Just(i64::MAX - 20)],
        steps in vec(proptest::option::weighted(0.8, 0..=20i64), 32..200),
        spell in prop_oneof![Just::<fn(i64) -> String>(|n| format!("{n}")), Just::<fn(i64) -> String>(|n| format!("{n:4}%"))],
    ) {
        let cells = Vec::from_iter(steps.iter().map(|step| step.map_or("NA".into(), |step| spell(least + step))));
        let expected = steps.iter().map(|step| step.map_or(f64::NAN, |step| (least + step) as f64).to_string());
        prop_assert_eq!(Vec::from_iter(values(&cells, DecimalMark::Point).iter().map(f64::to_string)), Vec::from_iter(expected));
    }

    #[test]
    fn a_column_of_money_has_its_values_and_one_spelling(cents in vec(prop_oneof![1..100_000i64, -1i64 << 46..1 << 46], 40..200), is_euros: bool) {
        let spell = |&cents: &i64| {
            let whole = (cents.abs() / 100).to_string();
            let groups = Vec::from_iter(whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()));
            let (sign, fraction) = (if cents < 0 { "-" } else { "" }, cents.abs() % 100);
            match is_euros {
                true => format!("{sign}{},{fraction:02} €", groups.join(".")),
                false => format!("{sign}${}.{fraction:02}", groups.join(",")),
            }
        };
        let (cells, mark) = (Vec::from_iter(cents.iter().map(spell)), if is_euros { DecimalMark::Comma } else { DecimalMark::Point });
        prop_assert_eq!(values(&cells, mark), Vec::from_iter(cents.iter().map(|&cents| cents as f64 / 100.0)));
        prop_assert_eq!(round_trip(&to_floats(mark, 2), &[strs(&cells)]).residual[0].len(), 1);
    }
}

#[test]
fn decorated_numbers_have_their_plain_values() {
    let point = ["$1,234.50", "-$0.99", "$-7", "12.5%", "1 000", "1'000'000", "−3", "+.5", "007", "5 €"];
    assert_eq!(
        values(&point, DecimalMark::Point),
        [1234.5, -0.99, -7.0, 12.5, 1e3, 1e6, -3.0, 0.5, 7.0, 5.0]
    );
    assert_eq!(
        values(&["1.234,50", "-7,25", "1.000", "2,5e3"], DecimalMark::Comma),
        [1234.5, -7.25, 1e3, 2.5e3]
    );
    assert_eq!(
        values(&["3", "１２", "－１，０００．５", "4５％", "7"], DecimalMark::Point),
        [3.0, 12.0, -1000.5, 45.0, 7.0]
    );
    assert_eq!(values(&["1.234,50-", "(7,25)", "3,00"], DecimalMark::Comma), [-1234.5, -7.25, 3.0]);
    assert!(
        values(
            &["4-", "-1.5-", "1,23", "1.2.3", "12,3456", "$", "e5", "1e", "0,123", "10²", "１号"],
            DecimalMark::Point
        )
        .iter()
        .all(|value| value.is_nan())
    );
}

#[test]
fn a_stray_exponent_leaves_the_other_cells_in_their_spelling() {
    let cells = ["0.25", "1e-05", "0.125", "0.5", "2e-07", "0.375", "0.5"];
    let spellings = &round_trip(&to_floats(DecimalMark::Point, 0), &[strs(&cells)]).residual.concat();
    assert!(spellings.contains(&NDArray::from([0u32, 1, 0, 0, 1, 0, 0])), "{spellings:?}");
}

#[test]
fn a_column_in_one_spelling_keeps_nothing_for_each_cell() {
    let spellings: [fn(f64) -> String; 10] = [
        |x| format!("{x}"),
        |x| format!("{x:?}"),
        |x| format!("{x:.3}"),
        |x| format!(" {x:.2}%"),
        |x| format!("{:8.2}", x - 99.0),
        |x| format!("{:20.4}", x - 99.0),
        |x| if x as i32 % 3 == 0 { format!("(${x:.2})") } else { format!("${x:.2} ") },
        |x| format!("{:>9}", if x as i32 % 3 == 0 { format!("{x:.2}-") } else { format!("{x:.2}") }),
        |x| if x as i32 % 3 == 0 { format!("−{x}") } else { format!("{x}") },
        |x| if x as i32 % 5 == 0 { "NA".into() } else { format!("${x:.2}") },
    ];
    for spell in spellings {
        let cells: Vec<_> = (1..2_000).map(|n| spell(f64::from(n) / 4.0)).collect();
        assert!(
            residual_len(&round_trip(&to_floats(DecimalMark::Point, 0), &[strs(&cells)])) <= 3,
            "{}",
            cells[4]
        );
    }
}
