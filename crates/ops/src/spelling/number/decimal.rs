//! Decimal numbers, and the way between them and floats.

/// The powers of ten that `f64` holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
    1e19, 1e20, 1e21, 1e22,
];

/// 10<sup>`exponent`</sup>, if `f64` holds it exactly.
#[inline(always)]
pub(crate) fn exact_power_of_ten(exponent: i16) -> Option<f64> {
    POWERS.get(exponent as usize).copied()
}

/// The number `digits` × 10<sup>−`scale`</sup>.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Decimal {
    pub digits: i64,
    pub scale: i16,
}

impl Decimal {
    /// The nearest `f64`, which is what parsing the number's text would give.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        /// Up to here, a quotient that is not exactly between two floats is farther from there than the
        /// error of the correction below.
        const MOST_DECIMALS_BY_DIVISION: i16 = 20;
        let (high, is_exact) = (self.digits as f64, self.digits.unsigned_abs() <= 1 << 53);
        match (exact_power_of_ten(self.scale), exact_power_of_ten(self.scale.wrapping_neg())) {
            (Some(power), _) if self.scale <= MOST_DECIMALS_BY_DIVISION && high.abs() < i64::MAX as f64 => {
                // The remainder of a rounded quotient is exact, and so are the digits that `high` lost.
                let (quotient, low) = (high / power, (self.digits - high as i64) as f64);
                quotient + ((-quotient).mul_add(power, high) + low) / power
            }
            (Some(power), _) if is_exact => high / power,
            (_, Some(power)) if is_exact => high * power,
            _ => self.parse_as_f64(),
        }
    }

    fn parse_as_f64(self) -> f64 {
        format!("{}e{}", self.digits, -i32::from(self.scale))
            .parse()
            .expect("digits and an exponent are a float")
    }

    /// The shortest decimal that reads back as the finite `float`, rounded to at most `decimals` decimals.
    pub fn nearest(float: f64, decimals: i16) -> Self {
        let text = format!("{float:e}");
        let (mantissa, exponent) = text.split_once('e').expect("a finite float has an exponent");
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits: i64 = [whole, fraction].concat().parse().expect("a float has at most 17 digits");
        let scale = fraction.len() as i16 - exponent.parse::<i16>().expect("an exponent has three digits");
        match scale.saturating_sub(decimals) {
            ..=0 => Self { digits, scale },
            extra => {
                let divisor = 10i64.pow(extra.min(18) as u32);
                Self { digits: (digits + digits.signum() * divisor / 2) / divisor, scale: decimals }
            }
        }
    }

    /// `float` × 10<sup>`scale`</sup>, by operations that give the same bits everywhere.
    #[inline(always)]
    pub fn shift(mut float: f64, scale: i16) -> f64 {
        if let Some(power) = exact_power_of_ten(scale) {
            return float * power;
        }
        let mut left = usize::from(scale.unsigned_abs());
        while left > 0 {
            let step = left.min(POWERS.len() - 1);
            float = if scale < 0 { float / POWERS[step] } else { float * POWERS[step] };
            left -= step;
        }
        float
    }
}

impl From<Decimal> for (i64, i16) {
    fn from(decimal: Decimal) -> Self {
        (decimal.digits, decimal.scale)
    }
}
