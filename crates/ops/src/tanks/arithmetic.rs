use documented::{Documented, DocumentedVariants};
use pourback_core::formula::{Formula, Term};
use pourback_core::{DType, Number, dispatch};

use crate::element_wise::require;
use crate::{ElementWise, Error, Fidelity, Inverse, Operand, Result, Role, WayBack};

/// Arithmetic with NumPy's broadcasting and type promotion. Floats follow IEEE 754, and integers wrap.
///
/// One operand passes through: a constant, or else the smaller, or else `b`. The other is estimated by the
/// opposite operation, which is exact for the sum or difference of integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Documented, DocumentedVariants)]
pub enum Arithmetic {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`. Integers are floored, and dividing one by zero is an error.
    Div,
}

impl ElementWise for Arithmetic {
    fn tank_name(&self) -> &str {
        ["add", "sub", "mul", "div"][*self as usize]
    }

    fn slots(&self) -> &'static [&'static str] {
        &["a", "b"]
    }

    fn inverse_plan(&self, inputs: &[Operand<'_>]) -> WayBack {
        let [(a, a_shape), (b, b_shape)] =
            [0, 1].map(|slot| inputs[slot].ty.array().unwrap_or((DType::F64, &[])));
        // An extent that varies is taken to be larger than any that is fixed.
        let cost = |operand: &Operand<'_>, shape: &[Option<usize>]| {
            let fixed = shape.iter().flatten().fold(1usize, |len, &extent| len.saturating_mul(extent));
            (!operand.is_constant, shape.iter().filter(|extent| extent.is_none()).count(), fixed)
        };
        let wraps_back = matches!(self, Self::Add | Self::Sub) && a.promote(b).is_ok_and(DType::is_integer);
        let fidelity = if wraps_back { Fidelity::Faithful } else { Fidelity::Approximate };
        match cost(&inputs[0], a_shape) < cost(&inputs[1], b_shape) {
            true => WayBack::new(fidelity, [Role::Passed, Role::Restored]),
            false => WayBack::first(fidelity, inputs),
        }
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let (a, b) = (inputs[0], inputs[1]);
        require(a, "a", "numbers", DType::is_number)?;
        require(b, "b", "numbers", DType::is_number)?;
        let dtype = a.dtype().promote(b.dtype())?;
        if dtype == DType::Bool {
            return Err(Error::slot("b", "integers or floats beside bools", dtype));
        }
        if *self == Self::Div && dtype.is_integer() {
            formula.require(b, |is_nonzero: bool| is_nonzero, "slot b: integer division by zero")?;
        }
        self.apply(formula, a, b)
    }

    fn inverse(&self, formula: &mut Formula, Inverse { target, passed, .. }: Inverse<'_>) -> Result<Term> {
        let other = passed[0].or(passed[1]).ok_or(Error::NeedsResidual)?;
        match self {
            Self::Add => Self::Sub.apply(formula, target, other),
            Self::Mul => Self::Div.apply(formula, target, other),
            _ if passed[0].is_some() => self.apply(formula, other, target),
            Self::Sub => Self::Add.apply(formula, target, other),
            Self::Div => Self::Mul.apply(formula, target, other),
        }
    }
}

impl Arithmetic {
    pub(crate) fn apply(self, formula: &mut Formula, a: Term, b: Term) -> Result<Term> {
        let dtype = a.dtype().promote(b.dtype())?;
        // Half floats are computed in `f32`, which rounds these four operations to the same results.
        let working = if dtype.is_float() && dtype.width() == 2 { DType::F32 } else { dtype };
        let result = dispatch!(
            [I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64],
            working, T => match self {
                Self::Add => formula.zip(a, b, <T as Operations>::add),
                Self::Sub => formula.zip(a, b, <T as Operations>::sub),
                Self::Mul => formula.zip(a, b, <T as Operations>::mul),
                Self::Div => formula.zip(a, b, <T as Operations>::div),
            }
        )?;
        Ok(formula.cast(result, dtype)?)
    }
}

/// The four operations, none of which fails.
pub(super) trait Operations: Number {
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
// An `f64` holds the quotient of narrow integers well enough to floor it, and has a vector division.
operations!(u8, u16, u32, i8, i16, i32: |a, b| a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), {
    const LOW_BITS: f64 = (3u64 << 51) as f64;
    if b == 0 { 0 } else { ((f64::from(a) / f64::from(b)).floor() + LOW_BITS).to_bits() as Self }
});
operations!(u64: |a, b| a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.checked_div(b).unwrap_or(0));
operations!(i64: |a, b| a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), {
    if b == 0 { 0 } else { a.wrapping_div(b) - Self::from((a.wrapping_rem(b) != 0) & (a ^ b < 0)) }
});
