//! Files of a model on the Hugging Face Hub, through the cache that its other clients use.

use std::path::{Path, PathBuf};

use hf_hub::Cache;
use hf_hub::api::sync::{ApiBuilder, ApiError, ApiRepo};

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
    name: String,
    cache: Cache,
    /// `None` if `HF_HUB_OFFLINE` is set.
    remote: Option<ApiRepo>,
}

impl Model {
    pub fn new(name: &str) -> Result<Self> {
        let cache =
            std::env::var_os("HF_HUB_CACHE").map_or_else(Cache::from_env, |folder| Cache::new(folder.into()));
        let is_offline =
            std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| !["", "0", "false"].contains(&&*value));
        let token = std::env::var("HF_TOKEN").ok().or_else(|| Cache::from_env().token());
        let api = ApiBuilder::from_env()
            .with_cache_dir(cache.path().clone())
            .with_token(token)
            .with_progress(false);
        let api =
            (!is_offline).then(|| api.build()).transpose().map_err(|error| Error::Hub(error.to_string()))?;
        Ok(Self { name: name.into(), cache, remote: api.map(|api| api.model(name.into())) })
    }

    /// The first of these files that the model has.
    pub fn first_of(&self, names: &[&str]) -> Result<PathBuf> {
        let found = names.iter().find_map(|name| self.file(name).transpose());
        found.unwrap_or_else(|| match self.remote {
            Some(_) => Err(self.error(format!("it has no {}, or it needs HF_TOKEN", names.join(" or ")))),
            None => Err(self.error("HF_HUB_OFFLINE is set, and the cache does not have it".into())),
        })
    }

    pub fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        let Some(remote) = &self.remote else { return Ok(self.cache.model(self.name.clone()).get(name)) };
        match remote.get(name) {
            Err(ApiError::RequestError(error))
                if matches!(*error, ureq::Error::Status(401 | 403 | 404, _)) =>
            {
                Ok(None)
            }
            fetched => fetched.map(Some).map_err(|error| self.error(error.to_string())),
        }
    }

    fn error(&self, cause: String) -> Error {
        in_file(Path::new(&self.name))(Error::Hub(cause))
    }
}
