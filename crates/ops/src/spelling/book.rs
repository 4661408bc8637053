//! The spellings of a column's cells.
//!
//! They are kept as up to four arrays, of which empty ones at the end are left out:
//!
//! 1. the distinct spellings: each is JSON, or `'` and a cell that no spelling gives
//! 2. the distinct *blanks*, which are the cells without a value
//! 3. for each cell without a value, its blank, unless there is only one
//! 4. for each cell with a value, its spelling, unless there is only one

use std::hash::Hash;

use pourback_core::{NDArray, SharedText, Span, Strings, string_from_utf8};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Out;
use crate::interner::Tally;
use crate::{Error, Kept, Result};

const VERBATIM: char = '\'';

/// A way to write values of one kind.
pub(crate) trait Spelling: Clone + Eq + Hash + Serialize + DeserializeOwned {
    type Value: Copy;
    type Column<'a>: Copy;

    /// The value in a row, unless it has none.
    fn value(column: Self::Column<'_>, row: usize) -> Option<Self::Value>;

    fn write(&self, value: Self::Value, out: &mut Out);

    /// Writes many values at once, exactly as `write` would, and sets their spans. It leaves the spans of
    /// the rows that it passes over empty, and those include every row without a value.
    fn draft(&self, column: Self::Column<'_>, spans: &mut [Span]) -> Out;
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Entry<S> {
    Spelled(S),
    Verbatim(String),
}

/// Records the spelling of each cell in turn.
#[derive(Debug)]
pub(crate) struct Book<S> {
    entries: Vec<Entry<S>>,
    places: foldhash::HashMap<Entry<S>, u32>,
    /// Empty for as long as every cell has had the first entry.
    codes: Vec<u32>,
    valued: usize,
    pub blanks: Tally,
    blank_codes: Vec<u32>,
}

impl<S> Default for Book<S> {
    fn default() -> Self {
        let (entries, places, blanks) = Default::default();
        Self { entries, places, codes: Vec::new(), valued: 0, blanks, blank_codes: Vec::new() }
    }
}

impl<S: Spelling> Book<S> {
    /// The code of a spelling, for [`push`](Self::push).
    pub fn code(&mut self, spelling: S) -> u32 {
        self.place(Entry::Spelled(spelling))
    }

    fn place(&mut self, entry: Entry<S>) -> u32 {
        if self.entries.is_empty() {
            // Most columns have one spelling, and never need the map.
            self.entries.push(entry);
            return 0;
        }
        if self.entries[0] == entry {
            return 0;
        }
        *self.places.entry(entry).or_insert_with_key(|entry| {
            self.entries.push(entry.clone());
            self.entries.len() as u32 - 1
        })
    }

    /// Records `cells` cells that have a value and the same spelling.
    #[inline]
    pub fn push(&mut self, code: u32, cells: usize) {
        if code != 0 && cells > 0 {
            self.codes.resize(self.valued, 0);
            self.codes.resize(self.valued + cells, code);
        }
        self.valued += cells;
    }

    /// Records a cell that has a value, and that no spelling gives.
    pub fn push_verbatim(&mut self, cell: &str) {
        let code = self.place(Entry::Verbatim(cell.into()));
        self.push(code, 1);
    }

    /// Records a cell that has no value.
    #[inline]
    pub fn push_blank(&mut self, text: &str, span: Span) {
        self.blank_codes.push(self.blanks.add(text, span, 1) as u32);
    }

    /// Records a cell if it is a blank that has come before.
    #[inline(always)]
    pub fn repeat_blank(&mut self, text: &str, span: Span) -> bool {
        self.blanks.add_if_known(text, span).inspect(|&code| self.blank_codes.push(code as u32)).is_some()
    }

    /// The spelling that most cells have, and how many do.
    pub fn commonest(&self) -> Option<(S, u64)> {
        commonest(&self.entries, &self.codes, self.valued)
            .map(|(_, spelling, uses)| (spelling.clone(), uses as u64))
    }

    pub fn into_kept(mut self) -> Result<Kept> {
        let entries = self.entries.iter().map(|entry| match entry {
            Entry::Spelled(spelling) => {
                serde_json::to_string(spelling).expect("a spelling has only string keys")
            }
            Entry::Verbatim(cell) => format!("{VERBATIM}{cell}"),
        });
        let mut kept = vec![NDArray::from_strs(entries)?];
        if self.blanks.len() < 2 {
            self.blank_codes.clear();
        }
        if self.blanks.len() > 0 || !self.codes.is_empty() {
            kept.push(NDArray::from_strs(self.blanks.iter().map(|(blank, _)| blank))?);
        }
        if !self.blank_codes.is_empty() || !self.codes.is_empty() {
            kept.push(NDArray::from_vec(self.blank_codes));
        }
        if !self.codes.is_empty() {
            self.codes.resize(self.valued, 0);
            kept.push(NDArray::from_vec(self.codes));
        }
        Ok(kept)
    }
}

/// The code of the spelling that most of `len` cells have, and how many do. Codes that are left out are 0.
fn commonest<'a, S>(entries: &'a [Entry<S>], codes: &[u32], len: usize) -> Option<(usize, &'a S, usize)> {
    let mut uses = vec![0; entries.len()];
    *uses.first_mut()? = len.saturating_sub(codes.len());
    for run in codes.chunk_by(|a, b| a == b) {
        *uses.get_mut(run[0] as usize)? += run.len();
    }
    let spelled = entries.iter().enumerate().rev().filter_map(|(code, entry)| match entry {
        Entry::Spelled(spelling) => Some((code, spelling, uses[code])),
        Entry::Verbatim(_) => None,
    });
    spelled.max_by_key(|&(_, _, uses)| uses)
}

/// Writes the `len` cells of a column: as they were `kept`, or else in the `usual` spelling and `missing` word.
pub(crate) fn write_cells<S: Spelling>(
    column: S::Column<'_>,
    len: usize,
    kept: Option<&[NDArray]>,
    usual: &S,
    missing: &str,
) -> Result<NDArray> {
    let Some(kept) = kept else {
        return write_coded(column, len, &[Entry::Spelled(usual.clone())], &[], &[missing], &[]);
    };
    let strings = |index: usize| {
        kept.get(index).map_or(Ok(Vec::new()), |array| array.strings().map(|s| s.iter().collect()))
    };
    let codes = |index: usize| kept.get(index).map_or(Ok(Vec::new().into()), NDArray::values::<u32>);
    let entry = |text: &str| match text.strip_prefix(VERBATIM) {
        Some(cell) => Ok(Entry::Verbatim(cell.into())),
        None => serde_json::from_str(text).map(Entry::Spelled).map_err(|_| Error::WrongResidual),
    };
    let entries = strings(0)?.into_iter().map(entry).collect::<Result<Vec<Entry<S>>>>()?;
    write_coded(column, len, &entries, &codes(3)?, &strings(1)?, &codes(2)?)
}

fn write_coded<S: Spelling>(
    column: S::Column<'_>,
    len: usize,
    entries: &[Entry<S>],
    codes: &[u32],
    blanks: &[&str],
    blank_codes: &[u32],
) -> Result<NDArray> {
    let mut spans = vec![Span::default(); len];
    let drafted = commonest(entries, codes, codes.len());
    let mut out = drafted.map_or_else(Out::default, |(_, spelling, _)| spelling.draft(column, &mut spans));
    let blanks: Vec<Span> =
        blanks.iter().map(|blank| out.span_of(|out| out.push(blank.as_bytes()))).collect();

    let drafted_code = drafted.map(|(code, ..)| code);
    let place = |code: Option<&u32>| code.map_or(0, |&code| code as usize);
    let (mut valued, mut blank_codes) = (codes.iter(), blank_codes.iter());
    let mut row = 0;
    loop {
        if codes.is_empty() {
            row += drafted_run(&spans[row..]);
        }
        let Some(span) = spans.get_mut(row) else { break };
        if let Some(value) = S::value(column, row) {
            let code = place(valued.next());
            match entries.get(code) {
                _ if Some(code) == drafted_code && !span.is_empty() => {}
                Some(Entry::Spelled(spelling)) => *span = out.span_of(|out| spelling.write(value, out)),
                Some(Entry::Verbatim(cell)) => *span = out.span_of(|out| out.push(cell.as_bytes())),
                None => return Err(Error::WrongResidual),
            }
        } else {
            let Some(&blank) = blanks.get(place(blank_codes.next())) else {
                return Err(Error::WrongResidual);
            };
            *span = blank;
        }
        row += 1;
    }
    // Strings near the end of a text are copied slowly, and blanks are there.
    out.push(&[0; Strings::SLACK]);
    let text = string_from_utf8(out.0).map_err(|_| Error::WrongResidual)?;
    Ok(NDArray::from_spans(SharedText::new(text)?, spans)?)
}

/// How many of the first spans are not empty.
fn drafted_run(spans: &[Span]) -> usize {
    let is_drafted = |span: &Span| span.end != 0;
    let whole = 8 * spans
        .as_chunks::<8>()
        .0
        .iter()
        .take_while(|eight| eight.iter().fold(true, |all, span| all & is_drafted(span)))
        .count();
    whole + spans[whole..].iter().take_while(|span| is_drafted(span)).count()
}
