use crate::{DType, MAX_RANK};

/// The result of an array operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an array operation failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error("expected {expected} values, found {found}")]
    WrongDType { expected: DType, found: DType },
    #[error("{0} values are not supported here")]
    Unsupported(DType),
    #[error("{0} and {1} have no common type")]
    NoCommonType(DType, DType),
    #[error("unknown dtype {0:?}")]
    UnknownDType(String),
    #[error("{len} values do not fill shape {shape:?}")]
    WrongLength { len: usize, shape: Vec<usize> },
    #[error("shape {0:?} does not broadcast to {1:?}")]
    Broadcast(Vec<usize>, Vec<usize>),
    #[error("shapes {0:?} and {1:?} cannot be joined")]
    Join(Vec<usize>, Vec<usize>),
    #[error("there are no arrays to join")]
    NothingToJoin,
    #[error("axis {axis} is out of range for rank {rank}")]
    Axis { axis: isize, rank: usize },
    #[error("index {index} is out of range for an axis of {len}")]
    Index { index: usize, len: usize },
    #[error("rank {0} is over the limit of {MAX_RANK}")]
    Rank(usize),
    #[error("a string's offsets are outside its text or inside a character")]
    BadSpan,
    #[error("one array holds at most 4 GiB of text")]
    TextTooLong,
    #[error("cannot start threads: {0}")]
    Threads(String),
}
