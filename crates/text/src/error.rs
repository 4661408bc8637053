/// The result of loading or running a tokenizer.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why text could not be tokenized or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error("{0}")]
    Parameter(String),
    #[error("the diff is malformed: {0}")]
    BadDiff(String),
}
