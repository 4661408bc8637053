//! Between a row-major matrix and its columns.

use std::borrow::Cow;

use crate::buffer::{Buffer, Data, Word, with_buffer};
use crate::copy::row_major;
use crate::layout::Layout;
use crate::memory::Slots;
use crate::{Auto, DType, Error, NDArray, Number, Order, Result, simd};

/// Columns moved together, so that each visit to a row of the matrix uses a good part of a cache line.
const GROUP: usize = 8;

impl NDArray {
    /// The matrix whose columns are the given vectors, which share a dtype and a length.
    pub fn from_columns(columns: &[Self]) -> Result<Self> {
        let first = columns.first().ok_or(Error::NothingToJoin)?;
        let rows = first.len();
        for column in columns {
            if column.dtype() != first.dtype() {
                return Err(Error::WrongDType { expected: first.dtype(), found: column.dtype() });
            }
            if column.shape() != [rows] {
                return Err(Error::Join(first.shape().to_vec(), column.shape().to_vec()));
            }
        }
        if first.dtype() == DType::Bool {
            return Self::from_vec(stack_mask(columns, rows)?).reshape(&[rows, columns.len()]);
        }
        let columns = Self::share_text(columns)?;
        let data = with_buffer!(&first.0.data, buffer => Data::from(stack(buffer, &columns, rows)?));
        Ok(columns[0].with_data(data, Layout::dense(&[rows, columns.len()], Order::C)?))
    }

    /// The columns of a matrix, each as a contiguous vector.
    pub fn to_columns(&self) -> Result<Vec<Self>> {
        let &[rows, width] = self.shape() else {
            return Err(Error::Axis { axis: 1, rank: self.rank() });
        };
        if self.values().is_ok_and(|mask| !any(&mask)) {
            return Ok(vec![Self::from_vec(vec![false; rows]); width]);
        }
        Ok(with_buffer!(&self.0.data, buffer => {
            let columns = unstack(&row_major(buffer.as_slice(), &self.0.layout, &Auto)?, rows, width);
            columns.into_iter().map(|column| self.with_data(column.into(), Layout::vector(rows))).collect()
        }))
    }
}

impl<T: Number> Slots<'_, T> {
    /// Writes the rows of the matrix whose columns are those of some vectors and matrices, which share a length.
    pub fn side_by_side(&mut self, parts: &[NDArray]) -> Result<()> {
        /// A tile of the matrix stays in the first-level cache while it is filled, unless its rows are very long.
        const TILE_BYTES: usize = 16 << 10;
        const FEWEST_TILE_ROWS: usize = 32;
        let rows = parts.first().ok_or(Error::NothingToJoin)?.extent(0)?;
        let parts =
            parts.iter().map(|part| with_width::<T>(part, rows, &parts[0])).collect::<Result<Vec<_>>>()?;
        let width = parts.iter().map(|&(_, width)| width).sum::<usize>();
        let step = (TILE_BYTES / size_of::<T>() / width.max(1)).max(FEWEST_TILE_ROWS);
        let (mut room, mut vectors) = (vec![T::default(); step.min(rows) * width], Vec::new());
        for start in (0..if width == 0 { 0 } else { rows }).step_by(step) {
            let (tile, mut first) = (&mut room[..step.min(rows - start) * width], 0);
            for run in parts.chunk_by(|a, b| a.1 == 1 && b.1 == 1) {
                if let [(matrix, own @ (0 | 2..))] = run {
                    let sources = matrix[start * own..].chunks_exact(*own.max(&1));
                    tile.chunks_exact_mut(width)
                        .zip(sources)
                        .for_each(|(row, source)| row[first..][..*own].copy_from_slice(source));
                    first += own;
                } else {
                    vectors.clear();
                    vectors.extend(run.iter().map(|(vector, _)| &vector[start..]));
                    scatter_all(&vectors, tile, width, first);
                    first += run.len();
                }
            }
            self.copy(tile);
        }
        Ok(())
    }
}

/// The values of a vector or a matrix that has as many `rows` as `first`, and how many each row has.
fn with_width<'a, T: Number>(
    part: &'a NDArray,
    rows: usize,
    first: &NDArray,
) -> Result<(Cow<'a, [T]>, usize)> {
    let width = match *part.shape() {
        [own] if own == rows => 1,
        [own, width] if own == rows => width,
        _ => return Err(Error::Join(first.shape().to_vec(), part.shape().to_vec())),
    };
    Ok((part.values()?, width))
}

fn stack<T: Word>(_: &Buffer<'_, T>, columns: &[NDArray], rows: usize) -> Result<Vec<T>> {
    let columns = columns.iter().map(|column| column.words::<T>(&Auto)).collect::<Result<Vec<_>>>()?;
    let mut matrix = vec![T::default(); rows * columns.len()];
    scatter_all(&Vec::from_iter(columns.iter().map(|column| &**column)), &mut matrix, columns.len(), 0);
    Ok(matrix)
}

/// Fills the columns of a matrix from `first` on.
fn scatter_all<T: Copy>(columns: &[&[T]], matrix: &mut [T], width: usize, first: usize) {
    fn scatter<T: Copy, const N: usize>(columns: [&[T]; N], matrix: &mut [T], width: usize, first: usize) {
        let rows = matrix.len() / width;
        let columns = columns.map(|column| &column[..rows]);
        for (row, cells) in (0..rows).zip(matrix.chunks_exact_mut(width)) {
            let cells = cells[first..].first_chunk_mut::<N>().expect("the group lies within the row");
            (0..N).for_each(|column| cells[column] = columns[column][row]);
        }
    }
    let (groups, rest) = columns.as_chunks::<GROUP>();
    for (&group, first) in groups.iter().zip((first..).step_by(GROUP)) {
        scatter(group, matrix, width, first);
    }
    for (&column, first) in rest.iter().zip(first + groups.len() * GROUP..) {
        scatter([column], matrix, width, first);
    }
}

/// Most columns of a mask are all false, and need no work.
fn stack_mask(columns: &[NDArray], rows: usize) -> Result<Vec<bool>> {
    let mut matrix = vec![false; rows * columns.len()];
    for (index, column) in columns.iter().enumerate() {
        let column = column.values::<bool>()?;
        if any(&column) {
            matrix.chunks_exact_mut(columns.len()).zip(&*column).for_each(|(row, &flag)| row[index] = flag);
        }
    }
    Ok(matrix)
}

fn any(flags: &[bool]) -> bool {
    simd::fold(bytemuck::cast_slice::<bool, u8>(flags), 0, |any, flag| any | flag) != 0
}

fn unstack<T: Word>(matrix: &[T], rows: usize, width: usize) -> Vec<Vec<T>> {
    /// Rows read at a time: few enough to stay in the first-level cache from one column to the next.
    const TILE: usize = 128;
    let mut columns: Vec<Vec<T>> = (0..width).map(|_| Vec::with_capacity(rows)).collect();
    for tile in matrix.chunks(TILE * width.max(1)) {
        for (index, column) in columns.iter_mut().enumerate() {
            column.extend(tile.chunks_exact(width).map(|row| row[index]));
        }
    }
    columns
}
