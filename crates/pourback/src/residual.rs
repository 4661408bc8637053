//! `residual.bin`: a manifest, and then a frame for each block of rows.

use std::io::{self, BufWriter, Seek};

use pourback_core::NDArray;
use pourback_io::container::{self, Frame};
use pourback_io::pack::{Effort, Packer, Unpacker};
use pourback_ops::{Graph, Kept};

use crate::Result;
use crate::corpus::columns::KeptText;
use crate::mapping::{Description, Mapping};
use crate::store::{NewFile, Staged};

pub(crate) const FILE_NAME: &str = "residual.bin";

pub(crate) fn damaged(cause: &'static str) -> crate::Error {
    pourback_io::Error::Damaged(cause).into()
}

/// A residual that is being written. Its manifest comes first and is known last, so the blocks wait in a scratch file.
pub(crate) struct Writer(container::Writer<BufWriter<NewFile>>);

impl Writer {
    pub fn new(folder: &Staged) -> Result<Self> {
        Ok(Self(container::Writer::after(1, BufWriter::new(folder.scratch_file()?))))
    }

    pub fn write(&mut self, block: &Frame) -> Result<()> {
        Ok(self.0.write(block)?)
    }

    /// Gives the size of the file.
    pub fn finish(self, manifest: &Frame, folder: &Staged) -> Result<u64> {
        let mut file = container::Writer::new(folder.create_file(FILE_NAME)?)?;
        file.write(manifest)?;
        let (file, blocks) = (file.finish()?, self.0.finish()?.into_inner().map_err(io::Error::from)?);
        let mut file = BufWriter::with_capacity(1 << 18, file);
        io::copy(&mut blocks.rewound()?, &mut file)?;
        Ok(file.stream_position()?)
    }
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
    pub description: Description,
}

impl Manifest {
    pub fn to_frame(&self) -> Result<Frame> {
        let mut packer = Packer::new(Effort::Small, 0);
        [self.fit_checksum, self.rows, self.blocks, self.source_bytes]
            .into_iter()
            .for_each(|number| packer.number(number));
        let [missing, unseen] = [&self.missing, &self.unseen].map(|counts| NDArray::from_vec(counts.clone()));
        let mut arrays = vec![NDArray::from_strs([&self.head])?, missing, unseen];
        if self.description != Description::default() {
            arrays.push(NDArray::from_strs([
                serde_json::to_string(&self.description).map_err(pourback_ops::Error::from)?
            ])?);
        }
        packer.list(&arrays)?;
        Ok(Frame::new(packer.finish()?))
    }

    pub fn from_frame(frame: Frame) -> Result<Self> {
        let payload = frame.into_payload()?;
        let mut unpacker = Unpacker::new(&payload)?;
        let mut number = || unpacker.number();
        let (fit_checksum, rows, blocks, source_bytes) = (number()?, number()?, number()?, number()?);
        let [head, missing, unseen, more @ ..] = &unpacker.list()?[..] else {
            return Err(damaged("it has no manifest"));
        };
        let (head, missing, unseen) =
            (head.strings()?.iter().collect(), missing.values()?.into(), unseen.values()?.into());
        let description = match more.first() {
            Some(json) => serde_json::from_str(&json.strings()?.iter().collect::<String>())
                .map_err(|_| damaged("its description is malformed"))?,
            None => Description::default(),
        };
        Ok(Self { fit_checksum, rows, blocks, source_bytes, head, missing, unseen, description })
    }
}

/// What pump needs for a block of rows, besides the tensors.
#[derive(Debug)]
pub(crate) struct Block {
    pub rows: usize,
    /// Of its text, or the sum of the [`typed_checksum`]s of its columns.
    pub checksum: u64,
    /// Of the block's rows in each tensor that has columns.
    pub tensor_checksums: Vec<u64>,
    /// The layout of its text, or two arrays of extras for each typed column.
    pub layout: Vec<NDArray>,
    /// The residual of each column's graph.
    pub columns: Vec<Vec<Kept>>,
    pub whitening: Vec<Kept>,
    /// For each column that is tokenized.
    pub texts: Vec<KeptText>,
}

/// Strings are stored or looked up, and never estimated, so they count for nothing.
pub(crate) fn typed_checksum(values: &NDArray) -> u64 {
    values.to_bytes().map_or(0, |bytes| pourback_io::checksum(&bytes))
}

impl Block {
    /// The number of rows comes last and unpacked, so that a reader can fetch or skip them at once.
    pub fn into_frame(self) -> Result<Frame> {
        let mut packer = Packer::new(Effort::Small, 0);
        [self.checksum].into_iter().chain(self.tensor_checksums).for_each(|checksum| packer.number(checksum));
        packer.list(&self.layout)?;
        self.columns.iter().flatten().chain(&self.whitening).try_for_each(|kept| packer.list(kept))?;
        self.texts.into_iter().try_for_each(|text| text.pack(&mut packer))?;
        let mut payload = packer.finish()?;
        payload.extend((self.rows as u32).to_le_bytes());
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

    pub fn unpack(packed: &[u8], rows: usize, mapping: &Mapping) -> Result<Self> {
        let mut unpacker = Unpacker::new(packed)?;
        let checksum = unpacker.number()?;
        let tensor_checksums =
            mapping.placement.tensors().map(|_| unpacker.number()).collect::<Result<_, _>>()?;
        let layout = unpacker.list()?;
        let mut residual =
            |graph: &Graph| (0..graph.residual_len()).map(|_| unpacker.list()).collect::<Result<Vec<_>, _>>();
        let columns =
            mapping.columns.iter().map(|column| residual(&column.graph)).collect::<Result<_, _>>()?;
        let whitening = mapping.whiten.as_ref().map(residual).transpose()?.unwrap_or_default();
        let texts =
            mapping.text_columns().iter().map(|_| KeptText::unpack(&mut unpacker)).collect::<Result<_>>()?;
        Ok(Self { rows, checksum, tensor_checksums, layout, columns, whitening, texts })
    }
}
