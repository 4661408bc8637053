//! Finds the pattern in which a cell might be a date. The pattern itself then decides whether it is.

use super::pattern::zone_offset;
use super::{DateOrder, DatePattern, MONTHS};

/// Longer cells are not looked at.
const LONGEST: usize = 64;

/// The pattern of `2021-03-04`, `3/4/21`, `04.03.2021`, `2021-03`, `Mar 2021`, `4 Mar 2021` or `March 4, 2021`, with any time after it.
pub(super) fn learn(cell: &str, order: DateOrder) -> Option<DatePattern> {
    if cell.len() > LONGEST {
        return None;
    }
    let mut cursor = Cursor(cell);
    let lead = cursor.run(|byte| byte.is_ascii_whitespace());
    let (first, first_gap) = (cursor.word()?, cursor.gap()?);
    let second = cursor.word()?;
    if cursor.0.trim_ascii().is_empty() {
        if let Some(month) = month_name(first).filter(|_| second.len() == 4) {
            return [lead, month, first_gap, "%Y", cursor.0].concat().parse().ok();
        }
        // In digits, only this form of a month is sure not to be a code or a fraction.
        let is_month =
            first.len() == 4 && (first.starts_with("19") || first.starts_with("20")) && first_gap == "-";
        return is_month.then(|| [lead, "%Y-%m", cursor.0].concat().parse().ok())?;
    }
    let second_gap = cursor.gap()?;
    let third = cursor.digits()?;

    // Two digits from 10 up look the same either way, so they are taken to be like the other field.
    let pads = ![first, second, third].iter().any(|word| word.len() == 1);
    let padded = |word: &str, yes, no| if word.starts_with('0') || pads { yes } else { no };
    let day = |word| padded(word, "%d", "%-d");
    let month = |word| month_name(word).unwrap_or_else(|| padded(word, "%m", "%-m"));
    let year = if third.len() == 2 { "%y" } else { "%Y" };
    let numeric = first_gap == second_gap && matches!(first_gap, "-" | "/" | "." | ". ");
    let fields = match (month_name(first), month_name(second)) {
        (Some(_), _) => [month(first), day(second), year],
        (None, name) if first.len() == 4 && (numeric || name.is_some()) => ["%Y", month(second), day(third)],
        (None, Some(_)) => [day(first), month(second), year],
        // Versions and scores look like `1.2.10` and `3-1-10`.
        _ if !numeric || (third.len() == 2 && first_gap != "/" && !pads) => return None,
        _ if order == DateOrder::DayFirst => [day(first), month(second), year],
        _ => [month(first), day(second), year],
    };
    let mut pattern = [lead, fields[0], first_gap, fields[1], second_gap, fields[2]].concat();
    if !cursor.0.trim_ascii().is_empty() {
        learn_time(&mut cursor, &mut pattern)?;
    }
    zone_offset(cursor.0)?;
    (pattern + cursor.0).parse().ok()
}

fn learn_time(cursor: &mut Cursor<'_>, pattern: &mut String) -> Option<()> {
    let gap = cursor.one_of(&["T", ", ", " "])?;
    let hour = cursor.digits()?;
    cursor.one_of(&[":"])?;
    cursor.digits()?;
    let mut rest = String::from(":%M");
    if cursor.one_of(&[":"]).is_some() {
        cursor.digits()?;
        rest += ":%S";
        if let Some(mark) = cursor.one_of(&[".", ","]) {
            rest += &format!("{mark}%{}f", cursor.digits()?.len());
        }
    }
    let meridiem = cursor.one_of(&[" AM", " PM", "AM", "PM", " am", " pm", "am", "pm"]);
    if let Some(text) = meridiem {
        rest += &text[..text.len() - 2];
        rest += if text.ends_with('M') { "%p" } else { "%P" };
    }
    let hour = [["%H", "%-H"], ["%I", "%-I"]][usize::from(meridiem.is_some())][usize::from(hour.len() == 1)];
    pattern.extend([gap, hour, &rest]);
    Some(())
}

/// The directive for a month's name, if `word` is one.
fn month_name(word: &str) -> Option<&'static str> {
    if word.len() < 3 || !word.starts_with(|c: char| c.is_ascii_uppercase()) {
        return None;
    }
    let long = word.len() > 3;
    MONTHS.iter().find(|month| month[..if long { month.len() } else { 3 }].eq_ignore_ascii_case(word))?;
    let capitals = word.ends_with(|c: char| c.is_ascii_uppercase());
    Some([["%b", "%^b"], ["%B", "%^B"]][usize::from(long)][usize::from(capitals)])
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// The ASCII bytes at the front that `matches` accepts.
    fn run(&mut self, matches: impl Fn(u8) -> bool) -> &'a str {
        let (run, rest) = self.0.split_at(self.0.bytes().take_while(|&byte| matches(byte)).count());
        self.0 = rest;
        run
    }

    fn digits(&mut self) -> Option<&'a str> {
        Some(self.run(|byte| byte.is_ascii_digit())).filter(|digits| !digits.is_empty())
    }

    /// A number that could be part of a date, or a month's name.
    fn word(&mut self) -> Option<&'a str> {
        match self.digits() {
            Some(digits) => matches!(digits.len(), 1 | 2 | 4).then_some(digits),
            None => {
                Some(self.run(|byte| byte.is_ascii_alphabetic())).filter(|name| month_name(name).is_some())
            }
        }
    }

    fn gap(&mut self) -> Option<&'static str> {
        self.one_of(&["-", "/", ". ", ".", ", ", " "])
    }

    fn one_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let choice = choices.iter().find(|&choice| self.0.starts_with(choice))?;
        self.0 = &self.0[choice.len()..];
        Some(choice)
    }
}
