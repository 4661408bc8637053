use documented::Documented;
use pourback_core::{Backend, DType, NDArray, Number, Order, dispatch, memory, shape_len, simd};

use super::{Cast, joined};
use crate::value::arrays;
use crate::{Back, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack};

/// Multiplies each number by each frequency of `w_k`, whose shape comes last. `div` has the whole turns of each
/// product, and `target` the rest, from 0 to 1.
///
/// The frequencies pass through. The estimate divides by the largest.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct PhaseDecomp;

/// `f32` if both fit that, and otherwise `f64`.
fn working(a: DType, w_k: DType) -> DType {
    if a.promote(w_k).is_ok_and(|both| both.is_float() && both != DType::F64) {
        DType::F32
    } else {
        DType::F64
    }
}

impl Tank for PhaseDecomp {
    fn name(&self) -> &str {
        "phase_decomp"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "w_k"]).tubes(["target", "div"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let a = inputs[0].require("a", "numbers", DType::is_number)?;
        let w_k = inputs[1].require("w_k", "numbers", DType::is_number)?;
        Ok(vec![Type::new(working(a.0, w_k.0), joined(a.1, w_k.1)); 2])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::first(Fidelity::Approximate, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, w_k) = (forth.input(0)?, forth.input(1)?);
        let (dtype, shape) = (working(a.dtype(), w_k.dtype()), joined(a.shape(), w_k.shape()));
        let (a, w_k, len) = (a.cast_on(dtype, forth.backend)?, w_k.cast(dtype)?, shape_len(&shape)?);
        let [target, div] = dispatch!([F32 f32, F64 f64], dtype, T => {
            let (a, w_k) = (a.values::<T>()?, w_k.values::<T>()?);
            // Adding 0 makes −0 positive.
            let target = outer(&a, &w_k, len, forth.backend, |a, w| (a * w + 0.0) - (a * w + 0.0).floor())?;
            Ok::<_, crate::Error>([target, outer(&a, &w_k, len, forth.backend, |a, w| (a * w + 0.0).floor())?])
        })?;
        arrays([target.reshape(&shape)?, div.reshape(&shape)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, w_k, (dtype, _)) = (back.output(0)?, back.passed(1)?, back.input_type(0)?);
        let (shape, wide) = (&target.shape()[..target.rank() - w_k.rank()], w_k.cast(DType::F64)?);
        let sizes = wide.values::<f64>()?;
        let usable = (0..sizes.len()).filter(|&at| sizes[at].is_finite() && sizes[at] != 0.0);
        let Some(best) = usable.max_by(|&a, &b| sizes[a].abs().total_cmp(&sizes[b].abs())) else {
            return arrays([NDArray::zeros(dtype, shape, Order::C)?]);
        };
        let div = back.output(1)?;
        crate::error::ensure(div.shape() == target.shape(), "the two outputs must have one shape")?;
        let column = Column { first: best, step: sizes.len(), divisor: sizes[best], backend: back.backend };
        let flat = match (target.dtype(), div.dtype()) {
            (DType::F32, DType::F32) => column.quotients::<f32>(target, div),
            _ => column.quotients::<f64>(&target.cast(DType::F64)?, &div.cast(DType::F64)?),
        };
        arrays([Cast::back(&flat?.reshape(shape)?, dtype, back.backend)?])
    }
}

fn outer<T: Number>(
    a: &[T],
    b: &[T],
    len: usize,
    backend: &dyn Backend,
    f: impl Fn(T, T) -> T + Sync,
) -> Result<NDArray> {
    let products = memory::filled(len, b.len(), backend, &|range, slots| {
        simd::avx2_or_baseline(
            #[inline(always)]
            || {
                for &a in &a[range.start / b.len()..range.end / b.len()] {
                    slots.extend(b.iter().map(|&b| f(a, b)));
                }
            },
        );
    });
    Ok(NDArray::from_vec(products?))
}

/// The products with one frequency.
struct Column<'a> {
    first: usize,
    step: usize,
    divisor: f64,
    backend: &'a dyn Backend,
}

impl Column<'_> {
    fn quotients<T: Number>(&self, rests: &NDArray, turns: &NDArray) -> Result<NDArray> {
        let (rests, turns) = (rests.values::<T>()?, turns.values::<T>()?);
        let quotient =
            |place: usize| (rests[place].convert::<f64>() + turns[place].convert::<f64>()) / self.divisor;
        let write = |rows: std::ops::Range<usize>, slots: &mut memory::Slots<'_, _>| {
            slots.extend(rows.map(|row| quotient(self.first + row * self.step)));
        };
        Ok(NDArray::from_vec(memory::computed(
            rests.len() / self.step,
            2 * self.step.min(8) * size_of::<T>(),
            self.backend,
            &write,
        )?))
    }
}
