//! How numbers, dates and missing values are written.
//!
//! Reading a column splits each cell exactly into a value and a spelling, and writing joins them again.
//! Writing is part of the stored format: its output for a given value and spelling never changes.

mod book;
mod datetime;
mod number;
mod out;
pub(crate) mod words;

pub(crate) use book::{Book, Spelling, write_cells};
pub(crate) use datetime::{DateColumn, DateEvidence};
pub use datetime::{DateOrder, DatePattern};
pub(crate) use number::{Decimal, NumberColumn, NumberEvidence, floats};
pub use number::{DecimalMark, NO_NUMBER, NumberSpelling};
use out::Out;
pub use words::MissingWords;
