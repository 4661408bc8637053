//! From counted cells to a list of categories.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use icu_normalizer::ComposingNormalizerBorrowed;
use pourback_core::{DType, NDArray};

use crate::Result;
use crate::interner::Tally;
use crate::spelling::{NO_NUMBER, words};
use crate::tanks::{CatToIndex, Missing};

const MISSING_ID: i64 = 0;
const UNSEEN_ID: i64 = 1;
/// The id of the commonest category. Below it, 0 is missing and 1 is unseen or rare.
pub const FIRST_ID: usize = 2;

/// Codes of up to this many characters differ by their case, as `mS` and `MS` do.
const LONGEST_CASED_CODE: usize = 2;

/// The words of booleans, each false and then true.
const BOOLEANS: [[&str; 2]; 5] = [["false", "true"], ["no", "yes"], ["f", "t"], ["n", "y"], ["0", "1"]];

/// Spellings of one thing with their counts: the commonest first, and ties by code point.
#[derive(Debug, Default)]
pub(super) struct Group<'a>(Vec<(&'a str, u64)>);

impl<'a> Group<'a> {
    pub fn count(&self) -> u64 {
        self.0.iter().map(|&(_, count)| count).sum()
    }

    pub fn spellings(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|&(spelling, _)| spelling)
    }

    fn name(&self) -> &'a str {
        self.0[0].0
    }

    fn sort(&mut self) {
        self.0.sort_unstable_by_key(|&(spelling, count)| (Reverse(count), spelling));
    }
}

/// A column's cells, grouped by what they mean.
#[derive(Debug)]
pub(super) struct Vocabulary<'a> {
    /// The commonest first, and ties by code point.
    pub groups: Vec<Group<'a>>,
    pub missing: Group<'a>,
    /// In a column of codes such as `ZA` and `BW`, `NA` is one of them.
    na_is_a_value: bool,
}

impl<'a> Vocabulary<'a> {
    pub fn new(tally: &'a Tally, exact: bool) -> Self {
        let is_code = |cell: &str| {
            cell.len() == 2 && cell != "NA" && cell.bytes().all(|byte| byte.is_ascii_uppercase())
        };
        let cells = || tally.iter().map(|(cell, _)| cell.trim());
        // `YES` and `NO` are no country codes.
        let na_is_a_value = cells().any(is_code)
            && !(cells().any(|cell| cell == "YES") && cells().all(|cell| !is_code(cell) || cell == "NO"));
        let mut vocabulary = Self { groups: Vec::new(), missing: Group::default(), na_is_a_value };
        let mut places = foldhash::HashMap::<Cow<'_, str>, usize>::default();
        for (cell, count) in tally.iter() {
            if vocabulary.is_missing(cell.trim()) {
                vocabulary.missing.0.push((cell, count));
                continue;
            }
            let groups = &mut vocabulary.groups;
            let place =
                *places.entry(if exact { cell.into() } else { meaning(cell) }).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Group::default);
            groups[place].0.push((cell, count));
        }
        vocabulary.missing.sort();
        vocabulary.groups.iter_mut().for_each(Group::sort);
        vocabulary
            .groups
            .sort_by_cached_key(|group| (Reverse(group.count()), group.name().trim(), group.name()));
        vocabulary
    }

    fn is_missing(&self, cell: &str) -> bool {
        words::is_missing(cell) && !(self.na_is_a_value && cell == "NA")
    }

    /// Each group that has several spellings.
    pub fn merged(&self) -> Vec<Vec<String>> {
        let merged = self.groups.iter().filter(|group| group.0.len() > 1);
        merged.map(|group| group.spellings().map(String::from).collect()).collect()
    }

    /// Categories that differ only in case, character width, or stops and control characters at the end.
    pub fn kept_apart(&self) -> Vec<Vec<String>> {
        let names = || self.groups.iter().map(|group| group.name().trim());
        let is_slip = |c: char| c == '.' || c.is_control();
        // Most columns have no name that could have a twin.
        if !names().any(|name| is_short_code(name) || !name.is_ascii() || name.ends_with(is_slip)) {
            return Vec::new();
        }
        let mut twins = BTreeMap::<String, Vec<&str>>::new();
        for name in names() {
            let look = ComposingNormalizerBorrowed::new_nfkc()
                .normalize(name.trim_end_matches(is_slip))
                .to_lowercase();
            twins.entry(look).or_default().push(name);
        }
        twins
            .into_values()
            .filter(|names| names.len() > 1)
            .map(|names| names.into_iter().map(String::from).collect())
            .collect()
    }

    /// Whether the values are the two words of one pair, or one of `true` and `false`.
    pub fn is_boolean(&self) -> bool {
        let fits = |&(place, pair): &(usize, &[&str; 2])| {
            let used = |word| self.groups.iter().any(|group| says(group, word));
            self.groups.iter().all(|group| pair.iter().any(|word| says(group, word)))
                && (place == 0 || pair.iter().all(|word| used(word)))
        };
        BOOLEANS.iter().enumerate().any(|pair| fits(&pair))
    }

    /// The spellings of false and of true.
    pub fn truths(&self) -> [Group<'a>; 2] {
        [0, 1].map(|truth| {
            let saying =
                self.groups.iter().filter(|group| BOOLEANS.iter().any(|pair| says(group, pair[truth])));
            let mut spellings = Group(saying.flat_map(|group| group.0.iter().copied()).collect());
            spellings.sort();
            spellings
        })
    }

    /// The tank that gives the ids of the `kept` commonest categories.
    pub fn to_ids(&self, kept: usize) -> Result<CatToIndex> {
        let names = self.groups[..kept].iter().map(Group::name);
        let tank = self.tank(names, &self.groups[..kept], MISSING_ID)?;
        Ok(tank.numbered(DType::I32, FIRST_ID as i64, UNSEEN_ID))
    }

    /// The tank that gives the digits 0 and 1.
    pub fn to_digits(&self, truths: &[Group<'_>; 2]) -> Result<CatToIndex> {
        let names =
            truths.iter().zip(BOOLEANS[0]).map(|(group, word)| group.spellings().next().unwrap_or(word));
        Ok(self.tank(names, truths, NO_NUMBER)?.numbered(DType::I64, 0, NO_NUMBER))
    }

    fn tank<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        groups: &[Group<'_>],
        missing: i64,
    ) -> Result<CatToIndex> {
        let aliases = groups.iter().enumerate().flat_map(|(place, group)| {
            group.spellings().skip(1).map(move |spelling| (spelling.to_owned(), place))
        });
        let unused = words::MISSING
            .into_iter()
            .filter(|&word| self.is_missing(word) && self.missing.spellings().all(|used| used != word));
        let words = self.missing.spellings().chain(unused).map(String::from).collect();
        let tank = CatToIndex::new(NDArray::from_strs(names)?);
        Ok(tank.with_aliases(aliases.collect()).with_missing(Missing { index: missing, words }))
    }
}

fn says(group: &Group<'_>, word: &str) -> bool {
    group.name().trim().eq_ignore_ascii_case(word)
}

fn is_short_code(cell: &str) -> bool {
    cell.chars().nth(LONGEST_CASED_CODE).is_none()
}

/// What is left of a cell without its outer white space, Unicode composition and letter case.
fn meaning(cell: &str) -> Cow<'_, str> {
    let composed = match cell.trim() {
        ascii if ascii.is_ascii() => ascii.into(),
        other => ComposingNormalizerBorrowed::new_nfc().normalize(other),
    };
    if is_short_code(&composed) { composed } else { composed.to_lowercase().into() }
}
