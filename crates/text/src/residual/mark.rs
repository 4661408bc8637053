//! How a token was written.

use pourback_core::Span;

use super::END;
use crate::vocabulary::Piece;
use crate::{Result, Token, Vocabulary};

pub(crate) const ID_BITS: u32 = 21;
const CLASS_BITS: u32 = 6;
pub(super) const CLASSES: usize = 1 << CLASS_BITS;

/// A space comes before the token. As stored, this bit says that the token is not spaced as it usually is.
pub(crate) const SPACE: u8 = 1;
/// The bits that give the form of its text, which is the vocabulary's if they are 0.
pub(super) const FORM: u8 = 7 << 1;
pub(super) const ASCII_CAPITAL: u8 = 1 << 1;
pub(super) const CAPITAL: u8 = 2 << 1;
pub(super) const UPPER_CASE: u8 = 3 << 1;
pub(super) const LITERAL: u8 = 4 << 1;
/// A literal comes before the token.
pub(super) const GAP: u8 = 1 << 4;

/// Tokens of one class have alike neighbours. Class 0 is the start of a text.
pub(crate) fn class_of(text: &[u8]) -> u8 {
    match *text {
        [sign @ b'!'..=b'/'] => sign - b'!' + 1,
        [sign @ b':'..=b'@'] => sign - b':' + 16,
        [sign @ b'['..=b'`'] => sign - b'[' + 23,
        [sign @ b'{'..=b'~'] => sign - b'{' + 29,
        [b'i'] => 33,
        [b'a'] => 34,
        [b's' | b't'] => 35,
        [b'a'..=b'z'] => 36,
        [b'a'..=b'z', ..] => 37,
        [b'A'..=b'Z', ..] => 38,
        [b'0'..=b'9', ..] => 39,
        // Dashes, curly quotes and the ellipsis.
        [0xe2, 0x80, sign @ 0x93..=0x9d] => sign - 0x93 + 40,
        [0xc2 | 0xe2, ..] => 51,
        // CJK punctuation, kana and ideographs.
        [0xe3, 0x80, ..] | [0xef, ..] => 52,
        [0xe3, ..] => 53,
        [0xe4..=0xe9, ..] => 54,
        [0x80..=0xdf, ..] => 55,
        [0xe0..=0xff, ..] => 56,
        _ => 57,
    }
}

/// An id with its class and its mark.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Marked(u32);

impl Marked {
    /// For an id whose mark is never looked at.
    #[inline(always)]
    pub fn unmarked(id: u32) -> Self {
        Self(id)
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        self.0 % (1 << ID_BITS)
    }

    #[inline(always)]
    pub(super) fn class(self) -> u8 {
        (self.0 >> ID_BITS) as u8 % CLASSES as u8
    }

    #[inline(always)]
    pub(super) fn mark(self) -> u8 {
        (self.0 >> (ID_BITS + CLASS_BITS)) as u8
    }
}

/// Marks the tokens of texts in turn, and keeps what the marks cannot say.
#[derive(Debug, Default)]
pub(crate) struct Speller {
    /// How much of the current text the tokens so far give back.
    pub covered: usize,
    pub(super) literals: Vec<u8>,
    pub(super) tails: Vec<u8>,
}

impl Speller {
    /// Marks the next token of `text`. Its span only guides the search, so no tokenizer can make this inexact.
    #[inline(always)]
    pub fn mark(&mut self, token: Token, text: &[u8], vocabulary: &Vocabulary) -> Result<Marked> {
        let (piece, at) = (vocabulary.piece(token.id)?, self.covered);
        let after_space = at + usize::from(text.get(at) == Some(&b' '));
        let (start, (form, len)) = match form_of(piece, &text[after_space..], vocabulary) {
            Some(found) => (after_space, found),
            None => search(piece, token.span, text, at, vocabulary),
        };
        let gap = match &text[at..start] {
            [] => 0,
            [b' '] => SPACE,
            gap => {
                keep(&mut self.literals, gap);
                GAP
            }
        };
        if form == LITERAL {
            keep(&mut self.literals, &text[start..start + len]);
        }
        self.covered = start + len;
        let mark = u32::from((gap | form) ^ u8::from(piece.is_spaced));
        Ok(Marked(token.id | u32::from(piece.class) << ID_BITS | mark << (ID_BITS + CLASS_BITS)))
    }

    /// Whether the marks alone give back all of a text of this length.
    pub fn needs_nothing(&self, len: usize) -> bool {
        self.covered == len && self.literals.is_empty()
    }

    /// Keeps the rest of `text`.
    pub fn end_text(&mut self, text: &[u8]) {
        keep(&mut self.tails, &text[self.covered..]);
    }
}

/// Where a piece is that does not simply come next from `at` on, with its form and its length there.
#[cold]
fn search(
    piece: Piece<'_>,
    span: Span,
    text: &[u8],
    at: usize,
    vocabulary: &Vocabulary,
) -> (usize, (u8, usize)) {
    let start = (span.start as usize).clamp(at, text.len());
    let found_at = |start: usize| form_of(piece, &text[start..], vocabulary).map(|found| (start, found));
    let literal = (LITERAL, (span.end as usize).clamp(start, text.len()) - start);
    found_at(at).or_else(|| (start > at).then(|| found_at(start))?).unwrap_or((start, literal))
}

fn keep(stream: &mut Vec<u8>, bytes: &[u8]) {
    stream.extend_from_slice(bytes);
    stream.push(END);
}

/// The form in which `text` starts with the piece, and its length there.
#[inline(always)]
fn form_of(piece: Piece<'_>, text: &[u8], vocabulary: &Vocabulary) -> Option<(u8, usize)> {
    if starts_with(text, piece.text) {
        Some((0, piece.text.len()))
    } else {
        raised_form_of(piece, text, vocabulary)
    }
}

/// Pieces are too short for a call of `memcmp` to pay.
#[inline(always)]
fn starts_with(text: &[u8], start: &[u8]) -> bool {
    text.len() >= start.len() && text.iter().zip(start).all(|(a, b)| a == b)
}

fn raised_form_of(piece: Piece<'_>, text: &[u8], vocabulary: &Vocabulary) -> Option<(u8, usize)> {
    let ((&first, rest), (&written, written_rest)) = (piece.text.split_first()?, text.split_first()?);
    if piece.is_special || (first.is_ascii() && written != first.to_ascii_uppercase()) {
        return None;
    }
    if first.is_ascii_lowercase() && starts_with(written_rest, rest) {
        return Some((ASCII_CAPITAL, piece.text.len()));
    }
    let letters = str::from_utf8(piece.text).ok()?;
    [CAPITAL, UPPER_CASE].into_iter().find_map(|form| {
        let mut raised = vocabulary.capitals().raise(letters, capitals_in(form));
        let len = raised.try_fold(0, |len, letter| {
            starts_with(&text[len..], letter.encode_utf8(&mut [0; 4]).as_bytes())
                .then(|| len + letter.len_utf8())
        });
        Some((form, len?))
    })
}

/// How many letters of a piece a form other than the plain one raises.
pub(super) fn capitals_in(form: u8) -> usize {
    if form == UPPER_CASE { usize::MAX } else { 1 }
}
