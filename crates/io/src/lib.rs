//! File formats that lose nothing.
//!
//! # Arrays
//!
//! | Files | Module |
//! | --- | --- |
//! | NumPy's `.npy` and `.npz` | [`npy`], [`npz`] |
//! | `.safetensors` | [`safetensors`] |
//! | DeepJetCore's `.djcsa` and `.djctd`, with `SimpleArray`, `TrainData` and batches | [`deepjetcore`] |
//! | ND4J's FlatArrays, SameDiff graphs, streams and model zips | [`nd4j`] |
//! | `.tfrecord` | [`tfrecord`] |
//! | `.parquet` and `.arrow` | `arrow`, with the feature of that name |
//!
//! Each is a [`Format`], which reads a [`Source`] into [`Contents`] and writes them. A [`Registry`] finds one by
//! its name or by a path.
//!
//! ```
//! use pourback_io::arrays::{Auto, NDArray, Ragged};
//! use pourback_io::{Contents, Entry, Format, Source, npz::Npz};
//!
//! let tracks = Ragged::new(NDArray::from([0.5f32, 1.5, 2.5]), vec![0, 2, 3])?;
//! let mut file = std::io::Cursor::new(Vec::new());
//! Npz::default().write(Contents::from_iter([Entry::new("tracks", tracks)]), &mut file, &Auto)?;
//!
//! // `Source::open` takes a path.
//! let contents = Npz::default().read(&Source::from(file.into_inner()), &Auto)?;
//! assert_eq!(contents.get("tracks_row_splits")?.values.load(&Auto)?, NDArray::from([0i64, 2, 3]));
//! # Ok::<(), pourback_io::Error>(())
//! ```
//!
//! A damaged or unsupported file gives an error with its path, the byte offset and the cause.
//!
//! # Tables
//!
//! [`csv`] keeps a file's exact layout, and never interprets a cell. A [`container`] holds [`pack`]ed arrays
//! with checksums. [`text`] undoes compression and encodings, and `arrow::table` gives Parquet and Arrow files as [`Series`].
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

#[cfg(target_endian = "big")]
compile_error!("arrays are written in this machine's byte order, and the formats here are little-endian");

mod adapt;
mod archive;
#[cfg(feature = "arrow")]
pub mod arrow;
pub mod container;
mod contents;
pub mod csv;
mod cursor;
pub mod deepjetcore;
mod error;
mod format;
mod lazy;
pub mod nd4j;
pub mod npy;
pub mod npz;
pub mod pack;
mod pieces;
mod rows;
pub mod safetensors;
mod series;
mod source;
pub mod text;
pub mod tfrecord;

pub use adapt::{Adapted, Note};
pub use contents::{Contents, Entry, Labels, MISSING_SUFFIX, ROW_SPLITS_SUFFIX};
pub use error::{Error, Lacking, Result, first_names};
pub use format::{Abilities, Format, Registry, Sink};
pub use lazy::{ByteOrder, LazyArray};
/// The crate `pourback-core`, whose types this one takes and gives.
pub use pourback_core as arrays;
pub use series::{Extras, Series};
pub use source::{Source, SourceReader};

/// The 64-bit XXH3 hash that guards stored data.
pub fn checksum(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
