use std::fmt;
use std::str::FromStr;

use crate::{Error, Result, TimeUnit};

/// The element type of an [`NDArray`](crate::NDArray).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the numeric types are named as in Rust")]
pub enum DType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
    /// UTF-8 strings of any length.
    Str,
    /// `i64` ticks since 1970-01-01 UTC, or [`NAT`](crate::NAT).
    DateTime(TimeUnit),
}

impl DType {
    /// Every dtype. Files store a place in this list, so it only ever grows at the end.
    pub const ALL: [Self; 24] = [
        Self::Bool,
        Self::I8,
        Self::I16,
        Self::I32,
        Self::I64,
        Self::U8,
        Self::U16,
        Self::U32,
        Self::U64,
        Self::F16,
        Self::BF16,
        Self::F32,
        Self::F64,
        Self::Str,
        Self::DateTime(TimeUnit::Second),
        Self::DateTime(TimeUnit::Millisecond),
        Self::DateTime(TimeUnit::Microsecond),
        Self::DateTime(TimeUnit::Nanosecond),
        Self::DateTime(TimeUnit::Year),
        Self::DateTime(TimeUnit::Month),
        Self::DateTime(TimeUnit::Week),
        Self::DateTime(TimeUnit::Day),
        Self::DateTime(TimeUnit::Hour),
        Self::DateTime(TimeUnit::Minute),
    ];

    /// The name that [`Display`](fmt::Display) writes and [`FromStr`] reads.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Str => "str",
            Self::DateTime(TimeUnit::Year) => "datetime[Y]",
            Self::DateTime(TimeUnit::Month) => "datetime[M]",
            Self::DateTime(TimeUnit::Week) => "datetime[W]",
            Self::DateTime(TimeUnit::Day) => "datetime[D]",
            Self::DateTime(TimeUnit::Hour) => "datetime[h]",
            Self::DateTime(TimeUnit::Minute) => "datetime[m]",
            Self::DateTime(TimeUnit::Second) => "datetime[s]",
            Self::DateTime(TimeUnit::Millisecond) => "datetime[ms]",
            Self::DateTime(TimeUnit::Microsecond) => "datetime[us]",
            Self::DateTime(TimeUnit::Nanosecond) => "datetime[ns]",
        }
    }

    /// Bytes per element. For strings, that of the offsets alone.
    pub const fn width(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Str | Self::DateTime(_) => 8,
        }
    }

    /// Whether this is one of the four floating-point types.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether this is one of the eight integer types.
    pub const fn is_integer(self) -> bool {
        self.is_unsigned() || matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is `bool`, an integer or a float.
    pub const fn is_number(self) -> bool {
        !matches!(self, Self::Str | Self::DateTime(_))
    }

    /// The dtype of the Rust type that holds the elements.
    #[inline]
    pub const fn stored_as(self) -> Self {
        if let Self::DateTime(_) = self { Self::I64 } else { self }
    }

    /// Whether this is one of the four unsigned integer types.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The largest finite value of a floating-point type.
    pub fn max_finite(self) -> Option<f64> {
        match self {
            Self::F16 => Some(half::f16::MAX.into()),
            Self::BF16 => Some(half::bf16::MAX.into()),
            Self::F32 => Some(f32::MAX.into()),
            Self::F64 => Some(f64::MAX),
            _ => None,
        }
    }

    /// The dtype in which two meet, by NumPy's rules. `f16` with `bf16` gives `f32`.
    ///
    /// Strings meet only strings, where NumPy would turn numbers into text.
    pub fn promote(self, other: Self) -> Result<Self> {
        Self::common([self, other].into_iter())
    }

    /// The smallest dtype that holds all of them. Promoting them in pairs could give a larger one.
    pub fn common(dtypes: impl Iterator<Item = Self> + Clone) -> Result<Self> {
        const RISING: [DType; 13] = {
            use DType::*;
            [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64]
        };
        let first = dtypes.clone().next().ok_or(Error::NothingToJoin)?;
        let Some(other) = dtypes.clone().find(|&dtype| dtype != first) else { return Ok(first) };
        let holds_all = |common: &Self| dtypes.clone().all(|dtype| common.holds(dtype));
        RISING.into_iter().chain(dtypes.clone()).find(holds_all).ok_or_else(|| {
            let stranger = dtypes.clone().find(|dtype| dtype.is_number() != first.is_number());
            Error::NoCommonType(first, stranger.unwrap_or(other))
        })
    }

    /// NumPy's "safe" casts, which count every integer as fitting `f64`.
    fn holds(self, other: Self) -> bool {
        if let (Self::DateTime(ours), Self::DateTime(theirs)) = (self, other) {
            return ours >= theirs;
        }
        let wider = self.width() > other.width();
        match other {
            _ if self == other => true,
            _ if !self.is_number() || !other.is_number() => false,
            Self::Bool => true,
            _ if other.is_float() => self.is_float() && wider,
            _ if self.is_unsigned() => other.is_unsigned() && wider,
            _ => wider || self == Self::F64,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|dtype| dtype.name() == name)
            .ok_or_else(|| Error::UnknownDType(name.into()))
    }
}
