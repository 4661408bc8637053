//! Elements as integers, and the narrowing of their differences to bytes.

use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x4, i8x32, i16x16, i16x32, i32x8, i32x16, i64x8};

use super::LANES;

/// A signed integer as wide as an element.
pub(crate) trait Word:
    Pod + Ord + Into<i64> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    fn wrap(wide: i64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    /// `a - b` where that is well within `i8`, and elsewhere one of its ends.
    fn small_differences<S: Simd>(simd: S, a: &[Self; LANES], b: &[Self; LANES]) -> i8x32<S>;
    /// Whether any is NaN, as a float of this width. It may err towards true.
    fn may_be_nan<S: Simd>(simd: S, words: &[Self; LANES]) -> bool;
}

macro_rules! words {
    ($($ty:ty: |$simd:ident, $a:ident, $b:ident| $differences:expr, $may_be_nan:expr;)*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn wrap(wide: i64) -> Self { wide as Self }
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)]
            fn small_differences<S: Simd>($simd: S, $a: &[Self; LANES], $b: &[Self; LANES]) -> i8x32<S> { $differences }
            #[inline(always)]
            #[allow(unused_variables, reason = "narrow words are not looked at")]
            fn may_be_nan<S: Simd>($simd: S, $a: &[Self; LANES]) -> bool { $may_be_nan }
        }
    )*};
}

words! {
    i8: |simd, a, b| i8x32::from_slice(simd, a) - i8x32::from_slice(simd, b), false;
    i16: |simd, a, b| narrowed(i16x32::from_slice(simd, a) - i16x32::from_slice(simd, b)), true;
    i32: |simd, a, b| of_i32(simd, &a[..16], &b[..16]).saturating_narrow(of_i32(simd, &a[16..], &b[16..])),
        has_nan::<S, f32x8<S>>(simd, bytemuck::cast_slice(a));
    i64: |simd, a, b| of_i64(simd, &a[..16], &b[..16]).saturating_narrow(of_i64(simd, &a[16..], &b[16..])),
        has_nan::<S, f64x4<S>>(simd, bytemuck::cast_slice(a));
}

#[inline(always)]
fn narrowed<S: Simd>(words: i16x32<S>) -> i8x32<S> {
    let (low, high) = words.split();
    low.saturating_narrow(high)
}

#[inline(always)]
fn of_i32<S: Simd>(simd: S, a: &[i32], b: &[i32]) -> i16x16<S> {
    let (low, high) = (i32x16::from_slice(simd, a) - i32x16::from_slice(simd, b)).split();
    low.saturating_narrow(high)
}

#[inline(always)]
fn of_i64<S: Simd>(simd: S, a: &[i64], b: &[i64]) -> i16x16<S> {
    halved(simd, &a[..8], &b[..8]).saturating_narrow(halved(simd, &a[8..], &b[8..]))
}

/// Saturating each half of an `i64` by itself keeps a small one as it is and a large one large, in one instruction.
#[inline(always)]
fn halved<S: Simd>(simd: S, a: &[i64], b: &[i64]) -> i32x8<S> {
    let (low, high) =
        (i64x8::from_slice(simd, a) - i64x8::from_slice(simd, b)).bitcast::<i32x16<S>>().split();
    low.saturating_narrow(high).bitcast()
}

#[inline(always)]
fn has_nan<S: Simd, V: SimdFloat<S>>(simd: S, floats: &[V::Element]) -> bool {
    let mut any = V::Mask::splat(simd, false);
    for floats in floats.chunks_exact(V::LEN) {
        any |= V::from_slice(simd, floats).is_nan();
    }
    any.any_true()
}
