//! The command line.

mod tables;
mod text;

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, value_parser};
use pourback::{ConvertOptions, DType, ErrorKind, Registry, Rows};

pub use self::tables::{Decode, Fit, Pour, options, pour_options};
pub use self::text::{Bert, DecodeText, Lines, Tokenize, TokenizerArgs};

/// Pour a table or a text into model-ready tensors, and pump them back into the same file, byte for byte.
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
    /// Pour a table into a folder of tensors, with its own fit or an earlier one
    Pour(Box<Pour>),
    /// Fit one or more tables, and write only the fit.json
    Fit(Box<Fit>),
    /// Pour lines of text into a folder of token ids
    Tokenize(Box<Tokenize>),
    /// Pour a corpus into a folder of examples for pre-training BERT
    Bert(Box<Bert>),
    /// Write the file that a folder was poured from, or the arrays that went into a run
    Pump {
        /// A poured folder
        folder: PathBuf,
        /// Write only the header and these rows or lines: a .npy of row numbers from 0, in any order
        #[arg(long, value_name = "ROWS.npy")]
        rows: Option<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// Write a model's tensors as valid records, as text, or as spans of the original text
    Decode(Box<Decode>),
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
        /// Write a page about a poured folder, with histograms, graphs and drift
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Replace the page if it exists
        #[arg(long, requires = "html")]
        force: bool,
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
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, as roff
    Man,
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

/// What `--rows` names, of `len` rows.
pub fn rows_of(given: Option<&Path>, len: u64) -> pourback::Result<Rows> {
    match given {
        Some(path) if path != Path::new("all") => Rows::read(&path.to_owned().into(), len),
        _ => Ok(Rows::All),
    }
}

/// An error for arguments that make no sense, beyond what clap can see.
pub fn usage(message: impl Into<String>) -> pourback::Error {
    ErrorKind::Usage(message.into()).into()
}
