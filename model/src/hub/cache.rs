//! One model's part of the cache that Hugging Face's clients share.
//!
//! ```text
//! models--OWNER--NAME/blobs/ETAG               a file's content
//! models--OWNER--NAME/snapshots/COMMIT/FILE    a link to its blob
//! models--OWNER--NAME/refs/main                the commit last seen
//! .locks/models--OWNER--NAME/ETAG.lock         held by whoever writes the blob
//! ```

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) struct Cache {
    folder: PathBuf,
    locks: PathBuf,
}

impl Cache {
    pub fn new(root: &Path, id: &str) -> Self {
        let name = format!("models--{}", id.replace('/', "--"));
        Self { folder: root.join(&name), locks: root.join(".locks").join(name) }
    }

    pub fn main_commit(&self) -> Option<String> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        Some(commit.trim().to_owned()).filter(|commit| is_plain_name(commit))
    }

    pub fn set_main_commit(&self, commit: &str) -> io::Result<()> {
        if self.main_commit().as_deref() == Some(commit) {
            return Ok(());
        }
        let _lock = self.lock("main")?;
        write_whole(&self.folder.join("refs"), "main", |file| file.write_all(commit.as_bytes()))
    }

    pub fn find(&self, commit: &str, file: &str) -> Option<PathBuf> {
        Some(self.snapshot(commit, file)).filter(|path| path.is_file())
    }

    /// Links `file` to the blob `etag`, which `write` fills unless some client has done so.
    pub fn add(
        &self,
        commit: &str,
        file: &str,
        etag: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let _lock = self.lock(etag)?;
        let (blobs, link) = (self.folder.join("blobs"), self.snapshot(commit, file));
        if !blobs.join(etag).is_file() {
            write_whole(&blobs, etag, write)?;
        }
        if !link.is_file() {
            link.parent().map(fs::create_dir_all).transpose()?;
            // A link whose blob was deleted.
            if link.is_symlink() {
                fs::remove_file(&link)?;
            }
            #[cfg(unix)]
            std::os::unix::fs::symlink(format!("{}../blobs/{etag}", "../".repeat(file.split('/').count())), &link)?;
            #[cfg(not(unix))]
            fs::hard_link(blobs.join(etag), &link)?;
        }
        Ok(link)
    }

    fn snapshot(&self, commit: &str, file: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit).join(file)
    }

    fn lock(&self, name: &str) -> io::Result<File> {
        fs::create_dir_all(&self.locks)?;
        let lock = File::create(self.locks.join(format!("{name}.lock")))?;
        lock.lock()?;
        Ok(lock)
    }
}

/// The file gets its name only once it is whole. Until then it has the one that Hugging Face's clients clean up.
fn write_whole(folder: &Path, name: &str, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let partial = folder.join(format!("{name}.incomplete"));
    let written = File::create(&partial).and_then(|mut file| write(&mut file).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&partial, folder.join(name))).inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Whether `name` is one step of a path or an address, and means nothing else in either.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
}
