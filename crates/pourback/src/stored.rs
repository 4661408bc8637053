//! Whole arrays in a container, and their checksums.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;

use pourback_core::{Backend, DType, NDArray, Order, pipeline, shape_len, try_map};
use pourback_io::checksum;
use pourback_io::container::{Frame, Reader, Writer};
use pourback_io::pack::{Effort, Packer, Unpacker};
use pourback_ops::Kept;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::residual::damaged;
use crate::{Error, ErrorKind, Result};

/// Arrays are packed and summed in pieces of this many elements.
const PIECE: usize = 1 << 17;

/// The first frame, as JSON.
#[derive(Serialize, Deserialize)]
struct Head<T> {
    manifest: T,
    /// The dtype and shape of each array of each list.
    lists: Vec<Vec<(DType, Vec<usize>)>>,
}

fn pieces(array: &NDArray, backend: &dyn Backend) -> Result<Vec<NDArray>> {
    let flat = array.to_order_on(Order::C, backend)?.flatten()?;
    let piece = |start: usize| Ok(flat.slice_axis(0, start..flat.len().min(start + PIECE))?);
    (0..flat.len()).step_by(PIECE).map(piece).collect()
}

/// A checksum of an array's shape and of its elements in row-major order.
pub(crate) fn checksum_of(array: &NDArray, backend: &dyn Backend) -> Result<u64> {
    let of_words = |words: Vec<u64>| Ok::<_, Error>(checksum(&NDArray::from_vec(words).to_bytes()?));
    let of_piece = |piece: NDArray| match piece.dtype() {
        DType::Str => of_words(piece.strings()?.iter().map(|string| checksum(string.as_bytes())).collect()),
        _ => Ok(checksum(&piece.to_bytes()?)),
    };
    let sums = try_map(backend, pieces(array, backend)?.into_iter(), of_piece)?;
    of_words(array.shape().iter().map(|&extent| extent as u64).chain(sums).collect())
}

pub(crate) fn write(
    file: &mut File,
    manifest: &impl Serialize,
    lists: &[Kept],
    backend: &dyn Backend,
) -> Result<()> {
    let describe = |list: &Kept| list.iter().map(|array| (array.dtype(), array.shape().into())).collect();
    let head = serde_json::to_vec(&Head { manifest, lists: lists.iter().map(describe).collect() });
    let mut writer = Writer::new(BufWriter::new(file))?;
    writer.write(&Frame::new(head.map_err(std::io::Error::from)?))?;
    let all = lists.iter().flatten().map(|array| pieces(array, backend)).collect::<Result<Vec<_>>>()?;
    let mut all = all.into_iter().flatten();
    let pack = |piece: NDArray| {
        let mut packer = Packer::new(Effort::Small, 0);
        packer.list(&[piece])?;
        Ok::<_, Error>(Frame::new(packer.finish()?))
    };
    pipeline(backend, || Ok(all.next()), pack, |frame| Ok(writer.write(&frame)?))?;
    Ok(writer.finish()?.flush().map_err(ErrorKind::Write)?)
}

/// A container of which the first frame has been read.
pub(crate) struct Stored<T> {
    pub manifest: T,
    lists: Vec<Vec<(DType, Vec<usize>)>>,
    reader: Reader<BufReader<File>>,
}

impl<T: DeserializeOwned> Stored<T> {
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = Reader::new(BufReader::new(File::open(path)?))?;
        let json = reader.read()?.ok_or_else(|| damaged("it has no manifest"))?.into_payload()?;
        let Head { manifest, lists } =
            serde_json::from_slice(&json).map_err(|_| damaged("it is the residual of something else"))?;
        Ok(Self { manifest, lists, reader })
    }

    /// The manifest and the lists.
    pub fn into_parts(mut self, backend: &dyn Backend) -> Result<(T, Vec<Kept>)> {
        let unpack = |frame: Frame| {
            let payload = frame.into_payload()?;
            Unpacker::new(&payload)?.list()?.pop().ok_or_else(|| damaged("a piece is empty"))
        };
        let mut pieces = Vec::new();
        let keep = |piece| {
            pieces.push(piece);
            Ok(())
        };
        pipeline(backend, || Ok(self.reader.read()?), unpack, keep)?;
        let mut rest = &pieces[..];
        let mut array = |(dtype, shape): &(DType, Vec<usize>)| {
            let flat = match rest
                .split_off(..shape_len(shape)?.div_ceil(PIECE))
                .ok_or_else(|| damaged("it ends too early"))?
            {
                [] => NDArray::zeros(*dtype, &[0], Order::C)?,
                [only] => only.clone(),
                several => NDArray::concatenate_on(several, 0, backend)?,
            };
            Ok(flat.reshape(shape)?)
        };
        let lists =
            self.lists.iter().map(|list| list.iter().map(&mut array).collect()).collect::<Result<_>>()?;
        if rest.is_empty() { Ok((self.manifest, lists)) } else { Err(damaged("it goes on past its end")) }
    }
}
