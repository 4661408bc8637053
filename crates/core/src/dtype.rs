use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// "Not a time": the tick count of a missing datetime, as in NumPy.
pub const NAT: i64 = i64::MIN;

/// The length of one tick of a datetime.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[allow(missing_docs, reason = "the names say it all")]
pub enum TimeUnit {
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

impl TimeUnit {
    /// Every unit, coarsest first.
    pub const ALL: [Self; 4] = [Self::Second, Self::Millisecond, Self::Microsecond, Self::Nanosecond];

    /// How many decimals of a second this unit can tell apart.
    pub const fn decimals(self) -> u32 {
        3 * self as u32
    }

    /// Ticks in a second.
    pub const fn per_second(self) -> i64 {
        [1, 1_000, 1_000_000, 1_000_000_000][self as usize]
    }
}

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
    /// `i64` ticks since 1970-01-01 UTC, or [`NAT`].
    DateTime(TimeUnit),
}

impl DType {
    /// Every dtype. Files store a place in this list, so it only ever grows at the end.
    pub const ALL: [Self; 18] = [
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

    const fn is_unsigned(self) -> bool {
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

    /// The type in which two numbers meet, by NumPy's rules. `f16` with `bf16` gives `f32`.
    pub fn promote(self, other: Self) -> Result<Self> {
        const RISING: [DType; 13] = {
            use DType::*;
            [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64]
        };
        if self == other {
            return Ok(self);
        }
        RISING
            .into_iter()
            .find(|common| common.holds(self) && common.holds(other))
            .ok_or(Error::NoCommonType(self, other))
    }

    /// NumPy's "safe" casts, which count every integer as fitting `f64`.
    fn holds(self, other: Self) -> bool {
        let wider = self.width() > other.width();
        match other {
            _ if self == other => true,
            Self::Str | Self::DateTime(_) => false,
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
