use std::io;
use std::path::PathBuf;

use crate::MAX_LINE_BYTES;

/// The result of loading or running a tokenizer.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why text could not be tokenized or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Array(#[from] pourback_core::Error),
    #[error("{0}")]
    Parameter(String),
    #[error("the diff is malformed: {0}")]
    BadDiff(String),

    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },
    #[error("it is not a usable tokenizer: {0}")]
    BadTokenizer(String),
    #[error("it sets {0}, which pourback does not honour")]
    Unhonoured(String),
    #[error("it sets {0}, which pourback never applies, so the ids would differ")]
    SetsLength(&'static str),
    #[error("nothing beside it says whether the model takes lower case")]
    UnknownCase,
    #[error("there is no such file or folder, and the Hugging Face Hub gave no tokenizer by that name: {0}")]
    Hub(String),
    #[error("the tokenizer failed: {0}")]
    Tokenizer(String),

    #[error("line {line}, byte {byte} (offset {offset} in the file): 0x{value:02x} is not valid UTF-8")]
    NotUtf8 { line: u64, byte: usize, offset: u64, value: u8 },
    #[error("line {0} is longer than the limit of {mib} MiB", mib = MAX_LINE_BYTES >> 20)]
    LineTooLong(u64),
    #[error("{id} is not an id: the vocabulary has {len}, numbered from 0")]
    NoSuchId { id: i64, len: usize },
    #[error("the residual does not belong to these ids")]
    WrongResidual,
}

/// Fails with `problem` unless the caller's parameters are `valid`.
pub(crate) fn ensure(valid: bool, problem: impl ToString) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::Parameter(problem.to_string())) }
}
