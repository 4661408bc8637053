//! Finds titles, comments and pairs such as `Exported,2024-05-01` above a table.

use pourback_io::csv::Record;

use super::delimiter;
use super::grid::is_value;

/// How many of the records, none of which is blank, stand above the header.
pub(super) fn count(body: &[Record<'_>]) -> Option<usize> {
    let (width, _) = delimiter::usual_width(body.iter().filter(|record| record.width() > 1))?;
    let filled = |record: &Record<'_>| record.cells().filter(|cell| !cell.trim().is_empty()).count();
    let fullest = body.iter().filter(|record| record.width() == width).take(12).map(filled).max()?;
    let is_comment = |record: &Record<'_>| {
        record.width() != width && record.cells().next().is_some_and(|cell| cell.starts_with('#'))
    };
    let is_title = |record: &Record<'_>| match filled(record) {
        _ if is_comment(record) => true,
        cells if record.width() == width => cells <= 2 && 2 * cells <= fullest && fullest > 2,
        cells => cells <= 2 && record.width() < width,
    };
    let header = body.iter().position(|record| !is_title(record)).filter(|&header| header > 0)?;
    let (above, found) = (&body[header - 1], &body[header]);
    let stands_apart = above.range().end < found.range().start;
    // A header that is one name short is a fault, and not a title.
    let may_be_header = above.width() > 1 && above.width() + 1 == width && header == 1;
    let is_wordy = !found.cells().any(|cell| is_value(&cell));
    (found.width() == width && (stands_apart || is_comment(above) || (is_wordy && !may_be_header)))
        .then_some(header)
}
