use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, Mask, NDArray, Number, Order, dispatch, memory, shape_len, simd};
use serde::{Deserialize, Serialize};

use super::joined;
use crate::error::ensure;
use crate::value::arrays;
use crate::{Back, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Adds a last axis that is 1 at each index and 0 elsewhere. An index that is out of range gives zeros alone.
///
/// Those indices are kept. The estimate is the place of the largest score, or −1 where all are 0.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct OneHot {
    /// The extent of the new axis.
    pub depth: usize,
    /// The type of the output. Default `f64`.
    #[serde(default = "default_dtype")]
    pub dtype: DType,
}

const fn default_dtype() -> DType {
    DType::F64
}

impl OneHot {
    /// One-hots of `f64`.
    pub fn new(depth: usize) -> Self {
        Self { depth, dtype: default_dtype() }
    }

    fn spread<T: Number>(&self, indices: &[i64], len: usize, backend: &dyn Backend) -> Result<NDArray> {
        /// So many are zeroed at a time, and then marked while they are in the cache.
        const BLOCK: usize = 1 << 11;
        let (depth, one) = (self.depth, true.convert::<T>());
        let values = memory::filled(len, depth, backend, &|range, slots| {
            for indices in indices[range.start / depth..range.end / depth].chunks(BLOCK.div_ceil(depth)) {
                slots.extend((0..indices.len() * depth).map(|_| T::default()));
                for (row, &index) in
                    slots.last_mut(indices.len() * depth).chunks_exact_mut(depth).zip(indices)
                {
                    if let Some(hot) = row.get_mut(index as usize) {
                        *hot = one;
                    }
                }
            }
        })?;
        Ok(NDArray::from_vec(values))
    }

    fn out_of_range(&self, indices: &[i64]) -> Mask {
        let depth = self.depth as u64;
        Mask::from(&simd::map(indices, move |index| index as u64 >= depth)[..])
    }

    fn largest<T: Number>(&self, scores: &[T], rows: usize, backend: &dyn Backend) -> Result<Vec<i64>> {
        let place = |row: &[T]| {
            let (mut best, mut place, mut is_blank) = (f64::NEG_INFINITY, -1, true);
            for (at, score) in (0..).zip(row.iter().map(|score| score.convert::<f64>())) {
                place = std::hint::select_unpredictable(score > best, at, place);
                best = if score > best { score } else { best };
                is_blank &= score == 0.0;
            }
            if is_blank { -1 } else { place }
        };
        let row = |row: usize| place(&scores[row * self.depth..][..self.depth]);
        Ok(memory::computed(rows, self.depth * size_of::<T>(), backend, &|rows, slots| {
            slots.extend(rows.map(row));
        })?)
    }
}

impl Tank for OneHot {
    fn name(&self) -> &str {
        "one_hot"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["indices"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (_, shape) = inputs[0].require("indices", "integers", DType::is_integer)?;
        ensure(self.dtype.is_number(), "one-hots are numbers")?;
        Ok(vec![Type::new(self.dtype, joined(shape, &[Some(self.depth)]))])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, mut forth: Forth<'_>) -> Result<Values> {
        let (input, backend) = (forth.dense(0)?, forth.backend);
        let (shape, wide) = (joined(input.shape(), &[self.depth]), input.cast_on(DType::I64, backend)?);
        let (indices, len) = (wide.values()?, shape_len(&shape)?);
        let outside = self.out_of_range(&indices);
        if outside.count() > 0 {
            forth.keep_any(outside.select(&input.flatten()?, backend)?);
        }
        arrays([
            dispatch!(number, self.dtype, T => self.spread::<T>(&indices, len, backend))?.reshape(&shape)?
        ])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let target = back.output(0)?.to_order_on(Order::C, back.backend)?;
        let shape = &target.shape()[..target.rank() - 1];
        let places = dispatch!(number, target.dtype(), T => self.largest::<T>(&target.values()?, shape.iter().product(), back.backend))?;
        let outside = back.kept(0).map(|kept| (self.out_of_range(&places), kept));
        let mut indices = NDArray::from_vec(places).cast(back.input_type(0)?.0)?;
        if let Some((outside, kept)) = outside {
            indices = outside.overwrite(kept, &indices, back.backend)?;
        }
        arrays([indices.reshape(shape)?])
    }
}
