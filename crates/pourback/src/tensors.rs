//! The tensors of a poured folder.

use std::ops::Range;
use std::path::{Path, PathBuf};

use pourback_core::{DType, NDArray, Order};
use pourback_io::{LazyArray, Source, checksum, npy};
use serde::Serialize;

use crate::error::At;
use crate::store::Store;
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

/// An array to read.
#[derive(Debug, Clone)]
pub enum ArraySource {
    /// A `.npy` file.
    File(PathBuf),
    /// An array in memory.
    Memory(NDArray),
}

impl From<PathBuf> for ArraySource {
    fn from(path: PathBuf) -> Self {
        Self::File(path)
    }
}

impl From<NDArray> for ArraySource {
    fn from(array: NDArray) -> Self {
        Self::Memory(array)
    }
}

/// An open `.npy` file, or an array in place of one, that names itself in errors.
pub(crate) struct NpyFile {
    pub path: PathBuf,
    reader: npy::Reader,
}

impl NpyFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(path.into(), npy::Reader::new(&Source::open(path)?).at(path)?)
    }

    /// An array in memory is called by `name`.
    pub fn given(source: &ArraySource, name: &str) -> Result<Self> {
        match source {
            ArraySource::File(path) => Self::open(path),
            ArraySource::Memory(array) => Self::new(name.into(), array.to_order(Order::C)?.into()),
        }
    }

    fn new(path: PathBuf, reader: npy::Reader) -> Result<Self> {
        let file = Self { path, reader };
        if file.dtype().is_number() { Ok(file) } else { Err(file.mismatch("an array of numbers".into())) }
    }

    /// Opens a tensor of a folder, and checks that it has the dtype and the shape that were poured.
    pub fn open_poured(folder: &Store, name: &str, dtype: DType, shape: &[usize]) -> Result<Self> {
        let (path, dtype) = (folder.path.join(name), npy::stored_dtype(dtype));
        let file = Self::new(path.clone(), npy::Reader::new(&folder.open(name)?).at(&path)?)?;
        if (file.dtype(), file.shape()) != (dtype, shape) {
            return Err(ErrorKind::ChangedShape {
                expected: format!("{dtype} {shape:?}"),
                found: file.describe(),
            })
            .at(&path);
        }
        Ok(file)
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
    pub fn rows(&self, rows: Range<usize>, dtype: DType) -> Result<NDArray> {
        let rows = self.reader.rows(rows).at(&self.path)?;
        Ok(if rows.dtype() == npy::stored_dtype(dtype) { rows.reinterpret(dtype)? } else { rows })
    }

    /// Reads rows that must have this checksum.
    pub fn checked_rows(&self, rows: Range<usize>, dtype: DType, expected: u64) -> Result<NDArray> {
        self.unchanged(self.rows(rows.clone(), dtype)?, rows, expected)
    }

    /// Of row splits, where the elements of `rows` are, and where each of those ends counting from the first. The ends
    /// must have this checksum, and the elements must start at `start` if that is known.
    pub fn checked_splits(
        &self,
        rows: Range<usize>,
        start: Option<usize>,
        expected: u64,
    ) -> Result<(Range<usize>, NDArray)> {
        let splits = self.rows(rows.start..rows.end.saturating_add(1), DType::I64)?.into_vec::<i64>()?;
        let (first, last) = (splits[0] as usize, splits[splits.len() - 1] as usize);
        if start.is_some_and(|start| start != first) {
            return Err(self.changed(rows));
        }
        let ends = NDArray::from_vec(splits[1..].iter().map(|split| split.wrapping_sub(splits[0])).collect());
        Ok((first..last, self.unchanged(ends, rows, expected)?))
    }

    fn unchanged(&self, values: NDArray, rows: Range<usize>, expected: u64) -> Result<NDArray> {
        if checksum(&values.to_bytes()?) == expected { Ok(values) } else { Err(self.changed(rows)) }
    }

    fn changed(&self, rows: Range<usize>) -> crate::Error {
        let (first, last) = (rows.start as u64, rows.end.saturating_sub(1) as u64);
        crate::Error::from(ErrorKind::ChangedRows { first, last }).at(&self.path)
    }
}
