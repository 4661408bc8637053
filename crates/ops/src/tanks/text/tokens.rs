//! From strings to rows of tokens, and from those to strings.

use std::ops::Range;

use pourback_core::{Backend, NDArray, Ragged};

use super::{AnyTokenizer, tasks};
use crate::Result;
use crate::error::ensure;

/// A row for each string, with its first tokens.
pub(super) fn split(
    array: &NDArray,
    tokenizer: &AnyTokenizer,
    most: usize,
    backend: &dyn Backend,
) -> Result<Ragged> {
    let (strings, tokenizer) = (array.strings()?, tokenizer.get()?);
    let (names, counts) = tasks::run(array, tasks::ranges_of(&strings), backend, |rows, output| {
        let (mut tokens, mut counts) = (Vec::new(), Vec::with_capacity(rows.len()));
        for text in rows.map(|row| strings.at(row)) {
            tokens.clear();
            tokenizer.tokenize(text, &mut tokens)?;
            tokens.truncate(most);
            for &token in &tokens {
                let is_within = text.get(token.span.range()).is_some();
                ensure(is_within, "the tokenizer gave a token outside its text, or within a character")?;
                output.push(tokenizer.name(token, text));
            }
            counts.push(tokens.len());
        }
        Ok(counts)
    })?;
    Ok(Ragged::from_row_lengths(names, counts.into_iter().flatten())?)
}

/// Where each row lies among the values.
pub(super) fn rows_of(tokens: &Ragged) -> Vec<Range<usize>> {
    tokens.row_splits().array_windows().map(|&[start, end]| start as usize..end as usize).collect()
}

/// A vector with a string for each of the `rows` of the tokens, in which `separator` stands between them.
pub(super) fn join(
    array: &NDArray,
    rows: &[Range<usize>],
    separator: &str,
    backend: &dyn Backend,
) -> Result<NDArray> {
    const USUAL_TOKEN_BYTES: usize = 8;
    let tokens = array.strings()?;
    let ranges = tasks::ranges(rows.iter().map(|row| row.len() * USUAL_TOKEN_BYTES));
    let (joined, _) = tasks::run(array, ranges, backend, |range, output| {
        for row in &rows[range] {
            let mut each = row.clone().map(|at| tokens.at(at));
            let first = each.next().unwrap_or_default();
            match row.len() {
                0 | 1 => output.push(first),
                _ => output.push_with(|text| {
                    text.push_str(first);
                    each.for_each(|token| text.extend([separator, token]));
                }),
            }
        }
        Ok(())
    })?;
    Ok(joined)
}
