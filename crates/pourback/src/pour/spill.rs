//! Parsed blocks, kept between the passes of a pour.

use std::path::Path;

use pourback_core::{Backend, DType, pipeline};
use pourback_io::container::{self, Frame};
use pourback_io::pack::{Effort, Packer, Unpacker};
use pourback_ops::fit::{Keyed, Parsed, Reading};

use super::source::Rest;
use crate::error::At;
use crate::residual::damaged;
use crate::store::NewFile;
use crate::{Progress, Result};

/// Packs a block a column at a time, while each is still in cache.
pub(super) struct BlockPacker(Packer);

impl BlockPacker {
    pub fn new(capacity: usize) -> Self {
        Self(Packer::new(Effort::Fast, capacity))
    }

    pub fn column(&mut self, column: usize, parsed: &Parsed) -> Result<()> {
        let dtype = DType::ALL.iter().take_while(|&&dtype| dtype != parsed.dtype).count();
        [column as u64 + 1, parsed.reading.code(), dtype as u64]
            .into_iter()
            .for_each(|number| self.0.number(number));
        self.0.number(parsed.keyed.is_some().into());
        if let Some(Keyed { distinct, keys }) = parsed.keyed.clone() {
            return Ok(self.0.list(&[distinct, keys])?);
        }
        self.0.list(&parsed.outputs)?;
        Ok(self.0.list(&parsed.kept)?)
    }

    pub fn finish(mut self, rest: &Rest) -> Result<Frame> {
        [0, rest.checksum, rest.rows as u64, rest.first_line]
            .into_iter()
            .for_each(|number| self.0.number(number));
        self.0.list(&rest.layout)?;
        Ok(Frame::new(self.0.finish()?))
    }
}

/// Where a block stands in the table.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Position {
    pub block: u64,
    pub first_row: u64,
    /// Which of the input files it comes from.
    pub input: usize,
}

/// Visits the columns that a [`BlockPacker`] was given.
pub(super) fn unpack(packed: &[u8], visit: &mut dyn FnMut(usize, Parsed) -> Result<()>) -> Result<Rest> {
    let from = &mut Unpacker::new(packed)?;
    while let Some(column) = from.number()?.checked_sub(1) {
        let known = Reading::from_code(from.number()?).zip(DType::ALL.get(from.number()? as usize).copied());
        let (reading, dtype) = known.ok_or_else(|| damaged("a column has no reading"))?;
        let parsed = if from.number()? == 0 {
            Parsed { reading, dtype, outputs: from.list()?, kept: from.list()?, keyed: None }
        } else {
            let [distinct, keys] = from.list()?.try_into().map_err(|_| damaged("a column has no keys"))?;
            Parsed::of_keyed(Keyed { distinct, keys })?
        };
        visit(column as usize, parsed)?;
    }
    Ok(Rest {
        checksum: from.number()?,
        rows: from.number()? as usize,
        first_line: from.number()?,
        layout: from.list()?,
    })
}

pub(super) struct Writer<'a> {
    frames: container::Writer<NewFile>,
    /// The spill has no name of its own to give in errors.
    output: &'a Path,
    blocks: u64,
    rows: u64,
}

impl<'a> Writer<'a> {
    pub fn new(file: NewFile, output: &'a Path) -> Result<Self> {
        Ok(Self { frames: container::Writer::new(file).at(output)?, output, blocks: 0, rows: 0 })
    }

    /// A small frame before each says where it stands, which the thread that packed it could not know.
    pub fn write(&mut self, block: &Frame, rows: usize, input: usize) -> Result<()> {
        let position = Frame::new([self.rows, input as u64].map(u64::to_le_bytes).concat());
        (self.blocks, self.rows) = (self.blocks + 1, self.rows + rows as u64);
        self.frames.write(&position).and_then(|()| self.frames.write(block)).at(self.output)
    }

    pub fn finish(self, progress: &Progress) -> Result<Spill> {
        Ok(Spill {
            file: self.frames.finish().at(self.output)?,
            blocks: self.blocks,
            progress: progress.clone(),
        })
    }
}

pub(super) struct Spill {
    file: NewFile,
    blocks: u64,
    progress: Progress,
}

impl Spill {
    /// Runs `work` on every block in parallel, and gives the results to `sink` in order.
    pub fn pass<T: Send>(
        &self,
        name: &'static str,
        backend: &dyn Backend,
        work: impl Fn(Position, Vec<u8>) -> Result<T> + Sync,
        sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let (mut frames, mut blocks) = (container::Reader::new(self.file.rewound()?)?, 0..);
        let read = || {
            let (Some(block), Some(numbers), Some(frame)) = (blocks.next(), frames.read()?, frames.read()?)
            else {
                return Ok(None);
            };
            let numbers = numbers.into_payload()?;
            let &[first_row, input] = numbers.as_chunks().0 else {
                return Err(damaged("a block has no position"));
            };
            self.progress.report(name, block, Some(self.blocks))?;
            Ok(Some((
                Position {
                    block,
                    first_row: u64::from_le_bytes(first_row),
                    input: u64::from_le_bytes(input) as usize,
                },
                frame,
            )))
        };
        let open = |(position, frame): (Position, Frame)| work(position, frame.into_payload()?);
        pipeline(backend, read, open, sink)
    }
}
