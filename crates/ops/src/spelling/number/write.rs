//! Writes a number in a given spelling.

use super::{Decimal, NumberSpelling, Style};
use crate::spelling::{Out, Spelling};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

impl Spelling for NumberSpelling {
    type Value = Decimal;

    #[inline(always)]
    fn write(&self, value: Decimal, out: &mut Out) {
        let (magnitude, scale) = (value.digits.unsigned_abs(), value.scale as usize);
        if self.style.is_some() || scale >= 23 || usize::from(self.min_decimals) > scale {
            self.write_styled(value, out);
        } else if magnitude < 100_000_000 && scale < 8 {
            self.write_plain([eight_digits(magnitude)], value, out);
        } else {
            self.write_plain(all_digits(magnitude), value, out);
        }
    }
}

impl NumberSpelling {
    /// Stores whole words and keeps the bytes that count, so that no branch depends on the number's length.
    #[inline(always)]
    fn write_plain<const WORDS: usize>(&self, digits: [u64; WORDS], value: Decimal, out: &mut Out) {
        let (len, scale) = (8 * WORDS, value.scale as usize);
        let leading = zero_run(digits.iter().map(|word| word.trailing_zeros())).min(len - 1 - scale);
        let trailing = zero_run(digits.iter().rev().map(|word| word.leading_zeros()));
        let decimals = scale.saturating_sub(trailing).max(self.min_decimals.into());

        let room = out.room(2 * len + 2);
        room[0] = b'-';
        let start = usize::from(value.digits < 0);
        let mark_at = start + len - scale - leading;
        put_from(&mut room[start..], digits, leading);
        room[mark_at] = self.mark.byte();
        put_from(&mut room[mark_at + 1..], digits, len - scale);
        out.advance(mark_at + decimals + usize::from(decimals > 0));
    }

    fn write_styled(&self, value: Decimal, out: &mut Out) {
        let plain = Style::default();
        let style = self.style.as_deref().unwrap_or(&plain);
        let text = all_digits(value.digits.unsigned_abs()).map(|word| (word | ZEROS).to_le_bytes());
        let text = text.as_flattened();
        let significant = &text[text.iter().position(|&digit| digit != b'0').unwrap_or(text.len())..];
        // Positions count from the first significant digit, and every digit outside those is a zero.
        let digit = |position: isize| significant.get(position as usize).copied().unwrap_or(b'0');
        let natural_mark =
            if significant.is_empty() { 0 } else { significant.len() as isize - isize::from(value.scale) };
        let mark = if style.exponent.is_some() && !significant.is_empty() { 1 } else { natural_mark };
        let last_nonzero =
            significant.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last as isize + 1);
        let decimals = (last_nonzero - mark).max(self.min_decimals.into());
        let whole_digits = mark.max(style.min_digits.unwrap_or(1).max((decimals == 0).into()).into());

        push_text(out, &style.before_sign);
        if value.digits < 0 || style.plus {
            out.push(&[if value.digits < 0 { b'-' } else { b'+' }]);
        }
        push_text(out, &style.after_sign);
        for left in (1..=whole_digits).rev() {
            out.push(&[digit(mark - left)]);
            if let Some(group) = style.group.filter(|_| left > 1 && left % 3 == 1) {
                push_text(out, group.encode_utf8(&mut [0; 4]));
            }
        }
        if decimals > 0 {
            out.push(&[self.mark.byte()]);
            (mark..mark + decimals)
                .zip(out.room(decimals as usize))
                .for_each(|(position, byte)| *byte = digit(position));
            out.advance(decimals as usize);
        }
        if let Some(exponent) = style.exponent {
            let power = natural_mark - mark;
            out.push(&[if exponent.capital { b'E' } else { b'e' }]);
            if power < 0 || exponent.plus {
                out.push(&[if power < 0 { b'-' } else { b'+' }]);
            }
            let digits = eight_digits(power.unsigned_abs() as u64);
            let skipped =
                (digits.trailing_zeros() as usize / 8).min(8 - usize::from(exponent.min_digits.clamp(1, 8)));
            put_from(out.room(8), [digits], skipped);
            out.advance(8 - skipped);
        }
        push_text(out, &style.suffix);
    }
}

#[inline(always)]
fn push_text(out: &mut Out, text: &str) {
    if !text.is_empty() {
        out.push(text.as_bytes());
    }
}

/// The number of zero digits in a row, given how many zero bits each word has at that end.
#[inline(always)]
fn zero_run(zero_bits: impl DoubleEndedIterator<Item = u32>) -> usize {
    zero_bits.rev().fold(0, |later, bits| bits as usize / 8 + if bits == u64::BITS { later } else { 0 })
}

/// Writes the digits from the one at `first` on as text, and then as many bytes of no meaning.
#[inline(always)]
fn put_from<const WORDS: usize>(room: &mut [u8], digits: [u64; WORDS], first: usize) {
    if let [word] = digits[..] {
        return room[..8].copy_from_slice(&(word | ZEROS).wrapping_shr(8 * first as u32).to_le_bytes());
    }
    let text = [digits.map(|word| (word | ZEROS).to_le_bytes()); 2];
    room[..8 * WORDS].copy_from_slice(&text.as_flattened().as_flattened()[first..][..8 * WORDS]);
}

/// The digits of a number below 10^8, a byte each, with the first in the lowest byte.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    // Multiplying and shifting divides every lane at once, exactly in these ranges.
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (pairs - 10 * tens) << 8
}

#[inline(always)]
fn all_digits(number: u64) -> [u64; 3] {
    const EIGHT: u64 = 100_000_000;
    [eight_digits(number / EIGHT / EIGHT), eight_digits(number / EIGHT % EIGHT), eight_digits(number % EIGHT)]
}
