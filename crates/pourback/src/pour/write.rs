//! The pass that runs the fitted graphs and writes the folder.

use pourback_core::{DType, NDArray};
use pourback_io::checksum;
use pourback_io::container::Frame;
use pourback_io::csv::Layout;
use pourback_ops::Kept;
use pourback_ops::fit::{Counts, Form, Parsed};
use pourback_text::Encoder;

use super::PourOptions;
use super::draw::{Draw, Drawn, Sample};
use super::files::Files;
use super::source::{Rest, Source};
use super::spill::Position;
use super::split::Splitter;
use crate::corpus::columns::KeptText;
use crate::error::At;
use crate::mapping::{Description, Mapping};
use crate::placement::Taps;
use crate::residual::{Block, Manifest};
use crate::tensors::Matrices;
use crate::{Error, ErrorKind, Fit, Report, Result, Tensor};

/// Is given each column of a block, in any order.
type Visit<'a> = dyn FnMut(usize, Parsed) -> Result<()> + 'a;

pub(super) struct Pourer<'a> {
    pub mapping: &'a Mapping,
    splitter: Option<&'a Splitter<'a>>,
    sources: &'a [Source],
    is_strict: bool,
    tokenizer: Option<Encoder>,
    draw: Draw,
}

/// A block through the graphs of its columns.
pub(super) struct Tensors {
    pub matrices: Matrices,
    /// The part of each row, if they are split.
    pub parts: Option<Vec<u8>>,
    residuals: Vec<Vec<Kept>>,
    counts: Vec<Counts>,
    /// The cells of each column that is tokenized.
    texts: Vec<Option<NDArray>>,
    rest: Rest,
}

pub(super) struct PouredBlock {
    matrices: Matrices,
    parts: Option<Vec<u8>>,
    /// The ids and the row splits of each column that is tokenized.
    tokens: Vec<[NDArray; 2]>,
    residual: Option<Frame>,
    counts: Vec<Counts>,
    rows: usize,
    drawn: Drawn,
}

impl<'a> Pourer<'a> {
    pub fn new(
        mapping: &'a Mapping,
        splitter: Option<&'a Splitter<'a>>,
        sources: &'a [Source],
        options: &PourOptions,
    ) -> Self {
        Self {
            mapping,
            splitter,
            sources,
            is_strict: options.strict,
            tokenizer: options.tokenizer.clone(),
            draw: Draw::new(&mapping.placement),
        }
    }

    /// Pours the columns that `block` gives.
    pub fn tensors(
        &self,
        position: Position,
        block: impl FnOnce(&mut Visit<'_>) -> Result<Rest>,
    ) -> Result<Tensors> {
        let Mapping { columns, placement, na, .. } = self.mapping;
        let (mut all, mut key) = (Vec::from_iter(columns.iter().map(|_| None)), None);
        let mut texts = vec![None; self.mapping.text_columns().len()];
        let rest = block(&mut |index, parsed| {
            if self.splitter.and_then(|splitter| splitter.key).is_some_and(|(column, _)| column == index) {
                key = Some(parsed.clone());
            }
            if let Ok(place) = self.mapping.text_columns().binary_search_by_key(&index, |column| column.index)
            {
                texts[place] = Some(parsed.cells()?);
            }
            let column = &columns[index];
            let is_ready = parsed.dtype != DType::Str || column.form() == Form::Carried;
            let parsed = if is_ready { parsed } else { parsed.reread(column.reading(), na)? };
            let poured = column.pour(&parsed, na)?;
            all[index] = Some((column.count(&parsed, &poured.taps, na)?, poured.taps, poured.residual));
            Ok(())
        })?;
        let (counts, taps, residuals) = all
            .into_iter()
            .collect::<Option<(Vec<_>, Vec<_>, Vec<_>)>>()
            .ok_or(pourback_ops::Error::NotGiven)?;
        let matrices = placement.stack(taps)?;
        let targets = matrices[Tensor::Target as usize]
            .as_ref()
            .map(NDArray::to_columns)
            .filter(|_| self.splitter.is_some());
        let (rows, targets) = (
            position.first_row..position.first_row + rest.rows as u64,
            targets.transpose()?.unwrap_or_default(),
        );
        let parts = self.splitter.map(|splitter| splitter.parts(rows, key, &targets)).transpose()?;
        Ok(Tensors { matrices, parts, residuals, counts, texts, rest })
    }

    /// The same, and all else that can be done for a block before its turn to be written, if it `is_kept`.
    pub fn pour(
        &self,
        position: Position,
        is_kept: bool,
        block: impl FnOnce(&mut Visit<'_>) -> Result<Rest>,
    ) -> Result<PouredBlock> {
        let tensors = self.tensors(position, block)?;
        if self.is_strict {
            self.refuse_misfits(&tensors, &self.sources[position.input])
                .at(&self.sources[position.input].path)?;
        }
        let Tensors { mut matrices, parts, mut residuals, counts, texts, rest } = tensors;
        let (texts, tokens) =
            if is_kept { self.tokenize(texts, &mut residuals)? } else { Default::default() };
        let (drawn, rows) =
            (self.draw.from(position.block, &matrices, rest.rows, parts.as_deref())?, rest.rows);
        let mut whitening = Vec::new();
        if let Some((graph, numbers)) =
            self.mapping.whiten.as_ref().zip(matrices[Tensor::Numbers as usize].as_mut()).filter(|_| is_kept)
        {
            let poured = graph.pour(&*numbers)?;
            (*numbers, whitening) = (poured.taps[0].array()?.clone(), poured.residual);
        }
        let pack = || {
            let tensor_checksums = matrices
                .iter()
                .flatten()
                .map(|rows| Ok(checksum(&rows.to_bytes()?)))
                .collect::<Result<_>>()?;
            Block {
                rows,
                checksum: rest.checksum,
                tensor_checksums,
                layout: rest.layout,
                columns: residuals,
                whitening,
                texts,
            }
            .into_frame()
        };
        Ok(PouredBlock {
            residual: is_kept.then(pack).transpose()?,
            matrices,
            parts,
            tokens,
            counts,
            rows,
            drawn,
        })
    }

    /// Tokens take the place of the cells in the residuals of their columns, unless those have another type than text.
    fn tokenize(
        &self,
        texts: Vec<Option<NDArray>>,
        residuals: &mut [Vec<Kept>],
    ) -> Result<(Vec<KeptText>, Vec<[NDArray; 2]>)> {
        let Some(encoder) = &self.tokenizer else { return Ok(Default::default()) };
        for column in self
            .mapping
            .text_columns()
            .iter()
            .filter(|column| self.mapping.dtypes[column.index] == DType::Str)
        {
            residuals[column.index].iter_mut().for_each(Kept::clear);
        }
        texts.iter().flatten().map(|cells| KeptText::pour(cells, encoder, &self.mapping.na)).collect()
    }

    fn refuse_misfits(&self, block: &Tensors, source: &Source) -> Result<()> {
        let misfits = block
            .counts
            .iter()
            .zip(&self.mapping.columns)
            .filter_map(|(counts, column)| Some((counts.misfit.as_ref()?, column)));
        let Some(((row, cell), column)) = misfits.min_by_key(|((row, _), _)| *row) else { return Ok(()) };
        let place = match source.typed {
            Some(_) => format!("row {}", block.rest.first_line + *row as u64),
            None => format!("line {}", block.rest.first_line + self.lines_before(*row, block, source)?),
        };
        Err(ErrorKind::Misfit {
            place,
            column: column.name.clone(),
            cell: super::notes::quoted(cell),
            kind: column.kind,
        }
        .into())
    }

    /// The text is gone by now, so it is written again.
    fn lines_before(&self, row: usize, block: &Tensors, source: &Source) -> Result<u64> {
        let (Mapping { columns, placement, .. }, taps) = (self.mapping, Taps::views(block.matrices.clone()));
        let cells = |index: usize| {
            Ok::<_, Error>(
                columns[index]
                    .pump(taps.all(&placement.taps[index])?, &block.residuals[index], DType::Str)?
                    .cells()?,
            )
        };
        let text = Layout::from_arrays(block.rest.layout.clone())?
            .write((0..columns.len()).map(cells), source.head.dialect)?;
        Ok(text.bytes[..text.rows[row].start]
            .iter()
            .filter(|&&byte| byte == source.head.dialect.newline)
            .count() as u64)
    }
}

/// Takes the poured blocks in their order, and keeps count.
pub(super) struct Ledger<'a> {
    pourer: &'a Pourer<'a>,
    files: Option<Files<'a>>,
    pub rows: u64,
    blocks: u64,
    pub counts: Vec<Counts>,
    pub split: Option<[u64; 3]>,
    split_checksums: [Option<u64>; 3],
    drawn: Vec<Drawn>,
}

impl<'a> Ledger<'a> {
    pub fn new(pourer: &'a Pourer<'a>, files: Option<Files<'a>>) -> Self {
        let (counts, split) =
            (vec![Counts::default(); pourer.mapping.columns.len()], pourer.splitter.map(|_| [0; 3]));
        let split_checksums = files
            .as_ref()
            .map_or_default(|files| files.parts.each_ref().map(|file| file.as_ref().map(|_| 0)));
        Self { pourer, files, rows: 0, blocks: 0, counts, split, split_checksums, drawn: Vec::new() }
    }

    pub fn add(&mut self, block: PouredBlock) -> Result<()> {
        self.counts.iter_mut().zip(block.counts).for_each(|(counts, later)| counts.merge(later));
        self.pourer.draw.add(&mut self.drawn, block.drawn)?;
        for (part, total) in self.split.iter_mut().flatten().enumerate() {
            let rows = (self.rows as i64..)
                .zip(block.parts.iter().flatten())
                .filter(|&(_, &own)| usize::from(own) == part);
            let rows = Vec::from_iter(rows.map(|(row, _)| row));
            if let Some(sum) = &mut self.split_checksums[part] {
                *sum = sum.wrapping_add(super::parts::checksum(*total, &rows));
            }
            let rows = NDArray::from_vec(rows);
            *total += rows.len() as u64;
            self.files
                .iter_mut()
                .flat_map(|files| &mut files.parts[part])
                .try_for_each(|file| file.write(&rows))?;
        }
        (self.rows, self.blocks) = (self.rows + block.rows as u64, self.blocks + 1);
        let Some((files, residual)) = self.files.as_mut().zip(block.residual) else { return Ok(()) };
        files
            .tensors
            .iter_mut()
            .zip(block.matrices.iter().flatten())
            .try_for_each(|(file, rows)| file.write(rows))?;
        let mut texts = files.texts.iter_mut().flatten().zip(block.tokens.iter().flatten());
        texts.try_for_each(|(file, rows)| file.write(rows))?;
        files.blocks.write(&residual)
    }

    pub fn sample(&mut self) -> Result<Sample> {
        self.pourer.draw.finish(std::mem::take(&mut self.drawn), &self.pourer.mapping.placement)
    }

    /// Completes the folder, if there is one.
    pub fn finish(
        self,
        fit: &Fit,
        description: Description,
        head: &str,
        source_bytes: u64,
    ) -> Result<Report> {
        let misfits = (0..self.counts.len())
            .filter(|&column| self.counts[column].unreadable + self.counts[column].infinite > 0)
            .collect();
        let (missing, unseen) = self.counts.iter().map(|counts| (counts.missing, counts.unseen)).unzip();
        let mut manifest = Manifest {
            fit_checksum: fit.checksum()?,
            rows: self.rows,
            blocks: self.blocks,
            source_bytes,
            head: head.into(),
            missing,
            unseen,
            description: Description {
                misfits,
                split: self.split,
                split_checksums: self.split_checksums,
                tokenized: self.pourer.mapping.tokenized.clone(),
                ..description
            },
        };
        let residual_bytes = self.files.map_or(Ok(0), |files| files.finish(fit.to_json()?, &mut manifest))?;
        Ok(Report::new(fit, self.pourer.mapping, &manifest, residual_bytes))
    }
}
