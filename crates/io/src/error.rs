use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pourback_core::DType;

use crate::csv::MAX_RECORD_BYTES;

/// The result of reading or writing a format.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. Lines count from 1, and columns from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Array(#[from] pourback_core::Error),
    #[error("line {line}: byte 0x{byte:02X} is not valid UTF-8")]
    NotUtf8 { line: u64, byte: u8 },
    #[error("line {line}: {found} field{} where {expected} were expected", if *found == 1 { "" } else { "s" })]
    RaggedRecord { line: u64, found: usize, expected: usize },
    #[error("line {line}: the quote that opens field {} is never closed", column + 1)]
    UnclosedQuote { line: u64, column: usize },
    #[error("line {line}: the record is over the limit of {} MiB", MAX_RECORD_BYTES >> 20)]
    RecordTooLong { line: u64 },

    #[error("the table is damaged or not supported ({0})")]
    Table(String),

    #[error("not a pourback container")]
    NotAContainer,
    #[error("its format is version {0}, which needs a newer pourback")]
    NewerFormat(u32),
    #[error("it is damaged: {0}")]
    Damaged(&'static str),

    #[error("{}: {cause}", path.display())]
    Open { path: PathBuf, cause: std::io::Error },
    #[error("{}byte {offset}: {cause}", path.as_ref().map_or(String::new(), |path| format!("{}: ", path.display())))]
    Unreadable { path: Option<Arc<Path>>, offset: u64, cause: String },
    #[error("{cause} (in the array {name:?})")]
    InArray { name: String, cause: Box<Error> },
    #[error("there is no array {name:?}{}", cause.as_ref().map_or(String::new(), |cause| format!(" that can be read: {cause}")))]
    NoSuchArray { name: String, cause: Option<String> },

    #[error("{format} holds exactly one array, but there are {}", first_names(names))]
    NotOneArray { format: String, names: Vec<String> },
    #[error("{format} cannot hold {}", lacking(arrays))]
    NoSuchDType { format: String, arrays: Vec<Lacking> },
    #[error("in {format}, the name {name:?} is taken")]
    NameTaken { format: String, name: String },
    #[error("{format} cannot hold {name:?}: {cause}")]
    CannotHold { format: String, name: String, cause: String },

    #[error("the {splits} row splits of {name:?} and their number do not fit a padded length of {len}")]
    NoRoomToPad { name: String, splits: usize, len: usize },
    #[error("data with {theirs:?} features, truths and weights cannot be appended to data with {ours:?}")]
    UnlikeGroups { ours: [usize; 3], theirs: [usize; 3] },
    #[error("a blank array cannot be appended to one that is not")]
    BlankRows,
    #[error("the arrays do not all have the same rows and row splits")]
    UnlikeRows,
    #[error("batches need a size of at least 1, and at least one row")]
    NoBatches,
}

/// An array whose dtype a format lacks.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lacking {
    /// The array's name.
    pub name: String,
    /// Its dtype.
    pub dtype: DType,
    /// The least harmful of the format's dtypes to cast it to, if any will do.
    pub nearest: Option<DType>,
}

fn lacking(arrays: &[Lacking]) -> String {
    let others: Vec<_> = arrays.iter().skip(1).map(|array| array.name.clone()).collect();
    let first = arrays
        .first()
        .map(|Lacking { name, dtype, .. }| format!("{name:?}, which is {dtype}"))
        .unwrap_or_default();
    if others.is_empty() { first } else { format!("{first}, nor {}", first_names(&others)) }
}

impl Error {
    /// The file that the message names.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Open { path, .. } => Some(path),
            Self::Unreadable { path, .. } => path.as_deref(),
            Self::InArray { cause, .. } => cause.path(),
            _ => None,
        }
    }

    /// The error for an array that a format has no way to store.
    pub fn cannot_hold(format: &str, name: &str, cause: impl Display) -> Self {
        Self::CannotHold { format: format.into(), name: name.into(), cause: cause.to_string() }
    }
}

/// The first few names, quoted, for a message.
pub fn first_names(names: &[String]) -> String {
    const MOST: usize = 8;
    let quoted: Vec<_> = names.iter().take(MOST).map(|name| format!("{name:?}")).collect();
    match names.len() {
        0 => "none".into(),
        1..=MOST => quoted.join(", "),
        len => format!("{} and {} more", quoted.join(", "), len - MOST),
    }
}
