//! To and from the `nalgebra` crate, whose matrices are column-major. A vector is one column.

use nalgebra::{DMatrix, DMatrixView, Dim, Dyn, Matrix, Scalar, VecStorage};

use crate::{CowArray, Error, NDArray, Number, Order, Result};

impl CowArray<'_> {
    /// A typed view of a vector or a matrix, without a copy. `nalgebra` needs positive strides.
    pub fn as_nalgebra<T: Number + Scalar>(&self) -> Result<DMatrixView<'_, T, Dyn, Dyn>> {
        let values = &T::as_values(self.buffer::<T>()?.as_slice())[self.0.layout.offset..];
        let (rows, columns) = self.matrix_shape()?;
        let stride = |axis: usize| match (self.shape().get(axis), self.strides().get(axis)) {
            _ if self.is_empty() => Ok([1, rows][axis]),
            (Some(2..), Some(&stride @ 1..)) => Ok(stride as usize),
            (Some(2..), _) => Err(Error::NeedsCopy),
            _ => Ok(1),
        };
        Ok(DMatrixView::from_slice_with_strides(values, rows, columns, stride(0)?, stride(1)?))
    }

    fn matrix_shape(&self) -> Result<(usize, usize)> {
        match *self.shape() {
            [rows] => Ok((rows, 1)),
            [rows, columns] => Ok((rows, columns)),
            _ => Err(Error::NotAMatrix(self.shape().to_vec())),
        }
    }
}

impl<T: Number + Scalar> TryFrom<CowArray<'_>> for DMatrix<T> {
    type Error = Error;

    /// Takes the values over without a copy, if they are in Fortran order and nothing shares them.
    fn try_from(array: CowArray<'_>) -> Result<Self> {
        let (rows, columns) = array.matrix_shape()?;
        Ok(Self::from_vec(rows, columns, array.reshape_in(&[rows * columns], Order::F)?.into_vec()?))
    }
}

impl<T: Number + Scalar, C: Dim> From<Matrix<T, Dyn, C, VecStorage<T, Dyn, C>>> for CowArray<'_>
where
    VecStorage<T, Dyn, C>: nalgebra::RawStorage<T, Dyn, C>,
{
    /// Takes a `DMatrix` or a `DVector` over without a copy. The result has rank 2 or rank 1.
    fn from(matrix: Matrix<T, Dyn, C, VecStorage<T, Dyn, C>>) -> Self {
        let (rows, columns) = matrix.shape();
        let shape = if C::try_to_usize() == Some(1) { &[rows][..] } else { &[rows, columns] };
        NDArray::from_shape_vec(matrix.data.into(), shape, Order::F).expect("a matrix fills its shape")
    }
}

impl<'a, T: Number + Scalar> From<&'a DMatrix<T>> for CowArray<'a> {
    /// Borrows the values.
    fn from(matrix: &'a DMatrix<T>) -> Self {
        let (rows, columns) = matrix.shape();
        Self::from_slice(matrix.as_slice(), &[rows, columns], Order::F).expect("a matrix fills its shape")
    }
}
