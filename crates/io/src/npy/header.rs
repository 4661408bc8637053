//! The header of a `.npy` file: a Python dictionary after a magic string, a version and a length.

use npyz::{Endianness, NpyHeader, TypeChar};
use pourback_core::{DType, Order, shape_len};

use crate::{ByteOrder, Result, Source};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// The data starts at a multiple of this, which lets NumPy map it.
const ALIGNMENT: usize = 64;
/// NumPy's own default limit, and the bytes before the dictionary.
pub(crate) const MAX_HEADER_BYTES: u64 = 10_000 + 12;

/// How one element is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Item {
    Fixed(DType),
    /// So many code points of four bytes, padded with zeros.
    Unicode(usize),
    /// So many bytes, padded with zeros.
    Bytes(usize),
}

impl Item {
    pub fn dtype(self) -> DType {
        if let Self::Fixed(dtype) = self { dtype } else { DType::Str }
    }

    pub fn width(self) -> usize {
        match self {
            Self::Fixed(dtype) => dtype.width(),
            Self::Unicode(len) => len.saturating_mul(4),
            Self::Bytes(len) => len,
        }
    }

    /// NumPy's name for it, without the byte order.
    fn code(self) -> Option<String> {
        let kind = match self {
            Self::Unicode(len) => return Some(format!("U{len}")),
            Self::Bytes(len) => return Some(format!("S{len}")),
            Self::Fixed(DType::BF16 | DType::Str) => return None,
            Self::Fixed(dtype @ DType::DateTime(_)) => return Some(dtype.name().replace("datetime", "M8")),
            // Our names start with NumPy's letters: b, i, u and f.
            Self::Fixed(dtype) => &dtype.name()[..1],
        };
        Some(format!("{kind}{}", self.width()))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Header {
    pub(super) item: Item,
    pub(super) byte_order: ByteOrder,
    pub shape: Vec<usize>,
    pub order: Order,
}

impl Header {
    pub fn dtype(&self) -> DType {
        self.item.dtype()
    }

    /// Reads the header at the start of `source`, and checks it against a file of `file_len` bytes. Gives
    /// where the data starts too.
    pub fn read(source: &Source, file_len: u64) -> Result<(Self, u64)> {
        let (start, len): (u64, u64) = match source.array::<8>(0, "the start of a .npy file")? {
            [magic @ .., _, _] if magic != *MAGIC => {
                return Err(source.error(0, "it does not start as a .npy file"));
            }
            [.., 1, 0] => (10, u16::from_le_bytes(source.array(8, "the header")?).into()),
            [.., 2 | 3, 0] => (12, u32::from_le_bytes(source.array(8, "the header")?).into()),
            [_, _, _, _, _, _, major, minor] => {
                return Err(source.error(6, format!("version {major}.{minor} of .npy is not supported")));
            }
        };
        let data_start = start + len;
        if data_start > MAX_HEADER_BYTES {
            return Err(source.error(8, format!("a header of {len} bytes is over NumPy's limit of 10,000")));
        }
        let header = Self::parse(&source.bytes(0, data_start, "the header")?, start as usize);
        let header = header.map_err(|cause| source.error(start, cause))?;

        let len = shape_len(&header.shape).map_err(|cause| source.error(start, cause))?;
        let (needed, present) =
            (len as u128 * header.item.width() as u128, file_len.saturating_sub(data_start));
        let what = format!("{} {:?}", header.dtype(), header.shape);
        let cause = match needed.cmp(&present.into()) {
            std::cmp::Ordering::Equal => return Ok((header, data_start)),
            std::cmp::Ordering::Greater => "the file is cut short or damaged",
            std::cmp::Ordering::Less => "the file is damaged, or several arrays were saved to it in a row",
        };
        Err(source.error(data_start, format!("{what} needs {needed} bytes, but {present} are left: {cause}")))
    }

    fn parse(bytes: &[u8], dictionary: usize) -> Result<Self, String> {
        let text = &bytes[dictionary..];
        // The parser backtracks at each level of brackets.
        if text.iter().filter(|byte| b"([{".contains(byte)).count() > 3 {
            return Err("arrays of records are not supported; save each field as an array".into());
        }
        // Python 2 wrote an extent as `3L`, which the parser does not know.
        let mut bytes = bytes.to_vec();
        for at in dictionary + 1..bytes.len() {
            if bytes[at] == b'L' && bytes[at - 1].is_ascii_digit() {
                bytes[at] = b' ';
            }
        }
        let header = NpyHeader::from_reader(&bytes[..]).map_err(|_| {
            format!("the header {:?} is damaged or not supported", String::from_utf8_lossy(text).trim())
        })?;
        let unsupported = || format!("the dtype {} is not supported", header.dtype().descr());
        let npyz::DType::Plain(descr) = header.dtype() else { return Err(unsupported()) };
        let item = match (descr.type_char(), descr.size_field() as usize) {
            (TypeChar::Object, _) => {
                return Err(
                    "it holds pickled Python objects, which are never loaded; for text, save `x.astype(str)`"
                        .into(),
                );
            }
            (TypeChar::UnicodeStr, len @ 1..) => Item::Unicode(len),
            (TypeChar::ByteStr, len @ 1..) => Item::Bytes(len),
            _ => {
                let is_it = |item: &Item| item.code().is_some_and(|code| code == descr.to_string()[1..]);
                DType::ALL.into_iter().map(Item::Fixed).find(is_it).ok_or_else(unsupported)?
            }
        };
        Ok(Self {
            item,
            byte_order: if descr.endianness() == Endianness::Big {
                ByteOrder::Big
            } else {
                ByteOrder::Little
            },
            shape: header.shape().iter().map(|&extent| extent.try_into().unwrap_or(usize::MAX)).collect(),
            order: if header.order() == npyz::Order::Fortran { Order::F } else { Order::C },
        })
    }

    /// The header as NumPy writes it. At rank 32 or less it always fits version 1.
    pub(super) fn to_bytes(item: Item, shape: &[usize], order: Order) -> Result<Vec<u8>> {
        shape_len(shape)?;
        let code = item.code().ok_or(pourback_core::Error::Unsupported(item.dtype()))?;
        let descr = format!("{}{code}", if item.width() == 1 { '|' } else { '<' });
        let fortran = if order == Order::F { "True" } else { "False" };
        let extents = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let comma = if shape.len() == 1 { "," } else { "" };
        let fields =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({extents}{comma}), }}");
        let preamble = MAGIC.len() + 4;
        let length = (preamble + fields.len() + 1).next_multiple_of(ALIGNMENT) - preamble;
        let padded = format!("{fields:<0$}\n", length - 1);
        Ok([MAGIC, &[1, 0][..], &(length as u16).to_le_bytes(), padded.as_bytes()].concat())
    }
}
