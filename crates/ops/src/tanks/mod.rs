//! The built-in tanks. Each one's documentation says what it keeps for the way back.

mod arithmetic;
mod cast;
mod cat_to_index;
mod clip;
mod datetime_to_num;
mod decimal_to_float;
mod is_nan;
mod make_finite;
mod parse_datetime;
mod parse_number;
mod remove;
mod split;

pub use arithmetic::Arithmetic;
pub use cast::Cast;
pub use cat_to_index::{CatToIndex, Missing};
pub use clip::Clip;
pub use datetime_to_num::DatetimeToNum;
pub use decimal_to_float::{DecimalToFloat, Precision};
pub use is_nan::IsNan;
pub use make_finite::MakeFinite;
pub use parse_datetime::ParseDatetime;
pub use parse_number::ParseNumber;
pub use remove::Remove;
pub use split::{Cuts, Split};

use pourback_core::{NDArray, Number};

/// `values` in the shape of `like`.
fn shaped<T: Number>(values: Vec<T>, like: &NDArray) -> crate::Result<NDArray> {
    Ok(NDArray::from_vec(values).reshape(like.shape())?)
}
