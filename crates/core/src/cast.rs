//! Conversions between numeric types, with the same result on every machine.

use half::{bf16, f16};

use crate::element::Wide;
use crate::{DType, NDArray, Number, Result, dispatch, simd};

impl NDArray {
    /// Converts to another numeric type. An array that already has it is shared, not copied.
    ///
    /// Integers wrap. Floats round to the nearest, ties to even. A float becomes an integer by
    /// truncation, saturating at the ends, with 0 for NaN. Anything but zero is `true`.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        use DType::{BF16, F16, F32, F64, I16, I32, I64};
        let cast = match (self.dtype(), dtype) {
            (from, to) if from == to => return Ok(self.clone()),
            // Each vector level is another copy of a kernel, so only the casts that tables use get them.
            (F64, F32) => self.cast_vectorized::<f64, f32>(),
            (F32, F64) => self.cast_vectorized::<f32, f64>(),
            (I16, I64) => self.cast_vectorized::<i16, i64>(),
            (I32, I64) => self.cast_vectorized::<i32, i64>(),
            (I64, I16) => self.cast_vectorized::<i64, i16>(),
            (I64, I32) => self.cast_vectorized::<i64, i32>(),
            (F64, F16) => self.cast_vectorized::<f64, f16>(),
            (F16, F64) => self.cast_vectorized::<f16, f64>(),
            (F64, BF16) => self.cast_vectorized::<f64, bf16>(),
            (BF16, F64) => self.cast_vectorized::<bf16, f64>(),
            (from, to) => dispatch!(number, from, A => dispatch!(number, to, B => self.cast_plain::<A, B>())),
        };
        cast?.reshape(self.shape())
    }

    fn cast_vectorized<A: Number, B: Number>(&self) -> Result<Self> {
        Ok(Self::from_vec(simd::map(&self.values::<A>()?, A::cast::<B>)))
    }

    fn cast_plain<A: Number, B: Number>(&self) -> Result<Self> {
        Ok(Self::from_vec(self.values::<A>()?.iter().map(|value| value.cast::<B>()).collect()))
    }
}

macro_rules! primitive_numbers {
    ($($wide:ident: $($ty:ty),*;)*) => {$($(
        impl Number for $ty {
            #[inline(always)]
            fn widen(self) -> Wide {
                Wide::$wide(self.into())
            }

            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Signed(value) => value as Self,
                    Wide::Unsigned(value) => value as Self,
                    Wide::Float(value) => value as Self,
                }
            }
        }
    )*)*};
}

primitive_numbers! {
    Signed: i8, i16, i32, i64;
    Unsigned: u8, u16, u32, u64;
    Float: f32, f64;
}

impl Number for bool {
    #[inline(always)]
    fn widen(self) -> Wide {
        Wide::Unsigned(self.into())
    }

    #[inline(always)]
    fn narrow(wide: Wide) -> Self {
        f64::narrow(wide) != 0.0
    }
}

/// A 16-bit float format. The `half` crate's own conversion from `f64` rounds twice on some CPUs.
struct HalfFormat {
    fraction_bits: u64,
}

impl HalfFormat {
    const SIGN: u16 = 0x8000;

    #[inline(always)]
    const fn infinity(&self) -> u64 {
        (0x7fff >> self.fraction_bits) << self.fraction_bits
    }

    /// The `f64` exponent field of the smallest normal number.
    #[inline(always)]
    const fn lowest_exponent(&self) -> u64 {
        1024 - (0x3fff >> self.fraction_bits)
    }

    /// A number whose last place is worth one subnormal step, so that adding it rounds to such steps.
    #[inline(always)]
    const fn subnormal_rounder(&self) -> f64 {
        f64::from_bits((self.lowest_exponent() + 52 - self.fraction_bits) << 52)
    }

    #[inline(always)]
    fn encode(&self, value: f64) -> u16 {
        let (magnitude, dropped) = (value.abs().to_bits(), 52 - self.fraction_bits);
        let bits = if value.is_nan() {
            self.infinity() | 1 << (self.fraction_bits - 1)
        } else if magnitude < self.lowest_exponent() << 52 {
            (value.abs() + self.subnormal_rounder()).to_bits() - self.subnormal_rounder().to_bits()
        } else {
            let rebased = magnitude - ((self.lowest_exponent() - 1) << 52);
            let to_even = (1 << (dropped - 1)) - 1 + (rebased >> dropped & 1);
            ((rebased + to_even) >> dropped).min(self.infinity())
        };
        bits as u16 | (value.to_bits() >> 48) as u16 & Self::SIGN
    }

    #[inline(always)]
    fn decode(&self, bits: u16) -> f64 {
        let (magnitude, dropped) = (u64::from(bits & !Self::SIGN), 52 - self.fraction_bits);
        let wide = if magnitude >= self.infinity() {
            f64::INFINITY.to_bits() | magnitude << dropped
        } else if magnitude >> self.fraction_bits == 0 {
            (f64::from_bits(self.subnormal_rounder().to_bits() + magnitude) - self.subnormal_rounder())
                .to_bits()
        } else {
            (magnitude << dropped) + ((self.lowest_exponent() - 1) << 52)
        };
        f64::from_bits(wide | u64::from(bits & Self::SIGN) << 48)
    }
}

macro_rules! half_numbers {
    ($($ty:ty: $fraction_bits:literal),*) => {$(
        impl Number for $ty {
            #[inline(always)]
            fn widen(self) -> Wide {
                Wide::Float(HalfFormat { fraction_bits: $fraction_bits }.decode(self.to_bits()))
            }

            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                Self::from_bits(HalfFormat { fraction_bits: $fraction_bits }.encode(f64::narrow(wide)))
            }
        }
    )*};
}

half_numbers!(f16: 10, bf16: 7);
