//! One decimal number.

use std::fmt::NumBuffer;

/// The number `digits` × 10<sup>−`scale`</sup>.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Decimal {
    pub digits: i64,
    pub scale: i16,
}

impl Decimal {
    /// The nearest `f64`, which is what parsing the number's text would give.
    pub fn to_f64(self) -> f64 {
        let (mut digits, mut exponent) = (NumBuffer::new(), NumBuffer::new());
        let text =
            [self.digits.format_into(&mut digits), "e", (-i32::from(self.scale)).format_into(&mut exponent)]
                .concat();
        text.parse().expect("digits and an exponent are a float")
    }

    /// The shortest decimal that reads back as the finite `float`, rounded to at most `decimals` decimals.
    pub fn nearest(float: f64, decimals: i16) -> Self {
        let Self { digits, scale } = Self::from_scientific(&format!("{float:e}"));
        match scale.saturating_sub(decimals) {
            ..=0 => Self { digits, scale },
            extra => {
                let divisor = 10i64.pow(extra.min(18) as u32);
                Self { digits: (digits + digits.signum() * divisor / 2) / divisor, scale: decimals }
            }
        }
    }

    /// The finite `float`, rounded to `decimals` after its first digit, or to as many as `f64` can tell apart.
    pub fn with_mantissa(float: f64, decimals: u8) -> Self {
        // Rounding the very largest floats up would make them infinite.
        let float = if decimals < 16 { float.clamp(-1e308, 1e308) } else { float };
        Self::from_scientific(&format!("{float:.*e}", decimals.min(16).into()))
    }

    fn from_scientific(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').expect("a finite float has an exponent");
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat().parse().expect("there are at most 17 digits");
        Self {
            digits,
            scale: fraction.len() as i16 - exponent.parse::<i16>().expect("an exponent has three digits"),
        }
    }
}
