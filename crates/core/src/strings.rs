//! String arrays: a pair of offsets per element, into one shared text.
//!
//! Slicing and gathering move offsets only, and a CSV column can point straight into its file's text.

use std::borrow::Cow;
use std::ops::Range;
use std::string::FromUtf8Error;
use std::sync::Arc;

use crate::{CowArray, Encoding, Error, NDArray, Result, simd};

/// Where one string lies in a [`SharedText`], in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The span of `range`, which must lie within 4 GiB.
    #[inline(always)]
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// The offsets as a range.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The length in bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.end.wrapping_sub(self.start) as usize
    }

    /// Whether the string is empty.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Text of under 4 GiB that many string arrays can point into. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct SharedText {
    text: Arc<String>,
    /// Every offset into ASCII is a character boundary, which spares checking each span.
    ascii: bool,
    pub(crate) encoding: Encoding,
}

impl SharedText {
    /// Takes over `text`.
    pub fn new(text: String) -> Result<Self> {
        u32::try_from(text.len()).map_err(|_| Error::TextTooLong)?;
        let ascii = simd::fold(text.as_bytes(), 0, |seen, byte| seen | byte).is_ascii();
        Ok(Self { text: Arc::new(text), ascii, encoding: Encoding::Utf8 })
    }

    /// The whole text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Adds strings at the end, and says where they lie.
    pub(crate) fn extend(&mut self, strings: &Strings<'_>) -> Result<Vec<Span>> {
        u32::try_from(self.text.len() + strings.byte_len()).map_err(|_| Error::TextTooLong)?;
        let text = Arc::make_mut(&mut self.text);
        let push = |string: &str| {
            self.ascii &= string.is_ascii();
            text.push_str(string);
            Span::new(text.len() - string.len()..text.len())
        };
        Ok(strings.iter().map(push).collect())
    }

    fn holds(&self, spans: &[Span]) -> bool {
        let (text, len) = (self.as_str(), self.text.len() as u32);
        let inside = simd::fold(spans, 0, move |over, span| {
            over | span.start.saturating_sub(span.end) | span.end.saturating_sub(len)
        }) == 0;
        inside && (self.ascii || spans.iter().all(|span| text.get(span.range()).is_some()))
    }
}

/// As [`String::from_utf8`], with vector instructions.
#[allow(unsafe_code, reason = "the standard library's check took a fifth of a pour of Cyrillic labels")]
pub fn string_from_utf8(bytes: Vec<u8>) -> Result<String, FromUtf8Error> {
    if simdutf8::basic::from_utf8(&bytes).is_err() {
        return String::from_utf8(bytes);
    }
    // SAFETY: the bytes were just found to be UTF-8.
    Ok(unsafe { String::from_utf8_unchecked(bytes) })
}

impl NDArray {
    /// A string array of rank 1 that points into `text` without copying it.
    pub fn from_spans(text: SharedText, spans: Vec<Span>) -> Result<Self> {
        if !text.holds(&spans) {
            return Err(Error::BadSpan);
        }
        let mut array = Self::from_elements(spans);
        array.inner_mut().text = Some(text);
        Ok(array)
    }

    /// A string array of rank 1.
    pub fn from_strs(strings: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = StringsBuilder::default();
        strings.into_iter().for_each(|string| builder.push(string.as_ref()));
        builder.finish()
    }
}

impl CowArray<'_> {
    /// The strings in row-major order.
    pub fn strings(&self) -> Result<Strings<'_>> {
        let spans = self.values()?;
        Ok(Strings { text: self.0.text.as_ref().map_or("", SharedText::as_str), spans })
    }

    /// The text that a string array points into, so that [another](NDArray::from_spans) can share it.
    pub fn shared_text(&self) -> Option<&SharedText> {
        self.0.text.as_ref()
    }
}

/// The elements of a string array, in row-major order.
#[derive(Debug, Clone)]
pub struct Strings<'a> {
    text: &'a str,
    spans: Cow<'a, [Span]>,
}

impl<'a> Strings<'a> {
    /// The room that [`copy`](Self::copy) may scribble on beyond a string.
    pub const SLACK: usize = 32;

    /// The text that the spans point into.
    #[inline(always)]
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Where each string lies.
    #[inline(always)]
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The strings' total length in bytes.
    pub fn byte_len(&self) -> usize {
        simd::fold(&self.spans, 0, |total, span| total + span.len())
    }

    /// One string.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline]
    pub fn at(&self, index: usize) -> &'a str {
        &self.text[self.spans[index].range()]
    }

    /// Each string in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        self.spans.iter().map(|span| &self.text[span.range()])
    }

    /// Copies the string at `span` to `out` at offset `at`, and gives its end there. Up to
    /// [`SLACK`](Self::SLACK) bytes from `at` on may be overwritten, however short the string is.
    ///
    /// A copy of fixed size is two instructions, where an exact one is a call that branches on the length.
    #[inline(always)]
    pub fn copy(&self, span: Span, out: &mut [u8], at: usize) -> usize {
        // An offset that is known to be small needs one check, not two.
        let (start, short_at) = (span.start as usize, at as u32 as usize);
        match (
            self.text.as_bytes().get(start..start + Self::SLACK),
            out.get_mut(short_at..short_at + Self::SLACK),
        ) {
            (Some(window), Some(room)) if span.len() <= Self::SLACK && short_at == at => {
                room.copy_from_slice(window);
            }
            _ => copy_exactly(&self.text.as_bytes()[span.range()], &mut out[at..]),
        }
        at + span.len()
    }
}

/// Out of line, or the compiler would join it with the copy of fixed size into one call.
#[cold]
#[inline(never)]
fn copy_exactly(bytes: &[u8], out: &mut [u8]) {
    out[..bytes.len()].copy_from_slice(bytes);
}

/// Builds a string array one element at a time.
#[derive(Debug, Clone, Default)]
pub struct StringsBuilder {
    text: String,
    spans: Vec<Span>,
}

impl StringsBuilder {
    /// A builder with room for `strings` strings of `bytes` bytes in all.
    pub fn with_capacity(strings: usize, bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), spans: Vec::with_capacity(strings) }
    }

    /// Appends a string.
    #[inline]
    pub fn push(&mut self, string: &str) {
        self.push_with(|text| text.push_str(string));
    }

    /// Appends the string that `write` adds to the end of the text.
    #[inline]
    pub fn push_with<T>(&mut self, write: impl FnOnce(&mut String) -> T) -> T {
        let start = self.text.len();
        let result = write(&mut self.text);
        self.spans.push(Span::new(start..self.text.len()));
        result
    }

    /// The array, of rank 1.
    pub fn finish(self) -> Result<NDArray> {
        NDArray::from_spans(SharedText::new(self.text)?, self.spans)
    }
}
