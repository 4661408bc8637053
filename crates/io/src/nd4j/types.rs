//! ND4J's element types, and the three ways in which its files name them.

use pourback_core::{DType, Encoding};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Type {
    pub dtype: DType,
    pub encoding: Encoding,
    /// In the `dtype` field of a table.
    pub code: u8,
    /// In the flags of a shapeInfo.
    pub mark: i64,
    /// In a stream.
    pub name: &'static str,
}

const fn plain(dtype: DType, code: u8, mark: i64, name: &'static str) -> Type {
    Type { dtype, encoding: Encoding::Utf8, code, mark, name }
}

const UNSIGNED: i64 = 0x80_0000;

const TYPES: [Type; 16] = [
    plain(DType::Bool, 1, 0x8_0000, "BOOL"),
    plain(DType::F16, 3, 0x1000, "HALF"),
    plain(DType::F32, 5, 0x2000, "FLOAT"),
    plain(DType::F64, 6, 0x4000, "DOUBLE"),
    plain(DType::I8, 7, 0x8000, "BYTE"),
    plain(DType::I16, 8, 0x1_0000, "SHORT"),
    plain(DType::I32, 9, 0x2_0000, "INT"),
    plain(DType::I64, 10, 0x4_0000, "LONG"),
    plain(DType::U8, 11, UNSIGNED | 0x8000, "UBYTE"),
    plain(DType::U16, 12, UNSIGNED | 0x1_0000, "UINT16"),
    plain(DType::U32, 13, UNSIGNED | 0x2_0000, "UINT32"),
    plain(DType::U64, 14, UNSIGNED | 0x4_0000, "UINT64"),
    plain(DType::BF16, 17, 0x800, "BFLOAT16"),
    plain(DType::Str, 50, 0x10_0000, "UTF8"),
    Type { encoding: Encoding::Utf16, ..plain(DType::Str, 51, 0x40_0000, "UTF16") },
    Type { encoding: Encoding::Utf32, ..plain(DType::Str, 52, 0x100_0000, "UTF32") },
];

impl Type {
    pub fn find(is_it: impl Fn(&Self) -> bool) -> Option<Self> {
        TYPES.into_iter().find(is_it)
    }

    pub fn of(dtype: DType, encoding: Encoding) -> Option<Self> {
        Self::find(|known| (known.dtype, known.encoding) == (dtype, encoding))
    }

    /// The type that the flags of a shapeInfo name, if they name one.
    pub fn marked_in(flags: i64) -> Option<Self> {
        let marks = TYPES.iter().fold(0, |marks, known| marks | known.mark);
        Self::find(|known| known.mark == flags & marks)
    }
}
