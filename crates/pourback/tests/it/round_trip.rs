//! Generated tables with odd quoting, line ends and spellings, in blocks small enough to cut anywhere.

use pourback::{DType, Folder, PourOptions, Scale, Serial};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::{Poured, contents};

/// The usual cells of each sort of column.
const CELLS: [&str; 14] = [
    "-?[1-9][0-9]{0,4}",
    "-?[0-9]\\.[0-9]{2}",
    "-?[1-9][0-9]{0,3}\\.[0-9]{1,17}",
    "-?[1-9]\\.[0-9]{3}e[-+][0-2][0-9]",
    "[-+ ]?[0-9]{0,3}\\.?[0-9]{0,3}([eE]-?[0-9]{1,3})? ?",
    "\\$[1-9](,[0-9]{3}){0,2}\\.[0-9]{2}",
    "[1-9]?[0-9],[0-9]{1,3}",
    "0[0-9]{3}|[1-9][0-9]{15,21}",
    "20[0-9]{2}-0[1-9]-[12][0-8](T1[0-9]:[0-5][0-9]:[0-5][0-9](\\.[0-9]{1,9})?(Z|\\+02:00)?)?",
    "[12]?[1-8]/[1-9]/19[0-9]{2}",
    "true|false|TRUE|False",
    "[01]",
    "red|Red|red |caf(é|e\u{301})|NA|ZA",
    "[a-zé🙂 ,;\t\"\r\n\\\\]{0,60}",
];
const ODD_CELLS: &str = "|NA|null|NaN|-inf|#DIV/0!|-0|-0\\.0|1e400|soon|\u{feff}| |5\" pipe";

#[derive(Debug, Clone)]
struct Table {
    head: String,
    /// Each with its line end, and with any blank lines before it.
    records: Vec<(&'static str, String)>,
    tail: &'static str,
    newline: &'static str,
}

impl Table {
    fn text(&self) -> String {
        let body: String = self.records.iter().flat_map(|(blank, record)| [blank, record.as_str()]).collect();
        [&self.head, &body, self.tail].concat()
    }
}

/// Each cell of a record, and a number that picks its quoting.
type Cells = Vec<(String, u8)>;

fn field(cell: &str, quoting: u8, delimiter: char) -> String {
    let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
    let must_quote = cell.contains([delimiter, '\r', '\n']) || cell.trim_start().starts_with('"');
    match quoting {
        0 => format!(" {quoted}  "),
        1..4 => quoted,
        _ if must_quote => quoted,
        _ => cell.into(),
    }
}

fn table() -> impl Strategy<Value = Table> {
    let column = (select(&CELLS[..]), 0..3u32, select(vec![1..2u8, 0..30, 9..10]));
    let cells = |(usual, oddness, quoting): (&'static str, u32, std::ops::Range<u8>)| {
        (prop_oneof![20 => usual, 1 + oddness => if oddness == 0 { usual } else { ODD_CELLS }], quoting)
    };
    let blank = prop_oneof![30 => Just(""), 1 => Just("\n"), 1 => Just("  \r\n\n")];
    let rows = vec(column, 1..7).prop_flat_map(move |columns| {
        vec((columns.into_iter().map(cells).collect::<Vec<_>>(), blank.clone(), 0..10u8), 1..50)
    });
    (rows, select(vec![',', ';', '\t']), 0..4u8, select(vec!["", "\u{feff}"]), 0..3u8).prop_map(
        |(rows, delimiter, ends, mark, ending)| {
            let newline = ["\n", "\r\n", "\r", "\n"][usize::from(ends)];
            let names = (0..=rows[0].0.len()).map(|column| format!("c{column}"));
            let head = format!("{mark}{}{newline}", names.collect::<Vec<_>>().join(&delimiter.to_string()));
            let record = |(row, (cells, blank, odd_end)): (usize, (Cells, _, u8))| {
                let fields: String = cells
                    .iter()
                    .map(|(cell, quoting)| format!("{delimiter}{}", field(cell, *quoting, delimiter)))
                    .collect();
                (
                    if newline == "\r" { "" } else { blank },
                    format!(
                        "{row}{fields}{}",
                        if ends == 3 && odd_end == 0 && row > 0 { "\r\n" } else { newline }
                    ),
                )
            };
            let mut records: Vec<_> = rows.into_iter().enumerate().map(record).collect();
            if let Some((_, last)) = records.last_mut().filter(|_| ending == 0) {
                last.truncate(last.trim_end_matches(['\r', '\n']).len());
            }
            Table { head, records, tail: if ending == 1 { newline } else { "" }, newline }
        },
    )
}

fn options() -> impl Strategy<Value = PourOptions> {
    let dtypes = select(vec![DType::F32, DType::F64, DType::F16, DType::BF16]);
    let scales = select(vec![Scale::Standard, Scale::MinMax, Scale::None]);
    (dtypes, scales, proptest::option::weighted(0.8, 1..600usize), select(vec![1, 100])).prop_map(
        |(dtype, scale, block_bytes, max_categories)| PourOptions {
            dtype,
            scale,
            block_bytes,
            max_categories,
            ..PourOptions::default()
        },
    )
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn tables_and_chosen_rows_come_back(table in table(), options in options(), picks in vec(any::<u64>(), 0..8)) {
        let poured = Poured::with(table.text(), &options).unwrap();
        prop_assert_eq!(poured.summary.report.rows, table.records.len() as u64);

        let rows: Vec<u64> = picks.iter().map(|pick| pick % table.records.len() as u64).collect();
        let mut expected = table.head.clone();
        for &row in &rows {
            if !expected.ends_with(['\r', '\n']) {
                expected += table.newline;
            }
            expected += &table.records[row as usize].1;
        }
        let mut chosen = Vec::new();
        Folder::open(&poured.folder()).unwrap().pump_with(&crate::listed(&rows), &mut chosen, &Serial).unwrap();
        prop_assert_eq!(String::from_utf8(chosen).unwrap(), expected);
    }

    #[test]
    fn any_text_is_refused_or_comes_back(text in "[a1,,;\t\"\n\n\r .é]{0,60}", options in options()) {
        if let Err(error) = Poured::with(text, &options) {
            prop_assert!(error.path().unwrap().ends_with("in.csv") && (error.to_string().contains("line ") || error.to_string().contains("empty")), "{}", error);
        }
    }
}

#[cfg(feature = "rayon")]
proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn threads_change_no_byte(table in table(), options in options(), threads in 2..6usize) {
        let (serial, threads) = (Poured::with(table.text(), &options).unwrap(), pourback::Threads::new(threads.try_into().ok()).unwrap());
        let (input, output) = (serial.scratch.path().join("in.csv"), serial.scratch.path().join("threads"));
        prop_assert_eq!(&pourback::pour(&input, &output, &options, &threads).unwrap(), &serial.summary);
        prop_assert!(contents(&output) == contents(&serial.folder()));
        Folder::open(&output).unwrap().verify(Some(&input), &Default::default(), &threads).unwrap();
    }
}

#[test]
fn chosen_rows_may_outgrow_memory() {
    let records: Vec<String> = (0..36).map(|row| format!("{row},{}\n", "x".repeat(1 << 20))).collect();
    let poured = Poured::new(format!("n,text\n{}", records.concat()));
    let (rows, mut chosen): (Vec<u64>, _) = ((0..40).map(|n| n * 7 % 36).collect(), Vec::new());
    Folder::open(&poured.folder()).unwrap().pump_with(&crate::listed(&rows), &mut chosen, &Serial).unwrap();
    let expected: String = rows.iter().map(|&row| records[row as usize].as_str()).collect();
    assert!(chosen == format!("n,text\n{expected}").as_bytes());
}

#[test]
fn ordinary_cells_cost_nothing() {
    let record = |row: u64| {
        let noise = row * 2_654_435_761 % 1_000_003;
        let (month, day, hour) = (1 + noise % 12, 1 + noise % 28, noise % 24);
        let gap = if noise.is_multiple_of(9) { "NA".into() } else { (noise % 700).to_string() };
        let (fixed, short, site) = (noise as f64 / 100.0, (noise % 9_999) as f64 / 1e3, noise % 40);
        format!(
            "{fixed:.2},{short},{gap},\"s{site}\",{month}/{day}/2021 {hour}:00,{}\r\n",
            noise.is_multiple_of(2)
        )
    };
    let report =
        Poured::new(format!("a,b,c,d,e,f\r\n{}", (0..40_000).map(record).collect::<String>())).summary.report;
    assert!(report.residual_bytes * 1_000 < report.source_bytes, "{report:?}");
}
