//! Diff strings, and the files of tokenizers.

use pourback::text::{LoadOptions, Source, Want, diff};
use serde_json::{Value, json};

use crate::{Outcome, in_repository, read, settings};

/// Between the parts of an input.
const APART: char = '\u{1}';

pub fn diff_seeds() -> Vec<Vec<u8>> {
    let pairs = [("𝄞 note x", r#"[["i",2,3,"N"],["d",6,8,""]]"#), ("The  CAFÉS! ☕", "[]")];
    pairs.map(|(source, json)| format!("{source}{APART}{json}").into_bytes()).into()
}

/// The edits between two strings make the second. Read as a diff string, the second applies or is refused.
pub fn diffs(input: &[u8]) -> Outcome {
    let (source, other) = str::from_utf8(input)?.split_once(APART).ok_or("it has one part")?;
    let json = diff::to_json(source, &diff::edits(source, other)).unwrap();
    assert_eq!(diff::apply(source, diff::from_json(source, &json).unwrap()).unwrap(), other);
    diff::apply(source, diff::from_json(source, other)?)?;
    Ok(())
}

/// A byte of settings, lines of text, and a `vocab.txt` or a `tokenizer.json`.
pub fn tokenizer_seeds() -> Vec<Vec<u8>> {
    let [vocabulary, notes, hard] =
        ["examples/vocab.txt", "examples/notes.txt", "crates/text/tests/hard-lines.txt"]
            .map(|path| String::from_utf8(read(in_repository(path))).unwrap());
    let ids = Value::from_iter(vocabulary.lines().zip(0..));
    let special = |name: &str| json!({ "id": ids[name], "content": name, "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false });
    let bert = json!({
        "added_tokens": [special("[UNK]"), special("[SEP]")],
        "normalizer": { "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", ids["[CLS]"]], "sep": ["[SEP]", ids["[SEP]"]] },
        "model": { "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": ids },
    });
    let mut foreign = bert.clone();
    foreign["pre_tokenizer"] = json!({ "type": "Whitespace" });
    let texts = hard.split_inclusive('\n').step_by(8).chain([&*notes]);
    let files = [vocabulary.clone(), bert.to_string(), foreign.to_string()];
    texts
        .flat_map(|text| files.iter().map(move |file| format!("\0{text}{APART}{file}").into_bytes()))
        .collect()
}

/// With any tokenizer that loads, text comes back, and offsets lie within it.
pub fn tokenizer(input: &[u8]) -> Outcome {
    let ([setting], rest) = settings(input)?;
    let (text, file) = str::from_utf8(rest)?.rsplit_once(APART).ok_or("it has one part")?;
    let (name, lowercase) =
        if file.starts_with('{') { ("tokenizer.json", None) } else { ("vocab.txt", Some(setting & 1 == 0)) };
    let options = LoadOptions { lowercase, parse_special: setting & 2 != 0, ignore_lengths: true };
    let encoder = Source::from_files(vec![(name.into(), file.into())]).load(options)?;
    for line in text.split('\n') {
        let encoded = encoder.encode(line, Want::ALL)?;
        assert_eq!(encoded.pump(encoder.vocabulary()).unwrap(), [line]);
        assert_eq!(encoded.ids, encoder.encode(line, Want::IDS).unwrap().ids);
        assert!(
            encoded.offsets.iter().all(|&[start, end]| start <= end && end as usize <= line.chars().count())
        );
    }
    Ok(())
}
