//! A folder of text, and the way back from it.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use pourback_core::Backend;
use pourback_io::csv::Written;
use pourback_io::text::Encoding;
use pourback_io::{Contents, Entry, checksum, container};
use pourback_text::Vocabulary;

use super::blocks::Opened;
use super::stored::{Manifest, SETTINGS_FILE, Settings};
use super::{TextReport, TextTensor, vocabulary};
use crate::error::At;
use crate::input::{BYTE_ORDER_MARK, Input};
use crate::records::{self, Places, Requests, Spool};
use crate::residual::{self, damaged};
use crate::store::Store;
use crate::tensors::NpyFile;
use crate::{Error, ErrorKind, Progress, PumpOptions, Result, Rows, TableFormat, fit, output, verify};

/// A folder that [`tokenize`](crate::tokenize) or [`bert`](crate::bert) wrote. Its tensors are checked as they are read.
#[derive(Debug)]
pub struct TextFolder {
    pub(super) path: PathBuf,
    pub(super) manifest: Manifest,
    pub(super) settings: Settings,
}

impl TextFolder {
    /// As [`open`](Self::open), or `None` if `path` does not look like such a folder, even a damaged one.
    pub fn detect(path: &Path) -> Option<Result<Self>> {
        match open_residual(path) {
            Ok((manifest, _)) => Some(Self::with_manifest(path, manifest)),
            Err(error) => {
                let has_its_files = path.join(SETTINGS_FILE).is_file() && !path.join(fit::FILE_NAME).exists();
                has_its_files.then_some(Err(error))
            }
        }
    }

    /// Reads the settings and the start of the residual.
    pub fn open(path: &Path) -> Result<Self> {
        Self::with_manifest(path, open_residual(path)?.0)
    }

    fn with_manifest(path: &Path, manifest: Manifest) -> Result<Self> {
        let settings_path = path.join(SETTINGS_FILE);
        let json = std::fs::read(&settings_path).at(&settings_path)?;
        let settings =
            serde_json::from_slice(&json).ok().filter(|_| checksum(&json) == manifest.settings_checksum);
        let settings = settings.ok_or(ErrorKind::Foreign("description")).at(&settings_path)?;
        Ok(Self { path: path.into(), manifest, settings })
    }

    /// The path of each of its files.
    pub fn files(&self) -> Vec<PathBuf> {
        files(&self.path, &self.manifest)
    }

    /// The same for a folder of which only the residual need be sound.
    pub(crate) fn files_at(path: &Path) -> Option<Vec<PathBuf>> {
        Some(files(path, &open_residual(path).ok()?.0))
    }

    /// The number of lines.
    pub fn rows(&self) -> u64 {
        self.manifest.lines
    }

    /// The folder's sizes and tensors.
    pub fn report(&self) -> Result<TextReport> {
        let path = self.path.join(residual::FILE_NAME);
        Ok(self.manifest.report(&self.settings, std::fs::metadata(&path).at(&path)?.len()))
    }

    /// What its ids stand for.
    pub fn vocabulary(&self) -> Result<Vocabulary> {
        vocabulary::read(&Store::on_disk(&self.path), self.manifest.vocabulary_checksum)
    }

    /// The tensors, which are read when they are wanted.
    pub fn tensors(&self) -> Result<Contents> {
        let files = self.manifest.tensors.iter().zip(self.open_tensors()?);
        Ok(files.map(|(tensor, file)| Entry::lazy(&*tensor.name, file.array().clone())).collect())
    }

    /// Writes the text that was poured, or some of its lines.
    ///
    /// Each block is checked before it is written, so `out` gets only right bytes, even if it gets too few.
    pub fn pump(
        &self,
        options: &PumpOptions,
        mut out: impl Write + Send,
        backend: &dyn Backend,
    ) -> Result<()> {
        if options.format.is_some_and(TableFormat::is_typed) {
            return Err(Error::usage("the folder holds lines of text, which make no Parquet or Arrow file"));
        }
        let encoding =
            Encoding::named(&self.manifest.encoding).ok_or_else(|| damaged("it names no known encoding"))?;
        let package = |text: Vec<u8>| records::package(text, encoding, options.format);
        let mut write = |bytes: Vec<u8>| Ok::<_, Error>(out.write_all(&bytes).map_err(ErrorKind::Write)?);
        write(package(if self.manifest.has_byte_order_mark { BYTE_ORDER_MARK.into() } else { Vec::new() })?)?;

        let vocabulary = self.vocabulary()?;
        let requests = Requests::new(&options.rows, self.rows())?;
        let is_wanted = |lines: &Range<u64>| requests.within(lines).is_none_or(|run| !run.is_empty());
        if options.rows == Rows::All {
            let restore = |block: Opened<'_>| package(block.restore(&vocabulary)?.bytes);
            self.each_block(is_wanted, restore, &mut write, &options.progress, backend)?;
        } else {
            let pick = |block: Opened<'_>| {
                let choice = requests.choice(&block.lines);
                let last = choice.places.iter().position(|place| place + 1 == requests.len);
                let text = block.restore(&vocabulary)?.bytes;
                Ok((self.picked(&text, &choice.picks.unwrap_or_default(), last), choice.places))
            };
            let mut spool = Spool::new(requests.len);
            let keep = |(lines, places): (Written, Places)| spool.add(&lines, places.iter());
            self.each_block(is_wanted, pick, keep, &options.progress, backend)?;
            spool.drain(|text| write(package(text)?))?;
        }
        Ok(out.flush().map_err(ErrorKind::Write)?)
    }

    /// Some lines of a block. One without an end gets the usual one, unless it is the `last` of the output.
    fn picked(&self, text: &[u8], picks: &[usize], last: Option<usize>) -> Written {
        let lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
        let mut written = Written::default();
        for (index, &pick) in picks.iter().enumerate() {
            let (start, line) = (written.bytes.len(), lines.get(pick).copied().unwrap_or_default());
            written.bytes.extend_from_slice(line);
            if !line.ends_with(b"\n") && last != Some(index) {
                written.bytes.extend(if self.manifest.has_carriage_returns { "\r\n" } else { "\n" }.bytes());
            }
            written.rows.push(start..written.bytes.len());
        }
        written
    }

    /// Pumps, against the stored checksums and, if given, the content of the `original` file.
    ///
    /// The folder is then flushed to disk, so that the original may be deleted.
    pub fn verify(&self, original: Option<&Path>, progress: &Progress, backend: &dyn Backend) -> Result<()> {
        let options = PumpOptions { progress: progress.clone(), ..PumpOptions::default() };
        match original.map(|path| Input::open(path).map(|input| (path, input))).transpose()? {
            None => self.pump(&options, io::sink(), backend)?,
            Some((path, Input::Text(text))) => {
                verify::against(text, path, |out| self.pump(&options, out, backend))?;
            }
            Some((path, _)) => return Err(ErrorKind::Differs(0)).at(path),
        }
        output::flush_folder(&self.path, self.files())
    }

    pub(super) fn open_tensors(&self) -> Result<Vec<NpyFile>> {
        let store = Store::on_disk(&self.path);
        let open = |tensor: &TextTensor| {
            NpyFile::open_poured(&store, &tensor.file_name(), tensor.dtype, &tensor.shape)
        };
        self.manifest.tensors.iter().map(open).collect()
    }
}

fn files(folder: &Path, manifest: &Manifest) -> Vec<PathBuf> {
    let others = [SETTINGS_FILE, vocabulary::FILE_NAME, residual::FILE_NAME].map(String::from);
    manifest.tensors.iter().map(TextTensor::file_name).chain(others).map(|name| folder.join(name)).collect()
}

/// The manifest, and a reader at the first block.
pub(super) fn open_residual(folder: &Path) -> Result<(Manifest, container::Reader<BufReader<File>>)> {
    let path = folder.join(residual::FILE_NAME);
    let open = || {
        let mut reader = container::Reader::new(BufReader::new(File::open(&path)?))?;
        let json = reader.read()?.ok_or_else(|| damaged("it has no manifest"))?.into_payload()?;
        // The names come from a file, and must not lead out of the folder.
        let is_plain = |tensor: &TextTensor| {
            tensor.name.chars().all(|letter| letter == '_' || letter.is_ascii_lowercase())
        };
        let is_sound =
            |manifest: &Manifest| !manifest.tensors.is_empty() && manifest.tensors.iter().all(is_plain);
        let manifest = serde_json::from_slice(&json).ok().filter(is_sound);
        Ok::<_, Error>((manifest.ok_or_else(|| damaged("it is the residual of something else"))?, reader))
    };
    open().at(&path)
}
