//! QuickLZ 1.5.0 at level 3, as DeepJetCore uses it.
//!
//! A chunk is a header, and then either the bytes themselves or groups of tokens. A group is a control word
//! and up to 31 tokens, each of which is a literal byte or a match: a copy of earlier output.
//!
//! ```
//! use pourback_io::deepjetcore::quicklz;
//!
//! let bytes = [7, 0, 0, 0].repeat(100);
//! let chunk = quicklz::compress(&bytes).expect("there is something to compress");
//! assert!(chunk.len() < 40);
//! assert_eq!(quicklz::decompress(&chunk)?, bytes);
//! # Ok::<(), quicklz::Damage>(())
//! ```

mod decode;
mod encode;

/// The most bytes that a chunk can hold.
pub const MAX_LEN: usize = u32::MAX as usize - 400;

/// The flags that are the same in every chunk: level 3, and a streaming buffer of a million bytes.
const FLAGS: u8 = 0x6c;
const HAS_TOKENS: u8 = 1;
const LONG_HEADER: u8 = 2;
const SHORT_HEADER_LEN: usize = 3;
pub(super) const LONG_HEADER_LEN: usize = 9;
/// DeepJetCore uses the short header for fewer bytes than this.
const SHORT_LIMIT: usize = 216;
/// Tokens in a group.
const GROUP: u32 = 31;
/// The longest match takes four bytes and a bit for 258.
const MOST_EXPANSION: u64 = 65;

/// What is wrong with a chunk, and how far into it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("byte {offset}: {cause}")]
pub struct Damage {
    /// Bytes from the start of the chunk.
    pub offset: usize,
    /// The fault.
    pub cause: &'static str,
}

/// Compresses bytes into one self-contained chunk. `None` if there are none, or more than [`MAX_LEN`].
pub fn compress(bytes: &[u8]) -> Option<Vec<u8>> {
    if !(1..=MAX_LEN).contains(&bytes.len()) {
        return None;
    }
    let (header_len, form) =
        if bytes.len() < SHORT_LIMIT { (SHORT_HEADER_LEN, 0) } else { (LONG_HEADER_LEN, LONG_HEADER) };
    let mut chunk = encode::tokens(bytes, header_len);
    chunk[0] = FLAGS | form | HAS_TOKENS;
    if chunk.len() >= header_len + bytes.len() {
        chunk.truncate(header_len);
        chunk.extend_from_slice(bytes);
        chunk[0] = FLAGS | form;
    }
    let lengths = [chunk.len() as u32, bytes.len() as u32];
    for (field, len) in chunk[1..header_len].chunks_mut(header_len / 2).zip(lengths) {
        field.copy_from_slice(&len.to_le_bytes()[..field.len()]);
    }
    Some(chunk)
}

/// The bytes that a whole chunk holds.
pub fn decompress(chunk: &[u8]) -> Result<Vec<u8>, Damage> {
    let mut bytes = vec![0; Header::read(chunk, chunk.len() as u64)?.len];
    decompress_into(chunk, &mut bytes).map(|()| bytes)
}

pub(super) fn decompress_into(chunk: &[u8], bytes: &mut [u8]) -> Result<(), Damage> {
    match Header::read(chunk, chunk.len() as u64)? {
        header if header.len != bytes.len() => {
            Err(Damage { offset: 0, cause: "the chunk changed while it was read" })
        }
        Header { has_tokens: true, body, .. } => decode::tokens(chunk, body, bytes),
        Header { body, len, .. } => {
            bytes.copy_from_slice(&chunk[body..][..len]);
            Ok(())
        }
    }
}

pub(super) struct Header {
    /// The number of bytes that the chunk holds.
    pub len: usize,
    body: usize,
    has_tokens: bool,
}

impl Header {
    /// Reads the header at the start of a chunk that is `chunk_len` bytes long.
    pub fn read(start: &[u8], chunk_len: u64) -> Result<Self, Damage> {
        let damage = |offset, cause| Err(Damage { offset, cause });
        let (flags, body, own_len, len) = match *start {
            // Bits 4 and 5 name the writer's streaming buffer, which does not change the tokens.
            [flags, ..] if flags & 0xcc != FLAGS & 0xcc => {
                return damage(0, "this is no QuickLZ chunk of level 3");
            }
            [flags, own_len, len, ..] if flags & LONG_HEADER == 0 => {
                (flags, SHORT_HEADER_LEN, own_len.into(), len.into())
            }
            [flags, a, b, c, d, e, f, g, h, ..] => {
                (flags, LONG_HEADER_LEN, u32::from_le_bytes([a, b, c, d]), u32::from_le_bytes([e, f, g, h]))
            }
            _ => return damage(0, "the chunk ends within its header"),
        };
        let has_tokens = flags & HAS_TOKENS != 0;
        let room = chunk_len.saturating_sub(body as u64) * if has_tokens { MOST_EXPANSION } else { 1 };
        match u64::from(own_len) == chunk_len {
            false => damage(1, "the chunk is not as long as its header says"),
            true if u64::from(len) > room => {
                damage(body / 2 + 1, "the chunk claims more bytes than it can hold")
            }
            true => Ok(Self { len: len as usize, body, has_tokens }),
        }
    }
}
