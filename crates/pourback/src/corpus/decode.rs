//! A model's output to text: ids to lines, and the labels of tokens to spans.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use pourback_core::{Backend, DType, check_row_splits, pipeline};
use pourback_text::Vocabulary;
use pourback_text::labels::{Entity, Slicer, Tags};

use super::blocks::Opened;
use super::spans::Record;
use super::stored::names;
use super::{TextFolder, TextLayout};
use crate::decode::largest;
use crate::error::At;
use crate::tensors::NpyFile;
use crate::{Error, ErrorKind, Progress, Result};

/// About how many numbers of a model's output are read at once.
const BATCH: usize = 1 << 18;

/// A model's choice for each token: an integer, or else a score for each along a last axis.
struct Choices {
    file: NpyFile,
    /// The length of that axis.
    scores: Option<usize>,
}

impl Choices {
    fn open(path: &Path) -> Result<Self> {
        let file = NpyFile::open(path)?;
        let scores = file.dtype().is_float().then(|| file.shape().last().copied().unwrap_or_default());
        Ok(Self { file, scores })
    }

    /// The shape without the axis of scores.
    fn shape(&self) -> &[usize] {
        let shape = self.file.shape();
        &shape[..shape.len().saturating_sub(self.scores.is_some().into())]
    }

    fn rows(&self, rows: Range<usize>) -> Result<Vec<i64>> {
        let values = self.file.rows(rows.clone(), self.file.dtype())?;
        let Some(scores) = self.scores else { return Ok(values.cast(DType::I64)?.into_vec()?) };
        let choices = largest(&values.cast(DType::F64)?.into_vec()?, &[scores]);
        match choices.iter().position(|&choice| choice < 0) {
            Some(at) => {
                Err(ErrorKind::NoScores(rows.start + at / (choices.len() / rows.len()))).at(&self.file.path)
            }
            None => Ok(choices),
        }
    }
}

impl TextFolder {
    /// Writes a line of text for each row of a model's ids, and gives their number. The residual is not read.
    ///
    /// `ids` is a `.npy` matrix, or a vector with `row_splits`, which default to the folder's if it has as many ids.
    /// In floats it has a further axis, with a score for each id. Padding and −100 are left out, and a line feed
    /// becomes a space.
    pub fn decode_ids(
        &self,
        ids: &Path,
        row_splits: Option<&Path>,
        mut out: impl Write + Send,
        backend: &dyn Backend,
    ) -> Result<u64> {
        let (vocabulary, ids) = (self.vocabulary()?, Choices::open(ids)?);
        let has_enough_scores = ids.scores.is_none_or(|scores| scores >= vocabulary.len());
        // A matrix has a row for each line, and a vector counts as rows of one id.
        let (splits, width) = match *ids.shape() {
            [len] if has_enough_scores => (Some(self.row_splits(row_splits, len)?), 1),
            [_, width] if has_enough_scores && row_splits.is_none() => (None, width),
            _ => {
                let layout = if row_splits.is_some() { "[tokens]" } else { "[rows, length] or [tokens]" };
                return Err(ids.file.mismatch(format!(
                    "{layout} of integers, or that with {} scores for each",
                    vocabulary.len()
                )));
            }
        };
        let lines = splits.as_ref().map_or(ids.shape()[0], |splits| splits.len() - 1);
        let first_row = |line: usize| splits.as_ref().map_or(line, |splits| splits[line] as usize);
        let row_len = (width * ids.scores.unwrap_or(1)).max(1);
        let mut next = 0;
        let next_lines = || {
            let first = next;
            let fills_batch = |&end: &usize| (first_row(end) - first_row(first)) * row_len >= BATCH;
            next = (first + 1..lines).find(fills_batch).unwrap_or(lines);
            Ok::<_, Error>((first < lines).then_some(first..next))
        };
        let decode = |lines: Range<usize>| {
            let rows = first_row(lines.start)..first_row(lines.end);
            let choices = ids.rows(rows.clone())?;
            let start_of = |line: usize| (first_row(line) - rows.start) * width;
            let mut text = String::new();
            for line in lines {
                let decoded = vocabulary.decode_signed(&choices[start_of(line)..start_of(line + 1)]);
                text += &decoded.at(&ids.file.path)?.replace('\n', " ");
                text.push('\n');
            }
            Ok(text)
        };
        pipeline(backend, next_lines, decode, |text| {
            Ok(out.write_all(text.as_bytes()).map_err(ErrorKind::Write)?)
        })?;
        out.flush().map_err(ErrorKind::Write)?;
        Ok(lines as u64)
    }

    /// The row splits for a vector of `len` ids: those given, or else the folder's if they fit, or else one row.
    fn row_splits(&self, given: Option<&Path>, len: usize) -> Result<Vec<i64>> {
        let is_like_own =
            self.settings.layout == TextLayout::Ragged && self.manifest.tensors[0].shape == [len];
        let own = is_like_own.then(|| self.path.join(format!("{}.npy", names::ROW_SPLITS)));
        let Some(path) = given.or(own.as_deref()) else { return Ok(vec![0, len as i64]) };
        let file = NpyFile::open(path)?;
        let (&[rows], true) = (file.shape(), file.dtype().is_integer()) else {
            return Err(file.mismatch("a vector of row splits".into()));
        };
        let splits = file.rows(0..rows, file.dtype())?.cast(DType::I64)?.into_vec()?;
        check_row_splits(&splits, len).at(path)?;
        Ok(splits)
    }

    /// Writes a line of JSON for each entity that a model found, with its original text, and gives their number.
    ///
    /// `labels` is a `.npy` laid out like the folder's ids: of integers, or of floats with a score for each label.
    /// `names` stand in for the folder's own. A word has the label of its first token, from the window in which that
    /// is furthest from a cut.
    pub fn decode_labels(
        &self,
        labels: &Path,
        names: Option<Vec<String>>,
        mut out: impl Write + Send,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<u64> {
        if self.manifest.tensors.iter().all(|tensor| tensor.name != names::OFFSETS) {
            return Err(Error::usage(
                "spans need offsets, which the folder lacks. Write it with `tokenize --offsets`",
            ));
        }
        let tags = Tags::new(names.unwrap_or_else(|| self.settings.labels.clone()));
        let (count, shape) = (tags.names().len(), &self.manifest.tensors[0].shape);
        if count == 0 {
            return Err(Error::usage("the folder does not know the names of the labels. Give --label-names"));
        }
        let (vocabulary, labels, mut total) = (self.vocabulary()?, Choices::open(labels)?, 0);
        if labels.shape() != shape || labels.scores.is_some_and(|scores| scores != count) {
            return Err(labels
                .file
                .mismatch(format!("{shape:?} of integers, or that with {count} scores for each")));
        }
        let find = |block: Opened<'_>| entities(&block, &labels, &tags, &vocabulary);
        let write = |(json, entities): (Vec<u8>, u64)| {
            total += entities;
            Ok(out.write_all(&json).map_err(ErrorKind::Write)?)
        };
        self.each_block(|_| true, find, write, progress, backend)?;
        out.flush().map_err(ErrorKind::Write)?;
        Ok(total)
    }
}

/// The lines of JSON for a block, and their number.
fn entities(
    block: &Opened<'_>,
    labels: &Choices,
    tags: &Tags,
    vocabulary: &Vocabulary,
) -> Result<(Vec<u8>, u64)> {
    let choices = labels.rows(block.rows.clone())?;
    let offsets = block.tensor(names::OFFSETS)?.reinterpret(DType::U32)?;
    let (offsets, word_ids) = (offsets.values::<u32>()?, block.tensor(names::WORD_IDS)?.values::<i32>()?);
    let (choices, rows) = block.in_lines(&choices, vocabulary)?;
    let offsets = block.in_lines(offsets.as_chunks().0, vocabulary)?.0;
    let word_ids = block.in_lines(&word_ids, vocabulary)?.0;
    let (restored, mut json, mut count) = (block.restore(vocabulary)?, Vec::new(), 0);
    for ((row, bytes), line) in rows.into_iter().zip(restored.rows()).zip(block.lines.clone()) {
        let text = str::from_utf8(&restored.bytes[bytes]).map_err(io::Error::other)?;
        let mut slicer = Slicer::new(text);
        let found = tags.entities(&choices[row.clone()], &offsets[row.clone()], &word_ids[row], text);
        for Entity { start, end, kind } in found.at(&labels.file.path)? {
            let label = tags.kinds()[kind as usize].as_str().into();
            let text = Some(slicer.slice(start..end).into());
            serde_json::to_writer(&mut json, &Record { line, start, end, label, text })
                .map_err(io::Error::from)?;
            json.push(b'\n');
            count += 1;
        }
    }
    Ok((json, count))
}
