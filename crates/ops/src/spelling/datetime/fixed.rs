//! Reads and writes a pattern whose every field is digits of a fixed width, without stepping through it.

use pourback_core::Span;

use super::civil::{Civil, Part, nanos_per_step};
use super::pattern::Field;
use super::{DatePattern, Moment};

/// The longest such pattern.
pub(super) const WIDTH: usize = 32;

/// Room for a cell, and beyond it for the fields that the pattern lacks.
type Buffer = [u8; 2 * WIDTH];

/// As long as a power of two, which makes any index cheap to bound.
static TWO_DIGITS: [[u8; 2]; 128] = {
    let (mut table, mut number) = ([[b'0'; 2]; 128], 0);
    while number < 100 {
        table[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    table
};

#[derive(Debug)]
pub(super) struct Fixed {
    pub len: usize,
    /// A cell whose digits are all zeros, and by how much each byte may be above that.
    lowest: [u8; WIDTH],
    slack: [u8; WIDTH],
    /// All ones within the cell.
    inside: [u8; WIDTH],
    /// Where each field starts.
    year: usize,
    parts: [usize; 5],
    fraction: usize,
    decimals: u8,
    offset: i32,
}

impl Fixed {
    pub fn new(pattern: &DatePattern) -> Option<Self> {
        let (lowest, slack, inside) = Default::default();
        let (year, parts, offset) = (WIDTH, [WIDTH; 5], pattern.offset);
        let mut fixed = Self { len: 0, lowest, slack, inside, year, parts, fraction: 0, decimals: 0, offset };
        for &(field, then) in &pattern.pieces {
            let (start, width) = match field {
                Field::Year => (Some(&mut fixed.year), 4),
                Field::Padded(part) => (Some(&mut fixed.parts[part as usize]), 2),
                Field::Fraction(decimals) => {
                    fixed.decimals = decimals;
                    (Some(&mut fixed.fraction), decimals.into())
                }
                Field::Nothing => (None, 0),
                _ => return None,
            };
            if let Some(start) = start {
                *start = fixed.len;
            }
            for (lowest, slack) in std::iter::repeat_n((b'0', 9), width).chain(then.map(|byte| (byte, 0))) {
                *fixed.lowest.get_mut(fixed.len)? = lowest;
                (fixed.slack[fixed.len], fixed.inside[fixed.len]) = (slack, u8::MAX);
                fixed.len += 1;
            }
        }
        // A pattern without a day means the first, which is no run of zeros.
        (fixed.parts[Part::Day as usize] < WIDTH).then_some(fixed)
    }

    /// What [`DatePattern::read`] gives, except that a cell near the end of `text` gives `None`.
    #[inline(always)]
    pub fn read(&self, text: &[u8], span: Span) -> Option<(Moment, u32)> {
        let window = text[span.start as usize..].first_chunk::<WIDTH>().filter(|_| span.len() == self.len)?;
        let (mut digits, mut excess): (Buffer, u8) = ([0; _], 0);
        for at in 0..WIDTH {
            digits[at] = window[at].wrapping_sub(self.lowest[at]) & self.inside[at];
            excess |= digits[at].saturating_sub(self.slack[at]);
        }
        if excess != 0 {
            return None;
        }
        let two =
            |at: usize| 10 * u32::from(digits[at % (2 * WIDTH)]) + u32::from(digits[(at + 1) % (2 * WIDTH)]);
        let fraction = digits[self.fraction..][..self.decimals.into()]
            .iter()
            .fold(0, |sum, &digit| 10 * sum + u32::from(digit));
        let [month, day, hour, minute, second] = self.parts;
        let parts = [two(month), two(day), two(hour), two(minute), two(second)];
        let (year, nanos) =
            (100 * two(self.year) + two(self.year + 2), fraction * nanos_per_step(self.decimals));
        Civil { year, parts, nanos }.moment(self.offset)
    }

    /// The cell is the first [`len`](Self::len) bytes of `out`.
    #[inline(always)]
    pub fn write(&self, moment: Moment, out: &mut Buffer) {
        let civil = Civil::at(moment, self.offset);
        out[..WIDTH].copy_from_slice(&self.lowest);
        let mut two = |at: usize, number: u32| {
            out[at.min(WIDTH)..][..2].copy_from_slice(&TWO_DIGITS[number as usize % TWO_DIGITS.len()]);
        };
        two(self.year, civil.year / 100);
        two(self.year + 2, civil.year % 100);
        (0..5).for_each(|part| two(self.parts[part], civil.parts[part]));
        if self.decimals > 0 {
            super::pattern::put_digits(
                &mut out[self.fraction..][..self.decimals.into()],
                civil.nanos / nanos_per_step(self.decimals),
            );
        }
    }
}
