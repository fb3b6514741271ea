//! A model's files, in a folder or on Hugging Face.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::LoadError;
use crate::hub::{self, Observer, Repository, Settings};

pub(crate) enum Files {
    Folder(PathBuf),
    Hub { id: String, repository: Box<Repository> },
}

impl Files {
    pub fn open(id_or_folder: &Path, observer: Observer) -> Result<Self, LoadError> {
        if id_or_folder.is_dir() {
            return Ok(Self::Folder(id_or_folder.to_owned()));
        }
        let id = id_or_folder.to_string_lossy().into_owned();
        // A mistyped path such as `./model` is not sent to the network.
        if !id.split_once('/').is_some_and(|(owner, name)| hub::is_plain_name(owner) && hub::is_plain_name(name)) {
            return Err(LoadError::NotFound(id));
        }
        let settings = Settings::read(|name| std::env::var(name).ok());
        Ok(Self::Hub { repository: Box::new(Repository::new(&id, settings, observer)), id })
    }

    /// The path of `file`, after any download.
    pub fn required(&mut self, file: &str) -> Result<PathBuf, LoadError> {
        self.optional(file)?.ok_or_else(|| match self {
            Self::Folder(folder) => LoadError::Missing { model: folder.display().to_string(), file: file.into() },
            Self::Hub { id, repository } => match repository.why_offline() {
                Some(reason) => {
                    let source = format!("it is not in the cache, and {reason}").into();
                    LoadError::Download { id: id.clone(), file: file.into(), source }
                }
                None => LoadError::Missing { model: id.clone(), file: file.into() },
            },
        })
    }

    /// The path of `file` after any download, if the model has one of that name.
    pub fn optional(&mut self, file: &str) -> Result<Option<PathBuf>, LoadError> {
        match self {
            Self::Folder(folder) => Ok(Some(folder.join(file)).filter(|path| path.is_file())),
            Self::Hub { id, repository } => repository.fetch(file).map_err(|source| LoadError::Download {
                id: id.clone(),
                file: file.into(),
                source,
            }),
        }
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String, LoadError> {
    let bytes = std::fs::read(path).map_err(|error| LoadError::file(path, error))?;
    maskwright::decode_text(&bytes).map_err(|error| LoadError::file(path, error))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, LoadError> {
    serde_json::from_str(&read_text(path)?).map_err(|error| LoadError::file(path, error))
}
