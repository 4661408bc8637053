//! Zip archives, whose members are read in place unless they are compressed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pourback_core::{Backend, try_map};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use crate::lazy::BLOCK_BYTES;
use crate::text::DEFLATE_LEVEL;
use crate::{Error, Result, Sink, Source};

/// No deflate stream expands by more.
const MOST_EXPANSION: u64 = 1032;
const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b':').add(b'%');

pub(crate) struct Archive {
    pub members: Vec<Member>,
    /// The comment of the archive: a JSON object of strings, or else plain text under the key `comment`.
    pub metadata: BTreeMap<String, String>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub name: String,
    /// Its size when unpacked.
    pub len: u64,
    packed: Source,
    deflated: bool,
    crc: u32,
}

impl Archive {
    pub fn read(source: &Source) -> Result<Self> {
        let mut zip = ZipArchive::new(source.reader()).map_err(|cause| {
            let cause =
                format!("no zip directory ends here, so the file is cut short, damaged or no zip ({cause})");
            source.error(source.len(), cause)
        })?;
        let directory = zip.central_directory_start();
        let damaged = |cause| source.error(directory, format!("the zip directory is damaged ({cause})"));
        // A name has no checksum, but it is there twice.
        zip.validate_header_consistency().map_err(damaged)?;
        if zip.has_duplicate_names() {
            return Err(source.error(directory, "two members have the same name"));
        }
        let (mut members, mut packed_bytes) = (Vec::new(), 0);
        for index in 0..zip.len() {
            let file = zip.by_index_raw(index).map_err(damaged)?;
            let (name, start) = (file.name().map_err(damaged)?, file.data_start().unwrap_or(u64::MAX));
            let packed = source.window(start, file.compressed_size(), format_args!("the member {name:?}"))?;
            let deflated = file.compression() == CompressionMethod::Deflated;
            packed_bytes += packed.len();
            let fault = match file.size() {
                _ if file.encrypted() => "is encrypted",
                _ if !deflated && file.compression() != CompressionMethod::Stored => {
                    "is compressed, but not by deflate"
                }
                len if len > packed.len() * MOST_EXPANSION || (!deflated && len != packed.len()) => {
                    "claims a size that its bytes cannot have"
                }
                _ if packed_bytes > source.len() => "overlaps another",
                _ if file.is_dir() => continue,
                len => {
                    members.push(Member {
                        name: unescape(&name).into(),
                        len,
                        packed,
                        deflated,
                        crc: file.crc32(),
                    });
                    continue;
                }
            };
            return Err(packed.error(0, format!("the member {name:?} {fault}")));
        }
        let comment = String::from_utf8_lossy(zip.comment());
        let plain =
            || (!comment.is_empty()).then(|| ("comment".into(), comment.to_string())).into_iter().collect();
        Ok(Self { members, metadata: serde_json::from_str(&comment).unwrap_or_else(|_| plain()) })
    }
}

impl Member {
    /// At least the first `len` bytes, if it has so many. They are not checked.
    pub fn peek(&self, len: u64) -> Result<Source> {
        if self.deflated { self.inflate(len.min(self.len)) } else { Ok(self.packed.clone()) }
    }

    /// All the bytes, checked against their CRC.
    pub fn open(&self, backend: &dyn Backend) -> Result<Source> {
        let source = self.peek(self.len)?;
        let starts = (0..source.len() as usize).step_by(BLOCK_BYTES);
        let parts = try_map(backend, starts, |start| {
            let mut part = crc32fast::Hasher::new();
            part.update(&source.bytes(
                start as u64,
                (source.len() - start as u64).min(BLOCK_BYTES as u64),
                "a member",
            )?);
            Ok::<_, Error>(part)
        })?;
        let mut whole = crc32fast::Hasher::new();
        parts.iter().for_each(|part| whole.combine(part));
        if whole.finalize() == self.crc {
            Ok(source)
        } else {
            Err(self.damaged("it does not match its checksum"))
        }
    }

    fn inflate(&self, len: u64) -> Result<Source> {
        let mut bytes = Vec::new();
        let inflated =
            flate2::bufread::DeflateDecoder::new(self.packed.reader()).take(len).read_to_end(&mut bytes);
        match inflated.map_err(|cause| self.damaged(&cause.to_string()))? {
            read if read as u64 == len => Ok(self.packed.unpacked(bytes)),
            _ => Err(self.damaged("it ends too early")),
        }
    }

    fn damaged(&self, cause: &str) -> Error {
        self.packed.error(0, format!("the member {:?} that starts here is damaged: {cause}", self.name))
    }
}

pub(crate) struct ArchiveWriter<'a> {
    zip: ZipWriter<FailingOnce<'a>>,
    options: SimpleFileOptions,
}

impl<'a> ArchiveWriter<'a> {
    pub fn new(sink: &'a mut dyn Sink, compress: bool) -> Self {
        let (method, level) = match compress {
            true => (CompressionMethod::Deflated, Some(DEFLATE_LEVEL.into())),
            false => (CompressionMethod::Stored, None),
        };
        // A fixed time, so that the same arrays give the same bytes.
        let options = SimpleFileOptions::default()
            .compression_method(method)
            .compression_level(level)
            .last_modified_time(DateTime::DEFAULT);
        Self { zip: ZipWriter::new(FailingOnce { sink: Some(sink), position: 0 }), options }
    }

    /// Starts a member of about `len` bytes.
    pub fn member(&mut self, name: &str, len: u64) -> Result<&mut (dyn Write + Send)> {
        let options = self.options.large_file(len > u64::from(u32::MAX / 2));
        self.zip.start_file(escape(name), options).map_err(io::Error::from)?;
        Ok(&mut self.zip)
    }

    pub fn finish(mut self, metadata: &BTreeMap<String, String>) -> Result<()> {
        if !metadata.is_empty() {
            self.zip.set_comment(serde_json::json!(metadata).to_string()).map_err(io::Error::from)?;
        }
        let finished = self.zip.finish().map_err(io::Error::from)?;
        Ok(finished.sink.map(drop).ok_or(io::Error::other("an earlier write failed"))?)
    }
}

/// After an error it takes anything and keeps nothing. A zip that is dropped writes its end, and would print a failure to do so.
struct FailingOnce<'a> {
    sink: Option<&'a mut dyn Sink>,
    position: u64,
}

impl FailingOnce<'_> {
    fn attempt<T>(
        &mut self,
        otherwise: T,
        step: impl FnOnce(&mut dyn Sink) -> io::Result<T>,
    ) -> io::Result<T> {
        let Some(sink) = self.sink.take() else { return Ok(otherwise) };
        step(sink).inspect(|_| self.sink = Some(sink))
    }
}

impl Write for FailingOnce<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // `write_all` never gives `Interrupted`, after which the caller would go on with nothing kept.
        self.attempt((), |sink| sink.write_all(bytes))?;
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt((), |sink| sink.flush())
    }
}

impl Seek for FailingOnce<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let supposed = if let SeekFrom::Start(position) = to { position } else { self.position };
        self.position = self.attempt(supposed, |sink| sink.seek(to))?;
        Ok(self.position)
    }
}

/// Whether a name must be escaped: a program that unzips it could leave its folder, or it would be taken for
/// the escaped form of such a name.
fn needs_escape(name: &str) -> bool {
    let leaves = name.starts_with('/') || name.split('/').any(|part| part == "..");
    let has_drive = name.get(1..3) == Some(":/");
    leaves
        || has_drive
        || name.contains(|c: char| c == '\\' || c.is_ascii_control())
        || unescape(name) != name
}

fn escape(name: &str) -> Cow<'_, str> {
    if needs_escape(name) { utf8_percent_encode(name, ESCAPED).into() } else { name.into() }
}

fn unescape(name: &str) -> Cow<'_, str> {
    // Each round of decoding may call for another, so a name of many percent signs is left alone.
    const MOST_NESTING: &str = "%25252525";
    match percent_decode_str(name).decode_utf8() {
        Ok(Cow::Owned(plain)) if !name.contains(MOST_NESTING) && escape(&plain) == name => plain.into(),
        _ => name.into(),
    }
}
