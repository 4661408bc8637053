//! To and from the `ndarray` crate.

use ndarray::{
    Array, ArrayD, ArrayView, ArrayViewD, ArrayViewMutD, Dimension, IxDyn, ShapeBuilder, StrideShape,
};

use crate::layout::{Axes, Layout, reach};
use crate::{CowArray, Error, NDArray, Number, Order, Result, shape_len};

const FITS: &str = "a layout lies within its buffer";

impl CowArray<'_> {
    /// A typed view, without a copy, whatever the strides. Datetimes are seen as `i64`.
    pub fn as_ndarray<T: Number>(&self) -> Result<ArrayViewD<'_, T>> {
        let values = T::as_values(self.buffer::<T>()?.as_slice());
        let (shape, lowest) = self.for_ndarray();
        Ok(ArrayView::from_shape(shape, &values[lowest..]).expect(FITS))
    }

    /// A typed view to change. Shared or strided values are copied first.
    pub fn as_ndarray_mut<T: Number>(&mut self) -> Result<ArrayViewMutD<'_, T>> {
        self.buffer::<T>()?;
        let order = self.order().unwrap_or_default();
        let shape = self.dimension().set_f(order == Order::F);
        Ok(ArrayViewMutD::from_shape(shape, T::as_values_mut(self.words_mut(order)?)).expect(FITS))
    }

    fn dimension(&self) -> IxDyn {
        IxDyn(if self.is_shapeless() { &[0] } else { self.shape() })
    }

    /// The shape with strides, and the position of the lowest element, from which `ndarray` counts.
    fn for_ndarray(&self) -> (StrideShape<IxDyn>, usize) {
        if self.is_empty() {
            return (self.dimension().into(), 0);
        }
        let strides: Axes<usize> = self.strides().iter().map(|&stride| stride as usize).collect();
        let (before, _) = reach(self.shape(), self.strides()).expect(FITS);
        (self.dimension().strides(IxDyn(&strides)), self.0.layout.offset - before)
    }
}

impl<T: Number> TryFrom<CowArray<'_>> for ArrayD<T> {
    type Error = Error;

    /// Takes the values over without a copy, if they are in C or Fortran order and nothing shares them.
    fn try_from(mut array: CowArray<'_>) -> Result<Self> {
        array.buffer::<T>()?;
        let order = array.order().unwrap_or_default();
        let shape = array.dimension().set_f(order == Order::F);
        let values = T::into_values(std::mem::take(array.words_mut(order)?));
        Ok(Self::from_shape_vec(shape, values).expect(FITS))
    }
}

impl<T: Number, D: Dimension> TryFrom<Array<T, D>> for CowArray<'_> {
    type Error = Error;

    /// Takes the values over without a copy, whatever their layout.
    fn try_from(array: Array<T, D>) -> Result<Self> {
        let layout = layout_of(array.shape(), array.strides())?;
        let (values, offset) = array.into_raw_vec_and_offset();
        Ok(NDArray::from_vec(values).into_layout(Layout { offset: offset.unwrap_or(0), ..layout }))
    }
}

impl<'a, T: Number, D: Dimension> TryFrom<ArrayView<'a, T, D>> for CowArray<'a> {
    type Error = Error;

    /// Borrows the values if there are no gaps between them, in whatever order they lie.
    fn try_from(view: ArrayView<'a, T, D>) -> Result<Self> {
        match view.to_slice_memory_order() {
            Some(values) => Ok(Self::from(values).into_layout(layout_of(view.shape(), view.strides())?)),
            None => view.to_owned().try_into(),
        }
    }
}

/// The layout in a buffer that starts at the lowest element.
fn layout_of(shape: &[usize], strides: &[isize]) -> Result<Layout> {
    shape_len(shape)?;
    let (before, _) = reach(shape, strides).expect(FITS);
    Ok(Layout::strided(Axes::from(shape), Axes::from(strides), before))
}
