//! The arguments of the commands for tables.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use pourback::{
    ColumnRef, DType, DateOrder, DecimalMark, Encoding, Header, Kind, MissingWords, PourOptions, Scale,
    Split, SplitBy,
};

use super::{DecodeText, Output, TokenizerArgs, usage};

const COLUMNS: &str = "Columns (COL is a name, or #3 for the third)";
const FEATURES: &str = "Features";
const SPLIT: &str = "Splitting";
const GUESSES: &str = "In place of a guess";

const SCALES: [(&str, Scale); 6] = [
    ("standard", Scale::Standard),
    ("minmax", Scale::MinMax),
    ("robust", Scale::Robust),
    ("quantile", Scale::Quantile),
    ("log", Scale::Log),
    ("none", Scale::None),
];

#[derive(Debug, Args)]
pub struct Pour {
    /// A table: CSV, which may be compressed with gzip or zstd, or Parquet or Arrow. - is standard input
    pub input: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "FOLDER")]
    pub output: PathBuf,
    /// Replace the folder if pourback wrote it
    #[arg(long)]
    pub force: bool,
    /// Use this fit.json, or that of this folder, and fit nothing
    #[arg(long, value_name = "FIT", conflicts_with = "Fitting")]
    pub fit: Option<PathBuf>,
    #[command(flatten)]
    pub fitting: Fitting,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub tokenizer: TokenizerArgs,
}

#[derive(Debug, Args)]
pub struct Fit {
    /// Tables as `pour` takes them, whose rows are fitted together
    #[arg(required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub fitting: Fitting,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub tokenizer: TokenizerArgs,
}

#[derive(Debug, Args)]
pub struct Fitting {
    /// The column to predict. Repeats, for several numbers
    #[arg(long = "target", value_name = "COL", help_heading = COLUMNS)]
    targets: Vec<ColumnRef>,
    /// A column to keep out of the features. Repeats
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    carry: Vec<ColumnRef>,
    /// One of the only columns to use as features. Repeats
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    features: Vec<ColumnRef>,
    /// A column's kind: number, category, datetime, boolean, text or identifier. Repeats
    #[arg(long = "kind", value_name = "COL=KIND", value_parser = column_kind, help_heading = COLUMNS)]
    kinds: Vec<(ColumnRef, Kind)>,
    /// Keep a column's categories apart even if they differ only in case, outer spaces or Unicode composition. Repeats
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    exact: Vec<ColumnRef>,
    /// Further words for a missing value, with commas between them. Repeats
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_hyphen_values = true, help_heading = COLUMNS)]
    na_values: Vec<String>,

    /// The type of numbers.npy. The round trip is exact with each
    #[arg(long, default_value = "f32", help_heading = FEATURES, value_parser = one_of([("f32", DType::F32), ("f64", DType::F64), ("f16", DType::F16), ("bf16", DType::BF16)]))]
    dtype: DType,
    /// How one column is scaled, or all features: standard (the default), minmax, robust, quantile, log or none. Repeats
    #[arg(long = "scale", value_name = "[COL=]HOW", value_parser = scale, help_heading = FEATURES)]
    scales: Vec<(Option<ColumnRef>, Scale)>,
    /// Put NaN where a number is missing, and not 0
    #[arg(long, help_heading = FEATURES)]
    nan: bool,
    /// Give each category of up to 100 values a column of numbers.npy for each
    #[arg(long, help_heading = FEATURES)]
    one_hot: bool,
    /// Add the sine and cosine of each datetime's time of day, weekday and day of the year
    #[arg(long, help_heading = FEATURES)]
    calendar: bool,
    /// Make the columns of numbers.npy uncorrelated, each with variance 1
    #[arg(long, help_heading = FEATURES)]
    whiten: bool,
    /// How many of the commonest categories get an id of their own, in one column or in all [default: 100000]. Repeats
    #[arg(long, value_name = "[COL=]N", value_parser = most_categories, help_heading = FEATURES)]
    max_categories: Vec<(Option<ColumnRef>, usize)>,
    /// How often a category must come to get an id of its own
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = FEATURES)]
    min_frequency: u64,

    /// The shares of the rows for training, validation and testing, as 0.8,0.1,0.1; or for training and testing
    #[arg(long, value_name = "SHARES", value_parser = shares, help_heading = SPLIT)]
    split: Option<[f64; 3]>,
    /// Another seed gives another random split
    #[arg(long, value_name = "N", default_value_t = 0, requires = "split", help_heading = SPLIT)]
    seed: u64,
    /// Keep the rows that share this column's value in one part
    #[arg(long, value_name = "COL", requires = "split", help_heading = SPLIT)]
    split_group: Option<ColumnRef>,
    /// Train on the earliest rows by this column, and test on the latest
    #[arg(long, value_name = "COL", requires = "split", conflicts_with = "split_group", help_heading = SPLIT)]
    split_time: Option<ColumnRef>,
}

#[derive(Debug, Args)]
pub struct Reading {
    /// The encoding of the text: utf-8 (the default), utf-16, or one of single bytes such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding, help_heading = GUESSES)]
    encoding: Option<Encoding>,
    /// The character between fields, or "tab"
    #[arg(long, value_name = "CHAR", value_parser = delimiter, help_heading = GUESSES)]
    delimiter: Option<u8>,
    /// The first line is a record
    #[arg(long, conflicts_with = "header_line", help_heading = GUESSES)]
    no_header: bool,
    /// The line that has the names of the columns, counted from 1
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = GUESSES)]
    header_line: Option<u64>,
    /// The last lines are records, even if they look like totals
    #[arg(long, help_heading = GUESSES)]
    no_footer: bool,
    /// The decimal mark
    #[arg(long, value_name = "MARK", help_heading = GUESSES, value_parser = one_of([("point", DecimalMark::Point), ("comma", DecimalMark::Comma), (".", DecimalMark::Point), (",", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// The order in dates such as 03/04/2021
    #[arg(long, value_name = "ORDER", help_heading = GUESSES, value_parser = one_of([("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)]))]
    date_order: Option<DateOrder>,
    /// A cell that does not fit its column's kind is an error, and not missing
    #[arg(long, help_heading = GUESSES)]
    strict: bool,
}

/// The options of a pour from its flags alone, as `--target=price`, for a caller that has its own table and output.
///
/// If it `has_fit`, those for fitting are refused.
pub fn pour_options(flags: &[String], has_fit: bool) -> pourback::Result<PourOptions> {
    #[derive(clap::Parser)]
    #[command(no_binary_name = true, disable_help_flag = true)]
    struct Flags {
        #[arg(long, conflicts_with = "Fitting")]
        fit: bool,
        #[command(flatten)]
        fitting: Fitting,
        #[command(flatten)]
        reading: Reading,
    }
    let all = flags.iter().map(String::as_str).chain(has_fit.then_some("--fit"));
    let Flags { fitting, reading, .. } = clap::Parser::try_parse_from(all).map_err(|error| {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        usage(Vec::from_iter(cause.lines().map(str::trim)).join(" "))
    })?;
    Ok(options(fitting, reading))
}

pub fn options(fitting: Fitting, reading: Reading) -> PourOptions {
    let usual = PourOptions::default();
    let (scale, scales) = apart(fitting.scales);
    let (max_categories, most_categories) = apart(fitting.max_categories);
    let by = fitting
        .split_group
        .map(SplitBy::Group)
        .or(fitting.split_time.map(SplitBy::Time))
        .unwrap_or(SplitBy::Row);
    PourOptions {
        targets: fitting.targets,
        carry: fitting.carry,
        features: fitting.features,
        dtype: fitting.dtype,
        scale: scale.unwrap_or(usual.scale),
        scales,
        nan: fitting.nan,
        one_hot: fitting.one_hot,
        calendar: fitting.calendar,
        whiten: fitting.whiten,
        max_categories: max_categories.unwrap_or(usual.max_categories),
        most_categories,
        min_frequency: fitting.min_frequency,
        split: fitting.split.map(|shares| Split { shares, by, seed: fitting.seed }),
        kinds: fitting.kinds,
        exact: fitting.exact,
        na_values: MissingWords(fitting.na_values.iter().map(|word| word.trim().into()).collect()),
        encoding: reading.encoding.unwrap_or_default(),
        delimiter: reading.delimiter,
        header: reading.header_line.map(Header::Line).or(reading.no_header.then_some(Header::Absent)),
        footer: !reading.no_footer,
        decimal: reading.decimal,
        date_order: reading.date_order,
        strict: reading.strict,
        ..usual
    }
}

/// The last value for all columns, and those for single ones.
fn apart<T: Copy>(given: Vec<(Option<ColumnRef>, T)>) -> (Option<T>, Vec<(ColumnRef, T)>) {
    let for_all = given.iter().rfind(|(column, _)| column.is_none()).map(|&(_, value)| value);
    (for_all, given.into_iter().filter_map(|(column, value)| Some((column?, value))).collect())
}

#[derive(Debug, Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("tensors").required(true).multiple(true))]
pub struct Decode {
    /// A poured folder, or without --rows its fit.json
    pub fit: PathBuf,
    /// A .npy laid out like numbers.npy
    #[arg(long, value_name = "FILE", group = "tensors")]
    pub numbers: Option<PathBuf>,
    /// A .npy laid out like categories.npy, or with a score for each id
    #[arg(long, value_name = "FILE", group = "tensors")]
    pub categories: Option<PathBuf>,
    /// A .npy that says which numbers are missing
    #[arg(long, value_name = "FILE", group = "tensors")]
    pub missing: Option<PathBuf>,
    /// A .npy of predictions: numbers, classes, a score for each class, or for two classes a probability
    #[arg(long, value_name = "FILE", group = "tensors")]
    pub target: Option<PathBuf>,
    /// The source's rows that the tensors are for: a .npy of row numbers, or "all". What did not change comes back as written
    #[arg(long, value_name = "ROWS")]
    pub rows: Option<PathBuf>,
    /// Write a .npy that says which cells were decoded
    #[arg(long, value_name = "FILE", requires = "rows")]
    pub marks: Option<PathBuf>,
    /// Put the target in a new column of this name. Repeats, for several targets
    #[arg(long = "as", value_name = "NAME", requires = "target")]
    pub target_names: Vec<String>,
    /// Write numbers with so many decimals, and not with those of their column
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=17))]
    pub decimals: Option<u8>,
    /// Clamp numbers and datetimes to the fitted range
    #[arg(long)]
    pub clip: bool,
    #[command(flatten)]
    pub text: DecodeText,
    #[command(flatten)]
    pub output: Output,
}

/// A parser for the library's enums, which know nothing of clap.
pub(super) fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(move |given| named(&choices, &given))
}

fn named<T: Copy>(choices: &[(&str, T)], given: &str) -> Result<T, String> {
    let known =
        || format!("expected one of {}", Vec::from_iter(choices.iter().map(|&(name, _)| name)).join(", "));
    choices.iter().find(|&&(name, _)| name == given).map(|&(_, value)| value).ok_or_else(known)
}

/// `COL=VALUE`, or the value alone.
fn for_column(text: &str) -> (Option<ColumnRef>, &str) {
    text.rsplit_once('=').map_or((None, text), |(column, value)| (Some(ColumnRef(column.into())), value))
}

fn column_kind(text: &str) -> Result<(ColumnRef, Kind), String> {
    let (column, name) = for_column(text);
    Ok((column.ok_or("expected COL=KIND")?, named(&Kind::ALL.map(|kind| (kind.name(), kind)), name)?))
}

fn scale(text: &str) -> Result<(Option<ColumnRef>, Scale), String> {
    let (column, name) = for_column(text);
    Ok((column, named(&SCALES, name)?))
}

fn most_categories(text: &str) -> Result<(Option<ColumnRef>, usize), std::num::ParseIntError> {
    let (column, most) = for_column(text);
    Ok((column, most.parse()?))
}

fn shares(text: &str) -> Result<[f64; 3], &'static str> {
    match text.split(',').map(|share| share.trim().parse()).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[train, test]) => Ok([train, 0.0, test]),
        Ok(&[train, valid, test]) => Ok([train, valid, test]),
        _ => Err("expected two or three shares, as 0.8,0.1,0.1"),
    }
}

pub(super) fn encoding(name: &str) -> Result<Encoding, &'static str> {
    Encoding::named(name)
        .ok_or("expected utf-8, utf-16, or an encoding of single bytes. Convert any other to UTF-8 first")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, or \"tab\""),
    }
}
