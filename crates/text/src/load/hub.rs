//! Files of a model on the Hugging Face Hub, through the cache that its other clients use.

use std::path::{Path, PathBuf};

use hf_hub::{HFClientSync, HFError, HFRepositorySync, RepoTypeModel, split_id};

use super::in_file;
use crate::{Error, Result};

/// Whether this is like `bert-base-uncased` or `dslim/bert-base-NER`. A mistyped path is never sent anywhere.
pub(super) fn could_be_model(path: &Path) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    let is_file = path.extension().is_some_and(|end| ["json", "txt", "model"].iter().any(|own| end == *own));
    let is_in_folder = path.parent().is_some_and(Path::is_dir);
    let parts = path.to_str().map(|name| Vec::from_iter(name.split('/')));
    !is_file && !is_in_folder && parts.is_some_and(|parts| parts.len() <= 2 && parts.into_iter().all(is_name))
}

#[derive(Debug)]
pub(super) struct Model {
    repository: HFRepositorySync<RepoTypeModel>,
    is_offline: bool,
}

impl Model {
    pub fn new(name: &str) -> Result<Self> {
        // These are the values that `huggingface_hub` takes for true.
        let is_true = |value: String| ["1", "ON", "YES", "TRUE"].contains(&&*value.to_uppercase());
        let is_offline = std::env::var("HF_HUB_OFFLINE").is_ok_and(is_true);
        let client = HFClientSync::new().map_err(|error| Error::Hub(error.to_string()))?;
        let (owner, name) = split_id(name);
        Ok(Self { repository: client.model(owner, name), is_offline })
    }

    /// The first of these files that the model has.
    pub fn first_of(&self, names: &[&str]) -> Result<PathBuf> {
        let found = names.iter().find_map(|name| self.file(name).transpose());
        found.unwrap_or_else(|| match self.is_offline {
            false => Err(self.error(format!("it has no {}, or it needs HF_TOKEN", names.join(" or ")))),
            true => Err(self.error("HF_HUB_OFFLINE is set, and the cache does not have it".into())),
        })
    }

    /// The cache comes first, so that a name keeps giving the same ids.
    pub fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        let get = |is_local| self.repository.download_file().filename(name).local_files_only(is_local).send();
        match get(true).or_else(|_| get(self.is_offline)) {
            Err(
                HFError::LocalEntryNotFound { .. }
                | HFError::EntryNotFound { .. }
                | HFError::RepoNotFound { .. }
                | HFError::AuthRequired { .. }
                | HFError::Forbidden { .. },
            ) => Ok(None),
            fetched => fetched.map(Some).map_err(|error| self.error(error.to_string())),
        }
    }

    fn error(&self, cause: String) -> Error {
        in_file(Path::new(&self.repository.repo_path()))(Error::Hub(cause))
    }
}
