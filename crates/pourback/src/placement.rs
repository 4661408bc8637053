//! Where each column's values go in the tensors.

use pourback_core::{DType, NDArray, s};
use pourback_ops::fit::Column;
use pourback_ops::{Ends, Value};

use crate::tensors::{Matrices, PerTensor};
use crate::{Error, ErrorKind, Result, Tensor};

/// The columns of a tensor that one tap fills.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub tensor: Tensor,
    pub start: usize,
    /// `None` for a tap that is a vector.
    pub width: Option<usize>,
}

impl Place {
    /// How many columns it fills.
    pub fn len(self) -> usize {
        self.width.unwrap_or(1)
    }

    /// A view of its part of the tensor.
    pub fn within(self, matrix: &NDArray) -> Result<NDArray> {
        Ok(match self.width {
            Some(width) => matrix.slice_axis(1, self.start..self.start + width)?,
            None => matrix.slice(s![.., self.start as isize])?,
        })
    }
}

/// The place of each tap of each column.
#[derive(Debug, Clone)]
pub(crate) struct Placement {
    pub taps: Vec<Vec<Place>>,
    pub widths: PerTensor<usize>,
    pub dtypes: PerTensor<DType>,
}

impl Default for Placement {
    fn default() -> Self {
        Self { taps: Vec::new(), widths: [0; _], dtypes: [DType::F32, DType::Bool, DType::I32, DType::F32] }
    }
}

impl Placement {
    /// Columns fill a tensor in their own order, and the `targets` in theirs. A tap's name starts with that of its tensor.
    pub fn new(columns: &[Column], floats: DType, targets: &[usize]) -> Result<Self> {
        let mut placement = Self::default();
        placement.dtypes[Tensor::Numbers as usize] = floats;
        for (index, column) in columns.iter().enumerate() {
            let mut places = Vec::new();
            for (name, ty) in column.graph.taps() {
                let bad = || {
                    ErrorKind::BadFit(format!("the tap {name:?} of column {:?} fits no tensor", column.name))
                };
                let tensor = Tensor::ALL
                    .into_iter()
                    .find(|tensor| name.split('/').next() == Some(tensor.name()))
                    .ok_or_else(bad)?;
                let (dtype, width) = match ty.array()? {
                    (dtype, [_]) => (dtype, None),
                    (dtype, &[_, Some(width)]) if tensor != Tensor::Target => (dtype, Some(width)),
                    _ => return Err(bad().into()),
                };
                let mut start = placement.widths[tensor as usize];
                if tensor == Tensor::Target {
                    start = targets.iter().position(|&target| target == index).ok_or_else(bad)?;
                    placement.dtypes[tensor as usize] = dtype;
                }
                placement.widths[tensor as usize] += width.unwrap_or(1);
                places.push(Place { tensor, start, width });
            }
            placement.taps.push(places);
        }
        match placement.widths[Tensor::Target as usize] == targets.len() {
            true => Ok(placement),
            false => Err(ErrorKind::BadFit("the targets are not the columns that give them".into()).into()),
        }
    }

    /// The tensors that have columns.
    pub fn tensors(&self) -> impl Iterator<Item = Tensor> {
        Tensor::ALL.into_iter().filter(|&tensor| self.widths[tensor as usize] > 0)
    }

    /// The width of a tensor in its file. A lone target has none, being a vector.
    pub fn stored_width(&self, tensor: Tensor) -> Option<usize> {
        Some(self.widths[tensor as usize]).filter(|&width| tensor != Tensor::Target || width > 1)
    }

    /// The tensors, from the taps of each column.
    pub fn stack(&self, columns: Vec<Ends>) -> Result<Matrices> {
        let mut parts = PerTensor::<Vec<(usize, NDArray)>>::default();
        for (place, tap) in self.taps.iter().zip(columns).flat_map(|(places, taps)| places.iter().zip(taps)) {
            parts[place.tensor as usize].push((place.start, tap.into_array()?));
        }
        let mut matrices = Matrices::default();
        for (matrix, mut parts) in matrices.iter_mut().zip(parts).filter(|(_, parts)| !parts.is_empty()) {
            parts.sort_by_key(|&(start, _)| start);
            *matrix = Some(side_by_side(&Vec::from_iter(parts.into_iter().map(|(_, part)| part)))?);
        }
        Ok(matrices)
    }

    /// The inverse of [`stack`](Self::stack), for when most columns will be wanted.
    pub fn unstack(&self, matrices: Matrices) -> Result<Taps> {
        let mut taps = Taps::views(matrices);
        for (tensor, matrix) in Tensor::ALL.into_iter().zip(&taps.matrices) {
            // All columns at once is quicker than each by itself, unless most are not wanted as vectors.
            let vectors =
                self.taps.iter().flatten().filter(|place| place.tensor == tensor && place.width.is_none());
            if let Some(matrix) = matrix.as_ref().filter(|matrix| 2 * vectors.count() >= matrix.shape()[1]) {
                taps.vectors[tensor as usize] = matrix.to_columns()?;
            }
        }
        Ok(taps)
    }
}

/// The matrix, in C order, of some vectors and matrices.
fn side_by_side(parts: &[NDArray]) -> Result<NDArray> {
    let run =
        |run: &[NDArray]| if run[0].rank() == 1 { NDArray::from_columns(run) } else { Ok(run[0].clone()) };
    let runs =
        parts.chunk_by(|a, b| a.rank() == 1 && b.rank() == 1).map(run).collect::<Result<Vec<_>, _>>()?;
    Ok(if runs.len() == 1 {
        runs[0].to_order(pourback_core::Order::C)?
    } else {
        NDArray::concatenate(&runs, 1)?
    })
}

/// Some rows of some tensors, from which taps are taken.
pub(crate) struct Taps {
    pub matrices: Matrices,
    vectors: PerTensor<Vec<NDArray>>,
}

impl Taps {
    /// For when few columns will be wanted.
    pub fn views(matrices: Matrices) -> Self {
        Self { matrices, vectors: PerTensor::default() }
    }

    /// One tap, if its tensor is there.
    pub fn get(&self, place: Place) -> Result<Option<NDArray>> {
        match self.vectors[place.tensor as usize].get(place.start) {
            Some(vector) if place.width.is_none() => Ok(Some(vector.clone())),
            _ => self.matrices[place.tensor as usize].as_ref().map(|matrix| place.within(matrix)).transpose(),
        }
    }

    /// One tap, whose tensor must be there.
    pub fn tap(&self, place: Place) -> Result<NDArray> {
        self.get(place)?.ok_or_else(|| Error::from(pourback_ops::Error::NotGiven))
    }

    /// The taps of a column.
    pub fn all(&self, places: &[Place]) -> Result<Vec<Value>> {
        places.iter().map(|&place| self.tap(place).map(Value::from)).collect()
    }
}
