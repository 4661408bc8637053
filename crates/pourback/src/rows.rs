//! Pumps chosen rows, in any order.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use pourback_core::{Backend, DType};
use pourback_io::csv::Written;
use tempfile::SpooledTempFile;

use crate::error::At;
use crate::pump::Source;
use crate::tensors::NpyFile;
use crate::{ErrorKind, Folder, Result};

/// Chosen records beyond this size wait for their turn on disk.
const MOST_BYTES_IN_MEMORY: usize = 32 << 20;

/// Reads a `.npy` vector of row numbers, each below `rows`.
pub fn read_row_numbers(path: &Path, rows: u64) -> Result<Vec<u64>> {
    let mut file = NpyFile::open(path)?;
    let (len, dtype) = match *file.shape() {
        // NumPy makes an empty list an array of floats.
        [len] | [len, 1] if len == 0 || file.dtype().is_integer() => (len, file.dtype()),
        _ => return Err(file.mismatch("a vector of row numbers".into())),
    };
    let check = |&word: &i64| {
        let row = if dtype == DType::U64 { i128::from(word as u64) } else { word.into() };
        u64::try_from(row).ok().filter(|&row| row < rows).ok_or(ErrorKind::NoSuchRow { row, rows })
    };
    file.rows(0..len, dtype)?.to_words()?.values()?.iter().map(check).collect::<Result<_, _>>().at(path)
}

impl Folder {
    /// Writes the header and the given rows as they were written. Rows count from 0, and may repeat.
    ///
    /// A record that had no line end gets the file's usual one, unless it comes last. Only the blocks that
    /// hold the rows are pumped.
    pub fn pump_rows(&self, rows: &[u64], out: impl Write, backend: &dyn Backend) -> Result<()> {
        if let Some(&row) = rows.iter().find(|&&row| row >= self.manifest.rows) {
            return Err(ErrorKind::NoSuchRow { row: row.into(), rows: self.manifest.rows }.into());
        }
        let (mut spool, places) = self.spool(rows, backend)?;
        let mut out = BufWriter::with_capacity(1 << 18, out);
        let mut write = |bytes: &[u8]| out.write_all(bytes).map_err(ErrorKind::Write);
        write(self.manifest.head.as_bytes())?;
        let (newline, mut is_open) = (self.fit.csv.dialect().newline, false);
        let mut rest = &places[..];
        while !rest.is_empty() {
            let mut size = 0;
            let fits = |place: &&Place| {
                size += place.len;
                size - place.len < MOST_BYTES_IN_MEMORY
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let bytes = fetch(&mut spool, batch).at(&std::env::temp_dir())?;
            let mut bytes = &bytes[..];
            for place in batch {
                let record = bytes.split_off(..place.len).unwrap_or_default();
                if std::mem::replace(&mut is_open, record.last() != Some(&newline)) {
                    write(self.fit.csv.line_end().as_str().as_bytes())?;
                }
                write(record)?;
            }
        }
        Ok(out.flush().map_err(ErrorKind::Write)?)
    }

    /// Pumps the records in source order, once each, and says where each of `rows` went.
    fn spool(&self, rows: &[u64], backend: &dyn Backend) -> Result<(BufReader<SpooledTempFile>, Vec<Place>)> {
        let mut requests: Vec<(u64, usize)> = rows.iter().copied().zip(0..).collect();
        requests.sort_unstable();
        let within = |block: &Range<u64>| {
            let before = |row: u64| requests.partition_point(|request| request.0 < row);
            &requests[before(block.start)..before(block.end)]
        };
        let scratch = std::env::temp_dir();
        let mut spool = BufWriter::with_capacity(1 << 18, tempfile::spooled_tempfile(MOST_BYTES_IN_MEMORY));
        let (mut places, mut offset) = (vec![Place::default(); rows.len()], 0);
        let keep = |first: u64, written: Written| {
            for repeats in within(&(first..first + written.rows.len() as u64)).chunk_by(|a, b| a.0 == b.0) {
                let record = &written.bytes[written.rows[(repeats[0].0 - first) as usize].clone()];
                spool.write_all(record).at(&scratch)?;
                repeats.iter().for_each(|request| places[request.1] = Place { offset, len: record.len() });
                offset += record.len() as i64;
            }
            Ok(())
        };
        self.pump_blocks(Source::open(self)?, |block| !within(block).is_empty(), keep, backend)?;
        let spool = spool.into_inner().map_err(io::Error::from).at(&scratch)?;
        Ok((BufReader::with_capacity(1 << 15, spool), places))
    }
}

/// Where a record lies in the spool.
#[derive(Debug, Clone, Copy, Default)]
struct Place {
    offset: i64,
    len: usize,
}

/// The records one after another. They are read in the spool's order, which spares a call for each.
fn fetch(spool: &mut BufReader<SpooledTempFile>, places: &[Place]) -> io::Result<Vec<u8>> {
    let mut len = 0;
    let with_target = |&place: &Place| {
        len += place.len;
        (place, len - place.len)
    };
    let mut reads: Vec<_> = places.iter().map(with_target).collect();
    reads.sort_unstable_by_key(|(place, _)| place.offset);
    let (mut bytes, mut position) = (vec![0; len], 0);
    spool.rewind()?;
    for (place, to) in reads {
        spool.seek_relative(place.offset - position)?;
        spool.read_exact(&mut bytes[to..to + place.len])?;
        position = place.offset + place.len as i64;
    }
    Ok(bytes)
}
