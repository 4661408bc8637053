//! Special tokens, and where they go.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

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
