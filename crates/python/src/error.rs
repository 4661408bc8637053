//! The libraries' errors as Python's built-in exceptions, with the messages that the command prints.

use std::io;

use pourback::ErrorKind;
use pyo3::PyErr;
use pyo3::exceptions::{PyIndexError, PyValueError};

/// Turns an error of any of the libraries into an exception.
pub trait OrRaise<T> {
    fn or_raise(self) -> Result<T, PyErr>;
}

impl<T, E: Into<pourback::Error>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> Result<T, PyErr> {
        self.map_err(|error| exception(&error.into()))
    }
}

fn exception(error: &pourback::Error) -> PyErr {
    // PyO3 picks the subclass of `OSError`.
    let of_system = |kind| io::Error::new(kind, error.to_string()).into();
    match error.kind() {
        ErrorKind::Io(cause)
        | ErrorKind::Write(cause)
        | ErrorKind::Format(pourback_io::Error::Io(cause) | pourback_io::Error::Open { cause, .. }) => {
            of_system(cause.kind())
        }
        ErrorKind::Exists | ErrorKind::NotOurs(_) | ErrorKind::IsInput | ErrorKind::OtherFit => {
            of_system(io::ErrorKind::AlreadyExists)
        }
        ErrorKind::NoSuchRow { .. } => PyIndexError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}
