//! String arrays: a pair of offsets per element, into one shared text.
//!
//! Slicing and gathering move offsets only, and a CSV column can point straight into its file's text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::array::vector;
use crate::{Error, NDArray, Result, simd};

/// Where one string lies in a [`SharedText`], in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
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
#[derive(Debug, Clone)]
pub struct SharedText {
    text: Arc<String>,
    /// Every offset into ASCII is a character boundary, which spares checking each span.
    ascii: bool,
}

impl SharedText {
    /// Takes over `text`.
    pub fn new(text: String) -> Result<Self> {
        u32::try_from(text.len()).map_err(|_| Error::TextTooLong)?;
        let ascii = simd::fold(text.as_bytes(), 0, |seen, byte| seen | byte).is_ascii();
        Ok(Self { text: Arc::new(text), ascii })
    }

    /// The whole text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn holds(&self, spans: &[Span]) -> bool {
        let (text, len) = (self.as_str(), self.text.len() as u32);
        let inside = simd::fold(spans, true, |all, span| all & (span.start <= span.end) & (span.end <= len));
        inside && (self.ascii || spans.iter().all(|span| text.get(span.range()).is_some()))
    }
}

impl NDArray {
    /// A string array of rank 1 that points into `text` without copying it.
    pub fn from_spans(text: SharedText, spans: Vec<Span>) -> Result<Self> {
        if !text.holds(&spans) {
            return Err(Error::BadSpan);
        }
        Ok(Self { text: Some(text), ..Self::from_storage(vector(spans)) })
    }

    /// A string array of rank 1.
    pub fn from_strs(strings: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = StringsBuilder::default();
        strings.into_iter().for_each(|string| builder.push(string.as_ref()));
        builder.finish()
    }

    /// The strings in row-major order.
    pub fn strings(&self) -> Result<Strings<'_>> {
        let spans = self.values()?;
        Ok(Strings { text: self.text.as_ref().map_or("", SharedText::as_str), spans })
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
        self.spans.iter().map(|span| span.len()).sum()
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

    /// Copies the string at `span` to the start of `out`, which must be [`SLACK`](Self::SLACK) longer.
    ///
    /// A copy of fixed size is one instruction, where an exact one is a call that branches on the length.
    #[inline(always)]
    pub fn copy(&self, span: Span, out: &mut [u8]) {
        let (text, start) = (self.text.as_bytes(), span.start as usize);
        match text.get(start..start + Self::SLACK) {
            Some(window) if span.len() <= Self::SLACK => out[..Self::SLACK].copy_from_slice(window),
            _ => out[..span.len()].copy_from_slice(&text[span.range()]),
        }
    }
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
    pub fn push_with(&mut self, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        self.spans.push(Span::new(start..self.text.len()));
    }

    /// The array, of rank 1.
    pub fn finish(self) -> Result<NDArray> {
        NDArray::from_spans(SharedText::new(self.text)?, self.spans)
    }
}
