//! Words that stand where a value would.

/// What says that a value is missing, in a column of any kind.
pub(crate) const MISSING: [&str; 9] = ["", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "NaN", "nan"];

/// Whether a trimmed cell is one of [`MISSING`].
#[inline]
pub(crate) fn is_missing(cell: &str) -> bool {
    cell.len() <= 4 && MISSING.contains(&cell)
}

/// Whether a trimmed cell is an error or a placeholder. Among numbers or dates it counts as missing;
/// among categories it is a value.
pub(crate) fn is_marker(cell: &str) -> bool {
    const MARKERS: [&str; 22] = [
        "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#ERROR!", "#SPILL!", "#CALC!", "na",
        "n/a", "n.a.", "null", "nan", "-nan", "nat", "<na>", "\\N", "-", "--", "?", ".",
    ];
    let could_be = cell.len() <= 7 && cell.starts_with(['#', 'n', 'N', '-', '<', '\\', '?', '.']);
    matches!(cell, "–" | "—") || (could_be && MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(cell)))
}

/// Whether a trimmed cell names an infinity.
pub(crate) fn is_infinity(cell: &str) -> bool {
    let word = cell.strip_prefix(['+', '-']).unwrap_or(cell);
    ["inf", "infinity", "∞"].iter().any(|name| name.eq_ignore_ascii_case(word))
}
