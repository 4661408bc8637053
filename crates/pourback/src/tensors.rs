//! The tensors of a poured folder.

use std::path::{Path, PathBuf};

use pourback_core::{DType, NDArray};
use pourback_io::{LazyArray, Source, npy};
use serde::Serialize;

use crate::error::At;
use crate::{ErrorKind, Result};

/// A matrix with a row for each record. A column's graph has a tap, by the same name, for each that it feeds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tensor {
    /// Scaled numbers, datetimes and booleans.
    Numbers,
    /// Whether each of those was missing.
    Missing,
    /// The ids of categories.
    Categories,
    /// What is to be predicted.
    Target,
}

/// Something for each [`Tensor`].
pub(crate) type PerTensor<T> = [T; 4];

/// Some rows of the tensors that there are.
pub(crate) type Matrices = PerTensor<Option<NDArray>>;

impl Tensor {
    /// Every tensor.
    pub const ALL: [Self; 4] = [Self::Numbers, Self::Missing, Self::Categories, Self::Target];

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        ["numbers", "missing", "categories", "target"][self as usize]
    }

    /// The name of its file in a poured folder.
    pub const fn file_name(self) -> &'static str {
        ["numbers.npy", "missing.npy", "categories.npy", "target.npy"][self as usize]
    }
}

pub(crate) fn take_rows(matrices: &Matrices, rows: &[usize]) -> Result<Matrices> {
    let mut taken = Matrices::default();
    for (taken, matrix) in taken.iter_mut().zip(matrices) {
        *taken = matrix.as_ref().map(|matrix| matrix.take_rows(rows)).transpose()?;
    }
    Ok(taken)
}

/// An open `.npy` file that names itself in errors.
pub(crate) struct NpyFile {
    pub path: PathBuf,
    reader: npy::Reader,
}

impl NpyFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = Self { path: path.into(), reader: npy::Reader::new(&Source::open(path)?).at(path)? };
        if file.dtype().is_number() { Ok(file) } else { Err(file.mismatch("an array of numbers".into())) }
    }

    pub fn array(&self) -> &LazyArray {
        self.reader.array()
    }

    pub fn dtype(&self) -> DType {
        self.array().dtype()
    }

    pub fn shape(&self) -> &[usize] {
        self.array().shape()
    }

    pub fn describe(&self) -> String {
        format!("{} {:?}", self.dtype(), self.shape())
    }

    /// The error for a file that holds something other than `expected`.
    pub fn mismatch(&self, expected: String) -> crate::Error {
        crate::Error::from(ErrorKind::WrongTensor { expected, found: self.describe() }).at(&self.path)
    }

    /// Reads rows. If the file stores `dtype` under another name, they are given as `dtype`.
    pub fn rows(&self, rows: std::ops::Range<usize>, dtype: DType) -> Result<NDArray> {
        let rows = self.reader.rows(rows).at(&self.path)?;
        Ok(if rows.dtype() == npy::stored_dtype(dtype) { rows.reinterpret(dtype)? } else { rows })
    }
}
