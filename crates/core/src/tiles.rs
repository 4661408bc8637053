//! Copying a view whose last axis is not the one along which its elements are neighbours.
//!
//! Walking such a view in order would use one element of each cache line that it loads. So the output is
//! seen as matrices, whose rows run along the axis that is close in the source, and is written in tiles.

use fearless_simd::{Simd, SimdBase};

use crate::buffer::Word;
use crate::layout::{Positions, Step};
use crate::{Backend, Result, Span, memory, vectorized};

const ROWS: usize = 32;
const COLUMNS: usize = 64;
/// Fewer rows than this would not use a whole cache line of each column.
const LEAST_ROWS: usize = 16;
/// A smaller array is in the cache anyway.
const LEAST_BYTES: usize = 16 << 10;

type Tile<W> = [[W; ROWS]; COLUMNS];

/// The axis to use for rows, if tiles are worth it.
pub(crate) fn axis_to_tile<W>(steps: &[Step]) -> Option<usize> {
    let (last, outer) = steps.split_last()?;
    let len: usize = steps.iter().map(|step| step.extent).product();
    let axis = outer.iter().rposition(|step| step.stride == 1 && step.extent >= LEAST_ROWS)?;
    (last.stride.unsigned_abs() > 1 && len * size_of::<W>() >= LEAST_BYTES).then_some(axis)
}

pub(crate) fn transpose<W: Word>(
    words: &[W],
    offset: usize,
    steps: &[Step],
    axis: usize,
    backend: &dyn Backend,
) -> Result<Vec<W>> {
    let (outer, height, inner) = (&steps[..axis], steps[axis].extent, &steps[axis + 1..]);
    let width: usize = inner.iter().map(|step| step.extent).product();
    let len = outer.iter().map(|step| step.extent).product::<usize>() * height * width;
    let mut output = memory::zeroed(len)?;
    memory::in_parts(&mut output, LEAST_ROWS * width, backend, |start, mut output| {
        let first_row = start / width;
        let mut matrices = Positions::new(outer, offset, first_row / height);
        let mut row = first_row % height;
        let mut tile = [[W::default(); ROWS]; COLUMNS];
        while !output.is_empty() {
            let rows = (height - row).min(output.len() / width);
            let matrix = output.split_off_mut(..rows * width).expect("the rows were counted");
            fill_matrix(words, Positions::new(inner, matrices.advance() + row, 0), matrix, width, &mut tile);
            row = 0;
        }
    });
    Ok(output)
}

/// `tops` gives where each column starts in `words`. Its elements follow one another there.
fn fill_matrix<W: Word>(
    words: &[W],
    mut tops: Positions<'_>,
    matrix: &mut [W],
    width: usize,
    tile: &mut Tile<W>,
) {
    let (height, mut starts) = (matrix.len() / width, [0; COLUMNS]);
    for left in (0..width).step_by(COLUMNS) {
        let starts = &mut starts[..COLUMNS.min(width - left)];
        starts.fill_with(|| tops.advance());
        for top in (0..height).step_by(ROWS) {
            // Columns a power of two apart would evict each other, so each is read just once.
            for (column, &start) in tile.iter_mut().zip(&*starts) {
                match words[start + top..].first_chunk() {
                    Some(whole) => *column = *whole,
                    None => copy_last_words(&words[start + top..], column),
                }
            }
            let (tile, rows) = (&tile[..starts.len()], ROWS.min(height - top));
            let corner = &mut matrix[top * width + left..];
            let (rows_done, columns_done) = W::shuffle(tile, rows, corner, width);
            let edge_rows = if columns_done < tile.len() { 0..rows } else { rows_done..rows };
            for row in edge_rows {
                let done = if row < rows_done { columns_done } else { 0 };
                let cells = corner[row * width + done..].iter_mut().zip(&tile[done..]);
                cells.for_each(|(cell, column)| *cell = column[row]);
            }
        }
    }
}

/// Out of line, or the compiler would join it with the copy of fixed size into one call.
#[cold]
#[inline(never)]
fn copy_last_words<W: Copy>(words: &[W], column: &mut [W; ROWS]) {
    column[..words.len()].copy_from_slice(words);
}

/// Transposition of squares of 16 bytes a side, in vector registers.
pub trait Shuffle: Sized {
    /// Writes the whole squares in the first `rows` of `tile` to rows that are `width` apart. Gives the
    /// rows and the columns that they cover.
    fn shuffle(_tile: &[[Self; ROWS]], _rows: usize, _corner: &mut [Self], _width: usize) -> (usize, usize) {
        (0, 0)
    }
}

impl Shuffle for bool {}
impl Shuffle for Span {}

macro_rules! shuffles {
    ($($word:ty: $vector:ident $lanes:literal),*) => {$(
        impl Shuffle for $word {
            fn shuffle(tile: &[[Self; ROWS]], rows: usize, corner: &mut [Self], width: usize) -> (usize, usize) {
                vectorized!(simd => shuffle::<_, fearless_simd::$vector<_>, $lanes>(simd, tile, rows, corner, width))
            }
        }
    )*};
}

shuffles!(u8: u8x16 16, u16: u16x8 8, u32: u32x4 4, u64: u64x2 2);

#[inline(always)]
fn shuffle<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    tile: &[[V::Element; ROWS]],
    rows: usize,
    corner: &mut [V::Element],
    width: usize,
) -> (usize, usize) {
    let (squares, bands) = (tile.as_chunks::<N>().0, rows.min(ROWS) / N);
    for band in 0..bands {
        let band_rows = &mut corner[band * N * width..][..(N - 1) * width + squares.len() * N];
        for (at, square) in squares.iter().enumerate() {
            let mut lines = [V::from_slice(simd, &square[0][band * N..][..N]); N];
            for column in 1..N {
                lines[column] = V::from_slice(simd, &square[column][band * N..][..N]);
            }
            // Each round moves one bit of an element's row number into its column number.
            for _ in 0..N.ilog2() {
                let before = lines;
                for pair in 0..N / 2 {
                    (lines[2 * pair], lines[2 * pair + 1]) = before[pair].interleave(before[pair + N / 2]);
                }
            }
            for (row, line) in lines.iter().enumerate() {
                line.store_slice(&mut band_rows[row * width + at * N..][..N]);
            }
        }
    }
    (bands * N, squares.len() * N)
}
