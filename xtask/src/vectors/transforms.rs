//! A case of a fitted transform.

use anyhow::{Context, Result, bail};
use pourback_core::{DType, NDArray};
use pourback_ops::transforms::{Cat, Clock, DateTime, Fourier, Norm, Num, Text, Transform, WordForm, Words};
use pourback_ops::{GraphBuilder, Value};
use serde_json::{Value as Json, json};

use super::values::{array, dtype, instant, unit, value};
use super::{Case, compare, round_trip, text};

/// The transform that `op` names, if it names one.
pub fn of(op: &str, case: &Case) -> Result<Option<Box<dyn Transform>>> {
    let option = |name: &str| case.options.get(name).filter(|option| !option.is_null());
    let required = |name: &str| option(name).with_context(|| format!("there is no option {name:?}"));
    let count = |json: &Json| json.as_u64().with_context(|| format!("{json} is no count"));
    let norm = match option("norm_mode").map(Json::as_str) {
        None => Norm::default(),
        Some(Some("mean_std")) => Norm::mean_std(),
        Some(Some("min_max")) => Norm::min_max(),
        Some(other) => bail!("unknown norm_mode {other:?}"),
    };
    let per_column = case.options.get("norm_axis").map_or(op == "cat_transform", |axis| *axis == 0);
    let (norm, usual) = (if per_column { norm.per_column() } else { norm.overall() }, Clock::default());
    let clock = Clock {
        zero: option("zero_datetime").map_or(Ok(usual.zero), instant)?,
        period: (
            option("num_units").map_or(Ok(1), count)? as i64,
            option("time_unit").map_or(Ok(usual.period.1), unit)?,
        ),
        ..usual
    };
    let output = option("dtype").map(dtype).transpose()?;
    Ok(Some(match op {
        "num_transform" => Box::new(output.into_iter().fold(Num::new(op).normalised(norm), Num::with_dtype)),
        "datetime_transform" => {
            Box::new(output.into_iter().fold(DateTime::new(op, clock).normalised(norm), DateTime::with_dtype))
        }
        "cat_transform" => Box::new(
            Cat::new(op, array(required("index_to_cat_val")?, dtype(&case.fit["dtype"]).ok())?)
                .normalised(norm),
        ),
        "fourier_transform" => {
            let all = count(required("num_frequencies")?)?;
            let top = option("top_frequencies").map_or(Ok(all), count)?;
            Box::new(
                Fourier::new(op, clock, instant(required("end_datetime")?)?, all as usize)
                    .with_top(top as usize),
            )
        }
        "string_transform" => {
            let words = match option("index_to_word") {
                Some(words) => Words::given(array(words, Some(DType::Str))?),
                None => Words::commonest(count(required("max_vocab_size")?)? as usize),
            };
            let words = words.split_by(
                option("word_tokenizer").map_or(Ok(Default::default()), text::tokenizer)?,
                option("word_detokenizer").map_or(Ok(" "), text::detokenizer)?,
            );
            let is_on = |name| option(name).is_some_and(|flag| *flag == true);
            let form = WordForm {
                lower_case: is_on("lower_case"),
                half_width: is_on("half_width"),
                lemmatizer: None,
            };
            Box::new(Text::new(op, count(required("max_sent_len")?)? as usize, words).normalised(form))
        }
        _ => return Ok(None),
    }))
}

pub fn check(mut transform: Box<dyn Transform>, case: &Case) -> Result<()> {
    let fills = !matches!(transform.name(), "cat_transform" | "string_transform");
    transform.update(&batch(&case.fit, |array| if fills { filled(array) } else { Ok(array) })?)?;
    let fitted = transform.fitted()?;
    for (name, wanted) in &case.fitted {
        let (_, got) = fitted
            .iter()
            .find(|(own, _)| own == name)
            .with_context(|| format!("nothing fitted is {name:?}"))?;
        // A vocabulary is written as a bare list.
        let wanted = &match wanted.as_array() {
            Some(words) if got.dtype() == DType::Str => {
                json!({ "dtype": "str", "shape": [words.len()], "data": words })
            }
            _ => wanted.clone(),
        };
        compare(name, &got.into(), wanted, matches!(&**name, "mean" | "std" | "X_k_re" | "X_k_im"))?;
    }
    let poured = round_trip(
        &transform.graph()?,
        vec![batch(case.inputs.get("array").context("there is no array")?, Ok)?],
    )?;
    let may_round = case.options.get("norm_mode").is_some_and(|mode| mode == "mean_std");
    case.outputs
        .iter()
        .try_for_each(|(name, wanted)| compare(name, &poured.taps.get(&**name)?, wanted, may_round))
}

fn batch(json: &Json, prepare: impl Fn(NDArray) -> Result<NDArray>) -> Result<Value> {
    let read = |json| prepare(value(json)?.into_array()?);
    Ok(match json.get("times") {
        Some(times) => Value::map([("times", read(times)?), ("amps", read(&json["amps"])?)]),
        None => read(json)?.into(),
    })
}

/// With 0 or the start of 1970 in each missing cell.
fn filled(array: NDArray) -> Result<NDArray> {
    let (builder, zero) = (GraphBuilder::default(), NDArray::zeros(array.dtype(), &[], Default::default())?);
    let is_datetime = matches!(array.dtype(), DType::DateTime(_));
    let cells = builder.constant(array);
    Ok(cells.replace(if is_datetime { cells.isnat() } else { cells.isnan() }, zero).value()?.into_array()?)
}
