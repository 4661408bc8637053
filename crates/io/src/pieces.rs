//! Arrays that are read in many pieces, and need not be joined to be written.

use std::ops::Range;
use std::sync::Arc;

use pourback_core::{Backend, DType, NDArray, Order, Serial, try_map};

use crate::{LazyArray, Result, Source};

/// Some elements of an array.
#[derive(Clone)]
pub(crate) enum Piece {
    /// A vector.
    Loaded(NDArray),
    /// Little-endian numbers of so many bytes each, which are still in the file.
    Stored(Source, usize),
}

impl Piece {
    pub fn len(&self) -> usize {
        match self {
            Self::Loaded(vector) => vector.len(),
            Self::Stored(bytes, width) => bytes.len() as usize / width,
        }
    }

    fn slice(&self, range: Range<usize>) -> Result<Self> {
        Ok(match self {
            Self::Loaded(vector) => Self::Loaded(vector.slice_axis(0, range)?),
            Self::Stored(bytes, width) => Self::Stored(
                bytes.window((range.start * width) as u64, (range.len() * width) as u64, "a piece")?,
                *width,
            ),
        })
    }
}

/// The array whose elements are those of the pieces, one after another.
pub(crate) fn join(
    dtype: DType,
    shape: &[usize],
    pieces: impl IntoIterator<Item = Piece>,
) -> Result<LazyArray> {
    let with_start =
        |end: &mut usize, piece: Piece| Some((std::mem::replace(end, *end + piece.len()), piece));
    let pieces: Arc<[_]> = pieces.into_iter().scan(0, with_start).collect();
    LazyArray::in_ranges(dtype, shape, Order::C, move |range, backend| {
        let first = pieces.partition_point(|(start, piece)| start + piece.len() <= range.start);
        let touched = pieces[first..].iter().take_while(|(start, _)| *start < range.end);
        let cut = |(start, piece): &(usize, Piece)| {
            piece.slice(range.start.saturating_sub(*start)..piece.len().min(range.end - start))
        };
        load(dtype, &touched.map(cut).collect::<Result<Vec<_>>>()?, backend)
    })
}

fn load(dtype: DType, pieces: &[Piece], backend: &dyn Backend) -> Result<NDArray> {
    let loaded = |piece: &Piece| if let Piece::Loaded(vector) = piece { Some(vector.clone()) } else { None };
    match pieces.iter().map(loaded).collect::<Option<Vec<_>>>().as_deref() {
        Some([]) => return Ok(NDArray::zeros(dtype, &[0], Order::C)?),
        Some([one]) => return Ok(one.clone()),
        Some(vectors) => return Ok(NDArray::concatenate_on(vectors, 0, backend)?),
        None => {}
    }
    NDArray::from_bytes_with(dtype, pieces.iter().map(Piece::len).sum(), |mut rest| {
        let mut room =
            |piece: &Piece| rest.split_off_mut(..piece.len() * dtype.width()).expect("the lengths add up");
        let parts: Vec<_> = pieces.iter().map(|piece| (piece, room(piece))).collect();
        let (across, within): (&dyn Backend, &dyn Backend) =
            if pieces.len() > 1 { (backend, &Serial) } else { (&Serial, backend) };
        let fill = |(piece, room): (&Piece, &mut [u8])| match piece {
            Piece::Loaded(vector) => Ok(vector.to_bytes().map(|bytes| room.copy_from_slice(&bytes))?),
            Piece::Stored(bytes, _) => bytes.fill(0, room, within),
        };
        try_map(across, parts.into_iter(), fill).map(drop)
    })
}
