//! Text as people save it, and files that are never half written.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{DecoderResult, UTF_8};
use tempfile::NamedTempFile;

/// Bytes that are not text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} {fault}; save the file as UTF-8")]
pub struct EncodingError {
    fault: String,
    line: usize,
}

/// A file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The system refused to read it.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// The system refused to write it. A file that was there before is unchanged.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// It does not hold text.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Encoding {
        /// The file.
        path: PathBuf,
        /// Where the text ends.
        cause: EncodingError,
    },
    /// Its extension names no kind of constraint.
    #[error("{} is no constraint: the name must end in .json, .lark, .gbnf, .regex or .choice", path.display())]
    #[non_exhaustive]
    Extension {
        /// The file.
        path: PathBuf,
    },
}

/// Reads a text file, as [`decode_text`] reads bytes.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, FileError> {
    let path = path.as_ref();
    decode_text(&read(path)?).map_err(|cause| FileError::Encoding { path: path.into(), cause })
}

/// Decodes UTF-8, or UTF-16 with a byte order mark. The mark is dropped, and each CRLF becomes LF. A NUL character
/// is an error, since it is what gives the other wide encodings away.
///
/// ```
/// assert_eq!(maskwright::decode_text(b"\xFF\xFEa\0\r\0\n\0").unwrap(), "a\n");
/// ```
pub fn decode_text(bytes: &[u8]) -> Result<String, EncodingError> {
    let mut decoder = UTF_8.new_decoder();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    let (fault, valid) = match text.split_once('\0') {
        Some((valid, _)) => {
            ("holds a NUL character, as UTF-32 does, or UTF-16 without a byte order mark".into(), valid)
        }
        None if result == DecoderResult::InputEmpty => return Ok(clean(text)),
        None => (format!("is not valid {}", decoder.encoding().name()), &*text),
    };
    Err(EncodingError { fault, line: valid.split('\n').count() })
}

/// Drops a byte order mark, and turns each CRLF into LF.
pub(crate) fn clean(mut text: String) -> String {
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    if text.as_bytes().contains(&b'\r') { text.replace("\r\n", "\n") } else { text }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    fs::read(path).map_err(|cause| FileError::Read { path: path.into(), cause })
}

/// The text of the file `name`, a path relative to `folder`, or why it cannot be had.
#[cfg(feature = "compile")]
pub(crate) fn read_neighbour(folder: &Path, name: &str) -> Result<String, String> {
    if name.contains(':') || Path::new(name).has_root() {
        return Err("only files at a relative path are read, and nothing is fetched".into());
    }
    let path = folder.join(name);
    if !path.is_file() {
        return Err(format!("there is no file {}", path.display()));
    }
    read_text(path).map_err(|error| error.to_string())
}

/// Writes beside `path` and then renames, so that a reader sees the old file or the new one, whole.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let written = match path.metadata() {
        // A rename would replace a pipe or a device such as /dev/stdout, instead of writing to it.
        Ok(metadata) if !metadata.is_file() => fs::write(path, bytes),
        // Through a link, it is the file at its end that is replaced.
        Ok(metadata) => path.canonicalize().and_then(|target| replace(&target, Some(&metadata), bytes)),
        Err(_) => replace(path, None, bytes),
    };
    written.map_err(|cause| FileError::Write { path: path.into(), cause })
}

fn replace(target: &Path, old: Option<&Metadata>, bytes: &[u8]) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let mut draft = match old {
        // It begins private, so nobody can open it who could not open the old file.
        Some(old) => NamedTempFile::new_in(folder).and_then(|draft| copy_access(old, draft.as_file()).map(|()| draft)),
        None => tempfile::Builder::new().make_in(folder, |path| File::create_new(path)),
    }?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}

#[cfg(unix)]
fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root may give a file away. If the group cannot be kept either, its rights must not pass to another.
    let has_group = [Some(old.uid()), None].into_iter().any(|owner| fchown(new, owner, Some(old.gid())).is_ok());
    new.set_permissions(fs::Permissions::from_mode(old.mode() & if has_group { 0o777 } else { 0o707 }))
}

#[cfg(not(unix))]
fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}
