use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::MAX_COLUMNS;

/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed, and in which file.
#[derive(Debug)]
pub struct Error(Box<(ErrorKind, Option<PathBuf>)>);

/// What went wrong. Each message gives the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum ErrorKind {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot write: {0}")]
    Write(io::Error),
    #[error("{0}{remedy}", remedy = remedy(.0))]
    Format(#[from] pourback_io::Error),
    #[error("{0}{remedy}", remedy = graph_remedy(.0))]
    Graph(#[from] pourback_ops::Error),
    #[error("{0}{remedy}", remedy = text_remedy(.0))]
    Text(pourback_text::Error),
    #[error(transparent)]
    Array(#[from] pourback_core::Error),
    #[error("{0}")]
    Usage(String),
    #[error("it was interrupted")]
    Interrupted,

    #[error("the file is empty, or has only blank lines")]
    Empty,
    #[error(
        "line {0} has NUL bytes, so the file is UTF-16 or not text. If it is UTF-16, give --encoding utf-16"
    )]
    NotText(u64),
    #[error("line {line} has {columns} columns, over the limit of {MAX_COLUMNS}")]
    TooManyColumns { line: u64, columns: usize },
    #[error(
        "line {line}, column {column:?}: the quote opened here is never closed. Close it, or double it if it is part of the text"
    )]
    UnclosedQuote { line: u64, column: String },

    #[error(
        "{place}, column {column:?}: {cell} is not a {kind}. Correct it, name it in --na-values when fitting, or leave out --strict"
    )]
    Misfit { place: String, column: String, cell: String, kind: crate::Kind },
    #[error("it lacks the column{} {}, which the fit needs", if .0.len() == 1 { "" } else { "s" }, pourback_io::first_names(.0))]
    MissingColumns(Vec<String>),
    #[error("it has the column {0:?} more often than the fit. Rename or remove one")]
    RepeatedColumn(String),
    #[error(
        "it has no header, and {found} columns where the fit has {expected}. Give it a header, or if it has one, --header-line"
    )]
    UnnamedColumns { found: usize, expected: usize },
    #[error(
        "column {column:?} reads another way than its first rows suggested, and a stream cannot be read again. Give {flag}"
    )]
    LateEvidence { column: String, flag: &'static str },
    #[error("column {column:?} has another {what} than in {other:?}. Save the files alike")]
    UnlikeFiles { column: String, what: &'static str, other: PathBuf },
    #[error(
        "column {0:?} reads as another kind than in earlier batches, which cannot be read again. Give its --kind"
    )]
    UnlikeBatches(String),
    #[error("it changed while it was being read")]
    ChangedMeanwhile,
    #[error("column {column:?} cannot be a target: it is carried ({reason})")]
    NoTarget { column: String, reason: String },
    #[error("the split leaves no row for training. Give it a larger share, another --seed or another column")]
    NoTraining,
    #[error("Parquet and Arrow need the feature `arrow`")]
    NoArrow,

    #[error(
        "it is a Parquet or Arrow table, and not lines of text. For its text columns, use `pourback pour --tokenizer`"
    )]
    NotLines,
    #[error("it is {0}. Unpack it, or save it as CSV, Parquet or Arrow; gzip and zstd are read as they are")]
    OtherFormat(&'static str),
    #[error("line {line}: {cause}")]
    BadSpan { line: u64, cause: String },
    #[error("row {0} has a token whose scores are all NaN")]
    NoScores(usize),

    #[error("it already exists. Use --force to replace it")]
    Exists,
    #[error("it is not a poured folder{}, so even --force leaves it alone. Choose another output", holding(.0))]
    NotOurs(Option<String>),
    #[error("it is also an input, so even --force leaves it alone. Choose another output")]
    IsInput,

    #[error("it is not a poured folder, which would hold fit.json and residual.bin")]
    NotAFolder,
    #[error("it holds shards, and this needs one folder. Name a shard, such as shard-00000")]
    Sharded,
    #[error("it holds shards but no manifest.json, so its pour did not finish. Run that again")]
    Unfinished,
    #[error("it is not the shard that manifest.json lists: one of them was changed or replaced")]
    ForeignShard,
    #[error("it was poured with another fit. Use --force to replace it")]
    OtherFit,
    #[error(
        "its columns or their layout differ from those of the first shard, so they make no one table. Pump each shard by itself"
    )]
    UnlikeShards,
    #[error("it is not a usable fit: {0}")]
    BadFit(String),
    #[error("it is not a list of shards: {0}")]
    BadManifest(String),
    #[error("it is not the {0} that residual.bin was poured with: one of them was changed or replaced")]
    Foreign(&'static str),
    #[error("it is not the graph that the residual was poured with: one of them was changed or replaced")]
    ForeignGraph,
    #[error("it holds {found}, where {expected} was expected")]
    WrongTensor { expected: String, found: String },
    #[error(
        "it was changed or damaged in rows {first} to {last}, or residual.bin is that of another folder. Pump needs the tensors as they were poured; to write out changed ones, use `pourback decode`"
    )]
    ChangedRows { first: u64, last: u64 },
    #[error(
        "it holds {found}, but {expected} was poured. Pump needs the tensors as they were poured; to write out changed ones, use `pourback decode`"
    )]
    ChangedShape { expected: String, found: String },
    #[error("there is no row {row}: the table has {rows}, numbered from 0")]
    NoSuchRow { row: i128, rows: u64 },
    #[error("it differs from what the folder holds, from byte offset {0} on")]
    Differs(u64),

    #[error("its format, schema or values differ from those that the folder holds")]
    OtherTable,

    #[error("{0}")]
    NotForFunnels(String),
    #[error("{0}")]
    Unwritable(String),
    #[error("the outputs make no examples: {0}")]
    NoExamples(String),
    #[error(
        "it was changed or damaged, or residual.bin is that of another folder. Pump needs the outputs as they were poured"
    )]
    Changed,
    #[error("its arrays differ from those that the folder holds")]
    OtherArrays,

    #[error("{0}")]
    Unreadable(crate::Unreadable),
    #[error("{name:?} and its row splits make no ragged array: {fault}")]
    BadPair { name: String, fault: pourback_core::Error },
}

fn remedy(error: &pourback_io::Error) -> String {
    use pourback_io::Error::*;
    let fixed = match error {
        NoSuchDType { arrays, .. } => return casts(arrays),
        CannotHold { .. } | InArray { .. } => LEAVE_OUT,
        NotOneArray { names, .. } if !names.is_empty() => {
            ". Choose one with --only NAME, or write a format such as npz"
        }
        NameTaken { .. } => ". Give the array another with --rename OLD=NEW",
        NotUtf8 { .. } => NAME_ENCODING,
        RaggedRecord { found, expected, .. } if found < expected => {
            ". Complete or remove the line; if the delimiter or the header was guessed wrong, give --delimiter or --header-line"
        }
        RaggedRecord { .. } => {
            ". A cell that holds the delimiter needs quotes; if the delimiter or the header was guessed wrong, give --delimiter or --header-line"
        }
        RecordTooLong { .. } => ". Look for a quote that is never closed",
        _ => "",
    };
    fixed.into()
}

fn graph_remedy(error: &pourback_ops::Error) -> &'static str {
    match error {
        pourback_ops::Error::AtNode { cause, .. } => graph_remedy(cause),
        pourback_ops::Error::Unregistered { what: "tank", .. } => {
            ". `pourback tanks` lists the built-in ones"
        }
        _ => "",
    }
}

fn text_remedy(error: &pourback_text::Error) -> &'static str {
    use pourback_text::Error::*;
    match error {
        NotUtf8 { .. } => NAME_ENCODING,
        UnknownCase => ". Give --lowercase or --cased",
        SetsLength(_) => ". Give --whole-texts to keep every token and pad nothing, or --max-len for windows",
        _ => "",
    }
}

impl From<pourback_text::Error> for Error {
    fn from(error: pourback_text::Error) -> Self {
        match error {
            pourback_text::Error::InFile { path, cause } => Self::from(*cause).at(&path),
            pourback_text::Error::Parameter(problem) => Self::usage(problem),
            pourback_text::Error::Io(cause) => cause.into(),
            other => ErrorKind::Text(other).into(),
        }
    }
}

const NAME_ENCODING: &str =
    ". The file may have another encoding: name it, as in --encoding windows-1252 or --encoding utf-16";
const LEAVE_OUT: &str = ". To go without it, give --except NAME, or --only NAME for each of the others";

/// Every cast that is needed. One without a name is for numbers only.
fn casts(arrays: &[pourback_io::Lacking]) -> String {
    let flag = |array: &pourback_io::Lacking| match array.nearest? {
        nearest if array.dtype.is_number() => Some(format!("--cast {nearest}")),
        nearest => Some(format!("--cast NAME={nearest}")),
    };
    match arrays.iter().map(flag).collect::<Option<BTreeSet<_>>>() {
        Some(flags) => {
            format!(". Give {}, or choose arrays with --only NAME", Vec::from_iter(flags).join(" "))
        }
        None => LEAVE_OUT.into(),
    }
}

fn holding(stranger: &Option<String>) -> String {
    stranger.as_ref().map_or(String::new(), |name| format!(" (it holds {name:?})"))
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.0
    }

    /// The file or folder at fault.
    pub fn path(&self) -> Option<&Path> {
        match self.kind() {
            ErrorKind::Format(error) => error.path().or(self.0.1.as_deref()),
            _ => self.0.1.as_deref(),
        }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        ErrorKind::Usage(message.into()).into()
    }

    /// The same without the flags that `convert` would suggest.
    pub(crate) fn without_remedy(mut self) -> Self {
        if let ErrorKind::Format(cause) = self.kind() {
            self.0.0 = ErrorKind::Unwritable(cause.to_string());
        }
        self
    }

    /// Blames `path`, unless something is blamed already.
    pub(crate) fn at(mut self, path: &Path) -> Self {
        if self.path().is_none() {
            self.0.1 = Some(path.into());
        }
        self
    }
}

impl<K: Into<ErrorKind>> From<K> for Error {
    fn from(kind: K) -> Self {
        Self(Box::new((kind.into(), None)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.1 {
            Some(path) => write!(f, "{}: {}", path.display(), self.kind()),
            None => self.kind().fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// Names the file in an error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().at(path))
    }
}
