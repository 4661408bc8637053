//! Upper case by a table that is stored with the vocabulary, since Unicode's own changes between releases.

use serde::{Deserialize, Serialize};

/// The letters beyond ASCII that a vocabulary has, in order, each with its capital.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Capitals(Vec<(char, char)>);

impl Capitals {
    pub fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut is_used = vec![false; 1 << 16];
        for letter in names.filter(|name| !name.is_ascii()).flat_map(str::chars) {
            if let Some(is_used) = is_used.get_mut(letter as usize) {
                *is_used = true;
            }
        }
        let with_capital = |letter: char| {
            let mut upper = letter.to_uppercase();
            upper
                .next()
                .filter(|&capital| capital != letter && upper.len() == 0)
                .map(|capital| (letter, capital))
        };
        Self(
            ('\u{80}'..='\u{ffff}')
                .filter(|&letter| is_used[letter as usize])
                .filter_map(with_capital)
                .collect(),
        )
    }

    /// The characters of `text`, of which the first `count` are in upper case.
    pub fn raise(&self, text: &str, count: usize) -> impl Iterator<Item = char> {
        text.chars().enumerate().map(move |(place, letter)| match letter {
            _ if place >= count => letter,
            ..'\u{80}' => letter.to_ascii_uppercase(),
            _ => self.0.binary_search_by_key(&letter, |pair| pair.0).map_or(letter, |found| self.0[found].1),
        })
    }
}
