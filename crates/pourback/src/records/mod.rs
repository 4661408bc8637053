//! From a poured folder back to records: all of them or chosen ones, as they were or with a model's changes.

mod block;
mod encode;
mod reorder;
#[cfg(feature = "arrow")]
mod typed;
mod writer;

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use pourback_core::{Backend, DType, NDArray, pipeline};
use pourback_io::{container, npy};
use serde::{Deserialize, Serialize};

pub(crate) use self::block::StoredBlock;
pub(crate) use self::encode::{Encoded, Encoder, OutColumn, Piece, package};
pub(crate) use self::reorder::Spool;
pub(crate) use self::writer::Writer;
use crate::decode::Editor;
use crate::error::At;
use crate::residual::{self, Block, damaged};
use crate::tensors::NpyFile;
use crate::{Decoded, Error, ErrorKind, Folder, Progress, Result, folder};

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
            _ => return None,
        })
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
    /// Reads a `.npy` vector of row numbers, each below `rows`.
    pub fn read(path: &Path, rows: u64) -> Result<Self> {
        let file = NpyFile::open(path)?;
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
            .at(path)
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
            return Ok(Self { sorted: None, len: all as usize, is_in_order: true });
        };
        if let Some(&row) = rows.iter().find(|&&row| row >= all) {
            return Err(ErrorKind::NoSuchRow { row: row.into(), rows: all }.into());
        }
        let mut sorted: Vec<_> = rows.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        Ok(Self { sorted: Some(sorted), len: rows.len(), is_in_order: rows.is_sorted() })
    }

    pub fn within(&self, block: &Range<u64>) -> Option<Range<usize>> {
        let before =
            |row: u64| self.sorted.as_ref().map(|sorted| sorted.partition_point(|request| request.0 < row));
        Some(before(block.start)?..before(block.end)?)
    }

    pub fn choice(&self, block: &Range<u64>) -> Choice {
        let Some((sorted, run)) = self.sorted.as_ref().zip(self.within(block)) else {
            return Choice { picks: None, places: Places::Run(block.start as usize..block.end as usize) };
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
        self.write_records(options, None, &mut out, None, backend).map(drop)
    }

    pub(crate) fn write_records(
        &self,
        options: &PumpOptions,
        editor: Option<&Editor<'_>>,
        out: &mut (dyn Write + Send),
        marks: Option<&mut (dyn Write + Send)>,
        backend: &dyn Backend,
    ) -> Result<Decoded> {
        let requests = Requests::new(&options.rows, self.manifest.rows)?;
        let encoder = Encoder::for_folder(self, editor, options.format)?;
        let (files, texts, mut frames) = (self.open_tensors()?, self.open_texts()?, Frames::open(self)?);
        let mut writer = Writer::new(&encoder, out, (!requests.is_in_order).then_some(requests.len))?;
        let mut marks = marks
            .map(|out| Marks::new(out, [requests.len, encoder.columns.len()], requests.is_in_order))
            .transpose()?;

        let work = |(packed, rows): (Vec<u8>, Range<u64>)| {
            let choice = requests.choice(&rows);
            let block = StoredBlock::open(
                self,
                &files,
                texts.as_ref(),
                &packed,
                rows.clone(),
                choice.picks.as_deref(),
            )?;
            let (edits, counts) =
                editor.map(|editor| editor.edits(&block, &choice.places)).transpose()?.unwrap_or_default();
            let last = choice.places.iter().position(|place| place + 1 == requests.len);
            let encoded =
                encoder.encode_block(&block, &edits, last).at(&self.path.join(residual::FILE_NAME))?;
            let encoded = if requests.is_in_order { encoder.package(encoded)? } else { encoded };
            Ok::<_, Error>((encoded, choice.places, edits, counts, rows.end))
        };
        let mut total = Decoded { rows: requests.len as u64, ..Decoded::default() };
        let sink = |(encoded, places, edits, counts, done): (Encoded, Places, Vec<_>, Decoded, u64)| {
            total += counts;
            marks.iter_mut().try_for_each(|marks| marks.add(&edits, &places))?;
            options.progress.report("writing", done, Some(self.manifest.rows))?;
            writer.write(encoded, &places)
        };
        pipeline(backend, || frames.next(&requests), work, sink)?;
        writer.finish()?;
        marks.map_or(Ok(()), Marks::finish)?;
        Ok(total)
    }
}

/// The blocks of a residual, in order.
pub(crate) struct Frames<'a> {
    folder: &'a Folder,
    reader: container::Reader<File>,
    rows: u64,
    blocks: u64,
}

impl<'a> Frames<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let (_, reader) = folder::open_residual(&folder.path.join(residual::FILE_NAME))?;
        Ok(Self { folder, reader, rows: 0, blocks: 0 })
    }

    /// The next block that has some of the `requests`, and its rows.
    fn next(&mut self, requests: &Requests) -> Result<Option<(Vec<u8>, Range<u64>)>> {
        let mut skip = || {
            let is_needless = |tail| {
                let end = self.rows + u64::from(u32::from_le_bytes(tail));
                let is_needless = requests.within(&(self.rows..end)).is_some_and(|run| run.is_empty());
                (self.rows, self.blocks) =
                    if is_needless { (end, self.blocks + 1) } else { (self.rows, self.blocks) };
                is_needless
            };
            self.reader.skip_if(is_needless).at(&self.folder.path.join(residual::FILE_NAME))
        };
        while requests.sorted.is_some() && skip()? {}
        self.read()
    }

    pub fn read(&mut self) -> Result<Option<(Vec<u8>, Range<u64>)>> {
        let manifest = &self.folder.manifest;
        let mut read = || {
            let Some(frame) = self.reader.read()? else {
                let is_whole = (self.blocks, self.rows) == (manifest.blocks, manifest.rows);
                return if is_whole { Ok(None) } else { Err(damaged("it ends too early")) };
            };
            let (packed, len) = Block::open(frame)?;
            let rows = self.rows..self.rows + len as u64;
            (self.blocks, self.rows) = (self.blocks + 1, rows.end);
            if self.blocks > manifest.blocks || self.rows > manifest.rows {
                return Err(damaged("it goes on past its end"));
            }
            Ok(Some((packed, rows)))
        };
        read().at(&self.folder.path.join(residual::FILE_NAME))
    }
}

/// The `.npy` file that says which cells were decoded.
struct Marks<'a> {
    file: npy::Writer<&'a mut (dyn Write + Send)>,
    width: usize,
    /// All of them, if the rows do not come in order.
    waiting: Option<Vec<bool>>,
}

impl<'a> Marks<'a> {
    fn new(out: &'a mut (dyn Write + Send), shape: [usize; 2], is_in_order: bool) -> Result<Self> {
        let waiting = (!is_in_order).then(|| vec![false; shape[0] * shape[1]]);
        Ok(Self { file: npy::Writer::new(out, DType::Bool, &shape)?, width: shape[1], waiting })
    }

    fn add(&mut self, edits: &[crate::decode::Edit], places: &Places) -> Result<()> {
        let (width, places) = (self.width, Vec::from_iter(places.iter()));
        let cells = edits.iter().flat_map(|edit| edit.rows.marked().map(|row| (row, edit.column)));
        if let Some(all) = &mut self.waiting {
            cells.for_each(|(row, column)| all[places[row] * width + column] = true);
            return Ok(());
        }
        let mut block = vec![false; places.len() * width];
        cells.for_each(|(row, column)| block[row * width + column] = true);
        Ok(self.file.write(&NDArray::from_vec(block))?)
    }

    fn finish(mut self) -> Result<()> {
        self.file.write(&NDArray::from_vec(self.waiting.unwrap_or_default()))?;
        Ok(self.file.finish().map(drop)?)
    }
}
