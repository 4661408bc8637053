//! Words that stand where a value would.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use serde::{Deserialize, Serialize};

/// What says that a value is missing, in a column of any kind.
pub(crate) const MISSING: [&str; 9] = ["", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "NaN", "nan"];

/// Whether a trimmed cell is one of [`MISSING`].
#[inline]
pub(crate) fn is_missing(cell: &str) -> bool {
    cell.len() <= 4 && MISSING.contains(&cell)
}

/// Whether a trimmed cell is an error or a placeholder. Among numbers or dates it counts as missing;
/// among categories it is a value.
pub(crate) fn is_marker(cell: &str) -> bool {
    const MARKERS: [&str; 22] = [
        "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#ERROR!", "#SPILL!", "#CALC!", "na",
        "n/a", "n.a.", "null", "nan", "-nan", "nat", "<na>", "\\N", "-", "--", "?", ".",
    ];
    let could_be = cell.len() <= 7 && cell.starts_with(['#', 'n', 'N', '-', '<', '\\', '?', '.']);
    matches!(cell, "–" | "—") || (could_be && MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(cell)))
}

/// Whether a trimmed cell names an infinity.
pub(crate) fn is_infinity(cell: &str) -> bool {
    let word = cell.trim_prefix(['+', '-']);
    ["inf", "infinity", "∞"].iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// Words that mean a missing value, besides the usual ones. One that is an integer, as `-999` is, also stands for `-999.0`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingWords(pub Vec<String>);

impl MissingWords {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a trimmed cell is one of these or of the usual ones.
    #[inline]
    pub fn contains(&self, cell: &str) -> bool {
        is_missing(cell) || self.names(cell)
    }

    /// Whether a cell is one of these.
    #[inline]
    pub(crate) fn names(&self, cell: &str) -> bool {
        self.0.iter().any(|word| match cell.trim_ascii().strip_prefix(word.as_str()).map(str::as_bytes) {
            Some([]) => true,
            // With a comma, `1,000` may be a thousand.
            Some([b',', _, _, _]) => false,
            Some([b'.' | b',', zeros @ ..]) => {
                zeros.iter().all(|&byte| byte == b'0') && word.parse::<i64>().is_ok()
            }
            _ => false,
        })
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(|word| word.parse().ok())
    }
}

/// Codes of up to this many characters differ by their case, as `mS` and `MS` do.
const LONGEST_CASED_CODE: usize = 2;

pub(crate) fn is_short_code(cell: &str) -> bool {
    cell.chars().nth(LONGEST_CASED_CODE).is_none()
}

/// What is left of a cell without its outer white space, Unicode composition and letter case.
pub(crate) fn meaning(cell: &str) -> Cow<'_, str> {
    let composed = match cell.trim() {
        ascii if ascii.is_ascii() => ascii.into(),
        other => ComposingNormalizerBorrowed::new_nfc().normalize(other),
    };
    if is_short_code(&composed) { composed } else { composed.to_lowercase().into() }
}
