//! CSV that comes back byte for byte.
//!
//! A [`BlockReader`] cuts a stream between records. [`Records::scan`] finds a block's fields, and a
//! [`Table`] splits them exactly into cells and a [`Layout`]: quotes, line ends and the lines that are not
//! records. [`Layout::write`] joins the two again.
//!
//! Quoting is that of RFC 4180, and lenient where people and programs are:
//!
//! - A quote opens a cell only at its start, or after spaces. Elsewhere it is text, as in `12" pipe`.
//! - A cell with more text after its closing quote, such as `"Big" Jim`, is taken as it stands. If it
//!   spans lines it is an error, because that is how a quote that was never closed looks.

mod blocks;
mod join;
mod layout;
mod quoting;
mod records;
mod separators;
mod table;

pub use blocks::{Block, BlockReader};
pub use layout::{Layout, LineEnd, Written};
pub use records::{Record, Records};
pub use table::Table;

/// The longest record that is read.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// The bytes that separate fields and records. Both are ASCII, and neither is a quote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    /// What separates fields, or `None` in a file of one column.
    pub delimiter: Option<u8>,
    /// What ends a record: `\n`, which may have `\r` before it, or `\r`.
    pub newline: u8,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { delimiter: Some(b','), newline: b'\n' }
    }
}

impl Dialect {
    /// The delimiter, or a byte that adds no separators if there is none.
    fn delimiter_byte(self) -> u8 {
        self.delimiter.unwrap_or(self.newline)
    }
}

fn count_lines(text: &[u8], newline: u8) -> u64 {
    memchr::memchr_iter(newline, text).count() as u64
}
