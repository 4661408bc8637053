//! File formats that lose nothing: [`csv`] with its exact layout, streaming [`npy`] files, and a
//! checksummed [`container`] of [`pack`]ed arrays.
//!
//! ```
//! use pourback_core::SharedText;
//! use pourback_io::csv::{Dialect, Records};
//!
//! let text = "1,\"a \"\"b\"\"\"\r\n\n2,c";
//! let table = Records::scan(SharedText::new(text.into())?, Dialect::default(), 1).into_table(2, 0)?;
//! let mut layout = table.layout()?;
//! let columns = table.columns(&mut layout).collect::<Result<Vec<_>, _>>()?;
//! assert_eq!(columns[1].strings()?.at(0), "a \"b\"");
//! assert_eq!(layout.write(columns.into_iter().map(Ok::<_, pourback_io::Error>), Dialect::default())?.bytes, text.as_bytes());
//! # Ok::<(), pourback_io::Error>(())
//! ```
//!
//! This crate never interprets a cell, and never opens a path.

#[cfg(target_endian = "big")]
compile_error!("arrays are written in this machine's byte order, and the formats here are little-endian");

pub mod container;
pub mod csv;
mod error;
pub mod npy;
pub mod pack;

pub use error::{Error, Result};

/// The 64-bit XXH3 hash that guards stored data.
pub fn checksum(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
