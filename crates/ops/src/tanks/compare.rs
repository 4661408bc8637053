use documented::{Documented, DocumentedVariants};
use pourback_core::formula::{Formula, Term};
use pourback_core::{DType, NAT, Number, dispatch};

use crate::{ElementWise, Error, Operand, Result, WayBack};

/// Comparisons broadcast, and give bools. They are false with NaN and NaT, −0 equals 0, and strings go by their
/// code points.
///
/// The inputs pass through.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Documented, DocumentedVariants)]
pub enum Compare {
    /// `a == b`.
    Equals,
    /// `a > b`.
    Greater,
    /// `a >= b`.
    GreaterEqual,
    /// `a < b`.
    Less,
    /// `a <= b`.
    LessEqual,
}

impl ElementWise for Compare {
    fn tank_name(&self) -> &str {
        ["equals", "greater", "greater_equal", "less", "less_equal"][*self as usize]
    }

    fn slots(&self) -> &'static [&'static str] {
        &["a", "b"]
    }

    fn inverse_plan(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        let (a, b) = (inputs[0], inputs[1]);
        let misfit = |_| Error::slot("b", format!("values that compare with {}", a.dtype()), b.dtype());
        let dtype = a.dtype().promote(b.dtype()).map_err(misfit)?;
        // With the operands swapped, three kernels serve all five.
        let (a, b) = if matches!(self, Self::Greater | Self::GreaterEqual) { (b, a) } else { (a, b) };
        let this = *self;
        Ok(match dtype {
            DType::Str => formula.zip_strs(a, b, move |a, b| this.holds(a, b))?,
            DType::DateTime(_) => {
                let (a, b) = (formula.cast(a, dtype)?, formula.cast(b, dtype)?);
                formula.zip(a, b, move |a: i64, b: i64| (a != NAT) & (b != NAT) & this.holds(a, b))?
            }
            // Signed integers meet `u64` in `f64`, which would make neighbours equal.
            DType::F64 if a.dtype().is_integer() && b.dtype().is_integer() => match a.dtype() {
                DType::U64 => formula.zip(a, b, move |a: u64, b: i64| this.holds(i128::from(a), b.into()))?,
                _ => formula.zip(a, b, move |a: i64, b: u64| this.holds(i128::from(a), b.into()))?,
            },
            DType::F16 | DType::BF16 => self.numbers::<f32>(formula, a, b)?,
            _ => dispatch!(
                [Bool u8, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64],
                dtype, T => self.numbers::<T>(formula, a, b)
            )?,
        })
    }
}

impl Compare {
    /// For operands that were swapped if need be.
    #[inline(always)]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Equals => a == b,
            Self::Less | Self::Greater => a < b,
            Self::LessEqual | Self::GreaterEqual => a <= b,
        }
    }

    fn numbers<T: Number>(self, formula: &mut Formula, a: Term, b: Term) -> Result<Term> {
        Ok(match self {
            Self::Equals => formula.zip(a, b, |a: T, b| Self::Equals.holds(a, b)),
            Self::Less | Self::Greater => formula.zip(a, b, |a: T, b| Self::Less.holds(a, b)),
            Self::LessEqual | Self::GreaterEqual => formula.zip(a, b, |a: T, b| Self::LessEqual.holds(a, b)),
        }?)
    }
}
