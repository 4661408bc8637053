//! Any other tokenizer, through Hugging Face's `tokenizers`.

use pourback_core::Span;
use serde_json::Value;
use serde_json::value::RawValue;
use tokenizers::Encoding;

use super::LoadOptions;
use super::json::File;
use crate::{Cuts, Error, Result, Specials, Style, Token, Tokenizer, Vocabulary};

#[derive(Debug)]
pub(super) struct Foreign {
    inner: tokenizers::Tokenizer,
    vocabulary: Vocabulary,
    cuts: Cuts,
}

impl Foreign {
    pub fn new(json: &str, file: &File<'_>, options: LoadOptions) -> Result<Self> {
        if file.model.dropout.is_some_and(|dropout| dropout > 0.0) {
            return Err(Error::Unhonoured("dropout, or random ids".into()));
        }
        let unusable = |error: tokenizers::Error| Error::BadTokenizer(error.to_string());
        let mut inner =
            tokenizers::Tokenizer::from_bytes(with_rounded_scores(json, &file.model.vocab.scores))
                .map_err(unusable)?;
        inner.with_padding(None).with_truncation(None).map_err(unusable)?;
        inner.set_encode_special_tokens(!options.parse_special);

        let last = inner.get_vocab(true).into_values().max().map_or(0, |last| last as usize + 1);
        let ids = 0..last.min(Vocabulary::MAX_LEN + 1) as u32;
        let names = Vec::from_iter(ids.map(|id| inner.id_to_token(id).unwrap_or_default()));
        let mut specials = frame(&inner, file.specials()).map_err(unusable)?.with_roles(&names);
        specials.all.extend(file.model.unk_token.as_ref().and_then(|name| inner.token_to_id(name)));
        Ok(Self {
            vocabulary: Vocabulary::new(&names, style(file), specials)?,
            cuts: cuts(file, options),
            inner,
        })
    }
}

impl Tokenizer for Foreign {
    fn tokenize(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        let encoding = self.inner.encode(text, false).map_err(|error| Error::Tokenizer(error.to_string()))?;
        let parts = encoding.get_ids().iter().zip(encoding.get_offsets()).zip(encoding.get_word_ids());
        tokens.extend(parts.map(|((&id, &(start, end)), word)| {
            // Trimming a space that was put before the text leaves an offset inside a character.
            let start = text.ceil_char_boundary(start);
            let span = Span::new(start..text.floor_char_boundary(end).max(start));
            Token { id, span, word: word.unwrap_or_default() }
        }));
        Ok(())
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn cuts(&self) -> Cuts {
        self.cuts
    }
}

/// The file with each of a Unigram model's `scores`, which lie in it, as Hugging Face's own builds read them.
///
/// Those divide the digits by a power of ten, where ours, with `float_roundtrip`, reads floats exactly. The last bit
/// decides ties, such as that between `-`, `---` and `---`, `-` in T5.
fn with_rounded_scores(json: &str, scores: &[&RawValue]) -> String {
    let divided = |score: &str| {
        let (whole, decimals) = score.split_once('.')?;
        let digits: i64 = [whole, decimals].concat().parse().ok()?;
        Some(digits as f64 / 10u128.checked_pow(decimals.len() as u32)? as f64)
    };
    let (mut rounded, mut copied) = (String::with_capacity(json.len()), 0);
    for (score, value) in scores.iter().filter_map(|score| Some((score.get(), divided(score.get())?))) {
        let start = score.as_ptr().addr() - json.as_ptr().addr();
        rounded.extend([&json[copied..start], &value.to_string()]);
        copied = start + score.len();
    }
    rounded + &json[copied..]
}

/// Finds where the special tokens go, by having two stand-ins framed.
fn frame(inner: &tokenizers::Tokenizer, specials: Specials) -> tokenizers::Result<Specials> {
    const STAND_IN: u32 = u32::MAX;
    let text =
        |type_id| Encoding::from_tokens(vec![tokenizers::Token::new(STAND_IN, "a".into(), (0, 1))], type_id);
    let parts =
        |framed: &Encoding| Vec::from_iter(framed.get_ids().split(|&id| id == STAND_IN).map(Vec::from));
    let single = inner.post_process(text(0), None, true)?;
    let pair = inner.post_process(text(0), Some(text(1)), true)?;
    let [before, after] = parts(&single).try_into().map_err(|_| "its template does not hold a text once")?;
    let (firsts, seconds) = pair.get_type_ids().split_at(pair.len().saturating_sub(after.len() + 1));
    let second_type = seconds.first().copied().unwrap_or_default();
    let has_two_types = firsts.iter().all(|&own| own == 0) && seconds.iter().all(|&own| own == second_type);
    let between = match &parts(&pair)[..] {
        [first, between, last] if (first, last) == (&before, &after) && has_two_types => {
            Some(between.clone())
        }
        _ => None,
    };
    Ok(Specials { before, between, after, second_type, ..specials })
}

/// A stage of a tokenizer as the list of its steps.
fn steps(stage: &Value) -> Vec<&Value> {
    let lists = ["normalizers", "pretokenizers", "processors"];
    match lists.iter().find_map(|list| stage[list].as_array()) {
        Some(list) => list.iter().flat_map(steps).collect(),
        None => Vec::from_iter((!stage.is_null()).then_some(stage)),
    }
}

fn kinds<'a>(steps: &[&'a Value]) -> Vec<&'a str> {
    steps.iter().map(|step| step["type"].as_str().unwrap_or_default()).collect()
}

fn style(file: &File<'_>) -> Style {
    let steps = [steps(&file.normalizer), steps(&file.pre_tokenizer)].concat();
    let affix = |affix: &Option<String>| affix.clone().filter(|affix| !affix.is_empty());
    if let Some(suffix) = affix(&file.model.end_of_word_suffix) {
        Style::Suffix(suffix)
    } else if kinds(&steps).contains(&"ByteLevel") {
        Style::Bytes
    } else if steps.iter().any(|step| step["replacement"] == "▁" || step["content"] == "▁") {
        Style::Metaspace
    } else {
        affix(&file.model.continuing_subword_prefix).map_or(Style::Words, Style::Prefix)
    }
}

/// Only for settings in which no step is known to look across a space.
fn cuts(file: &File<'_>, options: LoadOptions) -> Cuts {
    let finds_added_tokens = file.added_tokens.iter().any(|token| options.parse_special || !token.special);
    let is_local = |kind: &&str| {
        ["Precompiled", "NFC", "NFD", "NFKC", "NFKD", "Lowercase", "BertNormalizer"].contains(kind)
    };
    let (normalizers, splitters) = (kinds(&steps(&file.normalizer)), steps(&file.pre_tokenizer));
    // Such a step trims the offsets of every token but the first of a text.
    let spares_first = |step: &&Value| step["trim_offsets"] == true && step["add_prefix_space"] == true;
    let splits_at_spaces = match kinds(&splitters)[..] {
        ["ByteLevel"] => splitters[0]["use_regex"] != false && normalizers.iter().all(|&kind| kind == "NFC"),
        ["WhitespaceSplit", "Metaspace"] => splitters[1]["prepend_scheme"] != "first",
        ["Whitespace" | "WhitespaceSplit" | "BertPreTokenizer"] => true,
        _ => false,
    };
    let is_safe = splits_at_spaces
        && normalizers.iter().all(is_local)
        && !steps(&file.post_processor).iter().any(spares_first);
    if is_safe && !finds_added_tokens { Cuts::BeforeSpace } else { Cuts::Nowhere }
}
