use documented::{Documented, DocumentedFieldsOpt, DocumentedVariants};
use pourback_core::{Backend, DType, NAT, NDArray, Number, Order, axis_of, dispatch};
use serde::{Deserialize, Serialize};

use super::Axes;
use crate::error::ensure;
use crate::kernels::fold::Folding;
use crate::value::arrays;
use crate::{Error, Forth, Operand, Result, Tank, Type, Values, WayBack};

/// The axes are removed. NaN and NaT propagate, and floats are summed as `f64`.
///
/// The input passes through.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Reduce {
    // It is saved as the tank's name.
    #[serde(skip)]
    statistic: Statistic,
    /// An axis, or a list of them. The default, none, means all.
    #[serde(default, deserialize_with = "one_or_more")]
    axis: Vec<isize>,
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<isize>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected an axis, or a list of axes")]
    enum Given {
        One(isize),
        More(Vec<isize>),
    }
    Ok(match Given::deserialize(deserializer)? {
        Given::One(axis) => vec![axis],
        Given::More(axes) => axes,
    })
}

/// What a [`Reduce`] computes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, DocumentedVariants)]
pub enum Statistic {
    /// The sum. That of integers or bools is an `i64` or a `u64`, which wraps.
    #[default]
    Sum,
    /// The least number or datetime. It is an error if there is none.
    Min,
    /// The greatest number or datetime. It is an error if there is none.
    Max,
    /// The mean. That of integers is an `f64`.
    Mean,
    /// The standard deviation, as of a whole population. That of integers is an `f64`.
    Std,
    /// Whether no number is zero.
    All,
    /// Whether any number is not zero.
    Any,
}

impl Reduce {
    /// A statistic over some axes, or over all if there are none.
    pub fn new(statistic: Statistic, axes: &[isize]) -> Self {
        Self { statistic, axis: axes.into() }
    }

    pub(crate) fn of(self, statistic: Statistic) -> Self {
        Self { statistic, ..self }
    }

    /// Whether each axis goes, unless one is out of range or named twice.
    fn removed(&self, rank: usize) -> Option<Axes<bool>> {
        let mut removed = Axes::from_iter(std::iter::repeat_n(self.axis.is_empty(), rank));
        let is_new = |&axis: &isize| {
            axis_of(axis, rank).is_ok_and(|axis| !std::mem::replace(&mut removed[axis], true))
        };
        self.axis.iter().all(is_new).then_some(removed)
    }
}

impl Statistic {
    fn dtype(self, input: DType) -> DType {
        match self {
            Self::All | Self::Any => DType::Bool,
            Self::Min | Self::Max => input,
            _ if input.is_float() => input,
            Self::Mean | Self::Std => DType::F64,
            Self::Sum if input.is_unsigned() => DType::U64,
            Self::Sum => DType::I64,
        }
    }

    fn of<T: Number>(self, values: &[T], folding: Folding<'_>) -> Result<NDArray> {
        let (add, count) = (|a: f64, b: f64| a + b, folding.count as f64);
        let sums = || folding.fold(values, 0.0, |sum, value| sum + value.convert::<f64>(), add);
        let means = || Ok::<_, Error>(sums()?.into_iter().map(|sum| sum / count).collect::<Vec<_>>());
        let is_nan = |value: T| value.partial_cmp(&value).is_none();
        let or_nan = move |chosen: T, value: T| if is_nan(value) { value } else { chosen };
        let least = move |least: T, value: T| or_nan(if value < least { value } else { least }, value);
        let greatest =
            move |greatest: T, value: T| or_nan(if value > greatest { value } else { greatest }, value);
        // These stay in the type of the values, so that vectors need no narrowing.
        let nonzeros = || {
            folding.fold(
                values,
                T::default(),
                |any, value| if value != T::default() { value } else { any },
                |a, b| if b != T::default() { b } else { a },
            )
        };
        let zeros = || {
            folding.fold(
                values,
                true.convert(),
                |all, value| if value == T::default() { value } else { all },
                |a, b| if b == T::default() { b } else { a },
            )
        };
        Ok(match self {
            Self::Sum if T::DTYPE.is_float() => NDArray::from_vec(sums()?),
            Self::Sum => NDArray::from_vec(folding.fold(
                values,
                0i64,
                |sum, value| sum.wrapping_add(value.convert()),
                i64::wrapping_add,
            )?),
            Self::Min => NDArray::from_vec(folding.fold(values, f64::INFINITY.convert(), least, least)?),
            Self::Max => {
                NDArray::from_vec(folding.fold(values, f64::NEG_INFINITY.convert(), greatest, greatest)?)
            }
            Self::Mean => NDArray::from_vec(means()?),
            Self::Std => {
                let square = |sum, value: T, mean: f64| {
                    sum + (value.convert::<f64>() - mean) * (value.convert::<f64>() - mean)
                };
                let squares = folding.fold_with(values, &means()?, 0.0, square, add)?;
                NDArray::from_vec(squares.into_iter().map(|sum| (sum / count).sqrt()).collect())
            }
            Self::All => NDArray::from_vec(zeros()?),
            Self::Any => NDArray::from_vec(nonzeros()?),
        })
    }
}

impl Tank for Reduce {
    fn name(&self) -> &str {
        ["sum", "min", "max", "mean", "std", "all", "any"][self.statistic as usize]
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let orders = matches!(self.statistic, Statistic::Min | Statistic::Max);
        let expected = if orders { "numbers or datetimes" } else { "numbers" };
        let (dtype, shape) =
            inputs[0].require("a", expected, |dtype| dtype.is_number() || (orders && dtype != DType::Str))?;
        let removed = self.removed(shape.len());
        let removed = removed.ok_or_else(|| {
            Error::slot("a", format!("an array with the distinct axes {:?}", self.axis), inputs[0])
        })?;
        if orders && shape.iter().zip(&removed).any(|(&extent, &goes)| goes && extent == Some(0)) {
            return Err(Error::slot("a", "a value to choose", inputs[0]));
        }
        Ok(vec![Type::new(
            self.statistic.dtype(dtype),
            shape.iter().zip(removed).filter(|(_, goes)| !goes).map(|(&extent, _)| extent),
        )])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::none(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, backend) = (forth.input(0)?, forth.backend);
        let removed = self.removed(a.rank()).unwrap_or_default();
        let axes = |goes: bool| (0..a.rank()).filter(|&axis| removed[axis] == goes).collect::<Axes>();
        let (stay, go) = (axes(false), axes(true));
        let shape: Axes = stay.iter().map(|&axis| a.shape()[axis]).collect();
        // The axes that go are brought together, where the last of them is.
        let (before, after) = stay.split_at(stay.partition_point(|axis| Some(axis) < go.last()));
        let len = |axes: &[usize]| axes.iter().map(|&axis| a.shape()[axis]).product();
        let folding = Folding { outer: len(before), count: len(&go), inner: len(after), backend };
        ensure(
            folding.count > 0 || !matches!(self.statistic, Statistic::Min | Statistic::Max),
            "there is no value to choose",
        )?;
        let order: Axes<isize> = before.iter().chain(&go).chain(after).map(|&axis| axis as isize).collect();
        let flat = self.flat(
            &if order.is_sorted() { a.clone() } else { a.permute_axes(&order)? },
            folding,
            backend,
        )?;
        arrays([flat.cast(self.statistic.dtype(a.dtype()))?.reshape(&shape)?])
    }
}

impl Reduce {
    fn flat(&self, a: &NDArray, folding: Folding<'_>, backend: &dyn Backend) -> Result<NDArray> {
        let a = a.to_order_on(Order::C, backend)?;
        match a.dtype() {
            DType::F16 | DType::BF16 => self.flat(&a.cast_on(DType::F32, backend)?, folding, backend),
            // NaT is the least `i64`, and must also win as the greatest.
            DType::DateTime(_) if self.statistic == Statistic::Max => {
                let later = |a: i64, b: i64| if b.wrapping_sub(1) > a.wrapping_sub(1) { b } else { a };
                Ok(NDArray::from_vec(folding.fold(&a.values()?, NAT + 1, later, later)?))
            }
            DType::Bool => self.statistic.of::<u8>(&a.to_bytes()?, folding),
            dtype => dispatch!(
                [I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64],
                dtype.stored_as(), T => self.statistic.of::<T>(&a.values()?, folding)
            ),
        }
    }
}
