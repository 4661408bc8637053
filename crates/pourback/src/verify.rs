//! Proves that a folder gives its file back.

use std::io::{self, Read, Write};
use std::path::Path;

use pourback_core::Backend;

use crate::error::At;
use crate::input::{Input, Text};
use crate::poured::Folders;
use crate::records::write_records;
use crate::{Destination, ErrorKind, Folder, Progress, PumpOptions, Result, output};

impl Folder {
    /// Pumps, against the stored checksums and, if given, the content of the `original` file.
    ///
    /// The folder is then flushed to disk, so that the original may be deleted.
    pub fn verify(&self, original: Option<&Path>, progress: &Progress, backend: &dyn Backend) -> Result<()> {
        let options = PumpOptions { progress: progress.clone(), ..PumpOptions::default() };
        self.check_parts()?;
        match original.map(|path| Input::open(path).map(|input| (path, input))).transpose()? {
            None => {
                write_records(Folders::only(self), &options, None, Destination::Nowhere, None, backend)?;
            }
            Some((path, Input::Text(text))) if self.manifest.description.typed.is_none() => {
                against(text, path, |out| self.pump_with(&options, out, backend))?;
            }
            #[cfg(feature = "arrow")]
            Some((path, Input::Typed(original))) if self.manifest.description.typed.is_some() => {
                use pourback_io::arrow::table::Reader;
                let scratch = tempfile::tempfile().at(&std::env::temp_dir())?;
                self.pump_with(&options, io::BufWriter::new(&scratch), backend).at(&std::env::temp_dir())?;
                if !original
                    .into_reader(backend.workers())
                    .at(path)?
                    .equals(Reader::new(scratch, backend.workers())?)
                    .at(path)?
                {
                    return Err(ErrorKind::OtherTable).at(path);
                }
            }
            Some((path, _)) => return Err(ErrorKind::OtherTable).at(path),
        }
        self.path()
            .map_or(Ok(()), |path| output::flush_folder(path, Self::files(path).filter(|file| file.exists())))
    }
}

/// Checks that `pump` writes just the content of the file at `path`.
pub(crate) fn against(
    text: Text,
    path: &Path,
    pump: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let mut original = Original { content: text.content, buffer: Vec::new(), offset: 0, fault: None };
    let pumped = pump(&mut original);
    original.fault.take().map_or(Ok(()), Err).at(path)?;
    pumped?;
    original.expect(&[], 1).at(path)
}

/// Takes only the bytes that a file has.
struct Original {
    content: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    offset: u64,
    fault: Option<crate::Error>,
}

impl Original {
    /// Checks that `bytes` come next, and that an attempt to read `beyond` them gives nothing more.
    fn expect(&mut self, bytes: &[u8], beyond: u64) -> Result<()> {
        self.buffer.clear();
        self.content.by_ref().take(bytes.len() as u64 + beyond).read_to_end(&mut self.buffer)?;
        if self.buffer != bytes {
            let same = self.buffer.iter().zip(bytes).take_while(|(a, b)| a == b).count();
            return Err(ErrorKind::Differs(self.offset + same as u64).into());
        }
        self.offset += bytes.len() as u64;
        Ok(())
    }
}

impl Write for Original {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.fault = self.expect(bytes, 0).err();
        if self.fault.is_none() { Ok(bytes.len()) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
