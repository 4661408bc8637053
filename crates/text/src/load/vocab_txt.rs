//! A `vocab.txt`, and the configuration that Hugging Face's `transformers` saves beside it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::json::AddedToken;
use super::{LoadOptions, Source, special_names};
use crate::{Error, Normalizer, Result, Tokenizer, WordPiece};

const CONFIG: &str = "tokenizer_config.json";
const ADDED_TOKENS: &str = "added_tokens.json";
const SPECIAL_TOKENS: &str = "special_tokens_map.json";

/// The files that are read besides the vocabulary.
pub(super) const CONFIGURATION: [&str; 3] = [CONFIG, ADDED_TOKENS, SPECIAL_TOKENS];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    tokenizer_class: Option<String>,
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
    do_basic_tokenize: Option<bool>,
    never_split: Option<Vec<String>>,
    added_tokens_decoder: BTreeMap<u32, AddedToken>,
    unk_token: Option<Name>,
    cls_token: Option<Name>,
    sep_token: Option<Name>,
    pad_token: Option<Name>,
    mask_token: Option<Name>,
    additional_special_tokens: Option<Vec<Name>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Name {
    Plain(String),
    Added { content: String },
}

impl Name {
    fn as_str(&self) -> &str {
        let (Self::Plain(name) | Self::Added { content: name }) = self;
        name
    }
}

/// The classes that are BERT's tokenizer under some name.
const CLASSES: [&str; 12] = [
    "Bert",
    "ConvBert",
    "DistilBert",
    "DPRContextEncoder",
    "DPRQuestionEncoder",
    "DPRReader",
    "Electra",
    "LayoutLM",
    "Lxmert",
    "MobileBert",
    "MPNet",
    "SqueezeBert",
];

impl Config {
    /// Refuses whatever would make `transformers` give other ids than BERT's tokenizer does.
    fn check(&self, names: &[&str], options: LoadOptions) -> Result<()> {
        let is_bert =
            |class: &&String| CLASSES.contains(&class.trim_end_matches("Fast").trim_end_matches("Tokenizer"));
        let is_odd = |&(&id, token): &(&u32, &AddedToken)| {
            !token.is_honoured(names.get(id as usize).copied(), options)
        };
        let setting = if let Some(class) = self.tokenizer_class.as_ref().filter(|class| !is_bert(class)) {
            format!("the tokenizer class {class:?}")
        } else if let Some((_, token)) = self.added_tokens_decoder.iter().find(is_odd) {
            format!("the added token {:?}", token.content)
        } else if self.do_basic_tokenize == Some(false) {
            "do_basic_tokenize to false".into()
        } else if self.never_split.as_ref().is_some_and(|words| !words.is_empty()) {
            "never_split".into()
        } else {
            return Ok(());
        };
        Err(Error::Unhonoured(format!("{setting} in its tokenizer_config.json")))
    }
}

pub(super) fn load(text: &str, source: &Source, options: LoadOptions) -> Result<Arc<dyn Tokenizer>> {
    let names = Vec::from_iter(text.lines().map(str::trim_end));
    let config: Config = source.config(CONFIG)?.unwrap_or_default();
    config.check(&names, options)?;
    let added: BTreeMap<String, u32> = source.config(ADDED_TOKENS)?.unwrap_or_default();
    if let Some(name) =
        added.keys().find(|&name| !config.added_tokens_decoder.values().any(|own| own.content == *name))
    {
        return Err(Error::Unhonoured(format!("the token {name:?} in its added_tokens.json")));
    }
    let lowercase = options.lowercase.or(config.do_lower_case);
    let normalizer = Normalizer {
        handle_chinese_chars: config.tokenize_chinese_chars.unwrap_or(true),
        strip_accents: config.strip_accents.or(lowercase).unwrap_or_default(),
        ..Normalizer::bert(lowercase.unwrap_or_default())
    };
    let map: Config = source.config(SPECIAL_TOKENS)?.unwrap_or_default();
    let special_names = [
        (&config.unk_token, &map.unk_token, "[UNK]"),
        (&config.cls_token, &map.cls_token, "[CLS]"),
        (&config.sep_token, &map.sep_token, "[SEP]"),
        (&config.pad_token, &map.pad_token, "[PAD]"),
        (&config.mask_token, &map.mask_token, "[MASK]"),
    ]
    .map(|(own, mapped, usual)| own.as_ref().or(mapped.as_ref()).map_or(usual, Name::as_str));
    let id_of = |name: &Name| {
        let id = names.iter().rposition(|own| *own == name.as_str());
        id.map(|id| id as u32)
            .ok_or_else(|| Error::Unhonoured(format!("the further special token {:?}", name.as_str())))
    };
    let further =
        config.additional_special_tokens.iter().chain(&map.additional_special_tokens).flatten().map(id_of);
    let more =
        further.chain(config.added_tokens_decoder.keys().copied().map(Ok)).collect::<Result<Vec<_>>>()?;
    let tokenizer = WordPiece::with_special_names(&names, special_names, &more, normalizer)?;
    // A file that is no vocabulary at all should hear that first.
    lowercase.ok_or(Error::UnknownCase)?;
    let special = tokenizer.vocabulary().map(|vocabulary| vocabulary.specials().all.clone());
    special_names::parsing(options.parse_special, tokenizer, &special.unwrap_or_default())
}
