//! Numbers as people write them.

mod affixes;
mod column;
mod decimal;
mod draft;
pub(crate) mod floats;
mod groups;
mod lanes;
mod lex;
mod padding;
mod piece;
mod plain;
mod repeats;
mod scale;
mod speller;
mod write;

use serde::{Deserialize, Serialize};

pub(crate) use self::column::NumberColumn;
pub(crate) use self::decimal::Decimal;
pub(crate) use self::lex::NumberEvidence;

/// The digits of a cell that holds no finite number.
pub const NO_NUMBER: i64 = i64::MIN;

/// What stands between the whole part and the decimals. The other of the two may group thousands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// `1,234.5`
    #[default]
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    const fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    /// The other mark.
    pub const fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// A way to write numbers. The default writes `-12.5`, with no trailing zeros.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct NumberSpelling {
    #[serde(skip_serializing_if = "is_default")]
    mark: DecimalMark,
    /// Trailing zeros are dropped, but not below this many decimals.
    #[serde(skip_serializing_if = "is_default")]
    min_decimals: u8,
    /// `None` for a *plain* number, which has only a minus sign, digits and a mark.
    #[serde(skip_serializing_if = "is_default")]
    style: Option<Box<Style>>,
}

impl NumberSpelling {
    /// A spelling with only a minus sign, digits and `mark`, and at least `min_decimals` decimals.
    pub fn plain(mark: DecimalMark, min_decimals: u8) -> Self {
        Self { mark, min_decimals, style: None }
    }

    pub(crate) fn with_decimals(&self, min_decimals: u8) -> Self {
        Self { min_decimals, ..self.clone() }
    }

    /// The same with another mark, and then without separators of thousands.
    pub(crate) fn with_mark(&self, mark: DecimalMark) -> Self {
        Self { mark, style: self.style.clone().map(|style| Style { group: None, ..*style }.into()), ..*self }
    }

    pub(crate) fn has_groups(&self) -> bool {
        self.style.as_ref().is_some_and(|style| style.group.is_some())
    }

    pub(crate) fn is_scientific(&self) -> bool {
        self.style.as_ref().is_some_and(|style| style.exponent.is_some())
    }

    /// The decimal mark.
    pub fn mark(&self) -> DecimalMark {
        self.mark
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
struct Style {
    #[serde(skip_serializing_if = "is_default")]
    before_sign: String,
    /// Whether a number that is not negative has a `+`.
    #[serde(skip_serializing_if = "is_default")]
    plus: bool,
    #[serde(skip_serializing_if = "is_default")]
    after_sign: String,
    /// The least number of digits before the mark, if that is not 1: 0 for `.5`, and 3 for `007`.
    #[serde(skip_serializing_if = "is_default")]
    min_digits: Option<u8>,
    /// What separates thousands.
    #[serde(skip_serializing_if = "is_default")]
    group: Option<char>,
    #[serde(skip_serializing_if = "is_default")]
    exponent: Option<Exponent>,
    #[serde(skip_serializing_if = "is_default")]
    suffix: String,
    /// All that stands before and after a negative number, if that has no leading minus: `($` and `)`.
    #[serde(skip_serializing_if = "is_default")]
    negative: Option<[String; 2]>,
    /// Spaces go before a cell until it has so many bytes.
    #[serde(skip_serializing_if = "is_default")]
    width: u8,
}

impl Style {
    /// The parts of what stands before the digits, and what stands after them and any exponent.
    fn affixes(&self, is_negative: bool) -> ([&str; 3], &str) {
        let sign = match (&self.negative, is_negative) {
            (Some([prefix, suffix]), true) => return ([prefix, "", ""], suffix),
            (None, true) => "-",
            (_, false) if self.plus => "+",
            (_, false) => "",
        };
        ([&self.before_sign, sign, &self.after_sign], &self.suffix)
    }
}

/// Scientific notation, with one digit before the mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Exponent {
    capital: bool,
    plus: bool,
    min_digits: u8,
}

impl Exponent {
    fn letter(self) -> u8 {
        if self.capital { b'E' } else { b'e' }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
