//! The built-in tanks. Each one's documentation says what it keeps for the way back.

mod arithmetic;
mod bert_random_insert;
mod bucketize;
mod calendar;
mod cast;
mod cat_to_index;
mod clip;
mod compare;
mod concatenate;
mod copies;
mod datetime_to_num;
mod decimal_to_float;
mod difference;
mod exponential;
mod is_in;
mod linear;
mod lists;
mod logic;
mod make_finite;
mod masks;
mod measures;
mod multi;
mod one_hot;
mod pack;
mod pad;
mod parse_datetime;
mod parse_number;
mod partition;
mod phase_decomp;
mod quantile;
mod random;
mod reduce;
mod repeat;
mod reshape;
mod sort;
mod split;
mod take;
mod text;

use pourback_core::{DType, NDArray, Number};
use smallvec::SmallVec;

pub use self::arithmetic::Arithmetic;
pub use self::bert_random_insert::BertRandomInsert;
pub use self::bucketize::Bucketize;
pub use self::calendar::Calendar;
pub use self::cast::Cast;
pub use self::cat_to_index::{CatToIndex, Missing};
pub use self::clip::Clip;
pub use self::compare::Compare;
pub use self::concatenate::Concatenate;
pub use self::copies::{CloneMany, DoNothing, MergeEqual, PrintVal, Twin};
pub use self::datetime_to_num::DatetimeToNum;
pub use self::decimal_to_float::{DecimalToFloat, Precision};
pub use self::difference::Difference;
pub use self::exponential::Exponential;
pub use self::is_in::IsIn;
pub use self::linear::Linear;
pub use self::lists::{GetItem, Item, IterDict, IterList, TubeList};
pub use self::logic::{IsMissing, LogicalNot};
pub use self::make_finite::MakeFinite;
pub use self::masks::{Remove, Replace};
pub use self::measures::{DimSize, EffectiveLength, Shape};
pub use self::multi::{MultiCatToIndex, MultiIsIn};
pub use self::one_hot::OneHot;
pub use self::pack::{Pack, PackWithRowMap};
pub use self::pad::Pad;
pub use self::parse_datetime::ParseDatetime;
pub use self::parse_number::ParseNumber;
pub use self::partition::{Partition, PartitionByIndex};
pub use self::phase_decomp::PhaseDecomp;
pub use self::quantile::Quantile;
pub use self::random::{RandomChoice, RandomReplace};
pub use self::reduce::{Reduce, Statistic};
pub use self::repeat::{BroadcastTo, Tile};
pub use self::reshape::{Flatten, Reshape, RollAxis, Transpose};
pub use self::sort::Sort;
pub use self::split::{Cuts, Split};
pub use self::take::Take;
pub(crate) use self::text::Functions;
pub use self::text::{
    AnyTokenizer, FlatTokenize, Lemmatize, Lemmatizer, MultiTokenize, Normalize, Registered,
    ReplaceSubstring, Snowball, Tokenize,
};

use crate::{Error, MAX_PORTS, Result, Type};

type Axes<T = usize> = SmallVec<T, 6>;

/// `values` in the shape of `like`.
fn shaped<T: Number>(values: Vec<T>, like: &NDArray) -> Result<NDArray> {
    Ok(NDArray::from_vec(values).reshape(like.shape())?)
}

/// The same elements with the first `axes` axes made one.
fn as_rows(array: &NDArray, axes: usize) -> Result<NDArray> {
    let (outer, inner) = array.shape().split_at_checked(axes).ok_or(Error::WrongResidual)?;
    Ok(array.clone().reshape(&joined(&[outer.iter().product()], inner))?)
}

fn joined<T: Copy>(first: &[T], second: &[T]) -> Axes<T> {
    let mut axes = Axes::from(first);
    axes.extend(second);
    axes
}

/// `a0`, `a1` and so on. Beyond the limit there is one more, which the builder refuses.
fn numbered(count: usize) -> impl Iterator<Item = String> {
    (0..count.min(MAX_PORTS + 1)).map(|number| format!("a{number}"))
}

/// Checks that a slot holds values that can stand among those of `dtype`.
fn require_like<'a>(input: &'a Type, slot: &str, dtype: DType) -> Result<&'a [crate::Extent]> {
    let kind = if dtype.is_number() {
        "numbers"
    } else if dtype == DType::Str {
        "strings"
    } else {
        "datetimes"
    };
    Ok(input.require(slot, kind, |own| own.promote(dtype).is_ok())?.1)
}

/// Checks that a slot holds one value that can stand among those of `dtype`.
fn require_scalar(input: &Type, slot: &str, dtype: DType) -> Result<()> {
    if require_like(input, slot, dtype)?.is_empty() {
        Ok(())
    } else {
        Err(Error::slot(slot, "a scalar", input))
    }
}

/// The extents of the strings in a slot.
fn require_strings<'a>(input: &'a Type, slot: &str) -> Result<&'a [crate::Extent]> {
    Ok(input.require(slot, "strings", |dtype| dtype == DType::Str)?.1)
}

/// Counts in the narrowest unsigned type that holds them all.
fn narrowed(counts: NDArray) -> Result<NDArray> {
    let counts = counts.cast(DType::U64)?;
    let bits = pourback_core::simd::fold(&counts.values::<u64>()?, 0, |bits, count| bits | count);
    Ok(counts.cast(narrowest(bits))?)
}

/// The narrowest unsigned type that holds `largest`.
fn narrowest(largest: u64) -> DType {
    let holds = |dtype: &DType| largest >> (8 * dtype.width()) == 0;
    [DType::U8, DType::U16, DType::U32].into_iter().find(holds).unwrap_or(DType::U64)
}

/// `rows` rows of shape `row` that are all `fill`, as a view.
fn filler(fill: &NDArray, dtype: DType, rows: usize, row: &[usize]) -> Result<NDArray> {
    Ok(fill.cast(dtype)?.broadcast_to(&joined(&[rows], row))?)
}

/// Zero, `false`, an empty string or the start of 1970.
fn zero(dtype: DType) -> Result<NDArray> {
    Ok(NDArray::zeros(dtype, &[], pourback_core::Order::C)?)
}
