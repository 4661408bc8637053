//! Between a row-major matrix and its columns.

use crate::buffer::{Buffer, Data, Word, with_buffer};
use crate::copy::row_major;
use crate::layout::Layout;
use crate::{Auto, DType, Error, NDArray, Order, Result, simd};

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

fn stack<T: Word>(_: &Buffer<'_, T>, columns: &[NDArray], rows: usize) -> Result<Vec<T>> {
    fn scatter<T: Copy, const N: usize>(columns: [&[T]; N], matrix: &mut [T], width: usize, first: usize) {
        let rows = matrix.len() / width;
        let columns = columns.map(|column| &column[..rows]);
        for (row, cells) in (0..rows).zip(matrix.chunks_exact_mut(width)) {
            let cells = cells[first..].first_chunk_mut::<N>().expect("the group lies within the row");
            (0..N).for_each(|column| cells[column] = columns[column][row]);
        }
    }
    let columns = columns.iter().map(|column| column.words::<T>(&Auto)).collect::<Result<Vec<_>>>()?;
    let width = columns.len();
    let mut matrix = vec![T::default(); rows * width];
    let grouped = width - width % GROUP;
    for first in (0..grouped).step_by(GROUP) {
        scatter::<T, GROUP>(
            std::array::from_fn(|offset| &*columns[first + offset]),
            &mut matrix,
            width,
            first,
        );
    }
    for (first, column) in columns.iter().enumerate().skip(grouped) {
        scatter([column], &mut matrix, width, first);
    }
    Ok(matrix)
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
