//! Proves that a folder gives its file back.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pourback_core::Backend;
use pourback_io::csv::Written;

use crate::error::At;
use crate::pump::Source;
use crate::{ErrorKind, Folder, Result, output};

impl Folder {
    /// Pumps in memory, against the stored checksums and, if given, the `original` file.
    ///
    /// The folder is then flushed to disk, so that the original may be deleted.
    pub fn verify(&self, original: Option<&Path>, backend: &dyn Backend) -> Result<()> {
        match original {
            None => self.pump(io::sink(), backend)?,
            Some(path) => {
                let mut original =
                    Original { file: File::open(path).at(path)?, buffer: Vec::new(), offset: 0 };
                original.expect(self.manifest.head.as_bytes(), 0).at(path)?;
                let compare = |_, written: Written| original.expect(&written.bytes, 0).at(path);
                self.pump_blocks(Source::open(self)?, |_| true, compare, backend)?;
                original.expect(&[], 1).at(path)?;
            }
        }
        output::flush_folder(&self.path, Self::files(&self.path).filter(|file| file.exists()))
    }
}

struct Original {
    file: File,
    buffer: Vec<u8>,
    offset: u64,
}

impl Original {
    /// Checks that `bytes` come next, and that an attempt to read `beyond` them gives nothing more.
    fn expect(&mut self, bytes: &[u8], beyond: u64) -> Result<()> {
        self.buffer.clear();
        self.file.by_ref().take(bytes.len() as u64 + beyond).read_to_end(&mut self.buffer)?;
        if self.buffer != bytes {
            let same = self.buffer.iter().zip(bytes).take_while(|(a, b)| a == b).count();
            return Err(ErrorKind::Differs(self.offset + same as u64).into());
        }
        self.offset += bytes.len() as u64;
        Ok(())
    }
}
