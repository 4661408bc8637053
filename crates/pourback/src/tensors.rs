//! The tensors of a poured folder, and where each column's values go in them.

use std::path::{Path, PathBuf};

use pourback_core::{DType, NDArray};
use pourback_io::{LazyArray, Source, npy};
use pourback_ops::Value;
use pourback_ops::fit::Column;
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
}

/// Something for each [`Tensor`].
pub(crate) type PerTensor<T> = [T; 3];

impl Tensor {
    /// Every tensor.
    pub const ALL: [Self; 3] = [Self::Numbers, Self::Missing, Self::Categories];

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        ["numbers", "missing", "categories"][self as usize]
    }

    /// The name of its file in a poured folder.
    pub const fn file_name(self) -> &'static str {
        ["numbers.npy", "missing.npy", "categories.npy"][self as usize]
    }

    pub(crate) const fn dtype(self, floats: DType) -> DType {
        [floats, DType::Bool, DType::I32][self as usize]
    }
}

/// Where each tap of each column goes. Columns fill a tensor in their own order.
#[derive(Debug, Clone, Default)]
pub(crate) struct Placement {
    pub taps: Vec<Vec<(Tensor, usize)>>,
    pub widths: PerTensor<usize>,
}

impl Placement {
    pub fn new(columns: &[Column]) -> Result<Self> {
        let mut widths = [0; 3];
        let mut place = |(name, _)| {
            let tensor = Tensor::ALL.into_iter().find(|tensor| tensor.name() == name);
            let tensor = tensor.ok_or_else(|| ErrorKind::BadFit(format!("there is no tensor {name:?}")))?;
            widths[tensor as usize] += 1;
            Ok((tensor, widths[tensor as usize] - 1))
        };
        let taps = columns
            .iter()
            .map(|column| column.graph.taps().map(&mut place).collect())
            .collect::<Result<_>>()?;
        Ok(Self { taps, widths })
    }

    /// The tensors that have columns.
    pub fn tensors(&self) -> impl Iterator<Item = Tensor> {
        Tensor::ALL.into_iter().filter(|&tensor| self.widths[tensor as usize] > 0)
    }

    /// One column's taps, out of the columns of each tensor. `None` if some tensor has none.
    pub fn gather(&self, column: usize, vectors: &PerTensor<Vec<NDArray>>) -> Option<Vec<Value>> {
        self.taps[column]
            .iter()
            .map(|&(tensor, index)| Some(vectors[tensor as usize].get(index)?.clone().into()))
            .collect()
    }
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
    pub fn rows(&mut self, rows: std::ops::Range<usize>, dtype: DType) -> Result<NDArray> {
        let rows = self.reader.rows(rows).at(&self.path)?;
        Ok(if rows.dtype() == npy::stored_dtype(dtype) { rows.reinterpret(dtype)? } else { rows })
    }
}
