//! The decompositions of matrices, which are nalgebra's.

use nalgebra::DMatrix;
use pourback_core::{DType, NDArray, Order};

use crate::error::ensure;
use crate::{Error, Result};

/// Far more than a finite matrix takes, so that nothing runs for ever.
const MOST_ITERATIONS: usize = 1_000_000;

pub(crate) fn to_matrix(array: &NDArray) -> Result<DMatrix<f64>> {
    let &[rows, columns] = array.shape() else {
        return Err(pourback_core::Error::NotAMatrix(array.shape().into()).into());
    };
    Ok(DMatrix::from_row_slice(rows, columns, &array.cast(DType::F64)?.values()?))
}

pub(crate) fn to_array(matrix: &DMatrix<f64>) -> Result<NDArray> {
    Ok(NDArray::from_shape_vec(matrix.as_slice().into(), &[matrix.nrows(), matrix.ncols()], Order::F)?)
}

fn check(matrix: &DMatrix<f64>) -> Result<()> {
    ensure(
        !matrix.is_empty() && matrix.iter().all(|value| value.is_finite()),
        "the matrix must have numbers, all finite",
    )
}

fn unsettled() -> Error {
    Error::Parameter("the decomposition of the matrix does not converge".into())
}

pub(crate) fn pseudo_inverse(array: &NDArray) -> Result<NDArray> {
    let matrix = to_matrix(array)?;
    check(&matrix)?;
    let size = matrix.nrows().max(matrix.ncols()) as f64;
    let svd = matrix.try_svd(true, true, f64::EPSILON, MOST_ITERATIONS).ok_or_else(unsettled)?;
    let noise = svd.singular_values.max() * size * f64::EPSILON;
    to_array(&svd.pseudo_inverse(noise).map_err(|_| unsettled())?)
}

/// The eigenvalues of a symmetric matrix from the greatest down, and their vectors as columns.
///
/// The largest element of each vector is positive, as in scikit-learn.
pub(crate) fn principal_axes(symmetric: DMatrix<f64>) -> Result<(Vec<f64>, DMatrix<f64>)> {
    check(&symmetric)?;
    let eigen = symmetric.try_symmetric_eigen(f64::EPSILON, MOST_ITERATIONS).ok_or_else(unsettled)?;
    let mut order: Vec<_> = (0..eigen.eigenvalues.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let mut vectors = eigen.eigenvectors.select_columns(&order);
    for mut vector in vectors.column_iter_mut() {
        vector *= vector[vector.iamax()].signum();
    }
    Ok((order.into_iter().map(|axis| eigen.eigenvalues[axis]).collect(), vectors))
}
