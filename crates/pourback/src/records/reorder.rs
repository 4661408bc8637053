//! Records that wait for their turn.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use pourback_io::csv::Written;
use tempfile::SpooledTempFile;

use crate::Result;
use crate::error::At;

/// Records beyond this size wait on disk.
const MOST_BYTES_IN_MEMORY: usize = 32 << 20;

pub(crate) struct Spool {
    file: BufWriter<SpooledTempFile>,
    len: i64,
    /// Where each record of the output lies.
    extents: Vec<Extent>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Extent {
    offset: i64,
    len: usize,
}

impl Spool {
    pub fn new(records: usize) -> Self {
        let file = BufWriter::with_capacity(1 << 18, tempfile::spooled_tempfile(MOST_BYTES_IN_MEMORY));
        Self { file, len: 0, extents: vec![Extent::default(); records] }
    }

    /// Adds records, with the place of each in the output.
    pub fn add(&mut self, written: &Written, places: impl Iterator<Item = usize>) -> Result<()> {
        for (row, place) in written.rows.iter().zip(places) {
            self.extents[place] = Extent { offset: self.len + row.start as i64, len: row.len() };
        }
        self.len += written.bytes.len() as i64;
        self.file.write_all(&written.bytes).at(&std::env::temp_dir())
    }

    /// Gives `write` all the records in their order, many at a time.
    pub fn drain(self, mut write: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
        let file = self.file.into_inner().map_err(io::Error::from).at(&std::env::temp_dir())?;
        let (mut file, mut rest) = (BufReader::with_capacity(1 << 15, file), &self.extents[..]);
        while !rest.is_empty() {
            let mut size = 0;
            let fits = |extent: &&Extent| {
                size += extent.len;
                size - extent.len < MOST_BYTES_IN_MEMORY
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
            write(fetch(&mut file, batch).at(&std::env::temp_dir())?)?;
        }
        Ok(())
    }
}

/// The records one after another. They are read in the spool's order, which spares a call for each.
fn fetch(spool: &mut BufReader<SpooledTempFile>, extents: &[Extent]) -> io::Result<Vec<u8>> {
    let mut len = 0;
    let with_target = |&extent: &Extent| {
        len += extent.len;
        (extent, len - extent.len)
    };
    let mut reads: Vec<_> = extents.iter().map(with_target).collect();
    reads.sort_unstable_by_key(|(extent, _)| extent.offset);
    let (mut bytes, mut position) = (vec![0; len], 0);
    spool.rewind()?;
    for (extent, to) in reads {
        spool.seek_relative(extent.offset - position)?;
        spool.read_exact(&mut bytes[to..to + extent.len])?;
        position = extent.offset + extent.len as i64;
    }
    Ok(bytes)
}
