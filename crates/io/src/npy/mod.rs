//! NumPy's `.npy` format: every header version, both byte orders, C and Fortran order. Never pickles.
//!
//! Besides the [`Npy`] format, there are a [`Reader`] and a [`Writer`] for a block of rows at a time.

mod header;

use std::io::{Seek, Write};
use std::ops::Range;

use pourback_core::{Backend, CodeUnit, DType, Encoding, NDArray, Order, Serial};

use self::header::Item;
pub(crate) use self::header::{Header, MAX_HEADER_BYTES};
use crate::lazy::Elements;
use crate::{Abilities, Adapted, ByteOrder, Contents, Entry, Error, Format, LazyArray, Result, Sink, Source};

/// Strings are refused if padding makes them larger than both this, and so many times their text.
const MOST_PADDED_BYTES: u64 = 1 << 30;
const MOST_PADDING: u64 = 1_000;

/// The `.npy` format, which holds one array without a name.
#[derive(Debug, Clone, Copy)]
pub struct Npy;

impl Format for Npy {
    fn name(&self) -> &str {
        "npy"
    }

    fn extensions(&self) -> &[&str] {
        &["npy"]
    }

    fn abilities(&self) -> Abilities {
        Abilities { dtypes: |dtype| dtype != DType::BF16, fortran: true, ..Abilities::PLAIN }
    }

    fn read(&self, source: &Source, _: &dyn Backend) -> Result<Contents> {
        Ok([Entry::lazy("", read(source)?)].into_iter().collect())
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        Encoder::new(&contents.entries[0], self.name(), backend)?.write(sink, backend)
    }
}

/// The array that is all of `source`.
fn read(source: &Source) -> Result<LazyArray> {
    let (header, start) = Header::read(source, source.len())?;
    described(header, start, source)
}

/// The array of `source`, whose header is known and ends at `start`.
pub(crate) fn described(header: Header, start: u64, source: &Source) -> Result<LazyArray> {
    let Header { item, byte_order, shape, order } = header;
    let data = source.window(start, source.len() - start, "the data")?;
    if let Item::Fixed(dtype) = item {
        return LazyArray::stored(data, dtype, &shape, order, byte_order);
    }
    LazyArray::in_ranges(DType::Str, &shape, order, move |range, _| match item {
        Item::Unicode(len) => read_strings::<u32>(&data, len, byte_order, range),
        _ => read_strings::<u8>(&data, item.width(), byte_order, range),
    })
}

fn read_strings<U: CodeUnit + PartialEq>(
    data: &Source,
    len: usize,
    order: ByteOrder,
    range: Range<usize>,
) -> Result<NDArray> {
    let offset = |index: usize| ((range.start + index) * len * size_of::<U>()) as u64;
    let mut units = vec![U::zeroed(); range.len() * len];
    data.fill(offset(0), bytemuck::cast_slice_mut(&mut units), &Serial)?;
    order.swap(bytemuck::cast_slice_mut(&mut units), size_of::<U>());
    let end = |padded: &[U]| padded.iter().rposition(|&unit| unit != U::zeroed()).map_or(0, |last| last + 1);
    match NDArray::from_code_units(units.chunks(len).map(|padded| &padded[..end(padded)])) {
        Err(pourback_core::Error::BadText { index, bits }) => {
            Err(data.error(offset(index), pourback_core::Error::BadText { index: range.start + index, bits }))
        }
        // That NumPy keeps UTF-32 is no choice of the user's.
        strings => Ok(strings?.with_encoding(Encoding::Utf8)?),
    }
}

/// An array whose size as a `.npy` file is known.
pub(crate) struct Encoder<'a> {
    array: &'a LazyArray,
    item: Item,
    strings: Option<Elements>,
}

impl<'a> Encoder<'a> {
    pub fn new(entry: &'a Entry, format: &str, backend: &dyn Backend) -> Result<Self> {
        let array = &entry.values;
        if array.dtype() != DType::Str {
            return Ok(Self { array, item: Item::Fixed(array.dtype()), strings: None });
        }
        let (strings, mut longest, mut total) = (array.elements(backend)?, 1, array.len());
        let measure = |block: NDArray| {
            block.strings()?.iter().try_fold((0, 0), |(longest, total), string| {
                match string.ends_with('\0') {
                    true => Err(Error::cannot_hold(
                        format,
                        &entry.name,
                        "NumPy drops the NUL at the end of a string",
                    )),
                    false => Ok((string.chars().count().max(longest), total + string.len())),
                }
            })
        };
        array.each_block(&strings, DType::Str.width(), backend, measure, |block| {
            (longest, total) = (longest.max(block.0), total + block.1);
            Ok(())
        })?;
        let encoder = Self { array, item: Item::Unicode(longest), strings: Some(strings) };
        if encoder.data_len() > MOST_PADDED_BYTES.max(MOST_PADDING * total as u64) {
            let cause = format!(
                "NumPy pads each string to the longest, which would make {total} bytes into {}",
                encoder.data_len()
            );
            return Err(Error::cannot_hold(format, &entry.name, cause));
        }
        Ok(encoder)
    }

    pub fn data_len(&self) -> u64 {
        (self.array.len() as u64).saturating_mul(self.item.width() as u64)
    }

    pub fn write(&self, sink: &mut (dyn Write + Send), backend: &dyn Backend) -> Result<()> {
        sink.write_all(&Header::to_bytes(self.item, self.array.shape(), self.array.order())?)?;
        let (Some(strings), Item::Unicode(len)) = (&self.strings, self.item) else {
            return self.array.write_bytes(sink, ByteOrder::Little, backend);
        };
        let pad = |block: NDArray| {
            let mut units = Vec::with_capacity(block.len() * len);
            for (count, string) in (1..).zip(block.strings()?.iter()) {
                u32::encode(string, &mut units);
                units.resize(count * len, 0);
            }
            Ok(units)
        };
        let write = |units: Vec<u32>| Ok(sink.write_all(bytemuck::cast_slice(&units))?);
        self.array.each_block(strings, self.item.width(), backend, pad, write)
    }
}

/// The dtype under which a [`Writer`] stores values: NumPy has no `bf16`, so its bits go as `u16`.
pub fn stored_dtype(dtype: DType) -> DType {
    if dtype == DType::BF16 { DType::U16 } else { dtype }
}

/// Writes an array of anything but strings in C order, given its shape first and its rows afterwards.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    dtype: DType,
    shape: Vec<usize>,
    written: usize,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    pub fn new(mut sink: W, dtype: DType, shape: &[usize]) -> Result<Self> {
        sink.write_all(&Header::to_bytes(Item::Fixed(stored_dtype(dtype)), shape, Order::C)?)?;
        Ok(Self { sink, dtype, shape: shape.to_vec(), written: 0 })
    }

    /// Appends rows.
    pub fn write(&mut self, rows: &NDArray) -> Result<()> {
        if rows.dtype() != self.dtype {
            return Err(pourback_core::Error::WrongDType { expected: self.dtype, found: rows.dtype() }.into());
        }
        self.written += rows.len();
        self.check(self.written <= self.shape.iter().product())?;
        Ok(self.sink.write_all(&rows.to_bytes()?)?)
    }

    /// Checks that every row has come, and gives the sink back.
    pub fn finish(mut self) -> Result<W> {
        self.check(self.written == self.shape.iter().product::<usize>())?;
        self.sink.flush()?;
        Ok(self.sink)
    }

    fn check(&self, fits: bool) -> Result<()> {
        let wrong = || pourback_core::Error::WrongLength { len: self.written, shape: self.shape.clone() };
        if fits { Ok(()) } else { Err(wrong().into()) }
    }
}

/// As [`Writer`], for an array of up to three axes whose number of rows is known only at the end.
#[derive(Debug)]
pub struct Appender<W> {
    writer: Writer<W>,
}

impl<W: Write + Seek> Appender<W> {
    /// Writes a header, which is as long for any number of rows of this shape.
    pub fn new(sink: W, dtype: DType, row_shape: &[usize]) -> Result<Self> {
        Ok(Self { writer: Writer::new(sink, dtype, &[&[0], row_shape].concat())? })
    }

    /// Appends rows.
    pub fn write(&mut self, rows: &NDArray) -> Result<()> {
        self.writer.shape[0] += rows.shape().first().unwrap_or(&1);
        self.writer.write(rows)
    }

    /// Writes the header again, and gives the number of rows.
    pub fn finish(self) -> Result<usize> {
        let (dtype, shape) = (self.writer.dtype, self.writer.shape.clone());
        let mut sink = self.writer.finish()?;
        sink.rewind()?;
        Writer::new(sink, dtype, &shape)?.sink.flush()?;
        Ok(shape[0])
    }
}

/// Reads any rows of an array, and no more of the file than they take.
#[derive(Debug)]
pub struct Reader {
    array: LazyArray,
}

impl From<NDArray> for Reader {
    fn from(array: NDArray) -> Self {
        Self { array: array.into() }
    }
}

impl Reader {
    /// Reads the header, and checks it against the size of the file.
    pub fn new(source: &Source) -> Result<Self> {
        Ok(Self { array: read(source)? })
    }

    /// The whole array.
    pub fn array(&self) -> &LazyArray {
        &self.array
    }

    /// Reads a range of the first axis.
    pub fn rows(&self, rows: Range<usize>) -> Result<NDArray> {
        let no_rows = pourback_core::Error::Axis { axis: 0, rank: 0 };
        let (&len, inner) = self.array.shape().split_first().ok_or(no_rows)?;
        if rows.start > rows.end || rows.end > len {
            return Err(pourback_core::Error::Range { range: rows, len }.into());
        }
        let (elements, row_len) = (self.array.elements(&Serial)?, inner.iter().product::<usize>());
        let flat = match self.array.order() {
            // Each column is a run of its own.
            Order::F if !self.array.is_empty() => {
                let run = |column| elements(column * len + rows.start..column * len + rows.end, &Serial);
                NDArray::concatenate_on(&(0..row_len).map(run).collect::<Result<Vec<_>>>()?, 0, &Serial)?
            }
            _ => elements(rows.start * row_len..rows.end * row_len, &Serial)?,
        };
        Ok(flat.reshape_in(&[&[rows.len()], inner].concat(), self.array.order())?)
    }
}
