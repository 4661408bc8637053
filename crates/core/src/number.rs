//! Conversions between single numbers, with the same result on every machine.

use std::convert::identity;

use half::{bf16, f16};

use crate::Element;
use crate::truncate::{double, single, to_i64, to_u64};

/// A boolean, integer or floating-point [`Element`].
pub trait Number: Element + PartialOrd {
    /// Converts as [`NDArray::cast`](crate::NDArray::cast) does.
    #[inline(always)]
    fn convert<T: Number>(self) -> T {
        T::narrow(self.widen())
    }
    #[doc(hidden)]
    fn widen(self) -> Wide;
    #[doc(hidden)]
    fn narrow(wide: Wide) -> Self;
}

/// Any number without loss. Casts pass through it, and the compiler folds the detour away.
#[derive(Clone, Copy)]
pub enum Wide {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

// Each conversion gives what `as` gives. Those that `as` would make one at a time are written out, in
// operations that vector instructions have.
macro_rules! primitive_numbers {
    ($($ty:ty: $wide:ident, $unsigned:expr, $single:expr, $double:expr;)*) => {$(
        impl Number for $ty {
            #[inline(always)]
            fn widen(self) -> Wide {
                Wide::$wide(self.into())
            }

            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Signed(value) => value as Self,
                    Wide::Unsigned(value) => $unsigned(value) as Self,
                    Wide::Single(value) => $single(value) as Self,
                    Wide::Double(value) => $double(value) as Self,
                }
            }
        }
    )*};
}

primitive_numbers! {
    i8: Signed, identity, single::to_i32::<-0x80, 0x7f>, double::to_i32::<-0x80, 0x7f>;
    i16: Signed, identity, single::to_i32::<-0x8000, 0x7fff>, double::to_i32::<-0x8000, 0x7fff>;
    i32: Signed, identity, single::to_i32::<{ i32::MIN }, { i32::MAX }>, double::to_i32::<{ i32::MIN }, { i32::MAX }>;
    i64: Signed, identity, to_i64, to_i64;
    u8: Unsigned, identity, single::to_i32::<0, 0xff>, double::to_i32::<0, 0xff>;
    u16: Unsigned, identity, single::to_i32::<0, 0xffff>, double::to_i32::<0, 0xffff>;
    u32: Unsigned, identity, single::to_u32, double::to_u32;
    u64: Unsigned, identity, to_u64, to_u64;
    f32: Single, round_to_odd, identity, identity;
    f64: Double, identity, identity, identity;
}

/// The nearest `f64` that rounds to the same `f32` as `value`: bits that are dropped leave a trace.
#[inline(always)]
fn round_to_odd(value: u64) -> f64 {
    const DROPPED: u64 = 0x7ff;
    (if value >> 53 == 0 { value } else { (value | ((value & DROPPED) + DROPPED)) & !DROPPED }) as f64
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
            // Made quiet, with as much of the payload as fits, as processors do.
            self.infinity() | 1 << (self.fraction_bits - 1) | magnitude >> dropped & 0x7fff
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
                Wide::Double(HalfFormat { fraction_bits: $fraction_bits }.decode(self.to_bits()))
            }

            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                Self::from_bits(HalfFormat { fraction_bits: $fraction_bits }.encode(f64::narrow(wide)))
            }
        }
    )*};
}

half_numbers!(f16: 10, bf16: 7);
