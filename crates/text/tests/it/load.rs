//! The files of tokenizers.

use pourback_text::{Encoder, LoadOptions, Source, Want};
use serde_json::{Value, json};

use crate::{names, spelled};

fn tokenizer_json() -> Value {
    json!({
        "added_tokens": [{ "id": 3, "content": "[SEP]", "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false }],
        "normalizer": { "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3] },
        "model": {
            "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
            "vocab": Value::from_iter(names().into_iter().zip(0..)),
        },
    })
}

/// The tokens of a text under the tokenizer in a folder with these files, or the error.
fn tokens(files: &[(&str, String)], options: LoadOptions) -> String {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    match Encoder::open(folder.path(), options) {
        Ok(encoder) => spelled(
            &encoder.encode("The café[SEP]", Want { specials: false, ..Want::IDS }).unwrap().ids,
            &encoder,
        ),
        Err(error) => {
            error.to_string().rsplit_once(": it").map_or(error.to_string(), |(_, cause)| format!("it{cause}"))
        }
    }
}

#[test]
fn a_vocabulary_is_read_as_its_configuration_says() {
    let usual = LoadOptions::default();
    let with = |config: Value, options| {
        let saved = format!("\u{feff}{}\r\n", names().join("\r\n"));
        tokens(&[("vocab.txt", saved), ("tokenizer_config.json", config.to_string())], options)
    };
    assert_eq!(with(json!({ "do_lower_case": true }), usual), "the cafe [ s ##e ##p ]");
    assert_eq!(
        with(json!({}), LoadOptions { lowercase: Some(true), parse_special: true, ..usual }),
        "the cafe [SEP]"
    );
    assert_eq!(with(json!({ "do_lower_case": false, "strip_accents": true }), usual), "[UNK] cafe [ [UNK] ]");
    assert!(with(json!({}), usual).ends_with("whether the model takes lower case"));
    for setting in [
        json!({ "tokenizer_class": "BertJapaneseTokenizer" }),
        json!({ "never_split": ["a.b"] }),
        json!({ "additional_special_tokens": ["<new>"] }),
        json!({ "do_basic_tokenize": false }),
        json!({ "added_tokens_decoder": { "900": { "content": "covid" } } }),
    ] {
        assert!(with(setting, usual).ends_with("which pourback does not honour"));
    }
    assert_eq!(tokens(&[("vocab.txt", "a\nb\n".into())], usual), "it has no token \"[UNK]\"");
}

#[test]
fn no_setting_of_a_tokenizer_json_is_passed_over() {
    let usual = LoadOptions::default();
    let with = |key: &str, value: Value, options| {
        let mut json = tokenizer_json();
        json[key] = value;
        tokens(&[("tokenizer.json", json.to_string())], options)
    };
    assert_eq!(with("decoder", Value::Null, usual), "the cafe [ s ##e ##p ]");
    assert_eq!(with("decoder", Value::Null, LoadOptions { parse_special: true, ..usual }), "the cafe [SEP]");
    assert!(
        with("decoder", Value::Null, LoadOptions { lowercase: Some(false), ..usual })
            .contains("settles the case")
    );
    let truncation = json!({ "max_length": 3, "strategy": "LongestFirst", "stride": 0 });
    assert!(with("truncation", truncation.clone(), usual).starts_with("it sets truncation"));
    assert_eq!(
        with("truncation", truncation, LoadOptions { ignore_lengths: true, ..usual }),
        "the cafe [ s ##e ##p ]"
    );
    let expected = match cfg!(feature = "tokenizers") {
        true => "the [UNK]",
        false => {
            "it sets a pre-tokenizer that needs the feature `tokenizers`, which pourback does not honour"
        }
    };
    let mut json = tokenizer_json();
    (json["pre_tokenizer"], json["model"]["max_input_chars_per_word"]) =
        (json!({ "type": "WhitespaceSplit" }), 8.into());
    assert_eq!(tokens(&[("tokenizer.json", json.to_string())], usual), expected);
}

#[test]
fn only_a_model_that_labels_tokens_gives_its_labels() {
    let labels = |architecture: &str| {
        let (folder, config) = (
            tempfile::tempdir().unwrap(),
            json!({ "architectures": [architecture], "id2label": { "1": "B-X", "0": "O" } }),
        );
        std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        Source::find(folder.path()).unwrap().labels().unwrap()
    };
    assert_eq!(labels("BertForTokenClassification").unwrap(), ["O", "B-X"]);
    assert_eq!(labels("BertForSequenceClassification"), None);
}
