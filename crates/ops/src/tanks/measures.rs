use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{DType, NDArray, Order, axis_of, memory};
use serde::{Deserialize, Serialize};

use super::{Compare, require_scalar};
use crate::element_wise::evaluate;
use crate::value::arrays;
use crate::{ElementWise, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// The extents of an array, as a vector of `i64`.
///
/// The input passes through.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct Shape;

impl Tank for Shape {
    fn name(&self) -> &str {
        "shape"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        Ok(vec![Type::new(DType::I64, [inputs[0].require_rank("a", 0)?.1.len()])])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        arrays([NDArray::from_vec(forth.input(0)?.shape().iter().map(|&extent| extent as i64).collect())])
    }
}

/// One extent of an array, as an `i64` scalar.
///
/// The input passes through.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct DimSize {
    /// The axis.
    pub axis: isize,
}

impl Tank for DimSize {
    fn name(&self) -> &str {
        "dim_size"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require_axis("a", self.axis)?;
        Ok(vec![Type::scalar(DType::I64)])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let shape = forth.input(0)?.shape();
        arrays([NDArray::scalar(shape[axis_of(self.axis, shape.len())?] as i64)])
    }
}

/// The length of each row of the last axis without the cells at its end that equal `default_val`, as `i64`.
///
/// The inputs pass through.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct EffectiveLength;

impl Tank for EffectiveLength {
    fn name(&self) -> &str {
        "effective_length"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "default_val"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 1)?;
        require_scalar(inputs[1], "default_val", dtype)?;
        Ok(vec![Type::new(DType::I64, shape[..shape.len() - 1].iter().copied())])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let inputs = [forth.input(0)?, forth.input(1)?];
        let is_default =
            evaluate(&inputs, forth.backend, |formula, terms| Compare::Equals.formula(formula, terms))?;
        let flags = is_default.to_bytes()?;
        let (rows, width) = inputs[0].shape().split_at(inputs[0].rank() - 1);
        let length = |row: usize| {
            let row = &flags[row * width[0]..][..width[0]];
            // Eight flags at a time.
            let words = row.as_rchunks::<8>().1.iter().rev().take_while(|&&word| word == [1; 8]).count();
            let rest = &row[..row.len() - 8 * words];
            match rest.last_chunk() {
                Some(&word) => {
                    rest.len()
                        - (u64::from_le_bytes(word) ^ u64::from_le_bytes([1; 8])).leading_zeros() as usize / 8
                }
                None => rest.iter().rposition(|&flag| flag == 0).map_or(0, |last| last + 1),
            }
        };
        let lengths = memory::filled(rows.iter().product(), 1, forth.backend, &|rows, slots| {
            slots.extend(rows.map(|row| length(row) as i64));
        })?;
        arrays([NDArray::from_shape_vec(lengths, rows, Order::C)?])
    }
}
