//! A model's files, in a folder or on Hugging Face.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError};
use serde::de::DeserializeOwned;

use crate::LoadError;

/// How far the download of one file has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Download<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes received so far.
    pub received: u64,
    /// The file's size in bytes.
    pub size: u64,
}

pub(crate) type Observer = Arc<dyn Fn(Download<'_>) + Send + Sync>;

pub(crate) enum Files {
    Folder(PathBuf),
    Hub { id: String, client: HFClientSync, observer: Observer },
}

impl Files {
    pub fn open(id_or_folder: &Path, observer: Observer) -> Result<Self, LoadError> {
        if id_or_folder.is_dir() {
            return Ok(Self::Folder(id_or_folder.to_owned()));
        }
        let id = id_or_folder.to_string_lossy().into_owned();
        if !is_hub_id(&id) {
            return Err(LoadError::NotFound(id));
        }
        match HFClientSync::new() {
            Ok(client) => Ok(Self::Hub { id, client, observer }),
            Err(error) => Err(LoadError::Download { id, file: "any file".into(), source: error.into() }),
        }
    }

    /// The path of `file`, after any download.
    pub fn required(&self, file: &str) -> Result<PathBuf, LoadError> {
        self.optional(file)?.ok_or_else(|| {
            let model = match self {
                Self::Folder(folder) => folder.display().to_string(),
                Self::Hub { id, .. } => id.clone(),
            };
            LoadError::Missing { model, file: file.into() }
        })
    }

    /// The path of `file` after any download, if the model has one of that name.
    pub fn optional(&self, file: &str) -> Result<Option<PathBuf>, LoadError> {
        match self {
            Self::Folder(folder) => Ok(Some(folder.join(file)).filter(|path| path.is_file())),
            Self::Hub { id, client, observer } => {
                let (owner, name) = hf_hub::split_id(id);
                let progress = Progress::new(Relay { file: file.into(), observer: observer.clone() });
                match client.model(owner, name).download_file().filename(file).progress(progress).send() {
                    Ok(path) => Ok(Some(path)),
                    Err(HFError::EntryNotFound { .. }) => Ok(None),
                    Err(error) => Err(LoadError::Download { id: id.clone(), file: file.into(), source: error.into() }),
                }
            }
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

/// Keeps a mistyped path such as `./model` from being sent to the network.
fn is_hub_id(id: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    id.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

struct Relay {
    file: String,
    observer: Observer,
}

impl ProgressHandler for Relay {
    fn on_progress(&self, event: &ProgressEvent) {
        let report = |received, size| (self.observer)(Download { file: &self.file, received, size });
        match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().for_each(|file| report(file.bytes_completed, file.total_bytes));
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. }) => {
                report(*bytes_completed, *total_bytes);
            }
            _ => {}
        }
    }
}
