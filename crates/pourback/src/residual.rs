//! `residual.bin`: a manifest, and then a frame for each block of rows.

use pourback_core::NDArray;
use pourback_io::container::Frame;
use pourback_io::csv::Layout;
use pourback_io::pack::{Effort, Packer, Unpacker};
use pourback_ops::Kept;

use crate::{Fit, Result};

pub(crate) const FILE_NAME: &str = "residual.bin";

pub(crate) fn damaged(cause: &'static str) -> crate::Error {
    pourback_io::Error::Damaged(cause).into()
}

/// What holds for the whole folder.
#[derive(Debug, Clone)]
pub(crate) struct Manifest {
    pub fit_checksum: u64,
    pub rows: u64,
    pub blocks: u64,
    pub source_bytes: u64,
    /// All that comes before the first record: any byte order mark, titles, and the header.
    pub head: String,
    /// Counts of cells, for each column.
    pub missing: Vec<u64>,
    pub unseen: Vec<u64>,
}

impl Manifest {
    pub fn to_frame(&self) -> Result<Frame> {
        let mut packer = Packer::new(Effort::Small, 0);
        [self.fit_checksum, self.rows, self.blocks, self.source_bytes]
            .into_iter()
            .for_each(|number| packer.number(number));
        let [missing, unseen] = [&self.missing, &self.unseen].map(|counts| NDArray::from_vec(counts.clone()));
        packer.list(&[NDArray::from_strs([&self.head])?, missing, unseen])?;
        Ok(Frame::new(packer.finish()?))
    }

    pub fn from_frame(frame: Frame) -> Result<Self> {
        let payload = frame.into_payload()?;
        let mut unpacker = Unpacker::new(&payload)?;
        let mut number = || unpacker.number();
        let (fit_checksum, rows, blocks, source_bytes) = (number()?, number()?, number()?, number()?);
        let [head, missing, unseen] = &unpacker.list()?[..] else {
            return Err(damaged("it has no manifest"));
        };
        let (head, missing, unseen) =
            (head.strings()?.iter().collect(), missing.values()?.into(), unseen.values()?.into());
        Ok(Self { fit_checksum, rows, blocks, source_bytes, head, missing, unseen })
    }
}

/// What pump needs for a block of rows, besides the tensors.
#[derive(Debug)]
pub(crate) struct Block {
    pub text_checksum: u64,
    /// Of the block's rows in each tensor that has columns.
    pub tensor_checksums: Vec<u64>,
    pub layout: Layout,
    /// The residual of each column's graph.
    pub columns: Vec<Vec<Kept>>,
}

impl Block {
    /// The number of rows comes last and unpacked, so that a reader can fetch or skip them at once.
    pub fn into_frame(self) -> Result<Frame> {
        let (mut packer, rows) = (Packer::new(Effort::Small, 0), self.layout.rows() as u32);
        packer.number(self.text_checksum);
        self.tensor_checksums.into_iter().for_each(|checksum| packer.number(checksum));
        packer.list(&self.layout.into_arrays())?;
        self.columns.iter().flatten().try_for_each(|kept| packer.list(kept))?;
        let mut payload = packer.finish()?;
        payload.extend(rows.to_le_bytes());
        Ok(Frame::new(payload))
    }

    /// The packed block in an intact frame, and its number of rows.
    pub fn open(frame: Frame) -> Result<(Vec<u8>, usize)> {
        let mut payload = frame.into_payload()?;
        let (packed, rows) = payload.split_last_chunk().ok_or_else(|| damaged("a block is empty"))?;
        let (len, rows) = (packed.len(), u32::from_le_bytes(*rows));
        payload.truncate(len);
        Ok((payload, rows as usize))
    }

    pub fn unpack(packed: &[u8], fit: &Fit) -> Result<Self> {
        let mut unpacker = Unpacker::new(packed)?;
        let text_checksum = unpacker.number()?;
        let tensor_checksums =
            fit.placement.tensors().map(|_| unpacker.number()).collect::<Result<_, _>>()?;
        let layout = Layout::from_arrays(unpacker.list()?)?;
        let columns = fit
            .columns
            .iter()
            .map(|column| (0..column.graph.residual_len()).map(|_| unpacker.list()).collect());
        Ok(Self { text_checksum, tensor_checksums, layout, columns: columns.collect::<Result<_, _>>()? })
    }
}
