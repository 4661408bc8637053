//! Users' tokenizers and lemmatizers, of which a saved graph has only the names.

use std::fmt;
use std::sync::Arc;

use pourback_text::Tokenizer;
use serde::{Deserialize, Serialize};

use super::lemmatizer::Lemma;
use super::{AnyTokenizer, FlatTokenize, Lemmatize, Lemmatizer, Tokenize};
use crate::{AnyTank, Error, Result};

/// A user's code under its name in a [`Registry`](crate::Registry). It is saved as that name.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Registered<T: ?Sized> {
    name: String,
    /// It is absent between reading the name and looking it up.
    #[serde(skip)]
    code: Option<Arc<T>>,
}

impl<T: ?Sized> Registered<T> {
    /// Adds code to that which is `known`, under a name of its own.
    pub(crate) fn add_to(known: &mut Vec<Self>, name: &str, code: Arc<T>) -> Result<Self> {
        if known.iter().any(|other| other.name == name) {
            return Err(Error::DuplicateName(name.into()));
        }
        let registered = Self { name: name.into(), code: Some(code) };
        known.push(registered.clone());
        Ok(registered)
    }

    fn look_up(&mut self, known: &[Self]) {
        self.code = known.iter().find(|other| other.name == self.name).and_then(|other| other.code.clone());
    }

    /// The code, which is `what` to an error.
    pub(super) fn code(&self, what: &'static str) -> Result<&T> {
        self.code.as_deref().ok_or_else(|| Error::Unregistered { what, name: self.name.clone() })
    }
}

impl<T: ?Sized> Clone for Registered<T> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), code: self.code.clone() }
    }
}

impl<T: ?Sized> fmt::Debug for Registered<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

/// The part of a registry that text tanks use.
#[derive(Debug, Clone, Default)]
pub(crate) struct Functions {
    pub tokenizers: Vec<Registered<dyn Tokenizer>>,
    pub lemmatizers: Vec<Registered<Lemma>>,
}

impl Functions {
    /// Gives a tank that was just read the code that it names.
    pub fn supply(&self, tank: &mut AnyTank) -> Result<()> {
        let tokenizers = match tank {
            AnyTank::Tokenize(Tokenize { tokenizer, .. })
            | AnyTank::FlatTokenize(FlatTokenize { tokenizer, .. }) => std::slice::from_mut(tokenizer),
            AnyTank::MultiTokenize(tank) => &mut tank.tokenizers,
            AnyTank::Lemmatize(Lemmatize { lemmatizer: Lemmatizer::Custom(wanted) }) => {
                wanted.look_up(&self.lemmatizers);
                return wanted.code("lemmatizer").map(drop);
            }
            _ => return Ok(()),
        };
        tokenizers.iter_mut().try_for_each(|tokenizer| {
            if let AnyTokenizer::Custom(wanted) = tokenizer {
                wanted.look_up(&self.tokenizers);
            }
            tokenizer.get().map(drop)
        })
    }
}
