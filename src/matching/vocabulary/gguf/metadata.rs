//! The keys and values at the front of a GGUF file. Reading stops before the list of tensors.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read};

use crate::matching::vocabulary::list::MAX_SIZE;

/// llama.cpp's largest files have some 20 MB of metadata.
const MAX_BYTES: u64 = 1 << 28;

const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// A number has the bits of its value, whatever its type.
#[derive(Default)]
pub(super) struct Metadata {
    numbers: HashMap<Vec<u8>, Vec<u64>>,
    texts: HashMap<Vec<u8>, Vec<Vec<u8>>>,
}

impl Metadata {
    /// Keeps the values of the keys that are `wanted`. A fault of the file has the kind `InvalidData` or `UnexpectedEof`.
    pub fn read(file: impl Read, wanted: impl Fn(&[u8]) -> bool) -> io::Result<Self> {
        let mut file = Reader { file: file.take(MAX_BYTES), is_big_endian: false };
        if file.bytes(4)? != b"GGUF" {
            return Err(invalid("it does not begin with `GGUF`"));
        }
        let version = file.number(4)? as u32;
        file.is_big_endian = version.swap_bytes() < version;
        match version.min(version.swap_bytes()) {
            2 | 3 => {}
            other => return Err(invalid(format!("its GGUF version is {other}, and only 2 and 3 are known"))),
        }
        let (_tensors, count) = (file.number(8)?, file.number(8)?);

        let mut metadata = Self::default();
        for _ in 0..count {
            let key = file.text()?;
            let (kind, length) = match file.number(4)? as u32 {
                ARRAY => (file.number(4)? as u32, file.number(8)?),
                kind => (kind, 1),
            };
            let (is_wanted, width) = (wanted(&key), width_of(kind)?);
            if length > file.file.limit() / width as u64 || (is_wanted && length > MAX_SIZE as u64) {
                return Err(invalid(format!("`{:.80}` claims {length} values", key.escape_ascii().to_string())));
            }
            match kind {
                STRING if is_wanted => drop(metadata.texts.insert(key, file.several(length, Reader::text)?)),
                STRING => drop(file.several(length, |file| file.text().map(drop))?),
                _ if is_wanted => drop(metadata.numbers.insert(key, file.several(length, |file| file.number(width))?)),
                _ => drop(file.bytes(length * width as u64)?),
            }
        }
        Ok(metadata)
    }

    pub fn numbers(&self, key: &str) -> &[u64] {
        self.numbers.get(key.as_bytes()).map_or(&[], Vec::as_slice)
    }

    pub fn texts(&self, key: &str) -> &[Vec<u8>] {
        self.texts.get(key.as_bytes()).map_or(&[], Vec::as_slice)
    }
}

/// The bytes of a number, or of a text's length.
fn width_of(kind: u32) -> io::Result<usize> {
    match kind {
        0 | 1 | 7 => Ok(1),
        2 | 3 => Ok(2),
        4..=6 => Ok(4),
        STRING | 10..=12 => Ok(8),
        _ => Err(invalid(format!("a value has the type {kind}, which llama.cpp does not read"))),
    }
}

struct Reader<R> {
    file: io::Take<R>,
    is_big_endian: bool,
}

impl<R: Read> Reader<R> {
    /// Memory grows only as bytes arrive, so a false length costs nothing.
    fn bytes(&mut self, length: u64) -> io::Result<Vec<u8>> {
        if length > self.file.limit() {
            return Err(invalid(format!("its metadata claims more than {MAX_BYTES} bytes")));
        }
        let mut bytes = Vec::with_capacity(length.min(1 << 12) as usize);
        let count = self.file.by_ref().take(length).read_to_end(&mut bytes)?;
        if count as u64 == length { Ok(bytes) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    fn number(&mut self, width: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact(&mut bytes[..width])?;
        if self.is_big_endian {
            bytes[..width].reverse();
        }
        Ok(u64::from_le_bytes(bytes))
    }

    fn text(&mut self) -> io::Result<Vec<u8>> {
        let length = self.number(8)?;
        self.bytes(length)
    }

    fn several<T>(&mut self, count: u64, read: impl Fn(&mut Self) -> io::Result<T>) -> io::Result<Vec<T>> {
        (0..count).map(|_| read(self)).collect()
    }
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.into())
}
