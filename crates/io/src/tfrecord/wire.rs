//! The little of Protocol Buffers' wire format that examples use.
//!
//! Generated messages would allocate a map, and a string and a vector for each feature, in every example.

/// The value of a field.
pub(super) enum Value<'a> {
    Varint(u64),
    Fixed32(&'a [u8]),
    Fixed64,
    /// A message, a string or packed numbers.
    Bytes(&'a [u8]),
}

/// Calls `each` with the number and the value of every field. `None` if the message is malformed.
#[inline(always)]
pub(super) fn fields<'a>(
    mut message: &'a [u8],
    mut each: impl FnMut(u64, Value<'a>) -> Option<()>,
) -> Option<()> {
    while !message.is_empty() {
        let key = varint(&mut message)?;
        let value = match key & 7 {
            2 => {
                let len = varint(&mut message)?.try_into().ok()?;
                Value::Bytes(message.split_off(..len)?)
            }
            0 => Value::Varint(varint(&mut message)?),
            1 => message.split_off(..8).map(|_| Value::Fixed64)?,
            5 => Value::Fixed32(message.split_off(..4)?),
            _ => return None,
        };
        each(key >> 3, value)?;
    }
    Some(())
}

#[inline(always)]
pub(super) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[inline(always)]
pub(super) fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline(always)]
fn varint_len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// Starts a field of `len` bytes, whose number is under 16.
#[inline(always)]
pub(super) fn put_start(field: u8, len: usize, out: &mut Vec<u8>) {
    out.push(field << 3 | 2);
    put_varint(len as u64, out);
}

/// The bytes that a field of `len` bytes takes with its start.
#[inline(always)]
pub(super) fn field_len(len: usize) -> usize {
    1 + varint_len(len as u64) + len
}
