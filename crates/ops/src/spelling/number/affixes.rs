//! Takes a column's usual style off its cells, so that `-$1,250.00`, ` 7` and `1.5e-03` are read as plain numbers.

use std::hint::select_unpredictable;

use pourback_core::{Span, Strings, simd, vectorized};

use super::lex::Lexed;
use super::plain::{self, shape};
use super::{DecimalMark, Exponent, NumberSpelling, Style, groups, padding};
use crate::spelling::{Out, Spelling};

/// The style that gives most of a sample of the cells, if it is one that [`read_all`] takes off.
pub(super) fn usual_style(cells: &Strings<'_>, mark: DecimalMark) -> Option<Box<Style>> {
    let spread = |count: usize| (0..cells.len()).step_by(cells.len() / count + 1);
    // Only a long number shows whether there are separators.
    let longest = spread(32).max_by_key(|&row| cells.spans()[row].len());
    let read = |row: usize| {
        let lexed = Lexed::new(cells.at(row), mark)?;
        Some((cells.at(row), lexed.value?, lexed.spelling()))
    };
    let sample = longest.into_iter().chain(spread(7)).filter_map(read);
    if sample.clone().take(2).all(|(.., spelling)| spelling.style.is_none()) {
        return None;
    }
    // Only a negative number shows whether there are brackets.
    let negative = spread(32).find(|&row| cells.at(row).trim_end().ends_with([')', '-'])).and_then(read);
    let (sample, mut scratch) = (Vec::from_iter(sample.chain(negative)), Out::default());
    let negative = sample.iter().find_map(|(.., own)| own.style.as_ref()?.negative.as_ref());
    let mut candidates = Vec::new();
    for (cell, _, own) in &sample {
        let own = own.style.as_deref().cloned().unwrap_or_default();
        let joined = Style { negative: negative.cloned(), ..own.clone() };
        for style in [Some(own), joined.padded_as(cell), Some(joined)].into_iter().flatten() {
            candidates.extend((!candidates.contains(&style)).then_some(style));
        }
    }
    let merit = |style: &Style| {
        let mut spelling = NumberSpelling { mark, min_decimals: 0, style: Some(style.clone().into()) };
        let given = sample.iter().filter(|(cell, value, own)| {
            spelling.min_decimals = own.min_decimals;
            scratch.gives(cell, |out| spelling.write(*value, out))
        });
        (given.count(), style.width == 0)
    };
    let usual = candidates.into_iter().max_by_key(merit)?;
    (usual != Style::default() && usual.is_quick()).then(|| usual.into())
}

/// Reads the cells that are in `style` as [`plain::read_all`] does. Also gives their exponents, if it has any.
pub(super) fn read_all(
    cells: &Strings<'_>,
    style: &Style,
    mark: DecimalMark,
) -> (Vec<i64>, Vec<u8>, Vec<i16>) {
    let (text, mut spans) = (cells.text().as_bytes(), cells.spans().to_vec());
    if style.width > 0 {
        padding::strip(text, &mut spans, style.width);
    }
    let is_bare = *style == Style { exponent: style.exponent, width: style.width, ..Style::default() };
    let negatives = (!is_bare).then(|| strip_affixes(text, &mut spans, style));
    let exponents = style.exponent.map_or_default(|exponent| strip_exponents(text, &mut spans, exponent));
    let (mut digits, mut shapes) = match style.group {
        Some(separator) => groups::read_all(text, &spans, separator as u8, mark),
        None => plain::read_all(text, &spans, mark),
    };
    if let Some(negatives) = negatives {
        // No spelling writes a second sign, or a negative zero.
        let odd = simd::zip(&digits, &negatives, |digits, negative| u8::from(digits < i64::from(negative)));
        shapes = simd::zip(&shapes, &odd, |shape, odd| shape | odd.wrapping_neg());
        // A minus at the end counts only after decimals.
        if style.affixes(true).1 == "-" {
            let is_grade = |shape: u8, negative: bool| u8::from(negative & (shape & shape::DECIMALS == 0));
            shapes = simd::zip(&shapes, &negatives, |shape, negative| {
                shape | is_grade(shape, negative).wrapping_neg()
            });
        }
        digits = simd::zip(
            &digits,
            &negatives,
            |digits, negative| if negative { digits.wrapping_neg() } else { digits },
        );
    }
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

/// Shortens each span to what stands between the style's prefix and suffix, or to nothing. Gives which are negative.
fn strip_affixes(text: &[u8], spans: &mut [Span], style: &Style) -> Vec<bool> {
    let [positive, negative] = style.pieces().unwrap_or_default();
    let strip = |span: &mut Span| {
        let (from_start, to_end) = (&text[span.start as usize..], &text[..span.end as usize]);
        let is_negative = negative[0].starts(from_start) & negative[1].ends(to_end);
        let [prefix, suffix] = select_unpredictable(is_negative, negative, positive);
        let fits = (is_negative | (positive[0].starts(from_start) & positive[1].ends(to_end)))
            & (prefix.len + suffix.len < span.len());
        *span = if fits {
            Span::new(span.range().start + prefix.len..span.range().end - suffix.len)
        } else {
            Span::default()
        };
        is_negative
    };
    spans.iter_mut().map(strip).collect()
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
