//! Floats to integers with the results of `as`, in forms that the compiler can vectorise.

macro_rules! narrow_integers {
    ($module:ident, $float:ty) => {
        pub(crate) mod $module {
            /// 2 to the power of 31, and the last float below it.
            const HALF: $float = 2_147_483_648.0;
            const HIGHEST: $float = HALF.next_down();

            /// Truncates and saturates at `MIN` and `MAX`, with 0 for NaN.
            #[inline(always)]
            #[allow(unsafe_code, reason = "`as` is never vectorised, and takes six times as long")]
            pub fn to_i32<const MIN: i32, const MAX: i32>(value: $float) -> i32 {
                let (low, high) = (MIN as $float, (MAX as $float).min(HIGHEST));
                let number = if MIN < 0 && value.is_nan() { 0.0 } else { value };
                let raised = if number > low { number } else { low };
                let clamped = if raised < high { raised } else { high };
                // SAFETY: NaN fails a comparison, so `clamped` is a number from -2^31 to below 2^31.
                let truncated: i32 = unsafe { clamped.to_int_unchecked() };
                if high < MAX as $float && value >= HALF { MAX } else { truncated }
            }

            #[inline(always)]
            pub fn to_u32(value: $float) -> u32 {
                let (top, rest) = if value >= HALF { (1 << 31, value - HALF) } else { (0, value) };
                top | to_i32::<0, { i32::MAX }>(rest) as u32
            }
        }
    };
}

narrow_integers!(single, f32);
narrow_integers!(double, f64);

#[inline(always)]
pub(crate) fn to_i64(value: impl Into<f64>) -> i64 {
    let value = value.into();
    let sign = (value.to_bits() as i64) >> 63;
    let inside = (magnitude(value) as i64 ^ sign).wrapping_sub(sign);
    if value.abs() >= -(i64::MIN as f64) { i64::MAX ^ sign } else { inside }
}

#[inline(always)]
pub(crate) fn to_u64(value: impl Into<f64>) -> u64 {
    let value = value.into();
    let inside = if value > 0.0 { magnitude(value) } else { 0 };
    if value >= u64::MAX as f64 { u64::MAX } else { inside }
}

/// The whole part without its sign, or 0 if that is NaN or too large for a `u64`.
#[inline(always)]
fn magnitude(value: f64) -> u64 {
    let bits = value.abs().to_bits();
    let (significand, shift) = (bits << 11 | 1 << 63, (1023u64 + 63).wrapping_sub(bits >> 52));
    if shift < 64 { significand >> shift } else { 0 }
}
