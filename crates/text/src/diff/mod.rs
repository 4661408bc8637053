//! The edits that turn one string into another, and their form as a *diff string* of JSON.
//!
//! ```
//! use pourback_text::diff;
//!
//! let (source, target) = ("𝄞 note x", "𝄞 Note");
//! let json = diff::to_json(source, &diff::edits(source, target))?;
//! assert_eq!(json, r#"[["i",2,3,"N"],["d",6,8,""]]"#);
//! assert_eq!(diff::apply(source, diff::from_json(source, &json)?)?, target);
//! # Ok::<(), pourback_text::Error>(())
//! ```

mod json;
mod search;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub use self::json::{from_json, to_json};
pub use self::search::for_each_edit;
use crate::{Error, Result};

/// Text in place of a range of the source. The edits of a string ascend, and do not overlap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit<'a> {
    /// The bytes of the unedited source that go. It is empty for an insertion.
    pub range: Range<usize>,
    /// What comes in their place. It is empty for a deletion.
    pub text: Cow<'a, str>,
}

/// Edits that turn `source` into `target`, as [`for_each_edit`] finds them.
pub fn edits<'a>(source: &str, target: &'a str) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    for_each_edit(source, target, |edit| edits.push(edit));
    edits
}

/// `source` with the edits made.
pub fn apply<'a>(source: &str, edits: impl IntoIterator<Item = Edit<'a>>) -> Result<String> {
    let mut target = String::with_capacity(source.len());
    apply_into(source, edits, &mut target).map(|()| target)
}

/// As [`apply`], but appends to `out`. After an error, that has a part of the result.
pub fn apply_into<'a>(
    source: &str,
    edits: impl IntoIterator<Item = Edit<'a>>,
    out: &mut String,
) -> Result<()> {
    let mut done = 0;
    for edit in edits {
        let [unchanged, _] = advance(source, &mut done, &edit)?;
        out.push_str(unchanged);
        out.push_str(&edit.text);
    }
    out.push_str(&source[done..]);
    Ok(())
}

/// Moves `done` past an edit, and gives the text before the edit and the text that it removes.
#[inline]
fn advance<'s>(source: &'s str, done: &mut usize, edit: &Edit<'_>) -> Result<[&'s str; 2]> {
    let Range { start, end } = edit.range;
    let (Some(unchanged), Some(removed)) = (source.get(*done..start), source.get(start..end)) else {
        return Err(misplaced(&edit.range, *done, source.len(), "byte"));
    };
    *done = end;
    Ok([unchanged, removed])
}

/// Why `range` is no edit of a source of `len` units, whose last edit ended at `done`.
#[cold]
fn misplaced(range: &Range<usize>, done: usize, len: usize, unit: &str) -> Error {
    let fault = if range.end < range.start {
        "ends before it starts".into()
    } else if range.start < done {
        format!("starts before the end of the edit before it, at {done}")
    } else if range.end > len {
        format!("goes beyond the end of the source, at {len}")
    } else {
        "cuts a character in two".into()
    };
    Error::BadDiff(format!("the edit from {unit} {} to {} {fault}", range.start, range.end))
}
