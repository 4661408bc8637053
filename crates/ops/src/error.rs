/// The result of building or running a graph.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tank or a graph failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error(transparent)]
    Array(#[from] pourback_core::Error),
    #[error("node {node:?} ({tank}): {cause}")]
    AtNode { node: String, tank: &'static str, cause: Box<Error> },
    #[error("slot {slot}: expected {expected}, found {found}")]
    Slot { slot: String, expected: String, found: String },
    #[error("expected {expected} {what}, found {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("expected an array, found a list")]
    NotAnArray,
    #[error("{0}")]
    Parameter(String),
    #[error("integer division by zero")]
    DivisionByZero,
    #[error("the name {0:?} is used twice")]
    DuplicateName(String),
    #[error("there is no tube {0:?}")]
    UnknownTube(String),
    #[error("tube {0:?} is neither used nor tapped")]
    DanglingTube(String),
    #[error("the graph is version {0}, which needs a newer pourback")]
    NewerGraph(u32),
    #[error("the outputs alone do not tell the input; pump needs the residual")]
    NeedsResidual,
    #[error("the residual does not belong to these outputs")]
    WrongResidual,
}

impl Error {
    pub(crate) fn slot(slot: &str, expected: impl ToString, found: impl ToString) -> Self {
        Self::Slot { slot: slot.into(), expected: expected.to_string(), found: found.to_string() }
    }

    pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }
}
