//! What ids stand for: all that the way back needs of a tokenizer.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::residual::{self, Capitals, Slot};
use crate::{Error, Result};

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
    fn write(&self, name: &str, out: &mut Vec<u8>) {
        let mut join = |first: &str, second: &str| {
            out.extend_from_slice(first.as_bytes());
            out.extend_from_slice(second.as_bytes());
        };
        match self {
            Self::Words => join(" ", name),
            Self::Prefix(prefix) => match name.as_bytes().first() == prefix.as_bytes().first() {
                true if name.len() > prefix.len() && name.starts_with(prefix) => {
                    join("", &name[prefix.len()..])
                }
                _ => join(" ", name),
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
                let digits = name.strip_prefix("<0x").and_then(|rest| rest.strip_suffix('>'));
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

/// The tokens that stand for no text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Specials {
    /// All of them, and the token for unknown text.
    pub all: Vec<u32>,
    /// Those before a text or a pair.
    pub before: Vec<u32>,
    /// Those between the texts of a pair, or `None` if pairs are laid out in some other way.
    pub between: Option<Vec<u32>>,
    /// Those after a text or a pair.
    pub after: Vec<u32>,
    /// The type id of the second text of a pair and of what follows it. That of the rest is 0.
    pub second_type: u32,
    /// The one that fills a row up.
    pub pad: Option<u32>,
    /// The one that hides a token from a model.
    pub mask: Option<u32>,
}

impl Specials {
    /// `[CLS] A [SEP] B [SEP]`, given the ids of those two.
    pub fn bert(first: u32, separator: u32) -> Self {
        let (before, after) = (vec![first], vec![separator]);
        Self { before, between: Some(after.clone()), after, second_type: 1, ..Self::default() }
    }

    /// Takes padding and mask from among all, by their usual names.
    pub(crate) fn with_roles(self, names: &[impl AsRef<str>]) -> Self {
        let named = |usual: [&str; 2]| {
            let has_name =
                |id: &u32| names.get(*id as usize).is_some_and(|name| usual.contains(&name.as_ref()));
            self.all.iter().copied().find(has_name)
        };
        Self { pad: self.pad.or(named(["[PAD]", "<pad>"])), mask: named(["[MASK]", "<mask>"]), ..self }
    }

    /// How many go around a single text.
    pub fn around(&self) -> usize {
        self.before.len() + self.after.len()
    }

    /// Those between the texts of a pair.
    pub(crate) fn between(&self) -> Result<&[u32]> {
        let unknown =
            || Error::Unhonoured("a template for pairs that is not like BERT's or RoBERTa's".into());
        self.between.as_deref().ok_or_else(unknown)
    }
}

/// A [`Vocabulary`] apart from its names, to be stored beside them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conventions {
    style: Style,
    specials: Specials,
    capitals: Capitals,
}

/// The tokens of a model, by id. Clones share it.
#[derive(Debug, Clone)]
pub struct Vocabulary(Arc<Tokens>);

#[derive(Debug)]
struct Tokens {
    conventions: Conventions,
    names: String,
    texts: Vec<u8>,
    /// One more than there are tokens, so that each ends where the next starts.
    entries: Vec<Entry>,
    slots: OnceLock<Vec<Slot>>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Entry {
    name: u32,
    text: u32,
    class: u8,
    is_spaced: bool,
    is_special: bool,
}

/// What a token stands for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Piece<'a> {
    /// Without the space before it. It may be part of a character.
    pub text: &'a [u8],
    pub class: u8,
    /// Whether a space usually comes before it.
    pub is_spaced: bool,
    pub is_special: bool,
}

impl Piece<'_> {
    /// Whether it cannot continue the word before it.
    pub fn starts_word(self) -> bool {
        self.is_spaced || self.text.first().is_some_and(u8::is_ascii_punctuation)
    }
}

impl Vocabulary {
    /// The most tokens in a vocabulary.
    pub const MAX_LEN: usize = 1 << residual::ID_BITS;

    /// A vocabulary in which the id of each name is its place.
    pub fn new(names: &[impl AsRef<str>], style: Style, specials: Specials) -> Result<Self> {
        let names = names.iter().map(AsRef::as_ref);
        Self::from_parts(names.clone(), Conventions { style, specials, capitals: Capitals::of(names) })
    }

    /// The vocabulary that had these [`names`](Self::names) and [`conventions`](Self::conventions).
    pub fn from_parts<'a>(
        names: impl ExactSizeIterator<Item = &'a str>,
        conventions: Conventions,
    ) -> Result<Self> {
        let (len, too_large) = (names.len(), || Error::BadTokenizer("its vocabulary is too large".into()));
        let (mut all_names, mut texts, mut entries) =
            (String::new(), Vec::new(), Vec::with_capacity(len + 1));
        let mut written = Vec::new();
        for name in names {
            written.clear();
            conventions.style.write(name, &mut written);
            let text = written.strip_prefix(b" ").unwrap_or(&written);
            entries.push(Entry {
                name: all_names.len() as u32,
                text: texts.len() as u32,
                class: residual::class_of(text),
                is_spaced: text.len() < written.len(),
                is_special: false,
            });
            all_names.push_str(name);
            texts.extend_from_slice(text);
        }
        let end =
            u32::try_from(all_names.len()).ok().filter(|_| len <= Self::MAX_LEN).ok_or_else(too_large)?;
        let Specials { all, before, between, after, pad, mask, .. } = &conventions.specials;
        for &id in
            all.iter().chain(before).chain(between.iter().flatten()).chain(after).chain(pad).chain(mask)
        {
            entries.get_mut(id as usize).ok_or(Error::NoSuchId { id: id.into(), len })?.is_special = true;
        }
        entries.push(Entry { name: end, text: texts.len() as u32, ..Entry::default() });
        Ok(Self(Arc::new(Tokens { conventions, names: all_names, texts, entries, slots: OnceLock::new() })))
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.0.entries.len() - 1
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The name of a token, such as `##ing`.
    pub fn name(&self, id: u32) -> Option<&str> {
        let [entry, next] = self.0.entries.get(id as usize..)?.first_chunk()?;
        Some(&self.0.names[entry.name as usize..next.name as usize])
    }

    /// Every name, in the order of the ids.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.name(id).unwrap_or_default())
    }

    /// All else that there is to it.
    pub fn conventions(&self) -> &Conventions {
        &self.0.conventions
    }

    /// The tokens that stand for no text.
    pub fn specials(&self) -> &Specials {
        &self.0.conventions.specials
    }

    /// The nearest text to ids that have no residual, such as a model's. Padding and the special tokens that
    /// frame a text are left out.
    pub fn decode(&self, ids: &[u32]) -> Result<String> {
        let Specials { before, between, after, pad, .. } = self.specials();
        let is_frame =
            |id| before.iter().chain(between.iter().flatten()).chain(after).chain(pad).any(|own| own == id);
        // Such tokenizers cut punctuation off, and do not show on which side of it the space was.
        let guesses_spaces = matches!(self.0.conventions.style, Style::Words | Style::Prefix(_));
        let mut text = Vec::new();
        for id in ids {
            let piece = self.piece(*id)?;
            if piece.is_special && is_frame(id) {
                continue;
            }
            let clings = guesses_spaces && matches!(piece.text, b"." | b"," | b"!" | b"?");
            let is_first = text.is_empty() && self.0.conventions.style != Style::Bytes;
            text.extend((piece.is_spaced && !clings && !is_first).then_some(b' '));
            text.extend_from_slice(piece.text);
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    #[inline]
    pub(crate) fn piece(&self, id: u32) -> Result<Piece<'_>> {
        let Some([entry, next]) = self.0.entries.get(id as usize..).and_then(<[_]>::first_chunk) else {
            return Err(Error::NoSuchId { id: id.into(), len: self.len() });
        };
        let Entry { class, is_spaced, is_special, .. } = *entry;
        Ok(Piece {
            text: &self.0.texts[entry.text as usize..next.text as usize],
            class,
            is_spaced,
            is_special,
        })
    }

    /// Every piece, in the order of the ids.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        (0..self.len() as u32).filter_map(|id| self.piece(id).ok())
    }

    pub(crate) fn capitals(&self) -> &Capitals {
        &self.0.conventions.capitals
    }

    pub(crate) fn slots(&self) -> &[Slot] {
        self.0.slots.get_or_init(|| self.pieces().map(Slot::new).collect())
    }
}
