//! Diff strings: lists of `[tag, start, end, text]`, whose positions count code points.

use super::{Edit, advance, misplaced};
use crate::{Error, Result};

const INSERT: &str = "i";
const DELETE: &str = "d";

/// The diff string of edits of `source`.
pub fn to_json(source: &str, edits: &[Edit<'_>]) -> Result<String> {
    let (mut done, mut end, mut items) = (0, 0, Vec::with_capacity(edits.len()));
    for edit in edits {
        let [unchanged, removed] = advance(source, &mut done, edit)?;
        let start = end + unchanged.chars().count();
        end = start + removed.chars().count();
        items.push((if edit.text.is_empty() { DELETE } else { INSERT }, start, end, &edit.text));
    }
    serde_json::to_string(&items).map_err(|error| Error::BadDiff(error.to_string()))
}

/// The edits of `source` that a diff string lists.
pub fn from_json(source: &str, json: &str) -> Result<Vec<Edit<'static>>> {
    let items: Vec<(String, usize, usize, String)> =
        serde_json::from_str(json).map_err(|error| Error::BadDiff(error.to_string()))?;
    let (mut rest, mut done) = (source.chars(), 0);
    // Positions only rise, so one walk over the source finds the byte of each.
    let mut byte_at = |position: usize, done: &mut usize| {
        if let Some(last) = position.checked_sub(*done)?.checked_sub(1) {
            rest.nth(last)?;
        }
        *done = position;
        Some(source.len() - rest.as_str().len())
    };
    let edit = |(tag, start, end, text): (String, usize, usize, String)| {
        match &*tag {
            INSERT => {}
            DELETE if text.is_empty() => {}
            DELETE => return Err(Error::BadDiff(format!("the deletion at code point {start} has text"))),
            _ => return Err(Error::BadDiff(format!("the tag {tag:?} is neither \"i\" nor \"d\""))),
        }
        let before = done;
        match (byte_at(start, &mut done), byte_at(end, &mut done)) {
            (Some(start), Some(end)) => Ok(Edit { range: start..end, text: text.into() }),
            _ => Err(misplaced(&(start..end), before, source.chars().count(), "code point")),
        }
    };
    items.into_iter().map(edit).collect()
}
