//! The pass over a text that writes its folder.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use pourback_core::{Backend, DType, NDArray, pipeline};
use pourback_io::container::Frame;
use pourback_io::{checksum, npy};
use pourback_text::{LineBlock, LineReader, Vocabulary};

use super::stored::{Block, Kept, Manifest, SETTINGS_FILE, Settings, names};
use super::{TextLayout, TextOptions, TextReport, TextTensor, vocabulary};
use crate::error::At;
use crate::input::{Counter, Input, peek};
use crate::stamps::Stamps;
use crate::store::{NewFile, Staged};
use crate::{Error, ErrorKind, Result, residual};

/// A text that is to be poured.
pub(super) struct Job<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    pub options: &'a TextOptions,
    pub vocabulary: &'a Vocabulary,
    pub layout: TextLayout,
    pub labels: Vec<String>,
    pub tensors: Vec<TextTensor>,
    /// How many times each block is poured. Only the first need give it back.
    pub rounds: usize,
}

pub(super) type TextReader = LineReader<Box<dyn Read + Send>>;

/// What a block of lines gives.
pub(super) struct Poured {
    /// The elements of its rows in each tensor. Row splits leave out the first, and count from the block's start.
    pub tensors: Vec<NDArray>,
    pub tokens: usize,
    pub kept: Kept,
}

/// The same, ready to be written.
struct Sealed {
    /// Its rows of each tensor.
    tensors: Vec<NDArray>,
    tokens: usize,
    frame: Frame,
}

/// Ids, masks and offsets are all below 2³¹.
pub(super) fn as_i32(values: Vec<u32>) -> Result<NDArray> {
    Ok(NDArray::from_vec(values).reinterpret(DType::I32)?)
}

pub(super) fn as_i64(values: &[usize], base: u64) -> NDArray {
    NDArray::from_vec(values.iter().map(|&value| (base + value as u64) as i64).collect())
}

/// A tensor that is being written.
pub(crate) struct TensorFile {
    file: npy::Appender<NewFile>,
    /// For row splits, the last so far.
    last_split: Option<i64>,
}

impl TensorFile {
    pub fn create(folder: &Staged, tensor: &TextTensor) -> Result<Self> {
        let mut file =
            npy::Appender::new(folder.create_file(&tensor.file_name())?, tensor.dtype, &tensor.shape[1..])?;
        let last_split = tensor.name.ends_with(names::ROW_SPLITS).then_some(0);
        if let Some(first) = last_split {
            file.write(&NDArray::from([first]))?;
        }
        Ok(Self { file, last_split })
    }

    pub fn write(&mut self, rows: &NDArray) -> Result<()> {
        let Some(last) = &mut self.last_split else { return Ok(self.file.write(rows)?) };
        let splits = Vec::from_iter(rows.values::<i64>()?.iter().map(|split| *last + split));
        *last = splits.last().copied().unwrap_or(*last);
        Ok(self.file.write(&NDArray::from_vec(splits))?)
    }

    /// Gives the number of rows.
    pub fn finish(self) -> Result<usize> {
        Ok(self.file.finish()?)
    }
}

impl Job<'_> {
    /// Writes the folder with what `pour` makes of each block and round, if `check` then accepts the number of lines.
    pub fn run(
        self,
        next_block: impl Fn(&mut TextReader) -> pourback_text::Result<Option<LineBlock>> + Sync,
        pour: impl Fn(&LineBlock, usize) -> Result<Poured> + Sync,
        check: impl FnOnce(u64) -> Result<()>,
        backend: &dyn Backend,
    ) -> Result<(TextReport, Vec<String>)> {
        let Self { input, output, options, rounds, .. } = self;
        let stamps = Stamps::of([input]);
        let Input::Text(text) = Input::open(input)? else { return Err(ErrorKind::NotLines).at(input) };
        let (content_bytes, (start, content)) = (Counter::default(), peek(text.content).at(input)?);
        let encoding = options.encoding.marked_by(&start);
        let mut reader = LineReader::new(encoding.reader(content_bytes.counting(content)));

        let staged = Staged::create(Some(output), options.force, stamps)?;
        let files =
            self.tensors.iter().map(|tensor| TensorFile::create(&staged, tensor)).collect::<Result<Vec<_>>>();
        let (mut files, mut frames) = (files.at(output)?, residual::Writer::new(&staged).at(output)?);
        let mut manifest = Manifest { encoding: encoding.name().into(), ..Manifest::default() };
        let mut warnings = Vec::new();
        let mut current = None;
        let read = || {
            current = match current.take().filter(|&(_, round)| round + 1 < rounds) {
                Some((block, round)) => Some((block, round + 1)),
                None => next_block(&mut reader)?.map(|block| (Arc::new(block), 0)),
            };
            options.progress.report("tokenizing", text.position.get(), text.size)?;
            if let Some((block, 0)) = &current {
                manifest.lines += block.len as u64;
                manifest.has_byte_order_mark |= block.mark_len() > 0;
                manifest.has_carriage_returns = block.has_carriage_returns;
                warnings.extend(oddity(block));
            }
            Ok::<_, Error>(current.clone())
        };
        let work = |(block, round): (Arc<LineBlock>, usize)| {
            self.seal((round == 0).then_some(&block), pour(&block, round)?)
        };
        let write = |Sealed { tensors, tokens, frame }| {
            manifest.tokens += tokens as u64;
            manifest.blocks += 1;
            files.iter_mut().zip(&tensors).try_for_each(|(file, rows)| file.write(rows)).at(output)?;
            frames.write(&frame).at(output)
        };
        pipeline(backend, read, work, write).at(input)?;
        check(manifest.lines)?;

        manifest.source_bytes = content_bytes.get();
        let report = self.finish(&staged, manifest, files, frames).at(output)?;
        staged.commit()?;
        Ok((report, warnings))
    }

    /// Only a round that is to give its lines back has a `block`.
    fn seal(&self, block: Option<&LineBlock>, Poured { tensors, tokens, kept }: Poured) -> Result<Sealed> {
        let (mut shaped, mut sums) = (Vec::new(), Vec::new());
        for (flat, TextTensor { shape, .. }) in tensors.into_iter().zip(&self.tensors) {
            let rows = flat.len() / shape[1..].iter().product::<usize>();
            sums.push((rows, checksum(&flat.to_bytes()?)));
            shaped.push(flat.reshape(&[&[rows], &shape[1..]].concat())?);
        }
        let (lines, text) =
            block.map_or((0, &[][..]), |block| (block.len as u64, &block.bytes[block.mark_len()..]));
        let frame = Block { lines, text_checksum: checksum(text), tensors: sums, kept }.into_frame()?;
        Ok(Sealed { tensors: shaped, tokens, frame })
    }

    fn finish(
        self,
        folder: &Staged,
        manifest: Manifest,
        files: Vec<TensorFile>,
        frames: residual::Writer,
    ) -> Result<TextReport> {
        let Self { vocabulary, layout, labels, mut tensors, .. } = self;
        for (tensor, file) in tensors.iter_mut().zip(files) {
            tensor.shape[0] = file.finish()?;
        }
        let settings = Settings { version: 1, layout, vocabulary_size: vocabulary.len(), labels };
        let json = serde_json::to_string_pretty(&settings).map_err(io::Error::from)? + "\n";
        let put =
            |name: &str, bytes: &[u8]| folder.create_file(name)?.write_all(bytes).map(|()| checksum(bytes));
        let manifest = Manifest {
            settings_checksum: put(SETTINGS_FILE, json.as_bytes())?,
            vocabulary_checksum: put(vocabulary::FILE_NAME, &vocabulary::to_bytes(vocabulary)?)?,
            tensors,
            ..manifest
        };
        let first = Frame::new(serde_json::to_vec(&manifest).map_err(io::Error::from)?);
        Ok(manifest.report(&settings, frames.finish(&first, folder)?))
    }
}

/// A sign, in the first block, that the lines are not what their author meant.
fn oddity(block: &LineBlock) -> Option<String> {
    let count = |wanted: u8| block.bytes.iter().filter(|&&byte| byte == wanted).count();
    match block.first_line {
        0 if 4 * count(0) > block.bytes.len() => {
            Some("the text has many NUL bytes. If it is UTF-16, give --encoding utf-16le or utf-16be".into())
        }
        0 if block.len == 1 && count(b'\r') > 1 => {
            Some("lines end at LF and not at CR alone, so the text is read as one line".into())
        }
        _ => None,
    }
}
