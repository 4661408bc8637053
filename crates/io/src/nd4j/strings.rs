//! The buffer of a string array: an offset for each string and one more, counted in bytes, and then the text.

use pourback_core::{CodeUnit, Encoding, NDArray, Strings};

use crate::{ByteOrder, Result, Source};

/// The `count` strings of a buffer, as a vector. `flag` is the byte order that its table gives.
pub(super) fn read(buffer: &Source, count: usize, encoding: Encoding, flag: ByteOrder) -> Result<NDArray> {
    // The first offset is 0, so anything else is the count that Java once put before big-endian offsets.
    let (start, orders): (u64, &[ByteOrder]) =
        match u64::from_be_bytes(buffer.array(0, "the offsets of strings")?) {
            // Java has since written little-endian offsets, and still says that they are big-endian.
            0 => (0, &[ByteOrder::Little, flag]),
            counted if counted == count as u64 => (8, &[ByteOrder::Big]),
            _ => {
                return Err(
                    buffer.error(0, "the offsets of strings start neither with 0 nor with their number")
                );
            }
        };
    let header = buffer.bytes(start, 8 * (count as u64 + 1), "the offsets of strings")?;
    let text_start = start + header.len() as u64;
    let text = buffer.window(text_start, buffer.len() - text_start, "the text")?;
    let in_order = |order: &ByteOrder| {
        let mut offsets: Vec<u64> = bytemuck::pod_collect_to_vec(&header);
        order.swap(bytemuck::cast_slice_mut(&mut offsets), 8);
        (offsets[0] == 0 && offsets.is_sorted() && offsets[count] <= text.len()).then_some(offsets)
    };
    let offsets = orders.iter().find_map(in_order);
    let offsets =
        offsets.ok_or_else(|| buffer.error(start, "the offsets of strings do not fit their text"))?;
    match encoding {
        Encoding::Utf8 => decode::<u8>(&text, &offsets, flag),
        Encoding::Utf16 => decode::<u16>(&text, &offsets, flag),
        Encoding::Utf32 => decode::<u32>(&text, &offsets, flag),
    }
}

fn decode<U: CodeUnit>(text: &Source, offsets: &[u64], order: ByteOrder) -> Result<NDArray> {
    let width = size_of::<U>();
    if let Some(&offset) = offsets.iter().find(|offset| !offset.is_multiple_of(width as u64)) {
        return Err(text.error(offset, "a string ends within a code unit"));
    }
    let mut units: Vec<U> = bytemuck::pod_collect_to_vec(&text.head(text.len())?);
    order.swap(bytemuck::cast_slice_mut(&mut units), width);
    let strings = offsets.windows(2).map(|ends| &units[ends[0] as usize / width..ends[1] as usize / width]);
    NDArray::from_code_units(strings).map_err(|cause| match cause {
        pourback_core::Error::BadText { index, .. } => text.error(offsets[index], cause),
        _ => cause.into(),
    })
}

/// A buffer whose offsets are little-endian whatever the order of its code units, as ND4J's readers need.
pub(super) fn write(strings: &Strings<'_>, encoding: Encoding, order: ByteOrder) -> Vec<u8> {
    fn encode<U: CodeUnit>(strings: &Strings<'_>, order: ByteOrder) -> Vec<u8> {
        let (mut offsets, mut units) = (vec![0], Vec::new());
        for string in strings.iter() {
            U::encode(string, &mut units);
            offsets.push(size_of_val(&units[..]) as u64);
        }
        order.swap(bytemuck::cast_slice_mut(&mut units), size_of::<U>());
        [bytemuck::cast_slice(&offsets), bytemuck::cast_slice(&units)].concat::<u8>()
    }
    match encoding {
        Encoding::Utf8 => encode::<u8>(strings, order),
        Encoding::Utf16 => encode::<u16>(strings, order),
        Encoding::Utf32 => encode::<u32>(strings, order),
    }
}
