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
    #[error("not a usable .npy file: {0}")]
    Npy(String),
    #[error("not a pourback container")]
    NotAContainer,
    #[error("its format is version {0}, which needs a newer pourback")]
    NewerFormat(u32),
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
}
