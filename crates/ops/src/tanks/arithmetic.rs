use pourback_core::{DType, NDArray, Number, Order, broadcast_shapes, dispatch, simd};
use serde::{Deserialize, Serialize};

use crate::value::arrays;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack};

/// `a` and `b` combined element by element, with NumPy's broadcasting and type promotion.
///
/// Floats follow IEEE 754. Integers wrap, their division floors, and dividing one by zero is an error.
///
/// One operand passes through: a constant, or else the smaller, or else `b`. The other is estimated by the
/// opposite operation. Nothing is kept but its shape, if broadcasting changed that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}

impl Tank for Arithmetic {
    fn ports(&self) -> Ports {
        Ports { tank: ["add", "sub", "mul", "div"][*self as usize], slots: &["a", "b"], tubes: &["target"] }
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (a, b) = (inputs[0], inputs[1]);
        let dtype = a.require("a", "numbers", DType::is_number)?.promote(b.require(
            "b",
            "numbers",
            DType::is_number,
        )?)?;
        if dtype == DType::Bool {
            return Err(Error::slot("b", "numbers", b));
        }
        let shape = broadcast_extents(a.array()?.1, b.array()?.1)
            .ok_or_else(|| Error::slot("b", format!("a shape that broadcasts with {a}"), b))?;
        Ok(vec![Type::Array { dtype, shape }])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        // An extent that varies is taken to be larger than any that is fixed.
        let cost = |operand: &Operand<'_>| {
            let shape = operand.ty.array().map_or(&[][..], |(_, shape)| shape);
            let fixed = shape.iter().flatten().fold(1usize, |len, &extent| len.saturating_mul(extent));
            (!operand.is_constant, shape.iter().filter(|extent| extent.is_none()).count(), fixed)
        };
        let roles = match cost(&inputs[0]) < cost(&inputs[1]) {
            true => &[Role::Passed, Role::Restored],
            false => &[Role::Restored, Role::Passed],
        };
        WayBack { roles, fidelity: Fidelity::Approximate }
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, b) = (forth.input(0)?, forth.input(1)?);
        let target = self.apply(a, b)?;
        let divides_integers = *self == Self::Div && target.dtype().is_integer() && !target.is_empty();
        if divides_integers && b.cast(DType::Bool)?.values()?.contains(&false) {
            return Err(Error::DivisionByZero);
        }
        let restored = if forth.roles[0] == Role::Restored { a } else { b };
        if restored.shape() != target.shape() {
            forth
                .kept
                .push(NDArray::from_vec(restored.shape().iter().map(|&extent| extent as u64).collect()));
        }
        arrays([target])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let slot = usize::from(back.passed[0].is_some());
        let (target, other) = (back.output(0)?, back.passed(1 - slot)?);
        let restored = match (self, slot) {
            (Self::Add, _) => Self::Sub.apply(target, other),
            (Self::Mul, _) => Self::Div.apply(target, other),
            (Self::Sub, 0) => Self::Add.apply(target, other),
            (Self::Div, 0) => Self::Mul.apply(target, other),
            (Self::Sub | Self::Div, _) => self.apply(other, target),
        }?;
        let (dtype, extents) = back.input_types[slot].array()?;
        let shape: Vec<usize> = match back.kept {
            Some([]) => return arrays([restored.cast(dtype)?]),
            Some([shape, ..]) => shape.values::<u64>()?.iter().map(|&extent| extent as usize).collect(),
            None => {
                let found = restored.shape().iter().skip(restored.rank().saturating_sub(extents.len()));
                extents.iter().zip(found).map(|(extent, &found)| extent.unwrap_or(found)).collect()
            }
        };
        arrays([first_copy(restored, &shape)?.cast(dtype)?])
    }
}

impl Arithmetic {
    pub(crate) fn apply(self, a: &NDArray, b: &NDArray) -> Result<NDArray> {
        let dtype = a.dtype().promote(b.dtype())?;
        // Half floats are computed in `f32`, which rounds these four operations to the same results.
        let working = if dtype.is_float() && dtype.width() == 2 { DType::F32 } else { dtype };
        let shape = broadcast_shapes(a.shape(), b.shape())?;
        let spread = |operand: &NDArray| match operand.len() {
            1 => operand.cast(working),
            _ => operand.cast(working)?.broadcast_to(&shape),
        };
        let (a, b) = (spread(a)?, spread(b)?);
        let flat = dispatch!(
            [I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64],
            working, T => self.apply_typed::<T>(&a, &b)
        )?;
        let shaped = flat.reshape(&shape)?;
        Ok(if working == dtype { shaped } else { shaped.cast(dtype)? })
    }

    fn apply_typed<T: Operations>(self, a: &NDArray, b: &NDArray) -> Result<NDArray> {
        fn combine<T: Number>(a: &[T], b: &[T], f: impl Fn(T, T) -> T) -> Vec<T> {
            match (a, b) {
                (_, &[b]) => simd::map(a, move |a| f(a, b)),
                (&[a], _) => simd::map(b, move |b| f(a, b)),
                _ => simd::zip(a, b, f),
            }
        }
        let (a, b) = (a.values::<T>()?, b.values::<T>()?);
        Ok(NDArray::from_vec(match self {
            Self::Add => combine(&a, &b, T::add),
            Self::Sub => combine(&a, &b, T::sub),
            Self::Mul => combine(&a, &b, T::mul),
            Self::Div => combine(&a, &b, T::div),
        }))
    }
}

fn broadcast_extents(a: &[Option<usize>], b: &[Option<usize>]) -> Option<Vec<Option<usize>>> {
    let from_end = |shape: &[Option<usize>], axis| shape.iter().nth_back(axis).copied().unwrap_or(Some(1));
    let extent = |axis| match (from_end(a, axis), from_end(b, axis)) {
        (Some(1), other) | (other, Some(1)) | (None, other) | (other, None) => Some(other),
        (a, b) => (a == b).then_some(a),
    };
    (0..a.len().max(b.len())).rev().map(extent).collect()
}

/// Undoes a broadcast from `shape`. Where that left no copy at all, the estimate is zeros.
fn first_copy(mut array: NDArray, shape: &[usize]) -> Result<NDArray> {
    if array.is_empty() {
        return Ok(NDArray::zeros(array.dtype(), shape, Order::C)?);
    }
    let added = array.rank().checked_sub(shape.len()).ok_or(Error::WrongResidual)?;
    for (axis, &extent) in std::iter::repeat_n(&1, added).chain(shape).enumerate() {
        array = array.slice_axis(axis, 0..extent)?;
    }
    Ok(array.reshape(shape)?)
}

/// The four operations, none of which fails.
trait Operations: Number {
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
}

macro_rules! operations {
    ($($ty:ty),*: |$a:ident, $b:ident| $add:expr, $sub:expr, $mul:expr, $div:expr) => {$(
        impl Operations for $ty {
            #[inline(always)]
            fn add(self, $b: Self) -> Self { let $a = self; $add }
            #[inline(always)]
            fn sub(self, $b: Self) -> Self { let $a = self; $sub }
            #[inline(always)]
            fn mul(self, $b: Self) -> Self { let $a = self; $mul }
            #[inline(always)]
            fn div(self, $b: Self) -> Self { let $a = self; $div }
        }
    )*};
}

operations!(f32, f64: |a, b| a + b, a - b, a * b, a / b);
operations!(u8, u16, u32, u64: |a, b| a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), {
    a.checked_div(b).unwrap_or(0)
});
operations!(i8, i16, i32, i64: |a, b| a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), {
    if b == 0 { 0 } else { a.wrapping_div(b) - Self::from(a.wrapping_rem(b) != 0 && (a < 0) != (b < 0)) }
});
