//! Data preparation for machine learning that runs backwards.
//!
//! [`pour`] turns a table into a folder of tensors, with a [`Fit`] of its own or an earlier one. [`Folder::pump`] gives the file back byte for byte,
//! and [`Fit::decode`] turns a model's output into valid records. [`convert`] takes arrays from one
//! format to another, and [`run`] pours them through a graph of your own, which [`ops`] builds.
//! A [`FitState`] and a [`ShardedPour`] spread that over many machines, and a [`PouredTable`] opens the result.
//! [`tokenize`] and [`bert`] pour lines of text with a tokenizer from [`text`], and a [`TextFolder`] gives them back.
//!
//! ```
//! use pourback::{Folder, PourOptions, Serial};
//!
//! let scratch = std::env::temp_dir().join(format!("towns-{}", std::process::id()));
//! std::fs::create_dir(&scratch)?;
//! let (table, folder) = (scratch.join("towns.csv"), scratch.join("out"));
//! let text = "town,metres\r\nOslo,23.0\r\n\"Turin\",239.5\r\nOslo,NA";
//! std::fs::write(&table, text)?;
//!
//! let summary = pourback::pour(&table, &folder, &PourOptions::default(), &Serial)?;
//! assert_eq!(summary.report.rows, 3);
//!
//! let mut back = Vec::new();
//! Folder::open(&folder)?.pump(&mut back, &Serial)?;
//! assert_eq!(back, text.as_bytes());
//! # std::fs::remove_dir_all(scratch)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod convert;
mod corpus;
mod decode;
mod error;
pub mod examples;
mod fit;
mod folder;
mod input;
mod listing;
mod mapping;
mod output;
mod page;
mod placement;
mod plural;
mod pour;
mod poured;
mod profile;
mod progress;
mod records;
mod report;
mod residual;
mod run;
mod shards;
mod stamps;
mod store;
mod stored;
mod tensors;
mod verify;

pub use convert::{ConvertOptions, Converted, convert};
pub use corpus::{
    TextFolder, TextLayout, TextOptions, TextReport, TextSummary, TextTensor, TokenizeOptions, bert, tokenize,
};
pub use decode::{DecodeOptions, Decoded};
pub use error::{Error, ErrorKind, Result};
pub use fit::Fit;
pub use folder::Folder;
pub use input::TableSource;
pub use listing::{ArrayListing, Listing, Unreadable};
pub use mapping::Origin;
pub use output::{discard_unfinished, write_file};
// For the command line, whose summaries stand beside these messages.
#[doc(hidden)]
pub use plural::counted;
#[cfg(feature = "arrow")]
pub use pour::Transformer;
pub use pour::{
    ColumnRef, FitState, Header, MAX_COLUMNS, PourOptions, Split, SplitBy, Summary, pour, pour_in_memory,
};
#[cfg(feature = "rayon")]
pub use pourback_core::Threads;
pub use pourback_core::{Auto, Backend, DType, NDArray, Serial};
pub use pourback_io::Registry;
#[cfg(feature = "arrow")]
pub use pourback_io::arrow::table::Table;
pub use pourback_io::text::Encoding;
pub use pourback_ops as ops;
pub use pourback_ops::fit::{Kind, Scale};
pub use pourback_ops::spelling::{DateOrder, DecimalMark, MissingWords};
pub use pourback_text as text;
pub use poured::PouredTable;
pub use progress::Progress;
pub use records::{Destination, PumpOptions, Rows, TableFormat};
pub use report::{ColumnReport, Report};
pub use run::{RunFolder, RunOptions, RunOutput, RunReport, read_graph, run};
pub use shards::{Shard, ShardedPour};
pub use tensors::{ArraySource, Tensor};
