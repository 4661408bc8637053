//! BERT's normaliser, which says where each character came from.

use pourback_core::Span;

use super::characters::{Traits, combining_class, decompose};

/// What is done to a text before it is cut into words, in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Normalizer {
    /// Drop control characters.
    pub clean_text: bool,
    /// Make each CJK ideograph a word.
    pub handle_chinese_chars: bool,
    /// Decompose, and drop the marks that take no space.
    pub strip_accents: bool,
    /// Put each character in lower case.
    pub lowercase: bool,
}

impl Normalizer {
    /// That of BERT's cased or uncased models.
    pub const fn bert(lowercase: bool) -> Self {
        Self { clean_text: true, handle_chinese_chars: true, strip_accents: lowercase, lowercase }
    }

    /// Gives `sink` each character of the normalised text, and its origin.
    #[inline(always)]
    pub(super) fn normalize(self, text: &str, sink: &mut impl FnMut(char, Traits, Span)) {
        let when = |is_on: bool, traits: u8| if is_on { traits } else { 0 };
        let dropped = when(self.clean_text, Traits::CONTROL);
        let apart = when(self.handle_chinese_chars, Traits::IDEOGRAPH);
        let decomposed = when(self.strip_accents, Traits::DECOMPOSES);
        let stripped = when(self.strip_accents, Traits::ACCENT);
        let lowered = when(self.lowercase, Traits::HAS_LOWER_CASE);
        let mut marks = Marks::default();
        for (start, character) in text.char_indices() {
            let (traits, origin) = (Traits::of(character), Span::new(start..start + character.len_utf8()));
            if !traits.has(dropped | apart | decomposed | stripped | lowered) && marks.waiting.is_empty() {
                sink(character, traits, origin);
            } else if !traits.has(dropped) {
                let mut finish = |character, origin| self.finish(character, origin, sink);
                if traits.has(apart) {
                    marks.push_starter(' ', None, &mut finish);
                }
                match traits.has(decomposed) {
                    true => marks.push_decomposed(character, origin, &mut finish),
                    false => marks.push_starter(character, Some(origin), &mut finish),
                }
                if traits.has(apart) {
                    marks.push_starter(' ', None, &mut finish);
                }
            }
        }
        marks.flush(&mut |character, origin| self.finish(character, origin, sink));
    }

    /// The steps after decomposition.
    fn finish(self, character: char, origin: Span, sink: &mut impl FnMut(char, Traits, Span)) {
        let traits = Traits::of(character);
        if self.lowercase && traits.has(Traits::HAS_LOWER_CASE) {
            character.to_lowercase().for_each(|lower| sink(lower, Traits::of(lower), origin));
        } else if !(self.strip_accents && traits.has(Traits::ACCENT)) {
            sink(character, traits, origin);
        }
    }
}

/// Combining marks that wait to be put in canonical order.
///
/// Origins do not move with them, but go in turn to each mark that starts a character. That is how Hugging Face
/// counts offsets.
#[derive(Default)]
struct Marks {
    /// The class of each, the mark, and whether it starts a character.
    waiting: Vec<(u8, char, bool)>,
    origins: Vec<Span>,
    current: Span,
}

impl Marks {
    fn push_starter(&mut self, character: char, origin: Option<Span>, sink: &mut impl FnMut(char, Span)) {
        self.flush(sink);
        self.current = origin.unwrap_or(self.current);
        sink(character, self.current);
    }

    fn push_decomposed(&mut self, character: char, origin: Span, sink: &mut impl FnMut(char, Span)) {
        let mut origin = Some(origin);
        for part in decompose(character) {
            match combining_class(part) {
                0 => self.push_starter(part, origin.take(), sink),
                class => {
                    self.waiting.push((class, part, origin.is_some()));
                    self.origins.extend(origin.take());
                }
            }
        }
    }

    #[inline]
    fn flush(&mut self, sink: &mut impl FnMut(char, Span)) {
        if self.waiting.is_empty() {
            return;
        }
        self.waiting.sort_by_key(|&(class, ..)| class);
        let mut origins = self.origins.drain(..);
        for (_, mark, starts) in self.waiting.drain(..) {
            self.current = starts.then(|| origins.next()).flatten().unwrap_or(self.current);
            sink(mark, self.current);
        }
    }
}
