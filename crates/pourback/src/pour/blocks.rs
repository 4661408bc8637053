//! The blocks of a table, as they are read.

use std::io::Read;

#[cfg(feature = "arrow")]
use pourback_io::arrow::table;
use pourback_io::csv::{Block, BlockReader, Dialect};

use crate::input::Counter;
use crate::{Result, TableSource};

/// The rest of a table, after its head.
pub(super) struct Blocks {
    reader: Reader,
    first: Option<Raw>,
}

enum Reader {
    Csv {
        blocks: BlockReader<Box<dyn Read + Send>>,
        dialect: Dialect,
        block_bytes: usize,
        position: Counter,
        size: Option<u64>,
    },
    #[cfg(feature = "arrow")]
    Typed { batches: table::Reader, rows: u64 },
}

/// A block as it was read.
#[derive(Clone)]
pub(super) enum Raw {
    Csv(Block),
    /// With the number of rows before it.
    #[cfg(feature = "arrow")]
    Typed(table::Batch, u64),
}

impl Raw {
    /// How many rows come before it. Only a typed table knows that before its blocks are split.
    pub fn first_row(&self) -> u64 {
        match self {
            Self::Csv(_) => 0,
            #[cfg(feature = "arrow")]
            Self::Typed(_, before) => *before,
        }
    }

    /// About how much room its columns will take once they are parsed.
    pub fn parsed_bytes(&self) -> usize {
        match self {
            Self::Csv(block) => block.bytes.len() + block.bytes.len() / 4,
            #[cfg(feature = "arrow")]
            Self::Typed(..) => 1 << 20,
        }
    }
}

impl Blocks {
    /// The `position` of the text is counted in a file of that `size`, if it is one.
    pub fn csv(
        mut blocks: BlockReader<Box<dyn Read + Send>>,
        dialect: Dialect,
        block_bytes: usize,
        position: Counter,
        size: Option<u64>,
    ) -> Result<Self> {
        // The first block is small, because the other threads wait for the guesses that it gives.
        let first = blocks.next_block(block_bytes / 8, dialect)?.map(Raw::Csv);
        Ok(Self { reader: Reader::Csv { blocks, dialect, block_bytes, position, size }, first })
    }

    /// The same rows for a pass that takes one column at a time and keeps none, before any block has been taken.
    ///
    /// A table in memory then has longer blocks, in which a string comes more often for each time that it is classified.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables, reason = "no table is in memory"))]
    pub fn for_survey(self, table: &TableSource) -> Result<Self> {
        #[cfg(feature = "arrow")]
        if let TableSource::Memory { table, .. } = table {
            return Self::typed(table::Reader::of_table(table.clone(), table.long_block_rows(1 << 15)));
        }
        Ok(self)
    }

    #[cfg(feature = "arrow")]
    pub fn typed(batches: table::Reader) -> Result<Self> {
        let mut blocks = Self { reader: Reader::Typed { batches, rows: 0 }, first: None };
        blocks.first = blocks.next()?;
        Ok(blocks)
    }

    /// The number of rows, if that is known ahead.
    pub fn rows(&self) -> Option<u64> {
        match &self.reader {
            Reader::Csv { .. } => None,
            #[cfg(feature = "arrow")]
            Reader::Typed { batches, .. } => batches.rows(),
        }
    }

    /// A copy of the first block, before any has been taken.
    pub fn first(&self) -> Option<Raw> {
        self.first.clone()
    }

    pub fn next(&mut self) -> Result<Option<Raw>> {
        Ok(match &mut self.reader {
            _ if self.first.is_some() => self.first.take(),
            Reader::Csv { blocks, dialect, block_bytes, .. } => {
                blocks.next_block(*block_bytes, *dialect)?.map(Raw::Csv)
            }
            #[cfg(feature = "arrow")]
            Reader::Typed { batches, rows } => batches.next_block()?.map(|batch| {
                let before = std::mem::replace(rows, *rows + batch.rows() as u64);
                Raw::Typed(batch, before)
            }),
        })
    }

    /// The next block, after telling how far that has come.
    pub fn next_with(&mut self, progress: &crate::Progress, pass: &'static str) -> Result<Option<Raw>> {
        match &self.reader {
            Reader::Csv { position, size, .. } => progress.report(pass, position.get(), *size),
            #[cfg(feature = "arrow")]
            Reader::Typed { batches, rows } => progress.report(pass, *rows, batches.rows()),
        }?;
        self.next()
    }
}
