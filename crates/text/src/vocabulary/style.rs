//! From the name of a token to its text. This is part of the stored format.

use serde::{Deserialize, Serialize};

/// How the name of a token shows its text, and whether a space comes before it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// Each name is a word.
    #[default]
    Words,
    /// A name with this prefix continues a word, as `##ing` does.
    Prefix(String),
    /// A name with this suffix ends a word, as `ing</w>` does.
    Suffix(String),
    /// Each character stands for a byte, as in GPT-2's `Ġplay`.
    Bytes,
    /// `▁` stands for a space and `<0x0A>` for a byte.
    Metaspace,
}

impl Style {
    /// Appends the bytes that `name` stands for, with any space before them.
    pub(super) fn write(&self, name: &str, out: &mut Vec<u8>) {
        let mut join = |first: &str, second: &str| {
            out.extend_from_slice(first.as_bytes());
            out.extend_from_slice(second.as_bytes());
        };
        match self {
            Self::Words => join(" ", name),
            Self::Prefix(prefix) => match name.strip_prefix(prefix).filter(|rest| !rest.is_empty()) {
                Some(rest) => join("", rest),
                None => join(" ", name),
            },
            Self::Suffix(suffix) => match name.strip_suffix(suffix) {
                Some(last) => join(last, " "),
                None => join(name, ""),
            },
            Self::Bytes if name.chars().all(|stand_in| byte_of(stand_in).is_some()) => {
                out.extend(name.chars().filter_map(byte_of));
            }
            Self::Bytes => join(name, ""),
            Self::Metaspace => {
                let digits = name.strip_circumfix("<0x", '>');
                match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
                    Some(byte) => out.push(byte),
                    None => join(&name.replace('▁', " "), ""),
                }
            }
        }
    }
}

/// Printable bytes of Latin-1 stand for themselves, and the others are numbered from U+0100.
fn byte_of(stand_in: char) -> Option<u8> {
    match u32::from(stand_in) {
        byte @ (0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff) => Some(byte as u8),
        low @ 0x100..=0x120 => Some((low - 0x100) as u8),
        high @ 0x121..=0x142 => Some((high - 0x121 + 0x7f) as u8),
        0x143 => Some(0xad),
        _ => None,
    }
}
