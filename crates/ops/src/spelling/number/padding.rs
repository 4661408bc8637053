//! The spaces that line numbers up on the right, as `%10.3f` does.

use pourback_core::Span;

use super::Style;
use crate::spelling::Out;

impl Style {
    /// The same with leading spaces that fill a width, if it has any and `cell` starts with them.
    pub(super) fn padded_as(&self, cell: &str) -> Option<Self> {
        let width = u8::try_from(cell.len()).ok().filter(|_| cell.starts_with(' '))?;
        let bare = |prefix: &String| prefix.trim_start_matches(' ').to_owned();
        let negative = self.negative.as_ref().map(|[prefix, suffix]| [bare(prefix), suffix.clone()]);
        Some(Self { before_sign: bare(&self.before_sign), negative, width, ..self.clone() })
    }
}

/// Shortens each span to what follows its spaces, or to nothing if they are not the ones that `width` calls for.
pub(super) fn strip(text: &[u8], spans: &mut [Span], width: u8) {
    let width = usize::from(width);
    for span in spans {
        let (from_start, len) = (&text[span.start as usize..], span.len());
        let spaces = match from_start.first_chunk() {
            Some(&first) if len <= 16 => {
                (u128::from_le_bytes(first) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize / 8
            }
            _ => from_start[..len].iter().take_while(|&&byte| byte == b' ').count(),
        };
        let fits = (len == width) | ((spaces == 0) & (len > width));
        span.start = if fits { span.start + spaces.min(len) as u32 } else { span.end };
    }
}

/// The cells of a draft with their spaces. Those that are too long for any are left to be written one by one.
pub(super) fn add(text: &[u8], spans: &mut [Span], width: u8) -> Out {
    let width = usize::from(width);
    let mut out = Out::for_draft(width * spans.len());
    out.0.resize(width * spans.len(), b' ');
    for (end, span) in (width..).step_by(width).zip(spans) {
        if (1..=width).contains(&span.len()) {
            out.0[end - span.len()..end].copy_from_slice(&text[span.range()]);
            *span = Span::new(end - width..end);
        } else {
            *span = Span::default();
        }
    }
    out
}
