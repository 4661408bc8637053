//! From a poured folder back to records: all of them or chosen ones, as they were or with a model's changes.

mod block;
mod encode;
mod frames;
mod job;
mod marks;
mod reorder;
#[cfg(feature = "arrow")]
mod typed;
mod writer;

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use pourback_core::{Backend, DType};
use serde::{Deserialize, Serialize};

pub(crate) use self::block::StoredBlock;
pub(crate) use self::encode::{Encoded, Encoder, OutColumn, Piece, package};
pub(crate) use self::frames::Frames;
pub(crate) use self::job::write_records;
pub(crate) use self::reorder::Spool;
pub use self::writer::Destination;
pub(crate) use self::writer::Writer;
use crate::error::At;
use crate::poured::Folders;
use crate::tensors::NpyFile;
use crate::{ArraySource, ErrorKind, Folder, Progress, Result};

/// How a table is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum TableFormat {
    Csv,
    CsvGzip,
    CsvZstd,
    Parquet,
    Arrow,
    ArrowStream,
}

impl TableFormat {
    /// The format that a file's extension names, if it names one.
    pub fn of_path(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "csv" | "tsv" | "txt" => Self::Csv,
            "gz" => Self::CsvGzip,
            "zst" => Self::CsvZstd,
            "parquet" | "pq" => Self::Parquet,
            "arrow" | "feather" | "ipc" => Self::Arrow,
            "arrows" => Self::ArrowStream,
            _ => return None,
        })
    }

    /// Whether its columns have types.
    pub(crate) fn is_typed(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::ArrowStream)
    }
}

/// Which records of a folder are meant.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Rows {
    /// Each, in source order.
    #[default]
    All,
    /// These, counted from 0, in any order and with any repeats.
    Listed(Vec<u64>),
}

impl Rows {
    /// Reads a vector of row numbers, each below `rows`.
    pub fn read(numbers: &ArraySource, rows: u64) -> Result<Self> {
        let file = NpyFile::given(numbers, "rows")?;
        let (len, dtype) = match *file.shape() {
            // NumPy makes an empty list an array of floats.
            [len] | [len, 1] if len == 0 || file.dtype().is_integer() => (len, file.dtype()),
            _ => return Err(file.mismatch("a vector of row numbers".into())),
        };
        let check = |&word: &i64| {
            let row = if dtype == DType::U64 { i128::from(word as u64) } else { word.into() };
            u64::try_from(row).ok().filter(|&row| row < rows).ok_or(ErrorKind::NoSuchRow { row, rows })
        };
        file.rows(0..len, dtype)?
            .to_words()?
            .values()?
            .iter()
            .map(check)
            .collect::<Result<_, _>>()
            .map(Self::Listed)
            .at(&file.path)
    }
}

/// What to pump, and how to write it.
#[derive(Debug, Clone, Default)]
pub struct PumpOptions {
    /// Listed rows come after the header as they were written, and a record that had no line end gets the usual one,
    /// unless it comes last. Only the blocks that hold them are read.
    pub rows: Rows,
    /// The default is that of the source, without compression.
    pub format: Option<TableFormat>,
    /// Who hears how far it has come.
    pub progress: Progress,
}

/// The rows that are wanted, sorted, each with its place in the output.
pub(crate) struct Requests {
    /// `None` for all rows.
    sorted: Option<Vec<(u64, usize)>>,
    pub len: usize,
    is_in_order: bool,
    /// Whether all rows are written as listed ones are.
    lists_all: bool,
}

/// The part of the output that one block gives.
pub(crate) struct Choice {
    /// Its rows, unless all are wanted.
    pub picks: Option<Vec<usize>>,
    /// Where each goes.
    pub places: Places,
}

pub(crate) enum Places {
    Run(Range<usize>),
    Scattered(Vec<usize>),
}

impl Places {
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let (run, scattered) = match self {
            Self::Run(run) => (run.clone(), &[][..]),
            Self::Scattered(places) => (0..0, &places[..]),
        };
        run.chain(scattered.iter().copied())
    }
}

impl Requests {
    pub fn new(rows: &Rows, all: u64) -> Result<Self> {
        let Rows::Listed(rows) = rows else {
            return Ok(Self { sorted: None, len: all as usize, is_in_order: true, lists_all: false });
        };
        if let Some(&row) = rows.iter().find(|&&row| row >= all) {
            return Err(ErrorKind::NoSuchRow { row: row.into(), rows: all }.into());
        }
        let mut sorted: Vec<_> = rows.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        Ok(Self { sorted: Some(sorted), len: rows.len(), is_in_order: rows.is_sorted(), lists_all: false })
    }

    fn is_all(&self) -> bool {
        self.sorted.is_none()
    }

    pub fn within(&self, block: &Range<u64>) -> Option<Range<usize>> {
        let before =
            |row: u64| self.sorted.as_ref().map(|sorted| sorted.partition_point(|request| request.0 < row));
        Some(before(block.start)?..before(block.end)?)
    }

    pub fn choice(&self, block: &Range<u64>) -> Choice {
        let Some((sorted, run)) = self.sorted.as_ref().zip(self.within(block)) else {
            let picks = self.lists_all.then(|| (0..(block.end - block.start) as usize).collect());
            return Choice { picks, places: Places::Run(block.start as usize..block.end as usize) };
        };
        let (picks, places) =
            sorted[run.clone()].iter().map(|&(row, place)| ((row - block.start) as usize, place)).unzip();
        Choice {
            picks: Some(picks),
            places: if self.is_in_order { Places::Run(run) } else { Places::Scattered(places) },
        }
    }
}

impl Folder {
    /// Writes the file that was poured: the bytes of a text, or the schema, values and nulls of a typed table.
    ///
    /// Each block is checked before it is written, so `out` gets only right bytes, even if it gets too few.
    pub fn pump(&self, out: impl Write + Send, backend: &dyn Backend) -> Result<()> {
        self.pump_with(&PumpOptions::default(), out, backend)
    }

    /// As [`pump`](Self::pump), for some rows or to another format.
    pub fn pump_with(
        &self,
        options: &PumpOptions,
        mut out: impl Write + Send,
        backend: &dyn Backend,
    ) -> Result<()> {
        write_records(Folders::only(self), options, None, Destination::Bytes(&mut out), None, backend)
            .map(drop)
    }
}
