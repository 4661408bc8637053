//! CSV, the whole way from a table and back, and `fit.json`.

use std::sync::Arc;

use pourback::{
    ColumnRef, DType, DateOrder, DecimalMark, DecodeOptions, Encoding, Fit, Folder, Header, Kind,
    PourOptions, PumpOptions, Rows, Scale, Serial, Split, SplitBy, Tensor,
};
use pourback_io::csv::{BlockReader, Dialect, Layout};

use crate::{Outcome, choose, files_in, in_repository, read, settings};

/// A table with a column of each kind, which every fit is served.
const RIDES: &str = "examples/rides.csv";
const SETTINGS: usize = 6;

/// The tables that were written to be hard.
pub fn hard_tables() -> impl Iterator<Item = Vec<u8>> {
    files_in(&in_repository("crates/pourback/tests/tables"))
        .into_iter()
        .chain([in_repository(RIDES)])
        .map(read)
}

pub fn csv_seeds() -> Vec<Vec<u8>> {
    let seed = |table: Vec<u8>| {
        let width = table.iter().take_while(|&&byte| byte != b'\n').filter(|&&byte| byte == b',').count();
        [&[0, width as u8, 100], &table[..]].concat()
    };
    hard_tables().map(seed).collect()
}

/// Cells and layout join into the bytes that they were split from, wherever the blocks are cut.
pub fn csv(input: &[u8]) -> Outcome {
    let ([dialect, width, block_bytes], text) = settings(input)?;
    let delimiter = choose(dialect, &[Some(b','), Some(b';'), Some(b'\t'), Some(b' '), None]);
    let dialect = Dialect { delimiter, newline: choose(dialect / 8, b"\n\r") };
    let width = delimiter.map_or(1, |_| usize::from(width) + 1);
    let (mut blocks, mut back) = (BlockReader::new(text), Vec::new());
    while let Some(block) = blocks.next_block(usize::from(block_bytes) * 4 + 1, dialect)? {
        let table = block.scan(dialect)?.into_table(width, 0)?;
        let mut layout = table.layout()?;
        let columns = table.columns(&mut layout).collect::<Result<Vec<_>, _>>()?;
        let layout = Layout::from_arrays(layout.into_arrays()).unwrap();
        back.extend(
            layout.write(columns.into_iter().map(Ok::<_, pourback_io::Error>), dialect).unwrap().bytes,
        );
    }
    assert_eq!(back, text);
    Ok(())
}

pub fn pour_seeds() -> Vec<Vec<u8>> {
    hard_tables().map(|table| [&[0; SETTINGS], &table[..]].concat()).collect()
}

/// All zeros are the defaults.
fn options([flags, features, columns, reading, split, block]: [u8; SETTINGS]) -> PourOptions {
    use {Kind::*, Scale::*};
    let flag = |bit: u8| flags >> bit & 1 == 1;
    let column = |place: u8| ColumnRef(format!("#{}", place % 4 + 1));
    let kind = choose(columns / 16, &[Number, Category, Datetime, Boolean, Text, Identifier]);
    let by =
        choose(split, &[SplitBy::Row, SplitBy::Group(column(split / 4)), SplitBy::Time(column(split / 4))]);
    PourOptions {
        nan: flag(0),
        one_hot: flag(1),
        calendar: flag(2),
        whiten: flag(3),
        targets: Vec::from_iter(flag(4).then(|| column(columns))),
        kinds: Vec::from_iter(flag(5).then(|| (column(columns / 4), kind))),
        min_frequency: if flag(6) { 2 } else { 1 },
        split: flag(7).then_some(Split { shares: [0.6, 0.2, 0.2], by, seed: 0 }),
        dtype: choose(features, &[DType::F32, DType::F64, DType::F16, DType::BF16]),
        scale: choose(features / 4, &[Standard, MinMax, Robust, Quantile, Log, Scale::None]),
        header: choose(reading, &[Option::None, Some(Header::Absent), Some(Header::Line(2))]),
        decimal: choose(reading / 3, &[Option::None, Some(DecimalMark::Comma)]),
        date_order: choose(reading / 6, &[Option::None, Some(DateOrder::DayFirst)]),
        encoding: Encoding::named(choose(reading / 64, &["utf-8", "utf-8", "windows-1252", "utf-16le"]))
            .unwrap(),
        block_bytes: (block > 0).then_some(usize::from(block) * 4),
        ..PourOptions::default()
    }
}

/// What pours comes back: with a fit of its own, and with that fit read from its JSON.
pub fn pour(input: &[u8]) -> Outcome {
    let (settings, table) = settings(input)?;
    let options = options(settings);
    let folder = round_trip(table, &options)?;
    folder.page(&Serial).unwrap();
    if let Ok(numbers) = folder.array(Tensor::Numbers.file_name(), &Serial) {
        let numbers = numbers.reinterpret(options.dtype).unwrap().cast(DType::F64).unwrap();
        assert!(numbers.values::<f64>().unwrap().iter().all(|x| x.is_finite() || options.nan && x.is_nan()));
    }
    let fit = Fit::from_json(folder.fit().to_json().unwrap().into()).unwrap();
    let PourOptions { header, encoding, block_bytes, .. } = options;
    let served =
        PourOptions { fit: Some(Arc::new(fit)), header, encoding, block_bytes, ..PourOptions::default() };
    round_trip(table, &served)?;
    Ok(())
}

pub fn fit_seeds() -> Vec<Vec<u8>> {
    let rides = read(in_repository(RIDES));
    let fit = |settings| round_trip(&rides, &options(settings)).unwrap().fit().to_json().unwrap().into();
    [[0, 0, 0, 0, 0, 0], [0b10111, 14, 3, 0, 0, 0], [0b11000, 17, 1, 0, 0, 0]].map(fit).into()
}

/// Whatever was done to a fit, what pours with it comes back.
pub fn fit(json: &[u8]) -> Outcome {
    let options = PourOptions { fit: Some(Arc::new(Fit::from_json(json.into())?)), ..PourOptions::default() };
    round_trip(&read(in_repository(RIDES)), &options)?.page(&Serial)?;
    Ok(())
}

/// Pours a table, and checks that it pumps back, and that unchanged tensors decode to it.
fn round_trip(table: &[u8], options: &PourOptions) -> pourback::Result<Folder> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, table).unwrap();
    let (folder, _) = pourback::pour_in_memory(file.path(), options, &Serial)?;
    let mut back = Vec::new();
    folder.pump(&mut back, &Serial).unwrap();
    // A compressed file gives its content.
    assert!(back == table || pourback_io::text::Compression::of(table).is_some());

    let last = PumpOptions {
        rows: Rows::Listed(Vec::from_iter(folder.rows().checked_sub(1))),
        ..Default::default()
    };
    folder.pump_with(&last, std::io::sink(), &Serial).unwrap();

    let tensor = |tensor: Tensor| folder.array(tensor.file_name(), &Serial).ok().map(Into::into);
    let [numbers, missing, categories] = [Tensor::Numbers, Tensor::Missing, Tensor::Categories].map(tensor);
    let (given, mut decoded) =
        (DecodeOptions { numbers, missing, categories, ..Default::default() }, Vec::new());
    if folder.fit().decode(&given, std::io::sink(), &Serial).is_ok() {
        folder.decode(&given, Rows::All, &mut decoded, None, &Serial).unwrap();
        assert_eq!(decoded.escape_ascii().to_string(), back.escape_ascii().to_string());
    }
    Ok(folder)
}
