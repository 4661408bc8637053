//! What ids stand for: all that the way back needs of a tokenizer.

mod specials;
mod style;

use std::sync::Arc;

use pourback_core::Span;
use serde::{Deserialize, Serialize};

pub use self::specials::Specials;
pub use self::style::Style;
use crate::labels::IGNORED;
use crate::residual::{self, Capitals};
use crate::{Error, Result};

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
    /// Where each name starts, and where the last ends.
    name_bounds: Vec<u32>,
    slots: Vec<Slot>,
    /// The texts that are too long for their slots.
    long_texts: Vec<u8>,
}

/// A [`Piece`] that one access fetches, and that can be copied without a look at its length.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Slot {
    /// The text, or where among the long ones it starts and ends.
    pub text: [u8; 13],
    pub len: u8,
    pub class: u8,
    pub flags: u8,
}

impl Slot {
    /// The same bit as in a mark.
    const SPACED: u8 = residual::SPACE;
    /// These two are beyond those of any mark.
    const SPECIAL: u8 = 1 << 6;
    const LONG: u8 = 1 << 7;

    fn new(written: &[u8], long_texts: &mut Vec<u8>) -> Self {
        let text = written.trim_prefix(b" ");
        let flags = if text.len() < written.len() { Self::SPACED } else { 0 };
        let mut slot =
            Self { len: text.len() as u8, class: residual::class_of(text), flags, ..Self::default() };
        if let Some(room) = slot.text.get_mut(..text.len()) {
            room.copy_from_slice(text);
        } else {
            let span = Span::new(long_texts.len()..long_texts.len() + text.len());
            slot.text[..size_of::<Span>()].copy_from_slice(bytemuck::bytes_of(&span));
            slot.flags |= Self::LONG;
            long_texts.extend_from_slice(text);
        }
        slot
    }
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
        let (len, mut all_names, mut name_bounds) = (names.len(), String::new(), vec![0]);
        let (mut slots, mut long_texts, mut written) = (Vec::with_capacity(len), Vec::new(), Vec::new());
        for name in names {
            written.clear();
            conventions.style.write(name, &mut written);
            slots.push(Slot::new(&written, &mut long_texts));
            all_names.push_str(name);
            name_bounds.push(all_names.len() as u32);
        }
        if len > Self::MAX_LEN || all_names.len() > i32::MAX as usize {
            return Err(Error::BadTokenizer(format!(
                "it has over {} tokens, or 2 GiB of them",
                Self::MAX_LEN
            )));
        }
        let Specials { all, before, between, after, pad, mask, .. } = &conventions.specials;
        for &id in
            all.iter().chain(before).chain(between.iter().flatten()).chain(after).chain(pad).chain(mask)
        {
            slots.get_mut(id as usize).ok_or(Error::NoSuchId { id: id.into(), len })?.flags |= Slot::SPECIAL;
        }
        Ok(Self(Arc::new(Tokens { conventions, names: all_names, name_bounds, slots, long_texts })))
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.0.slots.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The name of a token, such as `##ing`.
    pub fn name(&self, id: u32) -> Option<&str> {
        let &[start, end] = self.0.name_bounds.get(id as usize..)?.first_chunk()?;
        Some(&self.0.names[start as usize..end as usize])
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
        let (mut text, mut follows_frame) = (Vec::new(), false);
        for id in ids {
            let piece = self.piece(*id)?;
            if piece.is_special && is_frame(id) {
                follows_frame = true;
                continue;
            }
            // The texts of a pair stay apart.
            let is_spaced = piece.is_spaced | (std::mem::take(&mut follows_frame) && !text.is_empty());
            let clings = guesses_spaces && matches!(piece.text, b"." | b"," | b"!" | b"?");
            let is_first = text.is_empty() && self.0.conventions.style != Style::Bytes;
            text.extend((is_spaced && !clings && !is_first).then_some(b' '));
            text.extend_from_slice(piece.text);
        }
        Ok(String::from_utf8_lossy_owned(text))
    }

    /// As [`decode`](Self::decode), for ids as a model has them, of which those that are [`IGNORED`] are left out.
    pub fn decode_signed(&self, ids: &[i64]) -> Result<String> {
        let narrow = |&id: &i64| u32::try_from(id).map_err(|_| Error::NoSuchId { id, len: self.len() });
        self.decode(&ids.iter().filter(|&&id| id != IGNORED).map(narrow).collect::<Result<Vec<_>>>()?)
    }

    #[inline(always)]
    pub(crate) fn piece(&self, id: u32) -> Result<Piece<'_>> {
        let Some(slot) = self.0.slots.get(id as usize) else {
            return Err(Error::NoSuchId { id: id.into(), len: self.len() });
        };
        let has = |flag: u8| slot.flags & flag != 0;
        let text = match has(Slot::LONG) {
            true => {
                &self.0.long_texts
                    [bytemuck::pod_read_unaligned::<Span>(&slot.text[..size_of::<Span>()]).range()]
            }
            false => &slot.text[..slot.len.into()],
        };
        Ok(Piece { text, class: slot.class, is_spaced: has(Slot::SPACED), is_special: has(Slot::SPECIAL) })
    }

    /// Every piece, in the order of the ids.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        (0..self.len() as u32).filter_map(|id| self.piece(id).ok())
    }

    pub(crate) fn capitals(&self) -> &Capitals {
        &self.0.conventions.capitals
    }

    pub(crate) fn slots(&self) -> &[Slot] {
        &self.0.slots
    }
}
