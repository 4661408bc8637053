//! The tanks that make one string of each string.

use std::borrow::Cow;

use documented::{Documented, DocumentedFieldsOpt, DocumentedVariants};
use icu_normalizer::ComposingNormalizerBorrowed;
use pourback_core::{Backend, NDArray};
use serde::{Deserialize, Serialize};

use super::{Lemmatizer, diffs, tasks};
use crate::tanks::require_strings;
use crate::value::arrays;
use crate::{Back, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// What sets one of these tanks apart.
trait Rewrite {
    fn tank_name(&self) -> &'static str;

    fn rewrite<'a>(&self, string: &'a str) -> Result<Cow<'a, str>>;

    /// The inputs that are nearest to these outputs.
    fn guess(&self, target: &NDArray, _: &dyn Backend) -> Result<NDArray> {
        Ok(target.clone())
    }
}

/// `change` of each string, in the same shape.
fn map(
    array: &NDArray,
    backend: &dyn Backend,
    change: impl Fn(&str) -> Result<Cow<'_, str>> + Sync,
) -> Result<NDArray> {
    let strings = array.strings()?;
    let (changed, _) = tasks::run(array, tasks::ranges_of(&strings), backend, |rows, output| {
        rows.map(|row| strings.at(row)).try_for_each(|old| {
            // An equal string that is pushed as it was needs no copy.
            change(old).map(|new| output.push(if new == old { old } else { &new }))
        })
    })?;
    Ok(changed.reshape(array.shape())?)
}

/// A macro, since `ElementWise` has the one blanket implementation that `Tank` can have.
macro_rules! rewriting_tanks {
    ($($tank:ty),*) => {$(
        impl Tank for $tank {
            fn name(&self) -> &str {
                self.tank_name()
            }

            fn ports(&self) -> Ports {
                Ports::slots(["strings"])
            }

            fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
                require_strings(inputs[0], "strings").map(|_| vec![inputs[0].clone()])
            }

            fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
                WayBack::all(Fidelity::Exact, inputs)
            }

            fn forward(&self, forth: Forth<'_>) -> Result<Values> {
                let (strings, backend) = (forth.dense(0)?, forth.backend);
                let target = map(&strings, backend, |string| self.rewrite(string))?;
                *forth.kept = diffs::record(&self.guess(&target, backend)?, &strings, backend)?;
                arrays([target])
            }

            fn estimate(&self, back: Back<'_>) -> Result<Values> {
                arrays([diffs::apply(self.guess(back.output(0)?, back.backend)?, back.kept, back.backend)?])
            }
        }
    )*};
}

rewriting_tanks!(Normalize, Lemmatize, ReplaceSubstring);

/// The edits that undo it are kept, so a string that stays as it is costs nothing. Decode leaves each as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Documented, DocumentedVariants)]
pub enum Normalize {
    /// Unicode's lower case of each string. It is not case folding, so ß stays.
    LowerCase,
    /// Unicode's NFKC of each string. Full-width Latin narrows, narrow katakana widen, and ligatures come apart.
    HalfWidth,
}

impl Rewrite for Normalize {
    fn tank_name(&self) -> &'static str {
        match self {
            Self::LowerCase => "lower_case",
            Self::HalfWidth => "half_width",
        }
    }

    fn rewrite<'a>(&self, string: &'a str) -> Result<Cow<'a, str>> {
        let may_change = |byte: u8| !byte.is_ascii() || byte.is_ascii_uppercase();
        Ok(match self {
            Self::LowerCase if string.bytes().any(may_change) => string.to_lowercase().into(),
            Self::HalfWidth if !string.is_ascii() => {
                ComposingNormalizerBorrowed::new_nfkc().normalize(string)
            }
            _ => string.into(),
        })
    }
}

/// The lemma or the stem of each string.
///
/// The edits that undo it are kept. Decode leaves each string as it is.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Lemmatize {
    /// `{"snowball": LANGUAGE}`, a stemmer for words in lower case of at most 1,024 bytes, or `{"custom": NAME}`, a
    /// function in the registry.
    pub lemmatizer: Lemmatizer,
}

impl Rewrite for Lemmatize {
    fn tank_name(&self) -> &'static str {
        "lemmatize"
    }

    fn rewrite<'a>(&self, string: &'a str) -> Result<Cow<'a, str>> {
        self.lemmatizer.lemma(string)
    }
}

/// Replaces every literal match in each string, from left to right and without overlap.
///
/// The edits that undo it are kept. Decode leaves each string as it is, unless the new substring contains the old
/// one, as `&amp;` does `&`. Then it puts the old one back.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct ReplaceSubstring {
    /// What to look for. An empty string matches around each code point.
    pub old_substring: String,
    /// What to put in its place.
    pub new_substring: String,
}

impl ReplaceSubstring {
    /// Puts `new` in place of `old`.
    pub fn new(old: &str, new: &str) -> Self {
        Self { old_substring: old.into(), new_substring: new.into() }
    }
}

fn replaced<'a>(string: &'a str, old: &str, new: &str) -> Result<Cow<'a, str>> {
    if !string.contains(old) {
        return Ok(string.into());
    }
    // A string that is too long for an array is refused before it can exhaust the memory.
    let has_room = |matches: usize| matches.saturating_mul(new.len()) <= u32::MAX as usize;
    if has_room(string.len() + 1) || has_room(string.matches(old).count()) {
        Ok(string.replace(old, new).into())
    } else {
        Err(pourback_core::Error::TextTooLong.into())
    }
}

impl Rewrite for ReplaceSubstring {
    fn tank_name(&self) -> &'static str {
        "replace_substring"
    }

    fn rewrite<'a>(&self, string: &'a str) -> Result<Cow<'a, str>> {
        replaced(string, &self.old_substring, &self.new_substring)
    }

    fn guess(&self, target: &NDArray, backend: &dyn Backend) -> Result<NDArray> {
        match self.new_substring.contains(&self.old_substring) {
            true => map(target, backend, |string| replaced(string, &self.new_substring, &self.old_substring)),
            false => Ok(target.clone()),
        }
    }
}
