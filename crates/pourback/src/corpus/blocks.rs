//! The blocks of a folder of text, checked and ready to give their lines.

use std::borrow::Cow;
use std::ops::Range;

use pourback_core::{Backend, DType, NDArray, pipeline};
use pourback_io::checksum;
use pourback_text::{Restored, Vocabulary, Windows, bert};

use super::folder::open_residual;
use super::stored::{Block, Kept, names};
use super::{TextFolder, TextLayout};
use crate::error::At;
use crate::residual::{self, damaged};
use crate::{Error, Progress, Result};

/// Where each line or sentence is among some tokens.
type Lines = Vec<Range<usize>>;

/// A block whose tensors have been read and checked.
pub(super) struct Opened<'a> {
    folder: &'a TextFolder,
    pub lines: Range<u64>,
    /// Its rows of the first tensor, which has the ids.
    pub rows: Range<usize>,
    tensors: Vec<NDArray>,
    kept: Kept,
    text_checksum: u64,
}

impl TextFolder {
    /// Runs `work` on each block that has lines which are wanted, and gives the results to `sink` in order.
    pub(super) fn each_block<T: Send>(
        &self,
        is_wanted: impl Fn(&Range<u64>) -> bool + Sync,
        work: impl Fn(Opened<'_>) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()> + Send,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<()> {
        let (files, (_, mut reader)) = (self.open_tensors()?, open_residual(&self.path)?);
        let (mut blocks, mut line, mut rows) = (0, 0u64, vec![0usize; files.len()]);
        let mut read = || loop {
            let Some(frame) = reader.read()? else {
                return if blocks == self.manifest.blocks {
                    Ok(None)
                } else {
                    Err(damaged("it ends too early"))
                };
            };
            let (block, starts) = (Block::from_frame(frame, files.len())?, rows.clone());
            let lines = line..line.saturating_add(block.lines);
            rows.iter_mut().zip(&block.tensors).for_each(|(row, &(len, _))| *row = row.saturating_add(len));
            (blocks, line) = (blocks + 1, lines.end);
            if blocks > self.manifest.blocks {
                return Err(damaged("it goes on past its end"));
            }
            progress.report("writing", line, Some(self.rows()))?;
            if is_wanted(&lines) {
                return Ok(Some((block, lines, starts)));
            }
        };
        let open = |(block, lines, starts): (Block, Range<u64>, Vec<usize>)| {
            let mut tensors = Vec::new();
            for (index, (&start, &(len, expected))) in starts.iter().zip(&block.tensors).enumerate() {
                let (file, rows) = (&files[index], start..start.saturating_add(len));
                tensors.push(match self.manifest.tensors[index].name == names::ROW_SPLITS {
                    true => file.checked_splits(rows, Some(starts[0]), expected)?.1,
                    false => file.checked_rows(rows, file.dtype(), expected)?,
                });
            }
            let Block { text_checksum, kept, .. } = block;
            let rows = starts[0]..starts[0] + block.tensors[0].0;
            work(Opened { folder: self, lines, rows, tensors, kept, text_checksum })
        };
        pipeline(backend, || read().at(&self.path.join(residual::FILE_NAME)), open, &mut sink)
    }
}

impl Opened<'_> {
    /// The block's rows of a tensor.
    pub fn tensor(&self, name: &str) -> Result<&NDArray> {
        let place = self.folder.manifest.tensors.iter().position(|tensor| tensor.name == name);
        Ok(&self.tensors[place.ok_or_else(|| damaged("it lacks a tensor"))?])
    }

    /// Of `values` that are laid out like the block's ids, those of its text's own tokens.
    pub fn in_lines<'v, T: Copy>(
        &self,
        values: &'v [T],
        vocabulary: &Vocabulary,
    ) -> Result<(Cow<'v, [T]>, Lines)> {
        let (specials, wrong) = (vocabulary.specials(), || Error::from(pourback_text::Error::WrongResidual));
        let TextLayout::Windows { max_len, stride } = self.folder.settings.layout else {
            let ends = self.tensor(names::ROW_SPLITS)?.values::<i64>()?;
            let rows = Vec::from_iter(super::inner_rows(&ends, specials));
            let are_inside = rows.iter().all(|row| values.get(row.clone()).is_some());
            return if are_inside { Ok((values.into(), rows)) } else { Err(wrong()) };
        };
        let (windows, mut rest, mut joined) = (Windows::new(max_len, stride, specials)?, values, Vec::new());
        for &len in &self.kept.lengths {
            windows.join(
                rest.split_off(..windows.count(len).saturating_mul(max_len)).ok_or_else(wrong)?,
                len,
                &mut joined,
            );
        }
        Ok((joined.into(), self.ranges()))
    }

    fn ranges(&self) -> Lines {
        let mut end = 0usize;
        let next = |&len: &usize| {
            let start = end;
            end = end.saturating_add(len);
            start..end
        };
        self.kept.lengths.iter().map(next).collect()
    }

    /// The block's lines or sentences.
    pub fn restore(&self, vocabulary: &Vocabulary) -> Result<Restored> {
        let restore = || {
            let ids = self.tensors[0].reinterpret(DType::U32)?;
            let ids = ids.values::<u32>()?;
            let (ids, rows) = match self.folder.settings.layout {
                TextLayout::Bert(_) => (
                    bert::unmask(&ids, &self.tensor(names::LABELS)?.values()?, &self.kept.runs)?.into(),
                    self.ranges(),
                ),
                _ => self.in_lines(&ids, vocabulary)?,
            };
            let restored = self
                .kept
                .residual
                .restore(rows.into_iter().map(|row| ids.get(row).unwrap_or_default()), vocabulary)?;
            let is_right = checksum(&restored.bytes) == self.text_checksum;
            if is_right { Ok(restored) } else { Err(damaged("it gives other text than was poured")) }
        };
        restore().at(&self.folder.path.join(residual::FILE_NAME))
    }
}
