//! Writes one number in any spelling. This defines what each spelling means.

use std::fmt::NumBuffer;

use pourback_core::Span;

use super::{Decimal, Exponent, NO_NUMBER, NumberSpelling, Style, draft, padding, repeats};
use crate::spelling::{Out, Spelling};

impl Spelling for NumberSpelling {
    type Value = Decimal;
    /// The digits, and one scale for all or one for each.
    type Column<'a> = (&'a [i64], &'a [i16]);

    #[inline(always)]
    fn value((digits, scale): Self::Column<'_>, row: usize) -> Option<Decimal> {
        (digits[row] != NO_NUMBER)
            .then(|| Decimal { digits: digits[row], scale: scale[row.min(scale.len() - 1)] })
    }

    fn write(&self, value: Decimal, out: &mut Out) {
        let plain = Style::default();
        let style = self.style.as_deref().unwrap_or(&plain);
        let mut text = NumBuffer::new();
        let significant = if value.digits == 0 {
            &[]
        } else {
            value.digits.unsigned_abs().format_into(&mut text).as_bytes()
        };
        // Positions count from the first significant digit, and every digit outside those is a zero.
        let digit = |position: isize| significant.get(position as usize).copied().unwrap_or(b'0');
        let natural_mark =
            if significant.is_empty() { 0 } else { significant.len() as isize - isize::from(value.scale) };
        let mark = if style.exponent.is_some() && !significant.is_empty() { 1 } else { natural_mark };
        let last_nonzero =
            significant.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last as isize + 1);
        let decimals = (last_nonzero - mark).max(self.min_decimals.into());
        let whole_digits = mark.max(style.min_digits.unwrap_or(1).max((decimals == 0).into()).into());

        let (start, (prefix, suffix)) = (out.0.len(), style.affixes(value.digits < 0));
        prefix.iter().for_each(|part| out.push(part.as_bytes()));
        for left in (1..=whole_digits).rev() {
            out.push(&[digit(mark - left)]);
            if let Some(group) = style.group.filter(|_| left > 1 && left % 3 == 1) {
                out.push(group.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        if decimals > 0 {
            out.push(&[self.mark.byte()]);
            out.0.extend((mark..mark + decimals).map(digit));
        }
        if let Some(exponent) = style.exponent {
            exponent.write(natural_mark - mark, out);
        }
        out.push(suffix.as_bytes());
        if let Some(spaces) = usize::from(style.width).checked_sub(out.0.len() - start) {
            out.0.splice(start..start, std::iter::repeat_n(b' ', spaces));
        }
    }

    fn draft(&self, (digits, scale): Self::Column<'_>, spans: &mut [Span]) -> Out {
        let draft = |digits: &[i64], spans: &mut [Span]| {
            let out = draft::write(self, digits, scale, spans);
            match &self.style {
                Some(style) if style.width > 0 => padding::add(&out.0, spans, style.width),
                _ => out,
            }
        };
        let repeated = (scale.len() == 1).then(|| repeats::write(digits, spans, draft)).flatten();
        repeated.unwrap_or_else(|| draft(digits, spans))
    }
}

impl Exponent {
    pub(super) fn write(self, power: isize, out: &mut Out) {
        out.push(&[self.letter()]);
        if power < 0 || self.plus {
            out.push(if power < 0 { b"-" } else { b"+" });
        }
        let mut text = NumBuffer::new();
        let digits = power.unsigned_abs().format_into(&mut text);
        (digits.len()..self.min_digits.into()).for_each(|_| out.push(b"0"));
        out.push(digits.as_bytes());
    }
}
