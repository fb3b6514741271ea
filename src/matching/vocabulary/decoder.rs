//! The decoder of a `tokenizer.json`, applied to one token at a time.
//!
//! That is right only for steps which treat a token alike whatever its neighbours are. Once a step has joined tokens, the
//! later ones must work character by character, or drop the output's first space. Any other decoder is refused.

use std::iter::successors;

use serde_json::Value;

use super::list::{VocabularyError, malformed};
use super::pieces;
use super::tokenizer::Replacer;

pub(super) struct Decoder {
    steps: Vec<Step>,
    pub drops_leading_space: bool,
}

enum Step {
    ByteLevel,
    ByteFallback,
    Replace(String, String),
    ReplaceByRegex(Replacer),
    /// Makes the character a space, or in an output's first token nothing.
    Metaspace(String),
    /// Takes up to so many of the character off each end of a token.
    Strip {
        content: String,
        start: u64,
        stop: u64,
    },
    /// Takes one space off an output's first token.
    StripFirstSpace,
    /// Puts a space before every token but an output's first.
    SpaceBefore,
}

/// How far the steps so far have joined tokens.
#[derive(Clone, Copy, PartialEq)]
enum Joined {
    Nothing,
    FallbackBytes,
    All,
}

impl Decoder {
    /// Without a decoder, tokenizers joins the names of the tokens with spaces.
    pub fn absent() -> Self {
        Self { steps: vec![Step::SpaceBefore], drops_leading_space: true }
    }

    pub fn new(steps: &[Value]) -> Result<Self, VocabularyError> {
        let (mut decoder, mut joined) = (Self { steps: Vec::new(), drops_leading_space: false }, Joined::Nothing);
        for step in steps {
            let kind = step["type"].as_str().unwrap_or("without a type");
            if kind == "Fuse" {
                joined = Joined::All;
                continue;
            }
            if kind == "Strip" && step["start"] == 0 && step["stop"] == 0 {
                continue;
            }
            let is_closed = matches!(decoder.steps.last(), Some(Step::StripFirstSpace));
            let read = Step::read(kind, step, joined)?.filter(|_| !is_closed);
            let drops_space = matches!(read, Some(Step::Metaspace(_) | Step::StripFirstSpace));
            let Some(read) = read.filter(|_| !(drops_space && decoder.drops_leading_space)) else {
                return Err(VocabularyError::Unsupported(kind.into()));
            };
            joined = match read {
                Step::ByteLevel => Joined::All,
                Step::ByteFallback => Joined::FallbackBytes,
                _ => joined,
            };
            decoder.drops_leading_space |= drops_space;
            decoder.steps.push(read);
        }
        Ok(decoder)
    }

    /// The bytes of the token `name`, at the start of an output or after it.
    pub fn bytes_of(&self, name: &str, is_first: bool) -> Result<Vec<u8>, VocabularyError> {
        self.steps.iter().try_fold(name.into(), |bytes, step| match String::from_utf8(bytes) {
            Ok(text) => step.apply(text, is_first),
            Err(error) => {
                // No step that may follow a part of a character looks further than one character.
                let mut bytes = Vec::new();
                for chunk in error.as_bytes().utf8_chunks() {
                    bytes.extend(step.apply(chunk.valid().into(), is_first && bytes.is_empty())?);
                    bytes.extend(chunk.invalid());
                }
                Ok(bytes)
            }
        })
    }
}

impl Step {
    /// `None` for a step that is unknown, or cannot be applied token by token here.
    fn read(kind: &str, step: &Value, joined: Joined) -> Result<Option<Self>, VocabularyError> {
        let lacks = |field: &str| malformed(format!("the decoder {kind} has no \"{field}\""));
        let text = |field: &str| step[field].as_str().map(str::to_owned).ok_or_else(|| lacks(field));
        let count = |field: &str| step[field].as_u64().ok_or_else(|| lacks(field));
        let is_apart = joined == Joined::Nothing;
        Ok(match kind {
            "ByteLevel" => is_apart.then_some(Self::ByteLevel),
            "ByteFallback" => is_apart.then_some(Self::ByteFallback),
            "Metaspace" if step["prepend_scheme"] == "never" || step["add_prefix_space"] == false => {
                Some(Self::Replace(text("replacement")?, " ".into()))
            }
            "Metaspace" => (joined != Joined::All).then_some(Self::Metaspace(text("replacement")?)),
            "Replace" => {
                let is_plain = |regex: &&str| !regex.contains(|character| r"\.+*?()|[]{}^$".contains(character));
                let pattern = &step["pattern"];
                match pattern["String"].as_str().or(pattern["Regex"].as_str().filter(is_plain)) {
                    Some(plain) if plain.chars().count() == 1 => Some(Self::Replace(plain.into(), text("content")?)),
                    _ if is_apart => Some(Self::ReplaceByRegex(Replacer::new(step)?)),
                    _ => None,
                }
            }
            "Strip" => match (text("content")?, count("start")?, count("stop")?) {
                (content, start, stop) if is_apart && !content.is_empty() => Some(Self::Strip { content, start, stop }),
                (content, 1, 0) if content == " " && joined == Joined::All => Some(Self::StripFirstSpace),
                _ => None,
            },
            _ => None,
        })
    }

    fn apply(&self, text: String, is_first: bool) -> Result<Vec<u8>, VocabularyError> {
        Ok(match self {
            Self::ByteLevel => pieces::byte_level(&text).unwrap_or(text.into()),
            Self::ByteFallback => pieces::fallback_byte(text.as_bytes()).map_or(text.into(), |byte| vec![byte]),
            Self::Replace(from, to) => text.replace(from, to).into(),
            Self::ReplaceByRegex(replace) => replace.apply(text)?.into(),
            Self::Metaspace(mark) => text.replace(mark, if is_first { "" } else { " " }).into(),
            Self::Strip { content, start, stop } => {
                let rests = successors(Some(&*text), |rest| rest.strip_prefix(content)).zip(0..=*start);
                let rests =
                    successors(rests.last().map(|rest| rest.0), |rest| rest.strip_suffix(content)).zip(0..=*stop);
                rests.last().map_or("", |rest| rest.0).into()
            }
            Self::SpaceBefore => if is_first { text } else { format!(" {text}") }.into(),
            Self::StripFirstSpace => text.strip_prefix(' ').filter(|_| is_first).unwrap_or(&text).into(),
        })
    }
}
