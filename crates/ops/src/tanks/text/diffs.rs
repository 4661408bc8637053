//! The edits that turn an array of guesses into the true strings. A string that was guessed right costs nothing.
//!
//! `docs/stored-format.md` in the repository describes their arrays.

use pourback_core::{Backend, DType, NDArray, try_map};
use pourback_text::diff::{self, Edit};

use super::tasks;
use crate::tanks::narrowed;
use crate::{Error, Kept, Result};

/// The edits of one task: the number of each one's string, its three counts of bytes, and all that they insert.
#[derive(Default)]
struct Found {
    rows: Vec<usize>,
    bytes: [Vec<u32>; 3],
    text: String,
}

pub(super) fn record(guesses: &NDArray, truths: &NDArray, backend: &dyn Backend) -> Result<Kept> {
    let (guesses, truths) = (guesses.strings()?, truths.strings()?);
    let each = try_map(backend, tasks::ranges_of(&truths).into_iter(), |rows| {
        let mut found = Found::default();
        for row in rows.filter(|&row| guesses.at(row) != truths.at(row)) {
            let mut done = 0;
            diff::for_each_edit(guesses.at(row), truths.at(row), |Edit { range, text }| {
                let counts = [range.start - done, range.len(), text.len()];
                found.bytes.iter_mut().zip(counts).for_each(|(column, count)| column.push(count as u32));
                found.rows.push(row);
                found.text.push_str(&text);
                done = range.end;
            });
        }
        Ok::<_, Error>(found)
    })?;
    let (mut last, rows) = (0, each.iter().flat_map(|found| &found.rows));
    let steps = Vec::from_iter(rows.map(|&row| (row - std::mem::replace(&mut last, row)) as u64));
    if steps.is_empty() {
        return Ok(Kept::new());
    }
    let column = |at: usize| Vec::from_iter(each.iter().map(|found| &found.bytes[at][..])).concat();
    let mut kept = vec![narrowed(NDArray::from_vec(steps))?];
    for at in 0..3 {
        kept.push(narrowed(NDArray::from_vec(column(at)))?);
    }
    kept.push(NDArray::from_strs([String::from_iter(each.iter().map(|found| &*found.text))])?);
    Ok(kept)
}

/// The true strings, in the shape of the guesses. Without a residual those are the best there is.
pub(super) fn apply(guesses: NDArray, kept: Option<&[NDArray]>, backend: &dyn Backend) -> Result<NDArray> {
    let (steps, bytes, text) = match kept {
        None | Some([]) => return Ok(guesses),
        Some([steps, skipped, removed, inserted, text])
            if text.len() == 1
                && [skipped, removed, inserted].iter().all(|each| each.len() == steps.len()) =>
        {
            (steps, [skipped, removed, inserted], text.strings()?.at(0))
        }
        Some(_) => return Err(Error::WrongResidual),
    };
    let [skipped, removed, inserted] = bytes;
    let counts = |counts: &NDArray| counts.cast_on(DType::U32, backend)?.into_vec::<u32>();
    let (skipped, removed, strings) = (counts(skipped)?, counts(removed)?, guesses.strings()?);
    let (rows, ends) = (running_totals(steps)?, running_totals(inserted)?);
    let is_whole = ends.last() == Some(&text.len()) && ends.iter().all(|&end| text.is_char_boundary(end));
    if !is_whole || rows.last().is_none_or(|&row| row >= strings.len()) {
        return Err(Error::WrongResidual);
    }
    let (truths, _) = tasks::run(&guesses, tasks::ranges_of(&strings), backend, |range, output| {
        let mut next = rows.partition_point(|&row| row < range.start);
        for row in range {
            let (first, mut done) = (next, 0usize);
            next += rows[first..].iter().take_while(|&&other| other == row).count();
            if first == next {
                output.push(strings.at(row));
                continue;
            }
            let edits = (first..next).map(|at| {
                let start = done.saturating_add(skipped[at] as usize);
                done = start.saturating_add(removed[at] as usize);
                let inserted = at.checked_sub(1).map_or(0, |before| ends[before])..ends[at];
                Edit { range: start..done, text: text[inserted].into() }
            });
            let edited = output.push_with(|out| diff::apply_into(strings.at(row), edits, out));
            edited.map_err(|_| Error::WrongResidual)?;
        }
        Ok(())
    })?;
    Ok(truths.reshape(guesses.shape())?)
}

fn running_totals(counts: &NDArray) -> Result<Vec<usize>> {
    let mut total = 0usize;
    let add = |&count: &u64| {
        total = total.saturating_add(count as usize);
        total
    };
    Ok(counts.cast(DType::U64)?.values()?.iter().map(add).collect())
}
