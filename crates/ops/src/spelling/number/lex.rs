//! Reads one number, however it is written: `+1`, `.5`, `1E+3`, ` 7 `, `-$1,234.50`, `12,5 %`, `(4.00)`.

use serde::{Deserialize, Serialize};

use super::{Decimal, DecimalMark, Exponent, NumberSpelling, Style};

const CURRENCIES: [char; 10] = ['$', '€', '£', '¥', '₹', '₽', '₩', '₪', '₺', '¢'];
/// Separators of thousands, besides the mark that is not the decimal one.
const GROUPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// From this many digits on, an integer is a code and not a quantity.
pub(super) const CODE_DIGITS: usize = 16;

/// A number and the parts of its text.
#[derive(Debug)]
pub(super) struct Lexed<'a> {
    /// `None` if the number is too large for `f64`.
    pub value: Option<Decimal>,
    mark: DecimalMark,
    before_sign: &'a str,
    sign: Option<char>,
    after_sign: &'a str,
    /// With any separators of thousands.
    whole: &'a str,
    group: Option<char>,
    fraction: Option<&'a str>,
    /// From the `e` on.
    exponent: &'a str,
    suffix: &'a str,
    /// All before the digits, and all after them and the exponent.
    affixes: [&'a str; 2],
}

impl<'a> Lexed<'a> {
    pub fn new(cell: &'a str, mark: DecimalMark) -> Option<Self> {
        let mut rest = cell;
        let lead = take(&mut rest, skip_space);
        let early_sign = take_sign(&mut rest);
        let currency = take(&mut rest, |text| text.strip_prefix(CURRENCIES).map_or(text, skip_space));
        let (before_sign, mut sign, after_sign) =
            match early_sign.is_none().then(|| take_sign(&mut rest)).flatten() {
                Some(sign) => (&cell[..lead.len() + currency.len()], Some(sign), ""),
                None => (lead, early_sign, currency),
            };

        let (prefix, mut group) = (&cell[..cell.len() - rest.len()], None);
        let whole = take(&mut rest, |text| skip_whole(text, mark, &mut group));
        let fraction = rest.strip_prefix(char::from(mark.byte())).map(|decimals| {
            rest = decimals;
            take(&mut rest, skip_digits)
        });
        if whole.is_empty() && fraction.is_none_or(str::is_empty) {
            return None;
        }
        let exponent = take(&mut rest, |text| skip_exponent(text).unwrap_or(text));
        let affixes = [prefix, rest];
        // Accountants put what is negative in brackets.
        if sign == Some('(') {
            rest = rest.strip_prefix(')').or_else(|| rest.trim_end().strip_suffix(')'))?;
        }
        // SAP puts the minus last. Without decimals, `4-` may be a grade.
        if rest == "-" && sign.is_none() && fraction.is_some_and(|decimals| !decimals.is_empty()) {
            (sign, rest) = (Some('-'), "");
        }
        let unit = skip_space(rest);
        if !unit.is_empty()
            && !unit.strip_prefix(|c| c == '%' || CURRENCIES.contains(&c))?.trim_start().is_empty()
        {
            return None;
        }

        let mut lexed = Self {
            value: None,
            mark,
            before_sign,
            sign,
            after_sign,
            whole,
            group,
            fraction,
            exponent,
            suffix: rest,
            affixes,
        };
        lexed.value = lexed.exact_value().or_else(|| lexed.rounded_value());
        Some(lexed)
    }

    fn is_negative(&self) -> bool {
        self.sign.is_some_and(|sign| sign != '+')
    }

    fn exact_value(&self) -> Option<Decimal> {
        let fraction = self.fraction.unwrap_or("");
        let append = |digits: i64, byte: u8| match byte {
            b'0'..=b'9' => digits.checked_mul(10)?.checked_add(i64::from(byte - b'0')),
            _ => Some(digits),
        };
        let digits = fraction.bytes().try_fold(self.whole.bytes().try_fold(0, append)?, append)?;
        let exponent: i16 = self.exponent.get(1..).map_or(Some(0), |exponent| exponent.parse().ok())?;
        let scale = i16::try_from(fraction.len()).ok()?.checked_sub(exponent)?;
        // Nearer to the ends of `f64`, only rounding tells whether the number is finite.
        (-280..=350)
            .contains(&scale)
            .then_some(Decimal { digits: if self.is_negative() { -digits } else { digits }, scale })
    }

    fn rounded_value(&self) -> Option<Decimal> {
        let whole: String = self.whole.chars().filter(char::is_ascii_digit).collect();
        let sign = if self.is_negative() { "-" } else { "" };
        let float: f64 =
            format!("{sign}0{whole}.{}{}", self.fraction.unwrap_or(""), self.exponent).parse().ok()?;
        float.is_finite().then(|| Decimal::nearest(float, i16::MAX))
    }

    pub fn has_exponent(&self) -> bool {
        !self.exponent.is_empty()
    }

    /// Whether it is negative by other means than a leading `-`.
    fn has_other_minus(&self) -> bool {
        self.is_negative() && (self.sign != Some('-') || self.affixes[1] != self.suffix)
    }

    /// The spelling that most likely gives this text. The caller checks that it does.
    pub fn spelling(&self) -> NumberSpelling {
        let small = |len: usize| u8::try_from(len).unwrap_or(u8::MAX);
        let is_padded = |digits: &str| digits.len() > 1 && digits.starts_with('0');
        let exponent = self.has_exponent().then(|| {
            let digits = self.exponent[1..].trim_start_matches(['+', '-']);
            // What a cell does not show is taken to be as in C, if it has two digits as C's do.
            Exponent {
                capital: self.exponent.starts_with('E'),
                plus: self.exponent.contains('+') || (self.exponent.contains('-') && digits.len() > 1),
                min_digits: if is_padded(digits) { small(digits.len()) } else { small(digits.len()).min(2) },
            }
        });
        let style = Style {
            before_sign: self.before_sign.into(),
            plus: self.sign == Some('+'),
            after_sign: self.after_sign.into(),
            min_digits: (self.whole.is_empty() || is_padded(self.whole)).then(|| small(self.whole.len())),
            group: self.group,
            exponent,
            suffix: self.suffix.into(),
            negative: self.has_other_minus().then(|| self.affixes.map(String::from)),
            width: 0,
        };
        let min_decimals = small(self.fraction.map_or(0, str::len));
        NumberSpelling {
            mark: self.mark,
            min_decimals,
            style: (style != Style::default()).then(|| style.into()),
        }
    }
}

/// A cell with full-width digits, as East Asian keyboards type them, in ASCII. NFKC would also make `102` of `10²`.
pub(super) fn narrowed(cell: &str) -> Option<String> {
    let narrow = |wide: char| match wide {
        '！'..='～' => char::from((wide as u32 - '！' as u32) as u8 + b'!'),
        other => other,
    };
    cell.contains(|c| ('０'..='９').contains(&c)).then(|| cell.chars().map(narrow).collect())
}

/// Splits off what `skip` passes over.
#[inline(always)]
fn take<'a>(text: &mut &'a str, skip: impl FnOnce(&'a str) -> &'a str) -> &'a str {
    let rest = skip(text);
    let taken = &text[..text.len() - rest.len()];
    *text = rest;
    taken
}

fn take_sign(text: &mut &str) -> Option<char> {
    take(text, |text| text.trim_prefix(['-', '+', '−', '('])).chars().next()
}

#[inline(always)]
fn skip_space(text: &str) -> &str {
    if text.as_bytes().first().is_some_and(u8::is_ascii_graphic) { text } else { text.trim_start() }
}

#[inline(always)]
fn skip_digits(text: &str) -> &str {
    &text[text.bytes().take_while(u8::is_ascii_digit).count()..]
}

/// Skips digits, or up to three and then groups of exactly three.
fn skip_whole<'a>(text: &'a str, mark: DecimalMark, group: &mut Option<char>) -> &'a str {
    let mut rest = skip_digits(text);
    if !(1..=3).contains(&(text.len() - rest.len())) || text.starts_with('0') {
        return rest;
    }
    let is_group = |&c: &char| c == char::from(mark.other().byte()) || GROUPS.contains(&c);
    let Some(separator) = rest.chars().next().filter(is_group) else { return rest };
    while let Some(digits) =
        rest.strip_prefix(separator).filter(|digits| digits.len() - skip_digits(digits).len() == 3)
    {
        (rest, *group) = (&digits[3..], Some(separator));
    }
    rest
}

fn skip_exponent(text: &str) -> Option<&str> {
    let signed = text.strip_prefix(['e', 'E'])?;
    let digits = signed.trim_prefix(['+', '-']);
    Some(skip_digits(digits)).filter(|rest| rest.len() < digits.len())
}

/// What some cells say about whether they are numbers, and with which decimal mark.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NumberEvidence {
    /// Numbers that are the same with either mark.
    pub unmarked: u64,
    /// Numbers that can be read with only one mark, indexed by it.
    pub marked: [u64; 2],
    /// Numbers such as `1,234`, which the two marks read differently, indexed by the one that they show.
    pub two_way: [u64; 2],
    /// Digits with leading zeros, and very long integers.
    pub codes: u64,
    /// The most digits in a code.
    pub code_width: usize,
    /// Numbers too large for `f64`.
    pub infinite: u64,
}

impl NumberEvidence {
    /// Counts `count` copies of `cell`, if it is a number with either mark.
    pub fn add(&mut self, cell: &str, count: u64) -> bool {
        let lexed = Lexed::new(cell, DecimalMark::Point)
            .or_else(|| cell.contains([',', '.']).then(|| Lexed::new(cell, DecimalMark::Comma))?);
        lexed.inspect(|lexed| self.add_lexed(lexed, count)).is_some()
            || (!cell.is_ascii() && narrowed(cell).is_some_and(|narrow| self.add(&narrow, count)))
    }

    /// The same without lexing, if it is only a few digits.
    #[inline]
    pub fn add_if_digits(&mut self, cell: &str, count: u64) -> bool {
        let is_digits = (1..CODE_DIGITS).contains(&cell.len()) && skip_digits(cell).is_empty();
        if is_digits {
            *self.count_of_digits(cell) += count;
        }
        is_digits
    }

    /// Where digits that stand alone are counted.
    fn count_of_digits(&mut self, digits: &str) -> &mut u64 {
        if digits.len() < CODE_DIGITS && !(digits.len() > 1 && digits.starts_with('0')) {
            return &mut self.unmarked;
        }
        self.code_width = self.code_width.max(digits.len());
        &mut self.codes
    }

    pub(super) fn add_lexed(&mut self, lexed: &Lexed<'_>, count: u64) {
        let (mark, whole) = (lexed.mark, lexed.whole);
        let other_groups = lexed.group == Some(char::from(mark.other().byte()));
        let could_lead_groups = (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        let bare = lexed.group.is_none() && !lexed.has_exponent();
        *match lexed.fraction {
            None if bare => self.count_of_digits(whole),
            _ if lexed.value.is_none() => &mut self.infinite,
            Some(fraction) if bare && could_lead_groups && fraction.len() == 3 => {
                &mut self.two_way[mark as usize]
            }
            None if other_groups && whole.len() < "1,000,000".len() - 1 => {
                &mut self.two_way[mark.other() as usize]
            }
            None if !other_groups => &mut self.unmarked,
            _ => &mut self.marked[mark as usize],
        } += count;
    }

    pub fn merge(&mut self, other: &Self) {
        self.unmarked += other.unmarked;
        self.codes += other.codes;
        self.code_width = self.code_width.max(other.code_width);
        self.infinite += other.infinite;
        for mark in 0..2 {
            self.marked[mark] += other.marked[mark];
            self.two_way[mark] += other.two_way[mark];
        }
    }

    /// How many cells are quantities when read with `mark`.
    pub fn quantities(&self, mark: DecimalMark) -> u64 {
        self.unmarked + self.marked[mark as usize] + self.two_way.iter().sum::<u64>()
    }

    /// The mark that more cells need, if there is one.
    pub fn proven_mark(&self) -> Option<DecimalMark> {
        let [point, comma] = self.marked;
        (point + comma > 0).then_some(if comma > point { DecimalMark::Comma } else { DecimalMark::Point })
    }
}
