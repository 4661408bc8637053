use std::ops::Range;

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
    #[error("unknown dtype {0:?}: the dtypes are {names}", names = DType::ALL.map(DType::name).join(", "))]
    UnknownDType(String),
    #[error("{0} cannot be cast to {1}")]
    Cast(DType, DType),
    #[error("a datetime is beyond the reach of {0}")]
    OutOfReach(DType),
    #[error("{len} values do not settle one extent of shape {shape:?}")]
    Uninferable { len: usize, shape: Vec<isize> },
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
    Index { index: i128, len: usize },
    #[error("{range:?} is not a range within an axis of {len}")]
    Range { range: Range<usize>, len: usize },
    #[error("shape {shape:?} has no element {index:?}")]
    Element { index: Vec<usize>, shape: Vec<usize> },
    #[error("{named} indices are too many for rank {rank}")]
    TooManyIndices { named: usize, rank: usize },
    #[error("{0}")]
    BadSlice(&'static str),
    #[error("{axes:?} does not name each of {rank} axes once")]
    Permutation { axes: Vec<isize>, rank: usize },
    #[error("from offset {offset}, strides {strides:?} do not keep the shape within {len} elements")]
    Strides { strides: Vec<isize>, offset: usize, len: usize },
    #[error("shape {0:?} is neither a vector nor a matrix")]
    NotAMatrix(Vec<usize>),
    #[error("a view that is broadcast or runs backwards needs a copy first")]
    NeedsCopy,
    #[error("row splits must rise from 0 to {elements}, but {fault}")]
    RowSplits { elements: usize, fault: String },
    #[error("a dense array and a ragged one cannot be joined")]
    DenseAndRagged,
    #[error("shape {0:?} is too large for any array")]
    TooLarge(Vec<usize>),
    #[error("there is not enough memory for {0} bytes")]
    OutOfMemory(usize),
    #[error("rank {0} is over the limit of {MAX_RANK}")]
    Rank(usize),
    #[error("a string's offsets are outside its text or inside a character")]
    BadSpan,
    #[error("string {index} is not valid UTF-{bits}")]
    BadText { index: usize, bits: usize },
    #[error("one array holds at most 4 GiB of text")]
    TextTooLong,
    #[error("{0}")]
    Refused(&'static str),
    #[error("expected {expected} {what}, found {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("cannot start threads: {0}")]
    Threads(String),
}

impl Error {
    pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }
}

impl From<!> for Error {
    fn from(never: !) -> Self {
        never
    }
}
