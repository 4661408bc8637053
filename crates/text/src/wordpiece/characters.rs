//! What BERT makes of each character.

use std::sync::atomic::{AtomicU8, Ordering};

use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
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
                seen.into_iter().for_each(|seen| seen.store(traits, Ordering::Relaxed));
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

/// The ids must be those of Hugging Face's `tokenizers` 1.0. That takes controls and accents from the tables of
/// Unicode 8 in `unicode_categories`, and all else from current ones.
#[cold]
fn look_up(character: char) -> u8 {
    let is_control =
        (character.is_other() && !matches!(character, '\t' | '\n' | '\r')) || character == '\u{fffd}';
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    let is_punctuation =
        character.is_ascii_punctuation() || GeneralCategoryGroup::Punctuation.contains(category);
    // BERT's own list, which lacks later blocks and part of extension E.
    let is_ideograph = matches!(
        u32::from(character),
        0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x2a6df | 0x2a700..=0x2b81f | 0x2b920..=0x2ceaf | 0x2f800..=0x2fa1f
    );
    let decomposes = combining_class(character) != 0 || decompose(character).ne([character]);
    [
        (is_control, Traits::CONTROL),
        (character.is_whitespace(), Traits::WHITE_SPACE),
        (is_punctuation, Traits::PUNCTUATION),
        (is_ideograph, Traits::IDEOGRAPH),
        (decomposes, Traits::DECOMPOSES),
        (character.is_mark_nonspacing(), Traits::ACCENT),
        (character.to_lowercase().ne([character]), Traits::HAS_LOWER_CASE),
    ]
    .into_iter()
    .fold(Traits::KNOWN, |traits, (has, bit)| if has { traits | bit } else { traits })
}

pub(super) fn combining_class(character: char) -> u8 {
    CanonicalCombiningClassMapBorrowed::new().get_u8(character)
}

pub(super) fn decompose(character: char) -> impl Iterator<Item = char> {
    static NFD: DecomposingNormalizerBorrowed<'static> = DecomposingNormalizerBorrowed::new_nfd();
    NFD.normalize_iter([character].into_iter())
}
