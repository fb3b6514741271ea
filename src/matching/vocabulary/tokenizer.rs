//! Hugging Face's `tokenizer.json`: the bytes of each token, and how the tokenizer splits text.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{MAX_SIZE, TokenList, VocabularyError};

/// A tokenizer that splits text from the middle of an output: it adds nothing to the text and changes nothing in it.
pub(super) struct Tokenizer(tokenizers::Tokenizer);

/// How a token's name in the file maps to its bytes.
#[derive(Default)]
struct Spelling {
    /// Each byte is written as one printable character.
    is_byte_level: bool,
    /// `<0x0A>` is that byte.
    has_byte_fallback: bool,
    /// Such as `▁` for a space.
    replacements: Vec<(String, String)>,
}

type Sections = BTreeMap<String, Box<RawValue>>;

impl Tokenizer {
    pub(super) fn read(json: &str) -> Result<(Self, TokenList), VocabularyError> {
        let mut sections: Sections = serde_json::from_str(json).map_err(malformed)?;
        if !sections.contains_key("model") {
            return Err(malformed("it has no \"model\", so it is not a tokenizer.json"));
        }
        let mut take = |name| steps_of(sections.remove(name).as_deref());
        let (normalizers, mut splitters, decoders) = (take("normalizer")?, take("pre_tokenizer")?, take("decoder")?);
        let spelling = Spelling::of(if decoders.is_empty() { &splitters } else { &decoders })?;

        // Of the normalizers, only the one that writes a space as `▁` belongs to the spelling of tokens.
        let normalizers: Vec<_> = normalizers.iter().filter(|step| step["pattern"]["String"] == " ").collect();
        splitters.retain(|step| step["type"] != "WhitespaceSplit");
        for step in splitters.iter_mut().filter_map(Value::as_object_mut) {
            step.insert("add_prefix_space".into(), false.into());
            step.insert("prepend_scheme".into(), "never".into());
        }
        sections.retain(|name, _| ["version", "model", "added_tokens"].contains(&name.as_str()));
        for (name, steps) in [
            ("normalizer", json!({"type": "Sequence", "normalizers": normalizers})),
            ("pre_tokenizer", json!({"type": "Sequence", "pretokenizers": splitters})),
        ] {
            sections.insert(name.into(), to_raw_value(&steps).map_err(malformed)?);
        }

        let json = serde_json::to_string(&sections).map_err(malformed)?;
        let tokenizer = Self::parse(&json)?;
        let list = TokenList { tokenizer_json: Some(json.into()), ..tokenizer.tokens(&spelling)? };
        Ok((tokenizer, list))
    }

    /// Parses what [`read`](Self::read) left in [`TokenList::tokenizer_json`].
    pub(super) fn parse(json: &str) -> Result<Self, VocabularyError> {
        let mut tokenizer: tokenizers::Tokenizer = json.parse().map_err(malformed)?;
        tokenizer.set_encode_special_tokens(true);
        Ok(Self(tokenizer))
    }

    pub(super) fn encode(&self, text: &str) -> Option<Vec<u32>> {
        Some(self.0.encode_fast(text, false).ok()?.get_ids().to_vec())
    }

    fn tokens(&self, spelling: &Spelling) -> Result<TokenList, VocabularyError> {
        let (names, added) = (self.0.get_vocab(false), self.0.get_added_tokens_decoder());
        let size = names.values().chain(added.keys()).max().map_or(0, |&id| id as usize + 1);
        if size > MAX_SIZE {
            return Err(VocabularyError::TooLarge { size, most: MAX_SIZE });
        }
        let mut list = TokenList { tokens: vec![Vec::new(); size], ..TokenList::default() };
        for (name, id) in names {
            list.tokens[id as usize] = spelling.bytes_of(&name);
        }
        for (id, token) in added {
            let bytes = if token.special { token.content.into_bytes() } else { spelling.bytes_of(&token.content) };
            list.tokens[id as usize] = bytes;
            list.special.extend(token.special.then_some(id));
        }
        Ok(list)
    }
}

impl Spelling {
    fn of(steps: &[Value]) -> Result<Self, VocabularyError> {
        let mut spelling = Self::default();
        for step in steps {
            let text = |value: &Value| value.as_str().map(str::to_owned);
            match step["type"].as_str().unwrap_or_default() {
                "ByteLevel" => spelling.is_byte_level = true,
                "ByteFallback" => spelling.has_byte_fallback = true,
                "Metaspace" => spelling.replacements.extend(text(&step["replacement"]).zip(Some(" ".into()))),
                "Replace" => spelling.replacements.extend(text(&step["pattern"]["String"]).zip(text(&step["content"]))),
                // These put spaces between tokens or drop tokens, so a token has no bytes of its own.
                kind @ ("WordPiece" | "BPEDecoder" | "CTC") => return Err(VocabularyError::Unsupported(kind.into())),
                _ => {}
            }
        }
        Ok(spelling)
    }

    fn bytes_of(&self, name: &str) -> Vec<u8> {
        let fallback_byte = || {
            let digits = name.strip_prefix("<0x")?.strip_suffix('>').filter(|digits| digits.len() == 2)?;
            u8::from_str_radix(digits, 16).ok()
        };
        if let Some(byte) = self.has_byte_fallback.then(fallback_byte).flatten() {
            vec![byte]
        } else if let Some(bytes) = self.is_byte_level.then(|| name.chars().map(byte_of).collect()).flatten() {
            bytes
        } else {
            self.replacements.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to)).into_bytes()
        }
    }
}

/// GPT-2's alphabet: a printable byte is its own Latin-1 character, and the other 68 follow from U+0100 in order.
fn byte_of(character: char) -> Option<u8> {
    match u32::from(character) {
        code @ (0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF) => Some(code as u8),
        code @ 0x100..=0x120 => Some((code - 0x100) as u8),
        code @ 0x121..=0x142 => Some((code - 0x121 + 0x7F) as u8),
        0x143 => Some(0xAD),
        _ => None,
    }
}

/// The steps of a normalizer, a pre-tokenizer or a decoder, with sequences flattened.
fn steps_of(section: Option<&RawValue>) -> Result<Vec<Value>, VocabularyError> {
    let mut pending: Vec<Value> = vec![serde_json::from_str(section.map_or("null", RawValue::get)).map_err(malformed)?];
    let mut steps = Vec::new();
    while let Some(step) = pending.pop() {
        match ["normalizers", "pretokenizers", "decoders"].iter().find_map(|key| step[key].as_array()) {
            Some(inner) => pending.extend(inner.iter().rev().cloned()),
            None if step.is_null() => {}
            None => steps.push(step),
        }
    }
    Ok(steps)
}

fn malformed(cause: impl ToString) -> VocabularyError {
    VocabularyError::Malformed(cause.to_string())
}
