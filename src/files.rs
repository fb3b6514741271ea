//! Text as people save it, and files that are never half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

const NOT_UTF_8: &str = "is not valid UTF-8";
const NOT_UTF_16: &str = "is not valid UTF-16";
const HOLDS_NUL: &str = "holds a NUL character, as UTF-32 does, or UTF-16 without a byte order mark";

/// Bytes that are not text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} {fault}; save the file as UTF-8")]
pub struct EncodingError {
    fault: &'static str,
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
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, u16::from_be_bytes)?,
        _ => str::from_utf8(bytes).map_err(|error| invalid(NOT_UTF_8, &bytes[..error.valid_up_to()]))?.to_owned(),
    };
    match text.find('\0') {
        Some(at) => Err(invalid(HOLDS_NUL, &text.as_bytes()[..at])),
        None => Ok(clean(text)),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, EncodingError> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| invalid(NOT_UTF_16, text.as_bytes()))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(invalid(NOT_UTF_16, text.as_bytes())) }
}

fn invalid(fault: &'static str, valid: &[u8]) -> EncodingError {
    EncodingError { fault, line: 1 + valid.iter().filter(|&&byte| byte == b'\n').count() }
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
    let failed = |cause| FileError::Write { path: path.into(), cause };
    // A rename would replace a link, a pipe or a device such as /dev/stdout, instead of writing to it.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map_err(failed);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.into());

    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let draft = format!(".maskwright-{}-{}.tmp", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed));
    let draft = target.with_file_name(draft);
    let written = File::create(&draft).and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&draft, &target)).map_err(|cause| {
        let _ = fs::remove_file(&draft);
        failed(cause)
    })
}
