//! From counted cells to a list of categories.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use icu_normalizer::ComposingNormalizerBorrowed;
use pourback_core::{DType, NDArray};

use super::Options;
use crate::Result;
use crate::interner::Tally;
use crate::spelling::words::{self, is_short_code, meaning};
use crate::tanks::{CatToIndex, Missing};

pub(super) const MISSING_ID: i64 = 0;
pub(super) const UNSEEN_ID: i64 = 1;
/// The id of the commonest category. Below it, 0 is missing and 1 is unseen or rare.
pub const FIRST_ID: usize = 2;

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

    pub fn name(&self) -> &'a str {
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
    options: &'a Options,
}

impl<'a> Vocabulary<'a> {
    pub fn new(tally: &'a Tally, options: &'a Options) -> Self {
        let is_code = |cell: &str| {
            cell.len() == 2 && cell != "NA" && cell.bytes().all(|byte| byte.is_ascii_uppercase())
        };
        let cells = || tally.iter().map(|(cell, _)| cell.trim());
        // `YES` and `NO` are no country codes.
        let na_is_a_value = cells().any(is_code)
            && !(cells().any(|cell| cell == "YES") && cells().all(|cell| !is_code(cell) || cell == "NO"));
        let mut vocabulary = Self { groups: Vec::new(), missing: Group::default(), na_is_a_value, options };
        let mut places = foldhash::HashMap::<Cow<'_, str>, usize>::default();
        for (cell, count) in tally.iter() {
            if vocabulary.is_missing(cell.trim()) {
                vocabulary.missing.0.push((cell, count));
                continue;
            }
            let groups = &mut vocabulary.groups;
            let place = *places
                .entry(if options.exact { cell.into() } else { meaning(cell) })
                .or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Group::default);
            groups[place].0.push((cell, count));
        }
        vocabulary.missing.sort();
        vocabulary.sort();
        vocabulary
    }

    fn sort(&mut self) {
        self.groups.iter_mut().for_each(Group::sort);
        self.groups.sort_by_cached_key(|group| (Reverse(group.count()), group.name().trim(), group.name()));
    }

    /// Counts only the cells of `tally`. Values that it lacks are forgotten, unless all are to be kept.
    pub fn recount(&mut self, tally: &Tally, keeps_all: bool) {
        let counts: foldhash::HashMap<_, _> = tally.iter().collect();
        for Group(spellings) in &mut self.groups {
            spellings
                .iter_mut()
                .for_each(|(spelling, count)| *count = counts.get(spelling).copied().unwrap_or(0));
            spellings.retain(|&(_, count)| keeps_all || count > 0);
        }
        self.groups.retain(|group| !group.0.is_empty());
        self.sort();
    }

    /// Puts the groups in the order of scikit-learn's classes: by value if all are numbers, or else by code point.
    pub fn sort_as_classes(&mut self) {
        let value = |group: &Group<'_>| group.name().trim().parse::<f64>().ok();
        self.groups.sort_by_key(|group| group.name().trim());
        if self.groups.iter().all(|group| value(group).is_some()) {
            self.groups.sort_by(|a, b| value(a).unwrap_or(0.0).total_cmp(&value(b).unwrap_or(0.0)));
        }
    }

    fn is_missing(&self, cell: &str) -> bool {
        self.options.na.names(cell) || (words::is_missing(cell) && !(self.na_is_a_value && cell == "NA"))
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
        [false, true].map(|truth| {
            let saying = self.groups.iter().filter(|group| truth_of(group.name()) == Some(truth));
            let mut spellings = Group(saying.flat_map(|group| group.0.iter().copied()).collect());
            spellings.sort();
            spellings
        })
    }

    /// The tank that gives the ids of the `kept` commonest categories.
    pub fn to_ids(&self, kept: usize) -> Result<CatToIndex> {
        let groups = &self.groups[..kept];
        let tank = self.tank(groups.iter().map(Group::name), aliases(groups), MISSING_ID)?;
        Ok(tank.numbered(DType::I32, FIRST_ID as i64, UNSEEN_ID))
    }

    /// The tank that numbers every group from 0, and gives `none` for other cells.
    pub fn to_classes(&self, none: i64) -> Result<CatToIndex> {
        Ok(self.tank(self.groups.iter().map(Group::name), aliases(&self.groups), none)?.numbered(
            DType::I64,
            0,
            none,
        ))
    }

    /// The usual words for false and true. One that the column lacks is the partner of the other.
    pub fn names_of(truths: &[Group<'a>; 2]) -> [&'a str; 2] {
        let is_used = |pair: &&[&str; 2]| {
            truths.iter().zip(*pair).any(|(group, word)| !group.0.is_empty() && says(group, word))
        };
        let pair = BOOLEANS.iter().find(is_used).unwrap_or(&BOOLEANS[0]);
        [0, 1].map(|truth| truths[truth].spellings().next().unwrap_or(pair[truth]))
    }

    /// The tank that gives 0 and 1 for any words of booleans, and `none` for other cells.
    pub fn to_truths(&self, truths: &[Group<'a>; 2], none: i64) -> Result<CatToIndex> {
        let (names, mut aliases) = (Self::names_of(truths), aliases(truths));
        for (truth, word) in BOOLEANS.iter().flat_map(|pair| pair.iter().enumerate()) {
            let capital = if is_short_code(word) { word.to_uppercase() } else { (*word).into() };
            let spellings = [(*word).into(), capital].into_iter();
            aliases.extend(
                spellings
                    .filter(|word| word != names[truth] && !self.is_missing(word))
                    .map(|word| (word, truth)),
            );
        }
        Ok(self.tank(names.into_iter(), aliases, none)?.numbered(DType::I64, 0, none))
    }

    fn tank<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        aliases: BTreeMap<String, usize>,
        missing: i64,
    ) -> Result<CatToIndex> {
        let mut words: Vec<String> = self.missing.spellings().map(String::from).collect();
        for word in words::MISSING.into_iter().chain(self.options.na.0.iter().map(String::as_str)) {
            if self.is_missing(word) && words.iter().all(|used| used != word) {
                words.push(word.into());
            }
        }
        let tank = CatToIndex::new(NDArray::from_strs(names)?)
            .with_aliases(aliases)
            .with_missing(Missing { index: missing, words });
        Ok(if self.options.exact { tank } else { tank.loosely() })
    }
}

fn aliases(groups: &[Group<'_>]) -> BTreeMap<String, usize> {
    let each = groups.iter().enumerate();
    each.flat_map(|(place, group)| {
        group.spellings().skip(1).map(move |spelling| (spelling.to_owned(), place))
    })
    .collect()
}

fn says(group: &Group<'_>, word: &str) -> bool {
    group.name().trim().eq_ignore_ascii_case(word)
}

/// What a word of a boolean says.
pub(super) fn truth_of(cell: &str) -> Option<bool> {
    BOOLEANS
        .iter()
        .find_map(|pair| pair.iter().position(|word| cell.trim().eq_ignore_ascii_case(word)))
        .map(|place| place == 1)
}
