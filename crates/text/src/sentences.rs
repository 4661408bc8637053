//! Finds the sentences of running text, by rules.

use memchr::memchr3_iter;

/// Words after which a full stop hardly ever ends a sentence.
const ABBREVIATIONS: [&str; 36] = [
    "approx", "ca", "capt", "cf", "co", "col", "corp", "dept", "det", "dr", "ep", "fig", "fr", "ft", "gen",
    "gov", "inc", "jr", "lt", "ltd", "mme", "mr", "mrs", "ms", "mt", "pp", "pres", "prof", "pt", "rev",
    "sen", "sgt", "sr", "st", "vol", "vs",
];

/// These end a sentence even if no space follows.
const WIDE_STOPS: [char; 9] = ['。', '！', '？', '｡', '।', '॥', '؟', '۔', '።'];

/// The sentences of a text, which joined are the text. White space between two goes with the second.
///
/// A sentence ends with `.`, `!` or `?` and any closing quotes or brackets, before white space or an HTML tag. It does
/// not end after a common English abbreviation or an initial, nor before a small letter in a text that has capitals.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let has_capitals = text.chars().any(char::is_uppercase);
    let mut stops = Vec::from_iter(memchr3_iter(b'.', b'!', b'?', text.as_bytes()));
    if !text.is_ascii() {
        stops.extend(text.match_indices(WIDE_STOPS).map(|(at, _)| at));
        stops.sort_unstable();
    }
    let ends = stops.into_iter().filter_map(move |stop| end_at(text, stop, has_capitals));
    let mut start = 0;
    ends.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end)..end])
}

/// Where the sentence ends that has a stop at `stop`, if it ends there and another follows.
fn end_at(text: &str, stop: usize, has_capitals: bool) -> Option<usize> {
    let (before, mut signs) = (&text[..stop], text[stop..].chars());
    let sign = signs.next()?;
    let after = signs.as_str().trim_start_matches(['"', '\'', ')', ']', '”', '’', '»', '」', '』', '）']);
    let next = after
        .trim_start()
        .chars()
        .next()
        .filter(|next| !".!?,;:".contains(*next) && !WIDE_STOPS.contains(next))?;
    let is_apart = after.starts_with(char::is_whitespace);
    let goes_on = (has_capitals && next.is_lowercase()) || (sign == '.' && is_abbreviated(before));
    let ends = !sign.is_ascii() || (is_apart && !goes_on) || (next == '<' && !is_apart);
    ends.then_some(text.len() - after.len())
}

/// Whether a text ends with an abbreviation, or with a single letter as in `J. Doe` and `U.S.`
fn is_abbreviated(text: &str) -> bool {
    let (rest, word) = text.split_at(text.trim_end_matches(char::is_alphanumeric).len());
    let mut letters = word.chars();
    match (letters.next(), letters.next()) {
        (Some(only), None) => {
            (only.is_uppercase() && only != 'I') || (only.is_alphabetic() && rest.ends_with('.'))
        }
        _ => ABBREVIATIONS.iter().any(|short| short.eq_ignore_ascii_case(word)),
    }
}
