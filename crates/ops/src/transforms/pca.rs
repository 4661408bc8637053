use nalgebra::{DMatrix, DVector};
use pourback_core::{Auto, DType, NDArray, Order, try_map};

use super::{Intake, Transform, array, matrix};
use crate::error::ensure;
use crate::kernels::decompose::{principal_axes, to_array};
use crate::kernels::matmul::Affine;
use crate::tanks::Linear;
use crate::{Error, Result, Tube, Type, Value};

/// Principal components, as a [`Linear`] tank. The tap `components` has them from the greatest variance down.
///
/// Rows with a cell that is not finite are left out of the fit, and give no finite component. Variances have divisor *n*.
#[derive(Debug, Clone)]
pub struct Pca {
    intake: Intake,
    components: Option<usize>,
    whiten: bool,
    rotates_back: bool,
    scatter: Scatter,
}

/// A mean, and the sums of products of the distances from it.
#[derive(Debug, Clone)]
struct Scatter {
    count: f64,
    mean: DVector<f64>,
    products: DMatrix<f64>,
}

impl Scatter {
    fn empty(width: usize) -> Self {
        Self { count: 0.0, mean: DVector::zeros(width), products: DMatrix::zeros(width, width) }
    }

    fn of(rows: &NDArray) -> Result<Self> {
        let (width, wide) = (rows.shape()[1], rows.cast(DType::F64)?);
        let values = wide.values::<f64>()?;
        let mut finite = Vec::with_capacity(values.len());
        for row in
            values.chunks(width).filter(|row| row.iter().fold(true, |all, value| all & value.is_finite()))
        {
            finite.extend_from_slice(row);
        }
        // Each row is a column here, as nalgebra lays them out.
        let mut centered = DMatrix::from_vec(width, finite.len() / width, finite);
        let (count, mean) = (centered.ncols(), centered.column_mean());
        centered.column_iter_mut().for_each(|mut row| row -= &mean);
        let rows = NDArray::from_shape_vec(centered.as_slice().into(), &[count, width], Order::C)?;
        let products = product(&rows.transpose(), &rows)?.into_vec()?;
        Ok(Self { count: count as f64, mean, products: DMatrix::from_vec(width, width, products) })
    }

    /// The standard deviation along an axis, unless it is only the rounding of the columns that the axis mixes.
    fn spread_along(&self, axis: &[f64]) -> Option<f64> {
        let dot = |column: &[f64]| column.iter().zip(axis).map(|(a, b)| a * b).sum::<f64>();
        let squares = dot(&Vec::from_iter(self.products.as_slice().chunks(axis.len()).map(dot)));
        let reach: f64 =
            axis.iter().zip(&self.products.diagonal()).map(|(part, own)| part.abs() * own.sqrt()).sum();
        (squares > reach * reach * axis.len() as f64 * f64::EPSILON).then(|| (squares / self.count).sqrt())
    }

    fn merge(&mut self, other: Self) {
        if other.count > 0.0 {
            let (distance, share) = (other.mean - &self.mean, other.count / (self.count + other.count));
            self.products += other.products;
            self.products.ger(self.count * share, &distance, &distance, 1.0);
            self.mean += distance * share;
            self.count += other.count;
        }
    }
}

/// nalgebra's own product rounds differently from one CPU to the next.
fn product(a: &NDArray, b: &NDArray) -> Result<NDArray> {
    let values = Affine::new(None, b, None)?.apply(&a.values()?, a.shape()[0], &Auto)?;
    Ok(NDArray::from_shape_vec(values, &[a.shape()[0], b.shape()[1]], Order::C)?)
}

impl Pca {
    /// A transform that keeps every component.
    pub fn new(name: &str) -> Self {
        Self {
            intake: Intake::new(name),
            components: None,
            whiten: false,
            rotates_back: false,
            scatter: Scatter::empty(0),
        }
    }

    /// The same with only the first `components`. The residual then holds the rest.
    pub fn with_components(self, components: usize) -> Self {
        Self { components: Some(components), ..self }
    }

    /// The same with each component scaled to variance 1, unless it has none.
    pub fn whitened(self) -> Self {
        Self { whiten: true, ..self }
    }

    /// The same with the components turned back to the axes of the columns. Whitened, that is ZCA: each output stays as
    /// near to its own column as it can.
    pub fn rotated_back(self) -> Self {
        Self { rotates_back: true, ..self }
    }

    /// Adds what a copy of this transform has learned from other batches.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if self.intake.ty.is_none() {
            *self = other;
        } else if other.intake.ty.is_some() {
            Error::check_count("columns", self.scatter.mean.len(), other.scatter.mean.len())?;
            self.scatter.merge(other.scatter);
        }
        Ok(())
    }

    /// The tank that gives the components.
    pub fn tank(&self) -> Result<Linear> {
        let (_, axes) = self.axes()?;
        let (mut matrix, mut inverse) = (axes.clone(), axes.transpose());
        for axis in (0..axes.ncols()).filter(|_| self.whiten) {
            let spread = self.scatter.spread_along(axes.column(axis).as_slice()).unwrap_or(1.0);
            matrix.column_mut(axis).unscale_mut(spread);
            inverse.row_mut(axis).scale_mut(spread);
        }
        let (mut matrix, mut inverse) = (to_array(&matrix)?, to_array(&inverse)?);
        if self.rotates_back {
            let axes = to_array(&axes)?;
            (matrix, inverse) = (product(&matrix, &axes.transpose())?, product(&axes, &inverse)?);
        }
        Linear::with_inverse(&matrix, &inverse)?.centered_on(&self.mean())
    }

    fn mean(&self) -> NDArray {
        NDArray::from_vec(self.scatter.mean.as_slice().into())
    }

    /// The variance of each component that is kept, and its axis as a column.
    fn axes(&self) -> Result<(Vec<f64>, DMatrix<f64>)> {
        self.intake.ty()?;
        let Scatter { count, mean, products } = &self.scatter;
        let kept = self.components.unwrap_or(mean.len());
        ensure((1..=mean.len()).contains(&kept), "there must be from one component to as many as columns")?;
        let (variances, axes) = principal_axes(products / count.max(1.0))?;
        Ok((
            variances[..kept].iter().map(|variance| variance.max(0.0)).collect(),
            axes.columns(0, kept).into(),
        ))
    }
}

impl Transform for Pca {
    fn name(&self) -> &str {
        &self.intake.name
    }

    fn update(&mut self, batch: &Value) -> Result<()> {
        /// Rows that are measured at a time, and how many such blocks are in memory at once.
        const BLOCK: usize = 1 << 10;
        const BLOCKS: usize = 16;
        let rows = self.intake.read(batch, |batch| {
            let numbers = matrix(batch)?;
            let ty = numbers.ty()?;
            let (_, shape) = ty.require("array", "numbers", DType::is_number)?;
            ensure(shape[1] != Some(0), "there must be a column")?;
            array(numbers)
        })?;
        let (len, width) = (rows.shape()[0], rows.shape()[1]);
        if self.scatter.mean.len() != width {
            self.scatter = Scatter::empty(width);
        }
        for starts in Vec::from_iter((0..len).step_by(BLOCK)).chunks(BLOCKS) {
            let block = |&start: &usize| Scatter::of(&rows.slice_axis(0, start..len.min(start + BLOCK))?);
            try_map(&Auto, starts.iter(), block)?.into_iter().for_each(|block| self.scatter.merge(block));
        }
        Ok(())
    }

    fn input_type(&self) -> Result<&Type> {
        self.intake.ty()
    }

    fn wire(&self, array: Tube<'_>) -> Result<()> {
        matrix(array)?.then(self.tank()?).tap("components").ty().map(drop)
    }

    fn fitted(&self) -> Result<Vec<(String, NDArray)>> {
        let (variances, axes) = self.axes()?;
        Ok(vec![
            ("mean".into(), self.mean()),
            ("variances".into(), NDArray::from_vec(variances)),
            ("axes".into(), to_array(&axes)?),
        ])
    }
}
