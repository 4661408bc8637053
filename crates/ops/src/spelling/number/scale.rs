//! Brings a block's numbers to their usual number of decimals, so that no cell has to say how many it had.

use pourback_core::{simd, vectorized};

use super::plain::shape::{DECIMALS, LONG, ODD, ZERO_ENDED};

/// Each shared decimal may cost every cell a longer correction, so one that fewer than one cell in this
/// many has is not shared.
const RARE: usize = 64;

/// The most zeros that a short number can gain without overflow.
const MOST_GAIN: u8 = 6;

/// A summary of the shapes that are not odd.
pub(super) struct Shapes {
    pub count: usize,
    /// The fewest and the most decimals.
    pub fewest: u8,
    pub most: u8,
    /// Some cell ends in a zero that a spelling with the fewest decimals would drop.
    pub has_needless_zeros: bool,
    /// How many are not long, and their most decimals.
    short: usize,
    most_short: u8,
}

impl Shapes {
    pub fn of(shapes: &[u8]) -> Self {
        // Choosing and comparing are two loops, because the compiler vectorises neither when they are one.
        let most_with = |mask: u8, wanted: u8| {
            simd::fold(
                &simd::map(shapes, move |shape| if shape & mask == wanted { shape & DECIMALS } else { 0 }),
                0,
                u8::max,
            )
        };
        let (least, greatest) = simd::fold(shapes, (u8::MAX, 0), |(least, greatest), shape| {
            (shape.min(least), shape.max(greatest))
        });
        let fewest = simd::fold(shapes, DECIMALS, |fewest, shape| fewest.min(shape & DECIMALS));
        let (most, all) = match greatest {
            _ if least == greatest && greatest & ODD == 0 => (fewest, shapes.len()),
            _ => (most_with(ODD, 0), count(shapes, |shape| shape & ODD == 0)),
        };
        let (fewest, short) = (fewest.min(most), if greatest < LONG { all } else { count(shapes, is_short) });
        Self {
            count: all,
            fewest,
            most,
            has_needless_zeros: fewest < most && most_with(ODD | ZERO_ENDED, ZERO_ENDED) > fewest,
            short,
            most_short: if short == all { most } else { most_with(ODD | LONG, 0) },
        }
    }

    /// Whether no number has over 15 digits, even after [`share_scale`](Self::share_scale).
    pub fn stays_short(&self) -> bool {
        self.short == self.count && self.most - self.fewest <= 3
    }

    /// Rescales `digits`, and gives their one scale, or else the scale of each.
    ///
    /// Long numbers, those with unusually many decimals and those in `own_scales` keep their own.
    pub fn share_scale(&self, digits: &mut [i64], shapes: &[u8], own_scales: &[(usize, i16)]) -> Vec<i16> {
        let is_usual = |&decimals: &u8| {
            count(shapes, move |shape| is_short(shape) & (shape & DECIMALS >= decimals)) * RARE >= self.count
        };
        let shared = (self.fewest + 1..=self.most_short).rev().find(is_usual).unwrap_or(self.fewest);
        let gain = move |shape: u8| {
            let gain = shared.wrapping_sub(shape & DECIMALS);
            if is_short(shape) & (gain <= MOST_GAIN) { gain } else { 0 }
        };
        if shared > self.fewest {
            // A choice for each bit of the gain vectorises, where a table would not.
            let factor = |gain: u8, bit: u8, factor: u32| if gain & bit == 0 { 1 } else { factor };
            let factors = simd::map(&simd::map(shapes, gain), |gain| {
                factor(gain, 1, 10) * factor(gain, 2, 100) * factor(gain, 4, 10_000)
            });
            vectorized!(
                digits.iter_mut().zip(&factors).for_each(|(digits, &factor)| *digits *= i64::from(factor))
            );
        }
        let all_share = self.short == self.count && shared == self.most && shared - self.fewest <= MOST_GAIN;
        if own_scales.is_empty() && (all_share || self.fewest == self.most) {
            return vec![shared.into()];
        }
        let decimals =
            move |shape: u8| if shape & ODD == 0 { (shape & DECIMALS) + gain(shape) } else { shared };
        let mut scale = simd::map(&simd::map(shapes, decimals), i16::from);
        own_scales.iter().for_each(|&(row, own)| scale[row] = own);
        scale
    }
}

#[inline(always)]
fn is_short(shape: u8) -> bool {
    shape & (ODD | LONG) == 0
}

pub(super) fn count(bytes: &[u8], matches: impl Fn(u8) -> bool + Copy) -> usize {
    // A narrow total fits more lanes in a vector.
    let in_chunk =
        |chunk| usize::from(simd::fold(chunk, 0u16, move |total, byte| total + u16::from(matches(byte))));
    bytes.chunks(u16::MAX.into()).map(in_chunk).sum()
}

/// The most decimals that a number has, leaving out the noise in floats such as `13.100000000000001`.
pub(super) fn most_decimals(digits: &[i64], scale: &[i16]) -> i16 {
    const FLOAT_DIGITS: u32 = 15;
    let without_noise = |digits: u64, scale: i16| {
        let extra = digits.checked_ilog10()?.checked_sub(FLOAT_DIGITS)? + 1;
        let rounded = (digits + 10u64.pow(extra) / 2) / 10u64.pow(extra);
        let zeros = (1..FLOAT_DIGITS).take_while(|&zeros| rounded.is_multiple_of(10u64.pow(zeros))).count();
        (zeros >= 3).then(|| scale - extra as i16 - zeros as i16)
    };
    let mut most = if let [shared] = *scale { shared } else { 0 };
    let longest = simd::fold(scale, 0, i16::max);
    for (&digits, &scale) in digits.iter().zip(scale) {
        if most >= longest {
            break;
        }
        // Most noise is a few units away from a number that has no more decimals than those seen.
        let is_known_noise = || {
            10u64.checked_pow(scale.abs_diff(most).into()).is_some_and(|step| {
                digits.unsigned_abs() >= 10u64.pow(FLOAT_DIGITS)
                    && step > 1_000
                    && (digits.unsigned_abs() + 5) % step < 10
            })
        };
        if scale > most && !is_known_noise() {
            most = without_noise(digits.unsigned_abs(), scale).unwrap_or(scale).max(most);
        }
    }
    most
}
