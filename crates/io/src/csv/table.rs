//! Records of one width, read a column at a time.

use std::ops::Range;

use pourback_core::{NDArray, Span, StringsBuilder};

use super::quoting::{BARE_QUOTES, Field, UNQUOTED, push_undoubled};
use super::separators::Quotes;
use super::{Layout, LineEnd, Records};
use crate::{Error, Result};

/// In a narrower table, a line of bare delimiters may well be a record whose cells are all missing.
const NARROWEST_WITH_SPACER_ROWS: usize = 3;

/// Fields are gathered for this many columns and rows at a time, so that each cache line is fetched once.
const GROUP: usize = 8;
const TILE: usize = 128;

/// The records of a block that make up a table.
#[derive(Debug)]
pub struct Table {
    records: Records,
    width: usize,
    /// Each row's first field.
    rows: Vec<u32>,
    line_ends: Vec<LineEnd>,
    /// Text that is not part of the table, with the row that follows it.
    asides: Vec<(u32, Span)>,
    lines_set_aside: usize,
}

impl Records {
    /// Checks that each record has `width` fields. Blank lines and the last `footer` records are set aside.
    ///
    /// In a table of one column, a blank line is an empty cell. From three columns on, a line of bare
    /// delimiters, as spreadsheets save an empty row, counts as blank.
    pub fn into_table(self, width: usize, footer: usize) -> Result<Table> {
        if let Some(error) = self.iter().next_back().and_then(|last| last.unclosed_quote()) {
            // An earlier quote may be the one that was left open.
            return Err(self.iter().find_map(|record| record.unclosed_quote()).unwrap_or(error));
        }
        let count = self.iter().len();
        let (mut rows, mut line_ends) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut asides: Vec<(u32, Span)> = Vec::new();
        for (index, record) in self.iter().enumerate() {
            let fits = record.width() == width;
            if index + footer >= count
                || ((!fits || width >= NARROWEST_WITH_SPACER_ROWS) && record.is_blank())
            {
                let (row, span) = (rows.len() as u32, Span::new(record.range()));
                match asides.last_mut() {
                    Some((before, aside)) if *before == row => aside.end = span.end,
                    _ => asides.push((row, span)),
                }
            } else if fits {
                rows.push(record.fields.start as u32);
                line_ends.push(record.line_end());
            } else {
                let ragged =
                    || Error::RaggedRecord { line: record.line(), found: record.width(), expected: width };
                return Err(record.unclosed_quote().unwrap_or_else(ragged));
            }
        }
        Ok(Table { lines_set_aside: count - rows.len(), records: self, width, rows, line_ends, asides })
    }
}

impl Table {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// How many records are not rows.
    pub fn lines_set_aside(&self) -> usize {
        self.lines_set_aside
    }

    /// How many rows end in the given way.
    pub fn count_line_ends(&self, line_end: LineEnd) -> usize {
        self.line_ends.iter().filter(|&&other| other == line_end).count()
    }

    /// The layout of the rows. Reading the [`columns`](Self::columns) adds their quoting.
    pub fn layout(&self) -> Result<Layout> {
        let (aside_rows, asides): (Vec<u32>, Vec<Span>) = self.asides.iter().copied().unzip();
        Ok(Layout {
            line_ends: NDArray::from_vec(self.line_ends.iter().map(|&line_end| line_end as u8).collect()),
            aside_rows: NDArray::from_vec(aside_rows),
            asides: NDArray::from_spans(self.records.text.clone(), asides)?,
            quoting: Vec::new(),
        })
    }

    /// Each column's cells in turn, without quotes, whose quoting goes into `layout`.
    ///
    /// The cells point into the block's text unless some quote was doubled.
    pub fn columns<'a>(&'a self, layout: &'a mut Layout) -> impl Iterator<Item = Result<NDArray>> + 'a {
        let fields = (0..self.width)
            .step_by(GROUP)
            .flat_map(|first| self.fields(first..self.width.min(first + GROUP)));
        fields.enumerate().map(|(column, spans)| self.unquote(column, spans, layout))
    }

    /// The fields of some columns.
    fn fields(&self, columns: Range<usize>) -> Vec<Vec<Span>> {
        let mut group: Vec<Vec<Span>> = columns.clone().map(|_| Vec::with_capacity(self.rows())).collect();
        for tile in self.rows.chunks(TILE) {
            for (spans, column) in group.iter_mut().zip(columns.clone()) {
                let starts = &self.records.starts[column..];
                spans.extend(tile.iter().map(|&first| {
                    let pair = &starts[first as usize..first as usize + 2];
                    Span { start: pair[0], end: pair[1] - 1 }
                }));
            }
        }
        if let Some(last) = group.last_mut().filter(|_| columns.end == self.width) {
            for (span, &line_end) in last.iter_mut().zip(&self.line_ends) {
                span.end -= line_end.returns();
            }
        }
        group
    }

    fn unquote(&self, column: usize, mut spans: Vec<Span>, layout: &mut Layout) -> Result<NDArray> {
        let records = &self.records;
        let may_be_quoted =
            |span: &Span| matches!(records.bytes().get(span.start as usize), Some(b'"' | b' '));
        if records.quotes == Quotes::None || !spans.iter().any(may_be_quoted) {
            return Ok(NDArray::from_spans(records.text.clone(), spans)?);
        }

        let is_quoted = |span: &Span| matches!(records.bytes()[span.range()], [b'"', .., b'"']);
        if records.quotes == Quotes::Outer && spans.iter().all(is_quoted) {
            spans.iter_mut().for_each(|span| *span = Span { start: span.start + 1, end: span.end - 1 });
            layout.set_quoting(column, vec![BARE_QUOTES]);
            return Ok(NDArray::from_spans(records.text.clone(), spans)?);
        }

        let text = records.text.as_str();
        let mut quoting = vec![UNQUOTED; spans.len()];
        let mut doubled = Vec::new();
        for (row, (span, quoting)) in spans.iter_mut().zip(&mut quoting).enumerate() {
            let field = Field::read(text, *span, records.quotes);
            if field.runs_away(records) {
                return Err(Error::UnclosedQuote { line: records.line_at(span.start as usize), column });
            }
            if field.has_doubled_quotes {
                doubled.push(row);
            }
            (*span, *quoting) = (field.span, field.quoting);
        }
        layout.set_quoting(column, quoting);
        if doubled.is_empty() {
            return Ok(NDArray::from_spans(records.text.clone(), spans)?);
        }

        let mut cells = StringsBuilder::with_capacity(spans.len(), spans.iter().map(|span| span.len()).sum());
        let mut doubled = doubled.into_iter().peekable();
        for (row, span) in spans.into_iter().enumerate() {
            match doubled.next_if_eq(&row) {
                Some(_) => cells.push_with(|cell| push_undoubled(cell, &text[span.range()])),
                None => cells.push(&text[span.range()]),
            }
        }
        Ok(cells.finish()?)
    }
}
