//! The file format of grammars and vocabularies, which `docs/file-format.md` describes.

#[cfg(feature = "compile")]
pub(crate) mod build_script;
mod codec;
mod constraint;
mod grammar;
mod include;
mod options;
mod vocabulary;

use self::codec::{Reader, Writer};
use crate::{CompileError, FileError, OptionError, VocabularyError};

/// Bytes that are not a saved [`Grammar`](crate::Grammar) or [`Vocabulary`](crate::Vocabulary).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// They are something else altogether.
    #[error("this is not a {expected} saved by maskwright")]
    #[non_exhaustive]
    WrongKind {
        /// `grammar` or `vocabulary`.
        expected: &'static str,
    },
    /// A later release wrote them.
    #[error("the file has format version {found}, and this release reads up to {VERSION}; upgrade maskwright")]
    #[non_exhaustive]
    Newer {
        /// The file's version.
        found: u32,
    },
    /// The end is missing.
    #[error("the file is cut short: it has {found} bytes of {expected}")]
    #[non_exhaustive]
    Truncated {
        /// The bytes that are there.
        found: u64,
        /// The bytes that the header promises.
        expected: u64,
    },
    /// They changed after they were written.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The tables have the layout of a later release, and the feature `compile`, which would rebuild them, is off.
    #[error("a later release compiled this grammar; upgrade maskwright, or turn on its feature `compile`")]
    NeedsCompiler,
    /// The tables have the layout of a later release, and this one refuses the source.
    #[error("a later release compiled this grammar, and this one refuses it: {0}")]
    Compile(CompileError),
    /// The grammar uses an option, or a value of one, that a later release added.
    #[error("a later release saved this grammar, and here {0}; upgrade maskwright")]
    UnknownOption(OptionError),
    /// The tokens make no vocabulary.
    #[error(transparent)]
    Vocabulary(#[from] VocabularyError),
}

const VERSION: u32 = 2;
/// The magic, the version, the checksum and the payload's length.
const HEADER_BYTES: usize = 8 + 4 + 4 + 8;

/// What a file holds.
struct Content {
    magic: &'static [u8; 8],
    name: &'static str,
}

#[cfg(not(target_family = "wasm"))]
fn crc32(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// The same sum from 1 KB of tables in place of 16, which would not compress.
#[cfg(target_family = "wasm")]
fn crc32(bytes: &[u8]) -> u32 {
    const { crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC) }.checksum(bytes)
}

impl Content {
    fn seal(&self, write: impl FnOnce(&mut Writer)) -> Vec<u8> {
        let mut writer = Writer::default();
        write(&mut writer);
        let payload = writer.finish();
        let (checksum, length) = (crc32(&payload), payload.len() as u64);
        [self.magic, &VERSION.to_le_bytes()[..], &checksum.to_le_bytes(), &length.to_le_bytes(), &payload].concat()
    }

    fn open<'a>(&self, bytes: &'a [u8]) -> Result<Reader<'a>, LoadError> {
        if !self.magic.starts_with(&bytes[..bytes.len().min(self.magic.len())]) {
            return Err(LoadError::WrongKind { expected: self.name });
        }
        let truncated = |expected| LoadError::Truncated { found: bytes.len() as u64, expected };
        let (header, payload) = bytes.split_at_checked(HEADER_BYTES).ok_or(truncated(HEADER_BYTES as u64))?;
        let mut header = Reader::new(&header[self.magic.len()..], VERSION);
        let (version, checksum, length) = (header.u32()?, header.u32()?, header.u64()?);
        if version > VERSION {
            Err(LoadError::Newer { found: version })
        } else if version == 0 {
            Err(damaged("there is no format version 0"))
        } else if length > payload.len() as u64 {
            Err(truncated(length.saturating_add(HEADER_BYTES as u64)))
        } else if length < payload.len() as u64 {
            Err(damaged("bytes follow its end"))
        } else if checksum != crc32(payload) {
            Err(damaged("its checksum is wrong"))
        } else {
            Ok(Reader::new(payload, version))
        }
    }
}

fn damaged(cause: impl ToString) -> LoadError {
    LoadError::Damaged(cause.to_string())
}
