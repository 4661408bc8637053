//! A `tokenizer.json`. Our own WordPiece takes those that it understands in every setting.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{LoadOptions, special_names};
use crate::error::ensure;
use crate::{Error, Normalizer, Result, Specials, Tokenizer, Vocabulary, WordPiece};

pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::BadTokenizer(error.to_string()))
}

/// The settings of any `tokenizer.json`.
#[derive(Deserialize)]
pub(super) struct File<'a> {
    truncation: Option<IgnoredAny>,
    padding: Option<Padding>,
    #[serde(default)]
    pub added_tokens: Vec<AddedToken>,
    #[serde(default)]
    pub normalizer: Value,
    #[serde(default)]
    pub pre_tokenizer: Value,
    #[serde(default)]
    pub post_processor: Value,
    #[serde(borrow)]
    pub model: Model<'a>,
}

#[derive(Deserialize)]
struct Padding {
    pad_id: u32,
}

#[derive(Deserialize)]
#[cfg_attr(not(feature = "tokenizers"), expect(dead_code, reason = "some settings are only other models'"))]
pub(super) struct Model<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    pub unk_token: Option<String>,
    pub continuing_subword_prefix: Option<String>,
    pub end_of_word_suffix: Option<String>,
    max_input_chars_per_word: Option<usize>,
    pub dropout: Option<f64>,
    merges: Option<IgnoredAny>,
    #[serde(borrow)]
    pub vocab: Entries<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AddedToken {
    pub id: u32,
    pub content: String,
    pub special: bool,
    single_word: bool,
    lstrip: bool,
    rstrip: bool,
    normalized: bool,
}

impl AddedToken {
    /// Whether our own WordPiece does what it says, given the name that the vocabulary has for its id.
    pub fn is_honoured(&self, name: Option<&str>, options: LoadOptions) -> bool {
        let is_literal = !(self.single_word || self.lstrip || self.rstrip || self.normalized);
        self.special && name == Some(&self.content) && (is_literal || !options.parse_special)
    }
}

/// What is needed of a vocabulary before it is clear who reads it.
#[derive(Default)]
pub(super) struct Entries<'a> {
    /// By id, if it is a map to the ids from 0 on.
    names: Option<Vec<Cow<'a, str>>>,
    /// If it is a list of names with scores.
    pub scores: Vec<&'a RawValue>,
}

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Entries::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a vocabulary")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self, M::Error> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
        let mut entries = Vec::<(Name<'_>, usize)>::new();
        while let Some(entry) = map.next_entry()? {
            entries.push(entry);
        }
        entries.sort_by_key(|&(_, id)| id);
        let are_numbered = entries.iter().map(|&(_, id)| id).eq(0..entries.len());
        let names = are_numbered.then(|| entries.into_iter().map(|(name, _)| name.0).collect());
        Ok(Self { names, ..self })
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut items: S) -> Result<Self, S::Error> {
        while let Some((IgnoredAny, score)) = items.next_element()? {
            self.scores.push(score);
        }
        Ok(self)
    }
}

pub(super) fn load(json: &str, options: LoadOptions) -> Result<Arc<dyn Tokenizer>> {
    let file: File<'_> = parse(json)?;
    match (&file.truncation, &file.padding) {
        (Some(_), _) if !options.ignore_lengths => return Err(Error::SetsLength("truncation")),
        (_, Some(_)) if !options.ignore_lengths => return Err(Error::SetsLength("padding")),
        _ => {}
    }
    let lowercase = file.normalizer["lowercase"].as_bool();
    ensure(
        options.lowercase.is_none_or(|given| lowercase == Some(given)),
        "its own normaliser settles the case, and not as was asked",
    )?;
    match file.word_piece(options) {
        Ok(tokenizer) => special_names::parsing(options.parse_special, tokenizer?, &file.specials().all),
        #[cfg(feature = "tokenizers")]
        Err(_) => Ok(Arc::new(super::foreign::Foreign::new(json, &file, options)?)),
        #[cfg(not(feature = "tokenizers"))]
        Err(setting) => Err(Error::Unhonoured(format!("{setting} that needs the feature `tokenizers`"))),
    }
}

impl File<'_> {
    /// The special tokens, apart from where they go.
    pub fn specials(&self) -> Specials {
        let all = self.added_tokens.iter().filter(|token| token.special).map(|token| token.id).collect();
        Specials { all, pad: self.padding.as_ref().map(|padding| padding.pad_id), ..Specials::default() }
    }

    /// Our own tokenizer, or else the first setting that is not BERT's.
    fn word_piece(&self, options: LoadOptions) -> Result<Result<WordPiece>, &'static str> {
        let model = &self.model;
        let is_word_piece = model.kind.as_deref().map_or(model.merges.is_none(), |kind| kind == "WordPiece")
            && model.continuing_subword_prefix.as_deref() == Some(WordPiece::PREFIX);
        let names =
            model.vocab.names.as_ref().filter(|names| is_word_piece && names.len() <= Vocabulary::MAX_LEN);
        let (names, longest_word) = names.zip(model.max_input_chars_per_word).ok_or("a model")?;
        let unknown = names.iter().position(|name| Some(&**name) == model.unk_token.as_deref());
        let name_of = |id: u32| names.get(id as usize).map(|name| &**name);
        if !self.added_tokens.iter().all(|token| token.is_honoured(name_of(token.id), options)) {
            return Err("an added token");
        }
        if self.pre_tokenizer != json!({ "type": "BertPreTokenizer" }) {
            return Err("a pre-tokenizer");
        }
        let normalizer = bert_normalizer(&self.normalizer).ok_or("a normaliser")?;
        let (first, separator) = bert_frame(&self.post_processor).ok_or("a post-processor")?;
        let Specials { all, pad, .. } = self.specials();
        let specials = Specials { all, pad, ..Specials::bert(first, separator) }.with_roles(names);
        Ok(WordPiece::new(
            names,
            specials,
            unknown.ok_or("an unknown token")? as u32,
            longest_word,
            normalizer,
        ))
    }
}

fn bert_normalizer(json: &Value) -> Option<Normalizer> {
    let lowercase = json["lowercase"].as_bool().filter(|_| json["type"] == "BertNormalizer")?;
    Some(Normalizer {
        clean_text: json["clean_text"].as_bool()?,
        handle_chinese_chars: json["handle_chinese_chars"].as_bool()?,
        strip_accents: Option::deserialize(&json["strip_accents"]).ok()?.unwrap_or(lowercase),
        lowercase,
    })
}

/// The ids of `[CLS]` and `[SEP]`, if a post-processor puts them where BERT has them.
fn bert_frame(json: &Value) -> Option<(u32, u32)> {
    let id = |id: &Value| u32::deserialize(id).ok();
    if json["type"] == "BertProcessing" {
        return id(&json["cls"][1]).zip(id(&json["sep"][1]));
    }
    let [first, separator] = [0, 2].map(|place| &json["single"][place]["SpecialToken"]["id"]);
    let part = |kind: &str, id: &Value, type_id: u32| json!({ kind: { "id": id, "type_id": type_id } });
    let pair = [
        part("SpecialToken", first, 0),
        part("Sequence", &"A".into(), 0),
        part("SpecialToken", separator, 0),
        part("Sequence", &"B".into(), 1),
        part("SpecialToken", separator, 1),
    ];
    let only_id = |name: &Value| {
        <[u32; 1]>::deserialize(&json["special_tokens"][name.as_str()?]["ids"]).ok().map(|[id]| id)
    };
    let is_berts = json["type"] == "TemplateProcessing"
        && json["single"] == json!(pair[..3])
        && json["pair"] == json!(pair);
    only_id(first).zip(only_id(separator)).filter(|_| is_berts)
}
