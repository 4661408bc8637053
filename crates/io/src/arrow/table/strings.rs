//! Arrow's strings as spans of one text, copied in bulk. Nulls become empty strings.

use arrow_array::{Array, GenericStringArray, OffsetSizeTrait, StringViewArray};
use pourback_core::{NDArray, SharedText, Span, simd};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) fn of_offsets<O: OffsetSizeTrait>(
    column: &GenericStringArray<O>,
    nulls: Option<&[bool]>,
) -> Result<NDArray> {
    let offsets = column.value_offsets();
    let (start, end) = (offsets[0].as_usize(), offsets[column.len()].as_usize());
    let spans = simd::zip(&offsets[..column.len()], &offsets[1..], move |from, to| {
        Span::new(from.as_usize() - start..to.as_usize() - start)
    });
    array(&column.value_data()[start..end], spans, nulls)
}

/// A view is four bytes of length, and then a string of up to twelve bytes and zeros. So if no string is longer, the views
/// themselves are UTF-8, and can be the text.
pub(super) fn of_views(column: &StringViewArray, nulls: Option<&[bool]>) -> Result<NDArray> {
    const LONGEST: u32 = 12;
    let views: &[[u32; 4]] = bytemuck::cast_slice(column.views());
    let span = |(row, view): (usize, &[u32; 4])| Span::new(16 * row + 4..16 * row + 4 + view[0] as usize);
    if simd::fold(views, 0, |longest, view| longest.max(view[0])) <= LONGEST {
        let spans = views.iter().enumerate().map(span).collect();
        // The view of a null may hold anything.
        if let Ok(strings) = array(bytemuck::cast_slice(views), spans, nulls) {
            return Ok(strings);
        }
    }
    Ok(NDArray::from_strs(column.iter().map(Option::unwrap_or_default))?)
}

fn array(text: &[u8], mut spans: Vec<Span>, nulls: Option<&[bool]>) -> Result<NDArray> {
    if let Some(nulls) = nulls {
        spans = simd::zip(&spans, nulls, |span, is_null| if is_null { Span::default() } else { span });
    }
    Ok(NDArray::from_spans(SharedText::new(simdutf8::basic::from_utf8(text)?.into())?, spans)?)
}
