//! What BERT makes of each character.

use std::sync::atomic::{AtomicU8, Ordering};

use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;
use unicode_categories::UnicodeCategories;

/// The properties of a character.
#[derive(Debug, Clone, Copy)]
pub(super) struct Traits(u8);

impl Traits {
    pub const CONTROL: u8 = 1;
    pub const WHITE_SPACE: u8 = 1 << 1;
    pub const PUNCTUATION: u8 = 1 << 2;
    pub const IDEOGRAPH: u8 = 1 << 3;
    /// Canonical decomposition changes it, or may move it.
    pub const DECOMPOSES: u8 = 1 << 4;
    pub const ACCENT: u8 = 1 << 5;
    pub const HAS_LOWER_CASE: u8 = 1 << 6;
    const KNOWN: u8 = 1 << 7;

    /// Each character of the first two planes is looked up once, when it is first met.
    #[inline(always)]
    pub fn of(character: char) -> Self {
        static SEEN: [AtomicU8; 2 << 16] = [const { AtomicU8::new(0) }; _];
        let seen = SEEN.get(character as usize);
        match seen.map_or(0, |seen| seen.load(Ordering::Relaxed)) {
            0 => {
                let traits = look_up(character);
                if let Some(seen) = seen {
                    seen.store(traits, Ordering::Relaxed);
                }
                Self(traits)
            }
            traits => Self(traits),
        }
    }

    #[inline(always)]
    pub fn has(self, any_of: u8) -> bool {
        self.0 & any_of != 0
    }
}

/// The ids must be those of Hugging Face's `tokenizers` 1.0, which takes controls and accents from the tables of
/// Unicode 8 in `unicode_categories`.
#[cold]
fn look_up(character: char) -> u8 {
    let is_control =
        (character.is_other() && !matches!(character, '\t' | '\n' | '\r')) || character == '\u{fffd}';
    // BERT's own list, which lacks later blocks and part of extension E.
    let is_ideograph = matches!(
        u32::from(character),
        0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x2a6df | 0x2a700..=0x2b81f | 0x2b920..=0x2ceaf | 0x2f800..=0x2fa1f
    );
    let decomposes = combining_class(character) != 0 || decompose(character).ne([character]);
    [
        (is_control, Traits::CONTROL),
        (character.is_whitespace(), Traits::WHITE_SPACE),
        (is_punctuation(character), Traits::PUNCTUATION),
        (is_ideograph, Traits::IDEOGRAPH),
        (decomposes, Traits::DECOMPOSES),
        (character.is_mark_nonspacing(), Traits::ACCENT),
        (character.to_lowercase().ne([character]), Traits::HAS_LOWER_CASE),
    ]
    .into_iter()
    .fold(Traits::KNOWN, |traits, (has, bit)| if has { traits | bit } else { traits })
}

/// As in Unicode 17, which is what `tokenizers` 1.0 has. Tables that follow Unicode would change the ids.
fn is_punctuation(character: char) -> bool {
    #[rustfmt::skip]
    let is_added = matches!(u32::from(character),
        0x61d | 0x9fd | 0xa76 | 0xc77 | 0xc84
        | 0x1b4e..=0x1b4f | 0x1b7d..=0x1b7f | 0x2e43..=0x2e4f | 0x2e52..=0x2e5d | 0x10d6e
        | 0x10ead | 0x10f55..=0x10f59 | 0x10f86..=0x10f89 | 0x113d4..=0x113d5 | 0x113d7..=0x113d8
        | 0x1144b..=0x1144f | 0x1145a..=0x1145b | 0x1145d | 0x11660..=0x1166c | 0x116b9
        | 0x1183b | 0x11944..=0x11946 | 0x119e2 | 0x11a3f..=0x11a46 | 0x11a9a..=0x11a9c
        | 0x11a9e..=0x11aa2 | 0x11b00..=0x11b09 | 0x11be1 | 0x11c41..=0x11c45 | 0x11c70..=0x11c71
        | 0x11ef7..=0x11ef8 | 0x11f43..=0x11f4f | 0x11fff | 0x12ff1..=0x12ff2 | 0x16d6d..=0x16d6f
        | 0x16e97..=0x16e9a | 0x16fe2 | 0x1e5ff | 0x1e95e..=0x1e95f);
    let is_withdrawn = matches!(u32::from(character), 0x166d | 0x111c9);
    character.is_ascii_punctuation() || is_added || (character.is_punctuation() && !is_withdrawn)
}

pub(super) fn combining_class(character: char) -> u8 {
    CanonicalCombiningClassMapBorrowed::new().get_u8(character)
}

pub(super) fn decompose(character: char) -> impl Iterator<Item = char> {
    static NFD: DecomposingNormalizerBorrowed<'static> = DecomposingNormalizerBorrowed::new_nfd();
    NFD.normalize_iter([character].into_iter())
}
