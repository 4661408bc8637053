//! Lists of arrays as compact bytes.
//!
//! ```
//! use pourback_core::NDArray;
//! use pourback_io::pack::{Effort, Packer, Unpacker};
//!
//! let arrays = [NDArray::from_vec(vec![7i64; 10_000]), NDArray::from_strs(["elm", "oak"])?];
//! let mut packer = Packer::new(Effort::Small, 0);
//! packer.list(&arrays)?;
//! let bytes = packer.finish()?;
//! assert!(bytes.len() < 50);
//! assert_eq!(Unpacker::new(&bytes)?.list()?, arrays);
//! # Ok::<(), pourback_io::Error>(())
//! ```
//!
//! `docs/stored-format.md` in the repository describes the bytes.

mod streams;
mod words;

use pourback_core::{DType, MAX_RANK, NDArray, SharedText, Span, Strings, string_from_utf8};

use self::streams::{Content, StreamReader, StreamWriter};
use crate::{Error, Result};

const MALFORMED: Error = Error::Damaged("its arrays are malformed");

/// The most elements in an array, and bytes in a run of them. A damaged size cannot allocate more.
const MAX_LEN: usize = 1 << 29;

/// What to optimise for. One [`Unpacker`] reads both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Narrow integers and compress nothing, for data that is about to be read again.
    Fast,
    /// Compress, for data that is kept.
    Small,
}

/// Writes lists of arrays.
pub struct Packer {
    streams: StreamWriter,
}

impl Packer {
    /// An empty packer, with room for `capacity` bytes.
    pub fn new(effort: Effort, capacity: usize) -> Self {
        Self { streams: StreamWriter::new(effort, capacity) }
    }

    /// Appends one number.
    pub fn number(&mut self, number: u64) {
        self.streams.number(number);
    }

    /// Appends a list of arrays.
    pub fn list(&mut self, arrays: &[NDArray]) -> Result<()> {
        self.number(arrays.len() as u64);
        arrays.iter().try_for_each(|array| self.array(array))
    }

    fn array(&mut self, array: &NDArray) -> Result<()> {
        if array.is_shapeless() {
            return Err(pourback_core::Error::WrongLength { len: 0, shape: Vec::new() }.into());
        }
        let dtype = DType::ALL.iter().position(|&dtype| dtype == array.dtype());
        self.number(dtype.ok_or(pourback_core::Error::Unsupported(array.dtype()))? as u64);
        self.number(array.rank() as u64);
        array.shape().iter().for_each(|&extent| self.number(extent as u64));
        if array.len() > MAX_LEN {
            return Err(std::io::Error::from(std::io::ErrorKind::FileTooLarge).into());
        }
        match array.dtype() {
            DType::Str => self.strings(&array.strings()?),
            _ => words::write(&mut self.streams, &array.to_words()?.values()?),
        }
    }

    fn strings(&mut self, strings: &Strings<'_>) -> Result<()> {
        let lengths = pourback_core::simd::map(strings.spans(), |span| span.len() as i64);
        words::write(&mut self.streams, &lengths)?;
        self.streams.bytes(strings.byte_len(), Content::Text, |out| {
            let mut at = 0;
            // Where a string goes depends on the one before, so several are fetched before any is stored.
            let (fours, rest) = strings.spans().as_chunks();
            for &[a, b, c, d] in fours {
                at = strings.copy(a, out, at);
                at = strings.copy(b, out, at);
                at = strings.copy(c, out, at);
                at = strings.copy(d, out, at);
            }
            rest.iter().for_each(|&span| at = strings.copy(span, out, at));
        })
    }

    /// Appends a run of bytes, in which there may be repeats.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.number(bytes.len() as u64);
        self.streams.bytes(bytes.len(), Content::Text, |out| out[..bytes.len()].copy_from_slice(bytes))
    }

    /// The packed bytes.
    pub fn finish(self) -> Result<Vec<u8>> {
        self.streams.finish()
    }
}

/// Reads what a [`Packer`] wrote, in the same order.
pub struct Unpacker<'a> {
    streams: StreamReader<'a>,
}

impl<'a> Unpacker<'a> {
    /// Starts at the first item of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self { streams: StreamReader::new(bytes)? })
    }

    /// Reads one number.
    pub fn number(&mut self) -> Result<u64> {
        self.streams.number()
    }

    /// Reads a run of bytes.
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let len = self.streams.size(MAX_LEN)?;
        Ok(self.streams.bytes(len)?.into_owned())
    }

    /// Reads a list of arrays.
    pub fn list(&mut self) -> Result<Vec<NDArray>> {
        (0..self.number()?).map(|_| self.array()).collect()
    }

    fn array(&mut self) -> Result<NDArray> {
        let dtype = DType::ALL[self.streams.size(DType::ALL.len() - 1)?];
        let mut shape = [0; MAX_RANK];
        let shape = &mut shape[..self.streams.size(MAX_RANK)?];
        let mut len = 1usize;
        for extent in &mut *shape {
            *extent = self.streams.size(MAX_LEN)?;
            len = len.checked_mul(*extent).filter(|&len| len <= MAX_LEN).ok_or(MALFORMED)?;
        }
        let words = words::read(&mut self.streams, len)?;
        let flat = match dtype {
            DType::Str => self.strings(&words)?,
            _ => NDArray::from_words(&NDArray::from_vec(words), dtype)?,
        };
        Ok(flat.reshape(shape)?)
    }

    fn strings(&mut self, lengths: &[i64]) -> Result<NDArray> {
        let mut end = 0u32;
        let next = |&length: &i64| {
            let start = end;
            end = end.wrapping_add(length as u32);
            Span { start, end }
        };
        let spans = lengths.iter().map(next).collect();
        let text = string_from_utf8(self.streams.bytes(end as usize)?.into_owned()).map_err(|_| MALFORMED)?;
        Ok(NDArray::from_spans(SharedText::new(text)?, spans)?)
    }
}
