//! The values that files are made of. Numbers are little-endian, and nothing is aligned.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use super::{LoadError, damaged};

#[derive(Default)]
pub(super) struct Writer {
    bytes: Vec<u8>,
    /// The number of each shared text written so far.
    texts: HashMap<Arc<str>, usize>,
    /// The latest of them, which most warnings repeat: it need not be hashed again.
    latest_text: Option<(Arc<str>, usize)>,
}

impl Writer {
    pub(super) fn finish(self) -> Vec<u8> {
        self.bytes
    }

    pub(super) fn u32(&mut self, value: u32) {
        self.bytes.extend(value.to_le_bytes());
    }

    /// A length, a count or an offset: seven bits a byte, the lowest first, with the top bit set in all but the last.
    pub(super) fn size(&mut self, mut value: usize) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    pub(super) fn flag(&mut self, value: bool) {
        self.bytes.push(value.into());
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.size(bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    pub(super) fn string(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub(super) fn strings(&mut self, texts: &[String]) {
        self.list(texts.iter(), |writer, text| writer.string(text));
    }

    /// A text that may occur many times: its number, and the first time its content.
    pub(super) fn text(&mut self, text: &Arc<str>) {
        let count = self.texts.len();
        let number = match &self.latest_text {
            Some((latest, number)) if Arc::ptr_eq(latest, text) => *number,
            _ => *self.texts.entry(text.clone()).or_insert(count),
        };
        self.latest_text = Some((text.clone(), number));
        self.size(number);
        if number == count {
            self.string(text);
        }
    }

    pub(super) fn words(&mut self, words: &[u32]) {
        self.size(words.len());
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    pub(super) fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    pub(super) fn list<T>(&mut self, items: impl ExactSizeIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.size(items.len());
        items.for_each(|item| write(self, item));
    }
}

/// Reads what [`Writer`]'s method of the same name writes.
pub(super) struct Reader<'a> {
    rest: &'a [u8],
    texts: Vec<Arc<str>>,
    version: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8], version: u32) -> Self {
        Self { rest: bytes, texts: Vec::new(), version }
    }

    /// The version of the format that the bytes are in.
    pub(super) fn version(&self) -> u32 {
        self.version
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub(super) fn finish(self) -> Result<(), LoadError> {
        if self.is_at_end() { Ok(()) } else { Err(damaged("bytes follow its last value")) }
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8], LoadError> {
        self.rest.split_off(..length).ok_or_else(|| damaged("a value runs past its end"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], LoadError> {
        Ok(self.take(N)?.as_chunks().0[0])
    }

    pub(super) fn u32(&mut self) -> Result<u32, LoadError> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64, LoadError> {
        self.array().map(u64::from_le_bytes)
    }

    pub(super) fn size(&mut self) -> Result<usize, LoadError> {
        let mut value = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let [byte] = self.array()?;
            value |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(damaged("a size is too large"))
    }

    pub(super) fn flag(&mut self) -> Result<bool, LoadError> {
        let [byte] = self.array()?;
        if byte <= 1 { Ok(byte == 1) } else { Err(damaged("a flag is neither 0 nor 1")) }
    }

    pub(super) fn bytes(&mut self) -> Result<&'a [u8], LoadError> {
        let length = self.size()?;
        self.take(length)
    }

    pub(super) fn string(&mut self) -> Result<&'a str, LoadError> {
        str::from_utf8(self.bytes()?).map_err(|_| damaged("a text is not UTF-8"))
    }

    pub(super) fn strings(&mut self) -> Result<Vec<String>, LoadError> {
        self.list(|reader| reader.string().map(str::to_owned))
    }

    /// An enum's value, as a `string`.
    pub(super) fn name<T: FromStr<Err: Display>>(&mut self) -> Result<T, LoadError> {
        self.string()?.parse().map_err(damaged)
    }

    pub(super) fn text(&mut self) -> Result<Arc<str>, LoadError> {
        let number = self.size()?;
        if number == self.texts.len() {
            let text = self.string()?;
            self.texts.push(text.into());
        }
        self.texts.get(number).cloned().ok_or_else(|| damaged("a text is used before it is given"))
    }

    pub(super) fn words(&mut self) -> Result<Vec<u32>, LoadError> {
        let length = self.size()?.saturating_mul(4);
        Ok(self.take(length)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    pub(super) fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, LoadError>,
    ) -> Result<Option<T>, LoadError> {
        self.flag()?.then(|| read(self)).transpose()
    }

    /// Every item takes at least a byte, so a false count fails before it costs memory.
    pub(super) fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, LoadError>,
    ) -> Result<Vec<T>, LoadError> {
        let mut items = Vec::new();
        for _ in 0..self.size()? {
            items.push(read(self)?);
        }
        Ok(items)
    }
}
