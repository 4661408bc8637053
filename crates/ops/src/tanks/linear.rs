use std::sync::{Arc, OnceLock};

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{DType, NDArray, Order};
use serde::{Deserialize, Serialize};

use super::{Cast, joined};
use crate::error::ensure;
use crate::kernels::matmul::Affine;
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Result, Tank, Type, Values, WayBack};

/// `(a - mean) @ matrix` over the last axis, in `f64`. PCA and whitening are fitted to this.
///
/// The estimate is `target @ inverse + mean`. With fewer outputs than inputs, the residual holds the rest.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(try_from = "Saved")]
pub struct Linear {
    /// A number for each input. Default zeros.
    mean: NDArray,
    /// A row for each input, and a column for each output.
    matrix: NDArray,
    /// A row for each output. The default is the pseudo-inverse, which is then saved with the graph.
    inverse: NDArray,
    // Laid out for the kernel when each direction first runs.
    #[serde(skip)]
    prepared: Arc<[OnceLock<Result<Affine>>; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    mean: Option<NDArray>,
    matrix: NDArray,
    inverse: Option<NDArray>,
}

impl TryFrom<Saved> for Linear {
    type Error = Error;

    fn try_from(Saved { mean, matrix, inverse }: Saved) -> Result<Self> {
        #[cfg(feature = "nalgebra")]
        let inverse = inverse.map_or_else(|| crate::kernels::decompose::pseudo_inverse(&matrix), Ok)?;
        #[cfg(not(feature = "nalgebra"))]
        let inverse = inverse
            .ok_or_else(|| Error::Parameter("without the feature `nalgebra`, it needs an inverse".into()))?;
        let linear = Self::with_inverse(&matrix, &inverse)?;
        mean.map_or(Ok(linear.clone()), |mean| linear.centered_on(&mean))
    }
}

impl Linear {
    /// The product with `matrix`, which has a row for each input. Its pseudo-inverse gives the estimate.
    #[cfg(feature = "nalgebra")]
    pub fn new(matrix: &NDArray) -> Result<Self> {
        Saved { mean: None, matrix: matrix.clone(), inverse: None }.try_into()
    }

    /// The product with `matrix`, and with `inverse` for the estimate.
    pub fn with_inverse(matrix: &NDArray, inverse: &NDArray) -> Result<Self> {
        let fits = matrix.rank() == 2 && inverse.transpose().shape() == matrix.shape();
        ensure(fits, "the matrix must have two axes, and its inverse the same the other way round")?;
        let mean = NDArray::zeros(DType::F64, &matrix.shape()[..1], Order::C)?;
        Ok(Self {
            mean,
            matrix: matrix.cast(DType::F64)?,
            inverse: inverse.cast(DType::F64)?,
            prepared: Arc::default(),
        })
    }

    /// The same after subtracting `mean`.
    pub fn centered_on(self, mean: &NDArray) -> Result<Self> {
        ensure(mean.shape() == self.mean.shape(), "the mean must have a number for each row of the matrix")?;
        Ok(Self { mean: mean.cast(DType::F64)?, prepared: Arc::default(), ..self })
    }

    fn apply(&self, a: &NDArray, is_forward: bool, backend: &dyn pourback_core::Backend) -> Result<NDArray> {
        let prepare = || match is_forward {
            true => Affine::new(Some(&self.mean), &self.matrix, None),
            false => Affine::new(None, &self.inverse, Some(&self.mean)),
        };
        let affine =
            self.prepared[usize::from(is_forward)].get_or_init(prepare).as_ref().map_err(Error::clone)?;
        let (outer, width) = a.shape().split_at(a.rank() - 1);
        Error::check_count("columns", affine.inputs(), width[0])?;
        let rows = a.cast_on(DType::F64, backend)?.to_order_on(Order::C, backend)?;
        let product = affine.apply(&rows.values()?, outer.iter().product(), backend)?;
        Ok(NDArray::from_shape_vec(product, &joined(outer, &[affine.outputs()]), Order::C)?)
    }
}

impl Tank for Linear {
    fn name(&self) -> &str {
        "linear"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (rows, columns) = (self.matrix.shape()[0], self.matrix.shape()[1]);
        match inputs[0].require("a", "numbers", DType::is_number)?.1 {
            [outer @ .., width] if width.is_none_or(|width| width == rows) => {
                Ok(vec![Type::new(DType::F64, joined(outer, &[Some(columns)]))])
            }
            _ => Err(Error::slot("a", format!("a last axis of {rows}"), inputs[0])),
        }
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Approximate, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        arrays([self.apply(forth.input(0)?, true, forth.backend)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([Cast::back(
            &self.apply(back.output(0)?, false, back.backend)?,
            back.input_type(0)?.0,
            back.backend,
        )?])
    }
}
