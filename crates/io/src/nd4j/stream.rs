//! The stream of `Nd4j.write`: a record with the shapeInfo, then one with the data, all big-endian.

use std::io::Write;

use pourback_core::{Backend, DType, Encoding, Order, Serial};

use super::shape_info::{MAX_WORDS, ShapeInfo};
use super::types::Type;
use crate::cursor::Cursor;
use crate::{ByteOrder, LazyArray, Result, Source};

const MODE: &str = "MIXED_DATA_TYPES";
/// Each mode, and whether its counts have 64 bits.
const MODES: [(&str, bool); 5] =
    [(MODE, true), ("LONG_SHAPE", true), ("JAVACPP", false), ("HEAP", false), ("DIRECT", false)];

/// Enough to tell a stream by.
pub(super) const HEAD_BYTES: u64 = 32;

pub(super) fn starts(head: &[u8]) -> bool {
    MODES.iter().any(|(mode, _)| head.starts_with(&counted(mode)))
}

pub(super) fn read(source: &Source) -> Result<LazyArray> {
    let mut cursor = Cursor::new(source);
    let (dtype, words) = read_record(&mut cursor)?;
    let damaged = || words.error(0, "the shape of the array is damaged");
    let count = words.len() / dtype.width() as u64;
    if !dtype.is_integer() || count > MAX_WORDS {
        return Err(damaged());
    }
    let loaded = LazyArray::stored(words.clone(), dtype, &[count as usize], Order::C, ByteOrder::Big)?
        .load(&Serial)?;
    let info = ShapeInfo::parse(&loaded.cast(DType::I64)?.values()?).ok_or_else(damaged)?;
    let info = info.map_err(|cause| words.error(0, cause))?;
    // An empty array may come without its second record.
    if let (0, 0, Some(marked)) = (info.len, cursor.left(), Type::marked_in(info.flags)) {
        return info.empty(marked.dtype, marked.encoding);
    }
    let (dtype, data) = read_record(&mut cursor)?;
    match (cursor.left(), info.len) {
        (1.., _) => Err(source.error(cursor.position(), "the file goes on after its array")),
        (_, 0) => info.empty(dtype, Encoding::Utf8),
        _ => info.numbers(&data, dtype, ByteOrder::Big),
    }
}

fn read_record(cursor: &mut Cursor<'_>) -> Result<(DType, Source)> {
    let mode = read_word(cursor)?;
    let count = match MODES.iter().find(|(known, _)| *known == mode) {
        Some((_, true)) => u64::from_be_bytes(cursor.array("a count")?),
        Some((_, false)) => u32::from_be_bytes(cursor.array("a count")?).into(),
        None => return Err(cursor.error("the mode of a record should be here")),
    };
    let name = read_word(cursor)?;
    let known = Type::find(|known| known.name == name && known.dtype.is_number());
    let dtype =
        known.ok_or_else(|| cursor.error(format!("the type {name:?} is not supported in a stream")))?.dtype;
    Ok((dtype, cursor.window(count.saturating_mul(dtype.width() as u64), "a record")?))
}

fn read_word(cursor: &mut Cursor<'_>) -> Result<String> {
    let len = u16::from_be_bytes(cursor.array("a record")?);
    Ok(String::from_utf8_lossy(cursor.bytes(len.into(), "a record")?).chars().take(20).collect())
}

pub(super) fn write(array: &LazyArray, sink: &mut (dyn Write + Send), backend: &dyn Backend) -> Result<()> {
    let of =
        Type::of(array.dtype(), Encoding::Utf8).ok_or(pourback_core::Error::Unsupported(array.dtype()))?;
    let start = |count: usize, name: &str| {
        [counted(MODE), (count as u64).to_be_bytes().into(), counted(name)].concat()
    };
    let words = ShapeInfo::words(array, of);
    let shape = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    sink.write_all(&[start(words.len(), "LONG"), shape, start(array.len(), of.name)].concat())?;
    array.write_bytes(sink, ByteOrder::Big, backend)
}

fn counted(word: &str) -> Vec<u8> {
    [&(word.len() as u16).to_be_bytes(), word.as_bytes()].concat()
}
