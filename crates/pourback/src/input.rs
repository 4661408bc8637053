//! Opens a table, and tells from its first bytes what it is.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[cfg(feature = "arrow")]
use pourback_io::arrow::table;
use pourback_io::text::Compression;

use crate::error::At;
use crate::stamps::Stamps;
use crate::{ErrorKind, Result, TableFormat};

/// The name of standard input.
pub(crate) const STANDARD: &str = "-";

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A table to read.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum TableSource {
    /// A file of CSV, which may be compressed, or of Parquet or Arrow. `-` is standard input.
    File(PathBuf),
    /// A table in memory. It is poured as an Arrow file would be.
    #[cfg(feature = "arrow")]
    Memory {
        /// Its columns.
        table: table::Table,
        /// What it takes to make the caller's own kind of table again. Folders and fits keep it, so it is no place for values.
        origin: Option<serde_json::Value>,
    },
}

impl<P: AsRef<Path> + ?Sized> From<&P> for TableSource {
    fn from(path: &P) -> Self {
        Self::File(path.as_ref().into())
    }
}

#[cfg(feature = "arrow")]
impl From<table::Table> for TableSource {
    fn from(table: table::Table) -> Self {
        Self::Memory { table, origin: None }
    }
}

impl TableSource {
    pub(crate) fn is_in_memory(&self) -> bool {
        !matches!(self, Self::File(_))
    }

    pub(crate) fn stamps(&self) -> Stamps {
        Stamps::of((!self.is_in_memory()).then(|| self.name()))
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn origin(&self) -> Option<serde_json::Value> {
        if let Self::Memory { origin, .. } = self { origin.clone() } else { None }
    }

    /// What errors call it.
    pub(crate) fn name(&self) -> &Path {
        match self {
            Self::File(path) => path,
            #[cfg(feature = "arrow")]
            Self::Memory { .. } => Path::new("the table"),
        }
    }

    pub(crate) fn open(&self) -> Result<Input> {
        match self {
            Self::File(path) => Input::open(path),
            #[cfg(feature = "arrow")]
            Self::Memory { table, .. } => Ok(Input::Typed(TypedInput::Memory(table.clone()))),
        }
    }
}

#[cfg_attr(not(feature = "arrow"), expect(dead_code, reason = "a typed table is only refused"))]
pub(crate) enum Input {
    Text(Text),
    Typed(TypedInput),
}

#[cfg_attr(not(feature = "arrow"), expect(dead_code, reason = "a typed table is only refused"))]
pub(crate) enum TypedInput {
    File(TableFormat, File),
    #[cfg(feature = "arrow")]
    Memory(table::Table),
}

#[cfg(feature = "arrow")]
impl TypedInput {
    pub fn format(&self) -> TableFormat {
        if let Self::File(format, _) = self { *format } else { TableFormat::Arrow }
    }

    pub fn bytes(&self) -> io::Result<u64> {
        match self {
            Self::File(_, file) => Ok(file.metadata()?.len()),
            Self::Memory(table) => Ok(table.bytes()),
        }
    }

    pub fn into_reader(self, threads: usize) -> Result<table::Reader> {
        match self {
            Self::File(_, file) => Ok(table::Reader::new(file, threads)?),
            Self::Memory(table) => {
                let rows = table.block_rows();
                Ok(table::Reader::of_table(table, rows))
            }
        }
    }
}

pub(crate) struct Text {
    /// Without any compression.
    pub content: Box<dyn Read + Send>,
    /// How much of the file has been read, and its size unless it is a stream.
    pub position: Counter,
    pub size: Option<u64>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let file = (path != Path::new(STANDARD)).then(|| File::open(path)).transpose()?;
            let size = file
                .as_ref()
                .map(File::metadata)
                .transpose()?
                .filter(std::fs::Metadata::is_file)
                .map(|about| about.len());
            let source: Box<dyn Read + Send> = file.map_or(Box::new(io::stdin()), |file| Box::new(file));
            let position = Counter::default();
            let (start, source) = peek(position.counting(source))?;
            // No table of text starts with any of these.
            let format = match start[..] {
                [b'P', b'A', b'R', b'1', ..0x20, ..] if !b"\t\r\n".contains(&start[4]) => {
                    TableFormat::Parquet
                }
                [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => TableFormat::Arrow,
                [0xff, 0xff, 0xff, 0xff, ..] => TableFormat::ArrowStream,
                _ if let Some(name) = other_format(&start) => return Err(ErrorKind::OtherFormat(name).into()),
                _ => {
                    let content = match Compression::of(&start) {
                        Some(compression) => compression.reader(source)?,
                        None => Box::new(source),
                    };
                    return Ok::<_, crate::Error>(Self::Text(Text { content, position, size }));
                }
            };
            // These are read from their end.
            let file =
                if size.is_some() { File::open(path)? } else { spool(source).at(&std::env::temp_dir())? };
            Ok(Self::Typed(TypedInput::File(format, file)))
        };
        open().at(path)
    }
}

/// What a file is that would otherwise be blamed on its encoding.
fn other_format(start: &[u8]) -> Option<&'static str> {
    let known: [(&[u8], _); 6] = [
        (b"PK\x03\x04", "a zip archive or an Excel workbook"),
        (b"\xd0\xcf\x11\xe0", "an old Excel workbook"),
        (b"\xfd7zXZ\0", "compressed with xz"),
        (b"BZh91AY&", "compressed with bzip2"),
        (b"FEA1\0", "a file of Feather's first version"),
        (b"\x93NUMPY", "a NumPy array"),
    ];
    known.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, name)| name)
}

fn spool(mut stream: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut stream, &mut file).map(|_| file)
}

/// The first bytes of a stream, and all of it.
pub(crate) fn peek(mut source: impl Read + Send) -> io::Result<(Vec<u8>, impl Read + Send)> {
    let mut start = Vec::new();
    source.by_ref().take(8).read_to_end(&mut start)?;
    Ok((start.clone(), io::Cursor::new(start).chain(source)))
}

/// How many bytes have come through a reader.
#[derive(Debug, Clone, Default)]
pub(crate) struct Counter(Arc<AtomicU64>);

impl Counter {
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn counting<R: Read + Send>(&self, source: R) -> impl Read + Send + use<R> {
        struct Counting<R>(R, Counter);
        impl<R: Read> Read for Counting<R> {
            fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
                self.0.read(out).inspect(|&len| _ = self.1.0.fetch_add(len as u64, Ordering::Relaxed))
            }
        }
        Counting(source, self.clone())
    }
}
