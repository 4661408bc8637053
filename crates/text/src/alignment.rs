//! The [`labels`](crate::labels) of many texts at once, with every length checked.

use crate::error::ensure;
use crate::labels::{self, Entity, IGNORED, Tags};
use crate::{Encoded, Error, Result, Vocabulary};

/// Each needs the offsets. The labels of tokens are laid out like the ids.
impl Encoded {
    /// How many words each text has, up to the last that has a token.
    pub fn word_counts(&self) -> Result<Vec<usize>> {
        self.check_aligned("texts", self.len(), self.len())?;
        let count = |word_ids: &[i32]| word_ids.iter().max().map_or(0, |&last| (last + 1) as usize);
        Ok(self.rows().map(|row| count(&self.word_ids[row])).collect())
    }

    /// The label of each token, given that of each word of each text. The texts have `counts` words.
    pub fn label_words(&self, word_labels: &[&[i64]], counts: &[usize]) -> Result<Vec<i64>> {
        self.check_aligned("texts", self.len(), word_labels.len())?;
        self.check_aligned("texts", self.len(), counts.len())?;
        let mut all = Vec::with_capacity(self.ids.len());
        for (text, (row, (labels, &count))) in self.rows().zip(word_labels.iter().zip(counts)).enumerate() {
            let problem = format_args!("text {text} has {count} words, but {} labels", labels.len());
            ensure(labels.len() == count, problem)?;
            all.extend(labels::of_words(labels, &self.word_ids[row])?);
        }
        Ok(all)
    }

    /// The label of each word, one text after another. A word that has no token has [`IGNORED`].
    pub fn word_labels(&self, token_labels: &[i64], counts: &[usize]) -> Result<Vec<i64>> {
        self.check_aligned("tokens", self.ids.len(), token_labels.len())?;
        self.check_aligned("texts", self.len(), counts.len())?;
        let rows = self.rows().zip(counts);
        let words = rows.flat_map(|(row, &count)| {
            labels::to_words(&token_labels[row.clone()], &self.word_ids[row], count)
        });
        Ok(words.map(|label| label.unwrap_or(IGNORED)).collect())
    }

    /// The label of each token, given the entities of each text in any order.
    pub fn label_entities(&self, entities: Vec<Vec<Entity>>, tags: &Tags) -> Result<Vec<i64>> {
        self.check_aligned("texts", self.len(), entities.len())?;
        let mut all = Vec::with_capacity(self.ids.len());
        for (text, (row, mut entities)) in self.rows().zip(entities).enumerate() {
            entities.sort_unstable();
            entities.dedup();
            let fault = |fault| Err(Error::Parameter(format!("text {text}: {fault}")));
            if entities.iter().any(|entity| entity.start >= entity.end) {
                return fault("a span needs an end after its start");
            }
            if entities.array_windows().any(|[first, second]| first.end > second.start) {
                return fault("two spans overlap, and a token has one label");
            }
            all.extend(tags.label(&entities, &self.offsets[row.clone()], &self.word_ids[row])?);
        }
        Ok(all)
    }

    /// The entities of each text, given the label of each token. It needs the residual too.
    pub fn entities(&self, labels: &[i64], tags: &Tags, vocabulary: &Vocabulary) -> Result<Vec<Vec<Entity>>> {
        self.check_aligned("tokens", self.ids.len(), labels.len())?;
        let rows = self.rows().zip(self.pump(vocabulary)?);
        rows.map(|(row, text)| {
            tags.entities(&labels[row.clone()], &self.offsets[row.clone()], &self.word_ids[row], &text)
        })
        .collect()
    }

    fn check_aligned(&self, what: &str, expected: usize, found: usize) -> Result<()> {
        ensure(self.want.offsets, "labels need offsets, and the texts were encoded without them")?;
        ensure(expected == found, format_args!("there are {expected} {what}, but labels for {found}"))
    }
}
