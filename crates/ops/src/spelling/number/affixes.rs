//! Takes a column's usual style off its cells, so that `$12.50`, ` 7` and `1.5e-03` are read as plain numbers.

use pourback_core::{Span, Strings, vectorized};

use super::lex::Lexed;
use super::plain::{self, shape};
use super::{DecimalMark, Exponent, Style};

/// The style of most of a sample of the cells, if it is one that only adds text around a plain number.
pub(super) fn usual_style(cells: &Strings<'_>, mark: DecimalMark) -> Option<Box<Style>> {
    const SAMPLE: usize = 7;
    let sample = (0..cells.len()).step_by(cells.len() / SAMPLE + 1).map(|row| cells.at(row));
    let styles = sample.filter_map(|cell| Some(Lexed::new(cell, mark)?.spelling().style));
    if styles.clone().take(2).all(|style| style.is_none()) {
        return None;
    }
    let styles: Vec<_> = styles.collect();
    let usual = styles.iter().max_by_key(|&style| styles.iter().filter(|&other| other == style).count())?;
    usual.clone().filter(|style| !style.plus && style.min_digits.is_none() && style.group.is_none())
}

/// Reads the cells that are in `style` as [`plain::read_all`] does. Also gives their exponents, if it has any.
pub(super) fn read_all(
    cells: &Strings<'_>,
    style: &Style,
    mark: DecimalMark,
) -> (Vec<i64>, Vec<u8>, Vec<i16>) {
    let (text, mut spans) = (cells.text().as_bytes(), cells.spans().to_vec());
    let (prefix, suffix) = ([&*style.before_sign, &style.after_sign].concat(), style.suffix.as_bytes());
    if !prefix.is_empty() || !suffix.is_empty() {
        for span in &mut spans {
            let cell = &text[span.range()];
            let number = cell.get(prefix.len()..cell.len().saturating_sub(suffix.len())).unwrap_or_default();
            let has_affixes = cell.iter().zip(prefix.bytes()).all(|(&a, b)| a == b)
                && cell.iter().rev().zip(suffix.iter().rev()).all(|(a, b)| a == b);
            // A sign that comes after the whole prefix is in another style, unless all of it stands before signs.
            let fits = has_affixes
                && number.first().is_some_and(|&first| first != b'-' || style.after_sign.is_empty());
            let start = span.start as usize + prefix.len();
            *span = if fits { Span::new(start..start + number.len()) } else { Span::default() };
        }
    }
    let exponents =
        style.exponent.map(|exponent| strip_exponents(text, &mut spans, exponent)).unwrap_or_default();
    let (digits, mut shapes) = plain::read_all(text, &spans, mark);
    if style.exponent.is_some() {
        let powers: [u64; 33] = std::array::from_fn(|decimals| 10u64.saturating_pow(decimals as u32));
        let is_normal = |((&shape, &digits), &exponent): ((&u8, &i64), &i16)| {
            let (decimals, magnitude) = (usize::from(shape & shape::DECIMALS), digits.unsigned_abs());
            let has_one_whole_digit = (magnitude >= powers[decimals]) & (magnitude < powers[decimals + 1]);
            shape | u8::from(!has_one_whole_digit && (digits != 0 || exponent != 0)).wrapping_neg()
        };
        shapes = shapes.iter().zip(&digits).zip(&exponents).map(is_normal).collect();
    }
    (digits, shapes, exponents)
}

/// Shortens each span to its mantissa, and gives the powers of ten.
///
/// A span becomes empty unless its power has at most two digits and is written as `style` would write it.
fn strip_exponents(text: &[u8], spans: &mut [Span], style: Exponent) -> Vec<i16> {
    let last_four =
        |span: &Span| text[..span.end as usize].last_chunk().map_or(0, |&bytes| u32::from_be_bytes(bytes));
    let mut read: Vec<u32> = spans.iter().map(last_four).collect();
    // A loop over words of one width is what the compiler vectorises.
    vectorized!(for word in &mut read {
        let (len, power) = read_exponent(*word, style);
        *word = len << 16 | u32::from(power as u16);
    });
    for (span, &word) in spans.iter_mut().zip(&read) {
        span.end =
            if word >> 16 > 0 { span.end.wrapping_sub(word >> 16).max(span.start) } else { span.start };
    }
    read.into_iter().map(|word| word as i16).collect()
}

/// The length, or 0, and the power of the exponent that ends with the last four bytes of a cell.
#[inline(always)]
fn read_exponent(tail: u32, style: Exponent) -> (u32, i16) {
    let (ones, tens) =
        ((tail & 0xff).wrapping_sub(b'0'.into()), (tail >> 8 & 0xff).wrapping_sub(b'0'.into()));
    let digits = 1 + u32::from(tens < 10);
    let power = ones.wrapping_add(if tens < 10 { 10 * tens } else { 0 });
    let before = tail >> (8 * digits);
    let (negative, positive) = (before & 0xff == u32::from(b'-'), before & 0xff == u32::from(b'+'));
    let signs = u32::from(negative | positive);
    let right_sign = (negative & (power > 0)) | (!negative & (positive == style.plus));
    let right_digits = (ones < 10) & (digits == u32::from(style.min_digits).max(1 + u32::from(power > 9)));
    let right_letter = before >> (8 * signs) & 0xff == u32::from(style.letter());
    let len = if right_sign & right_digits & right_letter { 1 + signs + digits } else { 0 };
    (len, if negative { power.wrapping_neg() } else { power } as i16)
}
