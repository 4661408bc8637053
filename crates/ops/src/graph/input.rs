//! What can go into a slot.

use pourback_core::{DType, NDArray};

use super::Tube;
use crate::{Error, Result, Type, Value};

/// What can go into a slot.
#[derive(Debug, Clone)]
pub enum Input<'g> {
    /// The output of another tank, or a funnel.
    Tube(Tube<'g>),
    /// A value that is the same in every pour, and is saved with the graph.
    Constant(Value),
    /// A Rust number. As with Python's in NumPy, it takes the dtype of the first slot if that is of its kind.
    Number(NDArray),
    /// A new funnel, named after the slot.
    Funnel(Type),
    /// These, joined by a `tube_list` tank.
    List(Vec<Input<'g>>),
}

macro_rules! inputs {
    ($($ty:ty: $value:ident => $input:expr;)*) => {$(
        impl<'g> From<$ty> for Input<'g> {
            fn from($value: $ty) -> Self { $input }
        }
    )*};
}

inputs! {
    Tube<'g>: tube => Self::Tube(tube);
    Value: value => Self::Constant(value);
    NDArray: array => Self::Constant(array.into());
    &NDArray: array => Self::Constant(array.into());
    Type: ty => Self::Funnel(ty);
    f64: number => Self::Number(NDArray::scalar(number));
    i64: number => Self::Number(NDArray::scalar(number));
    i32: number => i64::from(number).into();
    bool: flag => NDArray::scalar(flag).into();
    &str: text => NDArray::from_strs([text]).and_then(|text| text.reshape(&[])).expect("a literal is under 4 GiB").into();
}

impl<'g, T: Into<Self>> From<Vec<T>> for Input<'g> {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<'g, const N: usize> From<[Tube<'g>; N]> for Input<'g> {
    fn from(tubes: [Tube<'g>; N]) -> Self {
        Vec::from(tubes).into()
    }
}

/// A literal in the dtype beside it, unless that is of a lower kind.
pub(super) fn adapt(number: NDArray, beside: Option<DType>, slot: &str) -> Result<NDArray> {
    match beside {
        Some(dtype) if dtype.is_float() => Ok(number.cast(dtype)?),
        Some(dtype) if dtype.is_integer() && number.dtype().is_integer() => {
            let narrow = number.cast(dtype)?;
            let fits =
                narrow.cast(DType::F64)? == number.cast(DType::F64)? && narrow.cast(DType::I64)? == number;
            if fits {
                Ok(narrow)
            } else {
                Err(Error::slot(slot, format!("a number that {dtype} holds"), number))
            }
        }
        _ => Ok(number),
    }
}
