//! Values as the vectors write them.

use anyhow::{Context, Result, bail};
use pourback_core::{DType, NAT, NDArray, TimeUnit};
use pourback_ops::Value;
use serde::Deserialize;
use serde_json::Value as Json;

pub fn dtype(name: &Json) -> Result<DType> {
    let name = name.as_str().context("a dtype is a name")?;
    let short = [("float", "f"), ("uint", "u"), ("int", "i"), ("datetime64", "datetime")];
    Ok(short.iter().fold(name.to_owned(), |name, (long, short)| name.replace(long, short)).parse()?)
}

pub fn unit(name: &Json) -> Result<TimeUnit> {
    match format!("datetime[{}]", name.as_str().unwrap_or_default()).parse() {
        Ok(DType::DateTime(unit)) => Ok(unit),
        _ => bail!("{name} is no unit of time"),
    }
}

/// The ticks and the unit of one datetime.
pub fn instant(json: &Json) -> Result<(i64, TimeUnit)> {
    let array = array(json, Some(DType::DateTime(TimeUnit::Microsecond)))?.flatten()?;
    let DType::DateTime(unit) = array.dtype() else { bail!("{json} is no datetime") };
    Ok((array.get(&[0])?, unit))
}

/// The keys and the values of a map.
pub fn entries(json: &Json) -> Result<(Vec<Json>, Vec<Json>)> {
    Ok(Vec::<(Json, Json)>::deserialize(&json["map"])
        .with_context(|| format!("{json} is no map"))?
        .into_iter()
        .unzip())
}

pub fn value(json: &Json) -> Result<Value> {
    Ok(match json {
        Json::Array(items) => Value::List(items.iter().map(value).collect::<Result<_>>()?),
        _ if json.get("map").is_some() => {
            let (keys, values) = entries(json)?;
            let keys = keys.iter().map(|key| key.as_str().map_or_else(|| key.to_string(), String::from));
            Value::map(keys.zip(values.iter().map(value).collect::<Result<Vec<_>>>()?))
        }
        _ => array(json, None)?.into(),
    })
}

/// An array, or a bare list or scalar of the type that it stands `beside`, if its elements can have that.
pub fn array(json: &Json, beside: Option<DType>) -> Result<NDArray> {
    let (items, shape) = match json {
        Json::Object(fields) => {
            let data =
                fields.get("data").and_then(Json::as_array).with_context(|| format!("{json} is no array"))?;
            return Ok(vector(data, dtype(&json["dtype"])?)?.reshape(&Vec::deserialize(&json["shape"])?)?);
        }
        Json::Array(items) => (&items[..], vec![items.len()]),
        scalar => (std::slice::from_ref(scalar), vec![]),
    };
    let mut dtypes = beside.into_iter().chain([DType::Bool, DType::I64, DType::F64, DType::Str]);
    let is_text = |dtype| beside.is_none() && dtype == DType::F64 && items.iter().all(Json::is_string);
    let vector = dtypes.find_map(|dtype| vector(items, dtype).ok().filter(|_| !is_text(dtype)));
    Ok(vector.with_context(|| format!("{json} is no array"))?.reshape(&shape)?)
}

fn vector(items: &[Json], dtype: DType) -> Result<NDArray> {
    fn each<T>(items: &[Json], read: impl Fn(&Json) -> Option<T>) -> Result<Vec<T>> {
        items.iter().map(|item| read(item).with_context(|| format!("{item} is of another type"))).collect()
    }
    Ok(match dtype {
        DType::Str => NDArray::from_strs(each(items, |item| item.as_str().map(String::from))?)?,
        DType::Bool => NDArray::from_vec(each(items, Json::as_bool)?),
        DType::U64 => NDArray::from_vec(each(items, Json::as_u64)?),
        DType::DateTime(unit) => {
            let counted = if unit.length().is_some() { unit } else { TimeUnit::Day };
            NDArray::from_ticks(each(items, |item| ticks(item.as_str()?, counted))?, counted).cast(dtype)?
        }
        _ if dtype.is_float() => {
            let float = |item: &Json| {
                item.as_f64().or_else(|| item.as_str()?.parse().ok().filter(|float: &f64| !float.is_finite()))
            };
            NDArray::from_vec(each(items, float)?).cast(dtype)?
        }
        _ => NDArray::from_vec(each(items, Json::as_i64)?).cast(dtype)?,
    })
}

fn ticks(text: &str, unit: TimeUnit) -> Option<i64> {
    if text == "NaT" {
        return Some(NAT);
    }
    let whole_date = [text, "-01-01".get(text.len().saturating_sub(4)..).unwrap_or("")].concat();
    let since_1970 = whole_date
        .parse::<jiff::civil::DateTime>()
        .ok()?
        .duration_since(jiff::civil::date(1970, 1, 1).into());
    since_1970.as_nanos().div_euclid(unit.length()?.into()).try_into().ok()
}

/// A parameter as a saved graph has it, where an array is nested lists.
pub fn nested(json: &Json) -> Json {
    fn nest(data: &[Json], shape: &[usize]) -> Json {
        let Some((&rows, inner)) = shape.split_first() else {
            return data.first().cloned().unwrap_or_default();
        };
        (0..rows)
            .map(|row| nest(&data[row * data.len() / rows..(row + 1) * data.len() / rows], inner))
            .collect()
    }
    match (json, json["data"].as_array(), Vec::deserialize(&json["shape"])) {
        (_, Some(data), Ok(shape)) => nest(data, &shape),
        (Json::Array(items), ..) => items.iter().map(nested).collect(),
        _ => json.clone(),
    }
}
