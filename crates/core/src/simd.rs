//! Run-time choice of vector instructions.
//!
//! A kernel is compiled once for each level of the architecture (SSE2 to AVX-512, or NEON), and the best
//! that the CPU has is chosen when it runs. Every level gives the same bits.

use std::sync::LazyLock;

pub use fearless_simd::Level;
#[doc(hidden)]
pub use fearless_simd::dispatch;

use crate::memory::Fresh;

/// The level at which kernels run. Setting `POURBACK_SIMD=baseline` turns detection off.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var_os("POURBACK_SIMD") {
        Some(choice) if choice == "baseline" => Level::baseline(),
        _ => Level::new(),
    });
    *LEVEL
}

/// Evaluates an expression with the best vector instructions of this CPU.
///
/// Only code that is inlined into the expression gains, so mark what it calls `#[inline(always)]`. The
/// form `vectorized!(simd => ...)` also binds a `fearless_simd` token, for explicit vector types.
#[macro_export]
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {
        $crate::simd::dispatch!($crate::simd::level(), $simd => $body)
    };
    ($body:expr) => {
        $crate::vectorized!(_simd => $body)
    };
}

/// As [`vectorized!`], in just two copies: for kernels that come in many types, such as the casts.
///
/// Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn avx2_or_baseline<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = level().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, kernel);
    }
    kernel()
}

/// Applies `f` to each value, in a vectorised loop.
#[inline]
pub fn map<A: Copy, B: Copy>(values: &[A], f: impl Fn(A) -> B) -> Vec<B> {
    collect(values.iter().map(
        #[inline(always)]
        move |&value| f(value),
    ))
}

/// Applies `f` to each pair of values, in a vectorised loop.
#[inline]
pub fn zip<A: Copy, B: Copy, C: Copy>(a: &[A], b: &[B], f: impl Fn(A, B) -> C) -> Vec<C> {
    collect(a.iter().zip(b).map(
        #[inline(always)]
        move |(&a, &b)| f(a, b),
    ))
}

/// The compiler leaves a long loop of `Vec::extend` out of line, and so without the wider vectors.
#[inline(always)]
fn collect<T: Copy>(values: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut results = Fresh::within(Vec::with_capacity(values.len()), values.len());
    vectorized!(results.slots().extend(values));
    results.finish()
}

/// Folds the values in order, in a loop that is vectorised if `f` is associative.
#[inline]
pub fn fold<A: Copy, B>(values: &[A], first: B, f: impl Fn(B, A) -> B) -> B {
    vectorized!({
        let mut folded = first;
        for &value in values {
            folded = f(folded, value);
        }
        folded
    })
}

/// The places of the bits that are set.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let place = word.trailing_zeros() as usize;
        word &= word.wrapping_sub(1);
        place
    })
}
