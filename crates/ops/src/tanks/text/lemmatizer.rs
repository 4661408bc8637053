//! A lemmatizer as a tank's parameter.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};

use super::Registered;
use crate::{Error, Result};

/// Stemmers take quadratic time at worst, and what has more bytes than this is no word.
const LONGEST_WORD: usize = 1 << 10;

pub(super) type Lemma = dyn Fn(&str) -> String + Send + Sync;

/// A function from a word to its lemma or its stem.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lemmatizer {
    /// A stemmer, which expects lower case. It leaves strings of over 1,024 bytes as they are.
    Snowball(Snowball),
    /// One from [`Registry::add_lemmatizer`](crate::Registry::add_lemmatizer).
    Custom(Registered<Lemma>),
}

/// The Snowball stemmer of a language. It is saved as the language's name.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Snowball(Algorithm);

impl Snowball {
    /// The names of the languages that have a stemmer.
    pub fn languages() -> impl Iterator<Item = &'static str> {
        Algorithm::all().iter().map(|algorithm| algorithm.name())
    }
}

impl TryFrom<String> for Snowball {
    type Error = Error;

    fn try_from(language: String) -> Result<Self> {
        let unknown = |_| Error::unknown("Snowball stemmer", &language, Self::languages());
        Algorithm::from_name(&language).map(Self).map_err(unknown)
    }
}

impl From<Snowball> for String {
    fn from(stemmer: Snowball) -> Self {
        stemmer.0.name().into()
    }
}

impl Lemmatizer {
    /// The Snowball stemmer of a [language](Snowball::languages), by its name or its ISO 639 code.
    pub fn snowball(language: &str) -> Result<Self> {
        Snowball::try_from(language.to_owned()).map(Self::Snowball)
    }

    pub(super) fn lemma<'a>(&self, word: &'a str) -> Result<Cow<'a, str>> {
        Ok(match self {
            Self::Snowball(_) if word.is_empty() || word.len() > LONGEST_WORD => word.into(),
            Self::Snowball(Snowball(algorithm)) => Stemmer::new(*algorithm).stem(word),
            Self::Custom(custom) => custom.code("lemmatizer")?(word).into(),
        })
    }
}
