//! Making strings from strings, in tasks for the backend.

use std::ops::Range;

use pourback_core::{Backend, NDArray, SharedText, Span, Strings, StringsBuilder, try_map};

use crate::Result;

/// Ranges of items, each of which is enough work for a task. There is at least one.
pub(super) fn ranges(bytes_of_each: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    const TASK_BYTES: usize = 1 << 17;
    let (mut ranges, mut range, mut work) = (Vec::new(), 0..0, 0);
    for bytes in bytes_of_each {
        if work >= TASK_BYTES {
            ranges.push(range.clone());
            (range.start, work) = (range.end, 0);
        }
        (range.end, work) = (range.end + 1, work + bytes + size_of::<Span>());
    }
    ranges.push(range);
    ranges
}

/// The [`ranges`] of an array of strings.
pub(super) fn ranges_of(strings: &Strings<'_>) -> Vec<Range<usize>> {
    ranges(strings.spans().iter().map(|span| span.len()))
}

/// The strings that one task gives. Nothing is copied for as long as all are slices of the source's text.
pub(super) struct Output<'a> {
    source: &'a str,
    slices: Vec<Span>,
    copies: Option<StringsBuilder>,
}

impl Output<'_> {
    #[inline]
    pub fn push(&mut self, string: &str) {
        let start = string.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        match self.copies {
            None if string.is_empty() => self.slices.push(Span::default()),
            None if start < self.source.len() => self.slices.push(Span::new(start..start + string.len())),
            _ => self.push_with(|text| text.push_str(string)),
        }
    }

    /// Appends the string that `write` adds to the end of a text.
    #[inline]
    pub fn push_with<T>(&mut self, write: impl FnOnce(&mut String) -> T) -> T {
        let copy_slices = || {
            let mut copies = StringsBuilder::default();
            self.slices.drain(..).for_each(|span| copies.push(&self.source[span.range()]));
            copies
        };
        self.copies.get_or_insert_with(copy_slices).push_with(write)
    }
}

/// A vector of the strings that `work` gives for each range, and whatever else it gives.
pub(super) fn run<T: Send>(
    source: &NDArray,
    ranges: Vec<Range<usize>>,
    backend: &dyn Backend,
    work: impl Fn(Range<usize>, &mut Output<'_>) -> Result<T> + Sync,
) -> Result<(NDArray, Vec<T>)> {
    let text = text_of(source);
    let task = |range| {
        let mut output = Output { source: text.as_str(), slices: Vec::new(), copies: None };
        work(range, &mut output).map(|other| (output, other))
    };
    let (outputs, others): (Vec<_>, _) = try_map(backend, ranges.into_iter(), task)?.into_iter().unzip();
    if outputs.iter().all(|output| output.copies.is_none()) {
        let slices = Vec::from_iter(outputs.into_iter().map(|output| output.slices)).concat();
        return Ok((NDArray::from_spans(text, slices)?, others));
    }
    let parts = try_map(backend, outputs.into_iter(), |Output { slices, copies, .. }| {
        copies.map_or_else(|| NDArray::from_spans(text.clone(), slices), StringsBuilder::finish)
    })?;
    Ok((
        if let [only] = &parts[..] { only.clone() } else { NDArray::concatenate_on(&parts, 0, backend)? },
        others,
    ))
}

pub(super) fn text_of(strings: &NDArray) -> SharedText {
    strings.shared_text().cloned().unwrap_or_default()
}
