/// The result of building or running a graph.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tank or a graph failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error(transparent)]
    Array(#[from] pourback_core::Error),
    #[error("node {node:?} ({}): {cause}", tank.escape_debug())]
    AtNode { node: String, tank: String, cause: Box<Error> },
    #[error("{side} {name:?}: {cause}")]
    AtEnd { side: &'static str, name: String, cause: Box<Error> },
    #[error("slot {}: expected {expected}, found {found}", slot.escape_debug())]
    Slot { slot: String, expected: String, found: String },
    #[error("expected {expected}, found {found}")]
    Type { expected: String, found: String },
    #[error("expected {expected} {what}, found {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("{0}")]
    Parameter(String),
    #[error("there is no {what} {name:?}{}", among(known))]
    Unknown { what: &'static str, name: String, known: Vec<String> },
    #[error("the name {0:?} is used twice")]
    DuplicateName(String),
    #[error("it was given no value")]
    NotGiven,
    #[error("it was given two values")]
    GivenTwice,
    #[error("it is plugged, so it takes no value. Unplug it first")]
    Plugged,
    #[error("a tube of another graph was used")]
    ForeignTube,
    #[error("the {what} {name:?} is not registered")]
    Unregistered { what: &'static str, name: String },
    #[error("it is not a saved graph: {0}")]
    Json(String),
    #[error("the graph is version {0}, which needs a newer pourback")]
    NewerGraph(u32),
    #[error("the transform {0:?} has not been fitted")]
    NotFitted(String),
    #[error("the outputs alone do not tell the input; pump needs the residual")]
    NeedsResidual,
    #[error("the residual does not belong to these outputs")]
    WrongResidual,
}

fn among(known: &[String]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = known.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    match known.len() {
        0 => String::new(),
        1..=SHOWN => format!(", only {}", shown.join(", ")),
        all => format!(", only {} and {} more", shown.join(", "), all - SHOWN),
    }
}

impl Error {
    /// The error for a slot that holds something else than its tank takes.
    pub fn slot(slot: &str, expected: impl ToString, found: impl ToString) -> Self {
        Self::Slot { slot: slot.into(), expected: expected.to_string(), found: found.to_string() }
    }

    pub(crate) fn wrong_type(expected: impl ToString, found: impl ToString) -> Self {
        Self::Type { expected: expected.to_string(), found: found.to_string() }
    }

    pub(crate) fn unknown<'a>(what: &'static str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        Self::Unknown { what, name: name.into(), known: known.map(String::from).collect() }
    }

    pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Json(error.to_string())
    }
}

impl From<pourback_text::Error> for Error {
    fn from(error: pourback_text::Error) -> Self {
        Self::Parameter(error.to_string())
    }
}

/// Fails with `problem` unless a tank's parameters are `valid`.
pub(crate) fn ensure(valid: bool, problem: &str) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::Parameter(problem.into())) }
}
