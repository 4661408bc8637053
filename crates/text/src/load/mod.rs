//! Finds and reads the files of a tokenizer.

#[cfg(feature = "tokenizers")]
mod foreign;
#[cfg(feature = "hub")]
mod hub;
mod json;
mod special_names;
mod vocab_txt;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::{Encoder, Error, Result, Tokenizer};

const TOKENIZER_JSON: &str = "tokenizer.json";
const VOCAB_TXT: &str = "vocab.txt";

/// What the files of a tokenizer leave open.
#[derive(Debug, Clone, Copy, Default)]
pub struct LoadOptions {
    /// Whether the model takes lower case. A `vocab.txt` needs it, unless a `tokenizer_config.json` lies beside it.
    pub lowercase: Option<bool>,
    /// Read the name of a special token in a text as that token, and not as text.
    pub parse_special: bool,
    /// Pass over the truncation and padding that a `tokenizer.json` sets, which is otherwise an error.
    pub ignore_lengths: bool,
}

/// Where a tokenizer and its model's configuration are.
#[derive(Debug)]
pub struct Source(Place);

#[derive(Debug)]
enum Place {
    File(PathBuf),
    Folder(PathBuf),
    /// The tokenizer's own file comes first.
    Memory(Vec<(PathBuf, String)>),
    #[cfg(feature = "hub")]
    Hub(Box<hub::Model>),
}

impl Source {
    /// A `tokenizer.json`, a `vocab.txt`, a folder with either or, with the feature `hub`, the name of a model.
    pub fn find(name: impl AsRef<Path>) -> Result<Self> {
        let path = name.as_ref();
        match std::fs::metadata(path) {
            Ok(about) if about.is_dir() => Ok(Self(Place::Folder(path.into()))),
            Ok(_) => Ok(Self(Place::File(path.into()))),
            #[cfg(feature = "hub")]
            Err(error) if error.kind() == ErrorKind::NotFound && hub::could_be_model(path) => {
                Ok(Self(Place::Hub(hub::Model::new(&path.to_string_lossy()).map_err(in_file(path))?.into())))
            }
            Err(error) => Err(in_file(path)(error.into())),
        }
    }

    /// The source that gave these [`files`](Self::files). It reads no disk.
    pub fn from_files(files: Vec<(PathBuf, String)>) -> Self {
        Self(Place::Memory(files))
    }

    /// The path and the text of each file that [`load`](Self::load) reads, to take the tokenizer elsewhere.
    pub fn files(&self) -> Result<Vec<(PathBuf, String)>> {
        let with_text = |path: PathBuf| Ok((path.clone(), self.read(&path).map_err(in_file(&path))?));
        let (path, text) = with_text(self.main_file()?)?;
        let others = if is_json(&path, &text) { &[][..] } else { &vocab_txt::CONFIGURATION };
        let others = others.iter().filter_map(|name| self.beside(name).transpose());
        [Ok((path, text))].into_iter().chain(others.map(|path| with_text(path?))).collect()
    }

    /// Reads the tokenizer.
    pub fn load(&self, options: LoadOptions) -> Result<Encoder> {
        let path = self.main_file()?;
        let load = || -> Result<Arc<dyn Tokenizer>> {
            let text = self.read(&path)?;
            match is_json(&path, &text) {
                true => json::load(&text, options),
                false => vocab_txt::load(&text, self, options),
            }
        };
        load().and_then(Encoder::new).map_err(in_file(&path))
    }

    fn main_file(&self) -> Result<PathBuf> {
        let neither = || Error::BadTokenizer(format!("it holds no {TOKENIZER_JSON} and no {VOCAB_TXT}"));
        match &self.0 {
            Place::File(path) => Ok(path.clone()),
            Place::Folder(folder) => {
                let found = self.beside(TOKENIZER_JSON)?.or(self.beside(VOCAB_TXT)?);
                found.ok_or_else(neither).map_err(in_file(folder))
            }
            Place::Memory(files) => files.first().map(|(path, _)| path.clone()).ok_or_else(neither),
            #[cfg(feature = "hub")]
            Place::Hub(model) => model.first_of(&[TOKENIZER_JSON, VOCAB_TXT]),
        }
    }

    fn read(&self, path: &Path) -> Result<String> {
        let Place::Memory(files) = &self.0 else { return read(path) };
        let text = files.iter().find(|(own, _)| own == path).map(|(_, text)| text.clone());
        text.ok_or_else(|| Error::Io(ErrorKind::NotFound.into()))
    }

    /// The labels that the model gives to tokens, in the order of their ids, if its `config.json` has any.
    pub fn labels(&self) -> Result<Option<Vec<String>>> {
        #[derive(Deserialize)]
        struct Config {
            #[serde(default)]
            architectures: Option<Vec<String>>,
            #[serde(default)]
            id2label: BTreeMap<usize, String>,
        }
        let Some(Config { architectures, id2label }) = self.config("config.json")? else { return Ok(None) };
        let labels_tokens =
            architectures.iter().flatten().any(|name| name.ends_with("ForTokenClassification"));
        let are_numbered = !id2label.is_empty() && id2label.keys().copied().eq(0..id2label.len());
        Ok((labels_tokens && are_numbered).then(|| id2label.into_values().collect()))
    }

    /// The path of another file of the model, if it has that.
    fn beside(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(match &self.0 {
            Place::File(path) => Some(path.with_file_name(name)).filter(|path| path.is_file()),
            Place::Folder(folder) => Some(folder.join(name)).filter(|path| path.is_file()),
            Place::Memory(files) => {
                files.iter().map(|(path, _)| path).find(|path| path.ends_with(name)).cloned()
            }
            #[cfg(feature = "hub")]
            Place::Hub(model) => model.file(name)?,
        })
    }

    fn config<T: for<'de> Deserialize<'de>>(&self, name: &str) -> Result<Option<T>> {
        let parse =
            |path: PathBuf| self.read(&path).and_then(|text| json::parse(&text)).map_err(in_file(&path));
        self.beside(name)?.map(parse).transpose()
    }
}

impl Encoder {
    /// The tokenizer that [`Source::find`] finds by this name.
    pub fn open(name: impl AsRef<Path>, options: LoadOptions) -> Result<Self> {
        Source::find(name)?.load(options)
    }
}

fn is_json(path: &Path, text: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) || text.starts_with("{\"")
}

fn read(path: &Path) -> Result<String> {
    let mut text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => {
            Error::BadTokenizer(format!("it is not UTF-8, as a {TOKENIZER_JSON} or a {VOCAB_TXT} is"))
        }
        _ => error.into(),
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

/// Blames `path`, unless another file is blamed already.
fn in_file(path: &Path) -> impl Fn(Error) -> Error {
    move |cause| match cause {
        Error::InFile { .. } => cause,
        _ => Error::InFile { path: path.into(), cause: cause.into() },
    }
}
