//! The functions that cases of text name, and a case of a diff string.

use anyhow::{Context, Result, bail, ensure};
use pourback_ops::Registry;
use pourback_ops::tanks::AnyTokenizer;
use pourback_ops::text::diff;
use serde_json::Value as Json;

use super::{Case, Fields};

/// The built-in tanks, and the one function of the cases that no built-in one stands for.
pub fn registry() -> Result<Registry> {
    let mut registry = Registry::default();
    registry.add_lemmatizer("strip_final_s", |word| word.trim_suffix('s').into())?;
    Ok(registry)
}

pub fn function(json: &Json) -> Result<&str> {
    json["fn"].as_str().with_context(|| format!("{json} is no function"))
}

pub fn tokenizer(json: &Json) -> Result<AnyTokenizer> {
    Ok(match function(json)? {
        "split_space" => AnyTokenizer::separator(" ", false),
        "split_comma" => AnyTokenizer::separator(",", true),
        "split_whitespace" => AnyTokenizer::WhiteSpace,
        "chars" => AnyTokenizer::Characters,
        other => bail!("unknown tokenizer {other:?}"),
    })
}

pub fn detokenizer(json: &Json) -> Result<&'static str> {
    Ok(match function(json)? {
        "join_space" => " ",
        "join_comma" => ",",
        "join_empty" => "",
        other => bail!("unknown detokenizer {other:?}"),
    })
}

/// The listed edits and ours may differ, but both must give the target.
pub fn check_diff(case: &Case) -> Result<()> {
    fn string<'a>(fields: &'a Fields, name: &str) -> Result<&'a str> {
        fields.get(name).and_then(Json::as_str).with_context(|| format!("there is no string {name:?}"))
    }
    let (source, target) = (string(&case.inputs, "source")?, string(&case.inputs, "target")?);
    for json in [string(&case.outputs, "diff")?, &diff::to_json(source, &diff::edits(source, target))?] {
        let got = diff::apply(source, diff::from_json(source, json)?)?;
        ensure!(got == target, "{json} gives {got:?}, and should give {target:?}");
    }
    Ok(())
}
