//! Finds titles, comments and pairs such as `Exported,2024-05-01` above a table.

use pourback_io::csv::Record;
use pourback_ops::fit::Class;

use super::delimiter;
use super::grid::{Grid, is_value};

const MOST_PAIRS: usize = 12;

/// How many of the records, none of which is blank, stand above the header.
pub(super) fn count(body: &[Record<'_>]) -> Option<usize> {
    let (width, _) = delimiter::usual_width(body.iter().filter(|record| record.width() > 1))?;
    let filled = |record: &Record<'_>| record.cells().filter(|cell| !cell.trim().is_empty()).count();
    let fullest = body.iter().filter(|record| record.width() == width).take(12).map(filled).max()?;
    let has_value = |record: &Record<'_>| record.cells().any(|cell| is_value(&cell));
    let has_hash = |index: usize| {
        body.get(index).and_then(|record| record.cells().next()).is_some_and(|cell| cell.starts_with('#'))
    };
    // The last of such lines may be the header, and all may be records if they go on for long.
    let hashes = (0..MOST_PAIRS).take_while(|&index| has_hash(index)).count();
    let is_comment = |index: usize| {
        has_hash(index)
            && (body[index].width() != width || (index + 1 < hashes && hashes < body.len().min(MOST_PAIRS)))
    };
    let is_title = |index: usize| match filled(&body[index]) {
        _ if is_comment(index) => true,
        cells if body[index].width() == width => {
            cells <= 2
                && fullest > 2
                && (2 * cells <= fullest
                    || (has_value(&body[index])
                        && body[index].cells().next().is_some_and(|key| !key.is_empty() && !is_value(&key))))
        }
        cells => cells <= 2 && body[index].width() < width,
    };
    let stands_apart = |index: usize| body[index - 1].range().end < body[index].range().start;
    let is_set_off =
        |index: usize| stands_apart(index) || is_comment(index - 1) || filled(&body[index - 1]) == 0;
    let after_pairs = (2..body.len().min(MOST_PAIRS))
        .rfind(|&index| width == 2 && is_set_off(index) && follows_pairs(body, index));
    let header = after_pairs
        .or_else(|| (0..body.len()).find(|&index| !is_title(index)))
        .filter(|&header| header > 0)?;
    let (above, found) = (&body[header - 1], &body[header]);
    // A header that is one name short is a fault, and not a title.
    let may_be_header = above.width() > 1 && above.width() + 1 == width && header == 1;
    let is_wordy = !has_value(found);
    (found.width() == width
        && (stands_apart(header) || is_comment(header - 1) || (is_wordy && !may_be_header)))
        .then_some(header)
}

/// Whether the header of two columns is at `index`, below pairs that are not themselves a header and its records.
fn follows_pairs(body: &[Record<'_>], index: usize) -> bool {
    let class = |record: &Record<'_>, column| record.cells().nth(column).map(|cell| Class::of(&cell));
    let is_pair =
        |record: &Record<'_>| record.width() <= 2 && record.cells().next().is_some_and(|key| !is_value(&key));
    let are_records = || {
        let below = body.get(index + 1).and_then(|record| class(record, 1));
        class(&body[0], 1) == Some(Class::Other)
            && body[1..index].iter().all(|record| class(record, 1) == below)
    };
    body[index].width() == 2
        && body[..index].iter().all(is_pair)
        && Grid::new(&body[index..]).starts_with_names()
        && !are_records()
}
