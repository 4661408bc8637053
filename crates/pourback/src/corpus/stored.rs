//! `text.json` and `residual.bin` of a folder of text.

use pourback_core::NDArray;
use pourback_io::container::Frame;
use pourback_io::pack::{Effort, Packer, Unpacker};
use pourback_text::Residual;
use serde::{Deserialize, Serialize};

use super::{TextLayout, TextReport, TextTensor};
use crate::Result;
use crate::residual::damaged;

pub(super) const SETTINGS_FILE: &str = "text.json";

/// The tensors that the way back looks for.
pub(super) mod names {
    pub const IDS: &str = "ids";
    pub const ROW_SPLITS: &str = "row_splits";
    pub const INPUT_IDS: &str = "input_ids";
    pub const OFFSETS: &str = "offsets";
    pub const WORD_IDS: &str = "word_ids";
    pub const LABELS: &str = "labels";
}

/// `text.json`: what a user of the tensors needs to know.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Settings {
    pub version: u32,
    pub layout: TextLayout,
    pub vocabulary_size: usize,
    pub labels: Vec<String>,
}

/// The first frame of the residual, as JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub settings_checksum: u64,
    pub vocabulary_checksum: u64,
    pub lines: u64,
    pub tokens: u64,
    pub blocks: u64,
    pub source_bytes: u64,
    pub encoding: String,
    pub has_byte_order_mark: bool,
    /// What `pump --rows` ends a line with that had no end.
    pub has_carriage_returns: bool,
    pub tensors: Vec<TextTensor>,
}

impl Manifest {
    pub fn report(&self, settings: &Settings, residual_bytes: u64) -> TextReport {
        let Settings { layout, vocabulary_size, labels, .. } = settings.clone();
        let Self { lines: rows, tokens, source_bytes, .. } = *self;
        let tensors = self.tensors.clone();
        TextReport { rows, tokens, source_bytes, residual_bytes, vocabulary_size, layout, labels, tensors }
    }
}

/// What the ids of some lines lose, and where the tensors have those ids.
#[derive(Debug, Default)]
pub(super) struct Kept {
    /// The number of tokens in each line or sentence, unless there are row splits.
    pub lengths: Vec<usize>,
    /// Where in examples for BERT the tokens are.
    pub runs: Vec<[usize; 2]>,
    pub residual: Residual,
}

/// A further frame of the residual.
#[derive(Debug)]
pub(super) struct Block {
    pub lines: u64,
    pub text_checksum: u64,
    /// For each tensor, how many of its rows are this block's, and their checksum.
    pub tensors: Vec<(usize, u64)>,
    pub kept: Kept,
}

impl Block {
    pub fn into_frame(self) -> Result<Frame> {
        let mut packer = Packer::new(Effort::Small, 0);
        let of_tensors = self.tensors.iter().flat_map(|&(rows, checksum)| [rows as u64, checksum]);
        [self.lines, self.text_checksum]
            .into_iter()
            .chain(of_tensors)
            .for_each(|number| packer.number(number));
        let sizes = |sizes: &[usize]| NDArray::from_vec(sizes.iter().map(|&size| size as u64).collect());
        packer.list(&[sizes(&self.kept.lengths), sizes(self.kept.runs.as_flattened())])?;
        pack_residual(self.kept.residual, &mut packer)?;
        Ok(Frame::new(packer.finish()?))
    }

    pub fn from_frame(frame: Frame, tensors: usize) -> Result<Self> {
        let payload = frame.into_payload()?;
        let mut unpacker = Unpacker::new(&payload)?;
        let (lines, text_checksum) = (unpacker.number()?, unpacker.number()?);
        let tensors = (0..tensors)
            .map(|_| Ok((unpacker.number()? as usize, unpacker.number()?)))
            .collect::<Result<_>>()?;
        let [lengths, runs] = &unpacker.list()?[..] else { return Err(damaged("a block is malformed")) };
        let sizes = |array: &NDArray| {
            array.values::<u64>().map(|sizes| Vec::from_iter(sizes.iter().map(|&size| size as usize)))
        };
        let (lengths, runs) = (sizes(lengths)?, sizes(runs)?.as_chunks().0.into());
        Ok(Self {
            lines,
            text_checksum,
            tensors,
            kept: Kept { lengths, runs, residual: unpack_residual(&mut unpacker)? },
        })
    }
}

pub(super) fn pack_residual(residual: Residual, packer: &mut Packer) -> Result<()> {
    Ok(residual.into_streams().iter().try_for_each(|stream| packer.bytes(stream))?)
}

pub(super) fn unpack_residual(unpacker: &mut Unpacker<'_>) -> Result<Residual> {
    let mut next = || unpacker.bytes();
    Ok(Residual::from_streams([next()?, next()?, next()?, next()?, next()?]))
}
