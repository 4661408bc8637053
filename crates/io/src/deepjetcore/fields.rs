//! The small fields of a file. All are little-endian, without padding.

use pourback_core::MAX_RANK;

use crate::Result;
use crate::cursor::Cursor;

/// 2.1 as an `f32`: the version that is written.
pub(super) const VERSION: [u8; 4] = 2.1f32.to_le_bytes();

/// Whether the version is 2.1. The only other one is 2.0.
pub(super) fn read_version(cursor: &mut Cursor<'_>) -> Result<bool> {
    match cursor.array("a version")? {
        VERSION => Ok(true),
        version if version == 2f32.to_le_bytes() => Ok(false),
        _ => Err(cursor.error(
            "DeepJetCore's version 2.0 or 2.1 should be here: the file is damaged, or of another kind",
        )),
    }
}

pub(super) fn read_u64(cursor: &mut Cursor<'_>, what: &str) -> Result<u64> {
    cursor.array(what).map(u64::from_le_bytes)
}

/// A count, and so many items. Each takes at least eight bytes, so a false count fails at once.
pub(super) fn read_list<T>(
    cursor: &mut Cursor<'_>,
    what: &str,
    mut item: impl FnMut(&mut Cursor<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    match read_u64(cursor, what)? {
        count if count > cursor.left() / 8 => {
            Err(cursor.error(format!("{what} cannot have {count} items: the file is cut short or damaged")))
        }
        count => (0..count).map(|_| item(cursor)).collect(),
    }
}

pub(super) fn read_string(cursor: &mut Cursor<'_>) -> Result<String> {
    let len = read_u64(cursor, "the length of a name")?;
    String::from_utf8(cursor.bytes(len, "a name")?.into())
        .map_err(|_| cursor.error("a name is not valid UTF-8"))
}

pub(super) fn read_shape(cursor: &mut Cursor<'_>) -> Result<Vec<i32>> {
    match read_u64(cursor, "a rank")? {
        rank if rank > MAX_RANK as u64 => Err(cursor.error(pourback_core::Error::Rank(rank as usize))),
        rank => Ok(bytemuck::pod_collect_to_vec(cursor.bytes(4 * rank, "a shape")?)),
    }
}

pub(super) fn put_count(count: usize, out: &mut Vec<u8>) {
    out.extend((count as u64).to_le_bytes());
}

/// A string or a shape.
pub(super) fn put_counted(items: &[impl bytemuck::NoUninit], out: &mut Vec<u8>) {
    put_count(items.len(), out);
    out.extend_from_slice(bytemuck::cast_slice(items));
}
