//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};
use pourback::{
    ColumnRef, ConvertOptions, DType, DateOrder, DecimalMark, Header, Kind, PourOptions, Registry, Scale,
};

/// Pour a table into model-ready tensors, and pump them back into the same file, byte for byte.
#[derive(Debug, Parser)]
#[command(name = "pourback", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to use [default: one for each core]. The output never depends on it
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), display_order = 100)]
    pub threads: Option<u16>,
    /// Where the work runs. The output never depends on it
    #[arg(long, global = true, value_enum, default_value_t, display_order = 100)]
    pub backend: BackendName,
    /// Print warnings and errors, but no summary
    #[arg(short, long, global = true, display_order = 100)]
    pub quiet: bool,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum BackendName {
    #[default]
    Rayon,
    Serial,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Infer, fit and pour a CSV file into a folder of tensors
    Pour(Pour),
    /// Write the file that a folder was poured from, or the arrays that went into a run
    Pump {
        /// A poured folder
        folder: PathBuf,
        /// Write only the header and these rows: a .npy of row numbers from 0, in any order
        #[arg(long, value_name = "ROWS.npy")]
        rows: Option<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// Write a model's tensors as valid records
    Decode(Decode),
    /// Check that a folder pumps back whole, and flush it to disk
    Verify {
        /// A poured folder
        folder: PathBuf,
        /// A file to compare with, besides the stored checksums
        original: Option<PathBuf>,
    },
    /// Describe a poured folder or a file of arrays, or print a graph as Mermaid
    Inspect {
        /// A poured folder, a file in any format that `convert` reads, or a graph's .json
        path: PathBuf,
        /// The format of the file, in place of what its extension says
        #[arg(long, value_name = "FORMAT")]
        from: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write arrays, or the tensors of a poured folder, in another format
    #[command(after_help = formats())]
    Convert(Convert),
    /// List the tanks that a graph can use, or describe one
    Tanks {
        /// The tank to describe
        name: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Pour a file of arrays through a saved graph, into a folder that `pump` gives back
    Run(Run),
}

#[derive(Debug, Args)]
pub struct Run {
    /// A graph, as JSON
    pub graph: PathBuf,
    /// A file with an array for each funnel, in any format that `convert` reads
    pub input: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "FOLDER")]
    pub output: PathBuf,
    /// The format of the input, in place of what its extension says
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<String>,
    /// Replace the folder if pourback wrote it
    #[arg(long)]
    pub force: bool,
}

#[derive(Debug, Args)]
pub struct Convert {
    /// A file of arrays, or a poured folder
    pub input: PathBuf,
    /// The file to write, or - for standard output
    #[arg(required_unless_present = "flagged_output")]
    output: Option<PathBuf>,
    /// The same, as in the other commands
    #[arg(short = 'o', long = "output", value_name = "FILE", conflicts_with = "output")]
    flagged_output: Option<PathBuf>,
    /// The format of the input, in place of what its extension says
    #[arg(long, value_name = "FORMAT")]
    from: Option<String>,
    /// The format of the output, in place of what its extension says
    #[arg(long, value_name = "FORMAT")]
    to: Option<String>,
    /// Keep only this array. Repeats
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Leave this array out. Repeats
    #[arg(long, value_name = "NAME")]
    except: Vec<String>,
    /// Store ragged arrays whose rows are equally long, such as embeddings, as dense
    #[arg(long)]
    dense: bool,
    /// Cast one array, or those of the same kind, to a type such as f32 or i32. Repeats
    #[arg(long = "cast", value_name = "[NAME=]TYPE", value_parser = cast)]
    casts: Vec<(Option<String>, DType)>,
    /// Give an array another name. In a .djctd, truth/NAME and weights/NAME choose its group. Repeats
    #[arg(long = "rename", value_name = "OLD=NEW", value_parser = rename)]
    renames: Vec<(String, String)>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Convert {
    /// The output and the options.
    pub fn into_parts(self) -> (PathBuf, ConvertOptions) {
        let Self { output, flagged_output, from, to, only, except, dense, casts, renames, force, .. } = self;
        (
            output.or(flagged_output).expect("clap requires one"),
            ConvertOptions { from, to, only, except, dense, casts, renames, force },
        )
    }
}

fn formats() -> String {
    let registry = Registry::default();
    let lines = registry.formats().map(|format| {
        let extensions: String =
            format.extensions().iter().map(|extension| format!(" .{extension}")).collect();
        format!("\n  {:15}{extensions}", format.name()).trim_end().to_owned()
    });
    format!("Formats:{}", lines.collect::<String>())
}

fn cast(text: &str) -> Result<(Option<String>, DType), String> {
    let (name, dtype) =
        text.rsplit_once('=').map_or((None, text), |(name, dtype)| (Some(name.into()), dtype));
    let known = || format!("the types are {}", DType::ALL.map(DType::name).join(", "));
    // NumPy's names are the ones that people know.
    let short = [("float", "f"), ("uint", "u"), ("int", "i"), ("datetime64", "datetime")];
    let dtype = short.iter().fold(dtype.to_owned(), |dtype, (long, short)| dtype.replace(long, short));
    Ok((name, dtype.parse().map_err(|_| known())?))
}

fn rename(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(old, new)| (old.into(), new.into())).ok_or("expected OLD=NEW")
}

#[derive(Debug, Args)]
pub struct Output {
    /// The file to write, or - for standard output
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub path: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(Debug, Args)]
pub struct Decode {
    /// A poured folder, or its fit.json
    pub fit: PathBuf,
    /// A .npy laid out like numbers.npy
    #[arg(long, value_name = "FILE", required_unless_present = "categories")]
    pub numbers: Option<PathBuf>,
    /// A .npy laid out like categories.npy
    #[arg(long, value_name = "FILE")]
    pub categories: Option<PathBuf>,
    /// A .npy that says which numbers are missing
    #[arg(long, value_name = "FILE", requires = "numbers")]
    pub missing: Option<PathBuf>,
    /// Clamp numbers and datetimes to the fitted range
    #[arg(long)]
    pub clip: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct Pour {
    /// A CSV file in UTF-8
    pub input: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "FOLDER")]
    pub output: PathBuf,
    /// Replace the folder if pourback wrote it
    #[arg(long)]
    force: bool,
    /// The type of numbers.npy. The round trip is exact with each
    #[arg(long, default_value = "f32", value_parser = one_of([("f32", DType::F32), ("f64", DType::F64), ("f16", DType::F16), ("bf16", DType::BF16)]))]
    dtype: DType,
    /// How numbers and datetimes are scaled
    #[arg(long, value_name = "HOW", default_value = "standard", value_parser = one_of([("standard", Scale::Standard), ("minmax", Scale::MinMax), ("none", Scale::None)]))]
    scale: Scale,
    /// How many of a column's commonest categories get an id of their own
    #[arg(long, value_name = "N", default_value_t = PourOptions::default().max_categories)]
    max_categories: usize,

    /// A column's kind: number, category, datetime, boolean, text or identifier. COL is a name, or #3 for the third
    #[arg(long = "kind", value_name = "COL=KIND", value_parser = column_kind, help_heading = GUESSES)]
    kinds: Vec<(ColumnRef, Kind)>,
    /// Keep a column's categories apart even if they differ only in case, outer spaces or Unicode composition
    #[arg(long, value_name = "COL", help_heading = GUESSES)]
    exact: Vec<ColumnRef>,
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
}

const GUESSES: &str = "In place of a guess";

impl Pour {
    pub fn options(&self) -> PourOptions {
        PourOptions {
            dtype: self.dtype,
            scale: self.scale,
            kinds: self.kinds.clone(),
            exact: self.exact.clone(),
            max_categories: self.max_categories,
            delimiter: self.delimiter,
            header: self.header_line.map(Header::Line).or(self.no_header.then_some(Header::Absent)),
            footer: !self.no_footer,
            decimal: self.decimal,
            date_order: self.date_order,
            force: self.force,
            block_bytes: None,
        }
    }
}

/// A parser for the library's enums, which know nothing of clap.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(move |given| {
        choices.iter().find(|(name, _)| *name == given).map(|&(_, value)| value).ok_or("unknown value")
    })
}

fn column_kind(text: &str) -> Result<(ColumnRef, Kind), String> {
    let (column, name) = text.rsplit_once('=').ok_or("expected COL=KIND")?;
    let kind = Kind::ALL.into_iter().find(|kind| kind.name() == name);
    Ok((
        ColumnRef(column.into()),
        kind.ok_or_else(|| format!("the kinds are {}", Kind::ALL.map(Kind::name).join(", ")))?,
    ))
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, or \"tab\""),
    }
}
