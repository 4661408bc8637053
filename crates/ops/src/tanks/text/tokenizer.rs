//! A tokenizer as a tank's parameter.

use pourback_text::{Characters, Pattern, Separator, Tokenizer, UnicodeWords, WhiteSpace};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Registered;
use crate::Result;

/// A built-in tokenizer, which is saved as data, or a user's, which is saved by name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AnyTokenizer {
    /// The runs between white space.
    #[default]
    WhiteSpace,
    /// Each code point.
    Characters,
    /// The words and the punctuation between Unicode's word boundaries.
    UnicodeWords,
    /// What lies between the occurrences of a string.
    Separator(#[serde(with = "SavedSeparator")] Separator),
    /// The matches of a regular expression.
    Pattern(#[serde(serialize_with = "save_pattern", deserialize_with = "load_pattern")] Pattern),
    /// One from [`Registry::add_tokenizer`](crate::Registry::add_tokenizer).
    Custom(Registered<dyn Tokenizer>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Separator", deny_unknown_fields)]
struct SavedSeparator {
    separator: String,
    #[serde(default)]
    keeps_empty: bool,
}

fn save_pattern<S: Serializer>(pattern: &Pattern, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(pattern.as_str())
}

fn load_pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Pattern, D::Error> {
    Pattern::new(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

impl AnyTokenizer {
    /// Cuts at each `separator`. Two in a row have an empty token between them if it `keeps_empty`.
    pub fn separator(separator: &str, keeps_empty: bool) -> Self {
        Self::Separator(Separator { separator: separator.into(), keeps_empty })
    }

    /// Takes the matches of a pattern in the syntax of the `regex` crate.
    pub fn pattern(pattern: &str) -> Result<Self> {
        Ok(Self::Pattern(Pattern::new(pattern)?))
    }

    pub(super) fn get(&self) -> Result<&dyn Tokenizer> {
        Ok(match self {
            Self::WhiteSpace => &WhiteSpace,
            Self::Characters => &Characters,
            Self::UnicodeWords => &UnicodeWords,
            Self::Separator(separator) => separator,
            Self::Pattern(pattern) => pattern,
            Self::Custom(custom) => custom.code("tokenizer")?,
        })
    }
}
