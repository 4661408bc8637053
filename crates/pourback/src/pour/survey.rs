//! The passes that learn about the columns.

use std::io::Read;

use pourback_core::{Backend, NDArray, pipeline};
use pourback_io::container::Frame;
use pourback_io::csv::{Block, BlockReader, LineEnd, Table};
use pourback_ops::fit::{Conventions, Fitted, Options, Reading, Survey};

use super::footer::Footer;
use super::spill::{self, BlockPacker, BlockUnpacker, Spill};
use super::{Head, PourOptions};
use crate::{Error, ErrorKind, Result};

/// Figures about the rows of some blocks.
#[derive(Debug, Default)]
pub(super) struct Totals {
    pub blocks: u64,
    pub rows: u64,
    pub bytes: u64,
    pub lines_set_aside: u64,
    pub footer_lines: Vec<u64>,
    crlf_rows: u64,
    lf_rows: u64,
}

impl Totals {
    fn add(&mut self, later: &Self) {
        self.blocks += later.blocks;
        self.rows += later.rows;
        self.bytes += later.bytes;
        self.lines_set_aside += later.lines_set_aside;
        self.footer_lines.extend(&later.footer_lines);
        self.crlf_rows += later.crlf_rows;
        self.lf_rows += later.lf_rows;
    }

    pub fn usual_line_end(&self, head: &Head) -> LineEnd {
        let header_breaks_tie = u64::from(head.text.ends_with("\r\n"));
        match head.dialect.newline {
            b'\r' => LineEnd::Cr,
            _ if self.crlf_rows + header_breaks_tie > self.lf_rows => LineEnd::CrLf,
            _ => LineEnd::Lf,
        }
    }
}

pub(super) struct Surveyor<'a> {
    head: &'a Head,
    columns: Vec<Options>,
    conventions: Conventions,
    block_bytes: usize,
    finds_footer: bool,
}

impl<'a> Surveyor<'a> {
    pub fn new(head: &'a Head, options: &PourOptions) -> Result<Self> {
        let block_bytes = options.block_bytes.unwrap_or_else(|| block_bytes(head));
        let conventions = Conventions::new(options.decimal, options.date_order, head.dialect.delimiter);
        Ok(Self {
            head,
            columns: options.for_columns(&head.names)?,
            conventions,
            block_bytes,
            finds_footer: options.footer,
        })
    }

    /// Reads the file: parses and surveys each block, and spills it.
    pub fn survey(
        &self,
        mut blocks: BlockReader<impl Read + Send>,
        spill: &mut spill::Writer<'_>,
        backend: &dyn Backend,
    ) -> Result<(Vec<Survey>, Totals)> {
        // The first block is small, because the other threads wait for the guesses that it gives.
        let mut first = blocks.next_block(self.block_bytes / 8, self.head.dialect)?;
        let guesses = first.clone().map(|block| self.guess(block)).transpose()?.unwrap_or_default();
        let read = || match first.take() {
            Some(first) => Ok(Some(first)),
            None => Ok(blocks.next_block(self.block_bytes, self.head.dialect)?),
        };

        let (mut surveys, mut totals) = (vec![Survey::default(); self.columns.len()], Totals::default());
        let merge = |(frame, block_surveys, block_totals): (Frame, Vec<Survey>, Totals)| {
            for ((survey, later), options) in surveys.iter_mut().zip(block_surveys).zip(&self.columns) {
                survey.merge(later, options);
            }
            totals.add(&block_totals);
            spill.write(&frame)
        };
        pipeline(backend, read, |block| self.survey_block(block, &guesses), merge)?;
        Ok((surveys, totals))
    }

    fn guess(&self, block: Block) -> Result<Vec<Option<Reading>>> {
        let (table, _) = self.table(block)?;
        let mut layout = table.layout()?;
        let guess = |(column, cells): (usize, Result<NDArray, _>)| {
            self.guess_column(column, &cells.map_err(|error| self.name_column(error))?)
        };
        table.columns(&mut layout).enumerate().map(guess).collect()
    }

    fn guess_column(&self, column: usize, cells: &NDArray) -> Result<Option<Reading>> {
        Ok(Reading::guess(cells, &self.columns[column], &self.conventions)?)
    }

    fn survey_block(
        &self,
        block: Block,
        guesses: &[Option<Reading>],
    ) -> Result<(Frame, Vec<Survey>, Totals)> {
        let (bytes, text_checksum) = (block.bytes.len(), pourback_io::checksum(&block.bytes));
        let (table, footer) = self.table(block)?;
        let (mut layout, mut packer) = (table.layout()?, BlockPacker::new(bytes));
        let mut surveys = Vec::with_capacity(guesses.len());
        for (column, (cells, &guess)) in table.columns(&mut layout).zip(guesses).enumerate() {
            let cells = cells.map_err(|error| self.name_column(error))?;
            let guess = if guess.is_some() { guess } else { self.guess_column(column, &cells)? };
            let (parsed, survey) = Survey::read(&cells, guess.unwrap_or(Reading::Text))?;
            packer.column(&parsed)?;
            surveys.push(survey);
        }
        let totals = Totals {
            blocks: 1,
            rows: table.rows() as u64,
            bytes: bytes as u64,
            lines_set_aside: table.lines_set_aside() as u64,
            footer_lines: footer.lines,
            crlf_rows: (table.count_line_ends(LineEnd::CrLf) + table.count_line_ends(LineEnd::CrCrLf)) as u64,
            lf_rows: table.count_line_ends(LineEnd::Lf) as u64,
        };
        Ok((packer.finish(layout, text_checksum)?, surveys, totals))
    }

    fn table(&self, block: Block) -> Result<(Table, Footer)> {
        let (is_last, width) = (block.is_last, self.columns.len());
        let records = block.scan(self.head.dialect)?;
        let footer =
            if is_last && self.finds_footer { Footer::find(&records, width) } else { Footer::default() };
        Ok((records.into_table(width, footer.records).map_err(|error| self.name_column(error))?, footer))
    }

    fn name_column(&self, error: pourback_io::Error) -> Error {
        match error {
            pourback_io::Error::UnclosedQuote { line, column } if column < self.head.names.len() => {
                ErrorKind::UnclosedQuote { line, column: self.head.names[column].clone() }.into()
            }
            other => other.into(),
        }
    }

    /// Fits each column, after surveying again those whose blocks were not all read as the whole calls for.
    pub fn finish(
        &self,
        mut surveys: Vec<Survey>,
        spill: &Spill,
        backend: &dyn Backend,
    ) -> Result<Vec<Fitted>> {
        let conventions = self.conventions.agreed_by(&surveys);
        let redo = |(survey, options): (&mut Survey, &Options)| {
            let reading = survey.reading(options, &conventions);
            (!survey.is_complete(reading, options)).then(|| {
                *survey = Survey::default();
                reading
            })
        };
        let again: Vec<Option<Reading>> = surveys.iter_mut().zip(&self.columns).map(redo).collect();
        if let Some(last) = again.iter().rposition(Option::is_some) {
            let merge = |block: Vec<(usize, Survey)>| {
                block
                    .into_iter()
                    .for_each(|(column, later)| surveys[column].merge(later, &self.columns[column]));
                Ok(())
            };
            spill.pass(backend, |block| survey_again(block, &again[..=last]), merge)?;
        }
        let named = surveys.iter().zip(&self.head.names).zip(&self.columns);
        named.map(|((survey, name), options)| Ok(survey.finish(name, options, &conventions)?)).collect()
    }
}

/// A block should stay near the caches, but each column needs enough rows to repay its setup.
fn block_bytes(head: &Head) -> usize {
    const WANTED_ROWS: usize = 4096;
    const LEAST_COLUMN_BYTES: usize = 4096;
    let usual = (head.record_bytes * WANTED_ROWS).clamp(512 << 10, 1 << 20);
    (head.names.len() * LEAST_COLUMN_BYTES).clamp(usual, 16 << 20)
}

fn survey_again(mut block: BlockUnpacker<'_>, readings: &[Option<Reading>]) -> Result<Vec<(usize, Survey)>> {
    let mut surveys = Vec::new();
    for (column, reading) in readings.iter().enumerate() {
        let parsed = block.column()?;
        if let Some(reading) = *reading {
            surveys.push((column, Survey::in_full(&parsed.cells()?, reading)?));
        }
    }
    Ok(surveys)
}
