//! Arrays as `{"dtype", "shape", "data"}`, with flat row-major data that reads back bit for bit.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{DType, NDArray, Result};

impl Serialize for DType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for DType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved<'a> {
    dtype: DType,
    shape: Cow<'a, [usize]>,
    data: Vec<Item<'a>>,
}

/// One element. JSON has no numbers that are not finite, so those are written as their bits, in hex.
#[derive(Serialize)]
#[serde(untagged)]
enum Item<'a> {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(Cow<'a, str>),
}

impl Serialize for NDArray {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = items(self).map_err(S::Error::custom)?;
        Saved { dtype: self.dtype(), shape: self.shape().into(), data }.serialize(serializer)
    }
}

fn items(array: &NDArray) -> Result<Vec<Item<'_>>> {
    Ok(match array.dtype() {
        DType::Str => array.strings()?.iter().map(|text| Item::Text(text.into())).collect(),
        DType::Bool => array.values()?.iter().copied().map(Item::Bool).collect(),
        DType::U64 => array.values()?.iter().copied().map(Item::Unsigned).collect(),
        dtype if dtype.is_float() => {
            let item = |(&value, &word): (&f64, &i64)| match value.is_finite() {
                true => Item::Float(value),
                false => {
                    Item::Text(format!("{:#x}", word as u64 & u64::MAX >> (64 - 8 * dtype.width())).into())
                }
            };
            array.cast(DType::F64)?.values()?.iter().zip(&*array.to_words()?.values()?).map(item).collect()
        }
        _ => array.to_words()?.values()?.iter().copied().map(Item::Signed).collect(),
    })
}

impl<'de> Deserialize<'de> for NDArray {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { dtype, shape, data } = Saved::deserialize(deserializer)?;
        let flat =
            from_items(dtype, &data).ok_or_else(|| D::Error::custom(format!("the data is not {dtype}")))?;
        if shape.is_empty() && flat.is_empty() {
            return Ok(Self::shapeless(dtype));
        }
        flat.reshape(&shape).map_err(D::Error::custom)
    }
}

fn from_items(dtype: DType, items: &[Item<'_>]) -> Option<NDArray> {
    if dtype == DType::Str {
        let texts = items.iter().map(|item| if let Item::Text(text) = item { Some(text) } else { None });
        return NDArray::from_strs(texts.collect::<Option<Vec<_>>>()?).ok();
    }
    let float =
        |value: f64| Some(NDArray::scalar(value).cast(dtype).ok()?.to_words().ok()?.values().ok()?[0]);
    let word = |item: &Item<'_>| match (item, dtype.is_float()) {
        (&Item::Bool(value), false) => Some(i64::from(value)),
        (&Item::Signed(value), false) => (dtype != DType::U64 || value >= 0).then_some(value),
        (&Item::Unsigned(value), false) if dtype == DType::U64 => Some(value.cast_signed()),
        (&Item::Unsigned(value), false) => value.try_into().ok(),
        (&Item::Signed(value), true) => float(value as f64),
        (&Item::Unsigned(value), true) => float(value as f64),
        (&Item::Float(value), true) => float(value),
        (Item::Text(text), true) => match text.strip_prefix("0x") {
            Some(bits) => {
                let fits = |bits: &u64| bits.bit_width() as usize <= 8 * dtype.width();
                u64::from_str_radix(bits, 16).ok().filter(fits).map(u64::cast_signed)
            }
            None => float(text.parse().ok().filter(|value: &f64| !value.is_finite())?),
        },
        _ => None,
    };
    let words = NDArray::from_vec(items.iter().map(word).collect::<Option<_>>()?);
    let array = NDArray::from_words(&words, dtype).ok()?;
    // An integer that its dtype cannot hold would otherwise wrap.
    (dtype.is_float() || array.to_words().ok()? == words).then_some(array)
}

impl<'de> Deserialize<'de> for Item<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ItemVisitor)
    }
}

/// Written out because a derived untagged enum builds an error for each variant that it tries.
struct ItemVisitor;

impl de::Visitor<'_> for ItemVisitor {
    type Value = Item<'static>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a boolean, a number or a string")
    }
    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Item::Bool(value))
    }
    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Item::Signed(value))
    }
    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Item::Unsigned(value))
    }
    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Item::Float(value))
    }
    fn visit_str<E>(self, value: &str) -> Result<Self::Value, E> {
        Ok(Item::Text(value.to_owned().into()))
    }
}
