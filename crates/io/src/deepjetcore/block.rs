//! A block: up to 255 QuickLZ chunks, after a table of their lengths.

use std::io::{self, Write};

use pourback_core::{Backend, DType, NDArray, Serial, try_map};

use super::fields::{VERSION, put_count, read_u64, read_version};
use super::quicklz::{self, Damage};
use crate::cursor::Cursor;
use crate::{Error, LazyArray, Result, Source};

/// Each chunk starts with nothing to match against, which costs little at this size.
const LEAST_CHUNK_BYTES: usize = 512 << 10;
const MOST_CHUNKS: usize = u8::MAX as usize;

/// The chunks of one block, or of several that follow one another.
#[derive(Debug, Clone, Default)]
pub(super) struct Block {
    /// Each chunk, and the bytes that it holds.
    chunks: Vec<(Source, usize)>,
}

impl Block {
    /// Steps over a block that must hold `len` bytes, reading only the headers of its chunks.
    pub fn read(cursor: &mut Cursor<'_>, len: u64) -> Result<Self> {
        read_version(cursor)?;
        let count = match cursor.array("the number of chunks")? {
            // DeepJetCore gives an empty block one chunk, but no length for it.
            [0 | 1] if len == 0 => 0,
            [count] => count,
        };
        let lengths =
            (0..count).map(|_| read_u64(cursor, "the length of a chunk")).collect::<Result<Vec<_>>>()?;
        let (total_at, total) = (cursor.position(), read_u64(cursor, "the length of a block")?);
        if total != len {
            return Err(cursor.error(format!("a block holds {total} bytes, where its array needs {len}")));
        }
        let read_chunk = |chunk_len: u64| {
            let chunk = cursor.window(chunk_len, "a compressed chunk")?;
            let header = quicklz::Header::read(&chunk.head(quicklz::LONG_HEADER_LEN as u64)?, chunk_len);
            header.map_err(|damage| damaged(&chunk, damage)).map(|header| (chunk.clone(), header.len))
        };
        let chunks = lengths.into_iter().map(read_chunk).collect::<Result<Vec<_>>>()?;
        match chunks.iter().map(|&(_, len)| len as u64).sum::<u64>() {
            held if held == total => Ok(Self { chunks }),
            held => {
                Err(cursor
                    .error_at(total_at, format!("the chunks hold {held} bytes, but their block {total}")))
            }
        }
    }

    pub fn append(&mut self, mut next: Self) {
        self.chunks.append(&mut next.chunks);
    }

    /// Whether several threads could share it.
    pub fn is_divided(&self) -> bool {
        self.chunks.len() > 1
    }

    /// The elements as a vector. Chunks are unpacked in parallel.
    pub fn load(&self, dtype: DType, backend: &dyn Backend) -> Result<NDArray> {
        let len = self.chunks.iter().map(|&(_, len)| len).sum::<usize>() / dtype.width();
        NDArray::from_bytes_with(dtype, len, |mut rest| {
            let mut take = |len: usize| rest.split_off_mut(..len).expect("the lengths were added up");
            let parts: Vec<_> = self.chunks.iter().map(|(chunk, len)| (chunk, take(*len))).collect();
            let unpack = |(chunk, room): (&Source, &mut [u8])| {
                quicklz::decompress_into(&chunk.head(chunk.len())?, room)
                    .map_err(|damage| damaged(chunk, damage))
            };
            try_map(backend, parts.into_iter(), unpack).map(drop)
        })
    }

    /// Writes the elements of an array in C order. Chunks are packed in parallel.
    pub fn write(array: &LazyArray, sink: &mut dyn Write, backend: &dyn Backend) -> Result<()> {
        let (len, width) = (array.len(), array.dtype().width());
        let step = len.div_ceil(MOST_CHUNKS).max(LEAST_CHUNK_BYTES / width);
        let elements = array.elements(backend)?;
        let chunks = try_map(backend, (0..len).step_by(step), |start| {
            let chunk = quicklz::compress(&elements(start..len.min(start + step), &Serial)?.to_bytes()?);
            chunk.ok_or_else(|| Error::from(io::Error::from(io::ErrorKind::FileTooLarge)))
        })?;
        let mut table = [&VERSION[..], &[chunks.len() as u8]].concat();
        chunks.iter().map(Vec::len).chain([len * width]).for_each(|bytes| put_count(bytes, &mut table));
        Ok([table].iter().chain(&chunks).try_for_each(|bytes| sink.write_all(bytes))?)
    }
}

fn damaged(chunk: &Source, damage: Damage) -> Error {
    chunk.error(damage.offset as u64, damage.cause)
}
