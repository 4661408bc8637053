//! Text for the terminal. Whatever comes from a user's file or path is escaped first.

use std::io::{self, Write};
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use pourback::ops::Entry;
use pourback::{
    ArrayListing, ColumnReport, Converted, Decoded, Listing, Report, RunOutput, RunReport, TextReport,
    TextSummary, TextTensor, counted,
};

/// How many columns, and remarks of each sort, a summary shows.
const MOST_LINES: usize = 40;
const LONGEST_NAME: usize = 40;
const LONGEST_VALUES: usize = 60;
const LONGEST_REMARK: usize = 200;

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
    let header = ["column", "kind", "why", "goes to", "missing", "unseen", "values"];
    let mut table = plain_table(header, report.columns.iter().take(most).map(row));
    table
        .column_iter_mut()
        .skip(4)
        .take(2)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));

    let Report { rows, source_bytes, residual_bytes, ref columns, .. } = *report;
    let residual =
        if residual_bytes == 0 { String::new() } else { format!(", {residual_bytes} bytes of residual") };
    let (rows, count) = (counted(rows, "row", "rows"), counted(columns.len() as u64, "column", "columns"));
    let more = unlisted(columns.len(), most);
    format!("{rows}, {count}; {source_bytes} bytes of source{residual}\n{}{more}", table.trim_fmt())
}

/// The line after a table that shows only the first `most` of `len` rows, or nothing if that is all.
fn unlisted(len: usize, most: usize) -> String {
    match len.saturating_sub(most) {
        0 => String::new(),
        more => format!("\nand {more} more, which `pourback inspect` lists"),
    }
}

fn row(column: &ColumnReport) -> [String; 7] {
    let distinct = column.distinct.map_or(String::new(), |distinct| format!(" {distinct} distinct"));
    [
        shortened(&column.name, LONGEST_NAME),
        column.kind.to_string(),
        shortened(&column.reason, LONGEST_NAME),
        column.place(),
        column.missing.to_string(),
        column.unseen.to_string(),
        bars(column) + &distinct,
    ]
}

/// A histogram in a few characters.
fn bars(column: &ColumnReport) -> String {
    const HEIGHTS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    // The last bin of a category is for all the rarer ones.
    let shown =
        if column.distinct.is_some() { column.histogram.len().saturating_sub(1).min(8) } else { usize::MAX };
    let counts = Vec::from_iter(column.histogram.iter().take(shown).map(|&count| u64::from(count)));
    let tallest = counts.iter().copied().max().unwrap_or(0).max(1);
    counts.iter().map(|count| HEIGHTS[(8 * count).div_ceil(tallest) as usize]).collect()
}

fn plain_table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table
}

/// Up to `most` characters, made printable.
fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| printable(text), |(end, _)| printable(&text[..end]) + "...")
}

pub fn text_summary(summary: &TextSummary, quiet: bool) {
    if !quiet {
        to_stderr(&text(&summary.report));
    }
    remarks("warning", &summary.warnings);
}

/// The sizes, and a line for each tensor.
pub fn text(report: &TextReport) -> String {
    let TextReport { rows, tokens, source_bytes, residual_bytes, ref labels, .. } = *report;
    let row = |TextTensor { name, dtype, shape, .. }: &TextTensor| {
        [format!("{name}.npy"), dtype.to_string(), format!("{shape:?}")]
    };
    let table = plain_table(["file", "dtype", "shape"], report.tensors.iter().map(row)).trim_fmt();
    let (lines, tokens) = (counted(rows, "line", "lines"), counted(tokens, "token", "tokens"));
    let labels = if labels.is_empty() {
        String::new()
    } else {
        format!("\nlabels from 0: {}", shortened(&labels.join(" "), LONGEST_REMARK))
    };
    format!(
        "{lines}, {tokens}; {source_bytes} bytes of source, {residual_bytes} bytes of residual\n{table}{labels}"
    )
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("the keys of a report are strings")
}

pub fn listing(listing: &Listing) -> String {
    let table = plain_table(["name", "dtype", "shape", "first values"], listing.arrays.iter().map(array_row));
    let mut lines =
        vec![format!("{}, {}", listing.format, counted(listing.arrays.len() as u64, "array", "arrays"))];
    lines.extend((!listing.arrays.is_empty()).then(|| table.trim_fmt()));
    let mut remark = |text: String| lines.push(shortened(&text, LONGEST_REMARK));
    for ArrayListing { name, labels, missing, .. } in &listing.arrays {
        if !labels.feature_names.is_empty() {
            remark(format!("features of {name:?}: {:?}", labels.feature_names));
        }
        if let Some(zone) = &labels.time_zone {
            remark(format!("time zone of {name:?}: {zone}"));
        }
        if *missing > 0 {
            remark(format!("{name:?} has {}", counted(*missing as u64, "null row", "null rows")));
        }
    }
    listing.metadata.iter().for_each(|(key, value)| remark(format!("metadata {key:?}: {value:?}")));
    listing.skipped.iter().for_each(|what| remark(format!("not listed: {what}")));
    lines.join("\n")
}

fn array_row(array: &ArrayListing) -> [String; 4] {
    let extents: Vec<_> = array
        .shape
        .iter()
        .map(|extent| extent.map_or("ragged".into(), |extent| extent.to_string()))
        .collect();
    let shape = if extents.is_empty() && array.size == 0 {
        "empty".into()
    } else {
        format!("[{}]", extents.join(", "))
    };
    let value = |place: usize| Some(array.first.slice(&[(place as isize).into()]).ok()?.to_string());
    let more = (array.size > array.first.len()).then(|| "...".into());
    let first: Vec<_> = (0..array.first.len()).filter_map(value).chain(more).collect();
    // A name is shown whole, since it is what --only takes.
    [printable(&array.name), array.dtype.to_string(), shape, shortened(&first.join(" "), LONGEST_VALUES)]
}

/// The sizes, and a line for each of the first `most` arrays.
pub fn run(report: &RunReport, most: usize) -> String {
    let RunReport { outputs, residual_bytes, .. } = report;
    let row = |RunOutput { name, file, dtype, shape, .. }: &RunOutput| {
        [printable(name), dtype.to_string(), format!("{shape:?}"), printable(file)]
    };
    let table = plain_table(["tap", "dtype", "shape", "file"], outputs.iter().take(most).map(row)).trim_fmt();
    let arrays = counted(outputs.len() as u64, "array", "arrays");
    format!("{arrays}, {residual_bytes} bytes of residual\n{table}{}", unlisted(outputs.len(), most))
}

pub fn run_summary(report: &RunReport) {
    to_stderr(&run(report, MOST_LINES));
}

/// The first sentence about each tank.
pub fn tanks(entries: &[Entry]) -> String {
    let row = |entry: &Entry| {
        let first = entry.summary.split_inclusive(". ").next().unwrap_or_default();
        [entry.name.clone(), without_markup(first.trim_end())]
    };
    plain_table(["tank", "what it does"], entries.iter().map(row)).trim_fmt()
}

pub fn tank(entry: &Entry, example: &str) -> String {
    let parameters: String =
        entry.parameters.iter().map(|(name, meaning)| format!("  {name}: {meaning}\n")).collect();
    let gap = if parameters.is_empty() { "" } else { "\n" };
    without_markup(&format!("{}\n\n{}\n\n{parameters}{gap}", entry.summary, entry.details))
        + example.trim_end()
}

fn without_markup(markdown: &str) -> String {
    markdown.replace("**", "").replace("<sup>", "^").replace("</sup>", "").replace('`', "")
}

pub fn converted(converted: &Converted, output: &Path, quiet: bool) {
    if !quiet {
        message(&format!("{}: {}", output.display(), counted(converted.arrays as u64, "array", "arrays")));
        remarks("note", &converted.notes);
    }
    remarks("warning", &converted.warnings);
}

pub fn decoded(decoded: &Decoded, clipped: bool, quiet: bool) {
    if !quiet {
        message(&format!(
            "{}; {} decoded, {} of them marked as missing",
            counted(decoded.rows, "row", "rows"),
            counted(decoded.cells, "cell", "cells"),
            decoded.marked_missing
        ));
    }
    remarks("warning", &decoded.warnings(clipped));
}
