//! Chooses the tokens that a model is to predict, and hides most of them.

use super::{Dice, Recipe};
use crate::error::ensure;
use crate::{Result, Vocabulary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Special,
    /// It is chosen or not together with the token before it.
    Follower,
    Leader,
}

#[derive(Debug)]
pub(super) struct Masker {
    probability: f64,
    mask: u32,
    roles: Vec<Role>,
    /// The ids that may replace a token at random.
    ordinary: Vec<u32>,
}

impl Masker {
    pub fn new(vocabulary: &Vocabulary, Recipe { mlm_probability, whole_word, .. }: Recipe) -> Result<Self> {
        let mask = vocabulary.specials().mask;
        ensure((0.0..=1.0).contains(&mlm_probability), "the probability of masking must be from 0 to 1")?;
        ensure(
            mask.is_some() || mlm_probability == 0.0,
            "the tokenizer has no [MASK] or <mask> to mask with",
        )?;
        let roles = Vec::from_iter(vocabulary.pieces().map(|piece| match piece.is_special {
            true => Role::Special,
            false if whole_word && !piece.starts_word() => Role::Follower,
            false => Role::Leader,
        }));
        let ordinary =
            (0..).zip(&roles).filter(|&(_, &role)| role != Role::Special).map(|(id, _)| id).collect();
        Ok(Self { probability: mlm_probability, mask: mask.unwrap_or_default(), roles, ordinary })
    }

    /// Masks one example, without its padding. At least one token is chosen, if there is any.
    pub fn mask(&self, ids: &mut [u32], labels: &mut [i64], dice: &mut Dice) {
        if self.probability == 0.0 {
            return;
        }
        let (mut words, mut tokens, mut previous) =
            (Vec::<[usize; 2]>::with_capacity(ids.len()), 0, Role::Special);
        for (at, &id) in ids.iter().enumerate() {
            let role = self.roles[id as usize];
            match (role, words.last_mut()) {
                (Role::Special, _) => {}
                (Role::Follower, Some([_, end])) if previous != Role::Special => *end += 1,
                _ => words.push([at, at + 1]),
            }
            (previous, tokens) = (role, tokens + usize::from(role != Role::Special));
        }
        // Rounding at random keeps the share right in short examples too.
        let wanted = ((tokens as f64 * self.probability + dice.fraction()) as usize).max(1);
        let mut chosen = 0;
        while chosen < wanted && !words.is_empty() {
            let [start, end] = words.swap_remove(dice.below(words.len()));
            if chosen + end - start > wanted && (chosen > 0 || !words.is_empty()) {
                continue;
            }
            chosen += end - start;
            for (id, label) in ids[start..end].iter_mut().zip(&mut labels[start..end]) {
                *label = (*id).into();
                *id = match dice.below(10) {
                    0 => *id,
                    1 => self.ordinary[dice.below(self.ordinary.len())],
                    _ => self.mask,
                };
            }
        }
    }
}
