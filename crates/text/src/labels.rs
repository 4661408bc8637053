//! Labels of words and of spans to labels of tokens, and back.
//!
//! The first token of a word carries its label, and the others have [`IGNORED`].

use std::collections::BTreeSet;
use std::ops::Range;

use crate::error::ensure;
use crate::{Encoded, Error, Result};

/// The label that PyTorch's losses pass over.
pub const IGNORED: i64 = -100;

/// The words of one text's tokens: the number of each, and where its tokens are.
fn words(word_ids: &[i32]) -> impl Iterator<Item = (usize, Range<usize>)> {
    let mut end = 0;
    word_ids.chunk_by(|a, b| a == b).filter_map(move |tokens| {
        end += tokens.len();
        (tokens[0] != Encoded::NO_WORD).then(|| (tokens[0] as usize, end - tokens.len()..end))
    })
}

/// The label of each token of a text, given that of each word.
pub fn of_words(word_labels: &[i64], word_ids: &[i32]) -> Result<Vec<i64>> {
    let mut labels = vec![IGNORED; word_ids.len()];
    for (word, tokens) in words(word_ids) {
        ensure(word < word_labels.len(), format_args!("word {word} has no label"))?;
        labels[tokens.start] = word_labels[word];
    }
    Ok(labels)
}

/// The label of each of `count` words, given that of each token. A word that has no token has none.
pub fn to_words<T: Copy>(token_labels: &[T], word_ids: &[i32], count: usize) -> Vec<Option<T>> {
    let mut labels = vec![None; count];
    for (word, tokens) in words(word_ids).filter(|&(word, _)| word < count) {
        labels[word] = token_labels.get(tokens.start).copied();
    }
    labels
}

/// A labelled part of a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entity {
    /// Its first code point.
    pub start: u32,
    /// The code point after its last.
    pub end: u32,
    /// Its place among the [`kinds`](Tags::kinds).
    pub kind: u32,
}

/// Where in an entity a word is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Position {
    Begins,
    Inside,
    Ends,
    Alone,
}

/// The labels of a model that tags entities, such as `O`, `B-PER` and `I-PER`.
///
/// `E-` or `L-` ends an entity, `S-` or `U-` is one of a single word, and a name without a prefix is like `I-`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tags {
    names: Vec<String>,
    kinds: Vec<String>,
    /// For each label but `O`, its position and its kind.
    meanings: Vec<Option<(Position, u32)>>,
    /// For each kind, its label at each position.
    ids: Vec<[Option<i64>; 4]>,
}

impl Tags {
    /// `O`, and then `B-` and `I-` for each kind in sorted order.
    pub fn bio<'a>(kinds: impl IntoIterator<Item = &'a str>) -> Self {
        let both = BTreeSet::from_iter(kinds)
            .into_iter()
            .flat_map(|kind| [format!("B-{kind}"), format!("I-{kind}")]);
        Self::new(["O".into()].into_iter().chain(both).collect())
    }

    /// Labels whose ids are their places. Spaces around a name do not count.
    pub fn new(names: Vec<String>) -> Self {
        fn parse(name: &str) -> Option<(Position, &str)> {
            (name != "O").then(|| match name.split_once(['-', '_']) {
                Some(("B", kind)) => (Position::Begins, kind),
                Some(("I", kind)) => (Position::Inside, kind),
                Some(("E" | "L", kind)) => (Position::Ends, kind),
                Some(("S" | "U", kind)) => (Position::Alone, kind),
                _ => (Position::Inside, name),
            })
        }
        let names = Vec::from_iter(names.iter().map(|name| name.trim().to_owned()));
        let kinds = Vec::from_iter(BTreeSet::from_iter(names.iter().filter_map(|name| Some(parse(name)?.1))));
        let meaning = |name: &String| {
            parse(name).and_then(|(position, kind)| Some((position, kinds.binary_search(&kind).ok()? as u32)))
        };
        let (meanings, mut ids) = (Vec::from_iter(names.iter().map(meaning)), vec![[None; 4]; kinds.len()]);
        for (id, (position, kind)) in (0..).zip(&meanings).filter_map(|(id, &meaning)| Some((id, meaning?))) {
            ids[kind as usize][position as usize] = Some(id);
        }
        Self { kinds: kinds.into_iter().map(String::from).collect(), names, meanings, ids }
    }

    /// The name of each label.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The kinds of entities, in sorted order.
    pub fn kinds(&self) -> &[String] {
        &self.kinds
    }

    /// The label of each token of a text, given its `entities` in order and without overlap.
    ///
    /// A word belongs to the first entity that it overlaps, so [`entities`](Self::entities) gives back only those
    /// that start and end with words.
    ///
    /// # Panics
    ///
    /// If there are fewer `offsets` than `word_ids`.
    pub fn label(&self, entities: &[Entity], offsets: &[[u32; 2]], word_ids: &[i32]) -> Result<Vec<i64>> {
        let outside = self.meanings.iter().position(Option::is_none);
        let Some(outside) = outside else {
            return Err(Error::Parameter("the labels have no \"O\" for the words outside any entity".into()));
        };
        let (mut labels, mut next) = (vec![IGNORED; word_ids.len()], 0);
        let mut owned = words(word_ids)
            .map(|(_, tokens)| {
                let (start, end) = (offsets[tokens.start][0], offsets[tokens.end - 1][1]);
                next += entities[next..].iter().take_while(|entity| entity.end <= start).count();
                (tokens.start, entities.get(next).filter(|entity| entity.start < end))
            })
            .peekable();
        let mut previous = None;
        while let Some((token, owner)) = owned.next() {
            let goes_on = owned.peek().is_some_and(|&(_, next)| next == owner);
            labels[token] = match owner {
                Some(entity) => self.id_of(entity.kind, previous != owner, !goes_on)?,
                None => outside as i64,
            };
            previous = owner;
        }
        Ok(labels)
    }

    /// The most exact label that there is for a word.
    fn id_of(&self, kind: u32, is_first: bool, is_last: bool) -> Result<i64> {
        let [begins, inside, ends, alone] = self.ids.get(kind as usize).copied().unwrap_or_default();
        let fitting = [
            alone.filter(|_| is_first && is_last),
            begins.filter(|_| is_first),
            ends.filter(|_| is_last),
            inside,
        ];
        let name = self.kinds.get(kind as usize).map_or("", String::as_str);
        let lacking = || Error::Parameter(format!("the labels have no {:?}", format!("I-{name}")));
        fitting.into_iter().flatten().next().ok_or_else(lacking)
    }

    /// The entities of a text, given the label of each token. They neither start nor end with white space.
    ///
    /// # Panics
    ///
    /// If there are fewer `labels` or `offsets` than `word_ids`.
    pub fn entities(
        &self,
        labels: &[i64],
        offsets: &[[u32; 2]],
        word_ids: &[i32],
        text: &str,
    ) -> Result<Vec<Entity>> {
        let (mut entities, mut is_open) = (Vec::<Entity>::new(), false);
        for (_, tokens) in words(word_ids) {
            let (label, count) = (labels[tokens.start], self.names.len());
            let meaning = usize::try_from(label).ok().and_then(|label| self.meanings.get(label));
            ensure(
                meaning.is_some() || label == IGNORED,
                format_args!("{label} is not one of the {count} labels"),
            )?;
            let Some(&Some((position, kind))) = meaning else {
                is_open = false;
                continue;
            };
            let (start, end) = (offsets[tokens.start][0], offsets[tokens.end - 1][1]);
            let continues = is_open && matches!(position, Position::Inside | Position::Ends);
            match entities.last_mut().filter(|last| continues && last.kind == kind) {
                Some(last) => last.end = end,
                None => entities.push(Entity { start, end, kind }),
            }
            is_open = matches!(position, Position::Begins | Position::Inside);
        }
        let mut slicer = Slicer::new(text);
        entities.retain_mut(|entity| {
            let whole = slicer.slice(entity.start..entity.end);
            entity.start += whole.chars().take_while(|letter| letter.is_whitespace()).count() as u32;
            entity.end = entity.start + whole.trim().chars().count() as u32;
            entity.start < entity.end
        });
        Ok(entities)
    }
}

/// Takes parts of a text by code points, in time that is linear if they come in order.
#[derive(Debug, Clone)]
pub struct Slicer<'a> {
    text: &'a str,
    /// The last place, in code points and in bytes.
    count: u32,
    at: usize,
}

impl<'a> Slicer<'a> {
    /// A slicer at the start of `text`.
    pub fn new(text: &'a str) -> Self {
        Self { text, count: 0, at: 0 }
    }

    /// As much of `range` as the text has.
    pub fn slice(&mut self, range: Range<u32>) -> &'a str {
        let bytes_of =
            |text: &str, count: u32| text.chars().take(count as usize).map(char::len_utf8).sum::<usize>();
        if range.start < self.count {
            (self.count, self.at) = (0, 0);
        }
        self.at += bytes_of(&self.text[self.at..], range.start - self.count);
        self.count = range.start;
        let rest = &self.text[self.at..];
        &rest[..bytes_of(rest, range.len() as u32)]
    }
}
