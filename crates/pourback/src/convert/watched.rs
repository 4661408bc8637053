//! Writing that reports its progress, and so can be stopped.

use std::io::{self, Seek, SeekFrom, Write};

use pourback_core::Backend;
use pourback_io::{Abilities, Adapted, Contents, Format, Result, Sink, Source};

use crate::Progress;

/// The most bytes between two reports.
const STEP: usize = 16 << 20;

/// A format whose writer reports to `progress`.
pub(super) struct Watched<'a> {
    pub format: &'a dyn Format,
    pub progress: &'a Progress,
}

impl Format for Watched<'_> {
    fn name(&self) -> &str {
        self.format.name()
    }

    fn extensions(&self) -> &[&str] {
        self.format.extensions()
    }

    fn abilities(&self) -> Abilities {
        self.format.abilities()
    }

    fn read(&self, source: &Source, backend: &dyn Backend) -> Result<Contents> {
        self.format.read(source, backend)
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let mut sink = Reporting { sink, progress: self.progress, written: 0 };
        self.format.write_adapted(contents, &mut sink, backend)?;
        // A job that was told to stop must leave no file, even if all is written.
        Ok(sink.report()?)
    }
}

struct Reporting<'a> {
    sink: &'a mut dyn Sink,
    progress: &'a Progress,
    written: u64,
}

impl Reporting<'_> {
    fn report(&self) -> io::Result<()> {
        // Writers would try again after an error of the kind `Interrupted`.
        self.progress.report("write", self.written, None).map_err(|stop| io::Error::other(stop.to_string()))
    }
}

impl Write for Reporting<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.report()?;
        let len = self.sink.write(&bytes[..bytes.len().min(STEP)])?;
        self.written += len as u64;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

impl Seek for Reporting<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.sink.seek(to)
    }
}
