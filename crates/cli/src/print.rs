//! Text for the terminal. Whatever comes from a user's file or path is escaped first.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use pourback::{ColumnReport, Decoded, Report};

/// How many columns, and remarks of each sort, a summary shows.
const MOST_LINES: usize = 40;
const LONGEST_NAME: usize = 40;

/// Escapes what would move the cursor, change colours or reorder the line.
fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

fn to_stderr(text: &str) {
    // A closed stderr is no reason to fail, and there is nowhere to report it.
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Prints one line to stderr.
pub fn message(line: &str) {
    to_stderr(&printable(line));
}

pub fn remarks(sort: &str, remarks: &[String]) {
    remarks.iter().take(MOST_LINES).for_each(|remark| message(&format!("{sort}: {remark}")));
    if remarks.len() > MOST_LINES {
        message(&format!("{sort}: and {} more", remarks.len() - MOST_LINES));
    }
}

pub fn summary(report: &Report) {
    to_stderr(&table(report, MOST_LINES));
}

/// The sizes, and a line for each of the first `most` columns.
pub fn table(report: &Report, most: usize) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["column", "kind", "goes to", "missing", "distinct"]);
    table.add_rows(report.columns.iter().take(most).map(row));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.column_iter_mut().skip(3).for_each(|column| column.set_cell_alignment(CellAlignment::Right));

    let Report { rows, source_bytes, residual_bytes, ref columns, .. } = *report;
    let mut text = format!(
        "{}, {}; {source_bytes} bytes of CSV, {residual_bytes} bytes of residual\n{}",
        counted(rows, "row"),
        counted(columns.len() as u64, "column"),
        table.trim_fmt()
    );
    if columns.len() > most {
        text += &format!("\nand {} more, which `pourback inspect` lists", columns.len() - most);
    }
    text
}

fn row(column: &ColumnReport) -> [String; 5] {
    let name = match column.name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}...", &column.name[..end]),
        None => column.name.clone(),
    };
    let place = column.tensor.zip(column.index).map(|(tensor, index)| format!("{}[{index}]", tensor.name()));
    let distinct = column.distinct.map(|distinct| distinct.to_string());
    let (kind, missing) = (column.kind.to_string(), column.missing.to_string());
    [printable(&name), kind, place.unwrap_or("residual".into()), missing, distinct.unwrap_or_default()]
}

pub fn decoded(decoded: &Decoded, clipped: bool, quiet: bool) {
    if !quiet {
        message(&format!(
            "{}, with {} marked as missing",
            counted(decoded.rows, "row"),
            counted(decoded.marked_missing, "cell")
        ));
    }
    let outside = if clipped {
        "outside the fitted range, and clamped"
    } else {
        "outside the fitted range; --clip clamps them"
    };
    let oddities = [
        (decoded.not_finite, "value", "not finite, and written as missing"),
        (decoded.unknown_ids, "id", "naming no category, and written as missing"),
        (decoded.out_of_range, "value", outside),
    ];
    for (count, noun, what) in oddities.into_iter().filter(|&(count, ..)| count > 0) {
        message(&format!("warning: {} {what}", counted(count, noun)));
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
