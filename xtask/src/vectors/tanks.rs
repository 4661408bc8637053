//! A case of one tank.

use anyhow::{Context, Result, ensure};
use pourback_core::{DType, NDArray};
use pourback_ops::tanks::CatToIndex;
use pourback_ops::{Entry, GraphBuilder, Tank, Type, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::values::{array, dtype, entries, instant, nested, unit, value};
use super::{Case, Fields, compare, round_trip, text};

pub fn check(entry: &Entry, case: &Case) -> Result<()> {
    let mut inputs = case.inputs.clone();
    let main = ["a", "cats", "values"].iter().find_map(|slot| dtype(&inputs.get(*slot)?["dtype"]).ok());
    let tank = text::registry()?.tank(&entry.name, &parameters(entry, &mut inputs, main)?)?;
    let ports = tank.ports();
    let input = |slot: &str| match (slot, inputs.remove(slot)) {
        ("seed", None) => Ok(NDArray::scalar(0i64).into()),
        ("do_not_replace_vals", None) => Ok(array(&json!([]), main)?.into()),
        (_, None) => anyhow::bail!("there is no input {slot:?}"),
        ("b" | "w_k" | "default_val" | "replace_with" | "do_not_replace_vals" | "fill", Some(json)) => {
            Ok(array(&json, main)?.into())
        }
        (_, Some(json)) => value(&json),
    };
    let values = ports.slots.iter().map(|slot| &**slot).map(input).collect::<Result<Vec<Value>>>()?;
    ensure!(inputs.is_empty(), "the tank takes no {:?}", Vec::from_iter(inputs.keys()));

    let builder = GraphBuilder::default();
    let tubes = builder.add_all(tank, values.iter().map(Type::of));
    tubes.iter().zip(&ports.tubes).for_each(|(tube, name)| _ = tube.tap(name));
    let poured = round_trip(&builder.build()?, values)?;
    let may_round = matches!(&*entry.name, "sum" | "mean" | "std" | "log" | "exp" | "linear");
    case.outputs
        .iter()
        .try_for_each(|(name, wanted)| compare(name, &poured.taps.get(&**name)?, wanted, may_round))
}

/// Takes the tank's parameters out of the inputs. `main` is the dtype of its data.
fn parameters(entry: &Entry, inputs: &mut Fields, main: Option<DType>) -> Result<Json> {
    let selector = inputs.get("selector").map(|selector| dtype(&selector["dtype"])).transpose()?;
    let (names, count) = (Vec::from_iter(inputs.keys().cloned()), inputs.len());
    let mut take = |name: &str| inputs.remove(name).with_context(|| format!("there is no input {name:?}"));
    Ok(match &*entry.name {
        "cast" => json!({ "dtype": dtype(&take("dtype")?)? }),
        "merge_equal" | "tube_list" => json!({ "num": count }),
        "print_val" => json!({ "names": names }),
        "sum" | "min" | "max" | "mean" | "std" | "all" | "any" => {
            match take("axis").map(|axis| nested(&axis)) {
                Ok(Json::Number(axis)) => json!({ "axis": [axis] }),
                Ok(Json::Array(axes)) => json!({ "axis": axes }),
                _ => json!({}),
            }
        }
        "datetime_to_num" => {
            let ((zero, own), period) = (instant(&take("zero_datetime")?)?, unit(&take("time_unit")?)?);
            json!({ "unit": own, "zero": zero, "num_units": nested(&take("num_units")?), "time_unit": period })
        }
        "cat_to_index" => json!(cat_to_index(&take("cat_to_index_map")?, main)?),
        "multi_cat_to_index" => {
            let (keys, maps) = entries(&take("cat_to_index_maps")?)?;
            let maps = maps.iter().map(|map| cat_to_index(map, main)).collect::<Result<Vec<_>>>()?;
            json!({ "keys": array(&keys.into(), selector)?, "maps": maps })
        }
        "multi_isin" => {
            let (keys, sets) = entries(&take("bs")?)?;
            let sets = sets.iter().map(|set| array(set, main)).collect::<Result<Vec<_>>>()?;
            json!({ "keys": array(&keys.into(), selector)?, "bs": sets })
        }
        "lemmatize" => json!({ "lemmatizer": { "custom": text::function(&take("lemmatizer")?)? } }),
        "tokenize" | "flat_tokenize" => {
            let (tokenizer, detokenizer) =
                (text::tokenizer(&take("tokenizer")?)?, text::detokenizer(&take("detokenizer")?)?);
            let mut parameters = json!({ "tokenizer": tokenizer, "detokenizer": detokenizer });
            if let Ok(max_len) = take("max_len") {
                parameters["max_len"] = max_len;
            }
            parameters
        }
        "multi_tokenize" => {
            let ((keys, tokenizers), (same_keys, detokenizers)) =
                (entries(&take("tokenizers")?)?, entries(&take("detokenizers")?)?);
            ensure!(keys == same_keys, "the tokenizers and the detokenizers have other keys");
            json!({
                "keys": array(&keys.into(), selector)?,
                "tokenizers": tokenizers.iter().map(text::tokenizer).collect::<Result<Vec<_>>>()?,
                "detokenizers": detokenizers.iter().map(text::detokenizer).collect::<Result<Vec<_>>>()?,
                "max_len": take("max_len")?,
            })
        }
        _ => {
            entry.parameters.iter().filter_map(|&(name, _)| Some((name, nested(&take(name).ok()?)))).collect()
        }
    })
}

fn cat_to_index(map: &Json, dtype: Option<DType>) -> Result<CatToIndex> {
    let (categories, indices) = entries(map)?;
    Ok(CatToIndex::from_map(array(&categories.into(), dtype)?, Vec::deserialize(Json::from(indices))?))
}
