//! Pumps chosen rows, in any order.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use pourback_core::{Backend, DType};
use pourback_io::csv::Written;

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
        let mut distinct = rows.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        if let Some(&row) = distinct.last().filter(|&&row| row >= self.manifest.rows) {
            return Err(ErrorKind::NoSuchRow { row: row.into(), rows: self.manifest.rows }.into());
        }
        let within = |block: &Range<u64>| {
            &distinct[distinct.partition_point(|&row| row < block.start)
                ..distinct.partition_point(|&row| row < block.end)]
        };

        let scratch = std::env::temp_dir();
        let mut records = BufWriter::new(tempfile::spooled_tempfile(MOST_BYTES_IN_MEMORY));
        let mut offsets = vec![0];
        let keep = |first: u64, written: Written| {
            for &row in within(&(first..first + written.rows.len() as u64)) {
                let record = &written.bytes[written.rows[(row - first) as usize].clone()];
                records.write_all(record).at(&scratch)?;
                offsets.push(offsets[offsets.len() - 1] + record.len() as u64);
            }
            Ok(())
        };
        self.pump_blocks(Source::open(self)?, |block| !within(block).is_empty(), keep, backend)?;
        let mut records = records.into_inner().map_err(io::Error::from).at(&scratch)?;

        let mut out = BufWriter::with_capacity(1 << 18, out);
        let mut record = self.manifest.head.clone().into_bytes();
        let newline = self.fit.csv.dialect().newline;
        for (position, row) in rows.iter().enumerate() {
            if position > 0 && record.last() != Some(&newline) {
                record.extend(self.fit.csv.line_end().as_str().bytes());
            }
            out.write_all(&record).map_err(ErrorKind::Write)?;
            let place = distinct.partition_point(|other| other < row);
            record.resize((offsets[place + 1] - offsets[place]) as usize, 0);
            records
                .seek(SeekFrom::Start(offsets[place]))
                .and_then(|_| records.read_exact(&mut record))
                .at(&scratch)?;
        }
        Ok(out.write_all(&record).and_then(|()| out.flush()).map_err(ErrorKind::Write)?)
    }
}
