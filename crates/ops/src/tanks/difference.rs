use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::formula::Formula;
use pourback_core::{DType, NAT, NDArray, Number, Order, axis_of, dispatch, memory};
use serde::{Deserialize, Serialize};

use super::{Arithmetic, Axes};
use crate::corrections::{self, Nans, Recorder, Word};
use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Result, Tank, Type, Values, WayBack};

/// Each element less the one before it along an axis, which gets one shorter. Datetimes give `i64` ticks,
/// or beside a NaT its own ticks, which are the least `i64`.
///
/// The first elements are kept, and so is each sum that does not give the next element back. Without them,
/// the estimate is the running sum from 0.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Difference {
    /// The axis. Default −1.
    #[serde(default = "last_axis")]
    pub axis: isize,
}

pub(super) const fn last_axis() -> isize {
    -1
}

impl Tank for Difference {
    fn name(&self) -> &str {
        "difference"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "integers, floats or datetimes", |dtype| {
            !matches!(dtype, DType::Bool | DType::Str)
        })?;
        let (dtype, shape, axis) = inputs[0].require_axis("a", self.axis)?;
        let mut shape = shape.to_vec();
        shape[axis] = shape[axis].map(|extent| extent.saturating_sub(1));
        Ok(vec![Type::Array { dtype: dtype.stored_as(), shape }])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        // An error in a running sum would spoil all that follows, so each step is corrected here.
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?.reinterpret(forth.input(0)?.dtype().stored_as())?;
        let axis = axis_of(self.axis, a.rank())?;
        let (len, first) = (a.shape()[axis], a.shape()[axis].min(1));
        let mut formula = Formula::default();
        let (before, after) = (formula.input(a.dtype()), formula.input(a.dtype()));
        let (step, check) = if forth.input(0)?.dtype() == a.dtype() {
            let step = Arithmetic::Sub.apply(&mut formula, after, before)?;
            (
                step,
                a.dtype()
                    .is_float()
                    .then(|| Arithmetic::Add.apply(&mut formula, before, step))
                    .transpose()?,
            )
        } else {
            let step = formula.zip(after, before, unless_nat(i64::wrapping_sub))?;
            (step, Some(formula.zip(before, step, unless_nat(i64::wrapping_add))?))
        };
        formula.output(step);
        let pairs = check.map(|estimate| [estimate, after]);
        let inputs = [&a.slice_axis(axis, 0..len - first)?, &a.slice_axis(axis, first..len)?];
        let (mut outputs, chunks) = formula.run_with(&inputs, forth.backend, &|chunk| {
            Ok::<_, Error>(Recorder::record(chunk, pairs.as_slice())?.pop().unwrap_or_default())
        })?;
        forth.kept.push(a.slice_axis(axis, 0..first)?.copy(Order::C)?);
        forth.kept.extend(corrections::from_chunks(chunks));
        arrays([outputs.swap_remove(0)])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (dtype, extents) = back.input_type(0)?;
        let steps = back.output(0)?.cast(dtype.stored_as())?.to_order_on(Order::C, back.backend)?;
        let (axis, mut shape) = (axis_of(self.axis, steps.rank())?, Axes::from(steps.shape()));
        shape[axis] = usize::from(extents[axis] != Some(0));
        let (first, fixes) = match back.kept {
            Some([first, fixes @ ..]) => (first.clone(), fixes),
            _ => (NDArray::zeros(steps.dtype(), &shape, Order::C)?, &[][..]),
        };
        shape[axis] = first.shape().get(axis).copied().unwrap_or(0).min(1);
        if first.shape() != &shape[..] {
            return Err(Error::WrongResidual);
        }
        let sums = Sums { first, steps, axis, fixes, back };
        let flat = match dtype {
            DType::F16 => sums.corrected::<pourback_core::f16, i16>(|a, b| {
                (a.convert::<f32>() + b.convert::<f32>()).convert()
            }),
            DType::BF16 => sums.corrected::<pourback_core::bf16, i16>(|a, b| {
                (a.convert::<f32>() + b.convert::<f32>()).convert()
            }),
            DType::F32 => sums.corrected::<f32, i32>(|a, b| a + b),
            DType::F64 => sums.corrected::<f64, i64>(|a, b| a + b),
            DType::DateTime(_) => sums.corrected::<i64, i64>(unless_nat(i64::wrapping_add)),
            _ => {
                dispatch!(integer, dtype.stored_as(), T => sums.run::<T>(|_, before, step| before.wrapping_add(step)))
            }
        }?;
        shape[axis] += sums.steps.shape()[axis];
        arrays([flat.reshape(&shape)?.reinterpret(dtype)?])
    }
}

fn unless_nat(f: impl Fn(i64, i64) -> i64) -> impl Fn(i64, i64) -> i64 {
    move |a, b| if (a == NAT) | (b == NAT) { NAT } else { f(a, b) }
}

/// Running sums along an axis.
struct Sums<'a> {
    first: NDArray,
    steps: NDArray,
    axis: usize,
    fixes: &'a [NDArray],
    back: Back<'a>,
}

impl Sums<'_> {
    fn corrected<T: Number + bytemuck::Pod, W: Word + Number>(
        &self,
        add: impl Fn(T, T) -> T + Sync,
    ) -> Result<NDArray> {
        let fixes = corrections::differences(self.fixes, W::DTYPE, self.steps.shape(), self.back.backend)?;
        let nans = Nans::of(T::DTYPE);
        let fixes = if self.fixes.is_empty() { Default::default() } else { fixes.values::<W>()? };
        self.run::<T>(|place, before, step| {
            let (sum, fix) = (add(before, step), fixes.get(place).copied().unwrap_or_default());
            bytemuck::cast(nans.settle::<W>(bytemuck::cast(sum)).plus(fix))
        })
    }

    /// `next` is given the place of a step, the element before it, and the step.
    fn run<T: Number>(&self, next: impl Fn(usize, T, T) -> T + Sync) -> Result<NDArray> {
        let (first, steps) = (self.first.values::<T>()?, self.steps.values::<T>()?);
        let count = self.steps.shape()[self.axis];
        let inner = self.steps.shape()[self.axis + 1..].iter().product::<usize>();
        let (len, lane) = (first.len() * (count + 1), (count + 1) * inner);
        let sums = memory::filled(len, lane, self.back.backend, &|range, slots| {
            for outer in range.start / lane..range.end / lane {
                let (start, first) = (outer * count * inner, &first[outer * inner..][..inner]);
                let steps = &steps[start..][..count * inner];
                slots.copy(first);
                if let &[mut before] = first {
                    slots.extend((start..).zip(steps).map(|(place, &step)| {
                        before = next(place, before, step);
                        before
                    }));
                    continue;
                }
                for (start, steps) in (start..).step_by(inner).zip(steps.chunks_exact(inner)) {
                    slots.copy(steps);
                    let (before, row) = slots.last_mut(2 * inner).split_at_mut(inner);
                    (start..)
                        .zip(row)
                        .zip(&*before)
                        .for_each(|((place, step), &before)| *step = next(place, before, *step));
                }
            }
        })?;
        Ok(NDArray::from_vec(sums))
    }
}
