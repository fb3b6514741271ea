//! Finding the documents that a source refers to.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::constraint::Documents;
use crate::files;

/// The text of a document by its name, or why it cannot be had.
pub(super) type Resolver = dyn Fn(&str) -> Result<String, String> + Send + Sync;

/// A resolver that keeps what it finds, so that the grammar can be compiled again without it.
pub(super) struct Library {
    resolver: Arc<Resolver>,
    found: Mutex<Documents>,
}

impl Library {
    pub(super) fn new(resolver: Arc<Resolver>) -> Self {
        Self { resolver, found: Mutex::default() }
    }

    pub(super) fn find(&self, name: &str) -> Result<String, String> {
        if let Some(text) = self.found().get(name) {
            return Ok(text.to_string());
        }
        let text = files::clean((self.resolver)(name)?);
        self.found().insert(name.into(), text.as_str().into());
        Ok(text)
    }

    pub(super) fn found(&self) -> MutexGuard<'_, Documents> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn read_neighbour(folder: &Path, name: &str) -> Result<String, String> {
    if name.contains(':') || Path::new(name).has_root() {
        return Err("only files at a relative path are read, and nothing is fetched".into());
    }
    let path = folder.join(name);
    if !path.is_file() {
        return Err(format!("there is no file {}", path.display()));
    }
    files::read_text(path).map_err(|error| error.to_string())
}
