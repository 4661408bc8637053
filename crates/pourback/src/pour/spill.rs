//! Parsed blocks, kept on disk between the passes of a pour.

use std::fs::File;
use std::io::Seek;
use std::path::Path;

use pourback_core::{Backend, pipeline};
use pourback_io::container::{self, Frame};
use pourback_io::csv::Layout;
use pourback_io::pack::{Effort, Packer, Unpacker};
use pourback_ops::fit::{Parsed, Reading};

use crate::Result;
use crate::error::At;
use crate::residual::damaged;

/// Packs a block a column at a time, while each is still in cache.
pub(super) struct BlockPacker(Packer);

impl BlockPacker {
    pub fn new(text_bytes: usize) -> Self {
        Self(Packer::new(Effort::Fast, text_bytes + text_bytes / 4))
    }

    pub fn column(&mut self, parsed: &Parsed) -> Result<()> {
        self.0.number(parsed.reading.code());
        self.0.list(&parsed.outputs)?;
        Ok(self.0.list(&parsed.kept)?)
    }

    pub fn finish(mut self, layout: Layout, text_checksum: u64) -> Result<Frame> {
        self.0.list(&layout.into_arrays())?;
        self.0.number(text_checksum);
        Ok(Frame::new(self.0.finish()?))
    }
}

/// Gives back what a [`BlockPacker`] was given, in the same order.
pub(super) struct BlockUnpacker<'a>(Unpacker<'a>);

impl BlockUnpacker<'_> {
    pub fn column(&mut self) -> Result<Parsed> {
        let reading =
            Reading::from_code(self.0.number()?).ok_or_else(|| damaged("a column has no reading"))?;
        Ok(Parsed { reading, outputs: self.0.list()?, kept: self.0.list()? })
    }

    pub fn finish(mut self) -> Result<(Layout, u64)> {
        Ok((Layout::from_arrays(self.0.list()?)?, self.0.number()?))
    }
}

pub(super) struct Writer<'a> {
    frames: container::Writer<File>,
    /// The spill has no name of its own to give in errors.
    output: &'a Path,
}

impl<'a> Writer<'a> {
    pub fn new(file: File, output: &'a Path) -> Result<Self> {
        Ok(Self { frames: container::Writer::new(file).at(output)?, output })
    }

    pub fn write(&mut self, block: &Frame) -> Result<()> {
        self.frames.write(block).at(self.output)
    }

    pub fn finish(self) -> Result<Spill> {
        self.frames.finish().map(Spill).at(self.output)
    }
}

pub(super) struct Spill(File);

impl Spill {
    /// Runs `work` on every block in parallel, and gives the results to `sink` in order.
    pub fn pass<T: Send>(
        &self,
        backend: &dyn Backend,
        work: impl Fn(BlockUnpacker<'_>) -> Result<T> + Sync,
        sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        (&self.0).rewind()?;
        let mut frames = container::Reader::new(&self.0)?;
        let open = |frame: Frame| work(BlockUnpacker(Unpacker::new(&frame.into_payload()?)?));
        pipeline(backend, || Ok(frames.read()?), open, sink)
    }
}
