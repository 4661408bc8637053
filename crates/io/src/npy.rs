//! NumPy's `.npy` format for numeric arrays, a block of rows at a time.

use std::io::{Read, Seek, SeekFrom, Write};

use npyz::{Endianness, NpyHeader, Order};
use pourback_core::{DType, MAX_RANK, NDArray};

use crate::{Error, Result};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// The data starts at a multiple of this, which lets NumPy map it.
const ALIGNMENT: usize = 64;
/// NumPy's own default limit.
const MAX_HEADER_BYTES: usize = 10_000;

const TYPE_CODES: [(DType, &str); 12] = [
    (DType::Bool, "b1"),
    (DType::I8, "i1"),
    (DType::I16, "i2"),
    (DType::I32, "i4"),
    (DType::I64, "i8"),
    (DType::U8, "u1"),
    (DType::U16, "u2"),
    (DType::U32, "u4"),
    (DType::U64, "u8"),
    (DType::F16, "f2"),
    (DType::F32, "f4"),
    (DType::F64, "f8"),
];

/// The dtype under which values are stored: NumPy has no `bf16`, so its bits go as `u16`.
pub fn stored_dtype(dtype: DType) -> DType {
    if dtype == DType::BF16 { DType::U16 } else { dtype }
}

/// Writes an array in C order, given its shape first and its rows afterwards.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    dtype: DType,
    /// Elements that the header promises and that are still to come.
    owed: u64,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    pub fn new(mut sink: W, dtype: DType, shape: &[u64]) -> Result<Self> {
        let (_, code) = TYPE_CODES
            .into_iter()
            .find(|&(known, _)| known == stored_dtype(dtype))
            .ok_or(pourback_core::Error::Unsupported(dtype))?;
        if shape.len() > MAX_RANK {
            return Err(pourback_core::Error::Rank(shape.len()).into());
        }
        let order = if dtype.width() == 1 { '|' } else { '<' };
        let extents = shape.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        let comma = if shape.len() == 1 { "," } else { "" };
        let fields =
            format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({extents}{comma}), }}");
        let preamble = MAGIC.len() + 4;
        let length = (preamble + fields.len() + 1).next_multiple_of(ALIGNMENT) - preamble;
        let padded = format!("{fields:<0$}\n", length - 1);
        sink.write_all(&[MAGIC, &[1, 0][..], &(length as u16).to_le_bytes(), padded.as_bytes()].concat())?;
        Ok(Self { sink, dtype, owed: shape.iter().product() })
    }

    /// Appends rows.
    pub fn write(&mut self, rows: &NDArray) -> Result<()> {
        if rows.dtype() != self.dtype {
            return Err(pourback_core::Error::WrongDType { expected: self.dtype, found: rows.dtype() }.into());
        }
        self.owed =
            self.owed.checked_sub(rows.len() as u64).ok_or_else(|| invalid("more values than its shape"))?;
        Ok(self.sink.write_all(&rows.to_bytes()?)?)
    }

    /// Checks that every row has come, and gives the sink back.
    pub fn finish(mut self) -> Result<W> {
        if self.owed > 0 {
            return Err(invalid("fewer values than its shape"));
        }
        self.sink.flush()?;
        Ok(self.sink)
    }
}

/// Reads any rows of an array, in either byte order and in C or Fortran order.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    dtype: DType,
    shape: Vec<usize>,
    big_endian: bool,
    fortran: bool,
    data_start: u64,
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the header, and checks it against the size of the file.
    pub fn new(mut source: R) -> Result<Self> {
        let mut start = Vec::new();
        source.by_ref().take(MAX_HEADER_BYTES as u64 + 12).read_to_end(&mut start)?;
        check_header_size(&start)?;
        let mut rest = &start[..];
        let header = NpyHeader::from_reader(&mut rest).map_err(|_| invalid("its header cannot be read"))?;
        let unsupported = || invalid(&format!("its dtype is {}, not a number", header.dtype().descr()));
        let npyz::DType::Plain(descr) = header.dtype() else { return Err(unsupported()) };
        let code = format!("{}{}", descr.type_char().to_str(), descr.size_field());
        let (dtype, _) = TYPE_CODES.into_iter().find(|&(_, known)| known == code).ok_or_else(unsupported)?;
        if header.shape().len() > MAX_RANK {
            return Err(pourback_core::Error::Rank(header.shape().len()).into());
        }

        let data_start = (start.len() - rest.len()) as u64;
        let present = source.seek(SeekFrom::End(0))? - data_start;
        let declared = header.shape().iter().try_fold(dtype.width() as u64, |bytes, &n| bytes.checked_mul(n));
        if declared != Some(present) {
            return Err(invalid(&format!("{present} bytes of data do not fit {dtype} {:?}", header.shape())));
        }
        Ok(Self {
            source,
            dtype,
            shape: header.shape().iter().map(|&extent| extent as usize).collect(),
            big_endian: descr.endianness() == Endianness::Big,
            fortran: header.order() == Order::Fortran,
            data_start,
        })
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Reads a range of the first axis.
    pub fn rows(&mut self, rows: std::ops::Range<usize>) -> Result<NDArray> {
        let Some((&len, inner)) = self.shape.split_first() else {
            return Err(invalid("it holds a scalar, not rows"));
        };
        if rows.start > rows.end || rows.end > len {
            return Err(pourback_core::Error::Range { range: rows, len }.into());
        }
        let (width, row_len) = (self.dtype.width(), inner.iter().product::<usize>());
        // In Fortran order each column is a run of its own; in C order the rows are one run.
        let (run_len, first, stride) = match self.fortran {
            true => (rows.len(), rows.start, len),
            false => (rows.len() * row_len, rows.start * row_len, 0),
        };
        let flat = NDArray::from_bytes_with(self.dtype, rows.len() * row_len, |bytes| {
            for (run, bytes) in bytes.chunks_mut((run_len * width).max(1)).enumerate() {
                self.source
                    .seek(SeekFrom::Start(self.data_start + ((first + run * stride) * width) as u64))?;
                self.source.read_exact(bytes)?;
            }
            if self.big_endian {
                bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
            }
            Ok::<_, Error>(())
        })?;
        let mut shape = [&[rows.len()], inner].concat();
        if !self.fortran {
            return Ok(flat.reshape(&shape)?);
        }
        shape.reverse();
        Ok(flat.reshape(&shape)?.transpose())
    }
}

/// The header parser allocates whatever length is declared, and backtracks at each level of brackets.
fn check_header_size(start: &[u8]) -> Result<()> {
    let (length, header) = match start.strip_prefix(MAGIC) {
        Some([1, _, a, b, header @ ..]) => (u16::from_le_bytes([*a, *b]) as usize, header),
        Some([_, _, a, b, c, d, header @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, header),
        _ => return Err(invalid("it does not start as one")),
    };
    let header = header.get(..length).ok_or_else(|| invalid("its header is cut short or too long"))?;
    if header.iter().filter(|byte| b"([{".contains(byte)).count() > 3 {
        return Err(invalid("it holds records, not numbers"));
    }
    Ok(())
}

fn invalid(cause: &str) -> Error {
    Error::Npy(cause.into())
}
