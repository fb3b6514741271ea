//! Why a model did not load.

use std::error::Error;
use std::path::{Path, PathBuf};

pub(crate) type Cause = Box<dyn Error + Send + Sync>;

/// Why a model did not load.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The name is neither a folder nor shaped like an id.
    #[error("`{0}` is neither a folder nor a Hugging Face id of the form `owner/name`")]
    NotFound(String),
    /// Hugging Face did not deliver a file.
    #[error("cannot download {file} of `{id}` from Hugging Face")]
    #[non_exhaustive]
    Download {
        /// The model's id.
        id: String,
        /// The file's name.
        file: String,
        /// What went wrong.
        source: Cause,
    },
    /// The model lacks a file.
    #[error("the model `{model}` has no {file}")]
    #[non_exhaustive]
    Missing {
        /// The model's id or folder.
        model: String,
        /// The file's name.
        file: String,
    },
    /// A file is unreadable or malformed.
    #[error("cannot use {}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: Cause,
    },
    /// The model is not one that this crate runs.
    #[error("{0}")]
    Unsupported(String),
    /// The weights do not fit the configuration.
    #[error("the weights do not fit config.json")]
    Weights(#[source] Cause),
}

impl LoadError {
    pub(crate) fn file(path: &Path, source: impl Into<Cause>) -> Self {
        Self::File { path: path.to_owned(), source: source.into() }
    }
}
