use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, Mask, NDArray, Order, simd};
use serde::{Deserialize, Serialize};

use super::{CatToIndex, IsIn, as_rows, filler, joined, zero};
use crate::error::ensure;
use crate::kernels::lookup::{ABSENT, Lookup};
use crate::value::arrays;
use crate::{
    Back, Error, Fidelity, Forth, Kept, Operand, Ports, Result, Role, Tank, Type, Value, Values, WayBack,
    corrections, extents,
};

/// Checks that `selector` has the shape of the data, and that there is a choice for each of its `keys`.
pub(super) fn check_selector(data: &Type, selector: &Type, keys: &NDArray, choices: usize) -> Result<()> {
    ensure(keys.shape() == [choices], "there must be a vector of keys, with one choice for each")?;
    ensure(!Lookup::new(keys, 0)?.has_repeats, "the keys are not distinct")?;
    let (_, shape) =
        selector.require("selector", &format!("{}, as the keys are", keys.dtype()), |dtype| {
            dtype == keys.dtype()
        })?;
    if extents::agree(shape, data.array()?.1) {
        Ok(())
    } else {
        Err(Error::slot("selector", format!("the shape of {data}"), selector))
    }
}

/// Applies `work` to the rows that each key selects, and puts the results in their places.
///
/// The selector covers the leading axes of the data, which `work` gets as one. It gives rows of `dtype` and
/// shape `row`.
pub(super) fn by_selector(
    data: &NDArray,
    selector: &NDArray,
    keys: &NDArray,
    (dtype, row): (DType, &[usize]),
    backend: &dyn Backend,
    mut work: impl FnMut(usize, NDArray) -> Result<NDArray>,
) -> Result<NDArray> {
    ensure(data.shape().starts_with(selector.shape()), "the selector must have the shape of the data")?;
    let choices = Lookup::new(keys, selector.len())?.find(selector, backend, |place| place as i32)?;
    if simd::fold(&choices, 0, |all, choice| all | choice) < 0 {
        let at = choices.iter().position(|&choice| choice == ABSENT as i32).unwrap_or(0);
        return Err(Error::slot("selector", format!("one of {keys}"), selector.take(at as i64, None)?));
    }
    let flat = as_rows(&data.to_order_on(Order::C, backend)?, selector.rank())?;
    let mut results = filler(&zero(dtype)?, dtype, selector.len(), row)?;
    for key in 0..keys.len() {
        let rows = Mask::from(&simd::map(&choices, move |choice| choice == key as i32)[..]);
        if rows.count() > 0 {
            results = rows.overwrite(&work(key, rows.select(&flat, backend)?)?, &results, backend)?;
        }
    }
    Ok(results.reshape(&joined(selector.shape(), row))?)
}

/// `isin`, against the set that `selector` chooses for each element. An unknown key is an error.
///
/// The inputs pass through.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct MultiIsIn {
    /// A vector of the values that `selector` may have.
    pub keys: NDArray,
    /// A set for each key.
    pub bs: Vec<NDArray>,
}

impl Tank for MultiIsIn {
    fn name(&self) -> &str {
        "multi_isin"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "selector"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "values like those of the sets", |dtype| {
            self.bs.iter().all(|b| b.dtype().promote(dtype).is_ok())
        })?;
        check_selector(inputs[0], inputs[1], &self.keys, self.bs.len())?;
        Ok(vec![inputs[0].with_dtype(DType::Bool)?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, selector) = (forth.input(0)?, forth.input(1)?);
        let is_in = |key: usize, values| IsIn::apply(&values, &self.bs[key], forth.backend);
        arrays([by_selector(a, selector, &self.keys, (DType::Bool, &[]), forth.backend, is_in)?])
    }
}

/// The extents of the data beyond the axes of the selector.
fn beyond<'a>(data: &'a NDArray, selector: &NDArray) -> &'a [usize] {
    data.shape().get(selector.rank()..).unwrap_or_default()
}

/// `cat_to_index`, with the map that `selector` chooses for each element. An unknown key is an error.
///
/// The selector may cover just the leading axes, and then chooses for whole rows. It passes through, and
/// what each map keeps is kept.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct MultiCatToIndex {
    /// A vector of the values that `selector` may have.
    pub keys: NDArray,
    /// For each key, the parameters of a `cat_to_index` that gives `i64`.
    pub maps: Vec<CatToIndex>,
}

impl Tank for MultiCatToIndex {
    fn name(&self) -> &str {
        "multi_cat_to_index"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["cats", "selector"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("cats", 0)?;
        let covered = inputs[1].require_rank("selector", 0)?.1.len();
        ensure(self.maps.iter().all(|map| map.index_dtype() == DType::I64), "each map must give i64")?;
        self.maps.iter().try_for_each(|map| map.infer(inputs).map(drop))?;
        let leading = Type::new(dtype, shape.iter().copied().take(covered));
        check_selector(&leading, inputs[1], &self.keys, self.maps.len())?;
        Ok(vec![inputs[0].with_dtype(DType::I64)?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::first(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (cats, selector) = (forth.input(0)?, forth.input(1)?);
        let (result, mut each) = ((DType::I64, beyond(cats, selector)), vec![Kept::new(); self.maps.len()]);
        let target = by_selector(cats, selector, &self.keys, result, forth.backend, |key, cats| {
            let (inputs, roles) = (&[&Value::from(cats)], &[Role::Restored]);
            self.maps[key]
                .forward(Forth { inputs, roles, kept: &mut each[key], ..forth })?
                .swap_remove(0)
                .into_array()
        })?;
        *forth.kept = corrections::join(each);
        arrays([target])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let each = back.kept.map(|kept| corrections::split(kept, self.maps.len())).transpose()?;
        let cats = |key: usize, indices| {
            let (outputs, kept) = (&[&Value::from(indices)], each.as_ref().map(|each| each[key]));
            self.maps[key].estimate(Back { outputs, kept, ..back })?.swap_remove(0).into_array()
        };
        let (indices, selector) = (back.output(0)?, back.passed(1)?);
        let result = (back.input_type(0)?.0, beyond(indices, selector));
        arrays([by_selector(indices, selector, &self.keys, result, back.backend, cats)?])
    }
}
