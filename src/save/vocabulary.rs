//! A vocabulary in a file: its tokens, and how its tokenizer splits text.

use std::path::Path;

use super::{Content, LoadError, Reader, Writer};
use crate::matching::vocabulary::{TokenList, TokenTexts};
use crate::{FileError, Limits, Vocabulary, VocabularyOptions, files};

const VOCABULARY: Content = Content { magic: b"MWVOCABU", name: "vocabulary" };

impl Vocabulary {
    /// The vocabulary as a file's content, without the masks that it remembers.
    pub fn to_bytes(&self) -> Vec<u8> {
        let TokenList { tokens, eos, special, names, tokenizer_json, .. } = self.list();
        VOCABULARY.seal(|writer| {
            writer.list(tokens.iter(), |writer, token| writer.bytes(token));
            writer.words(eos);
            writer.words(special);
            writer.option(tokenizer_json.as_deref(), |writer, json| writer.string(json));
            write_texts(writer, names);
            writer.flag(self.drops_leading_space());
            write_texts(writer, self.irregular_starts());
        })
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// It needs none of this crate's features. Without `tokenizers`, masks are the same, and
    /// [`encode`](Self::encode) works as it does for a vocabulary that has no `tokenizer.json`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        Self::from_bytes_with(bytes, Limits::default())
    }

    /// Like [`from_bytes`](Self::from_bytes), under [`Limits::memo_bytes`].
    pub fn from_bytes_with(bytes: &[u8], limits: Limits) -> Result<Self, LoadError> {
        let mut reader = VOCABULARY.open(bytes)?;
        let mut list = TokenList {
            tokens: reader.list(|reader| reader.bytes().map(Vec::from))?,
            eos: reader.words()?,
            special: reader.words()?,
            tokenizer_json: reader.option(Reader::string)?.map(Box::from),
            ..TokenList::default()
        };
        // Version 1 kept no decoder, so its tokens have the same bytes everywhere, as they had then.
        if reader.version() > 1 {
            list.names = read_texts(&mut reader)?;
            list.drops_leading_space = reader.flag()?;
            list.irregular_starts = read_texts(&mut reader)?;
        }
        reader.finish()?;
        Ok(Self::from_list(list, &VocabularyOptions::new().limits(limits))?)
    }

    /// Writes [`to_bytes`](Self::to_bytes) to a file. A reader sees the old file or the new one, never a part.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        files::write_atomically(path.as_ref(), &self.to_bytes())
    }

    /// Reads a file as [`from_bytes`](Self::from_bytes) does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::from_bytes(&files::read(path.as_ref())?)
    }
}

fn write_texts(writer: &mut Writer, texts: &[(u32, Vec<u8>)]) {
    writer.list(texts.iter(), |writer, (token, text)| {
        writer.u32(*token);
        writer.bytes(text);
    });
}

fn read_texts(reader: &mut Reader<'_>) -> Result<TokenTexts, LoadError> {
    reader.list(|reader| Ok((reader.u32()?, reader.bytes()?.into())))
}
