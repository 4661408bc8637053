//! From a poured folder back to its file.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use pourback_core::{Backend, NDArray, pipeline};
use pourback_io::csv::Written;
use pourback_io::{checksum, container};
use pourback_ops::Ends;

use crate::error::At;
use crate::residual::{self, Block, damaged};
use crate::tensors::{NpyFile, PerTensor};
use crate::{Error, ErrorKind, Folder, Result, Tensor, folder};

impl Folder {
    /// Writes the file that was poured, byte for byte.
    ///
    /// Each block is checked before it is written, so `out` gets only right bytes, even if it gets too few.
    pub fn pump(&self, mut out: impl Write + Send, backend: &dyn Backend) -> Result<()> {
        let source = Source::open(self)?;
        out.write_all(self.manifest.head.as_bytes()).map_err(ErrorKind::Write)?;
        let write = |_, written: Written| Ok(out.write_all(&written.bytes).map_err(ErrorKind::Write)?);
        self.pump_blocks(source, |_| true, write, backend)?;
        Ok(out.flush().map_err(ErrorKind::Write)?)
    }

    /// Gives `sink` the first row and the text of each block whose rows are `wanted`.
    pub(crate) fn pump_blocks(
        &self,
        mut source: Source<'_>,
        wanted: impl Fn(&Range<u64>) -> bool + Sync,
        mut sink: impl FnMut(u64, Written) -> Result<()> + Send,
        backend: &dyn Backend,
    ) -> Result<()> {
        let residual_path = source.residual_path.clone();
        let work = |stored: Stored| Ok((stored.rows.start, self.pump_block(stored).at(&residual_path)?));
        pipeline(backend, || source.next(&wanted), work, |(first, written)| sink(first, written))
    }

    fn pump_block(&self, stored: Stored) -> Result<Written> {
        let block = Block::unpack(&stored.packed, &self.fit)?;
        let mut vectors = PerTensor::default();
        for ((tensor, matrix), expected) in stored.tensors.into_iter().zip(block.tensor_checksums) {
            if checksum(&matrix.to_bytes()?) != expected {
                let changed = ErrorKind::ChangedRows {
                    first: stored.rows.start,
                    last: stored.rows.end.saturating_sub(1),
                };
                return Err(changed).at(&self.path.join(tensor.file_name()));
            }
            vectors[tensor as usize] = matrix.to_columns()?;
        }
        let cells =
            self.fit.columns.iter().zip(block.columns).enumerate().map(|(index, (column, residual))| {
                let taps = self.fit.placement.gather(index, &vectors).unwrap_or_default();
                only_cells(column.graph.pump(taps, &residual)?)
            });
        let written = block.layout.write(cells, self.fit.csv.dialect())?;
        if checksum(&written.bytes) != block.text_checksum {
            return Err(damaged("the text that it gives does not match its checksum"));
        }
        Ok(written)
    }
}

/// What the one funnel of a column's graph gives back.
pub(crate) fn only_cells(funnels: Ends) -> Result<NDArray> {
    let cells = funnels
        .into_iter()
        .next()
        .ok_or_else(|| ErrorKind::BadFit("a column's graph has no funnel".into()))?;
    Ok(cells.into_array()?)
}

/// A block as it was read.
struct Stored {
    rows: Range<u64>,
    packed: Vec<u8>,
    tensors: Vec<(Tensor, NDArray)>,
}

/// The open files of a folder, read in step.
pub(crate) struct Source<'a> {
    folder: &'a Folder,
    residual_path: PathBuf,
    residual: container::Reader<File>,
    tensors: Vec<(Tensor, NpyFile)>,
    rows_read: u64,
    blocks_read: u64,
}

impl<'a> Source<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let open = |tensor| Ok((tensor, folder.open_tensor(tensor)?));
        let tensors = folder.fit.placement.tensors().map(open).collect::<Result<_>>()?;
        let residual_path = folder.path.join(residual::FILE_NAME);
        let (_, residual) = folder::open_residual(&residual_path)?;
        Ok(Self { folder, residual_path, residual, tensors, rows_read: 0, blocks_read: 0 })
    }

    fn next(&mut self, wanted: impl Fn(&Range<u64>) -> bool) -> Result<Option<Stored>> {
        while let Some((packed, rows)) = self.next_frame().at(&self.residual_path)? {
            if wanted(&rows) {
                let read = |(tensor, file): &mut (Tensor, NpyFile)| {
                    let dtype = tensor.dtype(self.folder.fit.dtype);
                    Ok::<_, Error>((*tensor, file.rows(rows.start as usize..rows.end as usize, dtype)?))
                };
                let tensors = self.tensors.iter_mut().map(read).collect::<Result<_>>()?;
                return Ok(Some(Stored { rows, packed, tensors }));
            }
        }
        Ok(None)
    }

    fn next_frame(&mut self) -> Result<Option<(Vec<u8>, Range<u64>)>> {
        let manifest = &self.folder.manifest;
        let Some(frame) = self.residual.read()? else {
            let whole = (self.blocks_read, self.rows_read) == (manifest.blocks, manifest.rows);
            return if whole { Ok(None) } else { Err(damaged("it ends too early")) };
        };
        let (packed, len) = Block::open(frame)?;
        let rows = self.rows_read..self.rows_read + len as u64;
        (self.blocks_read, self.rows_read) = (self.blocks_read + 1, rows.end);
        if self.blocks_read > manifest.blocks || self.rows_read > manifest.rows {
            return Err(damaged("it goes on past its end"));
        }
        Ok(Some((packed, rows)))
    }
}
