//! The blocks of a residual, in order.

use std::ops::Range;

use crate::error::At;
use crate::folder::{ResidualReader, open_residual};
use crate::residual::{self, Block, damaged};
use crate::{Folder, Result};

pub(crate) struct Frames<'a> {
    folder: &'a Folder,
    reader: ResidualReader,
    rows: u64,
    blocks: u64,
}

impl<'a> Frames<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let (_, reader) = open_residual(&folder.store)?;
        Ok(Self { folder, reader, rows: 0, blocks: 0 })
    }

    /// The next block whose rows are wanted, and those.
    pub fn read_wanted(
        &mut self,
        is_wanted: impl Fn(&Range<u64>) -> bool,
    ) -> Result<Option<(Vec<u8>, Range<u64>)>> {
        let mut skip = || {
            let is_needless = |tail| {
                let end = self.rows + u64::from(u32::from_le_bytes(tail));
                let is_needless = !is_wanted(&(self.rows..end));
                (self.rows, self.blocks) =
                    if is_needless { (end, self.blocks + 1) } else { (self.rows, self.blocks) };
                is_needless
            };
            self.reader.skip_if(is_needless).at(&self.folder.store.path.join(residual::FILE_NAME))
        };
        while skip()? {}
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
        read().at(&self.folder.store.path.join(residual::FILE_NAME))
    }
}
